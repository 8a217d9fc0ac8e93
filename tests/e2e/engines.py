"""Runs real ClickHouse servers and ZooKeeper on loopback, each with a folder and ports of its own.

They are looked for in $CORECAST_TEST_ENGINES, then in build/, where scripts/test unpacks them, and
then among what is installed. Each starts at once. Call close() when done, or use it in `with`.
"""

import base64
import filecmp
import http.client
import math
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable, Optional, TypeVar
from urllib.parse import urlencode
from xml.sax.saxutils import escape

from harness import ROOT

HOST = "127.0.0.1"
SESSION_MS = 3000  # ZooKeeper takes a node for dead after this long a silence.
JARS = ("zookeeper", "zookeeper-jute", "slf4j-api", "slf4j-simple", "metrics-core", "snappy-java",
        "commons-io")

Self = TypeVar("Self", bound="Resources")

# A child is killed when the thread that started it ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(1)


class Unavailable(unittest.SkipTest):
    """An engine isn't here. A test that meets this is skipped, with the reason."""


class QueryError(Exception):
    """It holds ClickHouse's own text."""


def places() -> list[Path]:
    given = os.environ.get("CORECAST_TEST_ENGINES")
    return [Path(given).resolve(), ROOT / "build"] if given else [ROOT / "build"]


def find(package: str, file: str, installed: Optional[str]) -> Path:
    for path in [*(place / package / file for place in places()), installed]:
        if path and os.path.exists(path):
            return Path(path)
    raise Unavailable(f"needs {package}: `scripts/test e2e` unpacks it in build/, or set "
                      "CORECAST_TEST_ENGINES to a build/ that has it")


def xml(content: Any) -> str:
    """A dictionary's keys are tags, and a list repeats its tag."""
    if not isinstance(content, dict):
        return escape(str(content))
    return "".join(f"<{tag}>{xml(item)}</{tag}>\n" for tag, value in content.items()
                   for item in (value if isinstance(value, list) else [value]))


class Resources(ExitStack):
    def __enter__(self: Self) -> Self:
        return self


class Engine(Resources):
    """A process that can't outlive this one, even if this one is killed."""

    url: str
    command: list[Any]

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="corecast-")))
        self.env = dict(os.environ)
        self.process: Optional["subprocess.Popen[bytes]"] = None
        self.killed_at = -math.inf
        self.callback(self.kill)

    def reserve_port(self) -> int:
        """It stays bound, so that nobody takes it while the engine is down."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return int(holder.getsockname()[1])

    def is_ready(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        """Returns once it answers. After kill(), it has the same ports and data."""
        assert not self.process, "it is running already"
        with (self.folder / "log").open("ab") as log:
            self.process = _starter.submit(
                subprocess.Popen, ["setpriv", "--pdeathsig", "KILL", *self.command], env=self.env,
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log).result()
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.is_ready():
                    return
            except (OSError, http.client.HTTPException):
                pass
            time.sleep(0.02)
        self.kill()
        raise AssertionError(f"{type(self).__name__} didn't start: {self.log()[-4000:]}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
            self.killed_at = time.monotonic()

    def freeze(self) -> None:
        """It keeps its connections, and the kernel accepts more, but nothing is answered."""
        assert self.process
        self.process.send_signal(signal.SIGSTOP)

    def log(self) -> str:
        return (self.folder / "log").read_text(encoding="utf-8", errors="replace")


class ZooKeeper(Engine):
    def __init__(self) -> None:
        jars = find("zookeeper", "usr/share/java/zookeeper.jar", "/usr/share/java/zookeeper.jar")
        if not shutil.which("java"):
            raise Unavailable("needs java, for ZooKeeper")
        super().__init__()
        self.port = self.reserve_port()
        self.url = f"{HOST}:{self.port}"
        # Killing a process loses nothing that it wrote, so there is no need to wait for the disk.
        settings = {"clientPortAddress": HOST, "clientPort": self.port, "dataDir": self.folder,
                    "tickTime": 250, "maxSessionTimeout": 60_000, "maxClientCnxns": 0,
                    "forceSync": "no", "preAllocSize": 1024, "admin.enableServer": "false",
                    "4lw.commands.whitelist": "*"}
        (self.folder / "zoo.cfg").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        self.command = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
                        "-XX:-UsePerfData", "-Dzookeeper.jmx.log4j.disable=true",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                        "-cp", ":".join(str(jars.with_name(f"{jar}.jar")) for jar in JARS),
                        "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg"]
        self.start()

    def query(self, word: str) -> str:
        """ZooKeeper has no SQL, but commands of four letters, such as `srvr`."""
        with socket.create_connection((HOST, self.port), 1) as connection:
            connection.sendall(word.encode())
            with connection.makefile() as reply:
                return reply.read()

    def is_ready(self) -> bool:
        return "Mode: standalone" in self.query("srvr")


class HttpEngine(Engine):
    """One that has ClickHouse's HTTP interface."""

    def __init__(self) -> None:
        super().__init__()
        self.port = self.reserve_port()
        self.url = f"http://{HOST}:{self.port}"
        self.ca_file: Optional[Path] = None
        self.headers: dict[str, str] = {}

    def request(self, body: bytes, **parameters: Any) -> bytes:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=120)
        if self.ca_file:
            connection = http.client.HTTPSConnection(
                HOST, self.port, timeout=120,
                context=ssl.create_default_context(cafile=self.ca_file))
        try:
            query = urlencode({"wait_end_of_query": 1, **parameters})
            connection.request("POST", f"/?{query}", body, self.headers)
            response = connection.getresponse()
            reply = response.read()
        finally:
            connection.close()
        if response.status != 200:
            raise QueryError(reply.decode(errors="replace").strip())
        return reply

    def query(self, sql: str, **settings: Any) -> str:
        """The rows, with tabs between the columns and no line break at the end."""
        return self.request(sql.encode(), **settings).decode(errors="replace").removesuffix("\n")

    def is_ready(self) -> bool:
        return self.query("SELECT 1") == "1"


