"""`corecast scaling` on the real kernel. Other work on the machine is real noise, so the planted
faults are looked for among the other losses."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from harness import BINARY, CONTROLS, ROOT, Case
from test_record import NOBODY, SPIN, is_running, may_record

ONCE = ("scaling", "--cores", "1,2", "--runs", "1")
CAUSES = {"imbalance", "noise", "kernel", "more_work", "unexplained"}


def own_losses(run: Any) -> list[Any]:
    return [loss for loss in run["losses"] if loss["cause"] not in ("noise", "unexplained")]


class Calls(Case):
    def test_wrong_calls_are_refused(self) -> None:
        for flags in (["--cores", "0"], ["--cores", "1.5"], ["--cores", "1,"], ["--runs", "0"]):
            self.assertIn(flags[0], self.refuse(2, "scaling", *flags, "--", "true"))
        self.assertIn("--predict", self.refuse(2, "scaling", "--cores", "1,1024", "--", "true"))
        self.assertIn("one core", self.refuse(2, "scaling", "--cores", "1", "--", "true"))
        self.assertIn("after --", self.refuse(2, "scaling", "true"))


@unittest.skipUnless(len(os.sched_getaffinity(0)) > 1 and shutil.which("cc")
                     and may_record("--", "true"), "it takes two CPUs, cc and perf events")
class Runs(Case):
    programs: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.programs = Path(folder.name)
        cls.programs.chmod(0o755)
        for name, flag in (("planted", "-pthread"), ("openmp", "-fopenmp")):
            subprocess.run(["cc", "-O1", flag, "-o", cls.programs / name,
                            ROOT / "tests/e2e/programs/planted.c"], check=True)

    def planted(self, fault: str, program: str = "planted", **options: Any) -> Any:
        command = (self.programs / program, fault, "{cores}", "200")
        result = json.loads(self.succeed(*ONCE, "--json", "--", *command, **options))
        first, second = result["runs"]
        self.assertEqual((first["cores"], first["speedup"], second["cores"]), (1, 1, 2))
        self.assertEqual({loss["cause"] for loss in second["losses"]}, CAUSES)
        self.assertAlmostEqual(sum(loss["share"] for loss in second["losses"]),
                               max(0, 1 - second["speedup"] / second["expected_speedup"]), 4)
        self.assertEqual([estimate["cores"] for estimate in result["estimates"]], [4, 8])
        return result

    def test_a_child_process_with_more_to_do_leaves_a_core_idle(self) -> None:
        first, second = self.planted("children")["runs"]
        self.assertEqual(first["core_seconds"]["idle"], 0)
        self.assertGreater(second["core_seconds"]["idle"] + second["core_seconds"]["knock_on"], 0)
        self.assertGreater(second["core_seconds"]["work"], second["core_seconds"]["kernel"])

    def test_spinning_at_a_barrier_is_not_work(self) -> None:
        environment = os.environ | {"OMP_WAIT_POLICY": "active"}
        second = self.planted("imbalance", "openmp", env=environment)["runs"][1]
        self.assertGreater(second["core_seconds"]["spin"], 0)

    def test_added_work_is_named(self) -> None:
        losses = own_losses(self.planted("work")["runs"][1])
        [work] = [loss for loss in losses if loss["cause"] == "more_work"]
        self.assertEqual(work["functions"][0]["name"], "recompute")

    def test_system_calls_are_kernel_time(self) -> None:
        causes = [loss["cause"] for loss in own_losses(self.planted("calls")["runs"][1])]
        self.assertLess(causes.index("kernel"), causes.index("more_work"))

    @unittest.skipUnless(may_record("-a"), "it takes the right to record whole CPUs")
    def test_a_neighbour_is_named_and_its_name_stays_text(self) -> None:
        hog = self.folder / "hog\x1b[2J"
        shutil.copy("/bin/sh", hog)
        for cpu in sorted(os.sched_getaffinity(0))[:2] * 2:
            process = subprocess.Popen([hog, *SPIN[1:]])
            self.addCleanup(process.wait)
            self.addCleanup(process.kill)
            os.sched_setaffinity(process.pid, {cpu})
        text = self.succeed(*ONCE, "--", self.programs / "planted", "none", "{cores}", "100")
        self.assertRegex(text, r"(?s)the machine was busy.*% noise .*hog\\x1b.*Estimated, not run")
        self.assertNotRegex(text, CONTROLS)

    def test_a_user_is_told_what_cannot_be_named(self) -> None:
        if os.geteuid() != 0 or Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
            self.skipTest("it takes root, and kernel.perf_event_paranoid=2")
        result = self.planted("calls", executable=shutil.copy(BINARY, self.programs), user=NOBODY,
                              group=NOBODY, extra_groups=[], cwd=self.programs)
        self.assertRegex(" ".join(result["warnings"]), "can't be named.*perf_event_paranoid=0")
        causes = [loss["cause"] for loss in own_losses(result["runs"][1])]
        self.assertLess(causes.index("kernel"), causes.index("more_work"))

    def test_the_command_gets_its_cores_and_a_failure_is_not_timed(self) -> None:
        script = "echo {cores}-{cores} of $(env -u OMP_NUM_THREADS nproc); exit $(({cores} - 1))"
        message = self.refuse(1, *ONCE, "--json", "--", "sh", "-c", script)
        self.assertRegex(message, "(?s)1-1 of 1.*2-2 of 2.*failed on 2 cores: it exited with st")
        self.assertIn("signal 9", self.refuse(1, *ONCE, "--", "sh", "-c", "kill -9 $$"))
        self.assertIn("can't run", self.refuse(1, *ONCE, "--", self.folder / "absent"))

    def test_each_run_reads_its_input_anew(self) -> None:
        with self.write("input", "job\n").open() as file:
            self.succeed(*ONCE, "--", "grep", "-q", "job", stdin=file)

    def test_saved_roofs_give_the_platforms_scaling(self) -> None:
        roofs = self.document("machine", "--quick")
        steps = [roofs["scaling"][0] | {"cores": cores, "peak_gflops": gflops}
                 for cores, gflops in ((1, 10), (2, 18), (64, 0.064))]
        saved = self.write("machine.json", json.dumps(roofs | {"scaling": steps}))
        words = (*ONCE, "--predict", "64", "--machine", saved, "--json", "--", "true")
        result = json.loads(self.succeed(*words))
        self.assertAlmostEqual(result["runs"][1]["expected_speedup"], 1.8)
        self.assertLess(result["estimates"][0]["speedup_high"], 0.01)
        saved.write_text(json.dumps(roofs | {"scaling": steps[:1]}))
        self.assertIn("roofs for 1 core, not for 2", self.refuse(1, *words))

    def test_an_interruption_ends_the_command(self) -> None:
        with subprocess.Popen([BINARY, *ONCE, "--", "sh", "-c", "echo $$; exec sleep 60"],
                              stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr is not None
            pid = next(line.strip() for line in process.stderr if line.strip().isdigit())
            process.send_signal(signal.SIGTERM)
            self.assertIn("interrupted", process.stderr.read())
        self.assertEqual(process.returncode, 1)
        self.assertFalse(is_running(pid))
