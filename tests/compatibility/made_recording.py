"""A recording with what the example lacks: a host, a runtime, a quota and samples with spans.

It is written as docs/reference/file-format.md says, so it is the same on every machine.
"""

import ctypes
import struct
from typing import Iterable

from sending import SECOND, varint
from stored_profiles import START

SECONDS = 6
MS = SECOND // 1000
TEXT, FRAMES, CALLS, STACKS, INSTANCE, STRETCHES, THREADS, SAMPLES, EVENTS = range(1, 10)
READINGS, RESOURCES, SPANS = 11, 12, 13
SWITCH_IN, BLOCK = 0, 1
SERVER = 2
PID = 7
THREAD_NAMES = ["handler", "GC Thread#0", "G1 Conc#0"]
STRINGS = ["host", "jvm", "GET /", "main", "[unknown]", "libjvm.so", *THREAD_NAMES]


def string(text: str) -> int:
    return STRINGS.index(text) + 1


def section(tag: int, rows: list[tuple[int, ...]]) -> bytes:
    columns = (b"".join(map(varint, column)) for column in zip(*rows))
    return varint(2 * tag) + varint(len(rows)) + b"".join(
        varint(2 * number) + b"\0" + varint(len(column)) + column
        for number, column in enumerate(columns, 1)) + b"\0"


def only_segment(sections: Iterable[bytes]) -> bytes:
    """The zstd frame has one raw block. The checksums come from corecast's own library."""
    body = b"".join(sections)
    packed = b"\x28\xb5\x2f\xfd\0\x38" + (len(body) << 3 | 1).to_bytes(3, "little") + body
    xxhash = ctypes.CDLL("libxxhash.so.0")
    xxhash.XXH3_64bits.restype = ctypes.c_uint64
    header = b"\x89CCAST\r\n" + struct.pack(
        "<HHIIIQ", 1, 1, 0, len(packed), len(body),
        xxhash.XXH3_64bits(packed, ctypes.c_size_t(len(packed))))
    return header + struct.pack("<i", xxhash.XXH32(header, ctypes.c_size_t(32), 0)) + packed


def jvm_recording() -> bytes:
    """G1 with 2 cores of 4. A request takes 2 ms of every 20, and a pause 4 ms of every 500."""
    start, end = START * SECOND, (START + SECONDS) * SECOND
    requests = range(start + MS, end, 20 * MS)
    # Each has a time, a thread, a length and a span.
    runs = [(time, 0, 2 * MS, number) for number, time in enumerate(requests, 1)]
    runs += [(time + thread * 5 * MS, thread, 4 * MS, 0)
             for time in requests[::25] for thread in (1, 2)]
    runs.sort()
    periods = range(10 * SECONDS + 1)
    tables: dict[int, list[tuple[int, ...]]] = {
        TEXT: [(byte,) for byte in "".join(f"{text}\0" for text in STRINGS).encode()],
        FRAMES: [(string("main"), 0, 0), (string("[unknown]"), 0, string("libjvm.so"))],
        CALLS: [(1,), (2,)],
        STACKS: [(0, 1), (1, 1)],
        INSTANCE: [(0, string("host"), 4, 1)],
        STRETCHES: [(start, end - start)],
        THREADS: [(number + 1, PID, PID + number, PID + number, string(name))
                  for number, name in enumerate(THREAD_NAMES)],
        SAMPLES: [(time + MS, thread, 2 if thread else 1, length, span)
                  for time, thread, length, span in runs],
        EVENTS: [event for time, thread, length, _ in runs
                 for event in ((time, SWITCH_IN, thread), (time + length, BLOCK, thread))],
        READINGS: [(start + period * 100 * MS, 200 * MS, 100 * MS, 4, period * 11 * MS, period,
                    period // 30, period // 30 * MS) for period in periods],
        RESOURCES: [(string("jvm"), string("host"), 0, PID)],
        SPANS: [(time, length, 1, span, span, 0, string("GET /"), SERVER, 0, PID)
                for time, _, length, span in runs if span]}
    return only_segment(section(tag, rows) for tag, rows in tables.items())
