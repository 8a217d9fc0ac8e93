"""Goes just past each value in docs/limits.md, under a cap on memory and time."""

import contextlib
import json
import os
import platform
import random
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

from cgroups import Subtree
from harness import BINARY, RECORDING, ROOT, Case, run
from limit_trials import (TRIALS, Command, Elsewhere, File, Request, Untried, ask, ask_as_grafana,
                          fill, fill_with_spans, kernel, perf_switches, push_series, upload)
from sending import START
from serving import Reply, Server
from small_files import PROGRAMS, span_lines
from stored_profiles import HOUR, pprof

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
        with Server(*trial.flags, embedded=True) as server:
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
        return self.record("--stacks", "dwarf", "--", "./beyond", what, str(number))

    def record(self, *words: Any) -> str:
        result = run("record", "-o", "out.corecast", *words, cwd=self.folder,
                     preexec_fn=lambda: cap(0, is_large=True))
        if "error: can't record" in result.stderr:
            self.skipTest("this user may not use perf events")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def build_spinner(self, function: str, dwarf_size: int = 0) -> None:
        """Builds `spin`, with that much more DWARF."""
        self.require_large()
        if not shutil.which("cc"):
            self.skipTest("the program needs a C compiler")
        self.write("spin.c", f"""
            asm(".pushsection .debug_pubnames; .fill {dwarf_size}; .popsection");
            void {function}(void) {{ for (volatile int turn = 0; turn < 200000000; turn++); }}
            int main(void) {{ {function}(); }}""")
        subprocess.run(["cc", "-g", "-o", "spin", "spin.c"], cwd=self.folder, check=True)

    def recorded_names(self, *flags: str) -> list[str]:
        top = self.document("top", "out.corecast", *flags, cwd=self.folder)
        return [function["name"] for function in top["functions"]]

    def serve(self, is_large: bool = False) -> Server:
        if is_large:
            self.require_large()
        server = self.enterContext(Server(*["--memory", "3GiB"] * is_large, embedded=True))
        cap(server.process.pid, is_large)
        return server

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

    def test_info_lists_the_first_labels(self) -> None:
        limit = read_table()["Names of labels that `info` lists for a file"].value
        file = self.folder / "labels.pprof"
        file.write_bytes(pprof({f"main key{number}=v": 1 for number in range(limit + 1)}, START))
        self.assertEqual(len(self.document("info", file)["profiles"][0]["labels"]), limit)
        top = self.document("top", file, "--type", "samples", "--where", f"key{limit}=v")
        self.assertEqual(top["total"], 1)

    def test_a_deep_expression_is_refused(self) -> None:
        def sum_of(terms: int) -> Path:
            return self.folder / self.place(kernel(f"a[i] = a[i]{' + 1' * terms};"), self.folder)

        self.succeed("expect", sum_of(380))
        self.assertIn("too deeply nested", self.refuse(1, "expect", sum_of(401)))

    def test_a_long_symbol_is_cut(self) -> None:
        limit = read_table()["Bytes in a native function's name"].value
        self.build_spinner("f" * (limit + 1))
        self.record("--", "./spin")
        self.assertEqual(max(map(len, self.recorded_names())), limit)

    def test_large_dwarf_is_read_only_if_asked_for(self) -> None:
        limit = read_table()["DWARF of all binaries, unpacked"].value
        for size, flags, is_read in ((limit - (64 << 10), [], True), (limit, [], False),
                                     (limit, ["--debug-dir", "."], True)):
            self.build_spinner("spin", size)
            warnings = self.record(*flags, "--", "./spin")
            self.assertEqual("DWARF is large" not in warnings, is_read, warnings)
            self.assertEqual("spin.c" in "".join(self.recorded_names("--by", "line")), is_read)

    def test_the_agent_cuts_a_long_label(self) -> None:
        limit = read_table()["Bytes in a label that the agent finds"].value
        try:
            tree = self.enterContext(contextlib.closing(Subtree()))
        except OSError as error:
            self.skipTest(f"can't make a cgroup: {error}")
        tree.start("shop.service", ["sleep", "60"], {"OTEL_SERVICE_NAME": "a" * (limit + 1)})
        (service,) = self.document("agent", "--list", "--cgroup-root", tree.tops[0],
                                   "--host-root", self.folder)["services"]
        self.assertEqual(service["labels"]["service_name"], "a" * limit)

    def test_labels_lists_the_first_values(self) -> None:
        table = read_table()
        of_series = table["Values of a label in `labels`"].value
        of_samples = table["Those of a label of samples, in one series"].value
        server = self.serve()
        self.assertEqual(push_series(server, "many", of_series + 1).status, 200)
        fill(server, "keys", [pprof({f"main key={number}": 1 for number in range(of_samples + 1)},
                                    START)])
        for service, name, limit in (("many", "instance", of_series), ("keys", "key", of_samples)):
            (label,) = (label for label in ask(server, "labels", service).json()["labels"]
                        if label["name"] == name)
            self.assertEqual((len(label["values"]), label["has_more"]), (limit, True))
            (unlisted,) = set(map(str, range(limit + 1))) - set(label["values"])
            top = ask(server, "top", select=f'{{{name}="{unlisted}"}}', type="samples")
            self.assertEqual(top.json()["total"], 1)

    def test_info_leaves_out_long_timelines(self) -> None:
        limit = read_table()["Seconds of timelines in `info`"].value
        server = self.serve()
        for number, (seconds, shown) in enumerate(((limit - 1, 1), (1, 2), (1, 0))):
            upload(server, "shop", perf_switches(seconds), time=START, label=f"instance={number}")
            info = ask(server, "info", seconds=HOUR).json()
            self.assertEqual(len(info["instances"]), shown)
        self.assertIn("too long to describe", "".join(info["warnings"]))

    def test_info_leaves_out_many_spans(self) -> None:
        limit = read_table()["Spans in `info`"].value
        server = self.serve(is_large=True)
        fill(server, "shop", [pprof({"main": 1}, START)])
        fill_with_spans(server, limit // 10**5 + 1)
        self.assertIn(f"more than {limit} spans", ask(server, "info", seconds=HOUR).text)

    def test_the_smallest_groups_count_as_one(self) -> None:
        limit = read_table()["Groups of `usage`"].value
        server = self.serve()
        for count, unnamed in ((limit, 0), (limit + 1, 1)):
            push_series(server, "shop", count)
            groups = ask(server, "usage", group_by="instance").json()["groups"]
            names = [group["name"] for group in groups]
            self.assertEqual((len(names), names.count(None)), (limit, unnamed))

    def test_grafana_gets_no_more_nodes_than_the_limit(self) -> None:
        limit = read_table()["Nodes of Grafana's flame graph"].value
        server = self.serve(is_large=True)
        depth = 10**4
        fill(server, "deep", [pprof({f"root{number}" + ";f" * (depth - 1): number + 1
                                     for number in range(limit // depth + 1)}, START)])
        reply = ask_as_grafana(server, "SelectMergeStacktraces", maxNodes=2 * limit)
        graph = reply.json()["flamegraph"]
        names = [graph["names"][int(name)] for level in graph["levels"]
                 for name in level["values"][3::4]]
        self.assertIn("other", set(names))
        self.assertIn(len(names) - names.count("other"), range(limit - depth, limit + 1))

    def test_grafana_gets_no_larger_pprof_than_the_limit(self) -> None:
        limit = read_table()["Grafana's pprof, unpacked"].value >> 20
        server = self.serve(is_large=True)
        names = random.Random(1)

        def ask_after(mebibytes: int) -> Reply:
            """Adds names of 64 KiB, which pack well but stay within the growth of gzip."""
            fill(server, "names", (pprof({names.randbytes(512).hex() * 64: 1 for _ in range(16)},
                                         START) for _ in range(mebibytes)))
            return ask_as_grafana(server, "SelectMergeProfile")

        self.assertEqual(ask_after(limit - 1).status, 200)
        refusal = ask_after(1)
        self.assertEqual(refusal.status, 400)
        self.assertIn("too large to send", refusal.text)
