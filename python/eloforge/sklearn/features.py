"""What was known of each match before it was played, as columns for another model."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eloforge import Forecaster, Matches, Ratings, Run
from eloforge.arrays import Floats, Rows
from eloforge.data.numbers import parse_numbers
from eloforge.data.selection import window_of
from eloforge.data.sides import members
from eloforge.data.sorting import starts_of_runs
from eloforge.ratings.forecasts import forecast_columns


def training_set(
    run: Run,
    *,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    pairs: Mapping[str, tuple[str, str]] | None = None,
    seed: int = 0,
) -> tuple[pa.Table, Floats]:
    """A run's played rows as `X, y`, with `EloTransformer`'s columns, in input order.

    Where side a is always the winner, as with `winner=` and `loser=`, a model would learn only
    that. So such matches change sides in a random half of the rows.

    Where an entity plays twice among rows that tie in time and order, those rows do not see each
    other, as if they were one period.

    Args:
        run: A replay of any model.
        since: The first time to keep.
        until: The first time to leave out.
        where: A mask in input row order, or the name of a column that holds one.
        pairs: More features that change sides with the players. `{"age": ("winner_age",
            "loser_age")}` adds `age_a` and `age_b`.
        seed: Decides which rows change sides.

    Examples:
        >>> from eloforge import Elo
        >>> run = Elo().replay(Matches(winner=["A", "A"], loser=["B", "B"]))
        >>> X, y = training_set(run)
        >>> X["rating_a"].to_pylist(), y
        ([1500.0, 1490.0], array([1., 0.]))
    """
    columns, matches = _with_pairs(run, pairs), run.matches
    y = matches.score
    if matches.ordered.winner_first:
        swap = np.random.default_rng(seed).random(len(y)) < 0.5
        other = _from_side_b(columns)
        columns = {name: np.where(swap, other[name], own) for name, own in columns.items()}
        y = np.where(swap, 1 - y, y)
    window, kept = window_of(matches, since, until, where), np.zeros(len(y), np.bool_)
    inside = slice(window.first, window.stop)
    kept[inside] = True if window.mask is None else window.mask[inside]
    kept = matches.ordered.in_input_order(kept) & ~np.isnan(y)
    return pa.table({name: values[kept] for name, values in columns.items()}), y[kept]


def match_features(run: Run, *, pairs: Mapping[str, tuple[str, str]] | None = None) -> pa.Table:
    """`training_set`'s columns for every row of a run, fixtures too, with the sides as given.

    It is what a trained model forecasts from.

    Examples:
        >>> from eloforge import Elo
        >>> ratings = Elo().replay(Matches(winner=["A"], loser=["B"])).ratings
        >>> upcoming = Elo().replay(Matches(a=["B"], b=["A"]), start=ratings)
        >>> match_features(upcoming)["rating_gap"].to_pylist()
        [-20.0]
    """
    return pa.table(_with_pairs(run, pairs))


def _with_pairs(run: Run, pairs: Mapping[str, tuple[str, str]] | None) -> dict[str, Floats]:
    if not isinstance(run, Run):
        raise TypeError(f"expected a run, from model.replay(matches), got {type(run).__name__}")
    if not isinstance(pairs, Mapping | None):
        raise TypeError(f"pairs is {pairs!r}, expected a dict from a name to two columns")
    columns = pre_match_features(run)
    for name, pair in (pairs or {}).items():
        if isinstance(pair, str) or len(pair) != 2:
            raise ValueError(f"pairs: {name!r} is {pair!r}, expected side a's column and side b's")
        for side, column in zip("ab", pair, strict=True):
            if f"{name}_{side}" in columns:
                raise ValueError(f"pairs: the name {name!r} is taken by one of the model's columns")
            run.matches.check_known_before([column])
            columns[f"{name}_{side}"] = parse_numbers(run.matches.column(name, column))
    return columns


def pre_match_features(run: Run) -> dict[str, Floats]:
    """Both sides' ratings and counts of matches, their gap, and the forecast, in input order."""
    groups = _tie_groups(run.matches)
    run = _without_look_ahead(run, groups)
    matches, ratings = run.matches, run.rating_history.side_ratings()
    a, b = ratings["rating_a_before"], ratings["rating_b_before"]
    earlier = _played_before(matches.entities, run.start)
    played = run.rating_history.side_counts(_horizon(matches, groups), earlier)
    forecasts = forecast_columns(matches.ordered.in_input_order(run.recorded)).values()
    return dict(zip(feature_names(run.model), [a, b, a - b, *played, *forecasts], strict=True))


def feature_names(model: Forecaster) -> list[str]:
    forecasts = forecast_columns(np.empty((0, model.program.width)))
    return ["rating_a", "rating_b", "rating_gap", "matches_a", "matches_b", *forecasts]


def _tie_groups(matches: Matches) -> Rows:
    """Numbers that are equal for rows that tie in time and in any `order`."""
    rows = matches.ordered
    if rows.ties is not None:
        return np.cumsum(~rows.ties)
    if rows.has_order or rows.time is None:
        return np.arange(len(matches))
    return starts_of_runs([rows.time], len(matches)).cumsum()


def _without_look_ahead(run: Run, groups: Rows) -> Run:
    """Rows that tie are rated as they stand, and many files list the final first. So where an
    entity plays twice in a tie group, the run is made again with that group as one period."""
    rows = run.matches.ordered
    if rows.period is not None or (np.diff(groups) > 0).all():
        return run
    entities, of_rows = members(rows.sides)
    size = int(entities.max()) + 1
    keys = np.sort((groups[of_rows] * size + entities)[rows.rated()[of_rows]])
    doubtful = np.isin(groups, keys[1:][keys[1:] == keys[:-1]] // size)
    if not doubtful.any():
        return run
    matches = copy.copy(run.matches)
    # No period that the starting ratings left open has such a value.
    matches.ordered = replace(rows, period=np.where(doubtful, -np.pi * groups, np.nan))
    return run.start.update(matches)


def _from_side_b(columns: dict[str, Floats]) -> dict[str, Floats]:
    twins = {"win": "loss"} | {name: f"{name[:-1]}b" for name in columns if name.endswith("_a")}
    twins |= {b: a for a, b in twins.items()}
    mirrored = {name: columns[twins.get(name, name)] for name in columns}
    return mirrored | {"rating_gap": -columns["rating_gap"], "forecast": 1 - columns["forecast"]}


def _played_before(entities: pa.Array, start: Ratings) -> Rows:
    table = start.table()
    if not len(table) or not len(entities):
        return np.zeros(len(entities), np.int64)
    return np.asarray(table["matches"].take(pc.index_in(entities, table["entity"])).fill_null(0))


def _horizon(matches: Matches, groups: Rows) -> Rows:
    """The first row that each row may not see: that of its tie group, or of its period."""
    horizon, period = _first_of_its_kind(groups), matches.ordered.period_values()
    return horizon if period is None else np.minimum(horizon, _first_of_its_kind(period))


def _first_of_its_kind(key: NDArray[Any]) -> Rows:
    """For each row, where its run of equal keys begins."""
    begins = np.arange(len(key))
    begins[1:] *= key[1:] != key[:-1]
    return np.maximum.accumulate(begins)
