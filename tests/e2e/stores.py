"""Which store the tests' servers use: ClickHouse under with-clickhouse, else the embedded one."""

import base64
import hashlib
import os
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from engines import Node

CLICKHOUSE = os.environ.get("CORECAST_TEST_CLICKHOUSE", "")
CLUSTER = os.environ.get("CORECAST_TEST_CLICKHOUSE_CLUSTER", "")

embedded_only = unittest.skipIf(CLICKHOUSE, "is about the embedded store's folder")


def database_of(folder: Path) -> str:
    """The folder stands for the store, so the same one gives the same database."""
    return "test_" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]


def clickhouse_flags(folder: Path) -> list[str]:
    return ["--clickhouse", CLICKHOUSE, "--clickhouse-database", database_of(folder),
            *(["--clickhouse-cluster", CLUSTER] if CLUSTER else [])]


def post(address: str, body: bytes, kind: str = "application/octet-stream") -> bytes:
    """As the address's user, or else ClickHouse's default one."""
    url = urlsplit(address)
    secret = unquote(f"{url.username or 'default'}:{url.password or ''}").encode()
    request = Request(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl(), body,
                      {"Authorization": f"Basic {base64.b64encode(secret).decode()}",
                       "Content-Type": kind})
    with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
        return bytes(reply.read())


def run_sql(address: str, sql: str) -> str:
    return post(address, sql.encode()).decode().strip()


def drop_database(folder: Path) -> None:
    """Tables that are left would slow the later tests down."""
    sql = f"DROP DATABASE IF EXISTS {database_of(folder)}"
    run_sql(CLICKHOUSE, sql + (f" ON CLUSTER `{CLUSTER}`" if CLUSTER else ""))


class Database:
    """An empty one, in the suite's ClickHouse or else in a node that lasts as long as the class."""

    def __init__(self, case: type[unittest.TestCase]) -> None:
        folder = Path(case.enterClassContext(tempfile.TemporaryDirectory()))
        self.name = database_of(folder)
        if CLICKHOUSE:
            self.url = CLICKHOUSE
            self.flags = clickhouse_flags(folder)
            case.addClassCleanup(drop_database, folder)
        else:
            self.url = case.enterClassContext(Node()).url
            self.flags = ["--clickhouse", self.url, "--clickhouse-database", self.name]

    def count(self, table: str) -> int:
        return int(run_sql(self.url, f"SELECT count() FROM {self.name}.{table}"))
