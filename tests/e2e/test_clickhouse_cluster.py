"""Servers on real shards and replicas, under load, while each part is killed in turn."""

import http.client
import itertools
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Callable, NamedTuple, Optional

from engines import HOST, Cluster, Node
from harness import Case
from numbered import SERIES, ask, counts, send
from serving import Reply, Server, wait_until

DATABASE = "corecast"


class Outcome(NamedTuple):
    is_write: bool
    server: Server
    began: float
    ended: float
    status: int


class Load(ExitStack):
    """Writers send each upload to either server until it is taken. Readers check every answer."""

    def __init__(self, servers: list[Server], writers: int = 8, pause: float = 0.05) -> None:
        super().__init__()
        self.servers = servers
        self.pause = pause
        self.numbers = itertools.count(SERIES)
        self.outcomes: list[Outcome] = []
        self.is_over = threading.Event()
        self.is_abandoned = False
        for number in range(SERIES):
            assert send(servers[0], number).status == 200
        self.acknowledged = list(range(SERIES))
        pool = self.enter_context(ThreadPoolExecutor(writers + len(servers)))
        self.clients = [*(pool.submit(self.write) for _ in range(writers)),
                        *(pool.submit(self.read, server) for server in servers)]
        self.callback(setattr, self, "is_abandoned", True)

    def attempt(self, action: Callable[..., Reply], server: Server, *more: int) -> Optional[Reply]:
        time.sleep(self.pause)
        began = time.monotonic()
        try:
            reply = action(server, *more)
        except (OSError, http.client.HTTPException):
            return None
        assert reply.status in (200, 429, 503), reply.text
        self.outcomes.append(Outcome(action is send, server, began, time.monotonic(), reply.status))
        return reply if reply.status == 200 else None

    def write(self) -> None:
        while not self.is_over.is_set() and not self.is_abandoned:
            number = next(self.numbers)
            while not self.is_abandoned:
                if self.attempt(send, random.choice(self.servers), number):
                    self.acknowledged.append(number)
                    break

    def read(self, server: Server) -> None:
        while not self.is_over.is_set() and not self.is_abandoned:
            self.is_over.wait(self.pause)
            due = set(self.acknowledged)
            if reply := self.attempt(ask, server):
                found = counts(reply)
                assert due <= set(found), f"an answer lacks {due - set(found)} of {len(due)}"
                assert set(found.values()) == {1}, f"an answer counts some twice: {found}"

    def expect(self, reads: Optional[int] = None, writes: Optional[int] = None) -> list[Outcome]:
        """Waits until each running server has given these statuses to requests made from now on."""
        first, now = len(self.outcomes), time.monotonic()
        wanted = {(is_write, server, status) for is_write, status in enumerate((reads, writes))
                  for server in self.servers if status and server.process.poll() is None}

        def since() -> list[Outcome]:
            for client in self.clients:
                if client.done():
                    client.result()
            return [outcome for outcome in self.outcomes[first:] if outcome.began > now]

        wait_until(lambda: wanted <= {(each.is_write, each.server, each.status)
                                      for each in since()})
        return since()

    def finish(self) -> dict[int, int]:
        """What every answer must now be."""
        self.is_over.set()
        for client in self.clients:
            client.result(60)
        return dict.fromkeys(self.acknowledged, 1)


def allow_partial_answers(node: Node) -> None:
    node.config["profiles"]["default"] |= {"skip_unavailable_shards": 1,
                                           "read_overflow_mode": "break"}
    node.configure()


def wait_until_it_lags(node: Node) -> None:
    """By enough that ClickHouse no longer takes it for up to date."""
    wait_until(lambda: int(node.query("SELECT max(absolute_delay) FROM system.replicas")) >= 5)


