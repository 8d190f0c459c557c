"""What a tennis score such as "7-6(5) 3-6 [10-8]" or "6-2 1-0 RET" says."""

import polars as pl

_SET = r"[0-9]{1,2}-[0-9]{1,2}"
_TIE_BREAK_POINTS = r"\([0-9-]*\)"
_MATCH_TIE_BREAK = rf"\[{_SET}\]"


def parse_scores(scores: pl.Series) -> pl.DataFrame:
    """A row for each score, whatever its text.

    Columns: walkover, retired, winner_games, loser_games and games_margin. Games are counted as
    far as the score can be read, but only a finished match has a margin.
    """
    scores = scores.cast(pl.String).alias("score")
    text = pl.col("score").str.to_lowercase().str.replace_all(_TIE_BREAK_POINTS, " ")
    walkover = text.str.contains(r"\bw/?o\b|walk ?over").fill_null(False)
    retired = text.str.contains(r"(\b|[0-9])re(t|tired)?\b").fill_null(False)
    finished = text.str.contains(rf"^\s*(({_SET}|{_MATCH_TIE_BREAK})(,?\s+|$))+$")
    sets = text.str.extract_all(rf"{_MATCH_TIE_BREAK}|\b{_SET}")

    def games(side: int) -> pl.Expr:
        total = sets.list.eval(_games_in_set(pl.element(), side)).list.sum()
        return pl.when(walkover).then(0).when(sets.list.len() > 0).then(total)

    won, lost = pl.col("winner_games"), pl.col("loser_games")
    parsed = (
        scores.unique()
        .to_frame()
        .lazy()
        .with_columns(
            walkover=walkover, retired=retired, winner_games=games(0), loser_games=games(1)
        )
        .with_columns(
            games_margin=pl.when(finished, won + lost > 0).then((won - lost) / (won + lost))
        )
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
