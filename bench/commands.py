"""Finds and runs the programs that a bench measures."""
import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def parser_with_binary(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=lambda text: Path(text).resolve(),
                        default=ROOT / "build/corecast",
                        help="the corecast to measure (build/corecast)")
    return parser


def output_of(*words: Any, **options: Any) -> str:
    """Runs a command, and gives its stdout. A failure ends the bench, with what it said."""
    options.setdefault("stderr", subprocess.PIPE)
    result = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, text=True,
                            errors="replace", **options)
    if result.returncode != 0:
        sys.exit(f"error: {words[0]} failed:\n{result.stderr or result.stdout}")
    return str(result.stdout)
