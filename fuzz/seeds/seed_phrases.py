"""Short texts: the strings in the tests of each parser."""

import ast
import re
import shutil
import subprocess

from harness import ROOT

TESTS = {
    "selector": ["store/selector_test.c"],
    "goal": ["forecast/advice_test.c"],
    "time": ["base/calendar_test.c"],
    "unit": ["base/units_test.c", "runtime/plan_test.c"],
    "rust-symbol": ["symbols/demangle_test.c"],
    "runtime-config": ["runtime/rules_test.c", "e2e/test_runtime_explain.py",
                       "e2e/test_runtime_rules.py"],
    "topology": ["e2e/test_runtime_plan.py"],
}
C_STRING = r'"((?:[^"\\\n]|\\.)*)"'


def strings_of_c(source: str) -> list[bytes]:
    runs = re.finditer(rf"(?:{C_STRING}\s*)+", source)
    return [b"".join(piece.encode().decode("unicode_escape").encode("latin-1", "replace")
                     for piece in re.findall(C_STRING, run[0])) for run in runs]


def strings_of_python(source: str) -> list[bytes]:
    return [node.value.encode(errors="replace") for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def collect() -> dict[str, list[bytes]]:
    seeds: dict[str, list[bytes]] = {target: [] for target in TESTS}
    for target, names in TESTS.items():
        for name in names:
            source = (ROOT / "tests" / name).read_text(encoding="utf-8")
            seeds[target] += (strings_of_c if name.endswith(".c") else strings_of_python)(source)
    flags = [seed for seed in seeds["runtime-config"] if seed.startswith(b"-")]
    seeds["runtime-config"] += [program + flag for flag in flags
                                for program in (b"java ", b"node ")]
    if shutil.which("lstopo-no-graphics"):
        seeds["topology"].append(subprocess.check_output(
            ["lstopo-no-graphics", "--input", "numa:2 core:1 pu:2", "--of", "xml"]))
    return seeds
