"""What a release stored, and the exact answers that it gave. Estimates are left out."""

import json
import tarfile
from pathlib import Path
from typing import Any, Iterator

from harness import run
from serving import Server
from stores import post, run_sql

RELEASES = Path(__file__).resolve().parent / "releases"
FOR_GOOD = ("--retention", "10000d", "--timeline-retention", "10000d")  # near the most allowed
# Wording may improve, and where a file lies is no part of it.
NOT_PROMISED = ("warnings", "path", "file")


def file_answers(folder: Path) -> dict[str, Any]:
    def ask(*words: str) -> Any:
        result = run(*words, "--json", cwd=folder)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    answers = {}
    for name in ("recording.corecast", "profile.corecast"):
        answers[f"info {name}"] = ask("info", name)
        answers[f"flame {name}"] = ask("flame", name, "--by", "line")
    recorded = ask("forecast", "recording.corecast", "--cores", "1")["recorded"]
    answers["requests"] = [{key: endpoint[key] for key in ("name", "requests")}
                           for endpoint in recorded["endpoints"]]
    return answers


def store_questions(server: Server) -> Iterator[tuple[str, dict[str, Any]]]:
    yield from ((route, {}) for route in ("services", "series", "labels"))
    for service in server.get("/api/v1/services").json()["services"]:
        start, end = service["from_ms"] // 1000, service["to_ms"] // 1000 + 1
        query = {"select": f'{{service_name="{service["name"]}"}}', "from": start, "to": end}
        yield "info", query
        yield from (("flame", query | {"type": kind["name"], "by": "line"})
                    for kind in service["types"])
        if service["name"] == "shop":
            yield "timeline", query


def store_answers(server: Server, questions: list[Any]) -> list[Any]:
    replies = [server.get(f"/api/v1/{route}", None, **query) for route, query in questions]
    assert all(reply.status == 200 for reply in replies), [reply.text[:200] for reply in replies]
    return [reply.json() for reply in replies]


def losses(then: Any, now: Any, path: str = "") -> Iterator[str]:
    """Where an answer no longer says what it did. It may say more."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - NOT_PROMISED:
            yield from losses(then[key], now.get(key, "nothing"), f"{path}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now)):
            yield from losses(*pair, f"{path}[{index}]")
    elif then != now:
        yield f"{path} was {then!s:.100}, and is {now!s:.100}"


def unpack(release: Path, folder: Path) -> None:
    with tarfile.open(release / "stored.tar.xz") as archive:
        archive.extractall(folder)


def clickhouse_dump(url: str, database: str, folder: Path) -> None:
    """Each table's definition, and its rows."""
    folder.mkdir()
    for table in run_sql(url, f"SHOW TABLES FROM {database}").split():
        name = f"{database}.{table}"
        definition = run_sql(url, f"SHOW CREATE TABLE {name} FORMAT TSVRaw")
        (folder / f"{table}.sql").write_text(definition)
        rows = post(url, f"SELECT * FROM {name} FORMAT RowBinary".encode())
        (folder / f"{table}.rows").write_bytes(rows)


def clickhouse_restore(url: str, database: str, folder: Path) -> None:
    run_sql(url, f"CREATE DATABASE {database}")
    for definition in folder.glob("*.sql"):
        run_sql(url, definition.read_text())
        insert = f"INSERT INTO {database}.{definition.stem} FORMAT RowBinary\n"
        post(url, insert.encode() + definition.with_suffix(".rows").read_bytes())
