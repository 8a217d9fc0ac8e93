"""The Querier calls of Grafana's Pyroscope data source, read with a decoder of their own."""

import json
import random
import struct
from collections import Counter
from typing import Any, Iterator

from harness import RECORDING, Case
from sending import message
from serving import Reply, Server

Fields = dict[int, list[Any]]
START = 1_700_000_000  # a multiple of 100
FROM, TO = START * 1000, (START + 200) * 1000
CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
HEAP = "memory:inuse_space:bytes:space:bytes"
SHOP = '{service_name="shop"}'
SPAN, TRACE = "00000000000000ab", "0123456789abcdef0123456789abcdef"
MS = 1_000_000


def varints(stream: Iterator[int]) -> Iterator[int]:
    number = shift = 0
    for byte in stream:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def decode(data: bytes) -> Fields:
    stream = iter(data)
    numbers = varints(stream)
    fields: Fields = {}
    for tag in numbers:
        value: Any = 8 if tag & 7 == 1 else next(numbers)
        if tag & 7:
            value = bytes(next(stream) for _ in range(value))
        fields.setdefault(tag >> 3, []).append(
            struct.unpack("<d", value)[0] if tag & 7 == 1 else value)
    return fields


def pprof(kind: str, unit: str, start: int,
          samples: list[tuple[str, int, dict[str, str]]]) -> bytes:
    strings = {"": 0}

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    fields = [(1, message((1, text(kind)), (2, text(unit))))]
    for stack, value, labels in samples:
        fields.append((2, message(*((1, text(name)) for name in reversed(stack.split(";"))),
                                  (2, value),
                                  *((3, message((1, text(key)), (2, text(word))))
                                    for key, word in labels.items()))))
    for number in range(1, len(strings)):
        fields.append((4, message((1, number), (4, message((1, number))))))
        fields.append((5, message((1, number), (2, number))))
    return message(*fields, *((6, word) for word in strings), (9, start * 10**9), (10, 10**10))


def stacks_of(graph: Fields, side: int = 0, width: int = 4) -> Counter[str]:
    """Finds each node's parent by where it lies, as Grafana does, and gives the selves."""
    selves: Counter[str] = Counter()
    above = [(0, 2**63, "")]
    for level in graph[2]:
        values = list(varints(iter(decode(level)[1][0])))
        nodes, end = [], 0
        for place in range(0, len(values), width):
            gap, total, own = values[place + 3 * side:place + 3 * side + 3]
            start, end = end + gap, end + gap + total
            if total:
                [parent] = [path for low, high, path in above if low <= start and end <= high]
                path = f"{parent};{graph[1][values[place + width - 1]].decode()}"
                nodes.append((start, end, path))
                selves[";".join(path.split(";")[2:])] += own
        above = nodes
    return +selves


