"""Small profiles and spans with known contents, for tests that fill a server."""

import json
from typing import Any, Iterable

from sending import SECOND, message
from serving import Server

PERIOD = 10**7
HOUR = 3600
DAY = 24 * HOUR
START = 20000 * DAY  # a midnight

# Frames from the root, as in "main;work", and perhaps a label after a space: "main thread=a".
Stacks = dict[str, int]


def pprof(stacks: Stacks, start: int, seconds: int = 10, heap: bool = False) -> bytes:
    """Values are counts of 10 ms samples, or with `heap` bytes in use."""
    strings = {"": 0}
    functions: dict[str, int] = {}

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    types = [("inuse_space", "bytes")] if heap else [("samples", "count"), ("cpu", "nanoseconds")]
    kinds = [message((1, text(name)), (2, text(unit))) for name, unit in types]
    body = message(*((1, kind) for kind in kinds), (9, start * SECOND), (10, seconds * SECOND),
                   (11, kinds[-1]), (12, PERIOD))
    for line, value in stacks.items():
        stack, _, label = line.partition(" ")
        places = [functions.setdefault(name, len(functions) + 1) for name in stack.split(";")]
        sample = message(*((1, place) for place in reversed(places)),
                         *((2, each) for each in [value, value * PERIOD][:len(types)]))
        if label:
            key, _, name = label.partition("=")
            sample += message((3, message((1, text(key)), (2, text(name)))))
        body += message((2, sample))
    for name, place in functions.items():
        body += message((4, message((1, place), (4, message((1, place))))),
                        (5, message((1, place), (2, text(name)), (4, text(f"{name[0]}.c")))))
    return body + message(*((6, string.encode()) for string in strings))


def spans(service: str, starts: Iterable[float], kind: int = 2) -> bytes:
    """Spans of 1 ms, by default of the kind SERVER."""
    times = [int(start) * SECOND + int(start % 1 * SECOND) for start in starts]
    return json.dumps({"resourceSpans": [{
        "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]},
        "scopeSpans": [{"spans": [
            {"traceId": f"{time:032x}", "spanId": f"{time + kind:016x}", "kind": kind,
             "name": "GET /", "startTimeUnixNano": str(time), "endTimeUnixNano": str(time + 10**6)}
            for time in times]}]}]}).encode()


def upload(server: Server, body: bytes, service: str, **labels: Any) -> None:
    reply = server.post("/api/v1/upload", body, service=service,
                        label=[f"{name}={value}" for name, value in labels.items()])
    assert reply.status == 200, reply.text