class Node(HttpEngine):
    """A ClickHouse server. `user` is its first. With `tls`, `ca_file` is what to trust."""

    def __init__(self, user: str = "default", password: str = "", tls: bool = False,
                 start: bool = True) -> None:
        program = find("clickhouse", "usr/sbin/clickhouse-server", shutil.which(
            "clickhouse-server", path=os.environ.get("PATH", "") + ":/usr/sbin"))
        if tls and not shutil.which("openssl"):
            raise Unavailable("needs openssl")
        super().__init__()
        self.tcp_port = self.reserve_port()
        self.command = [program, f"--config-file={self.folder}/config.xml"]
        # Unpacked, /lib and /usr/lib are two folders.
        self.env["LD_LIBRARY_PATH"] = ":".join(
            str(folder) for root in program.parents[1:3] for folder in root.glob("lib/*-linux-*"))
        secret = base64.b64encode(f"{user}:{password}".encode()).decode()
        self.headers = {"Authorization": f"Basic {secret}"}
        self.config: dict[str, Any] = {
            "logger": {"level": "warning", "console": 1},
            "listen_host": HOST,
            "https_port" if tls else "http_port": self.port,
            "tcp_port": self.tcp_port,
            "path": f"{self.folder}/data/",
            "mark_cache_size": 1 << 28,
            "users_config": "config.xml",
            "users": {user: {"password": password, "networks": {"ip": HOST}, "profile": "default",
                             "quota": "default"}},
            "profiles": {"default": {"background_pool_size": 4,
                                     "background_schedule_pool_size": 4}},
            "quotas": {"default": ""},
            # These must fit in the small pool, or no large part is ever merged.
            "merge_tree": {"number_of_free_entries_in_pool_to_lower_max_size_of_merge": 2,
                           "zookeeper_session_expiration_check_period": 1},
        }
        if tls:
            self.certify()
        self.configure()
        if start:
            self.start()

    def start(self) -> None:
        """A node that has replicated tables doesn't start while ZooKeeper is down."""
        if "zookeeper" in self.config:
            # One that meets its own former session stays out of its shard for ten seconds.
            time.sleep(max(0, self.killed_at + SESSION_MS / 1000 + 0.5 - time.monotonic()))
        super().start()

    def add_user(self, name: str, password: str, **settings: Any) -> None:
        """With a profile of its own. Call it before start()."""
        self.config["profiles"][name] = settings
        self.config["users"][name] = {"password": password, "networks": {"ip": HOST},
                                      "profile": name, "quota": "default"}
        self.configure()

    def configure(self, **more: Any) -> None:
        self.config |= more
        draft = self.folder / "config.draft"
        draft.write_text(xml({"yandex": self.config}), encoding="utf-8")
        draft.replace(self.folder / "config.xml")

    def certify(self) -> None:
        def issue(name: str, *words: str) -> None:
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                            "ec_paramgen_curve:prime256v1", "-nodes", "-subj", f"/CN={name}",
                            "-out", f"{name}.crt", "-keyout", f"{name}.key", *words],
                           cwd=self.folder, check=True, stderr=subprocess.DEVNULL)

        issue("ca", "-addext", "keyUsage=keyCertSign")
        issue("node", "-CA", "ca.crt", "-CAkey", "ca.key", "-addext", f"subjectAltName=IP:{HOST}",
              "-addext", "basicConstraints=CA:FALSE")
        self.ca_file = self.folder / "ca.crt"
        self.url = f"https://{HOST}:{self.port}"
        self.config["openSSL"] = {"server": {"certificateFile": self.folder / "node.crt",
                                             "privateKeyFile": self.folder / "node.key",
                                             "verificationMode": "none"}}


