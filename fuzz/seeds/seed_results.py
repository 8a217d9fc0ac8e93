"""What corecast saves for a later run, and what valgrind counts."""

import json
import shutil
import subprocess
from pathlib import Path

from harness import BINARY, RECORDING, ROOT, SPANS

MATMUL = ROOT / "examples/matmul"
TOOLS = {"cachegrind": ["--cache-sim=yes"],
         "callgrind": ["--dump-instr=yes", "--compress-strings=no", "--compress-pos=no"]}


def save(*words: object) -> bytes:
    """Without its spaces, which would take most of the mutations. Empty if it can't run here."""
    result = subprocess.run([BINARY, *map(str, words)], capture_output=True)
    if result.returncode != 0:
        return b""
    return json.dumps(json.loads(result.stdout), separators=(",", ":")).encode()


def count(tool: str, program: Path) -> bytes:
    """The first and last lines."""
    out = program.with_suffix(f".{tool}")
    subprocess.run(["valgrind", f"--tool={tool}", f"--{tool}-out-file={out}", *TOOLS[tool],
                    program], capture_output=True, check=True)
    lines = out.read_bytes().splitlines(keepends=True)
    return b"".join(lines[:60] + lines[-10:])


def collect(folder: Path) -> dict[str, list[bytes]]:
    folder.mkdir()
    program, machine = folder / "matmul", folder / "machine.json"
    subprocess.run(["cc", "-O1", "-g", "-DN=72", MATMUL / "main.c", MATMUL / "textbook.c", "-o",
                    program], check=True)
    machine.write_bytes(save("machine", "--quick", "--json"))
    saved = [machine.read_bytes(),
             save("forecast", RECORDING, "--spans", SPANS, "--cores", 1, "--json"),
             save("expect", MATMUL / "textbook.c", "-D", "N=72", "--machine", machine, "--json",
                  "--", program)]
    counts = [count(tool, program) for tool in TOOLS if shutil.which("valgrind")]
    return {"saved-result": saved, "valgrind": counts}
