"""`corecast store copy`, from the folder of a real server into a real ClickHouse."""

import json
import signal
import subprocess
import threading
from datetime import datetime
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from engines import Node
from harness import BINARY, RECORDING, SPANS, Case, run, unpacked
from serving import Server, wait_until
from stored_profiles import HOUR, START, pprof, spans, upload
from stores import CLICKHOUSE, CLUSTER, database_of, drop_database
from test_store import contents, send


class Relay(BaseHTTPRequestHandler):
    """Passes requests on, and kills the client once ClickHouse has taken its first uploads."""

    server: Any

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        connection = HTTPConnection(urlsplit(self.server.target).netloc, timeout=60)
        connection.request("POST", self.path, body, dict(self.headers))
        response = connection.getresponse()
        reply = response.read()
        connection.close()
        if "INSERT INTO uploads" in unquote_plus(self.path):
            self.server.client.kill()
            return
        self.send_response(response.status)
        self.send_header("Content-Length", str(len(reply)))
        if encoding := response.getheader("Content-Encoding"):
            self.send_header("Content-Encoding", encoding)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_: Any) -> None:
        pass


class Copy(Case):
    def setUp(self) -> None:
        super().setUp()
        self.data = self.folder / "100% #1?"
        self.old = self.enterContext(Server(data=self.data, embedded=True))

    def use_clickhouse(self) -> None:
        self.url = CLICKHOUSE or self.enterContext(Node()).url
        self.details = ["--clickhouse-database", database_of(self.data),
                        *(["--clickhouse-cluster", CLUSTER] if CLUSTER else [])]
        if CLICKHOUSE:
            self.addCleanup(drop_database, self.data)

    def words(self, url: str = "") -> list[Any]:
        return ["store", "copy", "--data", self.data, "--clickhouse", url or self.url,
                *self.details]

    def copy_and_be_killed(self) -> None:
        with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
            relay: Any = server
            relay.target = self.url
            relay.client = subprocess.Popen(
                [BINARY, *self.words(f"http://127.0.0.1:{relay.server_port}")])
            threading.Thread(target=relay.serve_forever, args=[0.01]).start()
            try:
                self.assertEqual(relay.client.wait(60), -signal.SIGKILL)
            finally:
                relay.client.kill()
                relay.shutdown()

    @staticmethod
    def fill(server: Server) -> None:
        for path in RECORDING, SPANS:
            upload(server, path.read_bytes(), "recorded")
        for number in range(6):
            start = START + number * HOUR // 2
            stacks = {"main;work thread=a": 10 + number, f"main;f{number}": 3}
            upload(server, pprof(stacks, start), "shop", instance=number % 2)
            upload(server, spans("shop", [start + 1, start + 2.5]), "shop", instance=number % 2)

    def answers(self, server: Server) -> dict[str, Any]:
        first = self.document("info", RECORDING)["instances"][0]["start"]
        start = int(datetime.fromisoformat(first.replace("Z", "+00:00")).timestamp())
        recorded = {"select": '{service_name="recorded"}', "from_": start - 5, "to": start + 55}
        shop = {"select": '{service_name="shop"}', "from_": START, "to": START + 4 * HOUR}
        asked = [(route, query) for query in (recorded, shop)
                 for route in ("top", "flame", "usage", "series", "labels")]
        asked += [(route, recorded) for route in ("info", "heatmap", "timeline", "forecast")]
        answers = {}
        for route, query in asked:
            reply = server.get(f"/api/v1/{route}", **query)
            self.assertEqual(reply.status, 200, reply.text)
            answers[f"{route} {query['select']}"] = reply.json()
        return answers

    def expect_answers(self, server: Server, expected: dict[str, Any]) -> None:
        for name, answer in self.answers(server).items():
            self.assertTrue(answer == expected[name], f"{name} differs")

    def test_a_killed_copy_resumes_and_the_answers_stay(self) -> None:
        self.use_clickhouse()
        self.fill(self.old)
        wait_until(lambda: self.old.metric("corecast_store_pending_compactions") == 0)
        expected = self.answers(self.old)
        self.assertIn("another corecast is using it", self.refuse(1, *self.words()))
        # The kill leaves this one in the catalog's log.
        upload(self.old, pprof({"main": 7}, START), "last")
        self.old.stop(signal.SIGKILL)
        before = contents(self.data)

        new = self.enterContext(Server("--clickhouse", self.url, *self.details))
        upload(new, spans("shop", [START + 1, START + 2.5]), "shop", instance=0)
        self.copy_and_be_killed()
        report = self.document(*self.words())
        self.assertEqual([report[name] for name in ("complete", "written", "differences")],
                         [True, 0, []])
        self.assertEqual(report["spans"], 12 + unpacked(SPANS).count('"spanId"'))
        self.expect_answers(new, expected)
        last = new.get("/api/v1/top", select='{service_name="last"}', type="samples", from_=1)
        self.assertEqual(last.json()["total"], 7)
        self.fill(new)
        self.assertIn("ClickHouse has every upload", self.succeed(*self.words()))
        self.expect_answers(new, expected)
        self.assertEqual(contents(self.data), before)

    def test_damage_is_named_and_the_rest_is_copied(self) -> None:
        self.use_clickhouse()
        for number in range(3):
            self.assertEqual(send(self.old, number, stacks=400).status, 200)
        self.old.stop()
        segment = min((self.data / "segments").iterdir())
        segment.write_bytes(b"torn")
        before = contents(self.data)
        result = run(*self.words(), "--json")
        self.assertEqual(result.returncode, 1, result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual([damage["name"] for damage in report["damaged"]],
                         [f"segments/{segment.name}"])
        self.assertEqual((report["complete"], report["written"]), (False, 2))
        self.assertIn("differs in its uploads: the folder has 3, and ClickHouse 2", result.stderr)
        self.assertEqual(contents(self.data), before)

    def test_wrong_calls(self) -> None:
        url = ["--clickhouse", self.old.url]
        self.assertIn("needs a ClickHouse", self.refuse(2, "store", "copy", "--data", self.data))
        self.refuse(2, "store", "check", "--data", self.data, *url)
        self.refuse(2, "store", "copy", "--data", self.data, "-o", self.folder, *url)
        self.assertIn("isn't a store", self.refuse(1, "store", "copy", "--data", self.folder, *url))
        self.refuse(1, "store", "copy", "--data", self.folder / "missing", *url)
        self.assertFalse((self.folder / "missing").exists())