class Chdb(HttpEngine):
    """A current ClickHouse, without replication. It is large, so it is fetched at its first use."""

    def __init__(self) -> None:
        source = ROOT / "tests/e2e/chdb"
        super().__init__()
        self.command = ["node", source / "front.js", str(self.port), self.folder]
        self.env["NODE_PATH"] = str(self.packages(source))
        self.start()

    @staticmethod
    def packages(source: Path) -> Path:
        for place in places():
            installed = place / "chdb/node_modules/installed.json"
            if installed.exists() and filecmp.cmp(installed, source / "package-lock.json", False):
                return installed.parent
        install = 'source scripts/packages.sh; packages_install_node "$0" build/chdb'
        if subprocess.call(["bash", "-ec", install, source], cwd=ROOT, stdin=subprocess.DEVNULL):
            raise Unavailable("needs the npm package chdb, which couldn't be installed")
        return ROOT / "build/chdb/node_modules"


class Cluster(Resources):
    """`shards[i][j]` is replica j of shard i, and `nodes` has them all, in that order.

    A node has one {shard} macro, so it can't belong to clusters of two shapes. `prepare` may
    change each node's configuration before it starts.
    """

    name = "tests"

    def __init__(self, shards: int = 2, replicas: int = 2,
                 prepare: Callable[[Node], None] = lambda _: None) -> None:
        super().__init__()
        with ExitStack() as parts:
            self.shards = [[parts.enter_context(Node(start=False)) for _ in range(replicas)]
                           for _ in range(shards)]
            self.nodes = [node for shard in self.shards for node in shard]
            self.zookeeper = parts.enter_context(ZooKeeper())
            for number, shard in enumerate(self.shards, 1):
                for replica, node in enumerate(shard, 1):
                    self.join(node, {"shard": number, "replica": f"replica{replica}"})
                    prepare(node)
            with ThreadPoolExecutor() as pool:
                list(pool.map(Node.start, self.nodes))
            self.push(parts.pop_all())
        self.url = self.nodes[0].url

    def join(self, node: Node, macros: dict[str, Any]) -> None:
        layout = [{"internal_replication": "true",
                   "replica": [{"host": HOST, "port": each.tcp_port} for each in shard]}
                  for shard in self.shards]
        node.configure(macros=macros, remote_servers={self.name: {"shard": layout}},
                       interserver_http_host=HOST, interserver_http_port=node.reserve_port(),
                       zookeeper={"node": {"host": HOST, "port": self.zookeeper.port},
                                  "session_timeout_ms": SESSION_MS},
                       distributed_ddl={"path": "/clickhouse/task_queue/ddl"})

    def wait_until_settled(self, seconds: float = 60) -> None:
        """Until each running node's tables take writes, have every part, and know who is dead."""
        unsettled = ("SELECT count() FROM system.replicas WHERE is_readonly OR is_session_expired "
                     "OR inserts_in_queue > 0 OR (log_max_index > 0 AND "
                     "log_pointer <= log_max_index) OR active_replicas != {}")
        running = [[node for node in shard if node.process] for shard in self.shards]
        deadline = time.monotonic() + seconds
        while True:
            try:
                state = [node.query(unsettled.format(len(shard)))
                         for shard in running for node in shard]
            except QueryError as error:
                state = [str(error)]
            if set(state) <= {"0"}:
                return
            if time.monotonic() > deadline:
                raise AssertionError(f"tables still unsettled after {seconds} s: {state}")
            time.sleep(0.1)
