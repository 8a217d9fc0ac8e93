"""Reads the profiles of a real Go program, and holds the numbers against `go tool pprof`."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT, Case
from sending import varint

UNITS = {"nanoseconds": "ns", "bytes": "B", "count": "count"}
ROW = re.compile(r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +"
                 r"(.+?)(?: \((?:partial-)?inline\))?$")


def go(*arguments: Any) -> str:
    cache = Path(tempfile.gettempdir()) / f"corecast-go-{os.geteuid()}"
    return subprocess.run(["go", *arguments], check=True, capture_output=True, text=True,
                          env={"GOCACHE": str(cache), **os.environ, "CGO_ENABLED": "0"}).stdout


@unittest.skipUnless(shutil.which("go"), "go isn't installed")
class GoProfiles(Case):
    profiles: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.profiles = Path(folder.name)
        go("run", ROOT / "tests/e2e/programs/profiles.go", cls.profiles)

    def agree(self, path: Path, ours: tuple[str, ...] = (), theirs: tuple[str, ...] = ()) -> Any:
        """Expects the same self and total for every function. Returns our document."""
        top = self.document("top", path, *ours)
        report = go("tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", "-nodecount=0",
                    f"-unit={UNITS[top['unit']]}", *theirs, path)
        self.assertIn(f"Type: {top['type']}\n", report)
        # Each has its own way of naming an address without a symbol.
        expected = {name: (int(own), int(total)) for own, total, name in ROW.findall(report)
                    if int(total) > 0 and name[0] not in "[<"}
        self.assertTrue(expected, report)
        self.assertEqual({row["name"]: (row["self"], row["total"]) for row in top["functions"]
                          if row["name"] != "[unknown]"}, expected)
        return top

    def test_each_kind_agrees_in_its_default_type(self) -> None:
        for name, kind in [("cpu", "cpu"), ("heap", "inuse_space"), ("allocs", "alloc_space"),
                           ("goroutine", "goroutine"), ("block", "delay")]:
            with self.subTest(name):
                self.assertEqual(self.agree(self.profiles / f"{name}.pprof")["type"], kind)

    def test_other_types_agree(self) -> None:
        for name, kind in [("cpu", "samples"), ("heap", "alloc_objects")]:
            with self.subTest(kind):
                self.agree(self.profiles / f"{name}.pprof", ("--type", kind),
                           (f"-sample_index={kind}",))

    def test_labels_select_the_same_samples(self) -> None:
        top = self.agree(self.profiles / "cpu.pprof", ("--where", "endpoint=GET /orders"),
                         ("-tagfocus=endpoint=GET /orders",))
        self.assertIn("main.descend", [row["name"] for row in top["functions"]])
        self.agree(self.profiles / "allocs.pprof", ("--where", "bytes=65536"),
                   ("-tagfocus=bytes=65536b",))

    def test_drop_frames_drops_the_same_frames(self) -> None:
        whole = self.profiles / "cpu.pprof"
        profile = gzip.decompress(whole.read_bytes())
        for pattern in [b"main.mix", b"main.desc.*"]:
            with self.subTest(pattern):
                # The pattern goes at the end of the string table, and field 7 gives its index.
                path = self.folder / "dropping.pprof"
                path.write_bytes(profile + b"\x32" + bytes([len(pattern)]) + pattern
                                 + b"\x38" + varint(string_count(profile)))
                top = self.agree(path)
                self.assertEqual(top["total"], self.document("top", whole)["total"])
                self.assertFalse([row for row in top["functions"]
                                  if re.fullmatch(pattern.decode(), row["name"])])

    def test_a_cut_file_and_joined_files_are_refused(self) -> None:
        packed = (self.profiles / "cpu.pprof").read_bytes()
        path = self.folder / "bad.pprof"
        for content, cause in [(gzip.decompress(packed)[:-3], r"byte \d+: .* cut off"),
                               (packed + packed, "separate files")]:
            path.write_bytes(content)
            self.assertRegex(self.refuse(1, "top", path), cause)

    def test_a_forecast_names_what_to_record_instead(self) -> None:
        self.assertIn("corecast record", self.refuse(1, "forecast", self.profiles / "cpu.pprof"))


def string_count(profile: bytes) -> int:
    """Go writes only varints and fields with a length."""
    position = count = 0
    while position < len(profile):
        tag = profile[position]
        value = shift = 0
        while shift == 0 or profile[position] >= 128:
            position += 1
            value |= (profile[position] & 127) << shift
            shift += 7
        position += 1 + (value if tag & 7 == 2 else 0)
        count += tag == 0x32
    return count
