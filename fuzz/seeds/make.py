#!/usr/bin/env python3
"""make.py BUILD: fills BUILD/seeds with a folder for each target. It imports from tests/e2e."""

import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable

import seed_files
import seed_phrases
import seed_process
import seed_requests
import seed_results
import seed_stores


class Field:
    """Where the seeds grow. It becomes BUILD/seeds only once it is whole."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.folder = scratch / "seeds"
        self.folder.mkdir()

    def sow_files(self, target: str, paths: Iterable[Path]) -> None:
        subprocess.run([self.build / "fuzz/sow", self.folder, target, *paths], check=True)

    def sow(self, target: str, seeds: Iterable[bytes]) -> None:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for number, seed in enumerate(seeds):
            (folder / str(number)).write_bytes(seed)
        self.sow_files(target, folder.iterdir())

    def smallest(self, target: str, count: int) -> list[bytes]:
        paths = sorted((self.folder / target).iterdir(), key=lambda path: path.stat().st_size)
        return [path.read_bytes() for path in paths[:count]]


def sow_packed(field: Field, files: list[Path]) -> None:
    """These skip `sow`, which would unpack them."""
    (field.folder / "unpacker").mkdir()
    text = b"main;serve;price 3\n" * 20
    packed = [gzip.compress(text), gzip.compress(text, 0), gzip.compress(text) * 2]
    packed += [content for path in files
               if (content := path.read_bytes()).startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd"))]
    # A segment's body is a zstd frame.
    packed += [path.read_bytes()[36:] for path in files if path.suffix == ".corecast"]
    for number, content in enumerate(packed):
        (field.folder / "unpacker" / str(number)).write_bytes(content)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        field = Field(build, Path(scratch))
        built = seed_files.from_tests(build, field.scratch / "built")
        real = seed_files.from_producers(field.scratch / "real")
        converted = seed_files.from_examples(field.scratch / "converted")
        field.sow_files("formats", built + real + converted)
        formats = [folder.name for folder in field.folder.iterdir()]
        samples = {target: field.smallest(target, 60)[::12] for target in formats}
        field.sow("detection", [seed for seeds in samples.values() for seed in seeds])
        field.sow_files("detection", converted)
        field.sow("protobuf", samples["pprof"] + samples["otlp-spans"])
        sow_packed(field, real + converted)
        for target, seeds in seed_phrases.collect().items():
            field.sow(target, seeds)
        for target, seeds in seed_process.collect(field.scratch / "programs").items():
            field.sow(target, seeds)
        for target, seeds in seed_results.collect(field.scratch / "results").items():
            field.sow(target, seeds)
        for target, seeds in seed_requests.collect(samples, converted).items():
            field.sow(target, seeds)
        field.sow_files("clickhouse-answer",
                        seed_stores.clickhouse(build, field.scratch / "replies"))
        shutil.rmtree(build / "seeds", ignore_errors=True)
        field.folder.rename(build / "seeds")


if __name__ == "__main__":
    main()
