"""corecast verify, against a recording and by really running the example shop."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from harness import BINARY, CONTROLS, EXAMPLE, HOSTILE, RECORDING, SPANS, Case, run
from serving import wait_until
from test_record import is_running

SHOP = BINARY.parent / "examples/shop"
LOAD = BINARY.parent / "examples/shop-load"
NAMES = ["GET /health", "GET /orders", "GET /report"]
STORED = (RECORDING, "--spans", SPANS)

# Posts each line of its input where the environment says, as an SDK would.
EXPORTER = """
import os, sys, urllib.request as web
for line in sys.stdin.buffer:
    url = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
    request = web.Request(url, line, {"Content-Type": "application/json"})
    web.build_opener(web.ProxyHandler({})).open(request)
"""


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def cgroups_of(pid: int) -> list[str]:
    names = (f"corecast-verify-{pid}", f"corecast-load-{pid}")
    return [folder for folder, _, _ in os.walk("/sys/fs/cgroup") if folder.endswith(names)]


class VerifyCase(Case):
    text: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.text = run(*EXAMPLE, "--cores", "2,1,0.5", "--json").stdout

    def forecast(self, factor: float = 1, **changes: Any) -> Path:
        """The example's forecast, with its latencies scaled and perhaps one changed size."""
        document = json.loads(self.text)
        for candidate in document["candidates"]:
            for endpoint in candidate["endpoints"]:
                latency = endpoint["latency"]
                latency.update({key: value * factor for key, value in latency.items()})
        if changes:
            document["candidates"] = [{**document["candidates"][-1], **changes}]
        return self.write("forecast.json", json.dumps(document))


class RecordingTest(VerifyCase):
    def test_a_forecast_holds_for_the_recording_that_it_came_from(self) -> None:
        result = self.document("verify", "-", *STORED, "--cores", "2000m",
                               stdin=None, input=self.text)
        self.assertEqual((result["schema"], result["holds"]), (1, True))
        self.assertEqual([endpoint["name"] for endpoint in result["endpoints"]], NAMES)
        forecast = json.loads(self.text)
        for index, endpoint in enumerate(result["endpoints"]):
            self.assertEqual(endpoint["forecast"],
                             forecast["candidates"][0]["endpoints"][index]["latency"])
            self.assertEqual(endpoint["measured"]["p99_ms"],
                             forecast["recorded"]["endpoints"][index]["latency"]["p99_ms"])
        self.assertNotIn("differs", str(result["warnings"]))

    def test_too_hopeful_trips_the_gate_and_too_cautious_does_not(self) -> None:
        result = run("verify", self.forecast(0.2), *STORED, "--cores", "2")
        self.assertEqual(result.returncode, 3, result.stderr)
        self.assertIn("doesn't hold", result.stdout)
        self.assertRegex(result.stdout, r"GET /report .* ms +SLOWER")
        self.assertIn("too cautious for 3 of 3",
                      self.succeed("verify", self.forecast(5), *STORED, "--cores", "2"))

    def test_a_run_without_the_limit_gives_no_verdict(self) -> None:
        self.assertIn("would have stopped",
                      self.refuse(1, "verify", self.forecast(), *STORED, "--cores", "0.5"))

    def test_a_verdict_says_that_it_cannot_see_the_limit(self) -> None:
        call = "verify", self.forecast(), *STORED, "--cores", "2"
        self.assertIn("if that limit was in force", self.succeed(*call).splitlines()[0])
        result = self.document(*call)
        self.assertIs(result["limit_known"], False)
        self.assertIn("can't see the limit", result["reason"])

    def test_a_missing_size_lists_those_there_are(self) -> None:
        self.assertIn("only for 2, 1, 0.5",
                      self.refuse(1, "verify", self.forecast(), *STORED, "--cores", "3"))

    def test_no_spans_give_no_verdict(self) -> None:
        self.assertIn("there is no verdict",
                      self.refuse(1, "verify", self.forecast(), RECORDING, "--cores", "2"))

    def test_what_is_not_a_forecast_is_refused(self) -> None:
        for text in ("", "[]", self.text[:999], '{"schema": 1}', '{"schema": 2}', "[" * 9999,
                     self.text.replace("p99_high_ms", "p99"), self.text.replace("quota", "x")):
            with self.subTest(text[:20]):
                self.assertIn("bad.json", self.refuse(1, "verify", self.write("bad.json", text),
                                                      *STORED, "--cores", "2"))

    def test_names_stay_text(self) -> None:
        _, *inputs = self.hostile_example()
        forecast = self.write("forecast.json",
                              self.succeed("forecast", *inputs, "--cores", "2", "--json"))
        self.assertNotRegex(self.succeed("verify", forecast, *inputs, "--cores", "2"), CONTROLS)
        result = self.document("verify", forecast, *inputs, "--cores", "2")
        self.assertIn(HOSTILE, result["endpoints"][0]["name"])

    def test_wrong_calls(self) -> None:
        for call in ("", "f", "f r --cores 0", "f --load x", "f -- x", "f r --load x -- x",
                     "f r -o x", "- -"):
            with self.subTest(call):
                self.refuse(2, "verify", *call.split())
        self.assertIn("too hopeful", self.succeed("verify", "--help"))


