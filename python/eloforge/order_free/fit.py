"""`leaderboard`: Bradley-Terry by maximum likelihood, with intervals."""

import math
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from eloforge import _core, limits
from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.engine.spelling import warn_of_look_alikes
from eloforge.errors import InputError, some, suggest
from eloforge.model.elo import Elo
from eloforge.order_free.board import Leaderboard, plausible_ranks, ranked_in_groups
from eloforge.order_free.graph import Graph
from eloforge.order_free.intervals import Anchor, Errors, Uncertainty
from eloforge.order_free.pairings import Pairings
from eloforge.order_free.units import Units
from eloforge.parts.scale import to_points
from eloforge.parts.terms import Regressor, Values

__all__ = ["Leaderboard", "leaderboard"]

MOST_IN_SANDWICH = 5_000
MOST_RESAMPLES = 1_000_000
MOST_RESAMPLED_VALUES = 200_000_000


def leaderboard(
    matches: Matches,
    *,
    intervals: Literal["bootstrap", "sandwich"] | None = "bootstrap",
    resamples: int = 1000,
    level: float = 0.95,
    cluster: Any = None,
    regressors: Sequence[Regressor | Values] = (),
    position_bias: bool = False,
    anchor: Any = None,
    initial: float = 1500,
    scale: float = 400,
    seed: int = 0,
    threads: int | None = None,
) -> Leaderboard:
    """Rates things that do not change, whatever the order of the rows.

    It finds the ratings and weights under which the results are likeliest, with a draw as half a
    win. Ratings that would be infinite are kept finite and flagged. Groups that never met are
    ranked apart, with a warning.

    Args:
        matches: One entity a side. Times and periods play no part.
        intervals: `"bootstrap"`; `"sandwich"`, a formula, for up to 5,000 entities; or `None`.
        resamples: How many times the bootstrap reweights the rows and fits again.
        level: The share of intervals that should hold the truth.
        cluster: A column, or its values, such as the prompt or the voter. Rows that share a value
            count as one piece of evidence in the intervals.
        regressors: Each a `Regressor`, or its column or pair of columns. Penalties are per row,
            as in a replay. `k_factor` and `initial` play no part.
        position_bias: Whether to fit side a's advantage, as the weight `"position_bias"`.
        anchor: The entity that is rated `initial`. By default, the mean rating is.
        initial: The rating of the mean, or of the anchor.
        scale: The points in one power of ten in the odds.
        seed: Of the bootstrap.
        threads: For the bootstrap; by default, one for each core. It changes no result.

    Examples:
        >>> votes = Matches(winner=["Ann", "Ann", "Ann", "Bo"], loser=["Bo", "Bo", "Bo", "Ann"])
        >>> round(leaderboard(votes, anchor="Bo")["Ann"], 1)
        1690.8
    """
    _check_options(intervals, resamples, level, seed, threads)
    if isinstance(regressors, str | Regressor):
        raise TypeError(f"regressors is {regressors!r}, expected a list")
    parts = [each if isinstance(each, Regressor) else Regressor(each) for each in regressors]
    model = Elo(regressors=parts, initial=initial, scale=scale)
    pairings = Pairings.of(
        matches, model, position_bias=position_bias, with_places=intervals is not None
    )
    _check_size(pairings, intervals, resamples)
    _check_cluster(matches, cluster)
    warn_of_look_alikes(matches)

    ids = matches.entities
    graph = Graph.of(pairings, ids)
    origin = None if anchor is None else _anchor(anchor, ids, pairings, graph)
    flags, draws = graph.flags(pairings), graph.virtual_draws(pairings)
    draws.add_to(pairings.wins)
    estimate = pairings.solve()
    graph.centre(estimate)

    errors = None
    if intervals is not None and len(pairings.pairs):
        if cluster is None:
            units, seen, clusters = Units.of_rows(pairings), pairings.matches, None
        else:
            units = Units.of_clusters(pairings, matches, cluster)
            seen, clusters = units.seen(pairings), len(units.counts)
        units = units.joined(draws)
        doubt = Uncertainty(pairings, graph, estimate, units, seen, clusters, float(level), origin)
        if intervals == "sandwich":
            errors = doubt.sandwich()
        else:
            errors = doubt.bootstrap(int(resamples), int(seed), int(threads or _core.threads()))

    ratings, weights = _tables(model, ids, pairings, graph, flags, estimate, errors, origin)
    if "group" in ratings.column_names:
        _warn_of_groups(ratings)
    return Leaderboard(ratings, weights, intervals, level, scale)


