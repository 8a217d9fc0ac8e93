"""Records real programs of each language, and checks the names and the reach of their stacks."""

import os
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Case, run
from test_record import may_record

PROGRAMS = Path(__file__).resolve().parent / "programs"
OPTIMISED = ("-O2", "-fomit-frame-pointer")


@dataclass
class Shares:
    """Of the samples, by function."""

    own: dict[str, float]
    total: dict[str, float]
    warnings: str

    def under(self, *names: str) -> float:
        return sum(self.total.get(name, 0) for name in names)

    def split(self, heavy: str, light: str) -> float:
        return self.total[heavy] / (self.total[heavy] + self.total[light])


@unittest.skipUnless(may_record("--", "true"), "this user may not use perf events")
class StacksCase(Case):
    def tool(self, *command: Any, **options: Any) -> None:
        if shutil.which(command[0]) is None:
            self.skipTest(f"{command[0]} isn't installed")
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                                timeout=120, **options)
        self.assertEqual(result.returncode, 0, result.stderr)

    def record(self, *arguments: Any) -> Shares:
        path = self.folder / "stacks.corecast"
        result = run("record", "-F", "2000", "--no-scheduler", "-o", path, *arguments,
                     cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        top = self.document("top", path)
        own, total = ({row["name"]: row[key] / top["total"] for row in top["functions"]}
                      for key in ("self", "total"))
        return Shares(own, total, " ".join(result.stderr.split()))

    def start(self, *command: Any) -> int:
        """Starts a program that prints a line when it is ready."""
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        assert process.stdout is not None
        if not process.stdout.readline():
            self.skipTest(f"{command[0]} can't run here")
        return process.pid


class NativeTest(StacksCase):
    def sorter(self, *flags: str) -> Path:
        self.tool("gcc", *OPTIMISED, *flags, "-o", "sorter", PROGRAMS / "sorter.c")
        return self.folder / "sorter"

    def test_stacks_through_libc_reach_main_and_show_the_split(self) -> None:
        shares = self.record("--", self.sorter("-g"), "sort", "2.5")
        self.assertGreaterEqual(shares.total["main"], 0.99)
        self.assertAlmostEqual(shares.split("sort_heavy", "sort_light"), 0.75, delta=0.04)
        self.assertGreater(shares.own["scramble"], 0.1, "an inlined function")
        self.assertNotIn("cut off", shares.warnings)

    def test_stacks_pass_through_a_signal_handler(self) -> None:
        shares = self.record("--", self.sorter(), "signal", "0.4")
        self.assertGreater(shares.total["handle_signal"], 0.3)
        self.assertGreaterEqual(shares.total["main"], 0.95)

    def test_stacks_pass_through_the_vdso(self) -> None:
        shares = self.record("--", self.sorter(), "clock", "0.4")
        self.assertGreaterEqual(shares.total["read_clock"], 0.95)
        self.assertLess(shares.own.get("[unknown]", 0), 0.02)

    def test_rules_are_found_in_debug_frame(self) -> None:
        program = self.sorter("-g", "-fno-asynchronous-unwind-tables")
        self.assertGreaterEqual(self.record("--", program, "sort", "0.4").total["main"], 0.95)

    def test_the_kernel_has_names(self) -> None:
        with open("/proc/kallsyms", encoding="ascii") as symbols:
            if os.geteuid() != 0 or all(int(line.split()[0], 16) == 0 for line in symbols):
                self.skipTest("the kernel's addresses are hidden from this user")
        shares = self.record("--", self.sorter(), "kernel", "0.4")
        self.assertGreater(shares.total["vfs_read"], 0.5)
        self.assertGreaterEqual(shares.total["read_zeroes"], 0.9)

    def test_frame_pointers_carry_on_where_the_copy_ends(self) -> None:
        shares = self.record("--", self.sorter("-fno-omit-frame-pointer"), "deep", "0.4")
        self.assertGreaterEqual(shares.total["main"], 0.95)

    def test_stacks_that_are_cut_off_are_explained(self) -> None:
        program = self.sorter()
        self.assertRegex(self.record("--", program, "deep", "0.3").warnings,
                         r"% of stacks are cut off, in sorter: .*-fno-omit-frame-pointer")
        self.assertRegex(self.record("--stacks", "fp", "--", program, "sort", "0.3").warnings,
                         r"% of stacks are cut off, .*--stacks dwarf")

    def test_a_stripped_binary_is_explained_and_its_debug_file_found(self) -> None:
        program = self.sorter("-g", "-Wl,--build-id=0xabcdef0123456789")
        debug = self.folder / "debug/.build-id/ab/cdef0123456789.debug"
        debug.parent.mkdir(parents=True)
        self.tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
        self.tool("strip", program)
        command = ("--", program, "sort", "0.2")

        shares = self.record(*command)
        self.assertNotIn("compare", shares.total)
        self.assertRegex(shares.warnings, r"% of frames have no name, in [^:]*sorter.*--debug-dir")

        shares = self.record("--debug-dir", self.folder / "debug", *command)
        self.assertGreater(shares.total["scramble"], 0.1)

        shutil.copy(debug, self.folder / "sorter.dbg")
        self.tool("objcopy", "--add-gnu-debuglink=sorter.dbg", program)
        self.assertGreater(self.record(*command).total["scramble"], 0.1)

    def test_what_dwz_moved_is_read_only_from_the_same_build(self) -> None:
        program = self.sorter("-g")
        shutil.copy(program, self.folder / "twin")
        self.tool("dwz", "--multifile", "common.debug", "sorter", "twin")
        command = ("--", program, "sort", "0.2")
        self.assertGreater(self.record(*command).total["scramble"], 0.1)

        shutil.copy(self.folder / "twin", self.folder / "common.debug")
        shares = self.record(*command)
        self.assertNotIn("scramble", shares.total)
        self.assertIn("the DWARF is damaged or incomplete", shares.warnings)

    def test_the_link_that_dwz_leaves_in_a_stripped_binary_is_no_damage(self) -> None:
        program = self.sorter("-g")
        shutil.copy(program, self.folder / "twin")
        self.tool("dwz", "--multifile", "common.debug", "sorter", "twin")
        self.tool("strip", "--strip-debug", "--keep-section=.gnu_debugaltlink", program)
        shares = self.record("--", program, "sort", "0.2")
        self.assertGreater(shares.total["compare"], 0.2)
        self.assertNotIn("DWARF", shares.warnings)

    def test_a_binary_that_was_replaced_keeps_its_names(self) -> None:
        program = self.sorter()
        pid = self.start(program, "sort", "30")
        program.unlink()
        shutil.copy("/bin/true", program)
        self.assertGreater(self.record("--duration", "0.3", "-p", str(pid)).total["compare"], 0.2)

    def test_a_binary_in_another_mount_namespace_has_names(self) -> None:
        self.sorter()
        (self.folder / "inside").mkdir()
        script = "mount -t tmpfs none inside && cp sorter inside && exec inside/sorter sort 30"
        pid = self.start("unshare", "--mount", "sh", "-c", script)
        self.assertGreater(self.record("--duration", "0.3", "-p", str(pid)).total["compare"], 0.2)

    def test_cpp_is_demangled(self) -> None:
        self.tool("g++", *OPTIMISED, "-o", "basket", PROGRAMS / "basket.cpp")
        shares = self.record("--", "./basket")
        self.assertGreater(shares.own["shop::Basket<long>::total"], 0.8)

    def test_rust_is_demangled(self) -> None:
        self.tool("rustc", "-O", "-Csymbol-mangling-version=v0", PROGRAMS / "basket.rs")
        shares = self.record("--", "./basket")
        self.assertGreater(shares.total["<basket::Basket<u32>>::total"], 0.8)
        self.assertGreater(shares.total["basket::main"], 0.9)


class RuntimeTest(StacksCase):
    def record_runtime(self, *command: Any, flags: tuple[str, ...] = ()) -> Shares:
        """Removes the map that the runtime leaves in /tmp."""
        if shutil.which(command[0]) is None:
            self.skipTest(f"{command[0]} isn't installed")
        shares = self.record(*flags, "--", "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *command)
        pid = int((self.folder / "pid").read_text())
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
        return shares

    def test_stripped_go_has_names_and_inlined_calls(self) -> None:
        cache = Path(tempfile.gettempdir()) / f"corecast-go-{os.geteuid()}"
        self.tool("go", "build", "-ldflags=-s -w", "-o", "split", PROGRAMS / "split.go",
                  env={"GOCACHE": str(cache), **os.environ, "CGO_ENABLED": "0"})
        shares = self.record("--", "./split")
        self.assertGreaterEqual(shares.total["main.main"], 0.9)
        self.assertAlmostEqual(shares.split("main.heavy", "main.light"), 0.75, delta=0.07)
        self.assertGreater(shares.own["main.scramble"], 0.1)

    def test_node_has_names_for_all_tiers(self) -> None:
        shares = self.record_runtime("node", "--perf-basic-prof", "--no-turbo-inlining",
                                     "--interpreted-frames-native-stack",
                                     PROGRAMS / "split.js", "1")
        self.assertGreater(shares.total["serve"], 0.4)
        self.assertGreaterEqual(shares.total["node::Start"], shares.total["serve"])
        self.assertAlmostEqual(shares.split("heavy", "light"), 0.75, delta=0.07)

    def test_nodes_builtins_have_names_though_debian_strips_it(self) -> None:
        shares = self.record_runtime("node", "--perf-basic-prof", PROGRAMS / "split.js", "0.3")
        # From the map, or else from the binary's symbols.
        self.assertGreater(shares.under("Builtin:JSEntry", "Builtins_JSEntry"), 0.4)

    def test_node_without_a_map_is_explained(self) -> None:
        shares = self.record_runtime("node", PROGRAMS / "split.js", "0.3")
        self.assertRegex(shares.warnings, r"% of frames have no name, .*--perf-basic-prof")

    def test_the_jvm_is_asked_for_its_map(self) -> None:
        self.tool("javac", "--release", "17", "-d", ".", PROGRAMS / "Split.java")
        java = ("java", "-XX:-Inline", "-cp", ".")
        shares = self.record_runtime(*java, "-XX:+PreserveFramePointer", "Split", "2")
        heavy, light = "void Split.heavy()", "void Split.light()"
        self.assertGreater(shares.under(heavy, light), 0.4)
        self.assertGreaterEqual(shares.total["JavaMain"], shares.under(heavy, light) - 0.02)
        self.assertAlmostEqual(shares.split(heavy, light), 0.75, delta=0.07)
        self.assertNotIn("-XX:+PreserveFramePointer", shares.warnings)

        shares = self.record_runtime(*java, "Split", "0.5", flags=("--no-jvm-attach",))
        self.assertNotIn(heavy, shares.total)
        self.assertRegex(shares.warnings, r"% of frames have no name, .*Compiler.perfmap")
        self.assertIn("-XX:+PreserveFramePointer", shares.warnings)


if __name__ == "__main__":
    unittest.main()
