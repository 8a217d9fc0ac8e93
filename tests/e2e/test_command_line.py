"""What every command has in common: one syntax for each idea, and one error for each mistake."""

import re

from harness import RECORDING, Case, run

PLAN = ("runtime", "plan", "--runtime", "go", "--cpus", "2", "--processes", "1")


class CommandLineTest(Case):
    def test_every_command_has_one_help_and_refuses_an_unknown_flag(self) -> None:
        names = re.findall(r"(?m)^  (\w+)  +[A-Z]", self.succeed("help"))
        commands = [[name] for name in names if name not in ("help", "runtime")]
        for words in commands + [["runtime", action] for action in ("plan", "explain", "audit")]:
            with self.subTest(words):
                text = self.succeed(*words, "--help")
                self.assertEqual(self.succeed("help", *words), text)
                self.assertIn(f"Usage: corecast {' '.join(words)}", text)
                self.assertLessEqual(max(map(len, text.splitlines())), 100)
                self.assertIn(f"'corecast help {' '.join(words)}'",
                              self.refuse(2, *words, "--help", "--no-such-flag"))
        self.assertIn("takes an action", self.refuse(2, "runtime", "tune"))

    def test_one_mistake_gets_one_error(self) -> None:
        file = self.write("input.html", "main 1\n")
        server = ("--server", "http://127.0.0.1:1")
        backwards = ("--from", "20", "--to", "10")
        mistakes = {
            "needs a server": [("fleet",), ("history",), ("agent",), ("upload", file)],
            "takes only flags, not 'x'": [(*words, "x") for words in [
                ("fleet",), ("history",), ("agent",), ("serve",), ("machine",), ("doctor",), PLAN]],
            "can be read only once": [(*words, "-", "-") for words in [
                ("top",), ("diff",), ("forecast",), ("verify",), ("view",),
                ("runtime", "explain")]],
            "the output would replace it": [
                ("flame", file, "-o", file), ("diff", file, file, "-o", file),
                ("convert", file, "--format", "folded", "-o", file), ("forecast", file, "-o", file),
                ("verify", file, "-o", file, "--load", "true", "--", "true"),
                ("expect", file, "-o", file, "--", "true")],
            "--output can't be '-'": [(*words, "-o", "-") for words in [
                ("record",), ("forecast",), ("verify",), ("flame",), ("expect",), ("store",),
                PLAN]],
            "Give a name for the HTML": [(name, "-o", path) for name in ("forecast", "expect")
                                         for path in ("saved.json", "SAVED.JSON")],
            "isn't the URL": [("top", "--server", "shop:4040"), ("fleet", "--server", "shop"),
                              ("upload", file, "--service", "shop", "--server", "shop"),
                              ("agent", "--server", "shop", "--spool", self.folder / "spool"),
                              ("serve", "--listen", ":0", "--clickhouse", "shop")],
            "isn't an address": [("serve", "--listen", "any", "--data", self.folder / "data"),
                                 ("view", file, "--listen", "any")],
            "10.000Z is empty": [("top", file, *backwards), ("top", *server, *backwards),
                                 ("fleet", *server, *backwards)],
            "no command follows --": [("scaling", "--"), ("expect", file, "--"),
                                      ("verify", file, "--load", "true", "--")],
        }
        for cause, calls in mistakes.items():
            for words in calls:
                with self.subTest(words):
                    self.assertIn(cause, self.refuse(2, *words))

    def test_each_kind_of_value_has_one_syntax(self) -> None:
        for words in ("agent --budget 0.5 --spool-size 1Gi --piece 5", "agent --budget 0.5%",
                      "serve --scrape-interval 15 --memory 2G --disk-limit 1TB",
                      "diff --fail-above 5% --noise 5 --base-duration 30 --new-duration 1m",
                      "scaling --cores 1000m,2", "forecast -p 7 --cores 500m,1"):
            with self.subTest(words):
                self.succeed(*words.split(), "--help")
        for words in ("scaling --cores 1500m", "serve --retention 30", "upload --time -5"):
            with self.subTest(words):
                self.assertIn("can't be", self.refuse(2, *words.split(), "--help"))

    def test_a_format_given_to_the_flag_for_times_is_pointed_to_its_own(self) -> None:
        self.assertIn("Give --format pprof.", self.refuse(2, "convert", RECORDING, "--to", "pprof"))

    def test_a_written_file_is_named_on_stderr(self) -> None:
        stacks = self.write("stacks.folded", "main 1\n")
        for words in (("flame", stacks), ("diff", stacks, stacks), PLAN):
            output = self.folder / f"{words[0]}.html"
            self.assertIn(f"wrote: {output}\n", run(*words, "-o", output).stderr)
