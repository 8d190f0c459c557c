"""The columns that the tennis loader derives.

The files list the winner first, so a column that is meant to be known before the match must treat
both sides alike and use no later row.
"""

import polars as pl

from eloforge.data.source import Source
from eloforge.datasets.tennis_score import parse_scores
from eloforge.files.source import FileSource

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

_NOT_TOWN = r"\b(ch|q|masters|indoor|outdoor|wct)\b|\d+k?|[^a-z]"
_ENTRIES = {"qualifier": "Q", "wildcard": "WC", "lucky_loser": "LL"}
_MATCH = ("tourney_id", "match_num", "round", "score", "winner_id", "loser_id")
_TEXT = ("tourney_name", *(f"{side}_{field}" for side in SIDES for field in ("entry", "ioc")))
_NUMBERS = (
    "best_of",
    *(f"{side}_{field}" for side in SIDES for field in ("rank", "age")),
    *(f"{side}_{field}" for side in "wl" for field in ("svpt", "1stWon", "2ndWon")),
)
REQUIRED = (*_MATCH, "winner_name", "loser_name")
OPTIONAL = (*_TEXT, *_NUMBERS)


def derive(source: FileSource, years: list[int | None], tour_level: list[bool]) -> pl.DataFrame:
    """The derived columns, given each file's year and level."""
    rows = _inputs(source)
    file = source.stack.sheet_of_rows()
    scores = parse_scores(rows["score"])
    season = pl.Series(years, dtype=pl.Int64).gather(file)
    return rows.hstack(scores).select(
        *scores.columns,
        "round_order",
        *_before_match("winner", "loser"),
        *_before_match("loser", "winner"),
        *_at_home(rows),
        season=pl.lit(season).fill_null(pl.col("tourney_date").dt.year()),
        tour_level=pl.Series(tour_level).gather(file),
        best_of_5=_flag(pl.col("best_of") == 5),
        weight=(~pl.col("walkover")).cast(pl.Float64),
        winner_retired=pl.zeros(len(rows), pl.Int8),
        loser_retired=_flag(pl.col("retired")),
        serve_margin=_serve_share("w") - _serve_share("l"),
    )


def latest_names(source: Source) -> dict[int, str]:
    def players(side: str) -> pl.DataFrame:
        fields = {"id": f"{side}_id", "name": f"{side}_name", "date": "tourney_date"}
        return pl.DataFrame({field: source[column] for field, column in fields.items()})

    named = pl.concat(map(players, SIDES)).drop_nulls().sort("date", "name")
    return dict(named.unique("id", keep="last").select("id", "name").iter_rows())


def _inputs(source: FileSource) -> pl.DataFrame:
    """The columns that the others derive from. One that the files lack is all null."""

    def column(name: str) -> pl.Series:
        if name not in source:
            return pl.Series(dtype=pl.Float64 if name in _NUMBERS else pl.String).clear(len(source))
        found = source.resolve(name)
        if name in _NUMBERS:
            return pl.Series(source.numbers(found)).cast(pl.Float64).fill_nan(None)
        return source.series(found) if name in PLAYING_ORDER else source.text(found)

    names = ("tourney_date", *_MATCH, *OPTIONAL)
    rows = pl.DataFrame({name: column(name) for name in names})
    if not rows.schema["tourney_date"].is_temporal():
        first = source.resolve("tourney_date")
        raise source.error(0, first, rows["tourney_date"][0], "a date as YYYYMMDD.")
    # An unknown round goes last, where its result cannot reach the forecast of a known one.
    rounds = pl.col("round").str.to_uppercase()
    return rows.with_columns(
        round_order=rounds.replace_strict(ROUNDS, range(len(ROUNDS)), default=len(ROUNDS))
    )


def _flag(condition: pl.Expr) -> pl.Expr:
    return condition.fill_null(False).cast(pl.Int8)


def _before_match(side: str, opponent: str) -> list[pl.Expr]:
    rank, age = pl.col(f"{side}_rank"), pl.col(f"{side}_age")
    entry = pl.col(f"{side}_entry").str.to_uppercase()
    # Birth dates are missing for those who never came to much, which nobody knew at the time.
    # Taking the opponent's age keeps that out of the difference.
    filled_age = pl.coalesce(age, pl.col(f"{opponent}_age"), USUAL_AGE)
    columns = {
        "log_rank": pl.when(rank >= 1).then(rank).otherwise(UNRANKED).log(),
        "age": filled_age,
        "youth": ((YOUTH_FROM - filled_age.clip(YOUNGEST)) / YOUTH_YEARS).exp(),
        "listed_age": age,
        **{name: _flag(entry == code) for name, code in _ENTRIES.items()},
    }
    return [column.alias(f"{side}_{name}") for name, column in columns.items()]


def _serve_share(side: str) -> pl.Expr:
    served = pl.col(f"{side}_svpt")
    share = (pl.col(f"{side}_1stWon") + pl.col(f"{side}_2ndWon")) / served
    return pl.when(served > 0, share.is_between(0, 1)).then(share)


def _at_home(rows: pl.DataFrame) -> list[pl.Series]:
    """Whether each side is from the host country.

    The files do not name it, but hosts give wild cards to their own players. So it is the country
    that has had the most wild cards in that town so far, if it has had two.
    """
    events = rows["tourney_name"].unique()
    towns = events.str.to_lowercase().str.replace_all(_NOT_TOWN, "")
    town = pl.col("tourney_name").replace(events, towns)
    played = (
        rows.lazy()
        .with_row_index("row")
        .with_columns(town=town)
        .sort(PLAYING_ORDER, maintain_order=True)
        .with_row_index("turn")
        .select("row", "turn", "town", "tourney_id", pl.col("^(winner|loser)_(id|entry|ioc)$"))
        .collect()
    )
    wild_cards = pl.concat(
        played.filter(pl.col(f"{side}_entry").str.to_uppercase() == "WC").select(
            "turn",
            "town",
            "tourney_id",
            player=f"{side}_id",
            host=f"{side}_ioc",
        )
        for side in SIDES
    )
    so_far = pl.col("so_far")
    hosts = (
        wild_cards.drop_nulls()
        .sort("turn", "host")
        .unique(["tourney_id", "player"], keep="first", maintain_order=True)
        .with_columns(so_far=pl.col("turn").cum_count().over("town", "host"))
        .filter(so_far >= 2, so_far > so_far.cum_max().shift(fill_value=0).over("town"))
        .select("turn", "town", "host")
    )
    hosted = played.join_asof(hosts, on="turn", by="town", check_sortedness=False).sort("row")
    flags = (_flag(pl.col(f"{side}_ioc") == pl.col("host")).alias(f"{side}_home") for side in SIDES)
    return hosted.select(flags).get_columns()
