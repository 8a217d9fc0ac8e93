"""Calls every command and route that gives JSON, CSV or metrics.

A key has a kind only where it isn't null, so one document may need several samples.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from cgroups import Subtree
from engines import Node, Unavailable
from harness import BINARY, RECORDING, ROOT, SPANS, run
from made_recording import SECONDS, jvm_recording
from sending import JSON, SECOND
from serving import Server
from stored_profiles import HOUR, START, pprof, upload

MATMUL = ROOT / "examples/matmul"
# These answers follow the machine, so any part of one may be null or empty.
MEASURED = ("doctor", "record", "machine", "scaling", "expect-measured", "expect-simulated",
            "runtime-audit-live", "runtime-audit-findings", "agent-list")
NOBODY = 65534
STENCIL = """void relax(int n, double a[n][n]) {
    for (int j = 1; j < n; j++)
        for (int i = 1; i < n - 1; i++)
            a[i][j] = a[i + 1][j - 1] + a[i - 1][j];
}
"""
NODE_WAITS = ["node", "-e", "console.log(); process.stdin.resume()"]
# To the audit, this is .NET with a GC thread that is pinned.
PINNED_GC = """
import os, sys, threading
def collect():
    with open("/proc/thread-self/comm", "w") as name:
        name.write(".NET Server GC")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(flush=True)
    sys.stdin.read()
