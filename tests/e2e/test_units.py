"""The agent, with only the capabilities that its systemd unit grants, on another user's service."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from cgroups import Subtree
from harness import BINARY, ROOT, Case, run
from serving import Server, wait_until

UNIT = (ROOT / "packaging/systemd/corecast-agent.service.in").read_text()
GRANTED = re.findall(r"CAP_(\w+)", re.findall("(?m)^AmbientCapabilities=.*", UNIT)[0])
AGENT_USER, SERVICE_USER = 61001, 61002
LOAD = BINARY.parent / "examples/shop-load"


class RightsTest(Case):
    def setUp(self) -> None:
        super().setUp()
        if os.geteuid() != 0 or not Path("/sys/kernel/tracing/events").exists():
            self.skipTest("it takes root, and a mounted tracefs")
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
            self.skipTest("kernel.perf_event_paranoid is above 2")
        try:
            self.tree = Subtree()
        except OSError as error:
            self.skipTest(f"can't make a cgroup: {error}")
        self.addCleanup(self.tree.close)
        self.folder.chmod(0o755)

    def start_shop(self) -> str:
        """Its file is then deleted, as by an upgrade. Run by the loader, it isn't /proc/PID/exe."""
        shop = Path(shutil.copy(BINARY.parent / "examples/shop", self.folder))
        loader = re.findall(r"/\S+/ld-linux\S+", Path("/proc/self/maps").read_text())[0]
        process = self.tree.start(
            "web.service", ["setpriv", f"--reuid={SERVICE_USER}", f"--regid={SERVICE_USER}",
                            "--clear-groups", loader, shop],
            {"OTEL_SERVICE_NAME": "shop", "ASAN_OPTIONS": "detect_leaks=0"}, stdout=subprocess.PIPE)
        assert process.stdout
        port = process.stdout.readline().decode().strip()
        shop.unlink()
        return port

    def start_agent(self, url: str, capabilities: list[str]) -> "subprocess.Popen[bytes]":
        state = self.folder / "state"
        state.mkdir()
        os.chown(state, AGENT_USER, AGENT_USER)
        only = ",+".join(["-all", *capabilities]).lower()
        with (self.folder / "log").open("wb") as log:
            agent = subprocess.Popen(
                ["setpriv", f"--reuid={AGENT_USER}", f"--regid={AGENT_USER}", "--clear-groups",
                 "--no-new-privs", f"--bounding-set={only}", f"--inh-caps={only}",
                 f"--ambient-caps={only}", shutil.copy(BINARY, self.folder), "agent", "--server",
                 url, "--cgroup-root", self.tree.name, "--piece", "500ms", "-F", "999", "--budget",
                 "50%"], env=os.environ | {"STATE_DIRECTORY": str(state)}, stderr=log)
        self.addCleanup(agent.wait)
        self.addCleanup(agent.kill)
        wait_until(lambda: "started:" in self.log() or agent.poll() is not None)
        return agent

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def what_is_lost(self, capabilities: list[str]) -> set[str]:
        port = self.start_shop()
        with Server(embedded=True) as server:
            agent = self.start_agent(server.url, capabilities)
            if agent.poll() is not None:
                return {"everything"}
            subprocess.run([LOAD, "--port", port, "--seconds", "2"], check=True,
                           capture_output=True, timeout=60)
            agent.terminate()
            self.assertEqual(agent.wait(30), 0, self.log())
            names = {row["name"] for row in
                     self.document("top", "--server", server.url)["functions"]}
            named = run("top", "--server", server.url, "--select", '{service_name="shop"}')
        kernel = set(Path("/proc/kallsyms").read_text().split())
        found = {"the service's name": named.returncode == 0,
                 "its functions": "work_compute" in names,
                 "the kernel's functions": any("syscall" in name for name in names & kernel),
                 "wake-ups": "Wake-ups are not recorded" not in self.log()}
        return {what for what, is_there in found.items() if not is_there}

    def test_the_units_capabilities_are_enough(self) -> None:
        self.assertEqual(self.what_is_lost(GRANTED), set(), self.log())

    def test_without_leave_to_read_much_is_lost(self) -> None:
        self.assertEqual(self.what_is_lost([name for name in GRANTED if name != "DAC_READ_SEARCH"]),
                         {"the service's name", "its functions", "wake-ups"}, self.log())
