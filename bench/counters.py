"""Reads what the kernel has counted of a process."""
import resource
from pathlib import Path


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """Of 1,000,000 bytes. The field VmHWM is the peak."""
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def threads_cpu_seconds(pid: int) -> float:
    """To the nanosecond, but without the threads that have ended."""
    files = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def children_cpu_seconds() -> float:
    """Of all those that this process has waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
