"""For each row of docs/limits.md, how to go as far as a given number."""

import base64
import gzip
import json
import random
import struct
from dataclasses import dataclass
from time import time as now
from typing import Any, Callable, Iterable, Union

import limit_files
import small_files
from harness import RECORDING, SPANS
from sending import JSON, SECOND, START, message, multipart, varint
from serving import Reply, Server
from stored_profiles import DAY, HOUR, pprof


@dataclass
class File:
    """An argument that is written to a file. `size` pads it with zeroes, which take no disk."""
    content: Union[str, bytes]
    size: int = 0
    name: str = "input"


@dataclass
class Command:
    """`words` are corecast's arguments for a number, and `says` is a part of the refusal."""
    words: Callable[[int], Iterable[Any]]
    says: str
    is_large: bool = False


@dataclass
class Request:
    """`flags` are the server's."""
    send: Callable[[Server, int], Reply]
    says: str
    is_large: bool = False
    flags: tuple[str, ...] = ()


@dataclass
class Untried:
    """Nothing goes past the limit. docs/limits.md says why."""


@dataclass
class Elsewhere:
    """A test that goes past the limit, by its file under tests/."""
    file: str
    test: str


def top(make: Callable[[int], Union[str, bytes, File]], says: str, **more: Any) -> Command:
    def words(number: int) -> Iterable[Any]:
        made = make(number)
        return "top", made if isinstance(made, File) else File(made)
    return Command(words, says, **more)


def info(make: Callable[[int], File], says: str) -> Command:
    return Command(lambda number: ("info", make(number)), says)


def forecast(flag: str, value: Callable[[int], Any] = str) -> Command:
    return Command(lambda number: ("forecast", RECORDING, flag, value(number)), flag)


def listed(item: str, count: int) -> str:
    return (item + ",") * (count - 1) + item


def zstd_run(window: int, blocks: int) -> bytes:
    """Long lines of one letter, each of which packs 7,000 times."""
    def block(kind: int, size: int, content: bytes, is_last: bool = False) -> bytes:
        return (size << 3 | kind << 1 | is_last).to_bytes(3, "little") + content

    exponent = window.bit_length() - 1
    line = block(0, 5, b" 1\nb;") + block(1, 1 << 17, b"a")
    return (b"\x28\xb5\x2f\xfd\0" + bytes([exponent - 10 << 3 | (window > 1 << exponent)]) +
            block(0, 8, b"main 1\nb") + line * blocks + block(0, 3, b" 1\n", True))


SPANS_JSON = '{"resourceSpans":[],"more":%s}'
SPEEDSCOPE = ('{"$schema":"https://www.speedscope.app/file-format-schema.json",'
              '"shared":{"frames":[%s]},"profiles":[%s]}')
FRAME = '{"name":"f"}'
SAMPLED = '{"type":"sampled","unit":"%s","samples":[%s],"weights":[%s]}'
V8 = '{"nodes":[%s],"startTime":0,"endTime":9,"samples":[%s],"timeDeltas":[%s]}'
V8_NODE = '{"id":1,"callFrame":{"functionName":"f"}}'
PPROF = pprof({"main": 1}, START)
STARTING = message((9, START * SECOND))


def speedscope_item(item: str) -> str:
    return SPEEDSCOPE % (item, SAMPLED % ("none", "[0]", "1"))


def padded(template: str, size: int) -> str:
    return template % ('"' + "a" * (size - len(template)) + '"')


def pprof_of_types(count: int) -> bytes:
    return message(*((1, message((1, 2 + index), (2, 1))) for index in range(count)),
                   (2, message((2, b"\1" * count))), (6, ""), (6, "count"),
                   *((6, f"type{index}") for index in range(count)))


def otlp(*profiles: bytes) -> bytes:
    """Each profile is its samples, with the fields of OTLP 1.10. Stack 1 is main."""
    head = message((1, message((1, 1), (2, 2)))) + struct.pack("<BQ", 25, START * SECOND)
    dictionary = message((1, b""), (2, b""), (2, message((3, message((1, 1))))), (3, b""),
                         (3, message((1, 3))), (5, ""), (5, "samples"), (5, "count"), (5, "main"),
                         (7, b""), (7, message((1, b"\1"))))
    scope = b"".join(b"\x12" + varint(len(head) + len(each)) + head + each for each in profiles)
    return message((1, message((2, scope))), (2, dictionary))


def otlp_timed(count: int, start: int) -> bytes:
    times = struct.pack(f"<{count}Q", *range(start, start + count))
    return otlp(message((2, message((1, 1), (5, times)))))


