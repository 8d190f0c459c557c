"""Tables of parameter sets to sweep."""

import math
from collections.abc import Iterable, Mapping, Set, Sized, ValuesView
from itertools import islice
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Floats
from eloforge.data import results
from eloforge.data.column import Column
from eloforge.data.source import as_source
from eloforge.tables import table_of


def sample(
    ranges: Mapping[str, tuple[float, float] | tuple[float, float, str]],
    *,
    n: int,
    seed: int = 0,
    method: Literal["uniform", "log-uniform", "sobol"] = "uniform",
) -> pa.Table:
    """`n` random parameter sets.

    Args:
        ranges: For each dotted name, `(low, high)`, or `(low, high, "log")` to be uniform in the
            logarithm.
        n: How many sets.
        seed: The same seed gives the same sets.
        method: `"sobol"` spreads the sets more evenly than chance does. `"log-uniform"` makes every
            range logarithmic.

    Examples:
        >>> sample({"k_factor.a": (10, 500, "log"), "k_factor.c": (0, 1)}, n=100).shape
        (100, 2)
    """
    if method not in ("uniform", "log-uniform", "sobol"):
        raise ValueError(f'method is {method!r}, expected "uniform", "log-uniform" or "sobol"')
    if not isinstance(n, Integral):
        raise TypeError(f"n is {n!r}, expected a whole number")
    check_size(n, len(ranges))
    draws = _sobol(len(ranges), n, seed) if method == "sobol" else _random(len(ranges), n, seed)
    columns = {}
    for (name, given), shares in zip(ranges.items(), draws.T, strict=True):
        low, high, logarithmic = _range(name, given, method == "log-uniform")
        values = low * (high / low) ** shares if logarithmic else low + (high - low) * shares
        columns[name] = values.clip(low, high)
    return table_of(columns)


def grid(values: Mapping[str, Iterable[float]]) -> pa.Table:
    """Every combination of these values. The last name varies fastest.

    Examples:
        >>> grid({"k_factor": [10, 20], "temperature": [1.0, 1.1, 1.2]}).shape
        (6, 2)
    """
    axes = {name: _bounded(name, axis) for name, axis in values.items()}
    sets = math.prod(map(length_of, axes.values()))
    check_size(sets, len(axes))
    columns, repeats = {}, sets
    for name, axis in axes.items():
        numbers = results.finite(Column.of(as_source(None), name, axis))
        repeats //= len(numbers)
        columns[name] = np.resize(numbers.repeat(repeats), sets)
    return table_of(columns)


def length_of(values: Any) -> int:
    """`len`, for a range too long for it as well. A lone value counts as one."""
    if isinstance(values, range):
        return (values[-1] - values[0]) // values.step + 1 if values else 0
    return len(values) if isinstance(values, Sized) and getattr(values, "ndim", 1) != 0 else 1


def check_size(sets: int, parameters: int) -> None:
    if sets < 1 or parameters < 1:
        raise ValueError("expected at least one parameter, and at least one set of values")
    limits.check(sets, limits.SETS, "parameter sets", "Use eloforge.sample or eloforge.tune.")
    limits.check(sets * parameters, limits.PARAMETER_VALUES, "parameter values")


def _bounded(name: str, axis: Iterable[float]) -> Any:
    """An axis with a length. An endless one is cut off just past the limit."""
    if isinstance(axis, str) or not isinstance(axis, Iterable):
        raise TypeError(f"{name}: got {axis!r}, expected a list of values")
    if isinstance(axis, Sized):
        return list(axis) if isinstance(axis, Set | ValuesView) else axis
    return np.fromiter(islice(axis, limits.SETS + 1), np.float64)


def _range(name: str, given: Any, logarithmic: bool) -> tuple[float, float, bool]:
    try:
        low, high, *options = given
        sound = options in ([], ["log"]) and 0 <= high - low < math.inf
    except (TypeError, ValueError):
        sound = False
    if not sound:
        raise ValueError(
            f'{name}: got {given!r}, expected (low, high) or (low, high, "log"), '
            "finite and in order"
        )
    if (logarithmic or options) and low <= 0:
        raise ValueError(f"{name}: a logarithmic range must start above 0")
    return low, high, logarithmic or bool(options)


def _random(parameters: int, n: int, seed: int) -> Floats:
    return np.random.default_rng(seed).random((n, parameters))


def _sobol(parameters: int, n: int, seed: int) -> Floats:
    from scipy.stats import qmc

    return qmc.Sobol(parameters, seed=seed).random_base2(math.ceil(math.log2(n)))[:n]
