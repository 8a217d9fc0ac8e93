"""What a person at a terminal sees."""

import contextlib
import os
import pty
import subprocess
import time

from harness import BINARY, CONTROLS, EXAMPLE, HOSTILE, RECORDING, Case, run


def on_terminal(delay: float = 0, **environment: str) -> str:
    """Everything shown by a forecast whose recording arrives after `delay` seconds."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([BINARY, "forecast", "-", "--cores", "1"], stdin=subprocess.PIPE,
                          stdout=theirs, stderr=theirs, env={"TERM": "xterm", **environment}
                          ) as process:
        os.close(theirs)
        time.sleep(delay)
        assert process.stdin is not None
        process.stdin.write(RECORDING.read_bytes())
        process.stdin.close()
        shown = b""
        with contextlib.suppress(OSError):  # a closed terminal reads as an error
            while more := os.read(ours, 65536):
                shown += more
    os.close(ours)
    return shown.decode()


class TerminalTest(Case):
    def test_help_has_examples(self) -> None:
        for arguments in (["help"], ["--help"], ["help", "forecast"], ["forecast", "--help"]):
            self.assertIn("Example:\n  corecast forecast ", self.succeed(*arguments))
        self.assertRegex(self.succeed("--version"), r"^corecast \d+\.\d+\.\d+\n$")

    def test_the_answer_comes_first_on_one_screen(self) -> None:
        sizes = ",".join(f"{millicores}m" for millicores in range(100, 2001, 50))
        arguments = (*EXAMPLE, "--cores", sizes, "--price", "0.04")
        lines = self.succeed(*arguments).splitlines()
        self.assertEqual(lines[0], self.document(*arguments)["summary"]["headline"])
        self.assertLessEqual(len(lines), 40)
        self.assertLessEqual(max(map(len, lines)), 100)

    def test_colour_is_for_terminals_that_want_it(self) -> None:
        colour = r"\x1b\[[\d;]*m"
        self.assertRegex(on_terminal(), colour)
        self.assertNotRegex(on_terminal(NO_COLOR="1"), colour)
        self.assertNotIn("\x1b", on_terminal(TERM="dumb"))

    def test_long_work_shows_a_bar_and_wipes_it(self) -> None:
        self.assertRegex(on_terminal(delay=1, NO_COLOR="1"), r"\[[#.]+\].*\r\x1b\[K\w")

    def test_names_cannot_drive_the_terminal(self) -> None:
        hostile = (*self.hostile_example(), "--cores", "2,1")
        for arguments in (hostile, (*hostile, "--json"), (*hostile, "--service", HOSTILE + "?"),
                          (*hostile, "--goal", HOSTILE), ("forecast", HOSTILE), (HOSTILE,)):
            result = run(*arguments)
            self.assertIn(result.returncode, (0, 1, 2))
            self.assertNotRegex(result.stdout + result.stderr, CONTROLS)
            self.assertIn("<img", result.stdout + result.stderr)

    def test_names_stay_out_of_commands(self) -> None:
        document = self.document(*self.hostile_example(), "--cores", "2")
        self.assertEqual(document["recorded"]["service"], HOSTILE)
        for change in document["recommendation"]["changes"].values():
            self.assertRegex(change["apply"] + change["rollback"], r"^[\w ./=%-]+$")
