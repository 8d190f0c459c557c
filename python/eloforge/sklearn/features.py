"""What was known of each match before it was played, as columns for another model."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eloforge import Forecaster, Matches, Ratings, Run
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.selection import window_of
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
    _warn_of_ties(run, matches.ordered.in_playing_order(kept))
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
            columns[f"{name}_{side}"] = run.matches.column(name, column).floats()
    return columns


def pre_match_features(run: Run) -> dict[str, Floats]:
    """Both sides' ratings and counts of matches, their gap, and the forecast, in input order."""
    matches, ratings = run.matches, run.rating_history.side_ratings()
    a, b = ratings["rating_a_before"], ratings["rating_b_before"]
    earlier = _played_before(matches.entities, run.start)
    played = run.rating_history.side_counts(_horizon(matches), earlier)
    forecasts = forecast_columns(matches.ordered.in_input_order(run.recorded)).values()
    return dict(zip(feature_names(run.model), [a, b, a - b, *played, *forecasts], strict=True))


def feature_names(model: Forecaster) -> list[str]:
    forecasts = forecast_columns(np.empty((0, model.program.width)))
    return ["rating_a", "rating_b", "rating_gap", "matches_a", "matches_b", *forecasts]


def _warn_of_ties(run: Run, kept: Bools) -> None:
    """Rows of one time are rated as they stand, and many files list the final first."""
    matches = run.matches
    if (
        matches.ordered.time is None
        or matches.ordered.has_order
        or matches.ordered.period is not None
    ):
        return
    first, entities = _first_of_its_kind(matches.ordered.time), run.rating_history.entities
    rows = run.rating_history.rows(np.arange(len(entities)))
    keys = (entities.astype(np.int64) * len(kept) + first[rows])[kept[rows]]
    if repeats := len(keys) - len(np.unique(keys)):
        warnings.warn(
            f"an entity plays again at the same time in {repeats:,} cases. Unless those rows stand "
            "in playing order, their ratings give later results away. Give Matches an order=, or "
            "the time as period=.",
            stacklevel=3,
        )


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


def _horizon(matches: Matches) -> Rows:
    """The first row that each row may not see.

    Rows of one period, or of one time with no `order`, do not see each other: where a file lists
    the final first, a count would tell who reached it.
    """
    period = (
        matches.ordered.period[0]
        if isinstance(matches.ordered.period, tuple)
        else matches.ordered.period
    )
    horizon = np.arange(len(matches))
    for key in period, None if matches.ordered.has_order else matches.ordered.time:
        if key is not None:
            horizon = np.minimum(horizon, _first_of_its_kind(key))
    return horizon


def _first_of_its_kind(key: NDArray[Any]) -> Rows:
    """For each row, where its run of equal keys begins."""
    begins = np.arange(len(key))
    begins[1:] *= key[1:] != key[:-1]
    return np.maximum.accumulate(begins)
