"""corecast diff: its modes, its refusals, its gate and each form of its output."""

import csv
import io
import json
import os
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import CONTROLS, HOSTILE, RECORDING, SPANS, Case, run, unpacked
from sending import message


def pprof(types: list[str], functions: dict[str, list[int]], seconds: int = 0) -> bytes:
    """Each type is NAME/UNIT, and each function is a stack of its own."""
    strings = ["", *functions, *(word for kind in types for word in kind.split("/"))]
    fields: list[tuple[int, int | bytes]] = [
        (1, message(*enumerate(map(strings.index, kind.split("/")), 1))) for kind in types]
    for number, values in enumerate(functions.values(), 1):
        fields += [(2, message((1, number), *((2, value) for value in values))),
                   (4, message((1, number), (4, message((1, number))))),
                   (5, message((1, number), (2, number)))]
    return message(*fields, *((6, text.encode()) for text in strings), (10, seconds * 10**9))


def by_name(document: Any) -> Any:
    return {row["name"]: row for row in document["functions"]}


class DiffCase(Case):
    def fresh(self, content: bytes) -> Path:
        path = self.folder / f"profile{len(list(self.folder.iterdir()))}"
        path.write_bytes(content)
        return path

    def folded(self, **counts: int) -> Path:
        return self.fresh("".join(f"main;{name} {n}\n" for name, n in counts.items()).encode())

    def perf(self, period: int, event: str = "cpu-clock", **counts: int) -> Path:
        """One second of samples, whatever their number."""
        names = [name for name, count in counts.items() for _ in range(count)]
        return self.fresh("".join(
            f"app 7 {5 + index / (len(names) - 1):.6f}: {period} {event}:\n\t1 {name} (/app)\n\n"
            for index, name in enumerate(names)).encode())

    def gate(self, *arguments: Any) -> tuple[int, Any]:
        result = run("diff", *arguments, "--json")
        return result.returncode, json.loads(result.stdout)["gate"]