class ClusterTest(Case):
    cluster: Cluster

    def flags(self, first: int = 0, name: str = Cluster.name) -> list[str]:
        nodes = self.cluster.nodes[first:] + self.cluster.nodes[:first]
        return ["--clickhouse-cluster", name,
                *(word for node in nodes for word in ("--clickhouse", node.url))]

    def serve_at_once(self, *firsts: int) -> list[Server]:
        """Each talks to the node of that number for as long as it answers."""
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda first: self.enterContext(Server(*self.flags(first))),
                                 firsts))

    def refuse_to_serve(self, *flags: Any) -> str:
        return self.refuse(1, "serve", "--listen", f"{HOST}:0", *flags)

    def expect_exactly(self, servers: list[Server], expected: dict[int, int]) -> None:
        for server in servers:
            self.assertEqual(counts(ask(server)), expected)

    def roll_up(self, servers: list[Server], uploads: int) -> None:
        """A server does a round soon after its start, unless that round has been claimed."""
        node = self.cluster.nodes[0]
        for server in servers:
            self.assertEqual(server.stop(), 0)
        node.query(f"TRUNCATE TABLE {DATABASE}.claims_local ON CLUSTER {Cluster.name}")
        for server in servers:
            server.start()
        wait_until(lambda: node.query(f"SELECT sum(members) FROM {DATABASE}.rollups FINAL")
                   == str(uploads))

    def test_each_part_of_two_shards_is_killed_in_turn(self) -> None:
        cluster = self.cluster = self.enterContext(Cluster(2, 2, allow_partial_answers))
        servers = self.serve_at_once(0, 2)
        load = self.enterContext(Load(servers))
        load.expect(reads=200, writes=200)
        for node in cluster.nodes:
            self.assertNotEqual(node.query(f"SELECT count() FROM {DATABASE}.uploads_local"), "0")

        servers[0].stop(signal.SIGKILL)
        load.expect(reads=200, writes=200)
        servers[0].start()
        load.expect(reads=200, writes=200)

        for replica in (cluster.nodes[1], cluster.nodes[0]):
            replica.kill()
            load.expect(reads=200)
            replica.start()
            load.expect(reads=200, writes=200)

        for node in cluster.shards[1]:
            node.kill()
        outcomes = load.expect(reads=503, writes=503)
        self.assertEqual({each.status for each in outcomes if not each.is_write}, {503})
        with ThreadPoolExecutor() as pool:
            list(pool.map(Node.start, cluster.shards[1]))
        load.expect(reads=200, writes=200)

        cluster.zookeeper.kill()
        wait_until_it_lags(cluster.nodes[0])
        outcomes = load.expect(reads=200, writes=503)
        self.assertEqual({each.status for each in outcomes if each.is_write}, {503})
        cluster.zookeeper.start()
        load.expect(reads=200, writes=200)

        expected = load.finish()
        self.expect_exactly(servers, expected)
        self.roll_up(servers, len(expected))
        self.expect_exactly(servers, expected)
        with ThreadPoolExecutor(16) as pool:
            replies = pool.map(send, itertools.cycle(servers), expected)
            self.assertEqual({reply.status for reply in replies}, {200})
        self.expect_exactly(servers, expected)

    def test_no_one_of_three_replicas_gives_a_stale_total(self) -> None:
        cluster = self.cluster = self.enterContext(Cluster(1, 3))
        servers = self.serve_at_once(0, 2)
        load = self.enterContext(Load(servers, pause=0.01))
        wait_until(lambda: load.expect(reads=200, writes=200) and len(load.acknowledged) > 80)
        self.assertNotEqual(cluster.nodes[2].query(
            "SELECT max(level) FROM system.parts WHERE table = 'uploads_local'"), "0")

        cluster.nodes[2].kill()
        outcomes = load.expect(reads=200, writes=503)
        self.assertEqual({each.status for each in outcomes if each.is_write}, {503})
        self.assertIn("every replica", send(servers[0], 0).text)
        cluster.nodes[2].start()
        load.expect(reads=200, writes=200)
        expected = load.finish()
        self.expect_exactly(servers, expected)

        # One replica starts anew with an empty table, and is kept from filling it.
        table, emptied = f"{DATABASE}.uploads_local", cluster.nodes[0]
        definition = emptied.query(f"SHOW CREATE TABLE {table} FORMAT TSVRaw")
        emptied.query(f"DROP TABLE {table}")
        for node in cluster.nodes[1:]:
            node.query(f"SYSTEM STOP REPLICATED SENDS {table}")
        emptied.query(definition)
        wait_until_it_lags(emptied)
        self.expect_exactly(servers, expected)
        cluster.nodes[1].kill()
        self.expect_exactly(servers, expected)  # from the one that was away
        cluster.nodes[2].kill()
        self.assertEqual(emptied.query(f"SELECT count() FROM {table}"), "0")
        self.assertEqual([ask(server).status for server in servers], [503, 503])

    def lay_out(self, shards: int, replicas: int) -> None:
        """Makes the cluster of only its first so many shards and replicas."""
        layout = [{"internal_replication": "true",
                   "replica": [{"host": HOST, "port": node.tcp_port} for node in shard[:replicas]]}
                  for shard in self.cluster.shards[:shards]]
        time.sleep(1)  # ClickHouse notices a change by the file's time, in seconds
        for node in self.cluster.nodes:
            node.configure(remote_servers={Cluster.name: {"shard": layout}})
            node.query("SYSTEM RELOAD CONFIG")

    def test_a_new_replica_is_filled_and_a_new_shard_is_refused(self) -> None:
        self.cluster = self.enterContext(Cluster(2, 2))
        first, second, third, _ = self.cluster.nodes
        flags = ["--clickhouse-cluster", Cluster.name, "--clickhouse", first.url]
        self.lay_out(1, 1)
        with Server(*flags) as server:
            self.assertEqual(send(server, 1).status, 200)
        self.lay_out(1, 2)
        with Server(*flags) as server:
            self.assertEqual(send(server, 2).status, 200)
            wait_until(lambda: second.query(f"SELECT count() FROM {DATABASE}.uploads_local") == "2")
            self.expect_exactly([server], {1: 1, 2: 1})
        self.lay_out(2, 2)
        self.assertIn("shards with the weights 1,", self.refuse_to_serve(*flags))
        self.assertNotIn("uploads", third.query(f"SHOW TABLES FROM {DATABASE}"))

    def test_a_cluster_that_does_not_fit_is_refused(self) -> None:
        def as_one_shard(node: Node) -> None:
            node.configure(macros={"shard": 1, "replica": node.port})

        self.cluster = self.enterContext(Cluster(2, 1, as_one_shard))
        first, second = self.cluster.nodes
        self.assertIn("knows no cluster 'other'", self.refuse_to_serve(*self.flags(name="other")))
        self.assertIn("--clickhouse-cluster", self.refuse_to_serve(*self.flags()[2:]))
        single = ["--clickhouse-database", "single"]
        Server("--clickhouse", first.url, *single).close()
        self.assertIn("made for a single server", self.refuse_to_serve(*self.flags(), *single))
        self.assertNotIn("_local", first.query("SHOW TABLES FROM single"))
        self.assertNotIn("single", second.query("SHOW DATABASES"))
        self.assertIn("macros", self.refuse_to_serve(*self.flags()))
