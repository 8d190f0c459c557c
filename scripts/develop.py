"""Builds the Rust without optimisation into the checkout, and runs Python tests on it.

Any arguments go to pytest.
"""

import sys

from environment import ROOT, Environment

if __name__ == "__main__":
    # Not .venv, which keeps the release build that benchmarks need.
    venv = Environment(ROOT / "target" / "develop", cwd=ROOT)
    first = not (venv.bin / "pytest").exists()
    if first:
        venv.install("maturin>=1.9,<2")
    quick = ["--no-build-isolation", "--config-settings=build-args=--profile=dev"]
    venv.install(*quick, *(["-e", ".[test]"] if first else ["--no-deps", "-e", "."]))
    venv.run("python", "-m", "pytest", *sys.argv[1:])