class Modes(DiffCase):
    def test_relative_scales_the_smaller_total_up(self) -> None:
        diff = self.document("diff", self.folded(f=40, g=60), self.folded(f=90, g=60))
        self.assertEqual((diff["mode"], diff["type"], diff["per"]), ("relative", "samples", None))
        self.assertEqual([(diff[side]["total"], diff[side]["scale"]) for side in ("base", "new")],
                         [(100, 1.5), (150, 1)])
        change = by_name(diff)["f"]["self"]
        keys = ("base", "new", "diff", "base_pct", "new_pct", "diff_pct")
        self.assertEqual([change[key] for key in keys], [60, 90, 30, 40, 60, 20])
        self.assertEqual(by_name(diff)["main"]["stacks"], 2)

    def test_an_untouched_function_is_unchanged_in_absolute_mode(self) -> None:
        sides = self.folded(f=500, g=1000), self.folded(f=1500, g=1000), "--mode", "absolute"
        rows = by_name(self.document("diff", *sides))
        self.assertEqual([(rows[name]["self"]["diff"], rows[name]["self"]["significant"])
                          for name in "fg"], [(1000, True), (0, False)])
        self.assertEqual(rows["g"]["summary"], "total: 1,000 vs. 1,000, 40% vs 66.7% (-26.7%)\n"
                                               "self: 1,000 vs. 1,000, 40% vs 66.7% (-26.7%)")
        for form in ("--rows=5", "--markdown", "--csv"):
            self.assertIn("absolute", self.succeed("diff", *sides, form))

    def test_the_summary_has_new_first_and_units_are_brought_together(self) -> None:
        base = self.fresh(pprof(["cpu/milliseconds"], {"f": [6910], "g": [3105]}))
        new = self.fresh(pprof(["cpu/microseconds"], {"f": [4670000], "g": [5345000]}))
        diff = self.document("diff", base, new)
        self.assertEqual((diff["unit"], diff["base"]["total"]), ("microseconds", 10015000))
        self.assertEqual(by_name(diff)["f"]["summary"].splitlines()[0],
                         "total: 4.67 s vs. 6.91 s (-2.24 s), 46.6% vs 69% (-22.4%)")

    def test_a_sampling_rate_is_no_change_in_any_mode(self) -> None:
        fine = self.perf(1000000, f=700, g=300)
        go = pprof(["samples/count", "cpu/nanoseconds"],
                   {"f": [70, 7 * 10**8], "g": [30, 3 * 10**8]}, 1)
        cycles = self.perf(3000, "cycles", f=700, g=300), self.perf(30000, "cycles", f=70, g=30)
        for sides in ((fine, self.perf(10000000, f=70, g=30)), (fine, self.fresh(go)), cycles):
            for mode in (["absolute"], ["relative"], ["rate"],
                         ["request", "--base-requests", "7", "--new-requests", "7"]):
                diff = self.document("diff", *sides, "--fail-above", "0", "--mode", *mode)
                self.assertEqual([row["total"]["diff"] for row in diff["functions"]], [0, 0])
                self.assertAlmostEqual(diff["new"]["scale"] / diff["base"]["scale"], 10)
                self.assertIn("different rates", " ".join(diff["warnings"]))

    def test_snapshots_are_absolute_and_exact(self) -> None:
        base, new = (self.fresh(pprof(["inuse_space/bytes"], {"f": [2**60 + n]})) for n in (0, 1))
        diff = self.document("diff", base, new)
        change = diff["functions"][0]["self"]
        self.assertEqual((diff["mode"], change["new"], change["diff"], change["significant"]),
                         ("absolute", 2**60 + 1, 1, None))

    def test_rate_and_request_need_their_divisors(self) -> None:
        sides = "diff", self.folded(f=100), self.folded(f=300), "--mode"
        self.assertIn("--base-duration", self.refuse(1, *sides, "rate"))
        self.assertIn("NEW doesn't say", self.refuse(1, *sides, "request", "--base-requests", "4"))
        diff = self.document(*sides, "rate", "--base-duration", "10", "--new-duration", "1m")
        self.assertEqual((diff["per"], diff["whole"]["base"], diff["whole"]["new"]),
                         ("second", 10, 5))

    def test_requests_are_counted_from_spans(self) -> None:
        sides = ("diff", RECORDING, RECORDING, "--mode", "request", "--base-requests", SPANS,
                 "--new-requests", "100")
        diff = self.document(*sides)
        served = len(re.findall(r'"kind": ?2', unpacked(SPANS)))
        self.assertAlmostEqual(diff["base"]["requests"] / served, 1, delta=0.02)
        self.assertAlmostEqual(diff["whole"]["new"], diff["new"]["total"] / 100)
        self.assertLess(self.document(*sides, "--to", "+2s")["base"]["requests"], 0.8 * served)
        self.assertIn("shop", self.refuse(1, *sides, "--service", "other"))

    def test_several_profiles_give_their_mean(self) -> None:
        (self.folder / "runs").mkdir()
        for name, count in (("a", 90), ("b", 110), (".hidden", 5000)):
            self.write(f"runs/{name}", f"main;f {count}\n")
        diff = self.document("diff", self.folder / "runs", "-", "--mode", "absolute",
                             input="main;f 100\n", stdin=None)
        self.assertEqual((diff["base"]["total"], diff["base"]["scale"], diff["whole"]["diff"]),
                         (200, 0.5, 0))

    def test_filters_apply_to_both_sides(self) -> None:
        diff = self.document("diff", self.folded(f=1, g=2), self.folded(f=3, g=4), "--hide", "^g")
        self.assertEqual((diff["base"]["total"], diff["new"]["total"]), (1, 3))

    def test_speedscope_compares_with_the_profile_that_it_came_from(self) -> None:
        timed = self.fresh(pprof(["cpu/nanoseconds"], {"f": [7001], "g": [3000]}))
        for original, kind in ((self.folded(f=70, g=30), "samples"), (timed, "cpu")):
            copy = self.folder / f"{kind}.speedscope.json"
            self.succeed("convert", original, "-o", copy)
            for sides in ((original, copy), (copy, original)):
                diff = self.document("diff", *sides, "--mode", "absolute")
                self.assertEqual({row["self"]["diff"] for row in diff["functions"]}, {0})
                self.assertIn(f"taken as '{kind}'", " ".join(diff["warnings"]))
            self.assertEqual(self.document("diff", copy, copy)["type"], "weight")
        self.refuse(1, "diff", copy, self.fresh(pprof(["inuse_space/bytes"], {"f": [1]})))

    def test_a_label_of_a_profile_without_any_is_refused(self) -> None:
        one = self.folded(f=1)
        self.assertIn("have no labels", self.refuse(1, "diff", one, one, "--where", "a=b"))

    def test_unlike_profiles_are_refused(self) -> None:
        clock = self.perf(1000, f=5)
        heap = self.fresh(pprof(["inuse_space/bytes"], {"f": [1]}))
        self.assertIn("inuse_space", self.refuse(1, "diff", clock, heap))
        self.assertIn("no type", self.refuse(1, "diff", clock, heap, "--type", "samples"))
        self.assertIn("faults", self.refuse(1, "diff", clock, self.perf(1, "faults", f=5)))
        self.refuse(1, "diff", self.perf(1, "cycles:u", f=5), self.perf(1, "cycles:k", f=5))
        self.refuse(1, "diff", heap, self.fresh(pprof(["inuse_space/count"], {"f": [1]})))
        cpu, wall = (self.fresh(pprof(["samples/count", f"{kind}/nanoseconds"], {"f": [1, 9000]}))
                     for kind in ("cpu", "wall"))
        self.assertIn("--type", self.refuse(1, "diff", cpu, wall))

    def test_wrong_calls(self) -> None:
        one = self.folded(f=1)
        page = self.write("page.html", "main;f 1\n")
        calls: list[list[Any]] = [
            [one], [one, one, one], ["-", "-"], [one, page, "-o", page],
            [one, one, "--fail-above", "-1"], [one, one, "--json", "--csv"],
            [one, one, "--base-requests", "5"], [one, one, "-o", "graph.png"],
            [one, one, "--mode", "request", "--base-requests", "1.5"]]
        for words in calls:
            self.refuse(2, "diff", *words)
        self.assertIn("twice", self.refuse(1, "diff", "--base", one, "--base", one, "--new", one))


