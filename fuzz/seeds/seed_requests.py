"""Requests, as targets/request.h has them, and the answers and blocks of a real server."""

import base64
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, Iterator

import seed_stores
from sending import SECOND, message, pprof
from serving import Server

JSON = "application/json"
PROTO = "application/proto"
MULTIPART = "multipart/form-data"
START = 1_725_235_200  # of what targets/queries.c stores
END = START + 7200
TYPE = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
SELECTOR = '{service_name="shop"}'


def request(path: str, kind: str = "", body: Any = b"", *parameters: str) -> bytes:
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return "\n".join([path, kind, *parameters, "", ""]).encode() + content


def parts(**named: bytes) -> bytes:
    return b"".join(f"\n--part {name}\n".encode() + part for name, part in named.items())


def ingest(samples: dict[str, list[bytes]], files: list[Path]) -> Iterator[bytes]:
    upload = ("service=shop", "label=zone=east", f"time={START}", "duration=10s")
    whole = [path.read_bytes() for path in files if path.stat().st_size < 30000]
    for body in whole + [seed for seeds in samples.values() for seed in seeds]:
        yield request("/api/v1/upload", "", body, *upload)
    query = ("name=shop.cpu{zone=east,a.b=c}", f"from={START}", f"until={START + 10}",
             "sampleRate=100", "units=samples")
    for form, target in (("folded", "folded"), ("lines", "folded"), ("pprof", "pprof"),
                         ("speedscope", "speedscope"), ("jfr", "jfr")):
        for body in samples[target]:
            yield request("/ingest", "", body, *query, f"format={form}")
    heap = pprof({"alloc_space": "bytes", "inuse_space": "bytes"}, {"a": [9, 2], "b": [5, 5]})
    config = b'{"alloc_space":{"units":"bytes","cumulative":true,"display-name":"block_x"}}'
    yield request("/ingest", MULTIPART, parts(profile=gzip.compress(heap)), *query)
    yield request("/ingest", MULTIPART,
                  parts(profile=heap, prev_profile=heap, sample_type_config=config), *query)
    labels = message((1, message((1, 1), (2, message((1, message((1, 1), (2, 2))))))),
                     (2, message((1, 1), (2, "route"))), (2, message((1, 2), (2, "/cart"))))
    for body in samples["jfr"]:
        yield request("/ingest", MULTIPART, parts(jfr=body, labels=labels), *query, "format=jfr")
    push = "/push.v1.PusherService/Push"
    yield request(push, PROTO, message((1, message((1, message((1, "__name__"), (2, "memory"))),
                                                   (2, message((1, heap)))))))
    yield request(push, JSON, {"series": [{
        "labels": [{"name": "service_name", "value": "shop"}],
        "samples": [{"rawProfile": base64.b64encode(heap).decode()}]}]})
    for path, target in (("/v1/traces", "otlp-spans"),
                         ("/v1development/profiles", "otlp-profiles")):
        yield from (request(path, PROTO, body) for body in samples[target])
        yield from (request(path, JSON, body) for body in samples[f"{target}-json"])


def grafana() -> Iterator[bytes]:
    start, end = START * 1000, END * 1000
    times: dict[str, Any] = {"start": start, "end": str(end)}
    picked: dict[str, Any] = {"profileTypeID": TYPE, "labelSelector": SELECTOR, **times}
    callers = {"callSite": [{"name": "main"}]}
    below: dict[str, Any] = {**picked, "stackTraceSelector": callers}
    listing: dict[str, Any] = {"matchers": [SELECTOR], **times}
    wire = message((1, TYPE), (2, SELECTOR), (3, start), (4, end))
    methods = {
        "ProfileTypes": (times, message((1, start), (2, end))),
        "LabelNames": (listing, message((1, SELECTOR), (2, start), (3, end))),
        "LabelValues": ({"name": "zone", **listing}, message((1, "zone"), (3, start), (4, end))),
        "Series": ({"labelNames": ["zone"], **listing}, message((2, "zone"), (3, start), (4, end))),
        "GetProfileStats": ({}, b""),
        "SelectSeries": ({**below, "groupBy": ["zone"], "step": 600.0, "limit": 2,
                          "aggregation": "TIME_SERIES_AGGREGATION_TYPE_AVERAGE"},
                         wire + message((5, "route")) + b"\x31\0\0\0\0\0\xc0\x82\x40"),
        "SelectMergeStacktraces": ({**below, "maxNodes": 3}, wire + message((5, 3))),
        "SelectMergeSpanProfile": ({**picked, "spanSelector": ["0000000000000001"]},
                                   message((1, TYPE), (3, "0" * 16), (4, start), (5, end))),
        "SelectMergeProfile": (below, wire),
        "Diff": ({"left": picked, "right": below}, message((1, wire), (2, wire))),
    }
    for name, (as_json, as_protobuf) in methods.items():
        yield request(f"/querier.v1.QuerierService/{name}", JSON, as_json)
        yield request(f"/querier.v1.QuerierService/{name}", PROTO, as_protobuf)


