"""`runtime audit` of real runtimes that these tests start, live and from their profiles."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from cgroups import Subtree
from harness import BINARY, CONTROLS, Case, run
from runtimes import ENVIRONMENT, affinities, dotnet_build, dotnet_newest
from serving import wait_until
from test_record import NOBODY, may_record

PROGRAMS = Path(__file__).parent / "programs"
SECRET = "hunter2"
NODE_WAITS = "console.log('ready'); process.stdin.resume()"


def needs(program: str) -> Any:
    return unittest.skipUnless(shutil.which(program), f"{program} isn't installed")


class Live(Case):
    made: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.made = Path(folder.name)

    def setUp(self) -> None:
        super().setUp()
        if not {0, 1} <= os.sched_getaffinity(0):
            self.skipTest("CPUs 0 and 1 are needed")
        try:
            self.tree = Subtree()
        except OSError as error:
            self.skipTest(f"can't make a cgroup: {error}")
        self.addCleanup(self.tree.close)

    def start(self, words: list[Any], quota: float = 0, **variables: str) -> int:
        """Runs it on CPUs 0 and 1, until it says that it is ready."""
        leaf = str(len(self.tree.processes))
        if quota:
            self.tree.limit(leaf, quota)
        process = self.tree.start(leaf, ["taskset", "-c", "0,1", *words],
                                  {**ENVIRONMENT, "PASSWORD": SECRET, **variables}, cwd=self.made,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT)
        assert process.stdout
        self.assertTrue(any(line.startswith(b"ready") for line in process.stdout))
        return process.pid

    def need_namespaces(self) -> None:
        words = ["unshare", "-pf", "--mount-proc", "true"]
        if subprocess.run(words, capture_output=True).returncode:
            self.skipTest("can't make namespaces")

    def audit(self, *pids: int) -> Any:
        words = ("runtime", "audit", *map(str, pids))
        for flags in ((), ("--json",)):
            result = run(*words, *flags)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertNotIn(SECRET, result.stdout + result.stderr)
        return json.loads(result.stdout)

    def only_fix(self, audit: Any, basis: str) -> Any:
        (finding,) = audit["findings"]
        self.assertEqual((finding["kind"], finding["basis"]), ("excess_threads", basis))
        return finding["fixes"][0]

    def assert_mended(self, words: list[Any], quota: float, fix: Any) -> None:
        self.assertEqual(self.audit(self.start(words, quota, **variables_of(fix)))["findings"], [])


def variables_of(fix: Any) -> dict[str, str]:
    return dict(word.split("=", 1) for word in fix["set"].split())


@needs("dotnet")
class Dotnet(Live):
    command: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.command = dotnet_build(PROGRAMS / "Waiting.cs", cls.made)

    def test_two_servers_collide_and_the_fix_parts_them(self) -> None:
        pids = [self.start([*self.command, SECRET], DOTNET_gcServer="1",
                           DOTNET_GCHeapAffinitizeMask=mask) for mask in "12"]
        audit = self.audit(*pids)
        version = dotnet_newest("--list-runtimes", "Microsoft.NETCore.App ").name
        for process in audit["processes"]:
            self.assertEqual([process[key] for key in ("runtime", "version", "collector")],
                             ["dotnet", version, "server"])
            self.assertEqual((process["gc_threads"], process["pinned_cpus"]), (2, "0-1"))
            self.assertEqual(process["threads"], len(affinities(process["pid"])))
        (finding,) = audit["findings"]
        self.assertEqual((finding["kind"], finding["cpus"]), ("shared_cpus", "0-1"))
        self.assertIn("DOTNET_GCHeapAffinitizeMask=2",
                      [name for fix in finding["fixes"] for name in fix["remove"]])
        mended = [self.start(self.command, 0, **variables_of(fix)) for fix in finding["fixes"]]
        self.assertEqual([affinities(pid, ".NET Server GC") for pid in mended], [["0"], ["1"]])
        self.assertEqual(self.audit(*mended)["findings"], [])

    def test_a_restart_that_would_change_the_collector_is_noted(self) -> None:
        pid = self.start(self.command, DOTNET_gcServer="1")
        self.tree.limit("0", 1)
        (process,) = self.audit(pid)["processes"]
        self.assertEqual((process["collector"], process["quota_cores"]), ("server", 1))
        self.assertIn("Workstation", " ".join(process["notes"]))

    def test_settings_are_read_inside_a_mount_namespace(self) -> None:
        self.need_namespaces()
        configuration = json.loads((self.made / "waiting.runtimeconfig.json").read_text())
        configuration["runtimeOptions"]["configProperties"] = {
            "System.GC.Server": True, "System.GC.HeapCount": 1, "Database": SECRET}
        self.write("waiting.runtimeconfig.json", json.dumps(configuration))
        shutil.copy(self.command[1], self.folder)
        # Outside, the same path leads to a file without these settings.
        script = 'mount --bind "$0" "$PWD" && cd "$PWD" && exec dotnet waiting.dll'
        pid = self.start(["unshare", "-m", "sh", "-c", script, self.folder])
        (process,) = self.audit(pid)["processes"]
        self.assertEqual(process["settings"],
                         ['"System.GC.Server": true', '"System.GC.HeapCount": 1'])
        self.assertEqual((process["gc_threads"], process["predicted"]["gc_threads"]), (1, 1))


@needs("javac")
class Java(Live):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", cls.made,
                        PROGRAMS / "Garbage.java"], check=True, timeout=120)

    def test_too_many_gc_threads_and_no_secrets(self) -> None:
        options = f"-Da={SECRET} -Db='x @{SECRET} -Xmx{SECRET}' -XX:ParallelGCThreads=12"
        pid = self.start(["java", "-XX:+UseG1GC", f"-Dc={SECRET}", "Garbage", f"@{SECRET}"], 1,
                         JAVA_TOOL_OPTIONS=options)
        audit = self.audit(pid)
        (process,) = audit["processes"]
        self.assertEqual(process["settings"], ["-XX:ParallelGCThreads=12", "-XX:+UseG1GC"])
        self.assertEqual((process["collector"], process["predicted"]["gc_threads"]), ("g1", 12))
        self.assertIn(f'"{process["version"]}"',
                      subprocess.run(["java", "-version"], capture_output=True, text=True).stderr)
        fix = self.only_fix(audit, "predicted")
        self.assertEqual(fix["remove"], ["-XX:ParallelGCThreads=12"])
        self.assert_mended(["java", "-XX:+UseG1GC", "Garbage"], 1, fix)

    def test_one_core_gives_serial(self) -> None:
        (process,) = self.audit(self.start(["java", "Garbage"], 1))["processes"]
        self.assertEqual((process["collector"], process["gc_threads"]), ("serial", 0))

    def test_a_recording_agrees_with_the_kernels_own_accounts(self) -> None:
        pid = self.start(["java", "-XX:+UseParallelGC", "-Xmx128m", "-Xmn16m", "Garbage"])
        if not may_record("-p", str(pid)):
            self.skipTest("may not record")
        self.tree.limit("0", 0.2)

        def seconds(prefix: str = "") -> float:
            tasks = Path(f"/proc/{pid}/task").iterdir()
            return sum(int((task / "schedstat").read_text().split()[0]) / 1e9 for task in tasks
                       if (task / "comm").read_text().startswith(prefix))

        java = self.tree.processes[0]
        file = self.folder / "java.corecast"
        with subprocess.Popen([BINARY, "record", "-p", str(pid), "-o", file],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as recorder:
            assert java.stdin and java.stdout and recorder.stderr
            recorder.stderr.readline()
            before = seconds("GC Thread"), seconds()
            java.stdin.write(b"x")
            java.stdin.flush()
            java.stdout.readline()
            share = (seconds("GC Thread") - before[0]) / (seconds() - before[1])
            recorder.terminate()
            recorder.communicate()
        (profile,) = self.document("runtime", "audit", file)["profiles"]
        (process,) = profile["processes"]
        self.assertEqual((process["pid"], process["basis"]), (pid, "measured"))
        self.assertGreater(share, 0.1)
        self.assertAlmostEqual(process["gc_cpu"]["share"], share, delta=0.1)
        (throttling,) = profile["throttling"]
        self.assertEqual((throttling["quota_cores"], throttling["basis"]), (0.2, "measured"))
        cgroup = self.document("info", file)["instances"][0]["cgroup"]
        self.assertEqual(throttling["throttled_periods"], cgroup["throttled_periods"])


@needs("go")
class Go(Live):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        shutil.copy(PROGRAMS / "garbage.go", cls.made)
        (cls.made / "go.mod").write_text("module garbage\ngo 1.19\n")
        subprocess.run(["go", "build", "-ldflags=-s -w"], cwd=cls.made, check=True, timeout=300)

    def test_build_information_is_read_from_a_stripped_and_deleted_program(self) -> None:
        program = shutil.copy(self.made / "garbage", self.folder)
        pid = self.start([program], 0.5, GODEBUG=f"x={SECRET},updatemaxprocs=0")
        os.remove(program)
        (process,) = self.audit(pid)["processes"]
        version = subprocess.check_output(["go", "env", "GOVERSION"], text=True).strip()
        self.assertEqual("go" + process["version"], version)
        self.assertEqual(process["settings"], ["GODEBUG=updatemaxprocs=0"])
        self.assertIn("go.mod", " ".join(process["notes"]))

    def test_gomaxprocs_far_above_the_quota(self) -> None:
        pid = self.start(["./garbage"], 1.5, GOMAXPROCS="32")
        fix = self.only_fix(self.audit(pid), "predicted")
        self.assertEqual((fix["set"], fix["remove"]), ("GOMAXPROCS=2", []))
        self.assert_mended(["./garbage"], 1.5, fix)

    def test_its_own_profile(self) -> None:
        file = self.folder / "cpu.pprof"
        self.start(["./garbage", file])
        (process,) = self.document("runtime", "audit", file)["profiles"][0]["processes"]
        self.assertEqual((process["runtime"], process["basis"]), ("go", "estimated"))
        top = self.document("top", file)
        totals = {row["name"]: row["total"] / top["total"] for row in top["functions"]}
        self.assertGreaterEqual(process["gc_cpu"]["share"], totals["runtime.gcBgMarkWorker"] - 1e-6)
        self.assertLess(process["gc_cpu"]["share"], 1)


@needs("node")
class Node(Live):
    def test_a_large_pool_and_no_secrets(self) -> None:
        words = ["node", "-e", NODE_WAITS]
        options = f'--redirect-warnings="{SECRET} --v8-pool-size={SECRET}" --v8-pool-size=9'
        audit = self.audit(self.start([*words, SECRET], 1, NODE_OPTIONS=options))
        (process,) = audit["processes"]
        self.assertEqual("v" + process["version"],
                         subprocess.check_output(["node", "-v"], text=True).strip())
        self.assertEqual(process["settings"], ["--v8-pool-size=9"])
        self.assert_mended(words, 1, self.only_fix(audit, "predicted"))


@needs("gcc")
class OpenMP(Live):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        subprocess.run(["gcc", "-fopenmp", PROGRAMS / "team.c", "-o", "team"], cwd=cls.made,
                       check=True)

    def test_a_large_team_is_found_among_all_processes(self) -> None:
        self.need_namespaces()
        # In a PID namespace, all processes are this test's own.
        script = 'sleep 600 | ./team | { read -r _; "$0" runtime audit --json >"$1"; echo ready; }'
        file = self.folder / "audit.json"
        self.start(["unshare", "-pf", "--mount-proc", "sh", "-c", script, BINARY, file], 1,
                   OMP_NUM_THREADS="8", OMP_WAIT_POLICY="passive")
        audit = json.loads(file.read_text())
        self.assertEqual([each["name"] for each in audit["processes"]], ["team"])
        self.assertEqual(self.only_fix(audit, "predicted")["set"], "OMP_NUM_THREADS=1")

    def test_bound_teams_collide(self) -> None:
        pids = [self.start(["./team"], OMP_PROC_BIND="true", OMP_WAIT_POLICY="passive")
                for _ in range(2)]
        (finding,) = self.audit(*pids)["findings"]
        mended = [self.start(["./team"], 0, **variables_of(fix)) for fix in finding["fixes"]]
        self.assertEqual([affinities(pid) for pid in mended], [["0"], ["1"]])

    def test_it_is_not_disturbed_and_its_name_is_escaped(self) -> None:
        program = shutil.copy(self.made / "team", self.folder / "\x1b[2J%n")
        pid = self.start([program], OMP_NUM_THREADS="1")
        status = Path(f"/proc/{pid}/status")
        wait_until(lambda: "State:\tS" in status.read_text())
        before = status.read_text().partition("voluntary")[2]
        self.assertNotRegex(self.succeed("runtime", "audit", str(pid)), CONTROLS)
        self.assertEqual(status.read_text().partition("voluntary")[2], before)

    def test_what_cannot_be_read_is_skipped(self) -> None:
        pid = self.start(["./team"])
        self.folder.chmod(0o755)
        copy = shutil.copy(BINARY, self.folder)
        result = run("runtime", "audit", str(pid), "--json", executable=copy, user=NOBODY)
        self.assertEqual(json.loads(result.stdout)["skipped"],
                         [{"pid": pid, "reason": "unreadable"}])
        self.assertIn(f"Skipped process {pid}: permission", result.stderr)


class Plain(Case):
    def shares(self, text: str) -> Any:
        (profile,) = self.document("runtime", "audit", "-", stdin=None, input=text)["profiles"]
        return profile["processes"]

    def test_the_exited_and_those_without_a_runtime_are_skipped(self) -> None:
        with subprocess.Popen([sys.executable, "-S", "-c", ""]) as child:
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            audit = self.document("runtime", "audit", str(child.pid), str(os.getpid()),
                                  "2147483647")
        self.assertEqual({each["pid"]: each["reason"] for each in audit["skipped"]},
                         {child.pid: "gone", os.getpid(): "no_runtime", 2147483647: "gone"})
        self.assertEqual(len(audit["warnings"]), 2)

    def test_folded_stacks(self) -> None:
        (process,) = self.shares("java;java/lang/Thread.run;work 750\nGC_Thread#0;[unknown] 200\n"
                                 "[G1 Conc#0 tid=7];mark 50\n")
        self.assertEqual((process["collector"], process["basis"]), ("g1", "estimated_from_counts"))
        self.assertEqual(process["gc_cpu"], {"share": 0.25, "low": 0.224153, "high": 0.277761})

    def test_gc_threads_rule_out_serial(self) -> None:
        (process,) = self.shares("java.lang.Thread.run;work 750\nGC_Thread#0;copy 250\n")
        self.assertEqual(process["collector"], "parallel")
        self.assertTrue(process["collector_is_guessed"])

    def test_a_sampler_that_cannot_see_the_collector_gives_no_share(self) -> None:
        (process,) = self.shares("java.lang.Thread.run;work 750\n")
        self.assertEqual((process["basis"], process["gc_cpu"]), ("unseen", None))

    def test_idle_samples_of_node_are_left_out(self) -> None:
        (process,) = self.shares("(idle) 900\n(garbage collector) 10\nserve 90\n")
        self.assertEqual((process["runtime"], process["gc_cpu"]["share"]), ("node", 0.1))

    def test_wrong_calls(self) -> None:
        for words in (["1", "file"], ["0"], ["99999999999"], ["1", "--recorded-quota", "1"],
                      ["file", "--recorded-quota", "0"]):
            self.refuse(2, "runtime", "audit", *words)
        self.refuse(1, "runtime", "audit", self.folder / "missing")
