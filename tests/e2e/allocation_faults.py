"""Drives programs/failing_allocator.c: which allocations to fail, and where one came from.

CORECAST_ALLOCATION_FAULTS=20 tries twenty times as many as usual, up to all of them.
"""

import os
import random
import re
import struct
import subprocess
import unittest
from pathlib import Path

from harness import BINARY, ROOT

BREADTH = int(os.environ.get("CORECAST_ALLOCATION_FAULTS", "1"))


def build_allocator(folder: Path) -> Path:
    if re.search(rb"__[at]san_init", BINARY.read_bytes()):
        raise unittest.SkipTest("a sanitizer has an allocator of its own")
    library = folder / "failing_allocator.so"
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", "-o", library,
                    ROOT / "tests/e2e/programs/failing_allocator.c"], check=True)
    return library


def sample(seed: str, count: int, usual: int) -> list[int]:
    """Numbers from 1 to `count`."""
    assert count > 0, f"{seed}: no allocation was counted"
    return sorted(random.Random(seed).sample(range(1, count + 1), min(count, usual * BREADTH)))


class Fault:
    """One process's allocator. Nothing fails before arm()."""

    def __init__(self, library: Path, folder: Path) -> None:
        self._tally = folder / "tally"
        self._stack = folder / "stack"
        self._tally.write_bytes(bytes(16))
        self.env = {"LD_PRELOAD": str(library), "ALLOCATION_TALLY": str(self._tally),
                    "ALLOCATION_STACK": str(self._stack)}

    def counted(self) -> int:
        return int(struct.unpack("qq", self._tally.read_bytes())[0])

    def arm(self, number: int) -> None:
        """Counts from now."""
        with self._tally.open("r+b") as tally:
            tally.seek(8)
            tally.write(struct.pack("q", self.counted() + number))

    def has_struck(self) -> bool:
        return self._stack.exists()

    def origin(self) -> str:
        """The failed allocation's callers, from the nearest."""
        frames = re.findall(r"(?m)^(\S+)\((\w*)\+(\w+)\)",
                            self._stack.read_text() if self.has_struck() else "")
        ours = [hex(int(offset, 16) - 1) for file, _, offset in frames if file == str(BINARY)]
        names = iter(subprocess.run(["addr2line", "-f", "-e", BINARY, *ours], text=True, input="",
                                    stdout=subprocess.PIPE).stdout.splitlines()[::2])
        return " < ".join(next(names) if file == str(BINARY) else name or Path(file).name
                          for file, name, _ in frames if "failing_allocator" not in file)
