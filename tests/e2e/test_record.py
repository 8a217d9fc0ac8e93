"""`corecast record` on the real kernel."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from harness import BINARY, CONTROLS, Case, run
from serving import wait_until

BURN = [sys.executable, "-S", "-c", "import time\nwhile time.process_time() < 0.3: pass"]
SPIN = ["sh", "-c", "while :; do :; done"]
NOBODY = 65534


def may_record(*target: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        result = run("record", "--duration", "10ms", "-F", "1", "-o", "x", *target, cwd=folder)
    return "error: can't record" not in result.stderr


def is_running(pid: str) -> bool:
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


class RecordCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.file = self.folder / "out.corecast"

    def start(self, words: list[Any], **options: Any) -> "subprocess.Popen[str]":
        process = subprocess.Popen(words, text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def start_recorder(self, *arguments: Any, **options: Any) -> "subprocess.Popen[str]":
        """Returns once it is recording."""
        recorder = self.start([BINARY, "record", "--json", "-o", self.file, *arguments],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        assert recorder.stderr is not None
        self.assertTrue(any(line.startswith("recording:") for line in recorder.stderr))
        return recorder

    def finish(self, recorder: "subprocess.Popen[str]") -> Any:
        assert recorder.stdout is not None
        summary = json.load(recorder.stdout)
        self.assertEqual(recorder.wait(), 0)
        return summary

    def record(self, *arguments: Any, **options: Any) -> Any:
        return json.loads(self.succeed("record", "--json", "-o", self.file, *arguments, **options))

    def instance(self) -> Any:
        (instance,) = self.document("info", self.file)["instances"]
        return instance

    def assert_warns(self, document: Any, words: str) -> None:
        self.assertIn(words, " ".join(document["warnings"]))


class WrongCallTest(RecordCase):
    def test_each_has_a_remedy(self) -> None:
        for words in (["-p", "1"], ["-o", "x"], ["-o", "x", "-p", "1", "-a"],
                      ["-o", "x", "-p", "0"], ["-o", "x", "-a", "--", "true"], ["-o", "-", "-a"],
                      ["-o", "x", "-a", "-F", "0"], ["-o", "x", "-a", "--stacks", "lbr"],
                      ["-o", "x", "-a", "--duration", "0"], ["-o", "x", "-a", "--per-thread"],
                      ["-o", "x", "-a", "--otlp-forward", "http://127.0.0.1:1"]):
            with self.subTest(words):
                self.refuse(2, "record", *words, cwd=self.folder)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertIn("Example:", self.succeed("record", "--help"))


@unittest.skipUnless(may_record("--", "true"), "this user may not use perf events")
class ProcessTest(RecordCase):
    def test_a_command_with_its_children(self) -> None:
        summary = self.record("--", "sh", "-c", 'echo noise; "$@" & "$@"; wait; exit 7', "-", *BURN)
        self.assertEqual((summary["threads"], summary["lost_records"]), (3, 0))
        self.assertEqual(summary["command_status"], 7)
        self.assert_warns(summary, "status 7")
        self.assertGreater(summary["cpu_seconds"], 0.9 * summary["kernel_cpu_seconds"] - 0.05)
        self.assertGreater(summary["kernel_cpu_seconds"], 0.5)
        self.assertEqual(summary["bytes"], self.file.stat().st_size)

        self.assert_warns(self.document("info", self.file), "status 7")
        instance = self.instance()
        self.assertEqual(instance["samples"], summary["samples"])
        self.assertEqual(instance["scheduler_events"]["switch_in"], summary["switches"])
        self.assertEqual(instance["scheduler_events"]["exit"], 3)
        self.assertEqual(self.document("forecast", self.file)["evidence"]["cpu"], "scheduler")

    def test_samples_alone(self) -> None:
        summary = self.record("--no-scheduler", "--stacks", "fp", "-F", "500", "--", *BURN)
        self.assertEqual((summary["switches"], summary["wakes"]), (0, 0))
        self.assertAlmostEqual(summary["cpu_seconds"], summary["samples"] / 500)
        self.assertEqual(self.document("forecast", self.file)["evidence"]["cpu"], "samples")

    def test_work_that_samples_miss_is_pointed_out(self) -> None:
        summary = self.record("--per-thread", "--", "sh", "-c",
                              "for each in $(seq 800); do /bin/true; done")
        if summary["cpu_seconds"] < 0.25:
            self.skipTest("processes start too quickly here")
        self.assert_warns(summary, "Samples cover only")

    def test_the_duration_ends_a_command(self) -> None:
        text = self.succeed("record", "--duration", "200ms", "-o", self.file, "--", *SPIN)
        self.assertRegex(text, r"Recorded .* to .*out.corecast")
        (process,) = self.instance()["processes"]
        self.assertFalse(Path(f"/proc/{process['pid']}").exists())

    def test_orphans_and_stubborn_children_end_with_the_command(self) -> None:
        script = ("(trap '' TERM; exec sleep 60) & echo $! >pids; "
                  "(setsid sleep 60 & echo $! >>pids); echo >ready; sleep 60")
        recorder = self.start_recorder("--", "sh", "-c", f"exec >/dev/null 2>&1; {script}",
                                       cwd=self.folder)
        wait_until((self.folder / "ready").exists)
        recorder.terminate()
        self.finish(recorder)
        stubborn, orphan = (self.folder / "pids").read_text().split()
        wait_until(lambda: not is_running(stubborn) and not is_running(orphan), seconds=10)

    def test_signals_end_it_cleanly(self) -> None:
        target = self.start(SPIN)
        for number in (signal.SIGINT, signal.SIGTERM):
            recorder = self.start_recorder("-p", str(target.pid))
            time.sleep(0.2)
            recorder.send_signal(number)
            summary = self.finish(recorder)
            self.assertEqual(self.document("info", self.file)["warnings"], summary["warnings"])
            self.assertEqual([each["pid"] for each in self.instance()["processes"]], [target.pid])
        self.assertIsNone(target.poll())

    def test_a_target_that_exits(self) -> None:
        target = self.start(SPIN)
        recorder = self.start_recorder("-p", str(target.pid))
        target.kill()
        self.assert_warns(self.finish(recorder), "the process exited")
        self.assertEqual(self.instance()["scheduler_events"]["exit"], 1)

    def test_a_killed_recorder_leaves_its_first_piece(self) -> None:
        recorder = self.start_recorder("-p", str(self.start(SPIN).pid))
        wait_until(self.file.exists)
        recorder.kill()
        recorder.wait()
        self.assertGreater(self.instance()["samples"], 0)

    def test_a_failure_leaves_the_old_file(self) -> None:
        self.file.write_text("old")
        zombie = self.start(["true"])
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        taken = f"127.0.0.1:{listener.getsockname()[1]}"
        for words, cause in ((["-p", "2147483647"], "no process"),
                             (["-p", str(zombie.pid)], "already ended"),
                             (["--", "./absent\x1b[2J"], "can't run"),
                             (["--cgroup", str(self.folder)], "cgroup"),
                             (["--otlp", taken, "--", "true"], "in use")):
            with self.subTest(cause):
                message = self.refuse(1, "record", "-o", self.file, *words)
                self.assertIn(cause, message)
                self.assertNotRegex(message, CONTROLS)
        self.refuse(1, "record", "-o", self.folder / "absent/x", "--", "true")
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["old"])

    def test_paths_that_lead_nowhere_are_refused(self) -> None:
        absent = self.folder / "absent"
        self.assertIn("debug files", self.refuse(1, "record", "--debug-dir", absent,
                                                 "-o", self.file, "--", "true"))
        self.file.symlink_to(absent)
        self.assertIn("link", self.refuse(1, "record", "-o", self.file, "--", "true"))
        self.assertEqual([path.is_symlink() for path in self.folder.iterdir()], [True])

    def test_another_namespaces_proc_gives_no_total(self) -> None:
        apart = ["unshare", "--pid", "--fork"]
        if not shutil.which("unshare") or subprocess.run([*apart, "true"]).returncode != 0:
            self.skipTest("can't make a PID namespace")
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # it needs /proc too
        summary = self.finish(self.start(
            [*apart, BINARY, "record", "--json", "-o", self.file, "--", "true"], env=environment,
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        self.assertIsNone(summary["kernel_cpu_seconds"])
        self.assertIn("another PID namespace", " ".join(summary["warnings"]))

    def test_a_full_disk_keeps_what_was_written(self) -> None:
        recorder = self.start_recorder("-p", str(self.start(SPIN).pid))
        wait_until(self.file.exists)
        room = self.file.stat().st_size + 50
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (room, room))
        recorder.terminate()
        assert recorder.stderr is not None
        self.assertRegex(recorder.stderr.read(), r"error: .*out.corecast.*\n +\S")
        self.assertEqual(recorder.wait(), 1)
        self.assertGreater(self.instance()["samples"], 0)

    def test_lost_records_are_counted(self) -> None:
        target = self.start(SPIN)
        recorder = self.start_recorder("-F", "1000", "--stacks", "dwarf", "-p", str(target.pid))
        recorder.send_signal(signal.SIGSTOP)

        def ticks() -> int:
            return int(Path(f"/proc/{target.pid}/stat").read_text().split()[13])

        enough = ticks() + 40  # for more samples than the rings of two CPUs hold
        wait_until(lambda: ticks() > enough)
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: ticks() > enough + 10)
        recorder.terminate()
        summary = self.finish(recorder)
        self.assert_warns(summary, f"dropped {summary['lost_records']} records")
        self.assertEqual(self.instance()["lost_records"], summary["lost_records"])

    def test_a_command_is_told_where_to_send_spans(self) -> None:
        now = time.time_ns()
        span = {"traceId": "1" * 32, "spanId": "2" * 16, "name": "GET /a", "kind": 2,
                "startTimeUnixNano": str(now), "endTimeUnixNano": str(now + 1000)}
        body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
        sender = ("import os, sys, urllib.request as web\n"
                  "web.build_opener(web.ProxyHandler({})).open(web.Request("
                  "os.environ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT'], sys.argv[1].encode(), "
                  "{'Content-Type': 'application/json'}))")
        plain = {name: value for name, value in os.environ.items() if "OTEL_" not in name}
        summary = self.record("--otlp", "127.0.0.1:0", "--", sys.executable, "-c", sender, body,
                              env=plain)
        self.assertEqual((summary["spans"], summary["command_status"]), (1, 0))
        self.assertIsNotNone(self.document("info", self.file)["spans"])

    def test_fewer_rights_are_explained(self) -> None:
        paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        if os.geteuid() != 0 or paranoid != 2:
            self.skipTest("it takes root, and kernel.perf_event_paranoid=2")
        self.folder.chmod(0o777)
        options: dict[str, Any] = {"executable": shutil.copy(BINARY, self.folder), "user": NOBODY,
                                   "group": NOBODY, "extra_groups": [], "cwd": self.folder}
        summary = self.record("--duration", "300ms", "--", "/bin/sh", *SPIN[1:], **options)
        self.assertEqual(summary["watched"], "threads")
        self.assertGreater(summary["switches"], 0)
        self.assert_warns(summary, "kernel.perf_event_paranoid=0")
        self.assert_warns(summary, "Wake-ups are not recorded")
        self.assertNotIn("Wake-ups", self.succeed("record", "-o", "x", "--", "true", **options))
        self.assertIn("CAP_PERFMON", self.refuse(1, "record", "-o", self.file, "-a", **options))
        self.assertIn("no permission", self.refuse(1, "record", "-o", self.file, "-p",
                                                   str(self.start(SPIN).pid), **options))


def cgroup_mounts() -> dict[str, Path]:
    """By v1 controller, with v2's under "unified"."""
    mounts = {}
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, folder, kind, options, *_ = line.split()
        names = {"cgroup": options.split(","), "cgroup2": ["unified"]}.get(kind, [])
        mounts.update({name: Path(folder) for name in names})
    return mounts


