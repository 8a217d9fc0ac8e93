"""Random requests for every kind of data that a store keeps. One seed gives the same ones."""

import json
import re
from dataclasses import dataclass, field
from random import Random
from typing import Any

from harness import RECORDING, SPANS, unpacked
from sending import JSON, SECOND, Field, message
from serving import Reply, Server
from stored_profiles import DAY, HOUR

RECORDED = 1798213987  # when the example began
START = RECORDED // HOUR * HOUR - 400 * DAY
LENGTH = 5 * HOUR
SERVICES = ["shop", "cart", "o'dd \"one\" \\"]
# They have no NUL, which a series' label can't hold, and are UTF-8, as a selector must be.
INSTANCES = ["a", "b", "it's\\", "é\t%"]
ODD = [b"it's", b'say "x"', b"back\\slash\\", b"nul\0after", b"nul\0other", b"\xff\xfe",
       b"\xff\xfd", b"');--", "é\n".encode()]
FUNCTIONS = [b"main", b"serve", b"parse", b"render", b"malloc", b"gc", *ODD]
ROUTES = [b"/a", b"/b", b"/c", *ODD]
SPAN_IDS = ["00000000000000ab", "ff000000000000cd"]
TYPES = [
    [("samples", "count"), ("cpu", "nanoseconds")],
    [("samples", "count"), ("cpu", "nanoseconds")],
    [("cpu", "microseconds")],
    [("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"),
     ("inuse_space", "bytes")],
    [("contentions", "count"), ("delay", "nanoseconds")],
    [("goroutine", "count")],
]
SCALES = {"count": 1, "bytes": 512, "microseconds": 10**4, "nanoseconds": 10**7}


@dataclass
class Upload:
    start: int
    path: str
    body: bytes
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)

    def send(self, server: Server) -> Reply:
        return server.post(self.path, self.body, self.headers, **self.query)


