"""Everything that a server is asked to do, all at once, with each answer checked."""

import http.client
import json
import shutil
import socket
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any, Callable

from harness import run
from sending import JSON, message, multipart
from serving import Reply, Server
from small_files import TOUR, otlp_profile
from stored_profiles import HOUR, START, pprof, spans

ALWAYS = {"from_": 1, "to": "now"}
STACKS = {f"main;serve;step{number} thread=worker{number % 3}": 1 for number in range(100)}
MANY = 9000  # stacks, which make a segment too large for the catalog


def body_of(reply: Reply) -> Any:
    assert reply.status == 200, f"{reply.status}: {reply.text}"
    return reply.json() if reply.body.startswith(b"{") else None


def send_folded(server: Server, service: str, start: int) -> Reply:
    body = "".join(f"main;step{number} 1\n" for number in range(len(STACKS)))
    return server.post("/ingest", body.encode(), name=service, from_=start, until=start + 10)


def send_pprof(server: Server, service: str, start: int) -> Reply:
    return server.post("/ingest", *multipart(profile=pprof(STACKS, start)), name=service,
                       from_=start, until=start + 10)


def send_push(server: Server, service: str, start: int) -> Reply:
    series = message((1, message((1, "service_name"), (2, service))),
                     (2, message((1, pprof(STACKS, start)))))
    return server.post("/push.v1.PusherService/Push", message((1, series)),
                       {"Content-Type": "application/proto"})


def send_otlp(server: Server, service: str, start: int) -> Reply:
    return server.post("/v1development/profiles",
                       json.dumps(otlp_profile(start, len(STACKS), service)), JSON)


