"""The manual: its commands are run, and its flags and links are checked.

Each page's `sh` blocks run in order, in a folder of its own, with files and a server that are made
from examples/. A command must exit with 0, or as its comment says: `# exits with 3`.
"""

import functools
import json
import os
import re
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BINARY, RECORDING, ROOT, SPANS, run
from markdown_pages import Command, Page, manual
from serving import Server

PAGES = manual()
TOUR = ROOT / "examples/tour"
MANUAL_URL = "http://127.0.0.1:4040"

# What can't run here, and why. The flags of these commands are still checked.
NOT_RUN = {
    r"^scripts/": "it builds the project, or runs these tests",
    r"^(sudo )?(cmake|apt-get|systemctl|sysctl) |\| sudo tee ": "it builds, or changes the machine",
    r"^(docker|kubectl|helm) ": "it takes a cluster",
    r"--clickhouse |^CORECAST_TEST_CLICKHOUSE=": "it takes a ClickHouse, as in test_clickhouse.py",
    r"http://(jaeger|zipkin|10\.)": "it asks another machine",
    r"^perf |^java |^node | dotnet app\.dll|shop\.jfr|app\.nettrace":
        "it takes the reader's own service, or its runtime's file",
    r"corecast verify ": "it takes a long recording under the new limit, as in test_verify.py",
    r"corecast agent --server ": "it records the whole host for good, as in test_agent.py",
}

# What makes a command quick, and keeps it to ports of its own.
CHANGES = {
    r"^sudo ": "",
    r"--duration 120": "--duration 200ms",
    r"(--otlp .*) -p PID": r"\1 -- sleep 0.1",  # a target that lives on is waited for, for 6 s
    r"127\.0\.0\.1:4318|0\.0\.0\.0:4040": "127.0.0.1:0",
    r"corecast serve(?!.*--listen)": "corecast serve --listen 127.0.0.1:0",
    r"corecast machine": "corecast machine --quick",
    r"(corecast expect .*) -- ": r"\1 --runs 1 --no-simulation -- ",
    r"corecast scaling": "corecast scaling --runs 1",
}

# Flags of other programs that the prose names.
FOREIGN_FLAGS = {
    "--bodies", "--call-graph", "--chdb", "--cpu-quota", "--cpuset-cpus", "--fix", "--header",
    "--long", "--show-lost-events", "--show-switch-events", "--show-task-events",
    "--switch-events", "--threads", "--v8-pool-size",
}


def flags_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w/-])--?[A-Za-z][\w-]*", text))


@functools.cache
def flags_by_command() -> dict[str, set[str]]:
    """Those that each command's help lists. Its examples have other programs' flags too."""
    names = re.findall(r"(?m)^  (\w+)  +[A-Z]", run("help").stdout)
    names += re.findall(r"corecast (runtime \w+) \.\.\.", run("help", "runtime").stdout)
    listed = {name: re.findall(r"(?m)^  (-.*?)(?:  |$)", run(*name.split(), "--help").stdout)
              for name in names}
    return {name: flags_in(" ".join(lines)) | {"--help"} for name, lines in listed.items()}


def unknown_words(call: str) -> set[str]:
    """In what follows `corecast`: a command that doesn't exist, or flags that it doesn't have."""
    words = re.split(r" (?:--|\||>) ", call)[0].split()
    for name in (" ".join(words[:2]), words[0]):
        if name in flags_by_command():
            return flags_in(" ".join(words)) - flags_by_command()[name]
    return {words[0]} - {"--version"}


class TextTest(unittest.TestCase):
    maxDiff = None

    def test_links_lead_somewhere(self) -> None:
        others = [Page(ROOT / name / "README.md") for name in ("examples", "bench/accuracy")]
        broken = [(page.name, f"{file}#{anchor}") for page in PAGES + others
                  for file, anchor in page.links()
                  if not file.exists() or (anchor and anchor not in Page(file).anchors())]
        self.assertEqual(broken, [])
        self.assertEqual([page.name for page in PAGES if "]()" in page.prose], [])

    def test_the_readme_lists_every_page(self) -> None:
        readme = Page(ROOT / "README.md")
        listed = {readme.path, *(file for file, _ in readme.links())}
        self.assertEqual([page.name for page in PAGES if page.path not in listed], [])

    def test_every_block_says_whether_it_is_shell(self) -> None:
        unmarked = [page.name for page in PAGES if "\n\n    " in page.prose
                    or any(language in ("", "bash", "shell") for language, _ in page.blocks)]
        self.assertEqual(unmarked, [])

    def test_commands_have_the_flags_that_they_are_given(self) -> None:
        calls = []
        for page in PAGES:
            for text in (*page.code_spans(), *(command.line for command in page.commands())):
                call = re.match(r"(?:sudo |\w+=\S+ )*corecast (.+)", text)
                calls += [(page.name, call[1])] if call else []
        self.assertGreater(len(calls), 50)
        unknown = [(name, call, words) for name, call in calls if (words := unknown_words(call))]
        self.assertEqual(unknown, [])

    def test_flags_in_prose_exist(self) -> None:
        known = FOREIGN_FLAGS.union(*flags_by_command().values())
        unknown = [(page.name, span) for page in PAGES for span in page.code_spans()
                   if (flag := re.match(r"--\w[\w-]*", span)) and flag[0] not in known]
        self.assertEqual(unknown, [])

    def test_no_exception_is_left_over(self) -> None:
        lines = [command.line for page in PAGES for command in page.commands()]
        self.assertEqual([pattern for pattern in (*NOT_RUN, *CHANGES)
                          if not any(re.search(pattern, line) for line in lines)], [])


