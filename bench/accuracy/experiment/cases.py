"""The services, their loads and the limits that each is measured under."""
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Limit:
    kind: Literal["quota", "cpuset"]
    cores: float
    traffic: float = 1


@dataclass(frozen=True)
class Load:
    """The options of shop-load, which explains them."""
    seed: int
    rate: float
    burst_factor: float
    burst_ms: float = 200
    gap_ms: float = 1500
    orders_share: float = 0.4
    report_share: float = 0.2
    spread: float = 0.5


@dataclass(frozen=True)
class Case:
    runtime: str
    arguments: str
    load: Load
    limits: tuple[Limit, ...] = (Limit("quota", 0.7), Limit("quota", 0.5), Limit("cpuset", 1))
    recorded_under: Limit | None = None
    warm_up_seconds: float = 1
    warm_ups: int = 1  # Each opens and closes its connections, as a run does.
    # Before its warm-up it gets PRIMING, or its compiler would still be at work in the first runs.
    primed: bool = False
    # A thread or process serves one request and ends: often too soon to be sampled.
    short_lived: bool = False
    # Each limit gets a new process, which starts under it.
    restarts: bool = False


# Many cheap requests, since the JVM compiles a method for good only after 5,000 to 15,000 calls.
# Each round opens and closes its connections, which makes it compile some of them again.
PRIMING = Load(seed=20, rate=3000, burst_factor=1, orders_share=0.02, report_share=0.002)
PRIMING_ROUNDS = 3
PRIMING_SECONDS = 2

CASES = {
    "pool": Case(
        "c", "--mode pool --workers 4 --orders-ms 2 --report-ms 14 --waits 1 --wait-ms 12",
        Load(seed=1, rate=50, burst_factor=6)),
    "python-threads": Case(
        "python", "",
        Load(seed=2, rate=42, burst_factor=4, burst_ms=300, gap_ms=1600, spread=0.4)),
    "mutex": Case(
        "c", "--mode mutex --orders-ms 4 --report-ms 12 --waits 2 --wait-ms 4",
        Load(seed=3, rate=45, burst_factor=7, burst_ms=140, gap_ms=1100, orders_share=0.45)),
    "fan-out": Case(
        "c", "--mode fan-out --workers 4 --orders-ms 1.5 --report-ms 30 --wait-ms 18",
        Load(seed=4, rate=45, burst_factor=4, burst_ms=350, gap_ms=2000, report_share=0.14,
             spread=0.35)),
    "limited": Case(
        "c", "--mode thread-per-connection --orders-ms 3 --report-ms 11 --wait-ms 15",
        Load(seed=5, rate=50, burst_factor=6, burst_ms=180, gap_ms=1400, report_share=0.25),
        limits=(Limit("quota", 1), Limit("quota", 0.45), Limit("quota", 2)),
        recorded_under=Limit("quota", 0.6)),
    "traffic": Case(
        "c", "--mode thread-per-connection --orders-ms 2.5 --report-ms 9 --waits 2 --wait-ms 6",
        Load(seed=6, rate=55, burst_factor=5, burst_ms=220, gap_ms=1300, report_share=0.25),
        limits=(Limit("quota", 1, 1.5), Limit("quota", 0.7, 1.5), Limit("cpuset", 1, 1.5))),
    "process-per-request": Case(
        "c", "--mode process-per-request --orders-ms 3 --report-ms 16 --wait-ms 8",
        Load(seed=7, rate=36, burst_factor=8, burst_ms=120, gap_ms=1200, spread=0.7),
        short_lived=True),
    "java-pauses": Case(
        "java", "",
        Load(seed=8, rate=50, burst_factor=5, burst_ms=250, gap_ms=1800), warm_up_seconds=25),
    "go-fan-out": Case(
        "go", "",
        Load(seed=9, rate=52, burst_factor=6, burst_ms=150, gap_ms=1300, orders_share=0.35,
             report_share=0.18)),
    "node-waits": Case(
        "node", "",
        Load(seed=10, rate=48, burst_factor=4, burst_ms=280, gap_ms=1500, orders_share=0.5,
             spread=0.6), warm_up_seconds=4),
    "thread-per-request": Case(
        "c", "--mode thread-per-request --orders-ms 2 --report-ms 15 --waits 1 --wait-ms 25",
        Load(seed=11, rate=85, burst_factor=1, orders_share=0.3, report_share=0.22, spread=0.8),
        short_lived=True),
    "postgresql": Case(
        "postgresql", "",
        Load(seed=14, rate=48, burst_factor=5, burst_ms=220, gap_ms=1400)),
    "nginx": Case(
        "nginx", "",
        Load(seed=15, rate=55, burst_factor=5, burst_ms=200, gap_ms=1300, report_share=0.25)),
    "redis": Case(
        "redis", "",
        Load(seed=16, rate=55, burst_factor=4, burst_ms=260, gap_ms=1500, spread=0.4)),
}

# A fixed speed, in rounds a millisecond, so that every start does the same work.
ROUNDS = "600000"
# Above the one-core cliff, below it, and with one CPU.
RESTART_LIMITS = (Limit("quota", 1.1), Limit("quota", 0.7), Limit("cpuset", 1))

RESTART_CASES = {
    "dotnet-restart": Case(
        "dotnet", ROUNDS, Load(seed=17, rate=50, burst_factor=5, burst_ms=220, gap_ms=1400),
        RESTART_LIMITS, warm_up_seconds=3, warm_ups=3, restarts=True),
    "java-restart": Case(
        "java-defaults", ROUNDS, Load(seed=18, rate=50, burst_factor=5, burst_ms=250, gap_ms=1500),
        RESTART_LIMITS, warm_up_seconds=2, primed=True, restarts=True),
    "go-restart": Case(
        "go-1.25", ROUNDS, Load(seed=19, rate=50, burst_factor=5, burst_ms=180, gap_ms=1300),
        RESTART_LIMITS, restarts=True),
}

# These run only when named.
EXTRA_CASES = {
    "loop": Case(
        "c", "--mode loop --orders-ms 3 --report-ms 10 --waits 2 --wait-ms 7",
        Load(seed=12, rate=55, burst_factor=5)),
    "example": Case(
        "c", "--mode thread-per-connection --orders-ms 2 --report-ms 11 --wait-ms 10",
        Load(seed=13, rate=50, burst_factor=6), limits=()),
}
