"""Goes just past each value in docs/limits.md, under a cap on memory and time."""

import contextlib
import json
import os
import platform
import re
import resource
import shutil
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, Callable, Union

from harness import BINARY, RECORDING, ROOT, Case, run
from limit_trials import TRIALS, Command, Elsewhere, File, Request, Untried, perf_switches
from serving import Server
from small_files import PROGRAMS, span_lines

TRIES_LARGE = "CORECAST_ALL_LIMITS" in os.environ
SCALES = {"": 1, " million": 10**6, " KiB": 2**10, " MiB": 2**20, " GiB": 2**30}


@dataclass
class Row:
    figure: str  # as a refusal would give it
    value: int
    outcome: str


def read_table() -> dict[str, Row]:
    text = re.sub(r"\[(.+?)\]\(.+?\)", r"\1", (ROOT / "docs/limits.md").read_text())
    rows = {}
    for name, value, outcome in re.findall(r"(?m)^\| (.+?) \| ([^|]+) \|[^|]+\| ([^|]+) \|$", text):
        number, scale = re.findall(r"^([\d,]*)( million| [KMG]iB|)", value)[0]
        count = int(number.replace(",", "") or 0)
        figure = f"{count}{scale}" if "iB" in scale else str(count * SCALES[scale])
        rows[name] = Row(figure, count * SCALES[scale], outcome)
    del rows["Limit"]
    return rows


def cap(pid: int, is_large: bool) -> None:
    memory, seconds = (4 << 30, 120) if is_large else (1 << 30, 20)
    resource.prlimit(pid, resource.RLIMIT_DATA, (memory, memory))
    resource.prlimit(pid, resource.RLIMIT_CPU, (seconds, seconds))