class Gate(DiffCase):
    def test_the_percent_is_of_what_the_function_was(self) -> None:
        sides = self.folded(f=600000, g=400000), self.folded(f=660000, g=400000)
        for mode in ("relative", "absolute"):
            status, gate = self.gate(*sides, "--mode", mode, "--fail-above", "9")
            self.assertEqual((status, gate["growths"]),
                             (3, [{"name": "f", "of": "total", "growth_pct": 10}]))
            self.assertEqual(self.gate(*sides, "--mode", mode, "--fail-above", "10%")[0], 0)

    def test_only_relative_mode_misses_a_uniform_slowdown_and_says_so(self) -> None:
        sides = self.folded(f=60000, g=40000), self.folded(f=66000, g=44000), "--fail-above", "5"
        self.assertIn("slower alike", self.document("diff", *sides)["warnings"][0])
        status, gate = self.gate(*sides, "--mode", "absolute")
        self.assertEqual((status, gate["growths"][0]["name"]), (3, None))
        self.assertEqual(self.gate(*sides, "--mode", "absolute", "--noise", "20")[0], 0)

    def test_ten_thousand_samples_show_a_tenth_however_short_the_run(self) -> None:
        def profile(seconds: int, *counts: int) -> Path:
            functions = {f"f{number}": [count] for number, count in enumerate(counts)}
            return self.fresh(pprof(["samples/count"], functions, seconds))
        for seconds in (0, 1, 100):
            base = profile(seconds, 4000, 3000, 2000, 1000)
            for limit in ("--fail-above=1", "--fail-above=8"):
                one = profile(seconds, 4000, 3300, 2000, 1000)
                self.assertEqual(self.gate(base, one, limit)[1]["growths"][0]["name"], "f1")
                every = profile(seconds, 4400, 3300, 2200, 1100)
                mode = "rate" if seconds else "absolute"
                self.assertEqual(self.gate(base, every, limit, "--mode", mode)[0], 3)

    def test_functions_out_of_proportion_show_a_noisy_machine(self) -> None:
        def profile(*counts: int) -> Path:
            return self.folded(**{f"f{number}": count for number, count in enumerate(counts)})
        flags = "--mode=rate", "--fail-above=5", "--base-duration=10", "--new-duration=10"
        base = profile(*[2000] * 6)
        self.assertEqual(self.gate(base, profile(*[2200] * 6), *flags)[0], 3)
        self.assertEqual(self.gate(base, profile(*[2000, 2200, 2400] * 2), *flags)[0], 0)

    def test_interrupts_are_judged_only_by_several_runs(self) -> None:
        def profile(entry: str, count: int) -> Path:
            return self.folded(f=5000, g=4000, **{f"f;{entry};schedule": count})
        timer = "asm_sysvec_apic_timer_interrupt"
        base, new = profile(timer, 50), profile(timer, 300)
        diff = self.document("diff", base, new, "--fail-above=5")
        self.assertIn("Interrupts grew", " ".join(diff["warnings"]))
        sides = f"--base={base}", f"--base={profile(timer, 55)}", f"--new={new}"
        self.assertEqual(self.gate(*sides, f"--new={profile(timer, 310)}", "--fail-above=5")[0], 3)
        self.assertEqual(self.gate(base, profile("futex_wait", 300), "--fail-above=5")[0], 3)

    def test_cpu_times_that_share_a_period_give_counts(self) -> None:
        def profile(period: int, rest: int, *counts: int) -> Path:
            times = {f"f{number}": [count * period + rest] for number, count in enumerate(counts)}
            return self.fresh(pprof(["cpu/nanoseconds"], times))
        for period in (10**7, 1001001):
            diff = self.document("diff", profile(period, 0, 701, 300), profile(period, 0, 7, 3))
            self.assertEqual((diff["base"]["samples"], diff["new"]["samples"]), (1001, 10))
        for rest, status in ((0, 3), (1, 1)):
            sides = profile(10**7, rest, 700, 300), profile(10**7, rest, 1400, 300)
            self.assertEqual(self.gate(*sides, "--fail-above=5")[0], status)

    def test_without_counts_it_passes_only_if_nothing_grew_enough(self) -> None:
        def heap(large: int) -> Path:
            return self.fresh(pprof(["inuse_space/bytes"], {"f": [large], "g": [1000]}))
        for mode in ("relative", "absolute"):
            for large, status in ((9000, 0), (8900, 0), (9400, 0), (9900, 1)):
                flags = "--fail-above=5", "--mode", mode
                self.assertEqual(self.gate(heap(9000), heap(large), *flags)[0], status)

    def test_a_few_samples_pass_with_a_warning(self) -> None:
        diff = self.document("diff", self.folded(f=3, g=9), self.folded(f=7, g=6), "--fail-above=5")
        self.assertIs(by_name(diff)["f"]["self"]["significant"], False)
        self.assertIn("stand out", " ".join(diff["warnings"]))

    def test_tiny_functions_and_inlining_do_not_trip(self) -> None:
        sides = self.folded(f=10**6), self.folded(f=10**6, tiny=2000), "--fail-above", "5"
        self.assertEqual(self.gate(*sides)[0], 0)
        self.assertEqual(self.gate(*sides, "--min-share", "0.1")[0], 3)
        called = self.folded(**{"f": 1000, "f;g": 2000, "h": 7000})
        self.assertEqual(self.gate(called, self.folded(f=3000, h=7000), "--fail-above=5")[0], 0)

    def test_it_fails_when_it_cannot_judge(self) -> None:
        full = self.folded(f=100)
        empty = self.fresh(pprof(["samples/count"], {}))
        for sides in ((full, empty), (self.fresh(b""), full), (empty, empty)):
            for mode in ("relative", "absolute"):
                text = self.succeed("diff", *sides, "--mode", mode)
                text += self.succeed("diff", *sides, "--mode", mode, "--json")
                self.assertNotRegex(text.lower(), r"\bnan\b|\binf\b")
                status, gate = self.gate(*sides, "--mode", mode, "--fail-above", "5")
                self.assertEqual((status, gate["verdict"]), (1, "unknown"))

    def test_a_spread_stands_in_for_counts(self) -> None:
        def heaps(side: str, *sizes: int) -> list[str]:
            return [f"--{side}={self.fresh(pprof(['inuse_space/bytes'], {'f': [size]}))}"
                    for size in sizes]
        base = heaps("base", 1000, 1010, 990)
        self.assertEqual(self.gate(base[0], *heaps("new", 2000), "--fail-above=5")[0], 1)
        self.assertEqual(self.gate(*base, *heaps("new", 2000, 2020, 1990), "--fail-above=5")[0], 3)
        self.assertEqual(self.gate(*base, *heaps("new", 500, 4500, 1000), "--fail-above=5")[0], 0)


