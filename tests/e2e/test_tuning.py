"""`corecast expect` with a command: real programs, the recorder, valgrind and a browser."""

import json
import os
import platform
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from browser import Browser
from harness import CONTROLS, HOSTILE, ROOT, Case, run

EXAMPLE = ROOT / "examples/matmul"
# Caches so small that 72 rows overflow them, and valgrind is soon done.
MULTIPLY = ("expect", EXAMPLE / "textbook.c", "-D", "N=72", "--cache", "4K,16K", "--runs", "1")

# scale() is called 50 times, between a set-up and a sleep that each take longer.
HARNESS = """
#include <time.h>
#include <unistd.h>
double x[N];
static inline void scale(void)
{
    for (int i = 0; i < N; i++)
        x[i] = x[i] * 0.5 + 1;
}
int main(void)
{
    for (volatile int spin = 0; spin < SPINS; spin++) {}
    usleep(SPINS / 1000);
    for (volatile int call = 0; call < 50; call++)
        scale();
}
"""


class TuningTest(Case):
    machine: Path

    @classmethod
    def setUpClass(cls) -> None:
        if shutil.which("valgrind") is None:
            raise unittest.SkipTest("valgrind isn't installed")
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.machine = Path(folder.name) / "machine.json"
        cls.machine.write_text(run("machine", "--quick", "--json").stdout)

    def build(self, name: str, *words: Any) -> Path:
        subprocess.run(["gcc", "-O1", "-g", *words, "-o", self.folder / name], check=True)
        return self.folder / name

    def multiply(self, name: str, *flags: str) -> Path:
        return self.build(name, "-DN=72", *flags, EXAMPLE / "main.c", EXAMPLE / f"{name}.c")

    def measure(self, *words: Any, command: list[Any]) -> Any:
        return json.loads(self.succeed(*words, "--machine", self.machine, "--json", "--", *command))

    def test_versions_are_counted_and_collect_on_the_roofline(self) -> None:
        first = self.measure(*MULTIPLY, "--name", HOSTILE[:45],
                             command=[self.multiply("interchanged")])
        measured = first["measured"]
        self.assertEqual(measured["simulated_flops"], 2 * 72**3)
        self.assertEqual(measured["vector_bits"]["value"], 64)
        self.assertEqual(measured["levels"][1]["intensity"]["how"], "simulated")
        self.assertAlmostEqual(measured["levels"][1]["intensity"]["value"], 0.25, delta=0.02)
        self.assertEqual(first["next_step"]["step"], "tile")
        self.assertEqual(list(first["next_step"]["tiles"]), ["L1", "L2"])

        page = self.folder / "report.html"
        earlier = self.write("first.json", json.dumps(first))
        # Through a shell, and with threads that run a function of another name.
        program = self.multiply("unrolled", "-DTILE=24", "-fopenmp", "-fno-inline")
        second = self.measure(*MULTIPLY, "--beside", earlier, "--beside", earlier, "-o", page,
                              command=["sh", "-c", f"OMP_NUM_THREADS=2 {program}"])
        measured = second["measured"]
        self.assertEqual((measured["calls"], measured["simulated_flops"]), (1, 2 * 72**3))
        self.assertEqual(measured["vector_bits"]["value"], 128)
        self.assertGreater(measured["levels"][1]["intensity"]["value"], 1)
        self.assertEqual([each["name"] for each in second["versions"]], [HOSTILE[:45], "sh"])

        browser = Browser()
        self.addCleanup(browser.close)
        for width in (360, 1280):
            browser.open(page, width)
            self.assertEqual(browser.evaluate("document.documentElement.scrollWidth"), width)
            self.assertEqual(browser.seen("Log.entryAdded"), [])

        def each(selector: str, value: str) -> Any:
            return browser.evaluate(
                f"[...document.querySelectorAll('{selector}')].map(mark => mark.{value})")

        dashes = each("figure line.goal", "x1.baseVal.value")
        dots = each("figure circle", "cx.baseVal.value")
        self.assertEqual((len(dashes), len(dots)), (3, 2))
        self.assertAlmostEqual(dots[0], dashes[0], delta=15)
        self.assertGreater(dots[1], dots[0] + 100)
        labels = ", ".join(each("figure text.ceiling", "textContent")).split(", ")
        for level in json.loads(self.machine.read_text())["levels"]:
            self.assertIn(level["name"], labels)
        self.assertEqual(each("img, script", "tagName"), [])
        self.assertNotRegex(each("main", "textContent")[0], r"\b(nan|inf|null|n/a)\b")
        self.assertNotRegex(page.read_text(encoding="utf-8"), CONTROLS)

    def test_an_inlined_kernel_is_timed_apart_from_its_set_up(self) -> None:
        source = self.write("scale.c", HARNESS)
        program = self.build("scale", "-DN=2000000", "-DSPINS=200000000", source)
        result = self.measure("expect", source, "-DN=2000000", "-DSPINS=1", "--function", "scale",
                              "--runs", "1", "--calls", "50", "--no-simulation", command=[program])
        measured = result["measured"]
        if "can't be sampled" in str(result["warnings"]):
            self.skipTest(str(result["warnings"]))
        self.assertTrue(measured["kernel_apart"])
        self.assertLess(50 * measured["seconds"]["value"], measured["command_seconds"] - 0.2)
        self.assertEqual(measured["threads"], 1)

    def test_calls_are_counted_and_other_sizes_are_noticed(self) -> None:
        source = self.write("scale.c", HARNESS)
        words = ("expect", source, "-DSPINS=1", "--function", "scale", "--runs", "1",
                 "--cache", "4K")
        program = self.build("scale", "-DN=4000", "-DSPINS=1", "-fno-inline", source)
        measured = self.measure(*words, "-DN=4000", command=[program])["measured"]
        self.assertEqual((measured["calls"], measured["simulated_flops"]), (50, 8000))
        self.assertAlmostEqual(measured["levels"][0]["misses"]["value"], 500, delta=5)

        result = self.measure(*words, "-DN=16000", command=[program])
        self.assertFalse(result["measured"]["matches_source"])
        self.assertIsNone(result["measured"]["gflops"]["value"])
        self.assertIsNone(result["next_step"]["step"])
        self.assertIn("Give -D the sizes", str(result["warnings"]))

    @unittest.skipUnless(platform.machine() == "x86_64", "the instruction is x86's")
    def test_what_valgrind_cannot_run_is_still_timed(self) -> None:
        # An AVX-512 instruction, only under valgrind, so that any CPU will do.
        source = self.write("wide.c", """#include <valgrind/valgrind.h>
            int main(void) { if (RUNNING_ON_VALGRIND) __asm__("vaddpd %zmm0, %zmm0, %zmm0"); }""")
        result = run(*MULTIPLY, "--machine", self.machine, "--", self.build("wide", source))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("AVX-512", result.stderr)
        self.assertRegex(result.stdout, r"Run time .* measured\n")
        self.assertRegex(result.stdout, r"Vector width .* unknown\n")

    def test_a_failed_command_is_not_timed(self) -> None:
        page = self.folder / "report.html"
        for command, cause in ((["sh", "-c", "exit 3"], "failed: 'sh' exited with status 3"),
                               (["sh", "-c", "kill -ABRT $$"], "ended by signal 6"),
                               ([str(self.folder / "absent")], "No such file")):
            self.assertIn(cause, self.refuse(1, *MULTIPLY, "-o", page, "--", *command))
        self.assertFalse(page.exists())

    def test_a_missing_valgrind_names_the_package(self) -> None:
        message = self.refuse(1, *MULTIPLY, "--", "/bin/true",
                              env={**os.environ, "PATH": str(self.folder)})
        self.assertIn("package 'valgrind'", message)

    def test_bad_arguments_are_refused_before_anything_runs(self) -> None:
        ran = self.folder / "ran"
        other = {"name": "big", "flops": 1e9, "seconds": 1, "cores": 1, "intensities": []}
        for text, cause in (("{", "isn't a result"), ("{}", "no measured version"),
                            ('{"versions": [{"name": 1}]}', "damaged"),
                            (json.dumps({"versions": [other]}), "same sizes")):
            path = self.write("earlier.json", text)
            self.assertIn(cause, self.refuse(1, *MULTIPLY, "--beside", path, "--", "touch", ran))
        path = path.rename(path.with_suffix(""))
        self.assertIn("is an input",
                      self.refuse(2, *MULTIPLY, "--beside", path, "-o", path, "--", "touch", ran))
        self.assertFalse(ran.exists())
        self.assertIn("needs a command", self.refuse(2, *MULTIPLY))
        self.assertIn("no command", self.refuse(2, *MULTIPLY, "--"))
