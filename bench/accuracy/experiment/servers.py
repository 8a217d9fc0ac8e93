"""Sets up and starts real servers from Debian, each on a port and in a folder of its own."""
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .cgroup import Cgroup
from .programs import SERVICES

UNPACKED = Path(__file__).resolve().parents[3] / "build/servers"  # by bench/all
NOBODY = 65534
# Popen's own `user` would take effect before the process could join its cgroup.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
PATIENCE_SECONDS = 20
REPORT_LINES_PER_TENTH = 900
POOL_SIZE = 64  # As many as the generator keeps.
READY_FOR_QUERY = b"Z\0\0\0\5I"
POSTGRESQL_SETTINGS = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "jit=off",
                       "max_parallel_workers_per_gather=0", "log_min_messages=fatal"]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return int(placeholder.getsockname()[1])


def _find(folder: Path, pattern: str, package: str) -> str:
    """A package's file: the one that was unpacked, or else the one that is installed."""
    for root in (folder / "unpacked", Path("/")):
        if found := sorted(root.glob(pattern)):
            return str(found[-1])
    raise FileNotFoundError(f"/{pattern} is missing: use bench/all, or apt-get install {package}")


def _program(folder: Path, pattern: str, package: str) -> list[str]:
    """The words that run it with the libraries that were unpacked beside it."""
    libraries = ":".join(map(str, folder.glob("unpacked/**/lib/*-linux-*")))
    return ["env", f"LD_LIBRARY_PATH={libraries}", _find(folder, pattern, package)]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _serving(command: list[str], folder: Path, port: int, cgroup: Cgroup | None) -> Iterator[int]:
    """Gives the process's id once it listens. All these programs shut down at SIGINT."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL,
                          preexec_fn=cgroup.join if cgroup else None) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _listens(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise ChildProcessError(f"{' '.join(command)} didn't start to listen")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()


def _write_reports(folder: Path) -> None:
    """A file for each tenth of the usual size, up to six times it."""
    folder.mkdir()
    chance = random.Random(1)
    lines = [f"order {chance.randrange(10**6)},kind {chance.randrange(40)},"
             f"{chance.randrange(5000) / 100}\n" for _ in range(60 * REPORT_LINES_PER_TENTH)]
    for tenths in range(1, 61):
        (folder / str(tenths)).write_text("".join(lines[:tenths * REPORT_LINES_PER_TENTH]))


@contextmanager
def _nginx(folder: Path, port: int, cgroup: Cgroup, build: Path) -> Iterator[None]:
    nginx = _program(folder, "usr/sbin/nginx", "nginx")
    module, binding = (_find(folder, pattern, "libnginx-mod-http-perl") for pattern in (
        "usr/lib/nginx/modules/ngx_http_perl_module.so", "usr/lib/*/perl5/*/nginx.pm"))
    upstream_port = _free_port()
    _write_reports(folder / "reports")
    (folder / "nginx.conf").write_text((SERVICES / "nginx.conf").read_text()
                                       .replace("LISTEN_PORT", str(port))
                                       .replace("UPSTREAM_PORT", str(upstream_port))
                                       .replace("PERL_MODULE", module)
                                       .replace("PERL_FOLDER", os.path.dirname(binding)))
    upstream = [str(build / "shop"), "--port", str(upstream_port), "--orders-ms", "0.1",
                "--wait-ms", "12"]
    command = [*AS_NOBODY, *nginx, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
    with _serving(upstream, folder, upstream_port, None), _serving(command, folder, port, cgroup):
        yield


@contextmanager
def _postgresql_pool(port: int) -> Iterator[None]:
    """Holds sessions open for every run's generator to inherit, as a service's pool would.
    Starting their backends anew would cost as much CPU as a short run's queries."""
    login = b"\0\3\0\0user\0shop\0database\0postgres\0\0"
    query = b"SELECT health(100), orders(100), report(100)\0"
    with ExitStack() as stack:
        sessions = [stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                    for _ in range(POOL_SIZE)]
        for session in sessions:
            session.set_inheritable(True)
            for kind, content in ((b"", login), (b"Q", query)):
                session.sendall(kind + (4 + len(content)).to_bytes(4, "big") + content)
                reply = b""
                while not reply.endswith(READY_FOR_QUERY):
                    if not (more := session.recv(4096)):
                        raise ConnectionError(f"PostgreSQL ended a session: {reply!r}")
                    reply += more
        os.environ["SHOP_SESSIONS"] = " ".join(str(session.fileno()) for session in sessions)
        yield


@contextmanager
def _postgresql(folder: Path, port: int, cgroup: Cgroup, _: Path) -> Iterator[None]:
    initdb, postgres, ready, psql = (
        _program(folder, f"usr/lib/postgresql/*/bin/{name}", "postgresql")
        for name in ("initdb", "postgres", "pg_isready", "psql"))
    subprocess.run([*AS_NOBODY, *initdb, "--no-sync", "--no-locale", "-A", "trust", "-U", "shop",
                    "data"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    command = [*AS_NOBODY, *postgres, "-D", "data", "-p", str(port),
               *(f"--{setting}" for setting in POSTGRESQL_SETTINGS)]
    login = ["-q", "-h", "127.0.0.1", "-p", str(port), "-U", "shop", "-d", "postgres"]
    with _serving(command, folder, port, cgroup):
        # It listens a moment before it lets anyone in. Status 1 says so.
        while subprocess.run([*ready, *login]).returncode == 1:
            time.sleep(0.05)
        subprocess.run([*psql, *login, "-X", "-v", "ON_ERROR_STOP=1", "-f",
                        str(SERVICES / "shop.sql"), "-c", "CHECKPOINT"], check=True)
        with _postgresql_pool(port):
            yield
        time.sleep(0.5)  # Backends that hadn't yet seen their caller go would each log a line.


@contextmanager
def _redis(folder: Path, port: int, cgroup: Cgroup, _: Path) -> Iterator[None]:
    server, cli = (_program(folder, f"usr/bin/redis-{name}", "redis-server")
                   for name in ("server", "cli"))
    command = [*AS_NOBODY, *server, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    client = [*cli, "-e", "-h", "127.0.0.1", "-p", str(port)]
    with _serving(command, folder, port, cgroup) as pid:
        for words in (["FUNCTION", "LOAD", (SERVICES / "shop.lua").read_text()],
                      ["FCALL", "fill", "0", str(pid)]):
            subprocess.run(client + words, check=True, stdout=subprocess.DEVNULL)
        yield


SERVERS = {"nginx": _nginx, "postgresql": _postgresql, "redis": _redis}


@contextmanager
def running(name: str, cgroup: Cgroup, build: Path) -> Iterator[int]:
    """Runs a server in the group, with its data loaded, and gives its port."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.chown(folder, NOBODY, NOBODY)
        if (UNPACKED / name).exists():
            # The user nobody may not be let into the folder that holds the repository.
            shutil.copytree(UNPACKED / name, folder / "unpacked", symlinks=True)
        port = _free_port()
        stack.enter_context(SERVERS[name](folder, port, cgroup, build))
        yield port
