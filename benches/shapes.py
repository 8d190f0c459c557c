"""Histories of awkward shapes, and the kinds of table in which users hold them."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from harness import random_pairs

REGRESSORS = 50


def league(rows: int, entities: int = 10_000, name: Callable = "player {}".format) -> pa.Table:
    """Every column that some part of a model reads. The rows span at most 20 years."""
    random, entities = np.random.default_rng(0), min(entities, rows // 2)
    a, b, won = random_pairs(rows, entities)
    partner_a, partner_b, _ = random_pairs(rows, entities, seed=1)
    ids = pa.array([name(index) for index in range(2 * entities)])
    sides = {"a": a, "b": b, "partner_a": entities + partner_a, "partner_b": entities + partner_b}
    day = np.arange(rows) // max(30, rows // 7_300) if rows > 1_000 else np.arange(rows)
    return pa.table(
        {name: ids.take(codes) for name, codes in sides.items()}
        | {"won": won, "day": day, "season": day // 365}
        | {"goals_a": random.poisson(0.8 + 1.2 * won), "goals_b": random.poisson(2 - 1.2 * won)}
        | {"surface": random.integers(3, size=rows), "home": random.integers(2, size=rows)}
    )


def with_column(table: pa.Table, name: str, values: object) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, pa.array(values))


def scattered(index: int) -> int:
    return index * 0x9E3779B97F4A7C15 % 2**63


def one_in_half(rows: int) -> pa.Table:
    table = league(rows, name=int)
    return with_column(table, "a", np.where(np.arange(rows) % 2, table["a"], -1))


def small_chunks(rows: int) -> pa.Table:
    return pa.Table.from_batches(league(rows).to_batches(max_chunksize=max(rows // 5_000, 10)))


def shuffled(rows: int) -> pa.Table:
    return league(rows).take(np.random.default_rng(0).permutation(rows))


def many_regressors(rows: int) -> pa.Table:
    table, random = league(rows), np.random.default_rng(0)
    for index in range(REGRESSORS):
        table = table.append_column(f"x{index}", pa.array(random.normal(size=rows)))
    return table


SHAPES: dict[str, Callable[[int], pa.Table]] = {
    "usual": league,
    "2 entities": lambda rows: league(rows, 2),
    "30 entities": lambda rows: league(rows, 30),
    "an entity for 2 rows": lambda rows: league(rows, rows // 2),
    "one in half the rows": one_in_half,
    "sparse 64-bit ids": lambda rows: league(rows, name=scattered),
    "36-character ids": lambda rows: league(rows, name=lambda n: f"{scattered(n) ** 2:036x}"),
    "5,000 chunks": small_chunks,
    "shuffled": shuffled,
    "one period": lambda rows: with_column(league(rows), "day", np.zeros(rows, int)),
    "periods of 10": lambda rows: with_column(league(rows), "day", np.arange(rows) // 10),
    "50 regressors": many_regressors,
}


def as_numpy(table: pa.Table) -> dict[str, np.ndarray]:
    arrays = {name: np.asarray(table[name]) for name in table.column_names}
    return {name: x.astype(str) if x.dtype == object else x for name, x in arrays.items()}


def as_polars(table: pa.Table) -> object:
    import polars as pl

    return pl.from_arrow(table)


def as_pandas(table: pa.Table, ids: object) -> object:
    return table.to_pandas().astype({"a": ids, "b": ids})


WAYS: dict[str, Callable[[pa.Table], object]] = {
    "NumPy": as_numpy,
    "pyarrow": lambda table: table,
    "polars": as_polars,
    "pandas, object": lambda table: as_pandas(table, object),
    "pandas, categorical": lambda table: as_pandas(table, "category"),
}
