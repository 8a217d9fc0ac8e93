"""What the scripts tell a user who lacks packages, and the rights to install them."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
NOBODY = 65534


@unittest.skipUnless(shutil.which("dpkg-query"), "needs Debian")
class WithoutSudo(unittest.TestCase):
    def packages_asked_for(self, script: str) -> list[str]:
        """Runs the script where only a few basic programs can be found, and sudo isn't one."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            folder.chmod(0o755)
            shutil.copytree(SCRIPTS, folder / "scripts")
            for program in "bash", "dirname", "dpkg-query", "sort":
                (folder / program).symlink_to(shutil.which(program))
            result = subprocess.run([folder / "scripts" / script], env={"PATH": name}, text=True,
                                    user=NOBODY if os.geteuid() == 0 else None,
                                    capture_output=True)
        self.assertEqual(result.returncode, 1, result.stderr)
        cause, command = result.stderr.splitlines()
        self.assertIn("only root can install them", cause)
        return command.split("--no-install-recommends")[1].split()

    def test_the_demo_asks_for_everything_at_once(self):
        self.assertLessEqual({"nodejs", "npm"}, set(self.packages_asked_for("demo")))

    def test_the_tests_ask_for_every_stages_packages_once_each(self):
        packages = self.packages_asked_for("test")
        self.assertLessEqual({"npm", "chromium", "golang-go"}, set(packages))
        self.assertEqual(len(packages), len(set(packages)))
