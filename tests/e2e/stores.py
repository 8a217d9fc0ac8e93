"""Which store the tests' servers use: ClickHouse under with-clickhouse, else the embedded one."""

import base64
import hashlib
import os
import unittest
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

CLICKHOUSE = os.environ.get("CORECAST_TEST_CLICKHOUSE", "")
CLUSTER = os.environ.get("CORECAST_TEST_CLICKHOUSE_CLUSTER", "")

embedded_only = unittest.skipIf(CLICKHOUSE, "is about the embedded store's folder")


def database_of(folder: Path) -> str:
    """The folder stands for the store, so the same one gives the same database."""
    return "test_" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]


def clickhouse_flags(folder: Path) -> list[str]:
    return ["--clickhouse", CLICKHOUSE, "--clickhouse-database", database_of(folder),
            *(["--clickhouse-cluster", CLUSTER] if CLUSTER else [])]


def drop_database(folder: Path) -> None:
    """Tables that are left would slow the later tests down."""
    url = urlsplit(CLICKHOUSE)
    secret = unquote(f"{url.username or 'default'}:{url.password or ''}").encode()
    sql = f"DROP DATABASE IF EXISTS {database_of(folder)}"
    if CLUSTER:
        sql += f" ON CLUSTER `{CLUSTER}`"
    request = Request(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl(), sql.encode(),
                      {"Authorization": f"Basic {base64.b64encode(secret).decode()}"})
    with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
        reply.read()
