"""The generated man pages and completions, in the real readers, against the real flag tables."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from harness import BINARY, ROOT, run

PROGRAMS = ROOT / "tests/e2e/programs"
# As the shell would call the function that `complete` names.
BASH = """
source "$1"
shift
read -r function < <(complete -p corecast | sed -E 's/.*-F (\\S+).*/\\1/')
for line in "$@"; do
    read -ra COMP_WORDS <<<"$line"
    [[ $line != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    $function corecast "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
done"""
FISH = """
source $argv[1]
for line in $argv[2..]
    echo (complete -C $line | string split -f1 \\t)
end"""


def output(*words: Any, **options: Any) -> str:
    result = subprocess.run(words, capture_output=True, text=True, timeout=120,
                            stdin=subprocess.DEVNULL, **options)
    if result.returncode != 0 or result.stderr:
        raise AssertionError(f"{words[0]} gave {result.returncode}: {result.stderr}")
    return result.stdout


class ManualTest(unittest.TestCase):
    folder: Path
    commands: list[str]
    flags: dict[str, dict[str, bool]]  # for each command, whether each flag takes a value

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        output(sys.executable, "-B", ROOT / "packaging/manual/generate", cls.folder, BINARY)
        lister = cls.folder / "list_flags.so"
        output("cc", "-shared", "-fPIC", "-o", lister, PROGRAMS / "list_flags.c")
        env = os.environ | {"LD_PRELOAD": str(lister), "ASAN_OPTIONS": "verify_asan_link_order=0"}

        cls.commands = re.findall(r"(?m)^  (\w+)  +[A-Z]", run("help").stdout)
        actions = re.findall(r"corecast (runtime \w+) \.\.\.", run("help", "runtime").stdout)
        cls.flags = {}
        for command in {*cls.commands, *actions} - {"help", "runtime"}:
            table = re.findall(r"(\S+) (\d)", output(BINARY, *command.split(), env=env))
            cls.flags[command] = {name: value == "1" for name, value in table
                                  if not re.fullmatch(r"--\w", name)}
        assert cls.flags["runtime plan"]["--cpus"] and not cls.flags["record"]["-a"]

    def need(self, program: str) -> None:
        if not shutil.which(program):
            self.skipTest(f"{program} isn't installed")

    def check_shell(self, *shell: Any) -> None:
        self.need(shell[0])
        expected = {f"corecast {command} -": set(flags) for command, flags in self.flags.items()}
        expected |= {
            "corecast ": set(self.commands),
            "corecast help forec": {"forecast"},
            "corecast runtime ": {"plan", "explain", "audit"},
            "corecast store b": {"backup"},
            "corecast store backup --da": {"--data"},
            "corecast top record --row": {"--rows"},
            "corecast convert --format ": {"pprof", "folded", "speedscope", "otlp", "corecast"},
            "corecast runtime plan --os ": {"linux", "windows"},
            "corecast forecast --price ": set(),
        }
        if shell[0] != "bash":  # which leaves files to readline
            expected |= {"corecast top list_": {"list_flags.so"},
                         "corecast forecast --spans list_": {"list_flags.so"}}
        lines = output(*shell, *expected, cwd=self.folder,
                       env={"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "LANG": "C.UTF-8",
                            "HOME": str(self.folder), "TERM": "xterm"}).splitlines()
        self.assertEqual(len(lines), len(expected))
        for (typed, words), line in zip(expected.items(), lines):
            with self.subTest(typed):
                self.assertEqual(set(line.split()), words)

    def test_bash(self) -> None:
        self.check_shell("bash", "-c", BASH, "bash", self.folder / "bash/corecast")

    def test_zsh(self) -> None:
        self.check_shell("zsh", "-f", PROGRAMS / "complete.zsh", self.folder / "zsh")

    def test_fish(self) -> None:
        self.check_shell("fish", "--no-config", "-c", FISH, self.folder / "fish/corecast.fish")

    def test_completions_know_which_flags_take_values(self) -> None:
        text = (self.folder / "fish/corecast.fish").read_text()
        for command, flags in self.flags.items():
            for name in (name for name in flags if name.startswith("--")):
                with self.subTest(command=command, flag=name):
                    rule = rf" corecast {command}' (-s \w )?-l {name[2:]} -[xr] "
                    self.assertEqual(bool(re.search(rule, text)), flags[name])

    def test_man_pages_have_every_flag_and_lose_no_word(self) -> None:
        self.need("mandoc")
        output("mandoc", "-T", "lint", "-W", "warning", *self.folder.glob("man1/*"))
        for command in ["", "runtime", *self.flags]:
            with self.subTest(command):
                page = self.folder / "man1" / ("-".join(["corecast", *command.split()]) + ".1")
                text = re.sub(".\b", "", output("mandoc", "-T", "ascii", "-O", "width=999", page))
                words = set(re.findall(r"[\w-]+", text.lower()))
                flags = {name.lower() for name in self.flags.get(command, [])} - {"-h", "--help"}
                told = set(re.findall(r"[\w-]+", run(*command.split(), "--help").stdout.lower()))
                self.assertEqual((flags | told) - words - {"usage"}, set())