class Output(DiffCase):
    def test_the_verdict_comes_first_and_any_column_sorts(self) -> None:
        sides = "diff", self.folded(a=100, b=500, c=400), self.folded(a=600, b=300, c=100)
        self.assertRegex(self.succeed(*sides), r"\A3 of 4 functions changed(.*\n)+.*\+50% \*.* a\n")
        self.assertIn("+500 *", self.succeed(*sides, "--differences", "absolute"))
        for words, names in ((["self-diff"], "a main b c"), (["total"], "main a b c"),
                             (["self-diff", "--reverse"], "c b main a"),
                             (["name", "--rows", "2"], "a b")):
            self.assertEqual(list(by_name(self.document(*sides, "--sort", *words))), names.split())

    def test_names_stay_text(self) -> None:
        names = [HOSTILE.replace(";", ""), "=cmd()", "-1+2", "@team #12 [a](b) www.a.b", "a|b\\|c",
                 "`x``y", 'say "hi", twice']
        sides = ("diff", self.folded(f=9000), self.folded(f=9000, **dict.fromkeys(names, 900)),
                 "--fail-above", "5")
        self.assertNotRegex(run(*sides).stdout, CONTROLS)
        rows = list(csv.DictReader(io.StringIO(run(*sides, "--csv").stdout)))
        self.assertLessEqual({"'=cmd()", "'-1+2", "'" + names[3], names[6]},
                             {row["name"] for row in rows})
        markdown = run(*sides, "--markdown").stdout
        self.assertNotRegex(markdown, CONTROLS)
        for line in re.findall(r"(?m)^\|.*", markdown):
            self.assertEqual(len(re.findall(r"(?<!\\)\|", line)), 7, line)
        outside_code = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown)
        self.assertNotRegex(outside_code, r"[`@#\[]|<img|www")

    def test_the_graph_is_written_even_when_the_gate_trips(self) -> None:
        sides = "diff", self.folded(f=500, g=1000), self.folded(f=1500, g=1000), "--fail-above=5"
        for name in ("graph.svg", "graph.html"):
            self.assertEqual(run(*sides, "-o", self.folder / name).returncode, 3)
            self.assertIn("relative", (self.folder / name).read_text())
        picture = ElementTree.parse(self.folder / "graph.svg").getroot()
        self.assertIn("main", "".join(picture.itertext()))

    def test_a_failed_write_is_no_verdict(self) -> None:
        with open(os.devnull) as unwritable:
            result = run("diff", self.folded(f=1), self.folded(f=2), stdout=unwritable)
        self.assertEqual(result.returncode, 1)