class EndlessAnswer(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.send_response(200)
        self.end_headers()
        mebibyte = bytes(1 << 20)
        with contextlib.suppress(ConnectionError):
            for _ in range(1024):
                self.wfile.write(mebibyte)

    def log_message(self, *_: Any) -> None:
        pass


class Table(Case):
    def test_rows_and_trials_are_the_same(self) -> None:
        self.assertEqual(list(read_table()), list(TRIALS))

    def test_the_tests_that_are_named_exist(self) -> None:
        for name, trial in TRIALS.items():
            if isinstance(trial, Elsewhere):
                with self.subTest(name):
                    self.assertIn(f" {trial.test}(", (ROOT / "tests" / trial.file).read_text())

    def test_rows_without_a_trial_say_so(self) -> None:
        for name, row in read_table().items():
            self.assertEqual("Not tried" in row.outcome, isinstance(TRIALS[name], Untried), name)


class Trials(Case):
    def setUp(self) -> None:
        super().setUp()
        if re.search(rb"__[at]san_init", BINARY.read_bytes()):
            self.skipTest("a sanitizer can't start under a cap on memory")

    def place(self, word: Any, folder: Path) -> str:
        if not isinstance(word, File):
            return str(word)
        content = word.content.encode() if isinstance(word.content, str) else word.content
        with (folder / word.name).open("wb") as file:
            file.write(content)
            file.truncate(max(word.size, len(content)))
        return word.name

    def run_command(self, trial: Command, number: int) -> tuple[str, str]:
        with tempfile.TemporaryDirectory() as folder:
            words = [self.place(word, Path(folder)) for word in trial.words(number)]
            result = run(*words, cwd=folder, preexec_fn=lambda: cap(0, trial.is_large))
        if result.returncode != 0:
            self.assertRegex(result.stderr, r"(?m)^error: .+\n +\S.+\.$")
            self.assertFalse(result.stdout)
        return f"Exit {result.returncode}", result.stderr.partition("error: ")[2]

    def send_request(self, trial: Request, number: int) -> tuple[str, str]:
        with Server(embedded=True) as server:
            cap(server.process.pid, trial.is_large)
            reply = trial.send(server, number)
        if reply.status == 200:
            return "200", ""
        # The protocols of others have one message for the cause and the remedy.
        self.assertRegex(reply.text, r'"remedy": ?"\S.+\."|"message": ?".+\. \S.+\."')
        return str(reply.status), reply.text

    def check(self, row: Row, trial: Union[Command, Request],
              attempt: Callable[[Any, int], tuple[str, str]]) -> None:
        outcome, said = attempt(trial, row.value + 1)
        self.assertIn(trial.says, said)
        self.assertEqual(outcome, row.outcome.partition(".")[0], said)
        # The table's value is the real one if the refusal gives it, or if that much is let through.
        if not re.search(rf"\b{row.figure}\b", re.sub(r"(?<=\d),(?=\d{3})", "", said)):
            self.assertNotIn(trial.says, attempt(trial, row.value)[1])

    def check_all(self, is_large: bool) -> None:
        for name, row in read_table().items():
            trial = TRIALS[name]
            if isinstance(trial, (Command, Request)) and trial.is_large == is_large:
                with self.subTest(name):
                    is_command = isinstance(trial, Command)
                    self.check(row, trial, self.run_command if is_command else self.send_request)

    def require_large(self) -> None:
        if not TRIES_LARGE:
            self.skipTest("it needs a large input. Set CORECAST_ALL_LIMITS=1")

    def record_beyond(self, what: str, number: int) -> str:
        """Records programs/beyond.c into `out.corecast`, and returns the warnings."""
        self.require_large()
        if platform.machine() != "x86_64" or not shutil.which("cc"):
            self.skipTest("the program needs a C compiler for x86-64")
        subprocess.run(["cc", "-O1", "-fomit-frame-pointer", "-o", "beyond", PROGRAMS / "beyond.c"],
                       cwd=self.folder, check=True)
        result = run("record", "--stacks", "dwarf", "-o", "out.corecast", "--", "./beyond", what,
                     str(number), cwd=self.folder, preexec_fn=lambda: cap(0, is_large=True))
        if "error: can't record" in result.stderr:
            self.skipTest("this user may not use perf events")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_each_is_refused_with_a_cause_and_a_remedy(self) -> None:
        self.check_all(is_large=False)

    def test_those_that_need_a_large_input(self) -> None:
        self.require_large()
        self.check_all(is_large=True)

    def test_an_export_may_be_larger_than_a_document(self) -> None:
        count = read_table()["JSON document"].value // 10**5 + 1
        more = "a" * 10**5
        jaeger = ",".join(
            f'{{"spans":[{{"traceID":"1","spanID":"{number + 1}","operationName":"GET /",'
            f'"startTime":{10**15},"duration":9,"process":{{}}}}],"more":"{more}"}}'
            for number in range(count))
        zipkin = ",".join(f'{{"traceId":"1","id":"{number + 1}","kind":"SERVER","name":"GET /",'
                          f'"timestamp":{10**15},"duration":9,"more":"{more}"}}'
                          for number in range(count))
        for text in (f'{{"data":[{jaeger}]}}', f"[{zipkin}]"):
            # With less memory than the file has bytes.
            shown = self.succeed("info", self.write("export", text), preexec_fn=lambda: (
                resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))))
            self.assertRegex(shown, f"Spans +{count},")

    def test_a_pipe_is_not_copied_without_end(self) -> None:
        self.require_large()
        row = read_table()["Pipe that is read twice"]
        if shutil.disk_usage(self.folder).free < 2 * row.value:
            self.skipTest("the temporary folder has too little room")
        with subprocess.Popen(["head", "-c", str(row.value + 1), "/dev/zero"],
                              stdout=subprocess.PIPE) as source:
            said = self.refuse(1, "convert", "-", "-o", self.folder / "out.corecast",
                               stdin=source.stdout, preexec_fn=lambda: cap(0, is_large=True))
        self.assertIn(f"{row.figure} at most: File too large", said)

    def test_a_deep_stack_is_cut_with_a_warning(self) -> None:
        limit = read_table()["Frames unwound from a copied stack"].value
        self.assertIn("more frames", self.record_beyond("frames", limit + 1))
        folded = self.succeed("convert", "out.corecast", "--format", "folded", "-o", "-",
                              cwd=self.folder)
        self.assertEqual(max(line.count("descend") for line in folded.splitlines()), limit)

    def test_a_large_map_is_read_in_part_with_a_warning(self) -> None:
        limit = read_table()["Functions in a JIT's map"].value
        self.assertIn("map is too large", self.record_beyond("names", limit + 1))
        self.assertNotIn("map is too large", self.record_beyond("names", limit))

    def test_an_endless_answer_from_clickhouse_is_refused(self) -> None:
        self.require_large()
        with HTTPServer(("127.0.0.1", 0), EndlessAnswer) as mock:
            threading.Thread(target=mock.serve_forever, daemon=True).start()
            try:
                said = self.refuse(1, "serve", "--listen", "127.0.0.1:0", "--clickhouse",
                                   f"http://127.0.0.1:{mock.server_port}",
                                   preexec_fn=lambda: cap(0, is_large=True))
            finally:
                mock.shutdown()
        if "timed out" in said:
            self.skipTest("the machine is too busy to send that much before the client gives up")
        self.assertIn(f"limit of {read_table()['Answer from ClickHouse'].value} bytes", said)

    def test_a_long_url_or_header_is_refused(self) -> None:
        with Server(embedded=True) as server:
            for size, statuses in ((24 << 10, (200, 200)), (32 << 10, (414, 431))):
                self.assertEqual((server.get("/ready", more="a" * size).status,
                                  server.get("/ready", {"More": "a" * size}).status), statuses)

    def test_a_file_of_too_many_timelines_is_refused(self) -> None:
        limit = read_table()["Timelines in a `.corecast` file"].value
        hosts = [self.write(str(number), f"# ========\n# hostname : host{number}\n# ========\n" +
                            perf_switches(1)) for number in range(limit + 1)]
        joined = self.folder / "joined.corecast"
        result = run("convert", *hosts, "-o", joined)
        said = result.stderr if result.returncode == 1 else self.refuse(1, "info", joined)
        self.assertRegex(said.replace(",", ""), f"{limit} timelines")

    def test_the_rarest_endpoints_count_as_one(self) -> None:
        limit = read_table()["Endpoints of a forecast"].value
        first = json.loads(span_lines())["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
        names = ("".join(chr(ord("g") + int(digit)) for digit in str(number))
                 for number in range(limit + 1))
        start = int(first["startTimeUnixNano"]) // 1000
        requests = self.write("requests", "endpoint,start,duration_ms\n" + "".join(
            f"GET /{name},{start + index * 50},0.04\n" for index, name in enumerate(names)))
        forecast = self.document("forecast", RECORDING, "--cores", "1", "--spans", requests,
                                 preexec_fn=lambda: cap(0, is_large=False))
        self.assertIn(f"commonest {limit - 1} count as '(other)'", "".join(forecast["warnings"]))