def api(description: Any) -> Iterator[bytes]:
    """Each documented route alone, and with each of its parameters."""
    shared = description["components"]["parameters"]
    for path, methods in description["paths"].items():
        if "get" not in methods or path.endswith(".json"):
            continue
        known = [shared[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
                 for each in methods["get"].get("parameters", [])]
        usual = {"select": SELECTOR, "base": SELECTOR, "from": START, "to": END}
        given = [f"{each['name']}={usual[each['name']]}" for each in known if each["name"] in usual]
        yield request(path, "", b"", *given)
        for each in known:
            for value in each["schema"].get("enum", [each.get("example", 1)]):
                value = value[0] if isinstance(value, list) else value
                yield request(path, "", b"", *given, f"{each['name']}={value}")


def store_reads(ids: list[str], start: int, end: int) -> Iterator[tuple[str, Any]]:
    times: dict[str, Any] = {"start_ns": str(start * SECOND), "end_ns": str(end * SECOND)}
    read: dict[str, Any] = {**times, "series": ids}
    yield "series", {**times, "service": "shop"}
    yield "totals", {**read, "type": "cpu", "step_ns": str(60 * SECOND)}
    yield "stretches", read
    yield "samples", {**read, "type": "cpu", "least_rate": 0.5, "keep_labels": ["route"]}
    yield "samples", {**read, "keep_times": True, "keep_all_labels": True}
    yield "timelines", read
    yield "spans", {**read, "omit_parents": False}


def blocks(data: Path) -> Iterator[bytes]:
    with closing(sqlite3.connect(data / "catalog.sqlite")) as database:
        yield from (row[0] for row in database.execute("SELECT bytes FROM payloads"))
    yield from (path.read_bytes() for path in data.glob("segments/*.corecast"))


def collect(samples: dict[str, list[bytes]], files: list[Path]) -> dict[str, list[bytes]]:
    seeds = {"ingest": list(ingest(samples, files)), "grafana": list(grafana())}
    with Server(embedded=True) as server:
        seeds["api"] = list(api(server.get("/api/v1/openapi.json").json()))
        bodies = {path.name: path.read_bytes() for path in files}
        for name, body in bodies.items():
            server.post("/api/v1/upload", body, service="shop", label=f"instance={name}")

        def ask(name: str, body: Any) -> bytes:
            return server.post(f"/api/v1/store/{name}", json.dumps(body)).body

        listed = json.loads(ask(*next(store_reads([], 1, 2 ** 32))))["series"]
        seeds["store-answer"] = [b"refusal\n" + ask("series", {})] + [
            f"{name}\n".encode() + ask(name, body)
            for series in listed for name, body in store_reads([series["id"]], 1, 2 ** 32)]
        # The same labels as the recording in targets/queries.c give the same id.
        server.post("/api/v1/upload", bodies["spans.jsonl"], service="bank", label="instance=c")
        everything = {"start_ns": 1, "end_ns": 2 ** 62, "service": "bank"}
        ids = [series["id"] for series in json.loads(ask("series", everything))["series"]]
        server.stop()
        seeds["bundle"] = list(blocks(server.data))
        seeds["catalog"] = seed_stores.catalog(server.data)
    seeds["store-request"] = [request(f"/api/v1/store/{name}", JSON, body)
                              for name, body in store_reads(ids, START, END)]
    return seeds
