"""A virtual environment that scripts install into and run commands in."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class Environment:
    def __init__(self, folder: Path, *, cwd: Path) -> None:
        self.cwd, self.bin = cwd, folder / ("Scripts" if os.name == "nt" else "bin")
        if not (folder / "pyvenv.cfg").exists():
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")

    def run(self, program: str, *arguments: str | Path) -> None:
        """Runs one of the environment's programs."""
        run(self.bin / program, *arguments, cwd=self.cwd)

    def install(self, *arguments: str | Path) -> None:
        self.run("python", "-m", "pip", "install", "--quiet", "--no-compile", *arguments)


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    """Shows a command and runs it. If it fails, the script ends with its status."""
    print("+", *command, flush=True)
    # A PYTHONPATH could put the checkout in front of what was installed.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if status := subprocess.run(command, cwd=cwd, env=variables, check=False).returncode:
        sys.exit(status)
