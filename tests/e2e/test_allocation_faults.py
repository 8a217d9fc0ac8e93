"""One allocation fails, ours or a library's, in each reader and in each part of the store's life.

The outcome is the right result, a refusal that blames memory, or the end of the process with
"out of memory". It is never a signal, a hang, a wrong result, a stray file or a damaged store.
"""

import http.client
import os
import re
import shutil
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterable, Optional

import small_files
from allocation_faults import Fault, build_allocator, sample
from harness import Case, run
from serving import Reply, Server, wait_until
from stored_profiles import HOUR, START, pprof, spans
from stores import embedded_only
from test_store import send

BLAMES_MEMORY = r"(?i)out of memory|allocate memory|enough memory"
Trial = Callable[[Fault, Path], None]


class FaultCase(Case):
    allocator: Path
    shared: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.shared = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.allocator = build_allocator(cls.shared)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def sweep(self, trials: dict[str, Trial], at_once: int) -> None:
        """Runs them all, so that one report names each that failed, with its allocation."""
        def attempt(name: str) -> Optional[str]:
            with tempfile.TemporaryDirectory() as aside, tempfile.TemporaryDirectory() as folder:
                fault = Fault(self.allocator, Path(aside))
                try:
                    trials[name](fault, Path(folder))
                except Exception as failure:
                    return f"{name}: {str(failure)[:400]!r}\n    in {fault.origin()}"
                struck.append(fault.has_struck())
            return None

        struck: list[bool] = []
        with ThreadPoolExecutor(at_once) as pool:
            failures = [failure for failure in pool.map(attempt, trials) if failure]
        if failures:
            self.fail(f"{len(failures)} of {len(trials)} failed:\n" + "\n".join(failures))
        # With threads, a run may count fewer allocations than the first did.
        self.assertGreater(sum(struck), len(trials) / 2, "few allocations were made to fail")

    def assert_gave_up(self, status: int, said: str) -> None:
        self.assertEqual(status, 1, said)
        self.assertRegex(said, BLAMES_MEMORY)
        self.assertLessEqual(said.count("corecast: out of memory"), 1, said)


