"""Servers on one real ClickHouse: how they start, what they share, and its faults."""

import http.client
import json
import os
import signal
import socket
import subprocess
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable, Optional
from urllib.parse import quote

from cgroups import Subtree
from engines import HOST, Node
from harness import BINARY, Case, run
from numbered import ask, counts, send
from sending import START, message, pprof
from serving import Reply, Server, wait_until

SECRET = "sesame"
PASSWORD = f"{SECRET} @:/?#&'\"é"
VARIABLE = "CORECAST_CLICKHOUSE_PASSWORD"
ROW_END = b"\xff"
RESULT_LIMIT = 55_000  # rows, which are more than ClickHouse holds back before it sends a 200
BOUND = 30  # seconds: far more than any wait here should take, and far less than a query may

Spoiler = Callable[[bytes], bytes]


def with_login(url: str, user: str, password: str = PASSWORD) -> str:
    return url.replace("//", f"//{user}:{quote(password, safe='')}@")


def whole(body: bytes, headers: str = "") -> bytes:
    return f"HTTP/1.1 200 OK\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


def unpacked(body: bytes) -> bytes:
    return zlib.decompressobj(wbits=31).decompress(body)


class Proxy(ThreadingHTTPServer):
    """`spoil` makes the raw reply from ClickHouse's body, for statements that hold `target`."""

    def __init__(self, node: Node) -> None:
        super().__init__((HOST, 0), ProxyHandler)
        self.node = node
        self.url = f"http://{HOST}:{self.server_port}"
        self.target = b""
        self.spoil: Optional[Spoiler] = None
        self.spoiled = 0
        self.last_status = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: Any) -> None:
        self.shutdown()
        self.server_close()


class ProxyHandler(BaseHTTPRequestHandler):
    server: Proxy

    def do_POST(self) -> None:
        proxy = self.server
        statement = self.rfile.read(int(self.headers["Content-Length"]))
        connection = http.client.HTTPConnection(HOST, proxy.node.port, timeout=BOUND)
        connection.request("POST", self.path, statement, dict(self.headers))
        response = connection.getresponse()
        body = response.read()
        connection.close()
        if proxy.target in self.path.encode() + statement:
            proxy.last_status = response.status
            if proxy.spoil and (body or b"INSERT" in proxy.target):
                spoiled = proxy.spoil(body)
                proxy.spoiled += 1
                self.wfile.write(spoiled)
                return
        self.send_response(response.status)
        self.send_header("Content-Encoding", response.getheader("Content-Encoding", "identity"))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


class ClickHouseCase(Case):
    node: Node

    @property
    def database(self) -> str:
        return self.id().rpartition(".")[2]

    def flags(self, url: str = "") -> list[str]:
        return ["--clickhouse", url or self.node.url, "--clickhouse-database", self.database]

    def serve(self, *flags: Any, url: str = "", env: Optional[dict[str, str]] = None) -> Server:
        return self.enterContext(Server(*self.flags(url), *flags, env=env))

    def refuse_to_serve(self, *flags: Any, url: str = "", status: int = 1, **options: Any) -> str:
        began = time.monotonic()
        said = self.refuse(status, "serve", "--listen", f"{HOST}:0", *self.flags(url), *flags,
                           **options)
        self.assertLess(time.monotonic() - began, BOUND)
        self.assertNotIn(SECRET, said)
        return said

    def store(self, server: Server, *numbers: int) -> None:
        for number in numbers:
            reply = send(server, number)
            self.assertEqual(reply.status, 200, reply.text)

    def expect_unavailable(self, reply: Reply, words: str = "ClickHouse") -> None:
        self.assertEqual(reply.status, 503, reply.text)
        self.assertIn(words, reply.text)
        self.assertNotIn(SECRET, reply.text)


