"""What --server says of servers that are away, strict, foreign or broken, and the store's reads."""

import gzip
import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable

from harness import Case
from serving import Reply, Server

Answer = tuple[int, dict[str, str], bytes]
START = 1_700_000_000
RANGE = ("--from", str(START - 60), "--to", str(START + 60))
TOKEN = "a-token-that-is-long-enough"
JSON = {"Content-Type": "application/json"}
ALL_TIME = {"start_ns": "0", "end_ns": str(2**63 - 1)}


class Remote(Case):
    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = Server()
        cls.addClassCleanup(cls.server.close)
        reply = cls.server.post("/ingest", b"main;a 3\nmain;b 4\n", name="shop{zone=eu}",
                                from_=START, until=START + 10)
        assert reply.status == 200, reply.text

    def stand_in(self, answer: Callable[[str, bytes], Answer]) -> str:
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = self.rfile.read(int(self.headers["Content-Length"]))
                status, headers, body = answer(self.path, request)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def relay(self, change: Callable[[str, bytes], Answer]) -> str:
        return self.stand_in(lambda path, body: change(path, self.server.post(path, body).body))

    def top(self, url: str, *flags: Any, **options: Any) -> Any:
        return self.document("top", "--server", url, *RANGE, "--type", "samples", *flags, **options)

    def fail_top(self, url: str, *flags: Any, **options: Any) -> str:
        return self.refuse(1, "top", "--server", url, *RANGE, *flags, **options)

    def read(self, name: str, **body: Any) -> Reply:
        return self.server.post(f"/api/v1/store/{name}", json.dumps({**ALL_TIME, **body}), JSON)

    def test_a_server_that_is_away_is_named_without_its_login(self) -> None:
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{closed.getsockname()[1]}"
            message = self.fail_top(f"http://someone:secret@{address}")
        self.assertIn(f"http://{address}", message)
        self.assertIn("the server is up", message)
        self.assertNotRegex(message, "someone|secret")

    def test_tokens(self) -> None:
        tokens = {"CORECAST_READ_TOKEN": TOKEN, "CORECAST_WRITE_TOKEN": TOKEN + "2"}
        with Server(env=tokens) as server:
            self.assertIn("asks for a token", self.fail_top(server.url))
            message = self.fail_top(server.url, env={**os.environ, "CORECAST_TOKEN": "wrong-one"})
            self.assertIn("refuses the token", message)
            self.assertNotIn("wrong-one", message)
            saved = self.write("token", f"\ufeff{TOKEN}\r\n")
            self.assertIn("store is empty", self.fail_top(server.url, "--token-file", saved))
            with_login = server.url.replace("//", f"//u:{TOKEN}@")
            self.assertIn("store is empty", self.fail_top(with_login))
            two = self.write("two", f"{TOKEN}\n{TOKEN}\n")
            self.assertIn("more than a token", self.fail_top(server.url, "--token-file", two))
            self.assertNotIn(TOKEN, self.fail_top(server.url, "--token-file", TOKEN))

    def test_another_program_is_told_from_corecast(self) -> None:
        for status, words in (200, "isn't corecast's"), (404, "corecast serve"), (502, "proxy"):
            url = self.stand_in(lambda *_: (status, {"Content-Type": "text/html"}, b"<html>"))
            self.assertIn(words, self.fail_top(url))

    def test_a_later_version_of_the_protocol_is_refused(self) -> None:
        url = self.relay(lambda _, body: (200, {}, body.replace(b'"schema":1', b'"schema":2', 1)))
        self.assertRegex(self.fail_top(url), r"version 2 of the store's protocol.*\n.* as new as")

    def test_a_refusal_keeps_its_words(self) -> None:
        refusal = json.dumps({"error": {"cause": "the disk is failing", "remedy": "Replace it."}})
        message = self.fail_top(self.stand_in(lambda *_: (503, JSON, refusal.encode())))
        self.assertRegex(message, r"the disk is failing\n +Replace it\.")

    def test_it_waits_for_a_busy_server_and_takes_gzip_and_warnings(self) -> None:
        refusals: list[Answer] = [(429, {"Retry-After": "0"}, b"")] * 2

        def change(_: str, body: bytes) -> Answer:
            warned = body.replace(b'"warnings":[]', b'"warnings":["Some is lost."]', 1)
            return refusals.pop() if refusals else (200, {"Content-Encoding": "gzip"},
                                                    gzip.compress(warned))

        top = self.top(self.relay(change))
        self.assertEqual((top["total"], top["warnings"]), (7, ["Some is lost."]))

    def test_a_reply_that_is_cut_off_is_an_error(self) -> None:
        for name, size in ("series", -3), ("samples", -1), ("samples", 20):
            url = self.relay(lambda path, body: (200, {}, body[:size if name in path else None]))
            self.assertIn("cut off", self.fail_top(url))

    def test_an_empty_selection_says_what_there_is(self) -> None:
        for selector, words in ('{zone="us"}', "values: eu"), ('{zon="eu"}', "service_name, zone"):
            self.assertIn(words, self.fail_top(self.server.url, "--select", selector))
        self.assertIn("2023-11-14T22:13:20", self.refuse(1, "top", "--server", self.server.url))

    def test_wide_numbers_are_strings_and_a_shipment_holds_a_file(self) -> None:
        [series] = self.read("series").json()["series"]
        self.assertEqual(series["start_ns"], f"{START}000000000")
        [total] = self.read("totals", series=[series["id"]] * 2, type="samples").json()["totals"]
        self.assertEqual((total["series"], total["value"]), (series["id"], "7"))
        line, recording = self.read("samples", series=[series["id"]]).body.split(b"\n", 1)
        self.assertEqual(len(json.loads(line)["sources"]), 1)
        (self.folder / "saved").write_bytes(recording)
        top = self.document("top", self.folder / "saved", "--type", "samples")
        self.assertEqual((top["total"], top["warnings"]), (7, []))

    def test_a_bad_read_is_refused(self) -> None:
        bodies: list[dict[str, Any]] = [
            {"type": None}, {"start_ns": None}, {"start_ns": 1.5}, {"end_ns": "-1"},
            {"end_ns": str(2**63)}, {"series": [7]}, {"step_ns": "-1"}, {"service": "a"}]
        for body in bodies:
            self.assertEqual(self.read("totals", **{"type": "cpu", **body}).status, 400, body)
        for text in "", "[]", "{", "[" * 5000:
            self.assertEqual(self.server.post("/api/v1/store/series", text, JSON).status, 400)