def otlp_of_hosts(count: int) -> File:
    request = small_files.otlp_profile(START, 1)
    scopes = request["resourceProfiles"][0]["scopeProfiles"]
    scopes[0]["profiles"][0]["samples"][0]["timestampsUnixNano"] = [(START + 1) * SECOND]
    request["resourceProfiles"] = [
        {"resource": {"attributes": [{"key": "host.name", "value": {"stringValue": f"h{number}"}}]},
         "scopeProfiles": scopes} for number in range(count)]
    return File(json.dumps(request))


def perf_samples(*times: float, event: str = "cpu-clock") -> str:
    return "".join(f"shop 7/7 {time:.6f}: 1000000 {event}:\n\t 4011 work (/bin/shop)\n\n"
                   for time in times)


def perf_bursts(starts: Iterable[float]) -> str:
    """A thread that runs for 2 ms from each start."""
    return "".join(f"shop 7/7 {time:.6f}: PERF_RECORD_SWITCH IN\n" + perf_samples(time + 0.001) +
                   f"shop 7/7 {time + 0.002:.6f}: PERF_RECORD_SWITCH OUT\n" for time in starts)


def perf_switches(seconds: float) -> str:
    """A recording of that length."""
    return perf_bursts([1000, 1000 + seconds - 0.002])


def loops(depth: int, arrays: int) -> File:
    nest = "".join(f"for (int i{level} = 0; i{level} < 2; i{level}++)\n" for level in range(depth))
    names = [f"a{number}" for number in range(arrays)]
    return File(f"double {', '.join(name + '[2]' for name in names)};\nvoid f(void) {{\n{nest}"
                f"a0[i0] += {' + '.join(name + '[i0]' for name in names)};\n}}\n", name="kernel.c")


def kernel(body: str, before: str = "") -> File:
    loop = f"for (int i = 0; i < 9; i++) {{ {body} }}"
    return File(f"double a[9];\n{before}void f(void) {{ {loop} }}", name="kernel.c")


def calls(depth: int) -> File:
    return kernel(f"a[i] += g{depth}(i);", "static double g1(int i) { return a[i]; }\n" + "".join(
        f"static double g{level + 1}(int i) {{ return g{level}(i); }}\n"
        for level in range(1, depth)))


def versions(count: int) -> File:
    version = {"flops": 2, "seconds": 1, "cores": 1, "intensities": []}
    return File(json.dumps({"schema": 1, "versions": [{"name": f"v{number}", **version}
                                                      for number in range(count)]}))


def push(server: Server, *series: tuple[dict[str, str], bytes]) -> Reply:
    body = b"".join(message((1, message(*((1, message((1, name), (2, value)))
                                          for name, value in labels.items()),
                                        (2, message((1, profile))))))
                    for labels, profile in series)
    return server.post("/push.v1.PusherService/Push", body, {"Content-Type": "application/proto"})


def push_series(server: Server, service: str, count: int, profile: bytes = PPROF) -> Reply:
    return push(server, *(({"service_name": service, "instance": str(number)}, profile)
                          for number in range(count)))


def push_labels(server: Server, labels: dict[str, str]) -> Reply:
    return push(server, ({"service_name": "labels", "__name__": "process_cpu", **labels}, PPROF))


def upload(server: Server, service: str, body: Union[str, bytes], **query: Any) -> Reply:
    return server.post("/api/v1/upload", body, service=service, **query)


def ask(server: Server, route: str, service: str = "shop", seconds: int = 10,
        **query: Any) -> Reply:
    query = {"select": f'{{service_name="{service}"}}', "from_": START, **query}
    return server.get(f"/api/v1/{route}", to=query["from_"] + seconds, **query)


def asking(route: str, says: str, query: Callable[[int], dict[str, Any]]) -> Request:
    def send(server: Server, number: int) -> Reply:
        return after(upload(server, "shop", PPROF), ask(server, route, **query(number)))
    return Request(send, says)


def after(preparation: Reply, reply: Reply) -> Reply:
    assert preparation.status == 200, preparation.text
    return reply


def ask_as_grafana(server: Server, method: str, **fields: Any) -> Reply:
    request = {"profileTypeID": "process_cpu:cpu:nanoseconds:cpu:nanoseconds",
               "labelSelector": "{}", "start": START * 1000, "end": START * 1000 + 1000, **fields}
    return server.post(f"/querier.v1.QuerierService/{method}", json.dumps(request), JSON)


