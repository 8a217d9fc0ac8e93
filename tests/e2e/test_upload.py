"""`corecast upload`, and the route that it calls."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
import time
from typing import Any

from harness import RECORDING, ROOT, SPANS, Case, run, unpacked
from sending import START, SendingCase

SHOP = '{service_name="shop"}'


class UploadCase(SendingCase):
    def upload(self, *arguments: Any, **options: Any) -> Any:
        return self.document("upload", *arguments, "--server", self.server.url, "--service", "shop",
                             **options)

    def check_example(self) -> Any:
        """Uploads the example twice, and returns what the first time said."""
        sent = self.upload(RECORDING, SPANS, "--label", "version=1")
        again = self.upload(RECORDING, SPANS, "--label", "version=1")
        self.assertEqual((again["stored"], again["repeats"]), (0, sent["stored"]))
        self.agree(RECORDING, SHOP)
        expected = self.document("forecast", RECORDING, "--spans", SPANS, "--cores", "1")
        found = self.ask("forecast", sent["select"], "--cores", "1", start=sent["from"],
                         end=sent["to"])
        self.assertEqual(found["evidence"]["latency"], "caller")
        self.assertEqual(found["recorded"]["latency"], expected["recorded"]["latency"])
        # A run that crosses a cut is followed only as far as its piece shows.
        self.assertAlmostEqual(found["recorded"]["mean_cores"], expected["recorded"]["mean_cores"],
                               delta=0 if sent["stored"] == 2 else 0.0005)
        self.assertEqual(len([labels for labels in self.series() if "__name__" in labels]), 1)
        return sent


class Upload(UploadCase):
    def test_a_recording_keeps_its_timeline_and_its_callers_spans(self) -> None:
        self.assertEqual(self.check_example()["stored"], 2)

    def test_info_knows_that_a_stored_series_has_scheduler_events(self) -> None:
        sent = self.upload(RECORDING)
        self.assertRegex(self.succeed("info", "--server", self.server.url, "--from", sent["from"],
                                      "--to", sent["to"]), "Forecast +yes, with scheduler events")

    def test_a_file_of_spans_goes_with_a_stored_recording(self) -> None:
        sent = self.upload(RECORDING)
        flags = ("--spans", SPANS, "--cores", "1")
        stored = ("--server", self.server.url, "--from", sent["from"], "--to", sent["to"])
        found = self.document("forecast", *stored, *flags)
        self.assertEqual(found["candidates"],
                         self.document("forecast", RECORDING, *flags)["candidates"])
        verdict = self.document("verify", self.write("forecast.json", json.dumps(found)), *stored,
                                *flags)
        self.assertEqual(verdict["measured"]["latency"]["p99_ms"],
                         found["recorded"]["latency"]["p99_ms"])

    def test_replicas_in_one_file_get_a_series_each(self) -> None:
        pid = self.upload(RECORDING)["uploads"][0]["labels"]["instance"].split(":")[1]
        text = unpacked(RECORDING).replace(f" {pid}/", " 4242/")
        replica = self.write("replica.txt", "# hostname : other\n" + text)
        both = self.folder / "both.corecast"
        self.succeed("convert", RECORDING, replica, "--spans", SPANS, "-o", both)
        *recordings, spans = self.upload(both, "--label", "zone=b")["uploads"]
        self.assertEqual([upload["labels"]["instance"] for upload in recordings],
                         [f"pid:{pid}", "other:4242"])
        self.assertTrue(all(upload["events"] > 0 for upload in recordings) and spans["spans"] > 0)
        self.agree(both, '{zone="b"}')

    def test_a_file_without_a_date_ends_when_it_was_written(self) -> None:
        path = self.write("shop.folded", "main;parse 3\n")
        os.utime(path, (START, START))
        sent = self.upload(path, "--duration", "30s")
        self.assertEqual([sent["from"], sent["to"]],
                         [time.strftime("%FT%T.000Z", time.gmtime(START + offset))
                          for offset in (-30, 1)])
        self.assertIn("no date", sent["warnings"][0])
        self.assertEqual(self.upload(path, "--duration", "30s")["repeats"], 1)
        sent = self.upload("-", "--time", str(START + 60), stdin=None, input="main;render 4\n")
        self.assertEqual(self.total(SHOP, start=sent["from"], end=sent["to"]), 4)
        self.assertEqual(self.total(SHOP), 7)

    def test_perf_data_is_named_before_it_is_sent(self) -> None:
        if not shutil.which("perf") or not shutil.which("cc"):
            self.skipTest("perf or cc isn't installed")
        program, data = self.folder / "busy", self.folder / "perf.data"
        subprocess.run(["cc", "-O0", "-pthread", "-o", program,
                        ROOT / "tests/e2e/programs/two_threads.c"], check=True)
        if subprocess.run(["perf", "record", "-N", "-g", "-k", "mono", "-e", "cpu-clock:u", "-o",
                           data, program], capture_output=True).returncode != 0:
            self.skipTest("perf can't record here")
        self.upload(data)
        self.agree(data, SHOP)
        self.assertIn("heavy", json.dumps(self.ask("top", SHOP)))
        # The server opens no file that a body names.
        self.accept(self.server.post("/api/v1/upload", data.read_bytes(), service="raw"))
        self.assertNotIn("heavy", json.dumps(self.ask("top", '{service_name="raw"}')))
        program.unlink()
        self.assertEqual(self.upload(data)["stored"], 0)

    def test_refusals(self) -> None:
        call = ("upload", "--server", self.server.url, "--service", "shop")
        self.assertIn("junk.txt", self.refuse(1, *call, self.write("junk.txt", "hello\n")))
        self.assertIn("no value", self.refuse(2, *call, RECORDING, "--label", "zone"))
        self.assertIn("--service", self.refuse(2, *call[:3], RECORDING))
        for query in ("", "service=shop&label=1=a", "service=shop&open=x"):
            self.assertEqual(self.server.post(f"/api/v1/upload?{query}", b"a;b 1\n").status, 400)
        self.assertEqual(self.series(), [])


class SmallBodies(UploadCase):
    flags = ("--body-limit", "32KiB")

    def test_pieces_add_up_to_the_file(self) -> None:
        self.assertGreater(self.check_example()["stored"], 4)

    def test_a_profile_without_times_is_not_cut(self) -> None:
        path = self.write("wide.folded", "".join(f"{os.urandom(16).hex()};a 1\n"
                                                 for _ in range(4000)))
        self.assertIn("--body-limit", self.refuse(1, "upload", path, "--server", self.server.url,
                                                  "--service", "shop"))
        self.assertEqual(self.series(), [])


class BusyServer(Case):
    def attempt(self, statuses: list[int], *flags: str) -> "subprocess.CompletedProcess[str]":
        """Takes one of the statuses for each request."""
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(statuses.pop(0))
                self.end_headers()
                self.wfile.write(b'{"warnings": [], "uploads": [], "stored": 1, "repeats": 0}')

            def log_message(self, *_: Any) -> None:
                pass

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        self.addCleanup(server.shutdown)
        return run("upload", self.write("a.folded", "a;b 1\n"), "--service", "shop", "--server",
                   f"http://127.0.0.1:{server.server_port}", *flags)

    def test_only_a_busy_server_is_tried_again(self) -> None:
        statuses = [429, 503, 200]
        self.assertEqual((self.attempt(statuses).returncode, statuses), (0, []))
        statuses = [400, 200]
        self.assertEqual((self.attempt(statuses).returncode, statuses), (1, [200]))
        statuses = [429, 200]
        self.assertEqual((self.attempt(statuses, "--retry-for", "0").returncode, statuses),
                         (1, [200]))
