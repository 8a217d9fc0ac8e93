"""Small inputs of each format, for tests that run the readers many times or past their limits."""

import gzip
import json
import shutil
import struct
import subprocess
import unittest
from pathlib import Path
from typing import Any, Callable

import request_sources
from harness import RECORDING, ROOT, SPANS, run, unpacked
from sending import SECOND, START, message, varint

PROGRAMS = ROOT / "tests/e2e/programs"
TOUR = ROOT / "examples/tour/cart-1-east.corecast"
NETTRACE_END = bytes(4)


def otlp_profile(start: int, count: int, service: str = "shop") -> Any:
    """As JSON has it: `count` samples of main, over five seconds."""
    profile = {"sampleType": {"typeStrindex": 1, "unitStrindex": 2},
               "periodType": {"typeStrindex": 3, "unitStrindex": 4}, "period": 10**7,
               "timeUnixNano": start * SECOND, "durationNano": 5 * SECOND,
               "samples": [{"stackIndex": 1, "values": [count]}]}
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]}
    return {"resourceProfiles": [{"resource": resource,
                                  "scopeProfiles": [{"profiles": [profile]}]}],
            "dictionary": {"stringTable": ["", "samples", "count", "cpu", "nanoseconds", "main"],
                           "functionTable": [{}, {"nameStrindex": 5}], "mappingTable": [{}],
                           "locationTable": [{}, {"lines": [{"functionIndex": 1}]}],
                           "stackTable": [{}, {"locationIndices": [1]}]}}


def otlp_spans(count: int) -> bytes:
    """As protobuf. The times are fixed64 fields 7 and 8."""
    spans = [message((1, b"t" * 16), (2, b"%8d" % number), (5, "GET /"), (6, 2)) +
             struct.pack("<BQBQ", 57, START * SECOND + number, 65, (START + 1) * SECOND)
             for number in range(count)]
    resource = message((1, message((1, "service.name"), (2, message((1, "shop"))))))
    return message((1, message((1, resource), (2, message(*((2, span) for span in spans))))))


def cpuprofile() -> Any:
    nodes = [{"id": number, "children": [number + 1] if number < 3 else [],
              "callFrame": {"functionName": name, "url": "shop.js", "lineNumber": number}}
             for number, name in enumerate(["(root)", "main", "work"], 1)]
    return {"nodes": nodes, "startTime": 0, "endTime": 4000, "samples": [2, 3, 3],
            "timeDeltas": [1000] * 3}


def nettrace_block(kind: int, body: bytes) -> bytes:
    return struct.pack("<I", kind << 24 | len(body)) + body


def nettrace_events(*events: tuple[int, bytes]) -> bytes:
    """Each is a type and a payload, a millisecond after the last."""
    return nettrace_block(2, struct.pack("<HH16x", 20, 1) + b"".join(
        b"\x8f" + b"".join(map(varint, [kind, 0, 1, 0, 1, 1, 1000, len(payload)])) + payload
        for kind, payload in events))


def nettrace_start() -> bytes:
    """Of version 6, with one thread and one stack. Type 1 is a sample, and 2 a method."""
    def event_type(kind: int, provider: bytes, number: int) -> bytes:
        row = bytes([kind, len(provider)]) + provider + varint(number) + bytes(5)
        return nettrace_block(3, struct.pack("<HH", 0, len(row)) + row)

    return (b"Nettrace" + struct.pack("<III", 0, 6, 0) +
            nettrace_block(1, struct.pack("<8HQQII", 2026, 3, 0, 1, 12, 0, 0, 0, 0, 10**6, 4, 0)) +
            nettrace_block(6, bytes([5, 0, 1, 2, 40, 3, 41])) +
            event_type(1, b"Microsoft-DotNETCore-SampleProfiler", 0) +
            event_type(2, b"Microsoft-Windows-DotNETRuntimeRundown", 144) +
            nettrace_block(5, struct.pack("<5I", 1, 1, 8, 0x210, 0x110)))


def nettrace() -> bytes:
    method = struct.pack("<QQQI8x", 0, 77, 0x100, 0x200) + "Shop\0Main\0()\0".encode("utf-16-le")
    events = nettrace_events(*[(1, struct.pack("<I", 2))] * 5, (2, method))
    return nettrace_start() + events + NETTRACE_END


def perf_text() -> bytes:
    return "".join(unpacked(RECORDING).splitlines(keepends=True)[:250]).encode()


def produce(folder: Path, *words: Any) -> bytes:
    """Runs a real producer, which writes the file `made`."""
    if not shutil.which(words[0]) or subprocess.run(words, cwd=folder, capture_output=True,
                                                    timeout=120).returncode != 0:
        raise unittest.SkipTest(f"{words[0]} can't record here")
    return (folder / "made").read_bytes()


def perf_data(folder: Path) -> bytes:
    return produce(folder, "perf", "record", "--no-bpf-event", "--no-buildid-cache", "-z", "-e",
                   "cpu-clock:u", "-o", "made", "--call-graph", "dwarf,512",
                   "sh", "-c", "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done")


def jfr(folder: Path) -> bytes:
    return produce(folder, "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
                   "-XX:StartFlightRecording=filename=made,settings=none,"
                   "+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=20ms,"
                   "+jdk.ActiveSetting#enabled=true", PROGRAMS / "Split.java", "0.1")


def converted(folder: Path, form: str) -> bytes:
    (folder / "source").write_bytes(perf_text())
    result = run("convert", "source", "--format", form, "-o", "made", cwd=folder)
    assert result.returncode == 0, result.stderr
    return (folder / "made").read_bytes()


def span_lines() -> str:
    return unpacked(SPANS).partition("\n")[0] + "\n"


def requests(writer: request_sources.Writer) -> bytes:
    return writer(request_sources.spans_of(span_lines())).encode()


# Each takes an empty folder to work in.
Maker = Callable[[Path], bytes]
PROFILES: dict[str, Maker] = {
    "corecast": lambda _: TOUR.read_bytes(),
    "perf-data": perf_data,
    "perf-script": lambda _: gzip.compress(perf_text()),
    "jfr": jfr,
    "nettrace": lambda _: nettrace(),
    "cpuprofile": lambda _: json.dumps(cpuprofile()).encode(),
    "otlp-json": lambda _: json.dumps(otlp_profile(START, 3)).encode(),
    "otlp": lambda folder: converted(folder, "otlp"),
    "pprof": lambda folder: converted(folder, "pprof"),
    "speedscope": lambda folder: converted(folder, "speedscope"),
    "folded": lambda folder: converted(folder, "folded"),
}
REQUESTS: dict[str, Maker] = {
    "otlp-spans": lambda _: otlp_spans(20),
    "otlp-spans-json": lambda _: span_lines().encode(),
    "jaeger": lambda _: requests(request_sources.jaeger),
    "zipkin": lambda _: requests(request_sources.zipkin),
    "access-log": lambda _: requests(request_sources.nginx),
    "access-log-json": lambda _: requests(request_sources.istio_json),
    "request-csv": lambda _: requests(request_sources.jmeter),
}
