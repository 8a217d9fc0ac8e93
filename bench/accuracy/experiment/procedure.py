"""One case from start to finish: warm up, record, resize, measure and write."""
import fcntl
import gzip
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from . import programs, recording, servers
from .cases import PRIMING, PRIMING_ROUNDS, PRIMING_SECONDS, Case, Limit
from .cgroup import Cgroup
from .measurement import Figures, Run, load_command, measure, median_figures

PAUSE_SECONDS = 1
WAKE_LATENCY = Path("/dev/cpu_dma_latency")


@dataclass(frozen=True)
class Settings:
    output: Path
    build: Path
    lock: Path | None
    seconds: float
    runs: int
    attempts: int
    tolerated_cores: float
    corecast: Path | None  # The recorder; None for perf.


@contextmanager
def _alone(lock: Path | None) -> Iterator[None]:
    """Holds the lock, then pauses to let its other users in."""
    with ExitStack() as stack:
        if lock:
            fcntl.flock(stack.enter_context(lock.open("a")), fcntl.LOCK_EX)
        yield
    if lock:
        time.sleep(PAUSE_SECONDS)


@contextmanager
def _awake() -> Iterator[None]:
    """Asks the kernel to keep idle CPUs polling, for as long as the file is open."""
    with ExitStack() as stack:
        if WAKE_LATENCY.exists():
            stack.enter_context(WAKE_LATENCY.open("wb", buffering=0)).write(bytes(4))
        yield


class Trial:
    """A service that is running, with the means to load and resize it."""

    def __init__(self, name: str, settings: Settings, cgroup: Cgroup, load: list[str]) -> None:
        self.name = name
        self.settings = settings
        self.cgroup = cgroup
        self.load = load

    def _until_undisturbed(self, label: str, attempt: Callable[[], Run]) -> Run:
        """Repeats a run during which the rest of the machine was busy. The last attempt stands."""
        settings = self.settings
        for _ in range(settings.attempts):
            with _alone(settings.lock), _awake():
                run = attempt()
            other_cores = run.figures["other_cpu_s"] / settings.seconds
            print(f"{self.name}, {label}: p99 {run.figures['latency']['*']['p99_ms']:.1f} ms, "
                  f"{run.figures['cpu_s'] / settings.seconds:.2f} cores, "
                  f"others {other_cores:.2f}", file=sys.stderr)
            if other_cores <= settings.tolerated_cores:
                break
        return run

    def record(self, limit: Limit | None) -> tuple[Run, tuple[str, bytes]]:
        data = self.settings.build / "recording.data"

        def attempt() -> Run:
            with recording.recording(self.settings.corecast, self.cgroup, data):
                return measure(self.load, self.cgroup, self.settings.seconds)

        self.cgroup.resize(limit)
        run = self._until_undisturbed("recording", attempt)
        if limit:
            run.figures["quota"] = limit.cores
        file = recording.as_file(self.settings.corecast, data)
        data.unlink()
        return run, file

    def resized(self, limit: Limit) -> Figures:
        def attempt() -> Run:
            return measure(self.load, self.cgroup, self.settings.seconds, limit.traffic)

        self.cgroup.resize(limit)
        runs = [self._until_undisturbed(f"{limit.kind} {limit.cores:g}", attempt).figures
                for _ in range(self.settings.runs)]
        traffic = {"traffic": limit.traffic} if limit.traffic != 1 else {}
        return {"limit": limit.kind, "cores": limit.cores, **traffic, **median_figures(runs),
                "runs": runs}


def _write(folder: Path, file: tuple[str, bytes], spans: bytes, truth: Figures) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (recording.CORECAST_FILE, recording.PERF_FILE):
        (folder / stale).unlink(missing_ok=True)
    name, content = file
    (folder / name).write_bytes(content)
    (folder / "spans.json.gz").write_bytes(gzip.compress(spans, mtime=0))
    (folder / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")


def _service(case: Case, cgroup: Cgroup, build: Path) -> AbstractContextManager[int]:
    if case.runtime in servers.SERVERS:
        return servers.running(case.runtime, cgroup, build)
    return programs.running(programs.build_service(case.runtime, build), case, cgroup)


def _prime(load: list[str], cgroup: Cgroup, limit: Limit | None) -> None:
    """The runtime has chosen its threads by now. The limit is lifted, or it would hold the compiler
    back, and this start would be colder than the recorded one."""
    cgroup.resize(None)
    for _ in range(PRIMING_ROUNDS):
        measure(load, cgroup, PRIMING_SECONDS)
    cgroup.resize(limit)


@contextmanager
def _started(name: str, case: Case, settings: Settings, limit: Limit | None) -> Iterator[Trial]:
    """A new process of the service, started and warmed up under the limit."""
    with ExitStack() as stack:
        cgroup = stack.enter_context(Cgroup(f"corecast-accuracy-{os.getpid()}"))
        cgroup.resize(limit)
        with _alone(settings.lock):
            generator = programs.build_generator(case.runtime, settings.build)
            port = stack.enter_context(_service(case, cgroup, settings.build))
            if case.primed:
                _prime(load_command(generator, replace(case, load=PRIMING), port), cgroup, limit)
            load = load_command(generator, case, port)
            for _ in range(case.warm_ups):
                measure(load, cgroup, case.warm_up_seconds, traffic=2)
        yield Trial(name, settings, cgroup, load)


def run_case(name: str, case: Case, settings: Settings) -> None:
    with _started(name, case, settings, None) as trial:
        recorded, file = trial.record(case.recorded_under)
        limits = [] if case.restarts else [trial.resized(limit) for limit in case.limits]
    for limit in case.limits if case.restarts else ():
        with _started(name, case, settings, limit) as trial:
            limits.append(trial.resized(limit))
    truth: Figures = {"recorded": recorded.figures, "limits": limits, "restart": case.restarts}
    if case.short_lived:
        truth["evidence"] = ["full", "server-spans", "sparse-spans"]
    _write(settings.output / name, file, recorded.spans, truth)
