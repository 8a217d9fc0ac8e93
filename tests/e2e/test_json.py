"""The JSON that other programs build on."""

import json
import os
import re
from typing import Any, Iterator

from harness import EXAMPLE, RECORDING, ROOT, SPANS, Case, run, unpacked

NUMBER = (int, float)
HISTOGRAM = [{"cores": int, "seconds": NUMBER, "share": NUMBER}]
LATENCY = dict.fromkeys(
    ["mean_ms", "p50_ms", "p95_ms", "p99_ms", "p99_low_ms", "p99_high_ms"], NUMBER)
STABLE_KEYS = {
    "schema": int,
    "warnings": list,
    "recorded": {
        "cores": NUMBER, "mean_cores": NUMBER, "concurrency": HISTOGRAM, "latency": LATENCY,
        "endpoints": [{"name": str, "requests": int, "concurrency": HISTOGRAM, "latency": LATENCY}],
    },
    "evidence": {"cpu": str, "attribution": str, "latency": str, "coverage": NUMBER},
    "candidates": [{
        "cores": NUMBER, "limit_kind": str, "overloaded": bool, "impacted_share": NUMBER,
        "throttled_share": NUMBER, "latency": LATENCY,
        "endpoints": [{"name": str, "impacted_share": NUMBER, "latency": LATENCY}],
    }],
    "recommendation": {"request_cores": NUMBER, "limit_cores": NUMBER},
}


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item)


class JsonTest(Case):
    def assert_shape(self, value: Any, shape: Any, place: str) -> None:
        if isinstance(shape, dict):
            for key in shape:
                self.assertIn(key, value or {}, place)
                self.assert_shape(value[key], shape[key], f"{place}.{key}")
        elif isinstance(shape, list):
            self.assertTrue(value, place)
            for item in value:
                self.assert_shape(item, shape[0], f"{place}[]")
        else:
            self.assertIsInstance(value, shape, place)

    def test_it_has_the_stable_keys(self) -> None:
        document = self.document(*EXAMPLE, "--cores", "500m,2,1")
        self.assert_shape(document, STABLE_KEYS, "")
        self.assertEqual(document["schema"], 1)
        self.assertEqual([each["cores"] for each in document["candidates"]], [0.5, 2, 1])
        self.assertEqual(document["evidence"]["cpu"], "scheduler")
        self.assertEqual(document["evidence"]["latency"], "caller")
        rows = document["recorded"]["concurrency"]
        self.assertEqual([row["cores"] for row in rows], list(range(len(rows))))
        self.assertAlmostEqual(sum(row["share"] for row in rows), 1, places=4)

    def test_every_key_is_documented(self) -> None:
        page = (ROOT / "docs/reference/json.md").read_text(encoding="utf-8")
        words = set(re.findall(r"\w+", page))
        self.assertEqual(set(keys_in(self.document(*EXAMPLE, "--cores", "2"))) - words, set())

    def test_fewer_cores_cost_latency(self) -> None:
        large, small = self.document(*EXAMPLE, "--cores", "2,0.5")["candidates"]
        self.assertGreater(small["latency"]["p99_ms"], 2 * large["latency"]["p99_ms"])
        self.assertGreater(small["throttled_share"], large["throttled_share"])

    def test_less_traffic_needs_no_more_cores(self) -> None:
        for kind in ("quota", "cpuset"):
            document = self.document(*EXAMPLE, "--traffic", "0.5", "--limit-kind", kind,
                                     "--cores", "2")
            self.assertEqual(document["recommendation"]["limit_cores"], 2)

    def test_without_spans_latency_is_null(self) -> None:
        document = self.document("forecast", RECORDING, "--cores", "0.5")
        self.assertIsNone(document["recorded"]["latency"])
        self.assertIsNone(document["evidence"]["latency"])
        self.assertIsNone(document["candidates"][0]["latency"])
        self.assertGreater(document["candidates"][0]["added_delay"]["p99_ms"], 0)

    def test_a_goal_out_of_reach_gives_a_reason(self) -> None:
        document = self.document(*EXAMPLE, "--goal", "p99<1us")
        self.assertIsNone(document["recommendation"])
        self.assertTrue(document["no_recommendation_reason"])

    def test_the_question_reaches_the_forecast(self) -> None:
        document = self.document(*EXAMPLE, "--cores", "1", "--limit-kind", "cpuset", "--restart",
                                 "--traffic", "1.5", "--replicas", "2", "--callers", "8",
                                 "--window", "5", "--aggregate", "mean", "--service", "shop")
        asked = {"limit_kind": "cpuset", "restart": True, "traffic": 1.5, "replicas": 2,
                 "callers": 8, "window_seconds": 5, "aggregate": "mean"}
        self.assertEqual({key: document["options"][key] for key in asked}, asked)
        self.assertEqual(document["candidates"][0]["limit_kind"], "cpuset")
        self.assertGreater(len(document["recorded"]["windows"]), 1)

    def test_warnings_are_in_both_places(self) -> None:
        result = run(*EXAMPLE, "--spans", SPANS, "--cores", "2", "--json")  # every span twice
        warnings = json.loads(result.stdout)["warnings"]
        self.assertTrue(warnings)
        self.assertEqual(result.stderr.splitlines(), [f"warning: {text}" for text in warnings])

    def test_the_same_input_gives_the_same_bytes(self) -> None:
        first, second = self.folder / "first.html", self.folder / "second.html"
        one_cpu = {min(os.sched_getaffinity(0))}
        elsewhere = {**os.environ, "TZ": "Asia/Tokyo", "LC_ALL": "de_DE.UTF-8"}
        self.assertEqual(self.succeed(*EXAMPLE, "--json", "-o", first),
                         self.succeed(*EXAMPLE, "--json", "-o", second, env=elsewhere,
                                      preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)))
        self.assertEqual(first.read_bytes(), second.read_bytes())

    def test_a_pipe_reads_like_a_file(self) -> None:
        piped = self.document("forecast", "--cores", "1", "--spans", SPANS, "-",
                              stdin=None, input=unpacked(RECORDING))
        self.assertEqual(piped["candidates"], self.document(*EXAMPLE, "--cores", "1")["candidates"])
