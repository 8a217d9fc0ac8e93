"""What programs may rely on, as lines of text: flags, routes, metrics, columns and JSON's keys."""

import re
import sys
from pathlib import Path
from typing import Any, Iterator

from harness import BINARY, ROOT
from samples import MEASURED, Samples

sys.path.insert(0, str(ROOT / "packaging/manual"))
from help_text import read_program  # noqa: E402

KINDS = {dict: "object", list: "array", str: "string", int: "number", float: "number",
         bool: "boolean"}
# Its keys are the names of this machine's caches.
BY_CACHE = ".next_step.tiles"


def keys_of(value: Any, path: str = "") -> set[tuple[str, str]]:
    """Each path with its kind. Null has none."""
    found = {(path, KINDS[type(value)])} if path and value is not None else set()
    if isinstance(value, dict) and path != BY_CACHE:
        found = found.union(*(keys_of(item, f"{path}.{key}") for key, item in value.items()))
    elif isinstance(value, list):
        found = found.union(*(keys_of(item, f"{path}[]") for item in value))
    return found


def is_vacant(value: Any, path: str) -> bool:
    """Whether a null or an empty list stands at the path, or on the way to it."""
    if value is None or value == [] or not path:
        return value is None or value == []
    if path.startswith("[]"):
        return isinstance(value, list) and any(is_vacant(item, path[2:]) for item in value)
    key = re.split(r"[.\[]", path[1:])[0]
    return isinstance(value, dict) and key in value and is_vacant(value[key], path[1 + len(key):])


def flag_lines() -> Iterator[str]:
    for command in read_program([str(BINARY)]).walk():
        name = " ".join(command.words)
        yield from (f"command {name} {word}" for word in command.next_words)
        for flag in command.flags:
            yield from (f"variable {name} {variable}"
                        for variable in re.findall(r"CORECAST_[A-Z_]+", flag.meaning))
            for spelling in flag.names:
                yield f"flag {name} {spelling}{' VALUE' if flag.values else ''}"
                yield from (f"choice {name} {spelling} {choice}" for choice in flag.choices)


def route_lines(description: Any) -> Iterator[str]:
    shared = description["components"]["parameters"]
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield f"route {route}"
            for parameter in operation.get("parameters", []):
                parameter = shared.get(parameter.get("$ref", "").rpartition("/")[2], parameter)
                yield f"parameter {route} {parameter['name']}"


def sample_lines(samples: Samples) -> Iterator[str]:
    for name, documents in samples.documents.items():
        for document in documents:
            yield from (f"key {name} {path} {kind}" for path, kind in keys_of(document))
    for name, text in samples.tables.items():
        for place, column in enumerate(text.splitlines()[0].split(","), 1):
            yield f"column {name} {place:02} {column}"
    for name, text in samples.metrics.items():
        for metric, kind in re.findall(r"(?m)^# TYPE (\S+) (\S+)", text):
            yield f"metric {name} {metric} {kind}"


class Interface:
    """This build's lines. Each has a kind, the name of what gave it, and the details."""

    def __init__(self, folder: Path) -> None:
        samples = Samples(folder)
        self.documents = samples.documents
        self.not_run = samples.not_run
        self.lines = {*flag_lines(), *route_lines(samples.description), *sample_lines(samples)}

    def has(self, line: str) -> bool:
        kind, name, *rest = line.split(" ")
        if line in self.lines or name in self.not_run:
            return True
        return kind == "key" and name in MEASURED and any(
            is_vacant(document, rest[0]) for document in self.documents[name])
