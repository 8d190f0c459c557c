"""The rules between packages that import-linter cannot see. Its own are in pyproject.toml."""

import ast
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import eloforge

ROOT = Path(eloforge.__file__).parent
NAMED_TUPLE = {"_replace", "_asdict", "_fields", "_make"}
# The standard library's executors have no public name for it.
FOREIGN = {"_max_workers"}


@pytest.fixture(scope="module")
def modules():
    paths = [*ROOT.rglob("*.py"), ROOT / "_core.pyi"]
    return {path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8")) for path in paths}


def package_of(path):
    """The compiled engine's methods belong to its one driver."""
    return "engine" if path.stem == "_core" else path.parts[0].removesuffix(".py")


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name != "_core"


def is_ours(node):
    if isinstance(node, ast.ImportFrom):
        return node.level or node.module.partition(".")[0] == "eloforge"
    return isinstance(node, ast.Import) and any(n.name.startswith("eloforge") for n in node.names)


def nodes(modules):
    return ((path, node) for path, tree in modules.items() for node in ast.walk(tree))


def test_our_modules_are_imported_at_the_top(modules):
    hidden = [
        f"{path}:{node.lineno}"
        for path, node in nodes(modules)
        if is_ours(node) and node not in modules[path].body
    ]
    assert hidden == []


def test_no_package_uses_the_private_names_of_another(modules):
    own = defaultdict(lambda: NAMED_TUPLE | FOREIGN)
    for path, node in nodes(modules):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            own[package_of(path)].add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            own[package_of(path)].add(node.id)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            own[package_of(path)].add(node.attr)
    uses = []
    for path, node in nodes(modules):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "super()":
            names = [node.attr]
        else:
            names = [each.name for each in node.names] if is_ours(node) else []
        foreign = set(filter(is_private, names)) - own[package_of(path)]
        uses += [f"{path}:{node.lineno} {name}" for name in foreign]
    assert uses == []


def test_only_the_engine_package_drives_the_engine(modules):
    drivers = {
        package_of(path)
        for path, node in nodes(modules)
        if isinstance(node, ast.Attribute) and ast.unparse(node) in ("_core.Engine", "_core.Wave")
    }
    assert drivers == {"engine"}


def test_a_model_is_imported_without_the_heavy_libraries():
    program = "import sys; from eloforge import Elo, Matches; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"polars", "pyarrow.compute", "pandas", "scipy", "duckdb", "eloforge.files"} & set(
        loaded
    )