def files_in(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Readers(FaultCase):
    def check(self, name: str, *words: Any, usual: int = 12) -> None:
        def outcome(fault: Fault, folder: Path) -> Any:
            result = run(*words, cwd=folder, env=os.environ | fault.env)
            return result.returncode, result.stdout, result.stderr, files_in(folder)

        def trial(number: int, fault: Fault, folder: Path) -> None:
            fault.arm(number)
            status, output, said, files = outcome(fault, folder)
            if status != 0:
                self.assert_gave_up(status, said)
                self.assertTrue(expected[1].startswith(output), "the output is wrong")
                self.assertTrue(files in ({}, expected[3]), f"it left {list(files)}")
            else:
                self.assertTrue((output, files) == (expected[1], expected[3]),
                                f"the result is wrong. {said}")
                self.assertEqual(said, expected[2])

        counter = Fault(self.allocator, self.new_folder())
        expected = outcome(counter, self.new_folder())
        self.assertEqual(expected[0], 0, expected[2])
        self.sweep({f"{name}, allocation {number}": partial(trial, number)
                    for number in sample(name, counter.counted(), usual)}, at_once=2)

    def check_formats(self, makers: dict[str, small_files.Maker], *words: str) -> None:
        for name, make in makers.items():
            with self.subTest(name):
                path = self.folder / name
                path.write_bytes(make(self.new_folder()))
                self.check(name, *words, path)

    def test_each_format_of_profiles(self) -> None:
        self.check_formats(small_files.PROFILES, "convert", "-o", "out.corecast")

    def test_each_format_of_requests(self) -> None:
        self.check_formats(small_files.REQUESTS, "info", "--json")

    def test_what_is_made_of_them(self) -> None:
        for words in (("top", "--json", "--focus", "work|main"), ("top",),
                      ("flame", "-o", "out.html"), ("convert", "-o", "out.pprof"),
                      ("forecast", "--cores", "1", "--json", "-o", "out.html")):
            with self.subTest(words):
                self.check(" ".join(words), *words, small_files.TOUR)


class FaultyServer(Server):
    """It may end at any moment, even before it listens."""

    def start(self) -> None:
        with suppress(AssertionError):
            super().start()

    def end(self) -> tuple[int, str]:
        """In place of close(). Returns the exit status and the log."""
        with self._folder:
            return self.stop(), self.log()

    def is_up(self) -> bool:
        return self.process.poll() is None

    def request(self, *arguments: Any, **query: Any) -> Reply:
        """Status 0 stands for no reply."""
        try:
            return super().request(*arguments, **query)
        except TimeoutError:
            raise
        except (OSError, http.client.HTTPException):
            return Reply(0, http.client.HTTPMessage(), b"")


def upload(body: bytes, server: Server, service: str) -> Reply:
    return server.post("/api/v1/upload", body, service=service)


# Each has a service of its own name. The large one is a file at once, and the others begin in the
# catalog.
UPLOADS: dict[str, Callable[[Server, str], Reply]] = {
    "pprof": partial(upload, pprof({"main;work thread=a": 3, "main;rest": 4}, START + 2 * HOUR)),
    "recording": partial(upload, small_files.TOUR.read_bytes()),
    "spans": lambda server, service: server.post(
        "/v1/traces", spans(service, range(START, START + 20)),
        {"Content-Type": "application/json"}),
    "large": lambda server, service: send(server, 0, service, stacks=9000),
}
QUESTIONS: list[tuple[str, dict[str, Any]]] = [
    ("top", {"select": '{service_name=~"ke.*"}', "type": "samples"}),
    ("flame", {"select": '{service_name="kept"}', "where": "thread=a"}),
    ("series", {"select": '{service_name="kept"}'}),
    ("export", {"select": '{service_name="kept"}', "format": "folded"}),
    ("forecast", {"select": '{service_name="recorded"}', "cores": 1}),
]
PHASES = ("open", "ingest", "query", "compaction", "close")


def ask(server: Server, route: str, **query: Any) -> Reply:
    return server.get(f"/api/v1/{route}", from_=1, to=2**32 - 1, **query)


def holdings(server: Server, services: Iterable[str]) -> dict[str, Any]:
    """All that the store has of each, or None."""
    found = {}
    for service in services:
        select = f'{{service_name="{service}"}}'
        info = ask(server, "info", select=select)
        stacks = ask(server, "export", select=select, format="folded")
        found[service] = (info.body, stacks.body if stacks.status == 200 else None)
        if info.status == 400:
            found[service] = None
    return found


def is_settled(server: FaultyServer) -> bool:
    reply = server.get("/metrics")
    return not server.is_up() or "\ncorecast_store_pending_compactions 0\n" in reply.text


@embedded_only
class Store(FaultCase):
    def fill(self, data: Path) -> None:
        """It is killed, so that opening has a log to recover, and compaction has work."""
        with Server(data=data) as server:
            self.assertEqual(UPLOADS["recording"](server, "recorded").status, 200)
            for number in range(6):
                body = pprof({"main;work thread=a": 5, f"main;step{number}": 1},
                             START + number * HOUR // 3)
                self.assertEqual(upload(body, server, "kept").status, 200)
            server.stop(signal.SIGKILL)

    def live(self, fault: Fault, data: Path, begin: Callable[[str], None],
             last: str) -> dict[str, Reply]:
        """Takes a server through the phases up to `last`, and returns its replies."""
        replies = {}
        begin("open")
        server = FaultyServer(data=data, env=fault.env)
        try:
            if server.url and last != "open":
                begin("ingest")
                replies |= {name: post(server, name) for name, post in UPLOADS.items()}
            if server.url:
                begin("query")
                replies |= {route: ask(server, route, **query) for route, query in QUESTIONS}
            if server.url and last in ("compaction", "close"):
                begin("compaction")
                wait_until(lambda: time.sleep(0.1) or is_settled(server), 30)
            begin("close")
        finally:
            status, log = server.end()
        if status != 0:
            self.assert_gave_up(status, log)
        return replies

    def test_its_whole_life(self) -> None:
        def trial(phase: str, number: int, fault: Fault, folder: Path) -> None:
            data = shutil.copytree(self.folder / "filled", folder / "data")
            replies = self.live(fault, data,
                                lambda now: fault.arm(number) if now == phase else None, phase)
            for name, reply in replies.items():
                if reply.status == 200:
                    self.assertTrue(reply.body == answers[name].body, f"{name} is wrong")
                else:  # a sender drops what gets a 400
                    self.assertIn(reply.status, (0, 429, 500, 503), f"{name}: {reply.text}")
            with Server(data=data) as server:
                for name, held in holdings(server, services).items():
                    is_owed = name not in UPLOADS or (name in replies and
                                                      replies[name].status == 200)
                    self.assertTrue(held == whole[name] or (held is None and not is_owed),
                                    f"{name} is lost or changed")
            self.assertTrue(self.document("store", "check", "--data", data)["sound"])

        self.fill(self.folder / "filled")
        services = ["kept", "recorded", *UPLOADS]
        data = shutil.copytree(self.folder / "filled", self.folder / "whole")
        counter = Fault(self.allocator, self.new_folder())
        marks: list[int] = []
        answers = self.live(counter, data, lambda _: marks.append(counter.counted()), "close")
        marks.append(counter.counted())
        self.assertEqual({reply.status for reply in answers.values()}, {200})
        with Server(data=data) as server:
            whole = holdings(server, services)
        self.assertNotIn(None, whole.values())

        self.sweep({f"{phase}, allocation {number}": partial(trial, phase, number)
                    for phase, start, end in zip(PHASES, marks, marks[1:]) if end > start
                    for number in sample(phase, end - start, 1 if phase == "close" else 6)},
                   at_once=4)

    def test_a_backup(self) -> None:
        def trial(number: int, fault: Fault, folder: Path) -> None:
            fault.arm(number)
            copy = folder / "copy"
            result = run("store", "backup", "--data", data, "-o", copy, env=os.environ | fault.env)
            if result.returncode != 0:
                self.assert_gave_up(result.returncode, result.stderr)
                self.assertFalse(re.search("damaged", result.stdout + result.stderr), result.stderr)
            if result.returncode == 0 or (copy / "catalog.sqlite").exists():
                self.assertEqual(self.document("store", "check", "--data", copy), expected)

        data = self.folder / "data"
        self.fill(data)
        with Server(data=data) as server:
            self.assertEqual(UPLOADS["large"](server, "large").status, 200)
        counter = Fault(self.allocator, self.new_folder())
        self.succeed("store", "backup", "--data", data, "-o", self.folder / "copy",
                     env=os.environ | counter.env)
        expected = self.document("store", "check", "--data", self.folder / "copy")
        self.sweep({f"backup, allocation {number}": partial(trial, number)
                    for number in sample("backup", counter.counted(), 12)}, at_once=1)
