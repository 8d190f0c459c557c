"""Builds the wheel, installs it in .venv, and runs the Rust and the Python tests.

Any arguments go to pytest. The wheel is left in target/tested.
"""

import shutil
import sys

from environment import ROOT, Environment, run

WHEELS = ROOT / "target" / "tested"


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("eloforge needs Python 3.11 or later")
    if not shutil.which("cargo"):
        sys.exit("building eloforge needs Rust: see https://rustup.rs")
    venv = Environment(ROOT / ".venv", cwd=ROOT)
    venv.install("maturin>=1.9,<2")
    shutil.rmtree(WHEELS, ignore_errors=True)
    venv.run("maturin", "build", "--release", "--locked", "-i", sys.executable, "--out", WHEELS)
    (wheel,) = WHEELS.glob("*.whl")
    # pip would keep an earlier build that has the same version.
    venv.install("--force-reinstall", "--no-deps", wheel)
    venv.install(f"{wheel}[test]")
    run("cargo", "test", "--locked")
    venv.run("python", "-m", "pytest", *sys.argv[1:])


if __name__ == "__main__":
    main()
