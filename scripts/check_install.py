"""Installs a wheel, an sdist or a git+ address in a clean environment, and tries it there."""

import argparse
import tempfile
import tomllib
from pathlib import Path

from environment import ROOT, Environment

# The tests that lean hardest on the libraries that have a declared floor.
TESTS_WITH_OLDEST = [
    "tests/docs/test_docstrings.py",
    "tests/engine/test_data_rules.py",
    "tests/engine/test_known_values.py",
    "tests/files",
    "tests/live/test_saving.py",
    "tests/live/test_scan.py",
    "tests/plot",
    "tests/stack",
]
TEST_TOOLS = ["pytest", "hypothesis", "polars", "xlsxwriter", "pandas<3"]
# elo-grad needs an old narwhals, which only an old scikit-learn can stand beside.
ELO_GRAD = ["elo-grad==0.5.1", "narwhals<2"]


def floors(*extras: str) -> list[str]:
    """The oldest declared version of each requirement of the base install, or of some extras."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lists = [project["optional-dependencies"][extra] for extra in extras]
    return [
        each.replace(">=", "==") for group in lists or [project["dependencies"]] for each in group
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package")
    parser.add_argument(
        "--oldest",
        action="store_true",
        help="use the oldest declared dependencies, and run some of the tests with them",
    )
    args = parser.parse_args()
    package = Path(args.package).resolve() if Path(args.package).exists() else args.package

    with tempfile.TemporaryDirectory() as folder:
        venv = Environment(Path(folder) / "venv", cwd=Path(folder))
        venv.install(package, *(floors() if args.oldest else []))
        venv.run("eloforge", "demo")
        venv.run("python", "-I", ROOT / "scripts" / "base_install.py")
        if args.oldest:
            venv.install(*floors(), *floors("excel", "plot", "sklearn"), *TEST_TOOLS, *ELO_GRAD)
            venv.run("python", "-m", "pytest", "-q", *(ROOT / each for each in TESTS_WITH_OLDEST))


if __name__ == "__main__":
    main()
