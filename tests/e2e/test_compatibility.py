"""Holds this build to every release in tests/compatibility/releases."""

import json
import sys
from pathlib import Path
from typing import Any, Iterator

from engines import Node
from harness import ROOT, Case, run
from serving import Server
from stored_profiles import DAY, START, pprof, upload

sys.path.insert(0, str(ROOT / "tests/compatibility"))
import stored  # noqa: E402
from interface import Interface  # noqa: E402

RELEASES = sorted(stored.RELEASES.iterdir())


class CompatibilityTest(Case):
    def releases(self) -> Iterator[tuple[Path, Any]]:
        """A fresh copy of what each one stored, and its answers."""
        self.assertTrue(RELEASES)
        for release in RELEASES:
            folder = self.folder / release.name
            stored.unpack(release, folder)
            yield folder, json.loads((folder / "answers.json").read_text())

    def assert_answers(self, server: Server, kept: Any) -> None:
        now = stored.store_answers(server, kept["questions"])
        self.assertEqual(list(stored.losses(kept["answers"], now)), [])

    def assert_takes_uploads(self, server: Server) -> None:
        start = START + 3 * DAY
        upload(server, pprof({"main;price": 7}, start), "cart", version=1)
        top = server.get("/api/v1/top", type="samples", from_=start, to=start + 60).json()
        self.assertEqual(top["total"], 7)

    def test_flags_routes_and_keys_are_all_still_there(self) -> None:
        interface = Interface(self.folder)
        for release in RELEASES:
            lines = (release / "interface.txt").read_text().splitlines()
            self.assertEqual([line for line in lines if not interface.has(line)], [], release.name)
        if interface.not_run:
            self.skipTest(f"all the others are, but these can't run here: {interface.not_run}")

    def test_files_give_the_same_answers(self) -> None:
        for folder, answers in self.releases():
            self.assertEqual(list(stored.losses(answers["files"], stored.file_answers(folder))), [])

    def test_saved_json_is_still_taken(self) -> None:
        for folder, _ in self.releases():
            machine = json.loads((folder / "machine.json").read_text())
            read = self.document("machine", "--machine", folder / "machine.json")
            self.assertEqual(read["peak_gflops"], machine["peak_gflops"])
            verdict = run("verify", "forecast.json", "recording.corecast", "--cores", "2", "--json",
                          cwd=folder)
            self.assertIn(verdict.returncode, (0, 3), verdict.stderr)
            self.assertTrue(json.loads(verdict.stdout)["endpoints"])

    def test_folders_open_whole_and_go_on(self) -> None:
        for folder, answers in self.releases():
            data = folder / "store"
            with Server(*stored.FOR_GOOD, data=data, embedded=True) as server:
                self.assert_answers(server, answers["folder"])
                server.restart()  # which compacts what was waiting
                self.assert_answers(server, answers["folder"])
                self.assert_takes_uploads(server)
            self.assertTrue(self.document("store", "check", "--data", data)["sound"])

    def test_clickhouse_databases_open_whole_and_go_on(self) -> None:
        for folder, answers in self.releases():
            with Node() as node:
                stored.clickhouse_restore(node.url, "corecast", folder / "clickhouse")
                with Server("--clickhouse", node.url) as server:
                    self.assert_answers(server, answers["clickhouse"])
                    self.assert_takes_uploads(server)
