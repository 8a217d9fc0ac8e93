"""Forecasts from each source of requests, against the one from OTLP; and a real nginx's log."""

import http.client
import json
import re
import shutil
import socket
import subprocess
import threading
import time
import unittest
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import request_sources as sources
from harness import EXAMPLE, RECORDING, SPANS, Case, run, unpacked

SIZES = ("--cores", "1,0.5")
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


def errors(forecast: Any, reference: Any) -> list[float]:
    """As in docs/accuracy.md: the larger over the smaller, less one, with 1 ms added to both."""
    def figures(document: Any) -> list[float]:
        return [group["latency"][key] + 1 for size in document["candidates"]
                for group in [size, *size["endpoints"]] for key in ("mean_ms", "p95_ms", "p99_ms")]

    return sorted(max(pair) / min(pair) - 1
                  for pair in zip(figures(forecast), figures(reference), strict=True))


def counts(forecast: Any) -> list[Any]:
    return [(one["name"], one["requests"]) for one in forecast["recorded"]["endpoints"]]


class Forecasts(Case):
    spans: list[sources.Span]
    reference: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.spans = sources.spans_of(unpacked(SPANS))
        cls.reference = json.loads(run(*EXAMPLE, *SIZES, "--json").stdout)

    def compare(self, writers: list[sources.Writer], latency: str, median: float,
                worst: float) -> None:
        for writer in writers:
            with self.subTest(writer.__name__):
                requests = self.write("requests", writer(self.spans))
                forecast = self.document("forecast", RECORDING, "--spans", requests, *SIZES)
                self.assertEqual(forecast["evidence"]["latency"], latency)
                self.assertEqual(counts(forecast), counts(self.reference))
                found = errors(forecast, self.reference)
                self.assertLess(found[len(found) // 2], median)
                self.assertLess(found[-1], worst)

    def test_other_traces_give_the_same_forecast(self) -> None:
        self.compare(sources.TRACES, "caller", median=0.02, worst=0.1)

    def test_a_callers_log_gives_a_like_forecast(self) -> None:
        self.compare(sources.CALLERS_LOGS, "caller", median=0.2, worst=0.7)

    def test_a_servers_log_gives_a_like_forecast(self) -> None:
        self.compare(sources.SERVERS_LOGS, "server", median=0.2, worst=1)

    def test_a_servers_log_is_compared_with_today_on_the_forecasts_terms(self) -> None:
        log = self.write("log", next(iter(sources.SERVERS_LOGS))(self.spans))
        text = self.succeed("forecast", RECORDING, "--spans", log, "--cores", "2")
        self.assertRegex(text, r"(?m)^today .* estimated$")
        self.assertEqual(re.findall(r"(?m)^GET /.* (\S+%)", text), ["0%"] * 3)

    def test_a_recorded_proxys_own_log_is_the_servers(self) -> None:
        recording = self.write("perf.txt", unpacked(RECORDING).replace("shop", "nginx"))
        log = self.write("access.log", sources.nginx(self.spans))
        forecast = self.document("forecast", recording, "--spans", log, *SIZES)
        self.assertEqual(forecast["evidence"]["latency"], "server")

    def test_a_gateways_log_of_two_replicas_gives_the_recorded_ones_requests(self) -> None:
        later = [replace(span, start=span.start + 370 * sources.MILLISECOND,
                         end=span.end + 370 * sources.MILLISECOND) for span in self.spans]
        log = sources.envoy(later).replace("10.0.0.7", "10.0.0.8") + sources.envoy(self.spans)
        forecast = self.document("forecast", RECORDING, "--spans", self.write("log", log), *SIZES)
        self.assertEqual(counts(forecast), counts(self.reference))
        self.assertIn("went to another replica", str(forecast["warnings"]))

    def test_a_stream_in_a_log_is_set_apart(self) -> None:
        start = sources.iso(self.spans[0].start)
        log = sources.whole_milliseconds(self.spans) + f"GET /feed,{start},600000\n"
        forecast = self.document("forecast", RECORDING, "--spans", self.write("log", log), *SIZES)
        self.assertEqual(len(forecast["recorded"]["endpoints"]), 3)
        self.assertIn("set apart as streams", str(forecast["warnings"]))


class SlowHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.1)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass


@unittest.skipUnless(NGINX, "nginx isn't installed")
class RealNginx(Case):
    def serve_once(self, logging: str) -> tuple[int, int]:
        """Sends one request through nginx to a slow service. Returns when it left and came back."""
        service = HTTPServer(("127.0.0.1", 0), SlowHandler)
        self.addCleanup(service.server_close)
        threading.Thread(target=service.handle_request, daemon=True).start()
        front = self.folder / "front"
        front.unlink(missing_ok=True)
        folders = "".join(f"{kind}_temp_path {kind};"
                          for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        configuration = self.write("nginx.conf", f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ {folders} {logging}
                server {{ listen unix:{front};
                    location / {{ proxy_pass http://127.0.0.1:{service.server_port}; }} }} }}""")
        command = [str(NGINX), "-p", str(self.folder), "-c", str(configuration), "-e", "stderr"]
        with subprocess.Popen(command) as nginx, socket.socket(socket.AF_UNIX) as client:
            try:
                while client.connect_ex(str(front)) != 0:
                    self.assertIsNone(nginx.poll())
                    time.sleep(0.01)
                before = time.time_ns()
                client.sendall(b"GET /orders/123?full=1 HTTP/1.0\r\nUser-Agent: a \"b\"\r\n\r\n")
                reply = http.client.HTTPResponse(client)
                reply.begin()
                self.assertEqual((reply.status, client.recv(1)), (204, b""))
                reply.close()
                return before, time.time_ns()
            finally:
                nginx.terminate()

    def test_the_advised_format_replaces_the_default(self) -> None:
        self.serve_once("access_log default.log;")
        message = self.refuse(1, "forecast", RECORDING, "--spans", self.folder / "default.log")
        advised = re.findall(r"`(log_format .*?;)`", message)[0]
        before, after = self.serve_once(advised + """
            log_format json escape=json '{"msec":$msec,"request":"$request",'
                '"request_time":$request_time,"agent":"$http_user_agent"}';
            access_log timed.log timed; access_log json.log json;""")
        for name in ("timed.log", "json.log"):
            spans = self.document("info", self.folder / name)["spans"]
            self.assertEqual(spans["total"], 1)
            self.assertGreaterEqual(spans["end_ns"] - spans["start_ns"], 90 * sources.MILLISECOND)
            # nginx may take durations from a clock that moves only at the kernel's ticks.
            self.assertGreater(spans["start_ns"], before - 12 * sources.MILLISECOND)
            self.assertLessEqual(spans["end_ns"], after)