def select_series(server: Server, **fields: Any) -> Reply:
    return ask_as_grafana(server, "SelectSeries", step=1, **fields)


def export_timed(server: Server, count: int) -> Reply:
    fill(server, "timed", (otlp_timed(min(10**6, count - first), START * SECOND + first)
                           for first in range(0, count, 10**6)))
    return ask(server, "export", "timed", format="otlp")


def timeline_of_series(server: Server, count: int) -> Reply:
    for number in range(count):
        reply = upload(server, "threads", perf_switches(1), time=START, label=f"instance={number}")
        assert reply.status == 200, reply.text
    return ask(server, "timeline", "threads")


def timeline_of_items(server: Server, count: int) -> Reply:
    text = perf_samples(*(1000 + index / 10**5 for index in range(count)))
    return after(upload(server, "items", text, time=START), ask(server, "timeline", "items"))


def fill(server: Server, service: str, bodies: Iterable[bytes]) -> None:
    for body in bodies:
        reply = upload(server, service, body)
        assert reply.status == 200, reply.text


def at(profile: bytes, start: int) -> bytes:
    """Moves a pprof profile from START to a time in nanoseconds."""
    return profile.replace(STARTING, message((9, start)))


def push_profiles(server: Server, count: int) -> Reply:
    """A millisecond apart, and of two rates in turn."""
    profiles = [pprof({"main key=v": value}, START) for value in (2, 1)]
    labels = message((1, message((1, "service_name"), (2, "ranked"))))
    for first in range(0, count, 10**4):
        moved = (at(profiles[index % 2], START * SECOND + index * 10**6)
                 for index in range(first, min(first + 10**4, count)))
        samples = b"".join(message((2, message((1, profile)))) for profile in moved)
        reply = server.post("/push.v1.PusherService/Push", message((1, labels + samples)),
                            {"Content-Type": "application/proto"})
        assert reply.status == 200, reply.text
    return reply


