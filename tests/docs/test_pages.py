"""Runs every Python and shell block of the README and the manual, each page from top to bottom."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import eloforge

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*).*?\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# `console` is for commands that cannot run inside the tests, such as the one that starts them.
NOT_RUN = {"console", "text", "csv", "json", "toml", "rust"}


def run_page(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        line = text.count("\n", 0, block.start(3))
        if language == "python":
            # The padding makes a traceback cite the page's own lines.
            exec(compile("\n" * line + code, str(page), "exec"), namespace)
        elif language == "sh":
            subprocess.run([shutil.which("bash"), "-eu", "-c", code], check=True, timeout=300)
        else:
            assert language in NOT_RUN, f"{page.name}:{line}: mark it python, sh or {NOT_RUN}"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_runs(page):
    run_page(page)


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("```python\n1 / 0\n```", ZeroDivisionError),
        ("- In a list:\n\n    ```python\n    1 / 0\n    ```", ZeroDivisionError),
        ("```sh\nfalse\ntrue\n```", subprocess.CalledProcessError),
        ("```py\npass\n```", AssertionError),
    ],
)
def test_a_broken_block_fails_its_page(tmp_path, block, error):
    page = tmp_path / "page.md"
    page.write_text(f"# A page\n\n```text\nfine\n```\n\n{block}\n")
    with pytest.raises(error):
        run_page(page)


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^::: eloforge\.(\w+)$", page, re.M)) == {*eloforge.__all__, "sklearn"}
