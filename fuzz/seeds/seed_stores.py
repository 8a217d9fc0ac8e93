"""What a real ClickHouse replies, and what a real catalog holds."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from engines import HOST, Node, Unavailable

STRANDS = """SELECT labels, shape, facets, totals, stretch FROM uploads
    JOIN strands ON strands.id = strand JOIN series ON series.id = uploads.series"""


def clickhouse(build: Path, folder: Path) -> list[Path]:
    folder.mkdir()
    try:
        with Node(start=False) as node:
            replica = {"host": HOST, "port": node.tcp_port}
            node.configure(remote_servers={"tests": {"shard": {"replica": [replica] * 2}}})
            node.start()
            subprocess.run([build / "fuzz/overhear", node.url, folder], check=True)
    except Unavailable as reason:
        print(f"clickhouse-answer gets no seeds: {reason}.", file=sys.stderr)
    return list(folder.iterdir())


def catalog(data: Path) -> list[bytes]:
    """As targets/catalog.c has them: each strand alone, and with the one before."""
    with closing(sqlite3.connect(data / "catalog.sqlite")) as database:
        rows = [[blob or b"" for blob in row] for row in database.execute(STRANDS)]
    rows += [one + other[1:] for one, other in zip(rows, rows[1:])]
    return [b"\n--blob".join(row) for row in rows]
