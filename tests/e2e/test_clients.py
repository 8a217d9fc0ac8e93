"""Real clients against a real server: the SDKs for Node, a Go service, and a JVM's recording."""

import gzip
import json
import shutil
import subprocess
import unittest
from typing import Any

from harness import ROOT, run
from sending import SendingCase, message, multipart
from serving import Server, wait_until
from test_jfr import QUICK_START
from test_pprof import go
from test_spans import ENVIRONMENT, MODULES, SERVICE, await_line, call

SHOP = '{service_name="shop"}'
MEBIBYTE = 1 << 20


class ClientCase(SendingCase):
    def start(self, *command: Any, **variables: str) -> "subprocess.Popen[str]":
        process = self.enterContext(subprocess.Popen(command, env=ENVIRONMENT | variables,
                                                     stdout=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        return process


@unittest.skipUnless(shutil.which("node") and (MODULES / "@pyroscope").exists(),
                     "the SDKs for Node aren't installed: `scripts/test e2e` does that")
class Node(ClientCase):
    def test_pyroscopes_sdk(self) -> None:
        if subprocess.call(["node", "-e", "process.exit(process.features.require_module ? 0 : 1)"]):
            self.skipTest("Pyroscope's SDK needs Node 20.19 or later, to require() an ES module")
        service = self.start("node", ROOT / "tests/e2e/profiled_service.js", self.server.url,
                             self.folder)
        self.assertEqual(service.communicate(timeout=60)[0].split(), ["200", "200"])
        self.assertEqual([(labels["__name__"], labels["service_name"], labels["zone"],
                           labels["process.runtime.name"]) for labels in self.series()],
                         [(kind, "shop", "a", "nodejs") for kind in ("memory", "wall")])
        for name in ("samples", "wall", "cpu"):
            self.agree(self.folder / "wall.pprof", SHOP, "--type", name)
        self.agree(self.folder / "heap.pprof", SHOP, "--type", "inuse_space")

    def test_opentelemetrys_sdk(self) -> None:
        service = self.start(
            *SERVICE, OTEL_EXPORTER_OTLP_ENDPOINT=self.server.url, OTEL_METRICS_EXPORTER="otlp",
            OTEL_RESOURCE_ATTRIBUTES="service.version=2,cloud.availability_zone=a")
        port = await_line(service.stdout, r"port: (\d+)")
        for path in ("/health", "/health", "/report"):
            self.assertEqual(call(port, path), 200)
        service.terminate()
        self.assertEqual(service.wait(60), 0)
        self.assertEqual(self.series(), [{"service_name": "shop", "version": "2", "zone": "a",
                                          "instance": f"pid:{service.pid}"}])
        self.assertEqual(self.ask("info", SHOP)["spans"]["total"], 3)
        self.assertNotIn(" for POST ", self.server.log())


@unittest.skipUnless(shutil.which("javac"), "no JDK is installed")
class Java(SendingCase):
    def test_a_recording_by_each_way(self) -> None:
        path = self.folder / "mixed.jfr"
        subprocess.run(["java", *QUICK_START, "-Xmn8m", ROOT / "tests/e2e/programs/Mixed.java",
                        path], check=True, timeout=60)
        packed = gzip.compress(path.read_bytes())
        labels = gzip.compress(message((2, message((1, 1), (2, "endpoint")))))
        body, headers = multipart(jfr=packed, labels=labels)
        self.accept(self.server.post("/ingest", iter([body]), headers, name="parts", format="jfr"))
        self.accept(self.server.post("/ingest", packed, name="raw", format="jfr"))
        self.succeed("upload", path, "--server", self.server.url, "--service", "file")
        for service in ("parts", "raw", "file"):
            for name in ("samples", "cpu", "alloc_space", "delay"):
                self.agree(path, f'{{service_name="{service}"}}', "--type", name)
        self.agree(path, '{service_name="raw",__name__="memory"}', "--type", "alloc_space")
        reply = self.server.post("/ingest?name=bad&format=jfr",
                                 *multipart(jfr=packed, labels=b"\x0a\x7f"))
        self.assertEqual(reply.status, 400)


@unittest.skipUnless(shutil.which("go"), "go isn't installed")
class Go(ClientCase):
    def own(self, kind: str, name: str, function: str, start: str = "now-1h") -> int:
        result = run("top", "--server", self.server.url, "--from", start, "--to", "now", "--json",
                     "--select", f'{{__name__="{kind}",zone="a"}}', "--type", name)
        rows = json.loads(result.stdout)["functions"] if result.returncode == 0 else []
        return sum(row["total"] for row in rows if row["name"] == function)

    def test_scraping_across_a_restart(self) -> None:
        program = self.folder / "scraped"
        go("build", "-o", program, ROOT / "tests/e2e/programs/scraped.go")
        service = self.start(program, "127.0.0.1:0")
        port = await_line(service.stdout, r"(\d+)")
        self.server = self.enterContext(Server(
            "--scrape", f"shop{{zone=a}}=http://127.0.0.1:{port}", "--scrape-interval", "1s"))

        def seconds() -> float:
            """How much time the heap's differences cover."""
            reply = self.server.get("/api/v1/info", select='{__name__="memory"}', from_="now-1h")
            profiles = reply.json()["profiles"] if reply.status == 200 else []
            return float(sum(profile["seconds"] or 0 for profile in profiles))

        def await_rounds(count: int) -> None:
            wanted = seconds() + count - 0.5
            wait_until(lambda: seconds() >= wanted)

        await_rounds(1)
        for _ in range(3):
            self.assertEqual(call(port, "/work"), 200)
        await_rounds(3)
        service.kill()
        service.wait()
        wait_until(lambda: "can't scrape shop" in self.server.log())
        await_line(self.start(program, f"127.0.0.1:{port}").stdout, r"(\d+)")
        await_rounds(1)
        self.assertEqual(call(port, "/work"), 200)
        await_rounds(3)

        # What each process allocated before it was first seen isn't of any stretch of time.
        self.assertEqual(self.own("memory", "alloc_space", "main.allocate"), 4 * MEBIBYTE)
        self.assertEqual(self.own("memory", "inuse_space", "main.allocate", "now-2s"), 2 * MEBIBYTE)
        self.assertEqual(self.own("block", "contentions", "main.await"), 4)
        self.assertGreater(self.own("process_cpu", "cpu", "main.spin"), 0)
        self.assertEqual(self.server.log().count("can't scrape"), 1)
        self.assertEqual({labels["instance"] for labels in self.series()}, {f"127.0.0.1:{port}"})

    def test_wrong_targets(self) -> None:
        for target in ("http://127.0.0.1:1", "shop=http://127.0.0.1:1/debug/pprof/heap"):
            self.assertIn("SERVICE=URL", self.refuse(2, "serve", "--scrape", target))