def fill_with_spans(server: Server, seconds: int) -> None:
    """100,000 spans a second, in traces of 2,000."""
    def times(second: int) -> bytes:
        return struct.pack("<BQBQ", 57, second * SECOND, 65, second * SECOND + 1)

    def trace(number: int) -> bytes:
        moved = pattern.replace(times(START), times(START + number // 50))
        return moved.replace(b"t" * 16, b"%16d" % number)

    pattern = message((1, message((2, message(*(
        (2, message((1, b"t" * 16), (2, b"%8d" % number), (5, "GET /"), (6, 2)) + times(START))
        for number in range(2000)))))))
    fill(server, "shop", (b"".join(map(trace, range(50 * second, 50 * second + 50)))
                          for second in range(seconds)))


def diff_of_spans(server: Server, count: int) -> Reply:
    seconds = count // 10**5 + 1
    fill(server, "shop", (pprof({"main": 1}, start, seconds) for start in (START - seconds, START)))
    fill_with_spans(server, seconds)
    return ask(server, "diff", seconds=seconds, base_from=START - seconds, base_to=START,
               mode="request")


def history_of_stacks(server: Server, count: int) -> Reply:
    profile = pprof({f"f{number}": 1 for number in range(count // 400 + 1)}, START, 1)
    fill(server, "stacks", (at(profile, (START + step) * SECOND) for step in range(400)))
    return ask(server, "history", "stacks", 400, step="1s")


def read_samples(server: Server, **fields: Any) -> Reply:
    ever = {"start_ns": "0", "end_ns": str(2**62)}
    series = server.post("/api/v1/store/series", json.dumps(ever), JSON).json()["series"]
    request = {**ever, "series": [each["id"] for each in series], **fields}
    return server.post("/api/v1/store/samples", json.dumps(request), JSON)


def samples_of_names(server: Server, size: int) -> Reply:
    """Random names that are twice that size, as they pack a little."""
    names = random.Random(1)
    for _ in range(2 * size // (16 << 20)):
        lines = (base64.b64encode(names.randbytes(768)) + b" 1\n" for _ in range(16 << 10))
        reply = upload(server, "names", b"".join(lines), time=START)
        assert reply.status == 200, reply.text
    return read_samples(server)


def samples_of_labels(server: Server, count: int) -> Reply:
    """The same stacks in each profile, with a label of its own."""
    profile = pprof({f"f{number >> 7};g{number & 127} key=########": 1
                     for number in range(1 << 14)}, START)
    fill(server, "labels", (profile.replace(b"########", b"%8d" % number)
                            for number in range((count >> 14) + 1)))
    return read_samples(server, keep_all_labels=True)


def series_of_points(server: Server, count: int) -> Reply:
    profile = pprof({f"main key={number}": 1 for number in range(count // 400 + 1)}, START, 1)
    fill(server, "points", (at(profile, (START + step) * SECOND) for step in range(400)))
    return select_series(server, end=(START + 400) * 1000, groupBy=["key"])


TRIALS: dict[str, Union[Command, Request, Elsewhere, Untried]] = {
    "Line of text": top(lambda size: "main 1\n" + "a" * (size - 2) + " 1\n", "line is longer"),
    "Frames in a stack": top(lambda count: "main 1\n" + "f;" * (count - 1) + "f 1\n", "deeper"),
    "Bits in a sum": top(lambda bits: f"a {2**(bits - 2)}\nb {2**(bits - 2)}\n", "add up"),
    "Growth of gzip": top(lambda _: gzip.compress((b"a" * 9999 + b" 1\n") * 1000) * 8, "unpacks"),
    "Growth of zstd": top(lambda _: zstd_run(1 << 20, 1000), "unpacks"),
    "Window of zstd": top(lambda size: zstd_run(size, 1), "window"),
    "Pipe that is read twice":
        Elsewhere("e2e/test_limits.py", "test_a_pipe_is_not_copied_without_end"),

    "JSON document": info(lambda size: File(padded(SPANS_JSON, size)), "larger"),
    "Values in a JSON document":
        info(lambda count: File(SPANS_JSON % f"[{listed('0', count - 3)}]"), "values"),
    "Levels of a JSON document":
        info(lambda count: File(SPANS_JSON % ("[" * (count - 1) + "]" * (count - 1))), "deeper"),
    "Trace or span in an export from Jaeger or Zipkin": info(lambda size: File(
        '{"data":[%s]}' % padded('{"processes":{"serviceName":%s}}', size)), "one JSON value"),
    "Message of OTLP spans": info(
        lambda size: File(small_files.otlp_spans(2000) + b"\x0a" + varint(size), 2 * size), "over"),
    "Rows above the header of requests in CSV": info(
        lambda count: File("title\n" * count + f"endpoint,start,duration_ms\nGET /,{START},4\n"),
        "format"),

    "Profile or request, unpacked":
        top(lambda size: File(PPROF + b"\x32" + varint(size - len(PPROF) - 6), size), "larger",
            is_large=True),
    "Entries in a table, other than strings": top(
        lambda count: PPROF + message((5, b"\x08\x09")) * (count - 1), "entries", is_large=True),
    "Types in a profile": top(pprof_of_types, "types"),
    "Labels of a sample": top(lambda count: PPROF + message(
        (2, message((2, b"\1\1"), *[(3, message((1, 1), (2, 1)))] * count))), "labels"),
    "Inlined frames for each byte": Elsewhere("formats/pprof_test.c", "passing_a_limit_is_refused"),
    "Profiles in an OTLP request": top(
        lambda count: otlp(message((2, message((1, 1), (4, b"\1")))), *[b""] * (count - 1)),
        "profiles"),
    "Values of an OTLP sample":
        top(lambda count: otlp(message((2, message((1, 1), (4, b"\1" * count))))), "values"),
    "Hosts in a profile with times":
        Command(lambda count: ("forecast", otlp_of_hosts(count)), "hosts"),

    "Item of a JSON list, or a `head` tree":
        top(lambda size: speedscope_item(padded('{"name":%s}', size)), "one JSON value"),
    "Values in such an item": top(
        lambda count: speedscope_item('{"name":"f","more":[%s]}' % listed("0", count - 2)),
        "one JSON value"),
    "Levels of such an item": top(
        lambda count: speedscope_item('{"more":' + "[" * (count - 1) + "]" * (count - 1) + "}"),
        "one JSON value"),
    "Frames of all distinct stacks":
        Elsewhere("formats/cpuprofile_reader_test.c", "deep_trees_are_bounded"),
    "Samples or events of speedscope": top(
        lambda count: SPEEDSCOPE % (FRAME, SAMPLED % ("none", listed("[0]", count), "")),
        "samples or events", is_large=True),
    "Frames of speedscope":
        top(lambda count: speedscope_item(listed(FRAME, count)), "frames", is_large=True),
    "Profiles of speedscope": top(
        lambda count: SPEEDSCOPE % (FRAME, listed(SAMPLED % ("none", "", ""), count)),
        "profiles", is_large=True),
    "Unlike units of speedscope": top(lambda count: SPEEDSCOPE % (FRAME, ",".join(
        SAMPLED % (f"unit{number}", "[0]", "1") for number in range(count))), "units"),
    "Samples of V8":
        top(lambda count: V8 % (V8_NODE, listed("1", count), ""), "samples", is_large=True),
    "Nodes of V8": top(lambda count: V8 % (V8_NODE + "".join(
        f',{{"id":{number}}}' for number in range(2, count + 1)), "", ""), "nodes", is_large=True),
    "Samples of .NET": top(limit_files.nettrace_samples, "samples", is_large=True),
    "Methods, threads and stacks of .NET":
        top(lambda count: limit_files.nettrace_stacks(count - 4, 0), "stacks", is_large=True),
    "Names and stacks of .NET": top(
        lambda size: limit_files.nettrace_stacks(size >> 18, 1 << 18), "of those", is_large=True),
    "Block of .NET": top(lambda size: File(
        b"Nettrace\x14\0\0\0!FastSerialization.1" +
        b"\5\5\1" + struct.pack("<III5sB8HQQIIIIB", 4, 4, 5, b"Trace", 6, 2026, 3, 0, 1, 12, 0, 0,
                                0, 0, 10**6, 8, 40, 1, 10**6, 6) +
        b"\5\5\1" + struct.pack("<III10sBI", 2, 2, 10, b"EventBlock", 6, size), 2 * size), "block"),

    "Chunk of JFR": top(lambda size: File(
        b"FLR\0" + struct.pack(">HH7QI", 2, 1, size, 68, 68, START * SECOND, SECOND, 0, SECOND, 1)),
        "chunk is larger"),
    "Constants in a chunk of JFR":
        top(lambda count: limit_files.jfr(constants=count), "constants", is_large=True),
    "Types in a chunk of JFR": top(lambda count: limit_files.jfr(types=count), "past the limits"),
    "Fields in a chunk of JFR": top(lambda count: limit_files.jfr(2, count), "past the limits"),
    "Events of `perf.data`": top(limit_files.perf_events, "events"),
    "Modules of `perf.data`": top(limit_files.perf_modules, "modules", is_large=True),
    "Mappings of `perf.data`": top(limit_files.perf_mappings, "mappings", is_large=True),
    "Section of `perf.data`'s header": top(lambda size: File(
        b"PERFILE2" + struct.pack("<6Q", 104, size, 104, size, 104, 8), 2 * size), "section"),
    "Records of `perf.data` that wait to be ordered":
        Elsewhere("formats/perf_data_test.c", "ordering_holds_within_its_memory_without_rounds"),
    "Timelines in a `.corecast` file":
        Elsewhere("e2e/test_limits.py", "test_a_file_of_too_many_timelines_is_refused"),
    "Segment of a `.corecast` file": top(limit_files.segment_header, "larger"),
    "Weight of a `.corecast` file":
        Elsewhere("formats/corecast_damage_test.c", "a_small_file_cannot_ask_for_much_memory"),

    "Types in a comparison": Command(lambda count: (
        "diff", *(File(pprof_of_types(count), name=side) for side in ("base", "new"))), "types"),
    "Names of labels that `info` lists for a file":
        Elsewhere("e2e/test_limits.py", "test_info_lists_the_first_labels"),
    "Steps to match a pattern": Elsewhere("store/selector_test.c", "keeps_to_its_limits"),
    "Blocks of a flame graph as SVG":
        Elsewhere("e2e/test_flame.py", "test_picture_of_a_huge_profile_stays_small"),
    "Hours that a forecast replays":
        Command(lambda hours: ("forecast", File(perf_switches(hours * HOUR))), "covers"),
    "Days from a forecast's first record to its last":
        Command(lambda days: ("forecast", File(perf_switches(days * DAY))), "runs from"),
    "Windows of a forecast": Command(lambda count: (
        "forecast", File(perf_bursts(1000 + count / 2 * index / 400 for index in range(401))),
        "--window", "500ms"), "windows"),
    "Windows for each record": Elsewhere("forecast/limits_test.c", "windows_follow_the_data_too"),
    "Requests in a replay": Command(lambda count: (
        "forecast", File(perf_bursts(1000 + index / 250 for index in range(count // 5 + 100))),
        "--traffic", 5, "--cores", 1), "requests", is_large=True),
    "Requests in a replay, for each record":
        Elsewhere("forecast/limits_test.c", "a_long_run_without_spans_is_not_filled_with_millions"),
    "CPU seconds in a replay, for each record":
        Elsewhere("forecast/limits_test.c", "two_events_do_not_buy_hours_of_replay"),
    "Requests that more traffic adds, once it is over fivefold": Command(lambda count: (
        "forecast", File(perf_bursts(1000 + index / 4 for index in range((count + 79) // 80))),
        "--traffic", 81, "--cores", 1), "requests", is_large=True),
    "Endpoints of a forecast":
        Elsewhere("e2e/test_limits.py", "test_the_rarest_endpoints_count_as_one"),
    "Sizes in `--cores`":
        forecast("--cores", lambda count: ",".join(map(str, range(1, count + 1)))),
    "Cores of a size": forecast("--cores"),
    "`--traffic`": forecast("--traffic"),
    "`--replicas`": forecast("--replicas"),
    "`--callers`": forecast("--callers"),
    "`--recorded-cpus`": forecast("--recorded-cpus"),
    "`--price`": forecast("--price"),
    "Percent of `--autoscaler-target`": forecast("--autoscaler-target"),
    "Saved forecast, for `verify`": Command(
        lambda size: ("verify", File("{", size), RECORDING, "--spans", SPANS), "too large"),
    "Runtime's configuration":
        Command(lambda size: ("runtime", "explain", File("#" * size)), "is over"),
    "Settings in a configuration": Command(lambda count: ("runtime", "explain", File(
        "".join(f"GOMAXPROCS={number + 1}\n" for number in range(count)))), "settings"),
    "CPUs in a plan":
        Command(lambda count: ("runtime", "plan", "--runtime", "go", "--cpus", count), "--cpus"),
    "Topology in XML": Command(lambda size: (
        "runtime", "plan", "--runtime", "go", "--processes", 1, "--topology", File("<?xml", size)),
        "too large"),
    "C file for `expect`":
        Command(lambda size: ("expect", File(" " * size, name="kernel.c")), "larger"),
    "Depth of loops": Command(lambda depth: ("expect", loops(depth, 1)), "deep"),
    "Arrays in a loop nest": Command(lambda count: ("expect", loops(1, count)), "arrays"),
    "Accesses in a loop nest, as written": Command(lambda count: ("expect", kernel(
        "a[i] = 0;" * count)), "accesses"),
    "Depth of calls from a loop nest": Command(lambda depth: ("expect", calls(depth)), "calls go"),
    "Levels of a C function's syntax":
        Elsewhere("e2e/test_limits.py", "test_a_deep_expression_is_refused"),
    "Levels of `--cache`": Command(lambda count: (
        "expect", loops(1, 1), "--cache", ",".join(f"{2**level}M" for level in range(count))),
        "--cache"),
    "Ways of a cache":
        Command(lambda ways: ("expect", loops(1, 1), "--cache", f"1M:{ways}"), "--cache"),
    "`--runs` of `expect` and `scaling`":
        Command(lambda count: ("scaling", "--runs", count, "--", "true"), "--runs"),
    "Versions of a kernel, with `--beside`": Command(lambda count: (
        "expect", loops(1, 1), "--beside", versions(count - 1), "--", "true"), "versions"),
    "Bytes of saved roofs, for `--machine`":
        Command(lambda size: ("machine", "--machine", File("{", size)), "too large"),

    "`record -F`": Command(lambda hertz: ("record", "-F", hertz, "--", "true"), "10"),
    "Days of `record --duration`":
        Command(lambda days: ("record", "--duration", f"{days}d", "--", "true"), "365d"),
    "Frames unwound from a copied stack":
        Elsewhere("e2e/test_limits.py", "test_a_deep_stack_is_cut_with_a_warning"),
    "Functions in a JIT's map":
        Elsewhere("e2e/test_limits.py", "test_a_large_map_is_read_in_part_with_a_warning"),
    "Functions in a binary": Untried(),
    "Bytes in a native function's name":
        Elsewhere("e2e/test_limits.py", "test_a_long_symbol_is_cut"),
    "DWARF of all binaries, unpacked":
        Elsewhere("e2e/test_limits.py", "test_large_dwarf_is_read_only_if_asked_for"),
    "That DWARF, with `--debug-dir`": Untried(),
    "Body of spans for the recorder":
        Elsewhere("server/receiver_test.c", "sizes_are_capped_however_they_come"),
    "Spans that wait for the recorder's disk":
        Elsewhere("server/receiver_test.c", "a_stuck_disk_makes_senders_try_later"),
    "Requests that wait for `--otlp-forward`":
        Elsewhere("server/forwarding_test.c", "a_silent_collector_costs_no_spans"),
    "`agent -F`": Command(lambda hertz: ("agent", "-F", hertz), "from 1 to"),
    "Seconds of `agent --piece`":
        Command(lambda seconds: ("agent", "--piece", f"{seconds}s"), "--piece"),
    "`agent --label`": Command(lambda count: (
        "agent", "--list", *(f"--label=l{number}=v" for number in range(count))), "--label"),
    "Bytes in a label that the agent finds":
        Elsewhere("e2e/test_limits.py", "test_the_agent_cuts_a_long_label"),
    "Services of an agent": Untried(),
    "Agent's spool": Elsewhere("e2e/test_agent.py", "test_the_spool_keeps_to_its_cap"),
    "Pieces in memory while the agent's disk fails":
        Elsewhere("agent/backlog_test.c", "pieces_wait_in_memory_while_the_disk_fails"),

    "Body, packed or unpacked":
        Request(lambda server, size: upload(server, "shop", bytes(size)), "body"),
    "A request's samples in memory, or its events": Request(lambda server, size: upload(
        server, "rows", otlp_timed(size // 40, START * SECOND)), "samples take", is_large=True),
    "Parts of a multipart body": Request(lambda server, count: server.post(
        "/ingest?name=shop", *multipart(**{f"p{number}": b"x" for number in range(count)})),
        "parts"),
    "Profiles or series in a request":
        Request(lambda server, count: push_series(server, "batch", count), "profiles"),
    "Labels of a series": Request(lambda server, count: push_labels(
        server, {f"l{number}": "v" for number in range(count - 2)}), "labels"),
    "Bytes in a label's name":
        Request(lambda server, size: push_labels(server, {"n" * size: "v"}), "name"),
    "Bytes in a label's value":
        Request(lambda server, size: push_labels(server, {"n": "v" * size}), "longer"),
    "Names of samples' labels in a series": Request(lambda server, count: upload(
        server, "keys", pprof({f"main key{number}=v": 1 for number in range(count)}, START)),
        "names"),
    "Labels of a context in Pyroscope's JFR": Untried(),
    "Sets of host and types in a series": Request(lambda server, count: push(server, *(
        ({"service_name": "shapes", "__name__": "memory"},
         pprof({"main": 1}, START, heap=True).replace(b"inuse_space", b"type%07d" % number))
        for number in range(count))), "combinations"),
    "Series in a store": Elsewhere("e2e/test_serve.py", "test_the_series_limit_reaches_the_store"),
    "Hours ahead of the server's clock": Request(lambda server, hours: upload(
        server, "ahead", pprof({"main": 1}, int(now()) + hours * HOUR - 60)), "from now"),
    "Days that a profile covers": Request(lambda server, days: upload(
        server, "long", pprof({"main": 1}, START, days * DAY)), "days"),
    "Days of `--retention`": Command(lambda days: (
        "serve", "--listen", ":0", "--data", "/dev/null/none", "--retention", f"{days}d"),
        "--retention"),
    "`--scrape` targets": Command(lambda count: (
        "serve", "--listen", ":0", "--data", "/dev/null/none",
        *(f"--scrape=shop=http://shop{number}.invalid" for number in range(count))), "targets"),
    "Bytes in a server's token": Command(lambda size: (
        "serve", "--listen", "127.0.0.1:0", "--data", "/dev/null/none",
        "--read-token-file", File("t" * size)), "isn't a token"),
    "Bytes in a file of tokens or a password": Command(lambda size: (
        "serve", "--listen", "127.0.0.1:0", "--data", "/dev/null/none",
        "--read-token-file", File("token".ljust(size, "\n"))), "too large"),

    "URL and headers": Elsewhere("e2e/test_limits.py", "test_a_long_url_or_header_is_refused"),
    "Parameters of a request":
        asking("top", "parameters", lambda count: {"hide": ["x"] * (count - 3)}),
    "Terms of a selector":
        asking("top", "terms", lambda count: {"select": "{%s}" % listed('a!="b"', count)}),
    "Bytes in a selector": Elsewhere("store/selector_test.c", "keeps_to_its_limits"),
    "`max-nodes` of `flame`": asking("flame", "max-nodes", lambda count: {"max_nodes": count}),
    "`rows` of `series`": asking("series", "rows", lambda count: {"rows": count}),
    "Values of a label in `labels`":
        Elsewhere("e2e/test_limits.py", "test_labels_lists_the_first_values"),
    "Those of a label of samples, in one series":
        Elsewhere("e2e/test_limits.py", "test_labels_lists_the_first_values"),
    "Series in `info`": Request(lambda server, count: after(
        push_series(server, "many", count), ask(server, "info", "many")), "series match"),
    "Seconds of timelines in `info`":
        Elsewhere("e2e/test_limits.py", "test_info_leaves_out_long_timelines"),
    "Spans in `info`":
        Elsewhere("e2e/test_limits.py", "test_info_leaves_out_many_spans"),
    "Samples with times in `export` or `heatmap`": Request(export_timed, "samples", is_large=True),
    "Spans that `diff` counts": Request(diff_of_spans, "spans to count", is_large=True),
    "Profiles that a weight ranks": Untried(),
    "Those, with a filter on samples' labels": Request(
        lambda server, count: after(push_profiles(server, count), ask(
            server, "usage", seconds=DAY, weight=50, select='{service_name="ranked",key="v"}')),
        "can be filtered", is_large=True),
    "Stacks of `history` over all steps": Request(history_of_stacks, "stacks", is_large=True),
    "Days of a step": asking("history", "366d", lambda days: {"step": f"{days}d"}),
    "Steps of `history`": asking("history", "steps", lambda n: {"step": "1s", "seconds": n}),
    "Functions of `history`": asking("history", "rows", lambda count: {"rows": count}),
    "Steps of `usage`": asking("usage", "steps", lambda n: {"step": "1s", "seconds": n}),
    "Steps of `usage` over all series": Request(lambda server, count: after(
        push_series(server, "wide", count // 5000 + 1, pprof({"main": 1}, START, 5000)),
        ask(server, "usage", "wide", 5000, step="1s")), "together"),
    "Groups of `usage`":
        Elsewhere("e2e/test_limits.py", "test_the_smallest_groups_count_as_one"),
    "Seconds of `heatmap`": asking("heatmap", "an hour", lambda count: {"seconds": count}),
    "`rows` of `heatmap`": asking("heatmap", "rows", lambda count: {"rows": count}),
    "Seconds of `timeline`": asking("timeline", "seconds", lambda count: {"seconds": count}),
    "Series in `timeline`": Request(timeline_of_series, "series"),
    "Events, samples and spans in `timeline`": Request(timeline_of_items, "events"),
    "Grafana's request": Request(lambda server, size: server.post(
        "/querier.v1.QuerierService/LabelNames", padded('{"more":%s}', size), JSON), "body"),
    "Steps of Grafana's `SelectSeries`":
        Request(lambda server, count: select_series(server, end=(START + count) * 1000), "steps"),
    "Points of Grafana's `SelectSeries`": Request(series_of_points, "points", is_large=True),
    "Labels that Grafana groups by": Request(lambda server, count: select_series(
        server, groupBy=[f"l{number}" for number in range(count)]), "groups by"),
    "Nodes of Grafana's flame graph":
        Elsewhere("e2e/test_limits.py", "test_grafana_gets_no_more_nodes_than_the_limit"),
    "Grafana's pprof, unpacked":
        Elsewhere("e2e/test_limits.py", "test_grafana_gets_no_larger_pprof_than_the_limit"),
    "Request to the store's reads": Request(lambda server, size: server.post(
        "/api/v1/store/series", padded('{"service":%s}', size), JSON), "body"),
    "`keep_labels` of such a request": Request(lambda server, count: read_samples(
        server, keep_labels=[f"l{number}" for number in range(count)]), "keep_labels"),
    "Samples of one source in an answer to `--server`":
        Request(samples_of_labels, "distinct samples", is_large=True, flags=("--memory", "3GiB")),
    "Answer to `--server`": Request(samples_of_names, "over the limit", is_large=True),
    "Answer from ClickHouse":
        Elsewhere("e2e/test_limits.py", "test_an_endless_answer_from_clickhouse_is_refused"),
    "Seconds of a query in ClickHouse": Untried(),

    "Requests that wait in a lane":
        Elsewhere("server/dispatch_test.c", "a_full_lane_refuses_and_holds_up_no_other"),
    "Connections": Elsewhere("e2e/test_serve.py", "test_silent_clients_hold_nobody_up"),
    "Bodies and replies in memory":
        Elsewhere("e2e/test_serve.py", "test_stalled_bodies_first_mean_429_and_then_give_way"),
    "Memory": Elsewhere("server/dispatch_test.c", "a_call_that_outgrows_memory_is_cancelled"),
    "Size of a folder's store":
        Elsewhere("e2e/test_store.py", "test_the_limit_on_size_holds_while_queries_go_on"),
    "Free disk":
        Elsewhere("e2e/test_store.py", "test_a_full_disk_refuses_writes_and_recovers_alone"),
}
