"""The page of corecast flame and corecast diff, used with a mouse and keys in Chromium."""

import json
import os
import random
import shutil
import unittest
from typing import Any

from browser import Browser
from harness import Case
from test_flame import STACKS, blocks

ROW_HEIGHT = 20
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


@unittest.skipUnless(shutil.which(os.environ.get("CHROMIUM", "chromium")), "Chromium is missing")
class Page(Case):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.call("Runtime.enable")

    def tearDown(self) -> None:
        for event in ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"):
            self.assertEqual(self.browser.seen(event), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)

    def show(self, *arguments: Any, width: int = 1000) -> None:
        self.succeed(*arguments, "-o", self.folder / "page.html")
        self.browser.open(self.folder / "page.html", width)
        self.settle()

    def flame(self, stacks: str, *flags: str, width: int = 1000) -> None:
        self.show("flame", self.write("stacks", stacks), *flags, width=width)

    def settle(self) -> None:
        self.browser.call("Runtime.evaluate", expression=NEXT_FRAME, awaitPromise=True)

    def texts(self, selector: str) -> Any:
        return self.browser.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".map(element => element.textContent.trim())")

    def point(self, row: int, share: float, click: bool = False) -> Any:
        """Moves the mouse to a share of a row's width, and returns the tooltip's lines."""
        box = self.browser.evaluate(
            "document.querySelector('canvas').getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + share * box["width"], "y": box["y"] + (row + 0.5) * ROW_HEIGHT}
        self.browser.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.browser.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                              **place)
        return self.texts("[role=tooltip] > *")

    def pixel(self, row: int, share: float) -> Any:
        """Red, green, blue and opacity, above the label."""
        return self.browser.evaluate(f"""{{
            const canvas = document.querySelector('canvas');
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
            copy.drawImage(canvas, 0, 0);
            [...copy.getImageData({share} * canvas.width, {row * ROW_HEIGHT + 2}, 1, 1).data];
        }}""")

    def press(self, *keys: str) -> Any:
        for key in keys:
            self.browser.call("Input.dispatchKeyEvent", type="keyDown", key=key)
        return self.texts("[role=tooltip] > *")

    def push(self, label: str) -> None:
        self.browser.evaluate("[...document.querySelectorAll('button')].findLast(button => "
                              f"button.textContent === {json.dumps(label)}).click()")

    def search(self, text: str) -> Any:
        self.browser.evaluate("document.querySelector('input').select()")
        self.browser.call("Input.insertText", text=text)
        return self.texts("[role=status]")[0]

    def test_tooltip_and_zoom(self) -> None:
        self.flame(STACKS)
        self.assertEqual(self.point(2, 0.8), ["parse", "total: 40, 40%", "self: 10, 10%"])
        self.assertEqual((self.point(3, 0.1), self.pixel(3, 0.1)[3]), ([], 0))
        self.point(2, 0.8, click=True)
        self.assertEqual(self.texts("nav button"), ["Reset zoom", "main", "parse"])
        self.assertEqual(self.point(3, 0.1)[0], "lex")
        self.assertGreater(self.pixel(3, 0.74)[3], 0)
        self.assertEqual(self.pixel(3, 0.76)[3], 0)
        self.push("Reset zoom")
        self.assertEqual(self.point(1, 0.1)[0], "idle")

    def test_canvas_has_the_screens_pixels(self) -> None:
        self.flame(STACKS)
        self.browser.call("Emulation.setDeviceMetricsOverride", width=800, height=600,
                          deviceScaleFactor=2, mobile=False)
        self.settle()
        self.settle()
        self.assertEqual(self.browser.evaluate(
            "(each => each.width / each.clientWidth)(document.querySelector('canvas'))"), 2)

    def test_keys(self) -> None:
        self.flame(STACKS)
        self.browser.evaluate("document.querySelector('[role=application]').focus()")
        self.assertEqual(self.press("ArrowDown")[0], "main")
        self.assertEqual(self.press("ArrowDown", "ArrowRight", "ArrowRight")[0], "parse")
        self.assertEqual(self.press("Enter", "ArrowLeft", "ArrowUp", "ArrowDown")[0], "parse")
        self.assertEqual(self.texts("[aria-current=true]"), ["parse"])
        self.press("Escape", "/")
        self.assertEqual(self.texts("nav"), [])
        self.assertEqual(self.browser.evaluate("document.activeElement.type"), "search")

    def test_search_counts_each_stack_once_and_dims_the_rest(self) -> None:
        self.flame(STACKS, "--highlight", "lex")
        self.assertEqual(self.texts("[role=status]"), ["Highlighted: 1 function, 30% of the total"])
        self.assertEqual(self.search("EVAL|add"), "2 functions, 40% of the total")
        self.assertEqual(self.texts("td.name"), ["add", "eval"])
        self.assertEqual(self.pixel(1, 0.1), self.pixel(2, 0.8))
        self.assertNotEqual(self.pixel(2, 0.4), self.pixel(2, 0.8))
        self.assertEqual(self.search("("), "No function matches")

    def test_strips_cover_the_same_pixels_with_a_search(self) -> None:
        # Without a search, most thin blocks are hopped over. With one, each is looked at.
        chance = random.Random(7)
        stacks = ["main"]
        for index in range(5000):
            stacks.append(f"{chance.choice(stacks)};f{index}")
        self.flame("".join(f"{stack} {chance.randrange(1, 20)}\n" for stack in stacks))
        covered = f"""{{
            const canvas = document.querySelector('canvas');
            const {{ width, height }} = canvas;
            const copy = new OffscreenCanvas(width, height)
                .getContext('2d', {{ willReadFrequently: true }});
            copy.drawImage(canvas, 0, 0);
            Array.from({{ length: 14 }}, (_, row) =>
                copy.getImageData(0, row * {ROW_HEIGHT} + 2, width, 1).data
                    .filter((_, place) => place % 4 === 3).map(Boolean).join(''));
        }}"""
        for row in (0, 3):
            self.point(row, 0.5, click=True)
            hopped = self.browser.evaluate(covered)
            self.assertRegex(hopped[10], "10+1")
            self.assertEqual(self.search("absent"), "No function matches")
            self.assertEqual(self.browser.evaluate(covered), hopped)
            self.search("")
            self.assertEqual(self.texts("[role=status]"), [""])
        self.assertEqual(len(self.texts("button.crumb")), 3)

    def test_list_sorts_either_way(self) -> None:
        self.flame(STACKS)
        self.assertEqual(self.texts("tbody tr:first-child td"), ["add", "40 40%", "40 40%", "1"])
        for heading, first in (("Total", "main"), ("Total", "idle"), ("Name", "add"),
                               ("Name", "walk"), ("Stacks", "main"), ("Self", "add")):
            self.push(heading)
            self.assertEqual(self.texts("td.name")[0], first)

    def test_focus_zooms_one_side_of_it(self) -> None:
        self.flame(STACKS + "test;eval;add 10\n", "--focus", "eval")
        self.assertEqual(self.point(0, 0.9, click=True), ["test", "total: 10, 20%"])
        self.assertEqual([self.point(row, 0.3)[0] for row in range(3)], ["test", "eval", "walk"])

    def test_names_stay_text(self) -> None:
        names = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "__proto__",
                 "constructor", "a\u2028b\x07\u202e", "\U0001f525" * 400]
        self.flame("".join(f"{name} {9 - rank}\n" for rank, name in enumerate(names)),
                   "--title", names[0], width=360)
        self.assertEqual(self.texts("td.name")[:5], [*names[:4], "a\\u2028b\\x07\\u202e"])
        self.assertEqual(self.texts("title, h1, img"), [names[0]] * 2)
        self.assertEqual(self.search("__proto__"), "1 function, 17.9% of the total")
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)

    def test_the_deepest_stack_scrolls_to_its_leaf(self) -> None:
        self.flame("deep;" * 65535 + "leaf 1\n")
        height = self.browser.evaluate("document.querySelector('canvas').height")
        self.assertLess(height, 900)
        edges = (0, height // ROW_HEIGHT - 1)
        self.assertEqual([self.pixel(row, 0.5)[3] < 200 for row in edges], [False, True])
        self.browser.evaluate("document.querySelector('[role=application]').scrollTo(0, 1e9)")
        self.settle()
        self.assertLess(self.pixel(0, 0.5)[3], 100)
        self.assertEqual(self.point(height / ROW_HEIGHT - 1, 0.5, click=True)[0], "leaf")
        self.assertEqual(self.texts(".crumb"), ["…", "deep", "deep", "leaf"])

    def test_an_empty_graph_is_said_to_be(self) -> None:
        self.flame(STACKS, "--hide", ".")
        self.assertEqual(self.texts("main > p, canvas"), ["There are no samples to draw."])

    def sides(self, unit: str, *weights: dict[str, int]) -> list[Any]:
        """BASE and NEW as speedscope files, in which each function is a stack of its own."""
        return [self.write(f"side{index}.json", json.dumps({
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": [{"name": name} for name in side]},
            "profiles": [{"type": "sampled", "name": "", "unit": unit, "startValue": 0,
                          "endValue": sum(side.values()), "weights": list(side.values()),
                          "samples": [[frame] for frame in range(len(side))]}],
        })) for index, side in enumerate(weights)]

    def test_diff_tooltip_has_new_first_and_no_zero_difference(self) -> None:
        sides = self.sides("milliseconds", {"a": 6910, "b": 1000, "c": 2100},
                           {"a": 4670, "b": 1000, "c": 4350})
        self.show("diff", *sides, "--mode", "absolute")
        self.assertIn("Mode: absolute", self.texts(".summary")[0])
        self.assertEqual(self.point(1, 0.3)[1],
                         "total: 4.67 s vs. 6.91 s (-2.24 s), 46.6% vs 69% (-22.4%)")
        self.assertEqual(self.point(1, 0.3)[2][:30], "self: 4.67 s vs. 6.91 s (-2.24")
        self.assertEqual(self.point(0, 0.3)[2], "self: 0 vs. 0, 0% vs 0%")

    def test_diff_tooltips_agree_with_the_summaries(self) -> None:
        chance = random.Random(4)
        for unit, mode in (("nanoseconds", "relative"), ("bytes", "absolute"),
                           ("none", "relative")):
            # Every size, and values that lie halfway between two figures.
            weights = [{f"f{index:02}": chance.randrange(1, 3 ** (index + 1))
                        for index in range(0, 22, 2)} | {"half": half} for half in (1125, 1152)]
            arguments = ("diff", *self.sides(unit, *weights), "--mode", mode)
            summaries = {row["name"]: row["summary"]
                         for row in self.document(*arguments)["functions"]}
            self.show(*arguments)
            self.browser.evaluate("document.querySelector('[role=application]').focus()")
            self.press("ArrowDown", *["ArrowLeft"] * len(summaries))
            for name in sorted(summaries):
                self.assertEqual(self.press()[:3], [name, *summaries[name].split("\n")])
                self.press("ArrowRight")
            self.succeed(*arguments, "-o", self.folder / "diff.svg")
            titles = dict(title.split("\n", 1) for title, _ in blocks(self.folder / "diff.svg"))
            self.assertGreater(len(titles), 3)
            self.assertLessEqual(titles.items() - {("all", titles["all"])}, summaries.items())

    def test_diff_widths_colours_and_list(self) -> None:
        base = self.write("base", "f 500\ng 1000\nh 10\nold 490\n")
        self.show("diff", base, self.write("new", "f 1990\ng 1000\nh 10\n"), "--mode", "absolute")
        self.assertEqual([self.point(1, share)[0] for share in (0.49, 0.51, 0.89, 0.91)],
                         ["f", "g", "g", "old"])
        self.point(-2, 0.5)
        more, same, less = (self.pixel(1, share) for share in (0.3, 0.7, 0.95))
        self.assertGreater(more[0] - more[2], 80)
        self.assertLess(abs(same[0] - same[2]), 10)
        self.assertGreater(less[2] - less[0], 80)
        self.push("Relative")
        self.assertGreater(self.pixel(1, 0.7)[2] - self.pixel(1, 0.7)[0], 80)

        self.assertEqual(self.texts("th"),
                         ["Name", "Self", "Self diff", "Total", "Total diff", "Stacks"])
        self.assertEqual(self.texts("td.name"), ["f", "h", "g", "old"])
        self.assertEqual(self.texts("td:nth-child(3)")[:2], ["+41.3% change", "-0.167% noise"])
        self.push("Absolute Diff")
        self.push("Self diff")
        self.assertEqual(self.texts("td:nth-child(3)"), ["-490 change", "0", "0", "+1,490 change"])

    def test_diff_with_an_empty_side_has_no_nan(self) -> None:
        self.show("diff", self.write("base", "gone 5\n"), self.write("new", STACKS),
                  "--hide", "gone")
        self.assertEqual(self.point(1, 0.1)[1], "total: 20 vs. 0 (+20), 20% vs 0% (+20%)")
        self.assertNotRegex(self.texts("main")[0], "NaN|Infinity|undefined")