def _check_options(intervals: Any, resamples: Any, level: Any, seed: Any, threads: Any) -> None:
    if intervals not in ("bootstrap", "sandwich", None):
        raise ValueError(f'intervals is {intervals!r}, expected "bootstrap", "sandwich" or None')
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level is {level!r}, expected a share between 0 and 1, such as 0.95")
    _check_whole("resamples", resamples, 2, MOST_RESAMPLES)
    # The lowest of n resamples stands for the quantile 1/(n + 1).
    least = math.ceil(round(2 / (1 - float(level)), 6)) - 1
    if intervals == "bootstrap" and resamples < least:
        raise ValueError(
            f"resamples is {resamples}, expected at least {least:,} for level={level}: with fewer, "
            'the intervals are too narrow. Raise it, or use intervals="sandwich".'
        )
    _check_whole("seed", seed, 0, 2**64 - 1)
    if threads is not None:
        _check_whole("threads", threads, 1, limits.THREADS)


def _check_whole(name: str, value: Any, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise ValueError(f"{name} is {value!r}, expected a whole number from {least} to {most:,}")


def _check_size(pairings: Pairings, intervals: str | None, resamples: int) -> None:
    if intervals == "sandwich":
        advice = 'Use intervals="bootstrap" or None, which need no square matrix.'
        limits.check(pairings.entities, MOST_IN_SANDWICH, "entities in a sandwich", advice)
    elif intervals == "bootstrap":
        values = int(resamples) * (pairings.entities + len(pairings.regressors))
        advice = "Lower resamples, or use intervals=None."
        limits.check(values, MOST_RESAMPLED_VALUES, "resampled ratings", advice)


def _check_cluster(matches: Matches, cluster: Any) -> None:
    if isinstance(cluster, str):
        # A misspelt name is an error even where no intervals read it.
        matches.column("cluster", cluster, numeric=False)
    elif isinstance(cluster, list | tuple) and len(cluster) != len(matches):
        raise InputError(
            f"cluster is a list of {len(cluster):,}, expected one column's name, or a value for "
            f"each of the {len(matches):,} matches"
        )


def _anchor(anchor: Any, ids: pa.Array, pairings: Pairings, graph: Graph) -> Anchor:
    codes = np.flatnonzero(pairings.matches)
    known = ids.take(codes).to_pylist()
    if anchor not in known:
        raise InputError(f"the anchor {anchor!r} has no rated match. {suggest(anchor, known)}")
    entity = int(codes[known.index(anchor)])
    return Anchor(entity, np.pad(graph.group == graph.group[entity], (0, len(pairings.regressors))))


def _tables(
    model: Elo,
    ids: pa.Array,
    pairings: Pairings,
    graph: Graph,
    flags: pa.Array | None,
    estimate: Floats,
    errors: Errors | None,
    anchor: Anchor | None,
) -> tuple[pa.Table, pa.Table]:
    """The ratings and the weights, in points."""
    first, rated = pairings.entities, pairings.matches > 0
    placed = estimate if anchor is None else estimate - anchor.moves * estimate[anchor.entity]
    offsets = np.full((3, len(estimate)), math.nan)
    offsets[0] = 0
    ranks: Sequence[Any] = [pa.nulls(first, pa.int64())] * 2
    if errors is not None:
        offsets[1:] = errors.anchored
        # Ranks come from the centred intervals, so that the choice of anchor cannot change them.
        lower, upper = (estimate + errors.centred)[:, :first]
        ratings = estimate[:first]
        ranks = plausible_ranks(np.fmin(lower, ratings), np.fmax(upper, ratings), graph.group)
    points = to_points(placed + offsets, model.scale)

    columns = {
        "entity": ids,
        **_with_bounds("rating", model.initial + points[:, :first]),
        "best_rank": ranks[0],
        "worst_rank": ranks[1],
        "matches": pairings.matches,
    }
    if graph.group[rated].any():
        columns["group"] = graph.group + 1
    if flags is not None:
        columns["flag"] = flags
    names = pa.array(pairings.regressors, pa.string())
    weights = pa.table(
        {"regressor": names, **_with_bounds("weight", points[:, first:] / pairings.spans)}
    )
    table = ranked_in_groups(columns, estimate[:first], graph.group, rated)
    return table, weights if rated.any() else weights.slice(0, 0)


def _with_bounds(name: str, rows: Floats) -> dict[str, pa.Array]:
    columns = (pa.array(row, mask=np.isnan(row)) for row in rows)
    return dict(zip((name, "lower", "upper"), columns, strict=True))


def _warn_of_groups(table: pa.Table) -> None:
    _, starts, sizes = np.unique(table["group"], return_index=True, return_counts=True)
    leaders = table["entity"].take(starts).to_pylist()
    groups = some(f"{size:,} led by {name!r}" for size, name in zip(sizes, leaders, strict=True))
    warnings.warn(
        f"the entities fall into {len(sizes):,} groups that never met ({groups}). Ratings and "
        'ranks compare only within a group: see the column "group".',
        stacklevel=3,
    )
