"""What a tennis score such as "7-6(5) 3-6 [10-8]" or "6-2 1-0 RET" says."""

import polars as pl

_SET = r"[0-9]{1,2}-[0-9]{1,2}"
_TIE_BREAK_POINTS = r"\([0-9-]*\)"
_MATCH_TIE_BREAK = rf"\[{_SET}\]"
# Match tie-breaks as some files write them: in round brackets after a set that had no tie-break of
# its own, or bare, with a score that no set can end on.
_IN_ROUND_BRACKETS = rf"\b([67]-[0-5]|[0-5]-[67])\s+\(({_SET})\)\s*$"
_BARE = r"([0-9)])\s+(10-[0-7])\s*$"


def parse_scores(scores: pl.Series) -> pl.DataFrame:
    """A row for each score, whatever its text.

    Columns: walkover, retired, winner_games, loser_games and games_margin. Games are counted as
    far as the score can be read, but only a finished match, in which the winner took more sets,
    has a margin.
    """
    scores = scores.cast(pl.String).alias("score")
    tidied = (
        pl.col("score")
        .str.to_lowercase()
        .str.replace(_IN_ROUND_BRACKETS, "${1} [${2}]")
        .str.replace(_BARE, "${1} [${2}]")
        .str.replace_all(_TIE_BREAK_POINTS, " ")
    )
    text, sets, one = pl.col("text"), pl.col("sets"), pl.element()
    walkover = text.str.contains(r"\bw/?o\b|walk ?over").fill_null(False)
    retired = text.str.contains(r"(\b|[0-9])re(t|tired)?\b").fill_null(False) & ~walkover
    only_sets = text.str.contains(rf"^\s*(({_SET}|{_MATCH_TIE_BREAK})(,?\s+|$))+$")
    # Numbers are taken whole and then checked, so that "6-410" is not read as 6-41.
    readable = text.str.extract_all(rf"{_MATCH_TIE_BREAK}|[0-9]+-[0-9]+").list.eval(
        one.filter(one.str.contains(rf"^\[?{_SET}\]?$"))
    )
    lead = sets.list.eval((_games_in_set(one, 0) - _games_in_set(one, 1)).sign()).list.sum()

    def games(side: int) -> pl.Expr:
        total = sets.list.eval(_games_in_set(one, side)).list.sum()
        return pl.when(walkover).then(0).when(sets.list.len() > 0).then(total)

    won, lost = pl.col("winner_games"), pl.col("loser_games")
    parsed = (
        scores.unique()
        .to_frame()
        .lazy()
        .with_columns(text=tidied)
        .with_columns(sets=readable)
        .with_columns(
            walkover=walkover, retired=retired, winner_games=games(0), loser_games=games(1)
        )
        .with_columns(games_margin=pl.when(only_sets, lead > 0).then((won - lost) / (won + lost)))
        .drop("text", "sets")
    )
    rows = scores.to_frame().lazy()
    return (
        rows.join(parsed, "score", "left", nulls_equal=True, maintain_order="left")
        .drop("score")
        .collect()
    )


def _games_in_set(text: pl.Expr, side: int) -> pl.Expr:
    own, other = (
        text.str.extract("([0-9]+)-([0-9]+)", group).cast(pl.Int32)
        for group in (1 + side, 2 - side)
    )
    # A match tie-break is scored in points, and stands for one game.
    return pl.when(text.str.starts_with("[")).then((own > other).cast(pl.Int32)).otherwise(own)
