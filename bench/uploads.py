"""Makes uploads for the stores' benches out of real recordings. It needs root, Go and Node."""
import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from commands import ROOT, output_of

sys.path.insert(0, str(ROOT / "tests/e2e"))
from harness import BINARY  # noqa: E402

SHOPS = ROOT / "bench/accuracy/services"
INTERVAL = 10  # seconds, of one upload
HOUR = 3600 // INTERVAL  # uploads
START = 1_700_002_800  # of the first piece
AGENT_SAMPLES = 95  # of one upload: half a core at 19 Hz
RECORDED = 36_000  # samples of each service, which is an hour's and some to spare


def start(stack: ExitStack, *words: Any, **options: Any) -> "subprocess.Popen[str]":
    process = stack.enter_context(subprocess.Popen(words, text=True, **options))
    stack.callback(process.kill)
    return process


def record(name: str, words: list[Any], folder: Path) -> None:
    """Into FOLDER/NAME/, a few seconds at a time, until there are enough samples."""
    (folder / name).mkdir()
    with ExitStack() as stack:
        service = start(stack, *words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                        cwd=folder)
        if name != "formatter":
            assert service.stdout
            start(stack, BINARY.parent / "examples/shop-load", "--port",
                  service.stdout.readline().strip(), "--rate", "150", "--seconds", "600",
                  stdout=subprocess.DEVNULL)
        samples = 0
        while samples < RECORDED:
            samples += json.loads(output_of(
                BINARY, "record", "--json", "--no-scheduler", "-F", "4999", "--duration", "5",
                "-p", service.pid, "-o", folder / name / f"{samples}.corecast"))["samples"]


def record_services(folder: Path) -> list[str]:
    for source in (SHOPS / "shop.go", ROOT / "bench/workloads/cpu_profiles.go",
                   ROOT / "bench/workloads/post_files.go"):
        output_of("go", "build", "-o", source.stem, source, cwd=folder)
    sources = Path(output_of("go", "env", "GOROOT").strip()) / "src"
    services: dict[str, list[Any]] = {
        "c": [BINARY.parent / "examples/shop", "--mode", "pool"],
        "go": ["./shop"],
        "node": ["node", "--perf-basic-prof", SHOPS / "shop.js"],
        "python": [sys.executable, SHOPS / "shop.py"],
        "formatter": ["./cpu_profiles", sources, ".", "1200"]}
    for name, words in services.items():
        if not (folder / name).exists():
            record(name, words, folder)
    return list(services)


def redraw(kind: str, recordings: Path, uploads: int, samples: int) -> list[Path]:
    folder = recordings.with_suffix("." + kind)
    if not folder.exists():
        folder.mkdir()
        output_of(BINARY.parent / "bench/workloads/redraw", kind, folder, uploads, samples,
                  *sorted(recordings.iterdir()))
    return [folder / str(index) for index in range(uploads)]


def post(port: int, clients: int, folder: Path, requests: list[tuple[str, Path]]) -> float:
    """Each request is a target and a body. Returns how many seconds they took."""
    return float(output_of(folder / "post_files", f"127.0.0.1:{port}", clients,
                           input="".join(f"{target} {path}\n" for target, path in requests)))
