"""The columns that the tennis loader derives.

The files list the winner first, so a column that is meant to be known before the match must treat
both sides alike, and use no later row and no other file.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.column import Column, label_names
from eloforge.data.source import Source
from eloforge.data.times import Times
from eloforge.datasets.tennis_hosts import WildCards, country_of
from eloforge.datasets.tennis_score import Score, parse_score

SIDES = ("winner", "loser")
ROUNDS = (
    *("Q1", "Q2", "Q3", "Q4", "Q5"),
    *("ER", "R256", "R128", "R64", "R32", "R16", "RR", "QF", "SF", "BR", "F"),
)
PLAYING_ORDER = ("tourney_date", "tourney_id", "round_order", "match_num")

UNRANKED = 2000
"""The rank of a player who has none: about the end of the list."""
USUAL_AGE = 25.0
YOUTH_FROM, YOUTH_YEARS, YOUNGEST = 18, 4, 15

_ENTRIES = {"qualifier": "Q", "wildcard": "WC", "lucky_loser": "LL"}
REQUIRED = (
    *("tourney_id", "match_num", "round", "score"),
    *(f"{side}_{field}" for side in SIDES for field in ("id", "name")),
)
OPTIONAL = (
    *("tourney_name", "surface", "best_of"),
    *(f"{side}_{field}" for side in SIDES for field in ("entry", "ioc", "rank", "age")),
    *(f"{side}_{field}" for side in "wl" for field in ("svpt", "1stWon", "2ndWon")),
)
AFTER_MATCH = re.compile(
    r"[wl]_.*|score|minutes|weight|walkover|(.*_)?retired|.*_(games|margin)", re.IGNORECASE
)
"""The names of the columns, the files' own and derived, that are only known after the match."""


def derive(source: Source, file: NDArray[Any], season: Floats) -> dict[str, pa.Array]:
    """The derived columns, given each row's file, and its season or NaN."""
    walkover, retired, won, lost, margin = _each(source, "score", parse_score, Score(), float).T
    # An unknown round goes last, where its result cannot reach the forecast of a known one.
    places = {name: place for place, name in enumerate(ROUNDS)}
    last = len(ROUNDS)
    rounds = _each(source, "round", lambda name: places.get(name.upper(), last), last, np.int64)
    columns = {
        "walkover": walkover > 0,
        "retired": retired > 0,
        "winner_games": won,
        "loser_games": lost,
        "games_margin": margin,
        "round_order": rounds,
        **_before_match(source, "winner", "loser"),
        **_before_match(source, "loser", "winner"),
        **_at_home(source, file, rounds),
        "season": np.where(np.isnan(season), _years(source), season),
        "best_of_5": _flag(_numbers(source, "best_of") == 5),
        "weight": 1 - walkover,
        "winner_retired": np.zeros(len(file), np.int8),
        "loser_retired": _flag(retired > 0),
        "serve_margin": _serve_share(source, "w") - _serve_share(source, "l"),
    }
    arrays = {name: as_arrow(values, nulls=np.isnan(values)) for name, values in columns.items()}
    whole = {"winner_games": pa.int32(), "loser_games": pa.int32(), "season": pa.int64()}
    return arrays | {name: arrays[name].cast(kind) for name, kind in whole.items()}


def latest_names(source: Source) -> dict[int, str]:
    def both(field: str) -> pa.ChunkedArray:
        return pa.chunked_array([source[f"{side}_{field}"] for side in SIDES])

    dates = pa.chunked_array(2 * [source["tourney_date"]])
    named = pa.table([both("id"), both("name").cast(pa.string()), dates], ["id", "name", "date"])
    named = named.drop_null().sort_by([("date", "ascending"), ("name", "ascending")])
    return dict(zip(named["id"].to_pylist(), named["name"].to_pylist(), strict=True))


def _each(
    source: Source, name: str, meaning: Callable[[str], Any], missing: Any, dtype: Any = object
) -> NDArray[Any]:
    """What each row's text means, worked out once for each distinct text."""
    if name not in source:
        return np.full(len(source["round"]), missing, dtype)
    codes, distinct = Column.of_labels(source, name, name).categories()
    return np.array([*map(meaning, label_names(distinct)), missing], dtype)[codes]


def _numbers(source: Source, name: str) -> Floats:
    if name not in source:
        return np.full(len(source["round"]), np.nan)
    return Column.of(source, name, name, numeric=True).floats()


def _years(source: Source) -> Floats:
    import pyarrow.compute as pc

    dates = Column.of(source, "time", "tourney_date")
    if not pa.types.is_temporal(Times.of(dates).calendar.type):
        raise dates.error(0, "a date as YYYYMMDD.")
    return as_numpy(pc.year(dates.values), dtype=np.float64)


def _flag(condition: Bools) -> NDArray[np.int8]:
    return condition.astype(np.int8)


def _entered(source: Source, side: str, code: str) -> Bools:
    return _each(source, f"{side}_entry", lambda entry: entry.upper() == code, False, bool)


def _before_match(source: Source, side: str, opponent: str) -> dict[str, NDArray[Any]]:
    rank, listed = _numbers(source, f"{side}_rank"), _numbers(source, f"{side}_age")
    # Birth dates are missing for those who never came to much, which nobody knew at the time.
    # Taking the opponent's age keeps that out of the difference.
    other = np.nan_to_num(_numbers(source, f"{opponent}_age"), nan=USUAL_AGE)
    age = np.where(np.isnan(listed), other, listed)
    columns = {
        "log_rank": np.log(np.where(rank >= 1, rank, UNRANKED)),
        "age": age,
        "youth": np.exp((YOUTH_FROM - age.clip(YOUNGEST)) / YOUTH_YEARS),
        "listed_age": listed,
        **{name: _flag(_entered(source, side, code)) for name, code in _ENTRIES.items()},
    }
    return {f"{side}_{name}": values for name, values in columns.items()}


def _serve_share(source: Source, side: str) -> Floats:
    served, first, second = (_numbers(source, f"{side}_{x}") for x in ("svpt", "1stWon", "2ndWon"))
    share = (first + second) / np.where(served > 0, served, np.nan)
    return np.where((share >= 0) & (share <= 1), share, np.nan)


def _at_home(source: Source, file: NDArray[Any], rounds: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Whether each side is from the host country: the town's, or else that of the event's wild
    cards so far. Each file counts its own, as an event's qualifying is in another."""
    host = _each(source, "tourney_name", country_of, None)
    countries = [_each(source, f"{side}_ioc", str, "") for side in SIDES]
    wild = [_entered(source, side, "WC") & (countries[at] != "") for at, side in enumerate(SIDES)]
    ids = [Column.of(source, side, f"{side}_id").categories() for side in SIDES]
    players = [np.array([*distinct.to_pylist(), None])[codes] for codes, distinct in ids]
    event, _ = Column.of_labels(source, "order", "tourney_id").categories()
    event = event.astype(np.int64) * (int(file.max(initial=0)) + 1) + file
    rows = np.flatnonzero(~host.astype(bool) & np.isin(event, event[wild[0] | wild[1]]))
    cards = WildCards()
    for row in rows[np.lexsort((_numbers(source, "match_num")[rows], rounds[rows]))].tolist():
        holders = [(players[at][row], countries[at][row]) for at in (0, 1) if wild[at][row]]
        host[row] = cards.host(event[row], holders)
    return {f"{side}_home": _flag(countries[at] == host) for at, side in enumerate(SIDES)}
