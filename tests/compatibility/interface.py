"""What programs may rely on, as lines of text: flags, routes, metrics, and the keys of JSON."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Iterator

from harness import BINARY, RECORDING, ROOT, SPANS, run
from serving import Server
from stored_profiles import HOUR, START, pprof, upload

sys.path.insert(0, str(ROOT / "packaging/manual"))
from help_text import read_program  # noqa: E402

KINDS = {dict: "object", list: "array", str: "string", int: "number", float: "number",
         bool: "boolean"}
MATMUL = ROOT / "examples/matmul"
# These answers follow the machine, so any part of one may be null or empty.
MEASURED = ("doctor", "record", "machine", "scaling", "expect-measured", "runtime-audit-live")


def keys_of(value: Any, path: str = "") -> set[tuple[str, str]]:
    """Each path with its kind. Null has none."""
    found = {(path, KINDS[type(value)])} if path and value is not None else set()
    if isinstance(value, dict):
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
            for spelling in flag.names:
                yield f"flag {name} {spelling}{' VALUE' if flag.values else ''}"
                yield from (f"choice {name} {spelling} {choice}" for choice in flag.choices)


def route_lines(server: Server) -> Iterator[str]:
    description = server.get("/api/v1/openapi.json").json()
    shared = description["components"]["parameters"]
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield f"route {route}"
            for parameter in operation.get("parameters", []):
                parameter = shared.get(parameter.get("$ref", "").rpartition("/")[2], parameter)
                yield f"parameter {route} {parameter['name']}"
    for name, kind in re.findall(r"(?m)^# TYPE (\S+) (\S+)", server.get("/metrics").text):
        yield f"metric {name} {kind}"


class Interface:
    """Calls every command and route that gives JSON, on the examples."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.documents: dict[str, Any] = {}
        self.not_run: dict[str, str] = {}  # each with the reason
        self.lines = set(flag_lines())
        with Server(embedded=True) as server:
            self.call_on_files()
            self.call_on_server(server)
            self.lines.update(route_lines(server))
        self.call_on_machine()
        self.lines.update(f"key {name} {path} {kind}" for name, document in self.documents.items()
                          for path, kind in keys_of(document))

    def call(self, name: str, command: str, *words: Any) -> None:
        result = run(*command.split(), "--json", *words, cwd=self.folder)
        if result.returncode in (0, 3):
            self.documents[name] = json.loads(result.stdout)
            (self.folder / f"{name}.json").write_text(result.stdout, encoding="utf-8")
        elif name in MEASURED and result.returncode == 1:
            self.not_run[name] = result.stderr
        else:
            raise AssertionError(f"{name} gave {result.returncode}: {result.stderr}")

    def call_on_files(self) -> None:
        for name, work in (("old", 100), ("new", 300)):
            stacks = {"main;work thread=a": work, "main;runtime.gcBgMarkWorker": 100}
            (self.folder / f"{name}.pprof").write_bytes(pprof(stacks, START))
        (self.folder / "shop.env").write_text("DOTNET_gcServer=1\nDOTNET_GCHeapCount=4\n")
        example = [RECORDING, "--spans", SPANS]
        self.call("forecast", "forecast", *example, "--cores", "0.5,2", "--price", "0.04",
                  "--goal", "p99<150ms", "--window", "5")
        self.call("forecast-without-spans", "forecast", RECORDING, "--cores", "1", "--restart")
        self.call("verify", "verify", "forecast.json", *example, "--cores", "2")
        self.call("info", "info", RECORDING, SPANS, "new.pprof")
        self.call("top", "top", "new.pprof")
        self.call("top-focus", "top", "new.pprof", "--focus", "work")
        self.call("flame", "flame", "new.pprof")
        self.call("diff", "diff", "old.pprof", "new.pprof", "--fail-above", "5")
        self.call("convert", "convert", "new.pprof", "--format", "folded", "-o", "new.folded")
        self.call("expect", "expect", MATMUL / "textbook.c", "-D", "N=256", "--cache", "32K,1M")
        self.call("runtime-plan", "runtime plan", "--runtime", "dotnet", "--cpus", "8",
                  "--processes", "2")
        self.call("runtime-explain", "runtime explain", "shop.env", "--cpus", "8", "--quota", "2")
        self.call("runtime-audit", "runtime audit", "new.pprof")

    def call_on_server(self, server: Server) -> None:
        remote = ["--server", server.url]
        self.call("upload", "upload", RECORDING, SPANS, *remote, "--service", "shop")
        start = server.get("/api/v1/services").json()["services"][0]["from_ms"] // 1000
        for version, work in ((1, 100), (2, 300)):
            upload(server, pprof({"main;work": work, "main": 100}, START), "cart", version=version)
        shop = {"select": '{service_name="shop"}', "from": start + 2, "to": start + 8}
        cart = {"select": '{version="2"}', "from": START, "to": START + HOUR}
        questions = {
            **dict.fromkeys(["services", "series", "labels", "info", "heatmap", "timeline"], shop),
            **dict.fromkeys(["top", "flame", "history", "usage", "weights"], cart),
            "diff": cart | {"compare-to": "version=1"},
            "forecast": shop | {"cores": 1}, "fleet": shop | {"price": 0.04}, "fleet/usage": shop}
        for route, query in questions.items():
            reply = server.get(f"/api/v1/{route}", None, **query)
            assert reply.status == 200, f"{route}: {reply.text}"
            self.documents[f"/api/v1/{route}"] = reply.json()
        self.documents["refusal"] = server.get("/api/v1/top", unheard=1).json()
        for name in ("history", "fleet"):
            flags = [f"--{key}={value}" for key, value in questions[name].items()]
            self.call(name, name, *remote, *flags)
        self.call("store-check", "store check", "--data", server.data)
        self.call("store-backup", "store backup", "--data", server.data, "-o", "backup")

    def call_on_machine(self) -> None:
        busy = ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"]
        self.call("doctor", "doctor")
        self.call("record", "record", "-o", "busy.corecast", "--", *busy)
        self.call("machine", "machine", "--quick")
        roofs = ["--machine", "machine.json", "--runs", "1"]
        self.call("scaling", "scaling", *roofs, "--cores", "1,2", "--", *busy)
        subprocess.run(["cc", "-O2", "-g", "-DN=200", "-o", "matmul", MATMUL / "main.c",
                        MATMUL / "textbook.c", "-lm"], cwd=self.folder, check=True)
        self.call("expect-measured", "expect", MATMUL / "textbook.c", "-D", "N=200", *roofs,
                  "--no-simulation", "--", "./matmul")
        self.audit_node()

    def audit_node(self) -> None:
        if not shutil.which("node"):
            self.not_run["runtime-audit-live"] = "needs node"
            return
        with ExitStack() as stack:
            node = stack.enter_context(subprocess.Popen(
                ["node", "-e", "console.log(); process.stdin.resume()"], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE))
            assert node.stdout
            node.stdout.readline()
            self.call("runtime-audit-live", "runtime audit", str(node.pid))

    def has(self, line: str) -> bool:
        kind, name, *rest = line.split(" ")
        if kind == "key" and name in MEASURED and line not in self.lines:
            return name in self.not_run or is_vacant(self.documents[name], rest[0])
        return line in self.lines