class Grafana(Case):
    server: Server
    tree: Counter[str]

    @classmethod
    def send(cls, name: str, start: int, body: bytes) -> None:
        reply = cls.server.post("/ingest", body, name=name, format="pprof", from_=start,
                                until=start + 10)
        assert reply.status == 200, reply.text

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = Server()
        cls.addClassCleanup(cls.server.close)
        linked = {"route": "/a", "span_id": SPAN, "trace_id": TRACE}
        for start in range(START, START + 200, 10):
            cls.send("shop{zone=eu}", start, pprof("cpu", "nanoseconds", start, [
                ("main;a", 3 * MS, linked), ("main;b;c", 2 * MS, {"route": "/b"}),
                ("main", MS, {})]))
            cls.send("shop{zone=us}", start,
                     pprof("cpu", "microseconds", start, [("main;d", 10_000, {})]))
        for start, size in (START, 100), (START + 10, 300):
            cls.send("shop{zone=eu}", start, pprof("space", "bytes", start, [("new", size, {})]))
        chance = random.Random(3)
        cls.tree = Counter()
        for _ in range(300):
            cls.tree[";".join(chance.choices("wxyz", k=chance.randint(1, 6)))] += 1
        cls.send("tree", START, pprof("cpu", "nanoseconds", START,
                                      [(*item, {}) for item in cls.tree.items()]))

    def post(self, method: str, body: Any, kind: str = "proto") -> Reply:
        return self.server.post(f"/querier.v1.QuerierService/{method}", body,
                                {"Content-Type": f"application/{kind}"})

    def call(self, method: str, *fields: tuple[int, Any]) -> Fields:
        reply = self.post(method, message(*fields))
        self.assertEqual((reply.status, reply.headers["Content-Type"]), (200, "application/proto"),
                         reply.text)
        return decode(reply.body)

    def ask(self, method: str, **request: Any) -> Any:
        reply = self.post(method, json.dumps(request), "json")
        self.assertEqual(reply.status, 200, reply.text)
        return reply.json()

    def graph(self, selector: str, *more: tuple[int, Any], kind: str = CPU) -> Fields:
        reply = self.call("SelectMergeStacktraces", (1, kind), (2, selector), (3, FROM), (4, TO),
                          *more)
        return decode(reply[1][0])

    def curves(self, selector: str, *more: tuple[int, Any], kind: str = CPU) -> Any:
        reply = self.call("SelectSeries", (1, kind), (2, selector), (3, FROM), (4, TO), *more)
        return {",".join(decode(pair)[2][0].decode() for pair in series.get(1, [])):
                {point[2][0] // 1000 - START: point[1][0] for point in map(decode, series[2])}
                for series in map(decode, reply.get(1, []))}

    def test_listings(self) -> None:
        types = {item[1][0].decode(): item for item in map(decode, self.call("ProfileTypes")[1])}
        self.assertLessEqual({CPU, HEAP}, set(types))
        self.assertEqual(b":".join(types[HEAP][n][0] for n in (2, 4, 5, 6, 7)).decode(), HEAP)
        self.assertIn(b"route", self.call("LabelNames", (1, SHOP), (2, FROM), (3, TO))[1])
        self.assertEqual(self.call("LabelValues", (1, "route"), (2, "{}"))[1], [b"/a", b"/b"])
        of_heap = '{__profile_type__="memory:inuse_space:bytes::"}'
        self.assertEqual(self.call("LabelValues", (1, "zone"), (2, of_heap))[1], [b"eu"])
        self.assertEqual(self.call("LabelValues", (1, "zone"), (3, 1), (4, 2)), {})
        series = self.ask("Series", matchers=[of_heap], labelNames=["service_name", "__name__"])
        self.assertEqual(series, {"labelsSet": [{"labels": [
            {"name": "__name__", "value": "memory"}, {"name": "service_name", "value": "shop"}]}]})
        self.assertEqual(self.ask("GetProfileStats")["oldestProfileTime"], str(FROM))

    def test_a_flame_graph_brings_units_together(self) -> None:
        graph = self.graph(SHOP)
        self.assertEqual(stacks_of(graph), {"main": 20 * MS, "main;a": 60 * MS,
                                            "main;b;c": 40 * MS, "main;d": 200 * MS})
        self.assertEqual((graph[1][0], graph[3], graph[4]), (b"total", [320 * MS], [200 * MS]))
        self.assertEqual(self.graph('{zone="us"}')[3], [200 * MS])
        self.assertEqual(self.graph(SHOP, kind="process_cpu:cpu:milliseconds::")[3], [320])
        self.assertEqual(stacks_of(self.graph('{zone="none"}')), {})

    def test_a_snapshot_is_a_mean(self) -> None:
        self.assertEqual(stacks_of(self.graph(SHOP, kind=HEAP)), {"new": 200})
        self.assertNotIn("Snapshots", repr(self.graph(SHOP, kind=HEAP)))
        self.assertEqual(self.curves(SHOP, (6, 20.0), kind=HEAP), {"": {20: 200}})

    def test_thin_nodes_become_other(self) -> None:
        tree = '{service_name="tree"}'
        self.assertEqual(stacks_of(self.graph(tree, (5, -1))), self.tree)
        for most in 1, 2, 17, 100:
            stacks = stacks_of(self.graph(tree, (5, most)))
            paths = [stack.removesuffix("other").strip(";").split(";") for stack in stacks]
            kept = {";".join(path[:size + 1]) for path in paths for size in range(len(path))} - {""}
            self.assertEqual((len(kept) + 1, stacks.total()), (most, 300))
            self.assertTrue(all(stacks[stack] == self.tree[stack] for stack in kept))

    def test_samples_by_label_call_site_span_and_trace(self) -> None:
        site = message((1, message((1, "main"))), (1, message((1, "b"))))
        self.assertEqual(stacks_of(self.graph(SHOP, (7, site))), {"main;b;c": 40 * MS})
        by_span = self.call("SelectMergeSpanProfile", (1, CPU), (3, SPAN), (4, FROM), (5, TO))
        for graph in (self.graph('{route="/a"}'), self.graph(SHOP, (11, SPAN)),
                      self.graph(SHOP, (10, TRACE)), decode(by_span[1][0])):
            self.assertEqual(stacks_of(graph), {"main;a": 60 * MS})
        self.assertEqual(self.curves(SHOP, (6, 200.0), (8, site)), {"": {200: 40 * MS}})

    def test_series(self) -> None:
        def flat(value: int) -> dict[int, int]:
            return {time: value * MS for time in range(20, 201, 20)}

        self.assertEqual(self.curves(SHOP, (6, 20.0)), {"": flat(32)})
        self.assertEqual(self.curves(SHOP, (6, 20.0), (7, 1)), {"": flat(8)})
        self.assertEqual(self.curves(SHOP, (6, 20.0), (5, "zone"), (9, 1)), {"us": flat(20)})
        self.assertEqual(self.curves(SHOP, (6, 20.0), (5, "zone"), (5, "route")),
                         {"/a,eu": flat(6), "/b,eu": flat(4), "eu": flat(2), "us": flat(20)})
        self.assertEqual(self.curves('{route="/b"}', (6, 20.0)), {"": flat(4)})
        self.assertEqual(self.curves(SHOP, (6, 70.0)), {"": {70: 112 * MS, 140: 112 * MS}})

    def test_perf_recordings_have_cpu_time_that_adds_to_other_profilers(self) -> None:
        with Server() as self.server:
            self.succeed("upload", RECORDING, "--server", self.server.url, "--service", "perf")
            start = int(self.ask("GetProfileStats")["oldestProfileTime"]) - 1000
            self.server.post("/ingest", b"main 5", name="sdk", from_=start // 1000 + 2)
            query = {"profileTypeID": CPU, "start": start, "end": start + 60_000}
            graph = self.ask("SelectMergeStacktraces", **query)["flamegraph"]
            [curve] = self.ask("SelectSeries", **query, step=60)["series"]
        total = (self.document("top", RECORDING)["total"] + 5) * 10 * MS  # both sample at 100 Hz
        self.assertEqual((graph["names"][0], int(graph["total"])), ("total", total))
        self.assertEqual([point["value"] for point in curve["points"]], [total])

    def test_diff(self) -> None:
        sides = [(side, message((1, CPU), (2, selector), (3, FROM), (4, TO)))
                 for side, selector in ((1, '{zone="us"}'), (2, SHOP))]
        graph = decode(self.call("Diff", *sides)[1][0])
        self.assertEqual(stacks_of(graph, 0, 7), {"main;d": 200 * MS})
        self.assertEqual(stacks_of(graph, 1, 7), stacks_of(self.graph(SHOP)))
        self.assertEqual((graph[3], graph[5], graph[6]), ([520 * MS], [200 * MS], [320 * MS]))

    def test_pprof(self) -> None:
        reply = self.post("SelectMergeProfile", message((1, CPU), (2, SHOP), (3, FROM), (4, TO)))
        self.assertIn(b"nanoseconds", decode(reply.body)[6])
        (self.folder / "merged").write_bytes(reply.body)
        self.assertEqual(self.document("top", self.folder / "merged")["total"], 320 * MS)
        profile = self.ask("SelectMergeProfile", profile_typeID=CPU, labelSelector=SHOP,
                           start=FROM, end=str(TO))
        self.assertEqual(sum(int(sample["value"][0]) for sample in profile["sample"]), 320 * MS)

    def test_refusals(self) -> None:
        good = message((1, CPU), (3, FROM), (4, TO))
        for method, body, kind, status, code in [
            ("SelectHeatmap", good, "proto", 501, "unimplemented"),
            ("SelectMergeStacktraces", good + message((8, "id")), "proto", 501, "unimplemented"),
            ("SelectMergeStacktraces", good + message((2, "{a")), "proto", 400, "invalid_argument"),
            ("SelectMergeStacktraces", good + message((11, "x")), "proto", 400, "invalid_argument"),
            ("SelectMergeStacktraces", good[:-1], "proto", 400, "invalid_argument"),
            ("SelectMergeStacktraces", good + message((1, "cpu")), "proto", 400,
             "invalid_argument"),
            ("SelectSeries", good, "proto", 400, "invalid_argument"),
            ("SelectSeries", good + message((6, 0.001)), "proto", 400, "invalid_argument"),
            ("LabelNames", '{"matchers": "{}"}', "json", 400, "invalid_argument"),
            ("LabelNames", '{"start": "soon"}', "json", 400, "invalid_argument"),
        ]:
            reply = self.post(method, body, kind)
            self.assertEqual((reply.status, reply.json()["code"]), (status, code), reply.text)
        self.assertEqual(self.post("LabelNames", b"", "grpc").status, 415)
