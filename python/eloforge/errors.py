"""The errors that eloforge raises, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any

# What each extra of pyproject.toml installs.
_EXTRAS = {
    "dask": '"dask[distributed]"',
    "excel": "python-calamine",
    "plot": "matplotlib",
    "sklearn": "scikit-learn",
}


class InputError(ValueError):
    """The data cannot be rated. The message names the row, the column and the cause."""


class DivergedError(ArithmeticError):
    """A row's gap, ratings and weights passed 250 scales, as the root of their sum of squares."""


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence with the known names nearest to a misspelt one, or the first few of them."""
    names = {str(each).casefold(): str(each) for each in known}
    if near := get_close_matches(str(name).casefold(), names, n=3):
        return f"Did you mean {' or '.join(repr(names[each]) for each in near)}?"
    return f"There are: {some(map(repr, names.values()), most=12)}." if names else "There are none."


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many were left out."""
    listed = list(items)
    shown = ", ".join(map(str, listed[:most]))
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def require(module: str, *, extra: str) -> Any:
    """Imports a module that one of the package's extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        message = f"this needs the {extra} extra: pip install {_EXTRAS[extra]}"
        raise ImportError(message) from error
