"""`corecast view`: files become services, spans find their recordings, and nothing is left."""

import json
import os
import signal
import subprocess
from typing import Any
from urllib.request import ProxyHandler, build_opener

from harness import BINARY, HOSTILE, RECORDING, ROOT, SPANS, Case

ALL_TIME = ("--from", "0", "--to", "4000000000")
OTHER_RECORDING = ROOT / "examples/tour/cart-1-east.corecast"


class ViewTest(Case):
    def setUp(self) -> None:
        super().setUp()
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.scratch)}

    def start(self, *arguments: Any, stdin: str = "") -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([BINARY, "view", *arguments], env=self.env, text=True,
                                        stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.folder)
        self.addCleanup(self.process.kill)
        assert self.process.stdin and self.process.stdout
        with self.process.stdin as stream:
            stream.write(stdin)
        self.process.stdin = None
        self.url = self.process.stdout.readline().strip()
        self.assertRegex(self.url, r"^http://127\.0\.0\.1:\d+$")

    def stop(self, number: int = signal.SIGINT, status: int = 0) -> str:
        """Returns its stderr."""
        self.assertTrue(list(self.scratch.iterdir()))
        self.process.send_signal(number)
        messages = self.process.communicate(timeout=60)[1]
        self.assertEqual(self.process.returncode, status, messages)
        self.assertEqual(list(self.scratch.iterdir()), [])
        return messages

    def services(self) -> dict[str, Any]:
        with build_opener(ProxyHandler({})).open(f"{self.url}/api/v1/services") as reply:
            return {service["name"]: service for service in json.load(reply)["services"]}

    def served(self, command: str, name: str) -> Any:
        selector = f"{{service_name={json.dumps(name)}}}"
        return self.document(command, "--server", self.url, "--select", selector, *ALL_TIME)

    def test_each_file_is_a_service_with_its_own_sums(self) -> None:
        (self.folder / "old").mkdir()
        odd = HOSTILE.replace("/", "")
        names = ["cpu.folded", "old/cpu.folded", odd]
        for count, name in enumerate(names, 1):
            self.write(name, f"main;parse {count}\nmain 7\n")
        self.start(*names, names[0], "-", stdin="main;piped 5\n")
        self.assertCountEqual(self.services(), [*names, "stdin"])
        for name in names:
            self.assertEqual(self.served("top", name)["functions"],
                             self.document("top", self.folder / name)["functions"])
        self.assertEqual(self.served("top", "stdin")["total"], 5)
        self.assertEqual(self.stop(), "")

    def test_one_name_adds_the_files_up(self) -> None:
        self.start(self.write("a", "main 2\n"), self.write("b", "main 2\n"), "--service", "shop")
        self.assertEqual(self.served("top", "shop")["total"], 4)
        self.stop(signal.SIGTERM)

    def test_spans_join_the_recording_of_their_time(self) -> None:
        self.start(SPANS, self.write("a.folded", "main 1\n"), RECORDING)
        self.assertEqual({name: each["has_spans"] for name, each in self.services().items()},
                         {"a.folded": False, RECORDING.name: True})
        self.assertEqual(self.served("forecast", RECORDING.name)["recorded"]["latency"],
                         self.document("forecast", RECORDING, "--spans", SPANS, "--cores", "2")
                         ["recorded"]["latency"])
        self.stop()

    def test_spans_of_another_time_are_named(self) -> None:
        self.start(OTHER_RECORDING, "--spans", SPANS)
        self.assertIn(f"{SPANS}: its spans are left out", self.stop())

    def test_nothing_is_left_after_a_kill(self) -> None:
        self.start(self.write("a.folded", "main 1\n"))
        self.stop(signal.SIGKILL, -signal.SIGKILL)

    def test_refusals(self) -> None:
        good = self.write("a.folded", "main 1\n")
        self.refuse(2, "view")
        self.assertIn("other machines", self.refuse(2, "view", good, "--listen", "0.0.0.0:0"))
        self.assertIn("no samples", self.refuse(1, "view", SPANS, env=self.env))
        self.assertIn("b.txt", self.refuse(1, "view", good, self.write("b.txt", "?"), env=self.env))
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.assertIn("TMPDIR", self.refuse(1, "view", good, env={"TMPDIR": str(good)}))
