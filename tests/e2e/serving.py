"""Runs a real `corecast serve` on a free port of loopback, with a folder of its own."""

import http.client
import json
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any, Callable, Optional
from urllib.parse import urlencode, urlsplit

from harness import BINARY
from stores import CLICKHOUSE, clickhouse_flags, drop_database

Headers = Optional[dict[str, str]]


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.body)


def wait_until(condition: Callable[[], Any], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"still not so after {seconds} s")
        time.sleep(0.02)


class Server:
    """Starts at once. Call close() when done, as with addCleanup(), or use it in `with`.

    Its store is the suite's (see stores.py), unless it is `embedded` or its flags name another.
    """

    def __init__(self, *flags: Any, env: Headers = None, data: Optional[Path] = None,
                 embedded: bool = False) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        self.data = data or Path(self._folder.name) / "data"
        self._store = ["--data", str(self.data)]
        self._owns_database = False
        if "--clickhouse" in flags:
            self._store = []
        elif CLICKHOUSE and not embedded:
            self._store = clickhouse_flags(self.data)
            self._owns_database = not data
        self.flags = flags
        self.env = {**os.environ, **(env or {})}
        self.port = 0
        self.start()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def start(self) -> None:
        """After stop(), it starts on the same port and store."""
        words = [str(BINARY), "serve", "--listen", f"127.0.0.1:{self.port}", *self._store]
        with self._log.open("ab") as log:
            self.process = subprocess.Popen([*words, *self.flags], env=self.env, stderr=log,
                                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        assert self.process.stdout
        with self.process.stdout as output:
            is_ready = select.select([output], [], [], 60)[0]
            self.url = output.readline().decode().strip() if is_ready else ""
        if not self.url:
            self.stop(signal.SIGKILL)
            raise AssertionError(f"the server didn't start: {self.log()}")
        self.port = urlsplit(self.url).port or 0

    def stop(self, number: int = signal.SIGTERM) -> int:
        """Returns the exit status."""
        self.process.send_signal(number)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def restart(self, number: int = signal.SIGTERM) -> None:
        self.stop(number)
        self.start()

    def close(self) -> None:
        """Fails if the server crashed, or doesn't stop cleanly."""
        status = self.stop()
        log = self.log()
        self._folder.cleanup()
        if status not in (0, -signal.SIGKILL):
            raise AssertionError(f"the server ended with {status}: {log}")
        if self._owns_database:
            drop_database(self.data)

    def log(self) -> str:
        return self._log.read_text(encoding="utf-8")

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def request(self, method: str, path: str, body: Any = None, headers: Headers = None,
                **query: Any) -> Reply:
        """A list repeats its parameter. `from_` stands for `from`, and `a_b` for `a-b`.

        A body that is an iterator is sent in chunks.
        """
        named = {name.rstrip("_").replace("_", "-"): value for name, value in query.items()}
        if named:
            path += ("&" if "?" in path else "?") + urlencode(named, doseq=True)
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str, headers: Headers = None, **query: Any) -> Reply:
        return self.request("GET", path, None, headers, **query)

    def post(self, path: str, body: Any, headers: Headers = None, **query: Any) -> Reply:
        return self.request("POST", path, body, headers, **query)

    def metric(self, name: str, headers: Headers = None, **labels: Any) -> float:
        """The sum of the values that have these labels. An unknown name fails, lest it read 0."""
        text = self.get("/metrics", headers).text
        family = re.sub("_(bucket|sum|count)$", "", name)
        assert f"# TYPE {name} " in text or f"# TYPE {family} " in text, f"no {name} in: {text}"
        rows = re.findall(rf"(?m)^{name}({{.*}})? (\S+)$", text)
        return sum(float(value) for found, value in rows
                   if all(f'{key}="{wanted}"' in found for key, wanted in labels.items()))