def make_files(folder: Path) -> None:
    """What the pages take the reader to have."""
    shop = folder / "shop.corecast"
    for arguments in ((RECORDING, "--spans", SPANS, "-o", shop), (shop, "-o", folder / "cpu.pprof"),
                      (shop, "-o", folder / "shop.folded")):
        run("convert", *arguments).check_returncode()
    for side, version in (("main", 1), ("branch", 2)):
        (folder / side).mkdir()
        shutil.copy(TOUR / f"shop-{version}-east.corecast", folder / side)
    (folder / "debug").mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "bin").mkdir()
    (folder / "bin/corecast").symlink_to(BINARY.resolve())
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-keyout", "key.pem", "-out", "chain.pem"],
                   cwd=folder, check=True, capture_output=True)


@functools.cache
def can_record() -> bool:
    return json.loads(run("doctor", "--json").stdout)["can_record"]


def lack(line: str) -> str | None:
    """What the command needs, and this machine doesn't have."""
    if re.search(r"corecast (record|scaling|expect .* -- )", line) and not can_record():
        return "the right to record"
    if "corecast scaling" in line and len(os.sched_getaffinity(0)) < 2:
        return "two CPUs"
    return None


class CommandsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.files = cls.folder / "files"
        cls.files.mkdir()
        make_files(cls.files)
        cls.server = cls.enterClassContext(Server(embedded=True))
        subprocess.run([TOUR / "fill", BINARY, cls.server.url], check=True)
        recorded = json.loads(run("info", *TOUR.glob("*.corecast"), "--json").stdout)["instances"]
        cls.start = min(each["start_ns"] for each in recorded) // 10**9
        cls.end = max(each["end_ns"] for each in recorded) // 10**9 + 1
        cls.service = cls.enterClassContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))

    def adapted(self, line: str) -> str:
        """The tour's recordings have fixed dates, so a range that ends now becomes theirs."""
        changes = CHANGES | {
            r"-p PID": f"-p {self.service.pid}",
            r"--from now-\w+": f"--from {self.start} --to {self.end}",
            r"-d from=now-\w+": f"-d from={self.start} -d to={self.end}",
            r"(corecast record .*-o )": r"\1brief-",  # too brief to replace the example
            r"(corecast serve .*--data )": r"\1other-",  # the test's server has that folder
        }
        for pattern, replacement in changes.items():
            line = re.sub(pattern, replacement, line)
        others = re.findall(r"https?://\S*", line.replace(MANUAL_URL, ""))
        self.assertEqual(others, [], "a command for another server belongs in NOT_RUN")
        return line.replace(MANUAL_URL, self.server.url)

    def check(self, command: Command, folder: Path) -> None:
        line = self.adapted(command.line)
        serves = re.match(r"corecast (serve|view)\b", line)
        environment = os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}", "no_proxy": "*",
                                    "XDG_DATA_HOME": str(folder)}
        script = f"exec {line}" if serves else line
        with subprocess.Popen(["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder,
                              env=environment, text=True, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                if serves:  # until it has printed its URL
                    select.select([process.stdout], [], [], 60)
                    process.terminate()
                errors = process.communicate(timeout=120)[1]
            finally:
                process.kill()
        self.assertEqual(process.returncode, command.status, f"{line}\n{errors}")

    def test_they_run(self) -> None:
        for page in PAGES:
            commands = [command for command in page.commands()
                        if not any(re.search(pattern, command.line) for pattern in NOT_RUN)]
            if not commands:
                continue
            folder = self.folder / page.name
            shutil.copytree(self.files, folder, symlinks=True)
            (folder / "profiles").symlink_to(self.server.data)
            for command in commands:
                with self.subTest(page=page.name, command=command.line):
                    if missing := lack(command.line):
                        self.skipTest(f"it takes {missing}")
                    self.check(command, folder)
