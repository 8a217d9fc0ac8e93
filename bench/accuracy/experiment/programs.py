"""Builds and starts the services."""
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from .cases import Case
from .cgroup import Cgroup

SERVICES = Path(__file__).resolve().parents[1] / "services"
CLIENTS = Path(__file__).resolve().parents[1] / "clients"
EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
JAVA_OPTIONS = ["-Xms1g", "-Xmx1g", "-Xmn160m", "-XX:+AlwaysPreTouch", "-XX:SurvivorRatio=2",
                "-XX:+PreserveFramePointer"]
JAVA_COLLECTORS: dict[str, list[str]] = {
    "java": ["-XX:+UseParallelGC", "-XX:-UseAdaptiveSizePolicy"],
    "java-defaults": [],
}


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


@cache
def build_generator(runtime: str, folder: Path) -> Path:
    """Builds the examples, and returns a load generator that speaks the service's protocol."""
    _run("cmake", "-S", EXAMPLES, "-B", folder)
    _run("cmake", "--build", folder, "--parallel")
    client = CLIENTS / f"{runtime}.c"
    if not client.exists():
        return folder / "shop-load"
    generator = folder / runtime / "shop-load"
    generator.parent.mkdir(exist_ok=True)
    shared = (path for path in EXAMPLES.glob("load/*.c") if path.name != "connection.c")
    _run("cc", "-O1", "-D_GNU_SOURCE", "-o", generator, client, CLIENTS / "wire.c", *shared, "-lm")
    return generator


def _build_dotnet(folder: Path) -> list[str]:
    """With no package source, the build needs no network."""
    (folder / "nuget.config").write_text(
        "<configuration><packageSources><clear/></packageSources></configuration>")
    _run("dotnet", "build", shutil.copy(SERVICES / "Shop.csproj", folder), "-c", "Release",
         "-o", folder / "out", "--disable-build-servers", f"-p:Services={SERVICES}")
    return ["dotnet", str(folder / "out/Shop.dll")]


def _require_go(minor: int) -> None:
    tags = subprocess.check_output(["go", "list", "-f", "{{context.ReleaseTags}}", "runtime"],
                                   text=True)
    if f"go1.{minor}" not in tags:
        raise OSError(f"{shutil.which('go')} is older than Go 1.{minor}, so its GOMAXPROCS ignores "
                      "a quota. Put a newer one first on PATH")


@cache
def build_service(runtime: str, folder: Path) -> list[str]:
    """Builds the runtime's service, and returns its command."""
    if runtime == "dotnet":
        os.environ.update(DOTNET_CLI_TELEMETRY_OPTOUT="1", DOTNET_NOLOGO="1",
                          DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
        (folder / runtime).mkdir(exist_ok=True)
        return _build_dotnet(folder / runtime)
    if runtime in JAVA_COLLECTORS:
        _run("javac", "-d", folder, SERVICES / "Shop.java")
        return ["java", *JAVA_COLLECTORS[runtime], *JAVA_OPTIONS, "-cp", str(folder), "Shop"]
    if runtime == "go-1.25":
        _require_go(25)
        return build_service("go", folder)
    if runtime == "go":
        os.environ["CGO_ENABLED"] = "0"
        _run("go", "build", "-trimpath", "-o", folder / "shop-go", SERVICES / "shop.go")
    return {
        "c": [str(folder / "shop")],
        "go": [str(folder / "shop-go")],
        "node": ["node", str(SERVICES / "shop.js")],
        "python": [sys.executable, str(SERVICES / "shop.py")],
    }[runtime]


@contextmanager
def running(command: list[str], case: Case, cgroup: Cgroup) -> Iterator[int]:
    """Runs a service in the group, and gives the port that it prints once it listens."""
    with subprocess.Popen(command + case.arguments.split(), stdout=subprocess.PIPE,
                          preexec_fn=cgroup.join) as process:
        try:
            port = process.stdout.readline() if process.stdout else b""
            if not port:
                raise ChildProcessError(f"{command[0]} ended before it listened")
            yield int(port)
        finally:
            process.kill()
