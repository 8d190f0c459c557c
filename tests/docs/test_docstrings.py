import doctest
import importlib
import pkgutil

import pytest

import eloforge

MODULES = [
    module.name
    for module in pkgutil.walk_packages(eloforge.__path__, "eloforge.")
    if not module.name.endswith("__main__")
]


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(module, optionflags=flags, verbose=False).failed == 0


@pytest.mark.parametrize("name", eloforge.__all__)
def test_every_public_name_loads_and_has_a_docstring(name):
    assert getattr(eloforge, name).__doc__
