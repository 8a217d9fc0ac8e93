"""Random questions, for every route that reads, about what random_uploads.py sends."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any, Iterator

from random_uploads import HOUR, INSTANCES, LENGTH, SERVICES, SPAN_IDS, START, Upload
from sending import JSON
from serving import Reply, Server

QUERIER = "/querier.v1.QuerierService/"
TYPES = ["cpu", "cpu", "samples", "inuse_space", "alloc_objects", "delay", "goroutine", "wall"]
GRAFANA_TYPES = ["process_cpu:cpu:nanoseconds:cpu:nanoseconds",
                 "process_cpu:samples:count:cpu:nanoseconds",
                 "memory:inuse_space:bytes:space:bytes", "memory:alloc_space:bytes:space:bytes"]
TERMS = ['version="2"', 'zone!="x"', 'route="/a"', 'route=~"/.*|it.s"', 'route!="/b"', 'size="16"',
         r'route="back\\slash\\"', 'route=~"nul.*"',
         *(f"instance={json.dumps(name, ensure_ascii=False)}" for name in INSTANCES)]


@dataclass
class Question:
    path: str
    parameters: dict[str, Any]

    def ask(self, server: Server) -> Reply:
        if self.path.startswith(QUERIER):
            return server.post(self.path, json.dumps(self.parameters), JSON)
        return server.get(self.path, **self.parameters)


def some(chance: Random, **choices: list[Any]) -> dict[str, Any]:
    return {name: chance.choice(values) for name, values in choices.items()
            if chance.random() < 0.3}


def selector(chance: Random) -> str:
    service = f"service_name={json.dumps(chance.choice([*SERVICES, 'recorded']))}"
    terms = [chance.choice([service, 'service_name!=""', 'service_name=~"shop|cart"'])]
    return "{" + ",".join(terms + chance.sample(TERMS, chance.choice([0, 0, 1]))) + "}"


def long_range(chance: Random) -> tuple[float, float]:
    """All, whole hours, or ends that cut hours and profiles."""
    first, last = sorted(chance.sample(range(START, START + LENGTH + 1, HOUR), 2))
    return chance.choice([(START - HOUR, START + LENGTH + HOUR), (first, last),
                          (first + chance.randint(-80, 80) / 4, last + chance.randint(-80, 80) / 4),
                          (first - chance.randrange(HOUR), last + chance.randrange(HOUR))])


def api_questions(chance: Random, uploads: list[Upload]) -> Iterator[Question]:
    def question(route: str, **more: Any) -> Question:
        start, end = long_range(chance)
        return Question(f"/api/v1/{route}",
                        {"select": selector(chance), "from": start, "to": end, **more})

    def picking() -> dict[str, Any]:
        return some(chance, type=TYPES, weight=[50, 10])

    def shaping() -> dict[str, Any]:
        return picking() | some(chance, by=["line", "file"], hide=["gc"])

    def near(seconds: int) -> dict[str, Any]:
        start = chance.choice([each.start for each in uploads
                               if each.body.startswith((b"#", b"{"))]) + chance.randint(-4, 8) / 4
        return {"select": '{service_name!=""}', "from": start, "to": start + seconds}

    yield question("top", **shaping(), **some(chance, rows=[3]))
    yield question("flame", **shaping(), **some(chance, max_nodes=[20]))
    yield question("history", **shaping(), step=chance.choice(["1h", "25m", "1d"]))
    yield question("diff", **shaping(), **some(chance, mode=["rate", "request"], graph=["true"]),
                   **chance.choice([{"compare_to": "instance=a"}, {"compare_weight": 25},
                                    {"compare_end": START + 3 * HOUR}]))
    yield question("export", **picking(), **some(chance, times=["true"]),
                   format=chance.choice(["pprof", "folded", "speedscope", "otlp"]))
    yield question("usage", **picking(),
                   **some(chance, step=["1m", "1h"], group_by=["instance", "zone"]))
    yield question("weights", **some(chance, type=TYPES))
    yield question("heatmap", **near(30))
    yield question("timeline", **near(3))
    yield question("info", select=f"{{service_name={json.dumps(chance.choice(SERVICES))},"
                                  f"instance=\"{chance.choice('ab')}\"}}")
    for route in "services", "series", "labels":
        yield question(route)


def grafana_questions(chance: Random) -> Iterator[Question]:
    def span() -> dict[str, Any]:
        start, end = long_range(chance)
        return {"start": int(start * 1000), "end": int(end * 1000)}

    def pick() -> dict[str, Any]:
        return {"profileTypeID": kind, "labelSelector": selector(chance), **span()}

    kind = chance.choice(GRAFANA_TYPES)
    listing = {"matchers": [selector(chance)], **span()}
    calls = {
        "ProfileTypes": span(), "GetProfileStats": {}, "LabelNames": listing, "Series": listing,
        "LabelValues": {"name": chance.choice(["route", "instance"]), **listing},
        "SelectSeries": {**pick(), "step": chance.choice([60, 900, HOUR]),
                         **some(chance, groupBy=[["instance"], ["route"]], limit=[2])},
        "SelectMergeStacktraces": {**pick(), **some(chance, maxNodes=[15])},
        "SelectMergeSpanProfile": {**pick(), "spanSelector": [chance.choice(SPAN_IDS)]},
        "SelectMergeProfile": pick(), "Diff": {"left": pick(), "right": pick()},
    }
    return (Question(QUERIER + method, request) for method, request in calls.items())


def random_questions(chance: Random, uploads: list[Upload], rounds: int) -> list[Question]:
    whole = {"from": START - HOUR, "to": START + LENGTH + HOUR}
    recorded = {"select": '{service_name="recorded"}', **whole}
    questions = [Question("/api/v1/forecast", {**recorded, "cores": "1,0.5"}),
                 Question("/api/v1/info", recorded),
                 Question("/api/v1/fleet", {"select": '{service_name=~"shop|rec.*"}', **whole}),
                 Question("/api/v1/fleet/usage", whole)]
    for _ in range(rounds):
        questions += [*api_questions(chance, uploads), *grafana_questions(chance)]
    return questions