class SharedNodeTest(ClickHouseCase):
    """Each test has a database of its own."""

    @classmethod
    def setUpClass(cls) -> None:
        cls.node = cls.enterClassContext(Node(start=False))
        cls.node.add_user("writer", PASSWORD)
        cls.node.add_user("reader", PASSWORD, readonly=1)
        cls.node.add_user("tuner", PASSWORD, readonly=2)
        cls.node.add_user("reading", PASSWORD, max_bytes_to_read=500_000,
                          read_overflow_mode="break", skip_unavailable_shards=1)
        cls.node.add_user("grouping", PASSWORD, max_rows_to_group_by=100,
                          group_by_overflow_mode="any")
        # With the last two, an answer is sent in many blocks.
        cls.node.add_user("sending", PASSWORD, max_result_rows=RESULT_LIMIT,
                          result_overflow_mode="break", group_by_two_level_threshold=1,
                          max_bytes_before_external_group_by=1 << 40)
        cls.node.start()

    def contents(self) -> tuple[str, str]:
        return (self.node.query(f"SHOW TABLES FROM {self.database}"),
                self.node.query(f"SELECT * FROM {self.database}.versions ORDER BY version"))

    def test_servers_start_at_once_on_an_empty_database(self) -> None:
        with ThreadPoolExecutor(5) as pool:
            servers = list(pool.map(lambda _: self.serve(), range(5)))
        for number, server in enumerate(servers):
            self.store(server, number)
        self.assertEqual(counts(ask(servers[0])), dict.fromkeys(range(5), 1))

    def test_a_database_of_another_kind_is_refused_unchanged(self) -> None:
        self.serve().stop()
        self.node.query(f"DROP TABLE {self.database}.losses")
        for row, words in (("2, '', '', 0", "version 2"), ("1, 'fleet', '', 0", "cluster fleet")):
            self.node.query(f"TRUNCATE TABLE {self.database}.versions")
            self.node.query(f"INSERT INTO {self.database}.versions VALUES ({row})")
            before = self.contents()
            self.assertIn(words, self.refuse_to_serve())
            self.assertEqual(self.contents(), before)

    def test_each_way_to_give_the_password(self) -> None:
        user = ["--clickhouse-user", "writer"]
        servers = [self.serve(*user, env={VARIABLE: PASSWORD}),
                   self.serve(url=with_login(self.node.url, "writer"))]
        for text in (PASSWORD, f"{PASSWORD}\n", f"\ufeff{PASSWORD}\r\n"):
            servers.append(self.serve(*user, "--clickhouse-password-file", self.write("key", text),
                                      env={VARIABLE: "the file comes first"}))
        for number, server in enumerate(servers):
            self.store(server, number)
            self.assertNotIn(SECRET, server.log() + server.get("/metrics").text)
        self.assertEqual(counts(ask(servers[0])), dict.fromkeys(range(5), 1))

    def test_a_wrong_login_is_refused(self) -> None:
        self.serve()
        for user, password, words in (("writer", f"not {SECRET}", "--clickhouse-password-file"),
                                      ("nobody", PASSWORD, "--clickhouse-user"),
                                      ("reader", PASSWORD, "readonly"),
                                      ("tuner", PASSWORD, "read-only")):
            with self.subTest(user):
                self.assertIn(words, self.refuse_to_serve(
                    "--clickhouse-user", user, env={**os.environ, VARIABLE: password}))
                self.assertIn(words, self.refuse_to_serve(
                    url=with_login(self.node.url, user, password)))
        self.assertIn("one line", self.refuse_to_serve(
            "--clickhouse-password-file", self.write("key", f"{SECRET}\n{SECRET}\n")))
        self.assertIn("both", self.refuse_to_serve(
            "--clickhouse-user", "writer", url=with_login(self.node.url, "writer")))

    def test_a_wrong_url_is_refused(self) -> None:
        other = self.enterContext(Server(embedded=True))
        agreeable = self.enterContext(Proxy(self.node))
        agreeable.spoil = lambda _: whole(b"<html>It works!</html>")
        for url, words in ((f"http://{HOST}:{self.node.reserve_port()}", "doesn't answer"),
                           (f"http://{HOST}:{self.node.tcp_port}", "HTTP port"),
                           (other.url, "HTTP port"), (agreeable.url, "HTTP port"),
                           (self.node.url.replace("http", "https"), "TLS"),
                           (self.node.url.replace("http", "tcp"), "http://"),
                           (f"{self.node.url}/?password={SECRET}", "no query")):
            status = 2 if words in ("http://", "no query") else 1
            with self.subTest(url):
                for form in (url, with_login(url, "writer")):
                    self.assertIn(words, self.refuse_to_serve(url=form, status=status))

    def test_two_servers_are_as_one(self) -> None:
        servers = [self.serve(), self.serve()]
        for number in range(6):
            self.store(servers[number % 2], number)
            self.assertEqual(counts(ask(servers[1 - number % 2])),
                             dict.fromkeys(range(number + 1), 1))
        with ThreadPoolExecutor(2) as pool:
            for number in range(6, 20):
                list(pool.map(self.store, servers, [number] * 2))
                self.assertEqual(counts(ask(servers[number % 2])),
                                 dict.fromkeys(range(number + 1), 1))

    def test_the_limit_on_series_is_shared(self) -> None:
        first, second = (self.serve("--series-limit", "2") for _ in range(2))
        self.store(first, 0, 1)
        refusal = send(second, 2)
        self.assertEqual(refusal.status, 413, refusal.text)
        self.assertIn("limit of 2 series", refusal.text)
        self.store(second, 8)
        self.assertEqual(counts(ask(first)), {0: 1, 1: 1, 8: 1})

    def test_odd_names_stay_data(self) -> None:
        server = self.serve()
        names = ["it's", 'a"b`c', "ends\\", "\\'); DROP TABLE uploads; --", "%s {x:String} \\0",
                 "Code: 286. DB::Exception: ÿ"]
        for value, name in enumerate(names, 1):
            reply = server.post("/api/v1/upload", pprof({"samples": "count"}, {name: [value]}),
                                service=name, label=f"zone={name}")
            self.assertEqual(reply.status, 200, reply.text)
        for value, name in enumerate(names, 1):
            quoted = json.dumps(name, ensure_ascii=False)
            top = ask(server, f"{{service_name={quoted},zone={quoted}}}").json()
            self.assertEqual([(row["name"], row["self"]) for row in top["functions"]],
                             [(name, value)])

    def test_nul_fares_as_in_the_embedded_store(self) -> None:
        def outcome(server: Server) -> Any:
            statuses = []
            for service, zone, function in (("a", "z", "f\0g"), ("a", "z", "f\0h"),
                                            ("a", "z\0'", "f"), ("a\0'", "z", "f")):
                labels = {"__name__": "process_cpu", "service_name": service, "zone": zone}
                profile = pprof({"samples": "count"}, {function: [1]})
                series = message(*((1, message((1, name), (2, value)))
                                   for name, value in labels.items()), (2, message((1, profile))))
                statuses.append(server.post("/push.v1.PusherService/Push", message((1, series)),
                                            {"Content-Type": "application/proto"}).status)
            top = ask(server, "{}").json()
            self.assertEqual(top["total"], statuses.count(200))
            found = server.get("/api/v1/series", from_=START, to="now").json()["series"]
            return statuses, top["functions"], [series["labels"] for series in found]

        self.assertEqual(outcome(self.serve()), outcome(self.enterContext(Server(embedded=True))))

    def test_a_limit_in_the_users_profile_never_gives_a_part(self) -> None:
        stacks = RESULT_LIMIT + 5000
        body = "".join(f"f{index % 200};g{index // 200} 1\n" for index in range(stacks))
        server = self.serve()
        self.assertEqual(server.post("/ingest", body.encode(), name="wide").status, 200)
        proxy = self.enterContext(Proxy(self.node))
        proxy.target = b"ARRAY JOIN"
        for user, url in (("reading", self.node.url), ("grouping", self.node.url),
                          ("sending", self.node.url), ("sending", proxy.url)):
            with self.subTest(user):
                limited = self.serve(url=with_login(url, user))
                self.expect_unavailable(ask(limited, '{service_name="wide"}'), "user's profile")
        self.assertEqual(proxy.last_status, 200, "the last error should have come after rows")

    def test_a_spoiled_answer_is_an_error(self) -> None:
        def first_row(body: bytes) -> bytes:
            return b"".join(body.partition(ROW_END)[:2])

        def chunk(body: bytes) -> bytes:
            return b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (
                len(body), body)

        packed = "Content-Encoding: gzip\r\n"
        failure = b"Code: 241, e.displayText() = DB::Exception: Memory limit exceeded\n"
        spoilers: dict[str, Spoiler] = {
            "nothing": lambda _: b"",
            "no last byte": lambda body: whole(body, packed)[:-1],
            "no last chunk": lambda body: chunk(first_row(unpacked(body))),
            "closed after the headers": lambda _: b"HTTP/1.0 200 OK\r\n\r\n",
            "closed after a row":
                lambda body: b"HTTP/1.0 200 OK\r\n\r\n" + first_row(unpacked(body)),
            # As from a proxy that takes a lost connection for the end of the reply.
            "passed on empty": lambda _: whole(b"", packed),
            "passed on to a row's end": lambda body: whole(next(
                body[:size] for size in range(len(body)) if ROW_END in unpacked(body[:size])),
                packed),
            "passed on by half": lambda body: whole(body[:len(body) // 2], packed),
            "a flipped bit":
                lambda body: whole(body[:-12] + bytes([body[-12] ^ 1]) + body[-11:], packed),
            "within a row": lambda body: whole(unpacked(body)[:-3]),
            "an error after a row": lambda body: whole(first_row(unpacked(body)) + failure),
            "an error within a row": lambda body: whole(unpacked(body)[:-3] + failure),
            "an error alone": lambda _: whole(failure),
        }
        proxy = self.enterContext(Proxy(self.node))
        server = self.serve(url=with_login(proxy.url, "writer"))
        self.store(server, 0, 1, 2)
        for proxy.target in (b"FROM strands", b"FROM uploads FINAL", b"ARRAY JOIN", b"FROM words"):
            for name, proxy.spoil in spoilers.items():
                with self.subTest(name, statement=proxy.target):
                    proxy.spoiled = 0
                    self.expect_unavailable(ask(server))
                    self.assertGreater(proxy.spoiled, 0)

        # The row is stored, but nobody hears of it, so it is sent again.
        proxy.target, proxy.spoil = b"INSERT%20INTO%20uploads", spoilers["an error alone"]
        self.expect_unavailable(send(server, 3))
        proxy.spoil = None
        self.store(server, 3)
        self.assertEqual(counts(ask(server)), dict.fromkeys(range(4), 1))
        self.assertNotIn(SECRET, server.log())


class OwnNodeTest(ClickHouseCase):
    def test_tls_with_a_private_authority(self) -> None:
        self.node = self.enterContext(Node("writer", PASSWORD, tls=True))
        url = with_login(self.node.url, "writer")
        self.assertIn("--clickhouse-ca-file", self.refuse_to_serve(url=url))
        self.assertIn("https://", self.refuse_to_serve(url=url.replace("https", "http")))
        self.assertIn("absent", self.refuse_to_serve(
            "--clickhouse-ca-file", self.folder / "absent", url=url))
        server = self.serve("--clickhouse-ca-file", self.node.ca_file, url=url)
        self.store(server, 0)
        self.assertEqual(counts(ask(server)), {0: 1})

    def test_it_is_killed_and_comes_back(self) -> None:
        self.node = self.enterContext(Node("writer", PASSWORD))
        server = self.serve(url=with_login(self.node.url, "writer"))
        self.store(server, 0)
        self.node.kill()
        self.expect_unavailable(send(server, 1))
        self.expect_unavailable(ask(server))
        self.assertEqual(server.get("/ready").status, 200)
        self.assertGreaterEqual(server.metric("corecast_store_failed_statements_total"), 2)
        self.node.start()
        self.store(server, 0, 1)
        self.assertEqual(counts(ask(server)), {0: 1, 1: 1})
        self.assertNotIn(SECRET, server.log() + server.get("/metrics").text)

    def test_an_agent_spools_while_it_is_away(self) -> None:
        probe = run("record", "-a", "--duration", "10ms", "-F", "1", "-o", self.folder / "probe")
        if probe.returncode != 0:
            self.skipTest(probe.stderr)
        try:
            tree = Subtree()
        except OSError as error:
            self.skipTest(f"can't make a cgroup: {error}")
        self.addCleanup(tree.close)
        self.node = self.enterContext(Node())
        server = self.serve()
        self.node.kill()
        tree.limit("web", 0.1)
        tree.start("web", ["sh", "-c", "while :; do :; done"])
        spool = self.folder / "spool"
        agent = self.enterContext(subprocess.Popen(
            [BINARY, "agent", "--server", server.url, "--cgroup-root", tree.name, "-F", "199",
             "--spool", spool, "--piece", "500ms"], stderr=subprocess.PIPE, text=True))
        self.addCleanup(agent.kill)
        wait_until(lambda: len(list(spool.glob("0*.piece"))) >= 2 and "503" in server.log())
        kept = list(spool.glob("0*.piece"))
        self.node.start()
        wait_until(lambda: not any(path.exists() for path in kept))
        agent.terminate()
        log = agent.communicate(timeout=BOUND)[1]
        self.assertRegex(log, r"\b0 dropped")
        self.assertRegex(log, r"\b0 refused")
        self.assertGreaterEqual(int(self.node.query(
            f"SELECT uniqExact(id) FROM {self.database}.uploads")), len(kept))
        self.assertGreater(ask(server, '{service_name="web"}').json()["total"], 0)

    def test_it_hangs(self) -> None:
        self.node = self.enterContext(Node())
        staying, leaving = self.serve(), self.serve()
        self.store(staying, 0)
        self.node.freeze()
        began = time.monotonic()
        with ThreadPoolExecutor(8) as pool:
            start = pool.submit(self.refuse_to_serve)
            waits = [pool.submit(send, staying, 1), pool.submit(ask, staying)]
            last = [pool.submit(send, leaving, 2), pool.submit(ask, leaving)]
            time.sleep(0.5)
            last.append(pool.submit(send, leaving, 3))  # waits behind the first
            time.sleep(0.5)
            self.assertEqual(staying.get("/ready").status, 200)
            self.assertEqual(staying.get("/metrics").status, 200)
            self.assertEqual(leaving.stop(), 0)
            for wait in waits:
                self.expect_unavailable(wait.result(), "not even a ping")
            for wait in last:
                self.assertTrue(wait.exception() or wait.result().status == 503)
            self.assertIn("not even a ping", start.result())
        self.assertLess(time.monotonic() - began, BOUND)
        assert self.node.process
        self.node.process.send_signal(signal.SIGCONT)
        self.store(staying, 1, 2, 3)
        self.assertEqual(counts(ask(staying)), dict.fromkeys(range(4), 1))

    def test_a_start_that_waits_can_be_stopped(self) -> None:
        silent = self.enterContext(socket.create_server((HOST, 0)))
        silent.settimeout(BOUND)
        url = f"http://{HOST}:{silent.getsockname()[1]}"
        with subprocess.Popen([BINARY, "serve", "--listen", f"{HOST}:0", *self.flags(url)]) as own:
            with silent.accept()[0]:
                own.terminate()
                self.assertEqual(own.wait(BOUND), -signal.SIGTERM)
