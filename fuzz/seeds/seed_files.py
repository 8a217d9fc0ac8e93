"""Profiles and spans: what the tests build, what real producers write, and the examples."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BINARY, RECORDING, ROOT, SPANS

PROGRAMS = ROOT / "tests/e2e/programs"
BUSY = ("sh", "-c", "for i in 1 2 3; do head -c 3000000 /dev/zero | cksum; done")
PERF = ("perf", "record", "--no-bpf-event", "--no-buildid-cache", "-F", "499")
PRODUCERS: list[tuple[object, ...]] = [
    (*PERF, "-o", "plain.data", "-g", "-k", "mono", "--switch-events", *BUSY),
    (*PERF, "-o", "packed.data", "-z", *BUSY),
    (*PERF, "-o", "unwound.data", "--call-graph", "dwarf,256", *BUSY),
    ("sh", "-c", "perf script -i plain.data --header --show-switch-events --show-task-events "
                 "> perf.txt"),
    ("sh", "-c", "perf script -i plain.data -F comm,pid,ip,sym,dso > untimed.txt"),
    ("node", "--cpu-prof", PROGRAMS / "split.js", "0.1"),
    ("go", "run", PROGRAMS / "profiles.go", "."),
    ("java", "-XX:TieredStopAtLevel=1", "-XX:FlightRecorderOptions=stackdepth=4",
     "-XX:StartFlightRecording=filename=java.jfr,settings=none,+jdk.ExecutionSample#enabled=true,"
     "+jdk.ExecutionSample#period=200ms,+jdk.ActiveSetting#enabled=true",
     PROGRAMS / "Split.java", "0.1"),
]


def from_tests(build: Path, folder: Path) -> list[Path]:
    folder.mkdir()
    for program in sorted(build.glob("fuzz/tapped_*_test")):
        # The rest of a slow test is mostly damage to what it has built by then.
        subprocess.run(["timeout", "10", program], env=os.environ | {"FUZZ_TAP": str(folder)},
                       capture_output=True)
    return list(folder.iterdir())


def from_producers(folder: Path) -> list[Path]:
    folder.mkdir()
    for command in PRODUCERS:
        words = [str(word) for word in command]
        if not shutil.which(words[0]) or subprocess.run(words, cwd=folder, capture_output=True,
                                                        timeout=300).returncode != 0:
            print(f"No seeds from '{' '.join(words)}', which can't run here.", file=sys.stderr)
    return list(folder.iterdir())


def from_examples(folder: Path) -> list[Path]:
    """The start of the example recording, and that in each format that corecast writes."""
    folder.mkdir()
    lines = gzip.decompress(RECORDING.read_bytes()).splitlines(keepends=True)
    (folder / "perf.txt").write_bytes(b"".join(lines[:250]))
    (folder / "spans.jsonl").write_bytes(gzip.decompress(SPANS.read_bytes()).partition(b"\n")[0])
    shutil.copy(ROOT / "tests/formats/data/version1.corecast", folder)
    for form in ("pprof", "folded", "speedscope", "otlp", "corecast"):
        subprocess.run([BINARY, "convert", "perf.txt", "--format", form, "-o", f"example.{form}"],
                       cwd=folder, check=True, capture_output=True)
    return list(folder.iterdir())
