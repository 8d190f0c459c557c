"""A forecast may depend neither on which side is listed first nor on its own row's result."""

import dataclasses

import numpy as np
import polars as pl
import pytest

import eloforge as ef
from eloforge.datasets.tennis_columns import PLAYING_ORDER

TENNIS = pytest.mark.parametrize(
    "model", [ef.presets.tennis(), ef.presets.tennis(results_only=True)], ids=["full", "results"]
)
TEAMS = pytest.mark.parametrize(
    "model", [ef.presets.football(), ef.presets.nfl()], ids=["football", "nfl"]
)
ROUNDING = 1e-12


def swap(rows, where, first, second):
    """Exchanges the columns that start with `first` and `second`, in these rows."""
    fields = [name.removeprefix(first) for name in rows.columns if name.startswith(first)]
    return rows.with_columns(
        pl.when(pl.Series(where)).then(other + field).otherwise(own + field).alias(own + field)
        for field in fields
        for own, other in [(first, second), (second, first)]
    )


def with_term(model, term):
    return dataclasses.replace(model, terms=[*model.terms, term])


def change_from_swapping(model, matches):
    rows = pl.DataFrame({name: matches.data[name] for name in matches.data.names})
    swapped = np.random.default_rng(0).random(len(rows)) < 0.5
    rows = swap(rows, swapped, "winner_", "loser_").with_columns(
        pl.col("games_margin", "serve_margin") * pl.Series(np.where(swapped, -1, 1))
    )
    time, event, *order = PLAYING_ORDER
    order = [{event: sorted(set(rows[event]))}, *order]
    roles = {"a": "winner_id", "b": "loser_id", "time": time, "order": order, "weight": "weight"}
    found = model.replay(ef.Matches(rows, score=1.0 - swapped, **roles)).forecast
    return abs(np.where(swapped, 1 - found, found) - model.replay(matches).forecast).max()


def change_from_erasing(model, tour, load):
    """For a few rows in turn: the loser is listed first, with no score and no statistics."""
    expected, changes = model.replay(load(tour)).forecast, []
    late = tour.with_row_index().tail(200)
    for kind in pl.col("score") == "W/O", pl.col("score") == "6-2 1-0 RET", pl.col("round") == "SF":
        row = late.filter(kind)["index"][0]
        is_row = np.arange(len(tour)) == row
        after = pl.col("score", "^[wl]_.*$")
        erased = swap(tour, is_row, "winner_", "loser_").with_columns(
            pl.when(pl.Series(~is_row)).then(after).name.keep()
        )
        changes.append(abs(1 - model.replay(load(erased)).forecast[row] - expected[row]))
    return max(changes)


@TENNIS
def test_swapping_players_mirrors_the_forecast(model, tour, load):
    assert change_from_swapping(model, load(tour)) < ROUNDING


@TENNIS
def test_swapping_players_mirrors_the_forecast_on_the_atp_tour(model, data_dir):
    matches = ef.datasets.tennis(data_dir / "atp" / "atp_matches_*2018.csv")
    assert change_from_swapping(model, matches) < ROUNDING


def test_swapping_exposes_a_term_that_favours_the_first_side(tour, load):
    leaky = with_term(ef.presets.tennis(), ef.Term("best_of", weight=10, signed=True))
    assert change_from_swapping(leaky, load(tour)) > 0.01


@TENNIS
def test_erasing_a_tennis_result_leaves_its_forecast(model, tour, load):
    assert change_from_erasing(model, tour, load) < ROUNDING


def test_erasing_exposes_a_column_written_after_the_match(tour, load):
    def unmarked(rows):
        stopped = pl.col("score").str.contains("RET").fill_null(False).cast(pl.Int8)
        return load(rows.with_columns(winner_stopped=0, loser_stopped=stopped))

    leaky = with_term(ef.presets.tennis(), ef.Term(("winner_stopped", "loser_stopped"), weight=-99))
    assert change_from_erasing(leaky, tour, unmarked) > 0.01


def test_a_column_that_the_loader_knows_to_be_late_is_refused(tour, load):
    leaky = with_term(ef.presets.tennis(), ef.Term(("winner_retired", "loser_retired"), weight=-99))
    with pytest.raises(ef.InputError, match="known only after the match"):
        leaky.replay(load(tour))


@TENNIS
def test_later_rows_and_the_order_in_the_file_change_nothing(model, tour, load):
    expected = model.replay(load(tour)).forecast[:400]
    found = model.replay(load(tour.head(400).reverse())).forecast[::-1]
    assert found == pytest.approx(expected, abs=ROUNDING)


def test_results_only_reads_no_other_column(tour, load):
    allowed = tour.select(
        "^tourney_(id|date)$",
        "^(winner|loser)_(id|name)$",
        *("match_num", "round", "surface", "best_of", "score"),
    )

    def change(model):
        return abs(model.replay(load(allowed)).forecast - model.replay(load(tour)).forecast).max()

    assert change(ef.presets.tennis(results_only=True)) == 0
    assert change(ef.presets.tennis()) > 0.01


@TEAMS
def test_swapping_teams_on_neutral_ground_mirrors_the_forecast(model, league, as_matches):
    random = np.random.default_rng(0)
    games = league.with_columns(home=random.integers(2, size=len(league)))
    swapped = (games["home"] == 0).to_numpy() & (random.random(len(games)) < 0.5)
    found = model.replay(as_matches(swap(games, swapped, "home_", "away_"))).forecast
    expected = model.replay(as_matches(games)).forecast
    assert np.where(swapped, 1 - found, found) == pytest.approx(expected, abs=ROUNDING)


@TEAMS
@pytest.mark.parametrize("row", [0, 57, 300])
def test_erasing_a_team_result_leaves_its_forecast(model, row, league, as_matches):
    points = pl.col("home_score", "away_score")
    erased = league.with_columns(pl.when(pl.int_range(pl.len()) != row).then(points).name.keep())
    found, expected = (model.replay(as_matches(games)).forecast for games in (erased, league))
    assert found[: row + 1] == pytest.approx(expected[: row + 1], abs=ROUNDING)
    assert abs(found - expected).max() > 1e-4
