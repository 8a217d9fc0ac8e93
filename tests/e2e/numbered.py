"""Uploads that can be told apart in an answer, so that a lost or doubled one shows."""

from typing import Any

from sending import START
from serving import Reply, Server

SERIES = 8  # so that every shard gets some


def send(server: Server, number: int) -> Reply:
    """One sample of a function of its own. A hundred numbers share an hour."""
    start = START + 36 * number
    return server.post("/ingest", f"main;upload{number} 1".encode(), from_=start, until=start + 10,
                       name=f"shop{{instance={number % SERIES}}}")


def ask(server: Server, select: str = '{service_name="shop"}') -> Reply:
    return server.get("/api/v1/top", select=select, type="samples", from_=1, to="now", rows=10_000)


def counts(reply: Reply) -> dict[int, int]:
    """How often the answer has each upload."""
    assert reply.status == 200, reply.text
    top: Any = reply.json()
    found = {int(row["name"].removeprefix("upload")): row["self"] for row in top["functions"]
             if row["name"] != "main"}
    assert sum(found.values()) == top["total"], reply.text
    return found