class MixedLoad:
    """Each job has a thread, and goes round and round. `pace` stretches their pauses.

    Most rounds have a service of their own, so that series come and go. A round that outlasts
    `retention`, in seconds, may have lost its data rightly, and isn't judged.
    """

    def __init__(self, server: Server, retention: float, pace: float) -> None:
        self.server = server
        self.retention = retention
        self.passed: Counter[str] = Counter()
        self.failures: list[str] = []
        self.is_server_leaving = False
        self._forecast: Any = None
        self._stopping = threading.Event()
        self.jobs: dict[str, tuple[Callable[[int], None], float]] = {
            "folded": (lambda turn: self.upload(send_folded, f"folded{turn}"), 1),
            "pprof": (lambda turn: self.upload(send_pprof, f"pprof{turn}"), 1),
            "push": (lambda turn: self.upload(send_push, f"push{turn}"), 1),
            "otlp": (lambda turn: self.upload(send_otlp, f"otlp{turn}"), 1),
            "spans": (self.upload_spans, 1),
            "large": (self.upload_large, 5),
            "pool east": (lambda turn: self.add_to_pool("east", turn), 0.2),
            "pool west": (lambda turn: self.add_to_pool("west", turn), 0.2),
            "query": (self.query_pool, 0.4),
            "grafana": (self.query_as_grafana, 1),
            "forecast": (self.forecast, 2),
            "fleet": (self.survey, 5),
            "cancel": (self.walk_away, 1),
            "backup": (self.back_up, 10),
        }
        self._threads = [threading.Thread(target=self._repeat, args=(name, job, pause * pace))
                         for name, (job, pause) in self.jobs.items()]

    def __enter__(self) -> "MixedLoad":
        self.add_to_pool("north", 0)
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, name: str, job: Callable[[int], None], pause: float) -> None:
        turn = 0
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                job(turn)
                self.passed[name] += 1
            except Exception as failure:
                is_late = time.monotonic() - began >= self.retention
                is_cut_off = isinstance(failure, (OSError, http.client.HTTPException))
                if not self.is_server_leaving and (is_cut_off or not is_late):
                    self.failures.append(f"{name}, round {turn}: {failure!r}"[:600])
            turn += 1
            self._stopping.wait(pause)

    def ask(self, route: str, service: str, **query: Any) -> Any:
        return body_of(self.server.get(f"/api/v1/{route}", select=f'{{service_name="{service}"}}',
                                       **ALWAYS, **query))

    def expect_samples(self, service: str, count: int) -> None:
        total = self.ask("top", service, type="samples")["total"]
        assert total == count, f"{service} has {total} samples, not {count}"

    def upload(self, send: Callable[[Server, str, int], Reply], service: str) -> None:
        """Two in one hour, a repeat, and one in the next hour."""
        for start in (START, START + 10, START, START + HOUR):
            body_of(send(self.server, service, start))
        self.expect_samples(service, 3 * len(STACKS))

    def upload_spans(self, turn: int) -> None:
        for start in (START, START + 50):
            body = spans(f"spans{turn}", range(start, start + 50))
            body_of(self.server.post("/v1/traces", body, JSON))
        found = self.ask("info", f"spans{turn}")["spans"]["total"]
        assert found == 100, f"there are {found} spans"

    def upload_large(self, turn: int) -> None:
        body = "".join(f"main;f{pow(7, number + 99, 2**255 - 19):x} 1\n" for number in range(MANY))
        body_of(self.server.post("/ingest", body.encode(), name=f"large{turn}", from_=START,
                                 until=START + 10))
        self.expect_samples(f"large{turn}", MANY)

    def add_to_pool(self, zone: str, turn: int) -> None:
        """A series that lasts, and whose hours are compacted, rolled up and expired in turn."""
        body = pprof({"main;three": 3, f"main;other{turn % 50};four": 4}, START + turn * HOUR // 10)
        body_of(self.server.post("/api/v1/upload", body, service="pool", label=f"zone={zone}"))

    def query_pool(self, turn: int) -> None:
        """Whatever is being done to it, an answer holds whole uploads."""
        top = self.ask("top", "pool", type="samples", rows=100)
        own = {row["name"]: row["self"] for row in top["functions"]}
        assert own["three"] * 7 == top["total"] * 3 and own["four"] * 7 == top["total"] * 4, top
        route = ("flame", "export", "labels", "weights", "info")[turn % 5]
        self.ask(route, "pool")
        body_of(self.server.get("/metrics"))

    def query_as_grafana(self, _: int) -> None:
        request = {"profileTypeID": "process_cpu:samples:count:cpu:nanoseconds", "start": 1000,
                   "end": int(time.time() * 1000), "labelSelector": '{service_name="pool"}'}
        graph = body_of(self.server.post("/querier.v1.QuerierService/SelectMergeStacktraces",
                                         json.dumps(request), JSON))["flamegraph"]
        assert int(graph["total"]) > 0 and int(graph["total"]) % 7 == 0, graph

    def forecast(self, turn: int) -> None:
        """The same recording always gives the same figures."""
        body_of(self.server.post("/api/v1/upload", TOUR.read_bytes(), service=f"cart{turn}"))
        figures = self.ask("forecast", f"cart{turn}", cores="0.25,1")["candidates"]
        self._forecast = self._forecast or figures
        assert len(figures) >= 2 and figures == self._forecast, "the forecast changed"

    def survey(self, _: int) -> None:
        fleet = body_of(self.server.get("/api/v1/fleet", **ALWAYS,
                                        select='{service_name=~"pool|cart.*0"}'))
        assert "pool" in [service["name"] for service in fleet["services"]], fleet

    def walk_away(self, turn: int) -> None:
        """Asks, or sends half of an upload, and leaves. The half must not be stored."""
        latest = f"%7Bservice_name%3D%22cart{max(self.passed['forecast'] - 1, 0)}%22%7D"
        for line, rest in ((f"GET /api/v1/forecast?from=1&select={latest}", "\r\n"),
                           ("GET /api/v1/flame?from=1&type=samples", "\r\n"),
                           ("POST /ingest?name=half", "Content-Length: 99\r\n\r\nmain 1\n")):
            with socket.create_connection(("127.0.0.1", self.server.port), 60) as connection:
                connection.sendall(f"{line} HTTP/1.1\r\nHost: localhost\r\n{rest}".encode())
                time.sleep(turn % 5 * 0.004)
        assert self.ask("series", "half")["series"] == []

    def back_up(self, _: int) -> None:
        folder = Path(tempfile.mkdtemp())
        try:
            for words in (("backup", "--data", self.server.data, "-o", folder),
                          ("check", "--data", folder)):
                result = run("store", *words)
                assert result.returncode == 0, result.stdout + result.stderr
        finally:
            shutil.rmtree(folder)
