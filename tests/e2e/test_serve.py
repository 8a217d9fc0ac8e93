"""`corecast serve`: its life, its limits, and clients that are many or slow."""

import gzip
import http.client
import itertools
import random
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import BINARY, Case
from serving import Reply, Server, wait_until
from stores import CLICKHOUSE, embedded_only

START = 1_700_000_000
INGEST = f"/ingest?name=shop&from={START}&until={START + 10}"


def send(server: Server, number: int) -> Reply:
    """A profile with one sample, in a function that no other has."""
    return server.post(f"/ingest?name=shop{{client={number % 8}}}",
                       f"main;function_{number} 1\n", from_=START + number,
                       until=START + number + 1)


def stored(server: Server) -> dict[str, int]:
    reply = server.get("/api/v1/top", select='{service_name="shop"}', type="samples", from_=START,
                       to=START + 10**6)
    assert reply.status == 200, reply.text
    return {row["name"]: row["self"] for row in reply.json()["functions"] if row["self"]}


def kibibytes(server: Server, field: str) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text(encoding="utf-8")
    return int(status.split(field + ":")[1].split()[0])


def has_unread_bytes(port: int) -> bool:
    """Whether any are still in the kernel's buffers, on their way to or from the port."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return any(f":{port:04X}" in row[1] + row[2] and row[4] != "00000000:00000000" for row in rows)


class ServerCase(Case):
    def serve(self, *flags: Any) -> Server:
        server = Server(*flags)
        self.addCleanup(server.close)
        return server

    def begin(self, server: Server, text: str) -> socket.socket:
        wire = socket.create_connection(("127.0.0.1", server.port), 60)
        self.addCleanup(wire.close)
        wire.sendall(text.encode())
        return wire

    def begin_upload(self, server: Server, size: int) -> socket.socket:
        return self.begin(server, f"POST {INGEST} HTTP/1.1\r\nContent-Length: {size}\r\n\r\n")


class LifeTest(ServerCase):
    def test_routes_methods_and_metrics(self) -> None:
        server = self.serve()
        page, head = server.get("/"), server.request("HEAD", "/")
        self.assertIn("<h1>corecast", page.text)
        self.assertEqual((head.body, head.headers["Content-Length"]), (b"", str(len(page.body))))
        self.assertEqual(page.headers["X-Content-Type-Options"], "nosniff")
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        self.assertIn("'/absent'", server.get("/absent").json()["error"]["cause"])
        for reply, allowed in ((server.post("/ready", "x"), "GET, HEAD"),
                               (server.get("/ingest"), "POST")):
            self.assertEqual((reply.status, reply.headers["Allow"]), (405, allowed))
        self.assertEqual(send(server, 1).status, 200)

        requests = "corecast_http_requests_total"
        self.assertEqual(server.metric(requests, route="other", status=404), 1)
        self.assertEqual(server.metric(requests, route="/ingest", status=200), 1)
        self.assertEqual(server.metric("corecast_http_request_duration_seconds_bucket", route="/",
                                       le="+Inf"), 2)
        self.assertEqual(server.metric("corecast_store_series"), 1)
        if shutil.which("promtool"):
            subprocess.run(["promtool", "check", "metrics"], input=server.get("/metrics").body,
                           check=True)

    def test_it_needs_no_set_up(self) -> None:
        with subprocess.Popen([BINARY, "serve", "--listen", ":0"], env={"HOME": str(self.folder)},
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout
            url = process.stdout.readline()
            process.send_signal(signal.SIGINT)
        self.assertRegex(url, rb"^http://127\.0\.0\.1:\d+\n$")
        self.assertEqual(process.returncode, 0)
        self.assertTrue(any((self.folder / ".local/share/corecast").iterdir()))

    @embedded_only
    def test_a_folder_or_a_port_in_use_is_refused(self) -> None:
        server = self.serve()
        self.assertIn(str(server.data),
                      self.refuse(1, "serve", "--listen", ":0", "--data", server.data))
        self.assertIn("another port", self.refuse(1, "serve", "--listen", f":{server.port}",
                                                  "--data", self.folder))
        self.assertEqual(send(server, 1).status, 200)

    def test_wrong_flags(self) -> None:
        for flags in ("--retention 30", "--disk-limit 20", "--series-limit 0", "--memory 1MB",
                      "--body-limit 1GB", "--tls-key key", "--allow-host a:80", "folder"):
            with self.subTest(flags):
                self.refuse(2, "serve", "--listen", ":0", "--data", self.folder, *flags.split())

    def test_what_was_acknowledged_survives_any_stop_once(self) -> None:
        server = self.serve()
        numbers = itertools.count()
        acknowledged: list[int] = []
        unsure: list[int] = []

        def send_until_refused() -> None:
            for number in numbers:
                try:
                    status = send(server, number).status
                except (OSError, http.client.HTTPException):
                    status = 503
                (acknowledged if status == 200 else unsure).append(number)
                if status != 200:
                    return

        chance = random.Random(1)
        for number in (signal.SIGTERM, *[signal.SIGKILL] * 4):
            wanted = len(acknowledged) + 30
            senders = [threading.Thread(target=send_until_refused) for _ in range(8)]
            for sender in senders:
                sender.start()
            wait_until(lambda: len(acknowledged) >= wanted)
            time.sleep(chance.uniform(0, 0.02))
            self.assertEqual(server.stop(number), 0 if number == signal.SIGTERM else -number)
            for sender in senders:
                sender.join()
            server.start()
            found = set(stored(server))
            expected = {f"function_{each}" for each in acknowledged}
            self.assertLessEqual(expected, found)
            if number == signal.SIGTERM:
                self.assertEqual(expected, found)
        for each in unsure:
            self.assertEqual(send(server, each).status, 200)
        self.assertEqual(stored(server), {f"function_{each}": 1 for each in acknowledged + unsure})


class LimitsTest(ServerCase):
    def test_a_body_is_capped_however_it_comes(self) -> None:
        server = self.serve("--body-limit", "64KiB")
        fitting = b"main;wor 100000\n" * 4096
        packed = {"Content-Encoding": "gzip"}
        self.assertEqual(server.post(INGEST, iter([fitting[:7], fitting[7:]])).status, 200)
        self.assertEqual(server.post(INGEST, gzip.compress(fitting), packed).status, 200)
        self.assertEqual(stored(server), {"wor": 409_600_000})
        self.assertEqual(server.post(INGEST, fitting + b"\n").status, 413)
        self.assertEqual(server.post(INGEST, fitting * 200).status, 413)
        self.assertEqual(server.post(INGEST, iter([fitting] * 200)).status, 413)
        self.assertEqual(server.post(INGEST, gzip.compress(fitting * 2), packed).status, 413)
        self.assertEqual(server.post(INGEST, gzip.compress(fitting)[:-9], packed).status, 400)
        self.assertEqual(server.post(INGEST, fitting, {"Content-Encoding": "br"}).status, 415)
        self.assertEqual(self.begin_upload(server, 10**12).recv(12), b"HTTP/1.1 413")

    def test_the_series_limit_reaches_the_store(self) -> None:
        server = self.serve("--series-limit", "2")
        self.assertEqual([send(server, number).status for number in (0, 1, 2, 8)],
                         [200, 200, 413, 200])

    def test_silent_clients_hold_nobody_up(self) -> None:
        server = self.serve("--memory", "256MiB")
        for _ in range(200):
            self.begin(server, "")
            self.begin(server, "GET /ready HTTP/1.1\r\nHo")
            self.begin_upload(server, 100)
        self.assertEqual(send(server, 1).status, 200)
        self.assertGreater(server.metric("corecast_http_evicted_connections_total"), 0)

    def test_stalled_bodies_first_mean_429_and_then_give_way(self) -> None:
        server = self.serve("--memory", "64MiB")
        size = 4 << 20
        stalled = [self.begin_upload(server, size + 1) for _ in range(5)]
        for wire in stalled:
            wire.sendall(b"\n" * size)
        wait_until(lambda: not has_unread_bytes(server.port))
        wait_until(lambda: server.post(INGEST, b"main;work 1\n" * 3000).status == 200)
        self.assertLessEqual(server.metric("corecast_http_held_bytes"), 16 << 20)
        refusals = []
        for wire in stalled:
            wire.sendall(b"\n")
            response = http.client.HTTPResponse(wire)
            response.begin()
            refusals += [response.getheader("Retry-After")] * (response.status == 429)
            response.close()
        self.assertEqual(set(refusals), {"1"})

    def test_memory_stays_capped_and_is_given_back(self) -> None:
        server = self.serve("--memory", "64MiB")
        if re.search(rb"lib[at]san", Path(f"/proc/{server.process.pid}/maps").read_bytes()):
            self.skipTest("the sanitizer keeps what is freed")
        body = "".join(f"main;step_{each % 100};function_{each} 1\n" for each in range(15_000))

        def upload(number: int) -> int:
            return server.post(f"/ingest?name=shop{{client={number}}}", body).status

        with ThreadPoolExecutor(64) as pool:
            self.assertIn(set(pool.map(upload, range(64))), ({200}, {200, 429}))
        self.assertLess(kibibytes(server, "VmHWM") - kibibytes(server, "RssFile"), 64 << 10)
        # With ClickHouse, a table of a fixed size remembers which stacks were stored.
        idle = 20_000_000 / 1024 + (8 << 10 if CLICKHOUSE else 0)
        wait_until(lambda: kibibytes(server, "VmRSS") < idle)


if __name__ == "__main__":
    unittest.main()
