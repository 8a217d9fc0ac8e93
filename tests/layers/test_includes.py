"""Includes run one way: a folder of src/ uses only the folders that it builds on."""

import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"

# A layer may also use whatever these build on. Each comes after those that it names.
BUILDS_ON: dict[str, list[str]] = {
    "base": [],
    "profile": ["base"],
    "formats": ["profile"],
    "host": ["base"],
    "symbols": ["profile", "host"],
    "record": ["symbols", "host"],
    "http": ["base"],
    "store": ["formats", "http"],
    "query": ["profile"],
    "runtime": ["profile"],
    "expect": ["profile"],
    "forecast": ["profile", "runtime"],
    "probe": ["host", "record", "expect", "runtime"],
    "range": ["store", "query", "forecast"],
    "report": ["range", "runtime", "expect"],
    "options": ["report"],
    "server": ["options"],
    "agent": ["record", "store"],
    "cli": ["server", "agent", "probe"],
}

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def reach(layer: str) -> set[str]:
    return {layer}.union(*(reach(below) for below in BUILDS_ON[layer]))


def wrong_includes(layer: str, text: str) -> list[str]:
    """Our own headers are named from src/, so the first folder of a path is its layer."""
    wrong = []
    for bracket, path in INCLUDE.findall(text):
        folders = path.split("/")
        ours = bracket == '"' or folders[0] in BUILDS_ON
        if ours and (folders[0] not in reach(layer) or ".." in folders):
            wrong.append(path)
    return wrong


class IncludesTest(unittest.TestCase):
    def test_every_folder_has_a_place(self) -> None:
        self.assertLessEqual({path.name for path in SOURCE.iterdir()}, set(BUILDS_ON))

    def test_includes_run_one_way(self) -> None:
        paths = sorted(SOURCE.rglob("*.[ch]"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(str(path)):
                layer = path.relative_to(SOURCE).parts[0]
                self.assertEqual(wrong_includes(layer, path.read_text(encoding="utf-8")), [])

    def test_a_wrong_include_is_caught(self) -> None:
        for path in ("report/report.h", "formats/formats.h", "base/../cli/command.h", "near.h"):
            self.assertEqual(wrong_includes("forecast", f'#include "{path}"\n'), [path])
        self.assertEqual(wrong_includes("base", "#include <options/flags.h>\n"),
                         ["options/flags.h"])


if __name__ == "__main__":
    unittest.main()
