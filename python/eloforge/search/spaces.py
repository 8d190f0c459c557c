"""Tables of parameter sets to sweep."""

import math
from collections.abc import Iterable, Mapping, Sized
from typing import Literal

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Floats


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
    check_size(n, len(ranges))
    draws = _sobol(len(ranges), n, seed) if method == "sobol" else _random(len(ranges), n, seed)
    columns = {}
    for (name, (low, high, *options)), shares in zip(ranges.items(), draws.T, strict=True):
        logarithmic = options == ["log"] or method == "log-uniform"
        if options not in ([], ["log"]) or not -math.inf < low <= high < math.inf:
            raise ValueError(
                f'{name}: expected (low, high) or (low, high, "log"), finite and in order'
            )
        if logarithmic and low <= 0:
            raise ValueError(f"{name}: a logarithmic range must start above 0")
        values = low * (high / low) ** shares if logarithmic else low + (high - low) * shares
        columns[name] = values.clip(low, high)
    return pa.table(columns)


def grid(values: Mapping[str, Iterable[float]]) -> pa.Table:
    """Every combination of these values. The last name varies fastest.

    Examples:
        >>> grid({"k_factor": [10, 20], "temperature": [1.0, 1.1, 1.2]}).shape
        (6, 2)
    """
    axes = {name: axis if isinstance(axis, Sized) else list(axis) for name, axis in values.items()}
    check_size(math.prod(map(len, axes.values())), len(axes))
    mesh = np.meshgrid(*(np.asarray(axis, np.float64) for axis in axes.values()), indexing="ij")
    return pa.table({name: axis.reshape(-1) for name, axis in zip(axes, mesh, strict=True)})


def check_size(sets: int, parameters: int) -> None:
    if sets < 1 or parameters < 1:
        raise ValueError("expected at least one parameter, and at least one set of values")
    limits.check(sets, limits.SETS, "parameter sets", "Use eloforge.sample or eloforge.tune.")
    limits.check(sets * parameters, limits.PARAMETER_VALUES, "parameter values")


def _random(parameters: int, n: int, seed: int) -> Floats:
    return np.random.default_rng(seed).random((n, parameters))


def _sobol(parameters: int, n: int, seed: int) -> Floats:
    from scipy.stats import qmc

    return qmc.Sobol(parameters, seed=seed).random_base2(math.ceil(math.log2(n)))[:n]