threading.Thread(target=collect).start()
"""
PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def pid_once_ready(process: "subprocess.Popen[bytes]") -> str:
    assert process.stdout
    process.stdout.readline()
    return str(process.pid)


class Samples:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.documents: dict[str, list[Any]] = {}
        self.tables: dict[str, str] = {}
        self.metrics: dict[str, str] = {}
        self.not_run: dict[str, str] = {}  # each with the reason
        self.call_on_files()
        self.call_on_profiles()
        self.call_on_jvm()
        with Server(embedded=True) as server:
            self.call_on_server(server)
            self.call_on_stored_jvm(server)
            self.read_store(server)
            self.description = server.get("/api/v1/openapi.json").json()
            self.metrics["folder"] = server.get("/metrics").text
        self.call_on_damaged_store()
        self.call_on_machine()
        self.audit_node()
        self.call_on_cgroups()

    def keep(self, name: str, document: Any) -> None:
        """The first of each name is saved, for the commands that read one."""
        if name not in self.documents and "/" not in name:
            (self.folder / f"{name}.json").write_text(json.dumps(document), encoding="utf-8")
        self.documents.setdefault(name, []).append(document)

    def call(self, name: str, command: str, *words: Any, status: int = 0, **options: Any) -> None:
        result = run(*command.split(), "--json", *words, **({"cwd": self.folder} | options))
        if result.returncode in (status, 3):
            self.keep(name, json.loads(result.stdout))
        elif name in MEASURED and result.returncode == 1:
            self.not_run[name] = result.stderr
        else:
            raise AssertionError(f"{name} gave {result.returncode}: {result.stderr}")

    def call_for_table(self, command: str, *words: Any) -> None:
        result = run(command, "--csv", *words, cwd=self.folder)
        assert result.returncode == 0, result.stderr
        self.tables[command] = result.stdout

    def ask(self, server: Server, route: str, query: dict[str, Any]) -> None:
        reply = server.get(f"/api/v1/{route}", None, **query)
        assert reply.status == 200, f"{route}: {reply.text}"
        if query.get("format") == "csv":
            self.tables[f"/api/v1/{route}"] = reply.text
        else:
            self.keep(f"/api/v1/{route}", reply.json())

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
        (self.folder / "relax.c").write_text(STENCIL)
        self.call("expect", "expect", "relax.c", "-D", "n=2000", "--cache", "32K,1M")
        (self.folder / "idle.env").write_text("DOTNET_gcServer=0\nDOTNET_GCHeapCount=4\n")
        self.call("runtime-explain", "runtime explain", "idle.env", "--cpus", "8")

    def call_on_profiles(self) -> None:
        (self.folder / "cycles.txt").write_text(
            "shop 7/7 1000.000000: 1000 cycles:u:\n\t 4011 work (/bin/shop)\n\n")
        self.call("top", "top", "cycles.txt")
        self.call("top-focus", "top", "new.pprof", "--focus", "main")
        self.call("flame", "flame", "new.pprof", "--focus", "main", "--highlight", "work")
        sides = ["old.pprof", "new.pprof"]
        self.call("diff", "diff", *sides, "--mode", "request", "--base-requests", "10",
                  "--new-requests", "10")
        self.call_for_table("diff", *sides)

    def call_on_jvm(self) -> None:
        (self.folder / "jvm.corecast").write_bytes(jvm_recording())
        self.call("info", "info", "jvm.corecast")
        self.call("runtime-audit", "runtime audit", "jvm.corecast")
        self.call("forecast", "forecast", "jvm.corecast", "--cores", "0.05,1,2", "--restart",
                  "--autoscaler-target", "70", "--goal", "p99<+50%")
        (self.folder / "jvm.json").write_text(json.dumps(self.documents["forecast"][-1]))
        self.call("verify", "verify", "jvm.json", "jvm.corecast", "--cores", "2")
        self.call("forecast", "forecast", "jvm.corecast", "--cores", "1", "--callers", "4")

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
            self.ask(server, route, query)
        self.keep("refusal", server.get("/api/v1/top", unheard=1).json())
        for name in ("history", "fleet"):
            flags = [f"--{key}={value}" for key, value in questions[name].items()]
            self.call(name, name, *remote, *flags)
        self.call("store-check", "store check", "--data", server.data)
        self.call("store-backup", "store backup", "--data", server.data, "-o", "backup")
        self.ask(server, "usage", cart | {"group-by": "version", "type": "samples"})
        for focus in ("main", "work"):
            self.ask(server, "top", cart | {"focus": focus})
        self.ask(server, "flame", cart | {"focus": "main", "highlight": "work"})
        self.ask(server, "diff", questions["diff"] | {
            "graph": "true", "fail-above": 5, "mode": "request", "base-requests": 10,
            "new-requests": 10, "focus": "main"})

    def call_on_stored_jvm(self, server: Server) -> None:
        reply = server.post("/api/v1/upload", jvm_recording(), service="jvm", label="version=3")
        assert reply.status == 200, reply.text
        self.keep("/api/v1/upload", reply.json())
        jvm = {"select": '{service_name="jvm"}', "from": START, "to": START + SECONDS}
        for route in ("info", "timeline", "fleet/usage"):
            self.ask(server, route, jvm)
        self.ask(server, "forecast", jvm | {"cores": "0.05,1,2", "restart": "true", "price": 0.04,
                                            "autoscaler-target": 70, "goal": "p99<+50%",
                                            "format": "parts"})
        # The cart has no timelines, so it gets no recommendation.
        both = jvm | {"select": '{service_name=~"jvm|cart"}'}
        self.ask(server, "fleet", both)
        self.ask(server, "fleet", both | {"format": "csv"})
        flags = ["--server", server.url, *(f"--{key}={value}" for key, value in both.items())]
        self.call("fleet", "fleet", *flags)
        self.call_for_table("fleet", *flags)

    def read_store(self, server: Server) -> None:
        """Of a shipment, the line of JSON that it starts with."""
        def read(name: str, **fields: Any) -> Any:
            body = {"start_ns": str(START * SECOND), "end_ns": str((START + HOUR) * SECOND)}
            reply = server.post(f"/api/v1/store/{name}", json.dumps(body | fields), JSON)
            assert reply.status == 200, f"{name}: {reply.text}"
            document = json.loads(reply.body.partition(b"\n")[0])
            self.keep(f"/api/v1/store/{name}", document)
            return document

        upload(server, pprof({"main thread=a": 1}, START), "labelled")
        ids = [series["id"] for series in read("series")["series"]]
        read("totals", series=ids, type="samples", step_ns=str(SECOND))
        for name in ("stretches", "samples", "timelines", "spans"):
            read(name, series=ids)

    def call_on_damaged_store(self) -> None:
        data = self.folder / "damaged"
        names = random.Random(1)
        with Server(data=data, embedded=True) as server:
            # Names that don't pack, so that they need a segment.
            stacks = {f"f{names.getrandbits(256):x}": 1 for _ in range(400)}
            upload(server, pprof(stacks, START), "shop")
        min((data / "segments").iterdir()).write_bytes(b"torn")
        self.call("store-check", "store check", "--data", data, status=1)
        self.call("store-backup", "store backup", "--data", data, "-o", "rest", status=1)
        try:
            with Node() as node:
                self.call("store-copy", "store copy", "--data", data, "--clickhouse", node.url,
                          status=1)
                with Server("--clickhouse", node.url) as server:
                    self.metrics["clickhouse"] = server.get("/metrics").text
        except Unavailable as reason:
            self.not_run |= dict.fromkeys(["store-copy", "clickhouse"], str(reason))

    def call_on_machine(self) -> None:
        busy = ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"]
        self.call("doctor", "doctor")
        if os.geteuid() == 0:
            # A user who lacks some rights, and may not reach the binary by its path.
            with BINARY.open("rb") as binary:
                self.call("doctor", "doctor", executable=f"/proc/self/fd/{binary.fileno()}",
                          pass_fds=[binary.fileno()], user=NOBODY, cwd="/")
        self.call("record", "record", "-o", "busy.corecast", "--otlp", "127.0.0.1:0", "--", *busy)
        self.call("machine", "machine", "--quick")
        self.read_fuller_roofs()
        roofs = ["--machine", "machine.json", "--runs", "1"]
        self.call("scaling", "scaling", *roofs, "--cores", "1,2", "--", *busy)
        subprocess.run(["cc", "-O2", "-g", "-DN=256", "-o", "matmul", MATMUL / "main.c",
                        MATMUL / "textbook.c", "-lm"], cwd=self.folder, check=True)
        self.call("expect-measured", "expect", MATMUL / "textbook.c", "-D", "N=256", *roofs,
                  "--no-simulation", "--", "./matmul")
        if not shutil.which("valgrind"):
            self.not_run["expect-simulated"] = "needs valgrind"
            return
        self.call("expect-simulated", "expect", MATMUL / "textbook.c", "-D", "N=256", *roofs,
                  "--", "./matmul")

    def read_fuller_roofs(self) -> None:
        """With what --quick leaves out."""
        if "machine" in self.documents:
            roofs = self.documents["machine"][0]
            levels = [level | {"effective_bytes": level["tested_bytes"], "latency_ns": 1}
                      for level in roofs["levels"]]
            (self.folder / "fuller.json").write_text(
                json.dumps(roofs | {"levels": levels, "quota_cores": 1}))
            self.call("machine", "machine", "--machine", "fuller.json")

    def audit_node(self) -> None:
        if not shutil.which("node"):
            self.not_run["runtime-audit-live"] = "needs node"
            return
        with ExitStack() as stack:
            programs = [NODE_WAITS, ["sh", "-c", "echo; read -r _"],
                        *[[sys.executable, "-c", PINNED_GC]] * 2]
            self.call("runtime-audit-live", "runtime audit", *(
                pid_once_ready(stack.enter_context(subprocess.Popen(words, **PIPES)))
                for words in programs))

    def call_on_cgroups(self) -> None:
        try:
            tree = Subtree()
        except OSError as error:
            self.not_run |= dict.fromkeys(["agent-list", "runtime-audit-findings"],
                                          f"can't make a cgroup: {error}")
            return
        with closing(tree):
            tree.limit("shop.service", 1)
            tree.start("shop.service", ["sleep", "600"])
            self.call("agent-list", "agent", "--list", "--cgroup-root", tree.tops[0],
                      "--host-root", self.folder)
            if not shutil.which("node"):
                self.not_run["runtime-audit-findings"] = "needs node"
                return
            pools = {"NODE_OPTIONS": "--v8-pool-size=9", "UV_THREADPOOL_SIZE": "64"}
            node = tree.start("shop.service", NODE_WAITS, pools, **PIPES)
            self.call("runtime-audit-findings", "runtime audit", pid_once_ready(node))