@unittest.skipUnless(may_record("-a"), "this user may not watch whole CPUs")
class WholeCpuTest(RecordCase):
    def cgroup_make(self, controller: str) -> Path:
        try:
            folder = cgroup_mounts()[controller] / f"corecast-test-record-{os.getpid()}"
            if not folder.exists():
                folder.mkdir()
                self.addCleanup(folder.rmdir)
        except (KeyError, OSError):
            self.skipTest(f"can't make a cgroup in the {controller} hierarchy")
        return folder

    def cgroup_record(self, *folders: Path) -> Any:
        """One process is there from the start, one is born there, and one joins later."""
        self.start(SPIN)
        first = self.start(["sh", "-c", 'read go; "$@"; read end', "-", *BURN],
                           stdin=subprocess.PIPE)
        late = self.start(["sh", "-c", 'read go; exec "$@"', "-", *BURN], stdin=subprocess.PIPE)
        for folder in folders:
            (folder / "cgroup.procs").write_text(str(first.pid))
        recorder = self.start_recorder("--cgroup", folders[0])
        for folder in folders:
            (folder / "cgroup.procs").write_text(str(late.pid))
        late.communicate("\n")
        first.communicate("\n\n")
        recorder.terminate()
        summary = self.finish(recorder)
        pids = {process["pid"] for process in self.instance()["processes"]}
        self.assertEqual(len(pids - {first.pid, late.pid}), 1)
        self.assertEqual(len(pids), 3)
        self.assertGreater(summary["kernel_cpu_seconds"], 0.55)
        self.assertGreater(summary["cpu_seconds"], 0.45)
        return self.instance()["cgroup"]

    def test_a_v2_cgroup(self) -> None:
        self.cgroup_record(self.cgroup_make("unified"))

    def test_a_v1_cgroup_with_its_limit(self) -> None:
        folder = self.cgroup_make("cpu")
        (folder / "cpu.cfs_quota_us").write_text("50000")
        cgroup = self.cgroup_record(folder, self.cgroup_make("cpuacct"))
        self.assertEqual((cgroup["quota_cores"], cgroup["period_ms"]), (0.5, 100))
        self.assertGreater(cgroup["periods"], 0)

    def test_wake_ups_need_no_mounted_tracefs(self) -> None:
        # The folders are covered, and only in a mount namespace of the test's own.
        hide = ["unshare", "--mount", "sh", "-c",
                'mount -t tmpfs none /sys/kernel/tracing && '
                '{ mount -t tmpfs none /sys/kernel/debug; exec "$@"; }', "-"]
        if not shutil.which("unshare") or subprocess.run([*hide, "true"]).returncode != 0:
            self.skipTest("a mount namespace can't be made here")
        if self.record("--", "sleep", "0.05")["wakes"] == 0:
            self.skipTest("wake-ups can't be recorded here")
        result = subprocess.run([*hide, str(BINARY), "record", "--json", "-o", str(self.file),
                                 "--", "sleep", "0.05"], capture_output=True, check=True)
        self.assertGreater(json.loads(result.stdout)["wakes"], 0)

    def test_the_machine(self) -> None:
        target = self.start(SPIN)
        self.record("-a", "--no-lines", "--duration", "300ms")
        pids = {process["pid"] for process in self.instance()["processes"]}
        self.assertIn(target.pid, pids)
        self.assertNotIn(0, pids)