def moment(chance: Random) -> int:
    """Many lie at the edge of an hour, or together."""
    edge = START + chance.randrange(1, LENGTH // HOUR) * HOUR
    return chance.choice([START + chance.randrange(LENGTH), edge, edge + chance.randint(-20, 20)])


def as_file(chance: Random, start: int, body: bytes) -> Upload:
    labels = [f"instance={chance.choice(INSTANCES)}", f"version={1 + (start > START + 2 * HOUR)}"]
    return Upload(start, "/api/v1/upload", body,
                  {"service": chance.choice(SERVICES), "label": labels})


def pprof(chance: Random) -> Upload:
    strings = {b"": 0}

    def text(value: bytes) -> int:
        return strings.setdefault(value, len(strings))

    start = moment(chance)
    types = chance.choice(TYPES)
    kinds = [message((1, text(name.encode())), (2, text(unit.encode()))) for name, unit in types]
    fields: list[Field] = [*((1, kind) for kind in kinds), (9, start * SECOND),
                           (10, chance.choice([10, 10, 15, 60]) * SECOND), (11, kinds[-1]),
                           (12, SCALES[types[-1][1]])]
    for _ in range(chance.randint(1, 25)):
        labels = [message((1, text(b"route")), (2, text(chance.choice(ROUTES)))),
                  message((1, text(chance.choice(ODD))), (2, text(b"odd key"))),
                  message((1, text(b"span_id")), (2, text(chance.choice(SPAN_IDS).encode()))),
                  message((1, text(b"size")), (3, chance.choice([16, 64])), (4, text(b"bytes")))]
        places = chance.choices(range(1, 2 * len(FUNCTIONS) + 1), k=chance.randint(1, 4))
        count = chance.randint(0, 9)
        fields.append((2, message(*((1, place) for place in places),
                                  *((2, count * SCALES[unit]) for _, unit in types),
                                  *((3, each) for each in chance.sample(labels, count % 3)))))
    for number, name in enumerate(FUNCTIONS, 1):
        fields.append((5, message((1, number), (2, text(name)), (4, text(name[:2] + b".c")))))
        for line in 0, 1:
            fields.append((4, message((1, 2 * number - line),
                                      (4, message((1, number), (2, 10 + line))))))
    return as_file(chance, start, message(*fields, *((6, string) for string in strings)))


def stack(chance: Random) -> list[bytes]:
    names = [name for name in FUNCTIONS if not re.search(b"[;\n\0]", name)]
    return chance.choices(names, k=chance.randint(1, 4))


def folded(chance: Random) -> Upload:
    start = moment(chance)
    body = b"".join(b"%s %d\n" % (b";".join(stack(chance)), chance.randint(1, 50))
                    for _ in range(chance.randint(0, 12)))
    name = f"{chance.choice(SERVICES[:2])}.{chance.choice(['cpu', 'wall', 'inuse_space'])}"
    return Upload(start, "/ingest", body, {"name": f"{name}{{zone={chance.choice('xy')}}}",
                                           "from": start, "until": start + 10})


def timed(chance: Random) -> Upload:
    """As `perf script` prints samples. Some share a time."""
    start = moment(chance)
    body = b"# reference time: x = %d.000000 (TOD) = 100.000000000 (monotonic)\n" % start
    for tick in sorted(chance.choices(range(3000), k=chance.randint(2, 150))):
        thread = chance.randint(7, 9)
        body += b"work%d 7/%d %d.%02d0000000: 10000000 cpu-clock:\n" % (
            thread, thread, 100 + tick // 100, tick % 100)
        body += b"".join(b"\t10 %s+0x1 (/bin/work)\n" % name for name in stack(chance)) + b"\n"
    return as_file(chance, start, body)


def spans(chance: Random) -> Upload:
    """Requests, of which some have their caller in another service."""
    start = moment(chance)
    served: list[Any] = []
    calls: list[Any] = []
    for _ in range(chance.randint(1, 30)):
        began = start * SECOND + chance.randrange(200) * SECOND // 10
        ended = began + chance.choice([0, 10**6, 10**8, 3 * SECOND])
        call = {"traceId": chance.randbytes(16).hex(), "spanId": chance.randbytes(8).hex(),
                "kind": 3, "name": "GET", "startTimeUnixNano": began - 10**6,
                "endTimeUnixNano": ended + 10**6}
        calls += [call] * chance.randint(0, 1)
        served.append({**call, "spanId": chance.randbytes(8).hex(), "parentSpanId": call["spanId"],
                       "kind": 2, "name": chance.choice(ROUTES).decode(errors="replace"),
                       "startTimeUnixNano": began, "endTimeUnixNano": ended})
    own = {"service.name": chance.choice(SERVICES), "service.instance.id": chance.choice(INSTANCES)}
    body = {"resourceSpans": [
        {"resource": {"attributes": [{"key": key, "value": {"stringValue": value}}
                                     for key, value in resource.items()]},
         "scopeSpans": [{"spans": found}]}
        for resource, found in ((own, served), ({"service.name": "edge"}, calls))]}
    return Upload(start, "/v1/traces", json.dumps(body).encode(), headers=JSON)


def recording(start: int, service: str, instance: str, seconds: int = 5) -> list[Upload]:
    """The example's first seconds, with its spans and those of its callers."""
    shift = start - RECORDED
    perf = unpacked(RECORDING).replace("= 1798213986.", f"= {1798213986 + shift}.")
    perf = perf[:perf.rindex("\n", 0, perf.index(f" {1467 + seconds}.")) + 1]
    uploads = [Upload(start, "/api/v1/upload", perf.encode(),
                      {"service": service, "label": f"instance={instance}"})]
    for line in unpacked(SPANS).replace('"shop"', json.dumps(service)).splitlines():
        line = re.sub(r'(?<=UnixNano":")\d{10}', lambda found: str(int(found[0]) + shift), line)
        line = re.sub(r'(?<=traceId":")\w{8}', f"{start:08x}", line)
        request = json.loads(line)
        for resource in request["resourceSpans"]:
            for scope in resource["scopeSpans"]:
                scope["spans"] = [span for span in scope["spans"]
                                  if int(span["endTimeUnixNano"]) < (start + seconds) * SECOND]
        uploads.append(Upload(start, "/v1/traces", json.dumps(request).encode(), headers=JSON))
    return uploads


def random_uploads(chance: Random) -> list[Upload]:
    makers = [pprof] * 90 + [folded] * 25 + [timed] * 15 + [spans] * 15
    uploads = [make(chance) for make in makers]
    uploads += recording(START + HOUR - 2, "recorded", "a")
    uploads += recording(moment(chance), "recorded", "b")
    uploads += chance.sample(uploads, 15)
    chance.shuffle(uploads)
    return uploads
