"""What the tests of the ways in share: a server, and small encoders of the wire formats."""

import struct
from pathlib import Path
from typing import Any, Union

from harness import Case
from serving import Reply, Server

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}
START = 1_750_000_000
SECOND = 10 ** 9
Field = tuple[int, Union[int, float, str, bytes]]


def varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields: Field) -> bytes:
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        elif isinstance(value, float):
            encoded += varint(number << 3 | 1) + struct.pack("<d", value)
        else:
            raw = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(raw)) + raw
    return encoded


def pprof(types: dict[str, str], leaves: dict[str, list[int]], start: int = START) -> bytes:
    """Ten seconds of stacks that have one frame each."""
    strings = ["", *types, *types.values(), *leaves]
    fields: list[Field] = [(1, message((1, strings.index(name)), (2, strings.index(unit))))
                           for name, unit in types.items()]
    for number, (name, values) in enumerate(leaves.items(), 1):
        fields += [(2, message((1, number), *((2, value) for value in values))),
                   (4, message((1, number), (4, message((1, number))))),
                   (5, message((1, number), (2, strings.index(name))))]
    return message(*fields, *((6, text) for text in strings), (9, start * SECOND),
                   (10, 10 * SECOND))


def multipart(**parts: bytes) -> tuple[bytes, dict[str, str]]:
    body = b"".join(f'--EDGE1234\r\nContent-Disposition: form-data; name="{name}"; '
                    f'filename="{name}"\r\n\r\n'.encode() + part + b"\r\n"
                    for name, part in parts.items())
    return body + b"--EDGE1234--\r\n", {"Content-Type": "multipart/form-data; boundary=EDGE1234"}


def figures(top: Any) -> Any:
    rows = {row["name"]: (row["self"], row["total"]) for row in top["functions"]}
    return top["type"], top["unit"], top["total"], rows


class SendingCase(Case):
    """Has a server of its own."""

    flags: tuple[str, ...] = ()

    def setUp(self) -> None:
        super().setUp()
        self.server = self.enterContext(Server(*self.flags))

    def accept(self, reply: Reply) -> Reply:
        self.assertEqual(reply.status, 200, reply.text)
        return reply

    def ask(self, command: str, select: str, *flags: Any, start: Any = 1, end: Any = "now") -> Any:
        return self.document(command, "--server", self.server.url, "--select", select,
                             "--from", str(start), "--to", str(end), *flags)

    def total(self, select: str, *flags: Any, **times: Any) -> Any:
        return self.ask("top", select, *flags, **times)["total"]

    def series(self) -> list[dict[str, str]]:
        found = self.accept(self.server.get("/api/v1/series", from_=1, to=2 ** 32 - 1)).json()
        return [series["labels"] for series in found["series"]]

    def agree(self, path: Path, select: str, *flags: Any) -> None:
        """Expects `top` to give the same from the server as from the file."""
        expected = figures(self.document("top", path, *flags))
        self.assertGreater(expected[2], 0)
        self.assertEqual(figures(self.ask("top", select, *flags)), expected)
