"""Asks corecast for a case's forecasts, and compares them with what was measured."""
import json
import math
import statistics
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .measurement import Figures, median_figures
from .recording import CORECAST_FILE, PERF_FILE

STATISTICS = ("mean_ms", "p95_ms", "p99_ms")
# Added to both sides of a ratio, so that differences too small to matter count for little.
FLOOR_MS = 1
UNSAFE_RATIO = 1.5


def _ratios(real: Figures, expected: Figures) -> list[float]:
    """Of every statistic in every group."""
    return [(real[group][name] + FLOOR_MS) / (expected[group][name] + FLOOR_MS)
            for group in real for name in STATISTICS]


def _errors(ratios: list[float]) -> list[float]:
    return sorted(100 * (max(ratio, 1 / ratio) - 1) for ratio in ratios)


def _closeness(ratios: list[float]) -> dict[str, float]:
    errors = _errors(ratios)
    return {
        "median": statistics.median(errors),
        "p90": errors[math.ceil(0.9 * len(errors)) - 1],
        "unsafe": 100 * statistics.fmean(ratio > UNSAFE_RATIO for ratio in ratios),
    }


@dataclass
class Tally:
    ratios: list[float] = field(default_factory=list)  # Measured over forecast.
    repeat_ratios: list[float] = field(default_factory=list)  # The other runs over each one.
    throttling_errors: list[float] = field(default_factory=list)  # In points.
    covered: list[bool] = field(default_factory=list)

    def extend(self, other: "Tally") -> None:
        self.ratios += other.ratios
        self.repeat_ratios += other.repeat_ratios
        self.throttling_errors += other.throttling_errors
        self.covered += other.covered

    def add(self, candidate: dict[str, Any], measured: dict[str, Any]) -> None:
        forecasts = {endpoint["name"]: endpoint["latency"] for endpoint in candidate["endpoints"]}
        forecasts["*"] = candidate["latency"]
        self.ratios += _ratios(measured["latency"], forecasts)
        runs = [run["latency"] for run in measured["runs"]]
        for index, run in enumerate(runs):
            if others := runs[:index] + runs[index + 1:]:
                self.repeat_ratios += _ratios(median_figures(others), run)
        for group, real in measured["latency"].items():
            forecast = forecasts[group]
            self.covered.append(forecast["p99_low_ms"] <= real["p99_ms"] <= forecast["p99_high_ms"])
        if measured["limit"] == "quota":
            difference = 100 * candidate["throttled_share"] - measured["throttled_periods_pct"]
            self.throttling_errors.append(abs(difference))

    def figures(self) -> dict[str, float]:
        return {
            **_closeness(self.ratios),
            "throttling": statistics.fmean(self.throttling_errors or [math.nan]),
            "coverage": 100 * statistics.fmean(self.covered),
            "repeat": self.repeat_figures().get("median", math.nan),
        }

    def repeat_figures(self) -> dict[str, float]:
        """As if each real run were a forecast of the others. Empty with one run at each limit."""
        return _closeness(self.repeat_ratios) if self.repeat_ratios else {}


def score_case(binary: str, folder: Path) -> Tally:
    truth = json.loads((folder / "truth.json").read_text())
    is_ours = (folder / CORECAST_FILE).exists()
    command = [binary, "forecast", str(folder / (CORECAST_FILE if is_ours else PERF_FILE)),
               "--spans", str(folder / "spans.json.gz"), "--json"]
    # Our own recording carries the limit that was in force.
    if "quota" in truth["recorded"] and not is_ours:
        command += ["--recorded-quota", str(truth["recorded"]["quota"])]
    if truth.get("restart"):
        command.append("--restart")

    # One call covers all sizes that share a kind of limit and a level of traffic.
    calls: dict[tuple[str, float], dict[float, Any]] = defaultdict(dict)
    for measured in truth["limits"]:
        calls[measured["limit"], measured.get("traffic", 1)][measured["cores"]] = measured

    tally = Tally()
    for (kind, traffic), by_cores in calls.items():
        options = ["--cores", ",".join(map(str, by_cores)), "--limit-kind", kind]
        if traffic != 1:
            options += ["--traffic", str(traffic)]
        answer = subprocess.run(command + options, capture_output=True, text=True)
        if answer.returncode != 0:
            raise ChildProcessError(f"exit {answer.returncode}: {answer.stderr.strip()}")
        candidates = {entry["cores"]: entry for entry in json.loads(answer.stdout)["candidates"]}
        for cores, measured in by_cores.items():
            tally.add(candidates[cores], measured)
    return tally
