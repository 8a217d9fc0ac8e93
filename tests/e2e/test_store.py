"""The embedded store under a real server: its lock, its faults, and `corecast store`."""

import http.client
import json
import random
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from harness import Case, run
from sending import START
from serving import Reply, Server, wait_until
from stores import CLICKHOUSE, embedded_only

STACKS = 100
HOUR = 3600


def send(server: Server, number: int, name: str = "shop", stacks: int = STACKS) -> Reply:
    """One sample for each stack, in an hour of its own. The names don't pack."""
    names = random.Random(number)
    body = "".join(f"main;f{names.getrandbits(256):x} 1\n" for _ in range(stacks))
    start = START + number * HOUR
    return server.post("/ingest", body.encode(), name=name, from_=start, until=start + 10)


def ask(server: Server, **query: Any) -> Reply:
    query = {"select": '{service_name="shop"}', "from_": 1, "to": "now", **query}
    return server.get("/api/v1/top", type="samples", **query)


def settle(server: Server) -> None:
    if not CLICKHOUSE:
        wait_until(lambda: server.metric("corecast_store_pending_compactions") == 0)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def size_of(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*.*"):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


def fill(disk: Path) -> None:
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(1 << 16)):
            pass


class Store(Case):
    def serve(self, *flags: str, uploads: int = 0, data: Any = None) -> Server:
        server = self.enterContext(Server(*flags, data=data))
        for number in range(uploads):
            self.assertEqual(send(server, number).status, 200)
        return server

    def total(self, server: Server, **query: Any) -> Any:
        reply = ask(server, **query)
        self.assertEqual(reply.status, 200, reply.text)
        self.assertEqual(reply.json()["warnings"], [])
        return reply.json()["total"]

    def refuse_to_serve(self, data: Path) -> str:
        return self.refuse(1, "serve", "--listen", ":0", "--data", data)

    def mount(self, *words: Any) -> None:
        result = subprocess.run(["mount", *words], capture_output=True, text=True)
        if result.returncode != 0:
            self.skipTest(f"needs root, to mount a tmpfs: {result.stderr.strip()}")

    def small_disk(self) -> Path:
        disk = self.folder / "disk"
        disk.mkdir()
        self.mount("-t", "tmpfs", "-o", "size=4m", "tmpfs", disk)
        self.addCleanup(lambda: subprocess.check_call(["umount", disk]))
        return disk

    @embedded_only
    def test_a_crowded_hour_has_a_rollup_of_its_own(self) -> None:
        server = self.serve()
        body = "".join(f"main;f{number} 1\n" for number in range(4000)).encode()
        hour = START - START % HOUR
        for start in range(hour, hour + 200, 10):
            reply = server.post("/ingest", body, name="shop", from_=start, until=start + 10)
            self.assertEqual(reply.status, 200)
        settle(server)
        self.assertEqual(self.document("store", "check", "--data", server.data)["segments"], 2)
        self.assertEqual(self.total(server), 80_000)
        self.assertEqual(self.total(server, from_=hour + 50), 60_000)

    @embedded_only
    def test_a_second_server_is_refused(self) -> None:
        server = self.serve(uploads=1)
        self.assertIn("another corecast is using it", self.refuse_to_serve(server.data))
        self.assertEqual(self.total(server), STACKS)

    @embedded_only
    def test_a_newer_or_broken_store_is_refused_untouched(self) -> None:
        server = self.serve(uploads=1)
        settle(server)
        server.stop()
        catalog = server.data / "catalog.sqlite"
        with closing(sqlite3.connect(catalog)) as database:
            database.execute("PRAGMA user_version = 1000")
        for cause, replacement in (("newer format", catalog.read_bytes()),
                                   ("isn't a store's catalog", b"something else" * 100),
                                   ("catalog.sqlite", b"")):
            catalog.write_bytes(replacement)
            before = contents(server.data)
            self.assertIn(cause, self.refuse_to_serve(server.data))
            self.assertIn(cause, self.refuse(1, "store", "check", "--data", server.data))
            self.assertEqual(contents(server.data), before)

    def test_labels_become_neither_paths_nor_sql(self) -> None:
        server = self.serve(data=self.folder / "a/b/data")
        names = ["../../out", "x'); DROP TABLE series; --", "%", "file:x?mode=memory"]
        for number, name in enumerate(names):
            self.assertEqual(send(server, number, name).status, 200)
        settle(server)
        for name in names:
            self.assertEqual(self.total(server, select=f'{{service_name="{name}"}}'), STACKS)
        for path in contents(self.folder):
            self.assertRegex(str(path.relative_to(server.data)),
                             r"^(catalog\.sqlite(-wal|-shm)?|segments/\d+\.(corecast|part))$")

    def test_kills_lose_and_double_nothing(self) -> None:
        server = self.serve()
        numbers = count()
        acknowledged: list[int] = []

        def send_until_killed() -> int:
            while True:
                number = next(numbers)
                try:
                    self.assertEqual(send(server, number).status, 200)
                except (OSError, http.client.HTTPException):
                    return number
                acknowledged.append(number)
                time.sleep(0.03)

        moments = random.Random(1)
        for longest in (0.2, 1.5, 0.2, 0.5):  # compaction starts after a second
            with ThreadPoolExecutor(3) as pool:
                senders = [pool.submit(send_until_killed) for _ in range(3)]
                time.sleep(moments.uniform(longest * 0.7, longest))
                server.stop(signal.SIGKILL)
            server.start()
            for sender in senders:
                self.assertEqual(send(server, sender.result()).status, 200)
                acknowledged.append(sender.result())
            self.assertEqual(self.total(server), len(acknowledged) * STACKS)
        if not CLICKHOUSE:
            self.assertIn("No damage", self.succeed("store", "check", "--data", server.data))

    @embedded_only
    def test_a_backup_of_a_running_store_can_be_served(self) -> None:
        server = self.serve(uploads=4)
        settle(server)
        copy = self.folder / "copy"
        with ThreadPoolExecutor(1) as pool:
            backup = pool.submit(self.document, "store", "backup", "--data", server.data,
                                 "-o", copy)
            for number in range(4, 100):
                if not backup.done():
                    self.assertEqual(send(server, number).status, 200)
        self.assertGreaterEqual(backup.result()["uploads"], 4)
        self.assertEqual(self.document("store", "check", "--data", copy), backup.result())
        self.assertIn("isn't empty",
                      self.refuse(1, "store", "backup", "--data", server.data, "-o", copy))
        self.assertEqual(self.total(self.serve(data=copy)), backup.result()["uploads"] * STACKS)

    @embedded_only
    def test_a_damaged_segment_is_named_and_can_be_put_back(self) -> None:
        server = self.serve(uploads=2)
        settle(server)
        segment = min((server.data / "segments").iterdir())
        sound = segment.read_bytes()
        segment.write_bytes(sound[:-1])
        checked = run("store", "check", "--data", server.data, "--json")
        self.assertEqual(checked.returncode, 1)
        self.assertEqual([damage["name"] for damage in json.loads(checked.stdout)["damaged"]],
                         [f"segments/{segment.name}"])
        self.assertEqual(ask(server).json()["total"], STACKS)
        wait_until(lambda: segment.name in server.log())
        self.assertTrue((server.data / "damaged" / segment.name).exists())
        for command in (("top",), ("flame", "-o", self.folder / "flame.svg"),
                        ("convert", "-o", self.folder / "out.pb.gz")):
            result = run(*command, "--server", server.url, "--select", '{service_name="shop"}',
                         "--from", "1", "--to", "now")
            self.assertIn(f"{segment.name} is damaged", result.stderr)
        server.stop()
        segment.write_bytes(sound)
        server.start()
        self.assertEqual(self.total(server), 2 * STACKS)

    @embedded_only
    def test_old_data_ages_from_its_upload(self) -> None:
        server = self.serve("--retention", "1d", uploads=1)
        settle(server)
        self.assertEqual(self.total(server), STACKS)
        server.flags = ("--retention", "1s")
        server.restart()
        wait_until(lambda: server.metric("corecast_store_series") == 0)
        wait_until(lambda: not any((server.data / "segments").iterdir()))

    @embedded_only
    def test_the_limit_on_size_holds_while_queries_go_on(self) -> None:
        server = self.serve("--disk-limit", "1MiB")
        for number in range(44):  # 32,000 bytes of each can't be packed
            self.assertEqual(send(server, number, stacks=1000).status, 200)
        wait_until(lambda: self.total(server, from_=START + 43 * HOUR) == 1000
                   and size_of(server.data) < (1024 + 128) * 1024)  # the log and its index
        self.assertIn("uploads have expired", str(ask(server).json()["warnings"]))

    @embedded_only
    def test_a_full_disk_refuses_writes_and_recovers_alone(self) -> None:
        disk = self.small_disk()
        server = self.serve(uploads=3, data=disk / "data")
        fill(disk)
        for stacks in (STACKS, 20_000):  # the larger is written before its commit
            reply = send(server, 3, stacks=stacks)
            self.assertEqual(reply.status, 503)
            self.assertIn("Free some space", reply.text)
            self.assertEqual(self.total(server), 3 * STACKS)
        server.restart(signal.SIGKILL)
        self.assertEqual(self.total(server), 3 * STACKS)
        (disk / "filler").unlink()
        self.assertEqual(send(server, 3).status, 200)
        settle(server)
        self.assertEqual(self.total(server), 4 * STACKS)
        self.assertTrue(self.document("store", "check", "--data", server.data)["sound"])
        server.stop()
        fill(disk)
        self.assertIn("Free some space", self.refuse_to_serve(server.data))

    @embedded_only
    def test_a_backup_can_be_checked_on_a_read_only_disk(self) -> None:
        disk = self.small_disk()
        self.succeed("store", "backup", "--data", self.serve(uploads=1).data, "-o", disk)
        self.mount("-o", "remount,ro", disk)
        self.assertEqual(self.document("store", "check", "--data", disk)["uploads"], 1)

    def test_wrong_calls(self) -> None:
        for words in ((), ("mend", "--data", "x"), ("check",), ("backup", "--data", "x"),
                      ("check", "--data", "x", "-o", "y")):
            self.refuse(2, "store", *words)
        self.assertIn("isn't a store", self.refuse(1, "store", "check", "--data", self.folder))
        self.assertEqual(list(self.folder.iterdir()), [])
