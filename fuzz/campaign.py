#!/usr/bin/env python3
"""Fuzzes each target in turn, keeps what it finds, and prints how far each has come in all."""

import argparse
import csv
import hashlib
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FINDS = Path(__file__).resolve().parent / "finds"
# Past these, an input of at most 128 KiB counts as a hang or a bomb.
LIMITS = ("-timeout=20", "-rss_limit_mb=2048", "-malloc_limit_mb=512", "-max_len=131072")
MINIMISING_SECONDS = 15
COLUMNS = ("target", "seconds", "cpu_seconds", "runs", "edges")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def last_number(pattern: str, log: str) -> int:
    return int([0, *re.findall(pattern, log)][-1])


def fault_of(log: str) -> str:
    """What tells one fault from another."""
    found = re.search(r"\S+: (broken promise|runtime error)|SUMMARY: \S+ \S+", log)
    return found[0] if found else ""


class Fuzzer:
    def __init__(self, build: Path, state: Path, target: str) -> None:
        self.command = [str(build / "fuzz/fuzzer"), f"--target={target}", *LIMITS]
        self.target = target
        self.seeds = build / "seeds" / target
        self.corpus = state / "corpus" / target
        self.log = state / "logs" / f"{target}.log"
        for folder in (self.seeds, self.corpus, self.log.parent):
            folder.mkdir(parents=True, exist_ok=True)

    def call(self, *words: object, symbolize: bool = True, seconds: int = 0) -> tuple[int, str]:
        limit = ["timeout", str(seconds)] if seconds else []
        options = f"print_stacktrace=1:symbolize={int(symbolize)}"
        result = subprocess.run([*limit, *self.command, *map(str, words)], text=True,
                                errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                env=os.environ | {"UBSAN_OPTIONS": options,
                                                  "ASAN_OPTIONS": options})
        return result.returncode, result.stdout

    def keep(self, find: Path, fault: str) -> Path:
        small = find.with_name("small")
        self.call("-minimize_crash=1", "-runs=5000", f"-exact_artifact_path={small}", find,
                  symbolize=False, seconds=MINIMISING_SECONDS)
        # Minimising may stray to another fault.
        is_same = small.exists() and fault_of(self.call(small, symbolize=False)[1]) == fault
        content = (small if is_same else find).read_bytes()
        kept = FINDS / self.target / hashlib.sha1(content).hexdigest()[:12]
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(content)
        return kept

    def fuzz(self, seconds: int, ledger: Path) -> bool:
        """False after a find."""
        with tempfile.TemporaryDirectory() as folder:
            find = Path(folder) / "find"
            start, cpu_start = time.monotonic(), cpu_seconds()
            status, log = self.call(f"-max_total_time={seconds}", "-print_final_stats=1",
                                    "-print_funcs=0", f"-exact_artifact_path={find}",
                                    self.corpus, self.seeds)
            self.log.write_text(log, encoding="utf-8")
            with ledger.open("a", encoding="utf-8") as out:
                print(self.target, f"{time.monotonic() - start:.1f}",
                      f"{cpu_seconds() - cpu_start:.1f}",
                      last_number(r"executed_units: (\d+)", log),
                      last_number(r" cov: (\d+)", log), sep=",", file=out)
            if status != 0:
                kept = self.keep(find, fault_of(log)) if find.exists() else "no input"
                print(f"{self.target}: {fault_of(log)}\n  {kept}\n  {self.log}", file=sys.stderr)
        return status == 0


def print_totals(target: str, ledger: Path) -> None:
    with ledger.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["target"] == target]
    runs, seconds, cpu = (sum(float(row[key]) for row in rows)
                          for key in ("runs", "seconds", "cpu_seconds"))
    edges = [0, 0, *(int(row["edges"]) for row in rows if row["edges"] != "0")]
    print(f"{target:<20}{runs:>13,.0f}{edges[-1]:>8}{edges[-1] - edges[-2]:>+8}{seconds:>9.0f}"
          f"{cpu:>9.0f}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=60,
                        help="for each target (default: 60); 0 only prints the totals")
    parser.add_argument("--state", type=Path,
                        help="the folder of the corpus and the times (default: build/fuzz/state)")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="(default: all)")
    arguments = parser.parse_intermixed_args()
    known = subprocess.check_output([arguments.build / "fuzz/fuzzer"], text=True).split()
    for target in set(arguments.targets) - set(known):
        parser.error(f"there is no target '{target}'. Give one of {', '.join(known)}.")

    state = arguments.state or arguments.build / "state"
    state.mkdir(parents=True, exist_ok=True)
    ledger = state / "runs.csv"
    if not ledger.exists():
        ledger.write_text(",".join(COLUMNS) + "\n", encoding="utf-8")
    print(f"{'target':<20}{'runs':>13}{'edges':>8}{'gained':>8}{'seconds':>9}{'on CPU':>9}")
    is_clean = True
    for target in arguments.targets or known:
        if arguments.seconds > 0:
            is_clean &= Fuzzer(arguments.build, state, target).fuzz(arguments.seconds, ledger)
        print_totals(target, ledger)
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
