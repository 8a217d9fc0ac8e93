"""corecast convert, as its users call it."""

import json
import os
import pty
import resource
import signal
from pathlib import Path
from typing import Any

from harness import CONTROLS, HOSTILE, RECORDING, SPANS, Case, run, unpacked

FORMATS = ("pprof", "folded", "speedscope", "otlp", "corecast")


def perf_text(*samples: tuple[int, float, str, str]) -> str:
    """Each sample is a thread's id, a time, an event and a function."""
    return "".join(f"shop 7/{tid} {time:.6f}: 1000 {event}:\n\t 4011 {function} (/bin/shop)\n\n"
                   for tid, time, event, function in samples)


def weighted(unit: str, *weights: int, name: str = "work") -> str:
    return json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name}]},
        "profiles": [{"type": "sampled", "name": "main", "unit": unit, "startValue": 0,
                      "endValue": 0, "samples": [[0]] * len(weights), "weights": weights}]})


class ConvertTest(Case):
    def convert(self, target: str, *arguments: Any, **options: Any) -> Path:
        output = self.folder / f"out{len(list(self.folder.iterdir()))}"
        self.succeed("convert", *arguments, "--format", target, "-o", output, **options)
        return output

    def top(self, *arguments: Any) -> tuple[int, dict[str, tuple[int, int]]]:
        top = self.document("top", *arguments)
        return top["total"], {row["name"]: (row["self"], row["total"]) for row in top["functions"]}

    def test_every_format_has_the_same_top_and_always_the_same_bytes(self) -> None:
        expected = self.top(RECORDING)
        for target in FORMATS:
            with self.subTest(target):
                output = self.convert(target, RECORDING)
                self.assertEqual(self.top(output), expected)
                with open(self.folder / "piped", "wb") as piped:
                    self.succeed("convert", RECORDING, "--format", target, "-o", "-", stdout=piped)
                self.assertEqual((self.folder / "piped").read_bytes(), output.read_bytes())

    def test_no_more_timelines_are_written_than_can_be_read(self) -> None:
        hosts = self.folder / "hosts.txt"
        sample = perf_text((7, 1, "cpu-clock", "work"))
        hosts.write_text("".join(f"# ========\n# hostname : h{host}\n{sample}"
                                 for host in range(1025)))
        said = self.refuse(1, "convert", hosts, "-o", self.folder / "all.corecast")
        self.assertIn("limit of 1024 timelines", said)
        self.assertFalse((self.folder / "all.corecast").exists())

    def test_a_selection_applies_to_every_format(self) -> None:
        selection = ("--type", "period", "--from", "+2s", "--to", "+9s")
        expected = self.top(RECORDING, *selection)
        self.assertLess(expected[0], self.top(RECORDING, "--type", "period")[0])
        for target in FORMATS:
            with self.subTest(target):
                self.assertEqual(self.top(self.convert(target, RECORDING, *selection)), expected)

    def test_a_recording_gives_the_same_forecast(self) -> None:
        expected = self.document("forecast", RECORDING, "--spans", SPANS, "--cores", "1")
        # Through a pipe first, and then with its spans added to the result.
        bare = self.convert("corecast", "-", stdin=None, input=unpacked(RECORDING))
        whole = self.convert("corecast", bare, "--spans", SPANS)
        self.assertEqual(self.document("forecast", whole, "--cores", "1"), expected)

    def test_times_are_enough_for_a_forecast(self) -> None:
        for target in ("pprof", "otlp"):
            with self.subTest(target):
                output = self.convert(target, RECORDING, "--times")
                self.assertEqual(self.top(output, "--from", "+2s", "--type", "samples"),
                                 self.top(RECORDING, "--from", "+2s"))
                recorded = self.document("forecast", output, "--cores", "1")["recorded"]
                busy = sum(row["cores"] * row["seconds"] for row in recorded["concurrency"])
                self.assertAlmostEqual(busy, self.top(output, "--type", "cpu")[0] / 1e9, delta=0.3)

    def test_events_are_never_added_up(self) -> None:
        path = self.write("perf.txt", perf_text(
            *((7, 1 + step / 10, "instructions", "b") for step in range(3)),
            (7, 2, "cycles", "a"), (7, 3, "cycles", "a")))
        for target in FORMATS:
            with self.subTest(target):
                output = self.folder / target
                result = self.document("convert", path, "--format", target, "-o", output)
                self.assertEqual(self.top(output),
                                 (2, {"a": (2, 2)}))
                if target != "corecast":
                    self.assertEqual(result["types"][0]["total"], 2)
                    self.assertIn("instructions", result["warnings"][-1])
        self.assertEqual(self.top(self.folder / "pprof", "--type", "samples:instructions")[0], 3)
        self.assertEqual(self.top(self.folder / "corecast", "--where", "event=instructions")[0], 3)
        picked = self.convert("folded", path, "--where", "event=instructions")
        self.assertEqual(picked.read_text(), "b 3\n")

    def test_two_clocks_of_one_run_count_once_in_a_forecast(self) -> None:
        path = self.write("perf.txt", "".join(
            perf_text((8, 1 + step / 100, event, "a")).replace(" 1000 ", " 5000000 ")
            for step in range(300) for event in ("cpu-clock", "task-clock")))
        for target in ("corecast", "pprof", "otlp"):
            with self.subTest(target):
                output = self.convert(target, path, "--times", "--thread", "8")
                forecast = self.document("forecast", output, "--cores", "1")
                self.assertAlmostEqual(forecast["recorded"]["mean_cores"], 0.5, delta=0.05)
                if target == "corecast":
                    self.assertIn("picked by label", " ".join(forecast["warnings"]))

    def test_speedscope_has_each_thread_in_time_order(self) -> None:
        path = self.write("perf.txt", perf_text(
            (7, 1, "cycles", "idle"), (8, 3, "cycles", "late"), (8, 2, "cycles", "early")))
        document = json.loads(self.convert("speedscope", path).read_text())
        names = [frame["name"] for frame in document["shared"]["frames"]]
        self.assertEqual([(profile["name"], [names[stack[-1]] for stack in profile["samples"]])
                          for profile in document["profiles"]],
                         [("shop (tid 8)", ["early", "late"]), ("shop (tid 7)", ["idle"])])

    def test_units_are_brought_together_or_refused(self) -> None:
        coarse = self.write("coarse", weighted("milliseconds", 2, 3))
        fine = self.write("fine", weighted("microseconds", 7))
        for target in FORMATS:
            self.assertEqual(self.top(self.convert(target, coarse, fine, coarse))[0], 10007)
        sizes = self.write("sizes", weighted("bytes", 1))
        self.assertIn("is in bytes", self.refuse(
            1, "convert", coarse, sizes, "-o", self.folder / "out.pprof"))

    def test_it_says_what_is_left_out(self) -> None:
        output = self.folder / "shop.folded"
        result = run("convert", RECORDING, "-o", output, "--json")
        self.assertRegex(result.stderr, r"Left out: the other types \(period")
        document = json.loads(result.stdout)
        self.assertEqual((document["schema"], document["format"], document["bytes"]),
                         (1, "folded", output.stat().st_size))
        self.assertIn("the samples' times", document["not_kept"])

    def test_names_stay_text(self) -> None:
        name = HOSTILE + ";\n"
        path = self.write("in", weighted("none", 4, name=name))
        for target in set(FORMATS) - {"folded"}:
            self.assertEqual(self.top(self.convert(target, path))[1], {name: (4, 4)})
        result = run("convert", path, "-o", self.folder / "out.folded")
        self.assertIn("Names were changed", result.stderr)
        self.assertNotRegex(result.stderr, CONTROLS)

    def test_wrong_calls(self) -> None:
        path = self.write("in.folded", "a;b 1\n")
        (self.folder / "link.pprof").symlink_to(path)
        calls: list[list[Any]] = [
            [path], [path, "-o", self.folder / "x"], ["-o", self.folder / "x.pprof"],
            [path, "--format", "jfr", "-o", "-"], [path, "-o", path],
            [path, "-o", self.folder / "link.pprof"],
            [path, "--format", "folded", "-o", "-", "--json"],
            [path, "--format", "folded", "-o", "-", "--times"],
            [path, "--format", "pprof", "-o", "-", "--spans", SPANS]]
        for arguments in calls:
            with self.subTest(arguments):
                self.refuse(2, "convert", *arguments)
        ours, terminal = pty.openpty()
        self.assertIn("terminal", self.refuse(
            2, "convert", path, "--format", "pprof", "-o", "-", stdout=terminal))
        os.close(terminal)
        os.close(ours)
        self.assertEqual(path.read_text(), "a;b 1\n")

    def test_a_failure_leaves_the_output_as_it_was(self) -> None:
        def limit_files() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        output = self.write("out", "before")
        cut = self.write("cut", "a;b 1\na;b;c")
        for target in FORMATS:
            with self.subTest(target):
                call = ("convert", RECORDING, "--format", target, "-o", output)
                self.refuse(1, *call, cut)
                self.refuse(1, *call, "--thread", "nobody")
                self.assertIn("can't write", self.refuse(1, *call, preexec_fn=limit_files))
        negative = self.write("negative", "a;b -1\n")
        self.assertIn("negative", self.refuse(
            1, "convert", negative, "--format", "speedscope", "-o", output))
        self.assertEqual(output.read_text(), "before")
        self.assertEqual(sorted(self.folder.iterdir()), [cut, negative, output])
