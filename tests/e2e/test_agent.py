"""`corecast agent` on the real kernel, kept to cgroups of its own."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from cgroups import Subtree
from harness import BINARY, CONTROLS, HOSTILE, Case, run
from serving import Server, wait_until

SHOP = BINARY.parent / "examples/shop"
LOAD = BINARY.parent / "examples/shop-load"
SPIN = ["sh", "-c", "while :; do :; done"]
NOBODY = 65534
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")


class Mock(HTTPServer):
    """Answers with each of `statuses` in turn, and from then on with the last."""

    def __init__(self, *statuses: int) -> None:
        super().__init__(("127.0.0.1", 0), MockHandler)
        self.statuses = list(statuses)
        self.requests: list[dict[str, Any]] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class MockHandler(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        statuses = self.server.statuses
        status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
        self.server.requests.append({
            "query": parse_qs(urlsplit(self.path).query), "time": time.monotonic(),
            "body": self.rfile.read(int(self.headers["Content-Length"])), "status": status,
            "token": self.headers["Authorization"]})
        self.send_response(status)
        self.send_header("Retry-After", "1" if status == 429 else "0")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass


class CallsTest(Case):
    def test_wrong_calls(self) -> None:
        for words in ([], ["--list", "shop"], ["--list", "--budget", "101"],
                      ["--list", "--label", "instance=a"], ["--list", "--label", "a b=c"],
                      ["--list", "--spool-size", "1"], ["--list", "--piece", "1ms"],
                      ["--server", "http://127.0.0.1:1", "--json"]):
            with self.subTest(words):
                self.refuse(2, "agent", *words)
        self.refuse(1, "agent", "--list", "--cgroup-root", "/corecast-absent")
        self.refuse(1, "agent", "--list", "--host-root", self.folder / "absent")


class AgentTest(Case):
    def setUp(self) -> None:
        super().setUp()
        probe = run("record", "-a", "--duration", "10ms", "-F", "1", "-o", self.folder / "probe")
        if probe.returncode != 0:
            self.skipTest(probe.stderr)
        try:
            self.tree = Subtree()
        except OSError as error:
            self.skipTest(f"can't make a cgroup: {error}")
        self.addCleanup(self.tree.close)
        self.spool = self.folder / "spool"
        self.log_file = self.folder / "log"

    def log(self) -> str:
        return self.log_file.read_text(encoding="utf-8")

    def mock(self, *statuses: int) -> Mock:
        mock = Mock(*statuses)
        self.addCleanup(mock.server_close)
        self.addCleanup(mock.shutdown)
        return mock

    def start(self, url: str, *flags: Any, **options: Any) -> "subprocess.Popen[bytes]":
        with self.log_file.open("wb") as log:
            agent = subprocess.Popen(
                [BINARY, "agent", "--server", url, "--cgroup-root", self.tree.name, "--host", "h",
                 "--spool", self.spool, "--piece", "500ms", *flags], stderr=log, **options)
        self.addCleanup(agent.wait)
        self.addCleanup(agent.kill)
        wait_until(lambda: "started:" in self.log() or agent.poll() is not None)
        self.assertIsNone(agent.poll(), self.log())
        return agent

    def stop(self, agent: "subprocess.Popen[bytes]") -> dict[str, int]:
        """Returns its counts of pieces."""
        agent.terminate()
        self.assertEqual(agent.wait(30), 0, self.log())
        self.assertRegex(self.log(), r"\A(\d{4}-\S+Z .+\n)+\Z")
        counts = self.log().split("pieces: ")[-1]
        return {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", counts)}

    def spin(self, leaf: str, **env: str) -> "subprocess.Popen[bytes]":
        self.tree.limit(leaf, 0.1)
        return self.tree.start(leaf, SPIN, env)

    def test_listing(self) -> None:
        self.spin("web@1.service", SECRET="hidden", OTEL_SERVICE_NAME=HOSTILE)
        container = self.tree.start("docker-" + "ab" * 32 + ".scope", ["sleep", "60"])
        folder = self.folder / "var/lib/docker/containers" / ("ab" * 32)
        folder.mkdir(parents=True)
        (folder / "config.v2.json").write_text('{"Name": "/db", "Config": {"Image": "pg:16"}}')
        words = ["agent", "--list", "--cgroup-root", self.tree.tops[0], "--host", "h",
                 "--zone", "z", "--host-root", self.folder]
        web, db = self.document(*words)["services"]
        self.assertEqual(db["labels"], {"service_name": "db", "instance": "h/db", "version": "16",
                                        "container": "db", "host": "h", "zone": "z"})
        self.assertEqual((db["kind"], db["pid"]), ("container", container.pid))
        self.assertEqual((web["labels"]["service_name"], web["quota_cores"]), (HOSTILE, 0.1))
        self.assertNotRegex(self.succeed(*words), CONTROLS + "|hidden")
        self.assertEqual(self.document(*words, "--exclude", "*")["services"], [])

    def test_too_few_rights(self) -> None:
        if os.geteuid() != 0 or int(PARANOID.read_text()) < 1:
            self.skipTest("no user without the right is at hand")
        with BINARY.open("rb") as binary:
            result = subprocess.run([f"/proc/self/fd/{binary.fileno()}", "agent", "--server",
                                     self.mock(200).url], pass_fds=[binary.fileno()], user=NOBODY,
                                    capture_output=True, text=True, timeout=30)
        self.assertEqual(result.returncode, 1)
        self.assertIn("CAP_PERFMON", result.stderr)

    def test_each_answer_of_a_server(self) -> None:
        self.spin("web")
        mock = self.mock(429, 401, 503, 200, 400, 500, 200)
        agent = self.start(mock.url, env={**os.environ, "CORECAST_TOKEN": "sesame"})
        self.assertIn("another agent", self.refuse(
            1, "agent", "--server", mock.url, "--cgroup-root", self.tree.name,
            "--spool", self.spool))
        wait_until(lambda: len(mock.requests) >= 8)
        counts = self.stop(agent)

        bodies = [request["body"] for request in mock.requests]
        taken = [request["body"] for request in mock.requests if request["status"] == 200]
        self.assertEqual(bodies[:4], [bodies[0]] * 4)
        self.assertGreaterEqual(mock.requests[1]["time"] - mock.requests[0]["time"], 1)
        self.assertEqual(sorted(taken), sorted(set(bodies) - {bodies[4]}))
        self.assertEqual(counts, {"sent": len(taken), "waiting": 0, "dropped": 0, "refused": 1})
        self.assertEqual(mock.requests[0]["token"], "Bearer sesame")
        self.assertRegex(self.log(), r"(?s)401.*CORECAST_TOKEN.*again.*refused a piece of web")
        self.assertNotIn("sesame", self.log())

    def test_the_spool_keeps_to_its_cap(self) -> None:
        for number in range(4):
            self.spin(f"web{number}")
        agent = self.start(self.mock(503).url, "--spool-size", "16KiB", "--no-scheduler")
        wait_until(lambda: "the spool is full" in self.log())
        counts = self.stop(agent)
        self.assertGreater(counts["dropped"], 0)
        self.assertEqual(len(list(self.spool.iterdir())), counts["waiting"])
        self.assertIn(counts["waiting"], range(1, 5))

    def test_a_restart_is_the_same_instance_with_its_new_version(self) -> None:
        mock = self.mock(200)
        self.spin("other")
        agent = self.start(mock.url, "--exclude", "other", "-F", "199")
        for version in ("1", "2"):
            service = self.spin("web.service",
                                OTEL_RESOURCE_ATTRIBUTES=f"service.version={version}")
            wait_until(lambda: any(f"version={version}" in request["query"]["label"]
                                   for request in mock.requests))
            service.kill()
            wait_until(lambda: self.log().count("no longer watching") == int(version))
        self.stop(agent)
        self.assertEqual({(*request["query"]["service"], *request["query"]["label"])
                          for request in mock.requests},
                         {("web", "host=h", "instance=h/web.service", "unit=web.service",
                           f"version={version}") for version in "12"})

    def test_a_small_budget_buys_no_scheduler_events(self) -> None:
        self.spin("web")
        mock = self.mock(200)
        agent = self.start(mock.url, "--budget", "0.0001%", "-F", "199")
        wait_until(lambda: len(mock.requests) >= 3)
        self.stop(agent)
        self.assertIn("scheduler events 0% of the time", self.log())

    def test_the_shop_through_an_outage_and_a_kill(self) -> None:
        server = Server()
        self.addCleanup(server.close)
        flags = ["-F", "199", "--budget", "100%", "--zone", "a"]
        self.tree.start("idle.service", ["sleep", "60"])
        agent = self.start(server.url, *flags)
        self.tree.limit("shop@1.service", 1.5)
        shop = self.tree.start("shop@1.service", [SHOP, "--mode", "pool"], stdout=subprocess.PIPE)
        assert shop.stdout
        port = re.findall(rb"\d+", shop.stdout.readline())[-1]
        spans = self.folder / "spans.jsonl"
        with spans.open("wb") as output:
            load = subprocess.Popen([LOAD, "--port", port, "--seconds", "5"], stdout=output)
        self.addCleanup(load.wait)
        time.sleep(1)
        server.stop()
        self.assertEqual(load.wait(60), 0)
        used = self.tree.cpu_seconds("shop@1.service")
        shop.kill()
        wait_until(lambda: "no longer watching" in self.log())
        time.sleep(1)
        agent.send_signal(signal.SIGKILL)
        agent.wait()
        kept = {path: path.read_bytes() for path in self.spool.glob("0*.piece")}
        self.assertGreater(len(kept), 4)

        # The second time, it is as if no answer had reached the agent.
        server.start()
        query = ["--server", server.url, "--select", '{service_name="shop",zone="a"}',
                 "--from", "now-10m", "--to", "now"]
        totals = []
        for _ in range(2):
            for path, content in kept.items():
                path.write_bytes(content)
            counts = self.stop(self.start(server.url, *flags))
            self.assertEqual(counts["waiting"] + counts["dropped"] + counts["refused"], 0,
                             self.log())
            top = self.document("top", *query, "--type", "samples")
            totals.append(top["total"])
        self.assertEqual(totals[0], totals[1])
        self.assertAlmostEqual(totals[0] / 199, used, delta=0.35 * used)
        self.assertEqual(top["functions"][0]["name"], "work_compute", json.dumps(top)[:999])

        self.succeed("upload", spans, "--server", server.url, "--service", "shop",
                     "--label", "zone=a")
        forecast = self.document("forecast", *query, "--cores", "1")
        self.assertEqual(forecast["evidence"]["cpu"], "scheduler")
        self.assertGreater(forecast["evidence"]["coverage"], 0.7)
        self.assertIn("GET /orders", [each["name"] for each in forecast["recorded"]["endpoints"]])