class TrialTest(VerifyCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        for kind in ("quota", "cpuset"):
            attempt = run("verify", "-", "--cores", "1", "--settle", "1ms", "--spans", SPANS,
                          "--load", "exit 7", "--", "sleep", "60", stdin=None,
                          input=cls.text.replace('"quota"', f'"{kind}"'))
            if re.search(r"(?ms)^error: .*(cgroup|perf_event|CAP_)", attempt.stderr):
                raise unittest.SkipTest(attempt.stderr)

    def start(self, forecast: Path, *arguments: Any) -> "subprocess.Popen[str]":
        process = subprocess.Popen([BINARY, "verify", forecast, *arguments], cwd=self.folder,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                   env={**os.environ, "TMPDIR": str(self.folder)})
        self.addCleanup(process.kill)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int) -> tuple[str, str]:
        """Also checks that no cgroup, temporary file or process named in `pids` is left."""
        output, messages = process.communicate(timeout=60)
        self.assertEqual(process.returncode, status, messages)
        self.assertEqual(cgroups_of(process.pid), [])
        self.assertEqual(list(self.folder.glob("corecast-*")), [])
        self.assertEqual([pid for pid in self.pids() if is_running(pid)], [])
        return output, messages

    def pids(self) -> list[str]:
        path = self.folder / "pids"
        return path.read_text().split() if path.exists() else []

    def test_the_quota_is_really_applied(self) -> None:
        port = free_port()
        load = f"{LOAD} --port {port} --seconds 1.5 --rate 60 --burst-factor 1 >spans.jsonl"
        process = self.start(self.forecast(0.01, cores=0.15), "--cores", "0.15", "--json",
                             "--spans", "spans.jsonl", "-o", "kept.corecast",
                             "--load", f"echo noise; {load}", "--", SHOP, "--port", port)
        output, messages = self.finish(process, 3)
        result = json.loads(output)
        self.assertFalse(result["holds"])
        self.assertIn("noise", messages)
        self.assertGreater(result["measured"]["throttled_share"], 0)
        self.assertNotIn("limit isn't", messages)

        again = run("verify", self.forecast(1000), "kept.corecast", "--spans", "spans.jsonl",
                    "--cores", "2", "--json", cwd=self.folder)
        self.assertIn("it had a quota of 0.15 cores", again.stderr)
        self.assertEqual(json.loads(again.stdout)["measured"], result["measured"])

    def test_spans_are_received_under_a_cpuset(self) -> None:
        port = free_port()
        load = (f"grep Cpus_allowed_list /proc/$(cat pids)/status >cpus; "
                f"{LOAD} --port {port} --seconds 1 --rate 60 --burst-factor 1 | tee sent | "
                + shlex.join([sys.executable, "-c", EXPORTER]))
        service = f"echo $$ >pids; exec {SHOP} --port {port}"
        process = self.start(self.forecast(1000, cores=1, limit_kind="cpuset"), "--cores", "1",
                             "--json", "--otlp", "127.0.0.1:0", "--load", load,
                             "--", "sh", "-c", service)
        result = json.loads(self.finish(process, 0)[0])
        self.assertRegex((self.folder / "cpus").read_text(), r":\s\d+\n")
        self.assertEqual(sum(endpoint["requests"] for endpoint in result["endpoints"]),
                         (self.folder / "sent").read_text().count("parentSpanId"))

    def test_only_a_restart_begins_under_the_limit(self) -> None:
        forecast = self.forecast(cores=1, limit_kind="cpuset")
        for restart, cpus in (("false", len(os.sched_getaffinity(0))), ("true", 1)):
            forecast.write_text(
                forecast.read_text().replace('"restart": false', f'"restart": {restart}'))
            process = self.start(forecast, "--cores", "1", "--otlp", "0", "--load", "true",
                                 "--", "sh", "-c", "nproc >cpus")
            self.finish(process, 1)
            self.assertEqual(int((self.folder / "cpus").read_text()), cpus)

    def test_failures_are_not_verdicts(self) -> None:
        forecast = self.forecast()
        waits = ("sh", "-c", "echo $$ >pids; exec sleep 60")
        for settle, load, service, cause in (
            ("30", "true", ("./absent",), "can't run ./absent"),
            ("30", "true", ("sh", "-c", "exit 4"), "service exited with status 4 before"),
            ("1ms", "exit 7", waits, "load exited with status 7"),
            ("1ms", "until kill -9 $(cat pids); do :; done; sleep 60", waits, "ended by signal 9"),
        ):
            with self.subTest(cause):
                (self.folder / "pids").unlink(missing_ok=True)
                process = self.start(forecast, "--cores", "0.5", "--settle", settle, "--otlp", "0",
                                     "--load", load, "--", *service)
                output, messages = self.finish(process, 1)
                self.assertEqual(output, "")
                self.assertIn(cause, messages)

    def test_nothing_outlives_an_interruption_or_a_kill(self) -> None:
        stubborn = "trap '' TERM; setsid sleep 60 & echo $$ $! >>pids; wait"
        for number, status in ((signal.SIGINT, 1), (signal.SIGKILL, -signal.SIGKILL)):
            with self.subTest(number):
                self.write("pids", "")
                process = self.start(self.forecast(), "--cores", "0.5", "--settle", "1ms",
                                     "--otlp", "0", "--load", stubborn, "--", "sh", "-c", stubborn)
                wait_until(lambda: len(self.pids()) == 4)
                self.assertTrue(cgroups_of(process.pid))
                process.send_signal(number)
                self.assertEqual(self.finish(process, status)[0], "")

    def test_what_a_killed_keeper_left_is_named_and_then_removed(self) -> None:
        arguments = (self.forecast(), "--cores", "0.5", "--settle", "1ms", "--otlp", "0", "--load")
        service = "sleep 30 >/dev/null 2>&1 & echo $! >pids; wait"
        killed = self.start(*arguments, "echo >loaded; exec sleep 30", "--", "sh", "-c", service)
        wait_until(lambda: bool(self.pids()) and (self.folder / "loaded").exists())
        killed.send_signal(signal.SIGSTOP)
        for child in Path(f"/proc/{killed.pid}/task/{killed.pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)
        killed.kill()
        killed.communicate()
        (survivor,) = self.pids()

        later = (*arguments, "exit 7", "--", "sleep", "30")
        messages = run("verify", *later).stderr
        self.assertTrue(is_running(survivor))
        os.kill(int(survivor), signal.SIGKILL)
        wait_until(lambda: not is_running(survivor))
        self.assertIn(f"corecast-verify-{killed.pid} in use", messages)
        self.assertNotIn(f"-{killed.pid} in use", self.finish(self.start(*later), 1)[1])
        self.assertEqual(cgroups_of(killed.pid), [])

    def test_unnamed_frames_are_not_its_concern(self) -> None:
        spin = "while :; do :; done"
        process = self.start(self.forecast(), "--cores", "0.5", "--settle", "1ms", "-o", "kept",
                             "--spans", SPANS, "--load", "sleep 0.5", "--", "sh", "-c", spin)
        messages = self.finish(process, 1)[1]
        if "have no name" not in run("info", self.folder / "kept").stderr:
            self.skipTest("this machine's shell has its symbols")
        self.assertNotIn("have no name", messages)


if __name__ == "__main__":
    unittest.main()
