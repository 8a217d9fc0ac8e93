"""What a process shows of itself: small programs, and its files in /proc and /tmp."""

import json
import struct
import subprocess
import sys
from pathlib import Path

PROGRAM = r"""
void elsewhere(int);
__attribute__((section(".data"))) char dotnet[] = "@(#)Version 8.0.1124.51707";
const char java[] = " JRE (17.0.9+9)";
static inline __attribute__((always_inline)) void inner(int n) { elsewhere(n); elsewhere(-n); }
#define FUNCTION(name) int name(int n) { char room[n]; inner(n); inner(room[0]); return n; }
FUNCTION(plain) FUNCTION(_ZN4shop6BasketIlE5totalEi) FUNCTION(_RNvCs15kBYyAo9fc_7mycrate7example)
"""
GO_SECTIONS = """
__asm__(".section .gopclntab, \\"a\\"; .balign 8; table: .incbin \\"table\\"");
__asm__(".section .noptrdata, \\"aw\\"; .balign 8; .quad table, table + 72; .fill 20, 8, 0;"
        ".quad 0; .fill 17, 8, 0; .quad table");
__asm__(".section .go.buildinfo, \\"aw\\"; .incbin \\"information\\"; .text");
"""
VARIANTS = (("-g",), ("-gdwarf-4", "-gz", "-fno-asynchronous-unwind-tables"), ("-s",),
            ("-s", "-DGO"))

CONTAINER = "0123456789abcdef" * 4
POD = "7e44ee88_1e65_4a16_8cdf_9a90c819180e"
CGROUPS = ("0::/shop\n", "0::/system.slice/shop@1.service/workers\n", "0::/run-r1f.scope\n",
           f"4:cpu,cpuacct:/docker/{CONTAINER}\n1:name=systemd:/\n",
           f"0::/kubepods-pod{POD}.slice/cri-containerd-{CONTAINER}.scope\n")
MAP = ("100 10 JS:~price /my app/shop.js:12:15\n300 10 JS:^ node:internal/timers:5:1\n"
       "0x400 10 float64 [app] P::Hot(int32)[OptimizedTier1]\nf8 10 int[] Shop.hot(int)\n")
ENVIRONMENTS = (
    "HOSTNAME=shop-7d9f8c6b5d-x9k2l\0GODEBUG=a=1,containermaxprocs=0\0DOTNET_gcServer=1\0",
    "OTEL_SERVICE_NAME=shop\0OTEL_RESOURCE_ATTRIBUTES=service.version=1%2E2,service.name=a\0"
    "JAVA_TOOL_OPTIONS=-XX:ParallelGCThreads=2\0")
OTHERS = (
    "java\0-XX:ActiveProcessorCount=2\0shop.dll\0",
    "1000-2000 r-xp 00000000 fe:01 131 /app/shop.dll\n",
    "Name:\tsh\\nop\nState:\tS\nTgid:\t7\nPPid:\t1\nUid:\t1\t2\t3\t4\nNSpid:\t7\t1\n",
    "7 (sh) op) S " + " ".join(str(column) for column in range(4, 30)),
    "50000 100000\n",
    "usage_usec 5\nnr_periods 2\nnr_throttled 1\nthrottled_usec 3\n",
    json.dumps({"Name": "/shop", "Config": {"Image": "registry:5000/shop:1.2@sha256:ab",
                                            "Labels": {"com.docker.compose.service": "web"}}}),
)


def go_table() -> bytes:
    """One function that covers the whole program, and starts with an inlined call."""
    names = b"main.main\0main.inner\0".ljust(24, b"\0")
    units = struct.pack("<I", 0)
    files = b"main.go\0"
    values = b"\0" + b"\2\xff\x7f\0" + b"\2\x80\x10\1\xff\x7f\0"
    calls = struct.pack("<4I", 0, 10, 0x3000, 1)
    starts = [72]
    for part in (names, units, files, values + calls):
        starts.append(starts[-1] + len(part))
    header = struct.pack("<I2x2B8Q", 0xfffffff1, 1, 8, 1, 1, 0, *starts)
    index = struct.pack("<3I", 0, 12, 0x3fff)
    record = struct.pack("<10I4B", 0, 0, 0, 0, 1, 1, 1, 3, 0, 1, 0, 0, 0, 4)
    arrays = struct.pack("<7I", 0, 0, 5, 0, 0, 0, starts[-1] - len(calls))
    return header + names + units + files + values + calls + index + record + arrays


def programs(folder: Path) -> list[bytes]:
    folder.mkdir()
    modules = b"\ndep\tgo.uber.org/automaxprocs\t\nbuild\tDefaultGODEBUG=containermaxprocs=0\n"
    (folder / "information").write_bytes(b"\xff Go buildinf:\x08\x02".ljust(32, b"\0")
                                         + b"\x08go1.25.1" + bytes([len(modules)]) + modules)
    (folder / "table").write_bytes(go_table())
    (folder / "seed.c").write_text(f"{PROGRAM}#ifdef GO{GO_SECTIONS}#endif\n")
    seeds = []
    for flags in VARIANTS:
        command = ["cc", "-O1", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code",
                   "-Wl,-z,norelro", *flags, "seed.c", "-o", "seed"]
        if subprocess.run(command, cwd=folder).returncode == 0:
            seeds.append((folder / "seed").read_bytes())
        else:
            print(f"No seed from '{' '.join(command)}'.", file=sys.stderr)
    return seeds


def collect(folder: Path) -> dict[str, list[bytes]]:
    return {"binary": programs(folder),
            "process": ["\f".join((MAP, cgroup, environment, *OTHERS)).encode()
                        for cgroup in CGROUPS for environment in ENVIRONMENTS]}
