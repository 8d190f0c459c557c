"""The presets on other data than they were fitted on."""

import math
from itertools import pairwise

import polars as pl
import pyarrow as pa
import pytest

import eloforge as ef


@pytest.fixture(params=["tennis", "results_only", "football", "nfl"])
def preset_and_matches(request, tour, load, league, as_matches):
    if request.param in ("football", "nfl"):
        return getattr(ef.presets, request.param)(), as_matches(league)
    return ef.presets.tennis(results_only=request.param == "results_only"), load(tour)


@pytest.mark.filterwarnings("ignore:.*converge")
def test_tune_improves_on_the_shipped_values(preset_and_matches):
    model, matches = preset_and_matches
    tuned = ef.tune(model, matches, max_passes=10, threads=1)
    assert tuned.metrics.log_loss < model.replay(matches).metrics().log_loss


def test_ratings_survive_saving(preset_and_matches, tmp_path):
    model, matches = preset_and_matches
    ratings = model.replay(matches).ratings
    ratings.save(tmp_path / "ratings.arrow")
    loaded = ef.load(tmp_path / "ratings.arrow")
    assert loaded.model == model
    assert loaded.table().equals(ratings.table())


@pytest.mark.filterwarnings("ignore:.*converge")
@pytest.mark.parametrize("field", ["svpt", "rank", "age", "ioc", "entry", "surface", "score"])
def test_tennis_works_with_a_column_that_is_all_null(field, tour, load):
    emptied = [name for name in tour.columns if name.endswith(field)]
    matches = load(tour.with_columns(pl.lit(None).alias(name) for name in emptied))
    model = ef.presets.tennis()
    shipped = model.replay(matches).metrics().log_loss
    assert ef.tune(model, matches, max_passes=5, threads=1).metrics.log_loss < shipped < math.log(2)


@pytest.mark.parametrize("results_only", [False, True])
def test_two_players_and_a_surface_are_enough(results_only, tour, load):
    ratings = ef.presets.tennis(results_only=results_only).replay(load(tour)).ratings
    clay = {"surface": "Clay"}
    players = ratings.table(context=clay)["entity"].to_pylist()
    assert all(ratings.predict_one(a, b, values=clay) > 0.5 for a, b in pairwise(players))


def test_being_at_home_belongs_to_the_match(tour, load):
    ratings, clay = ef.presets.tennis().replay(load(tour)).ratings, {"surface": "Clay"}
    names = "home", "qualifier", "wildcard"
    neutral = {f"{side}_{name}": 0 for side in ("winner", "loser") for name in names}
    for a, b in pairwise(ratings):
        left_out = ratings.predict_one(a, b, values=clay)
        assert left_out == ratings.predict_one(a, b, values=clay | neutral | {"best_of_5": 0})
        assert left_out < ratings.predict_one(a, b, values=clay | neutral | {"winner_home": 1})


@pytest.mark.parametrize("results_only", [False, True])
def test_tennis_one_match_at_a_time_gives_the_replay(results_only, tour, load):
    model, matches = ef.presets.tennis(results_only=results_only), load(tour)
    names = {*model.columns, "winner_id", "loser_id", "tourney_date", "match_num", "weight"}
    ratings, forecasts = model.start(), []
    for row in pa.table({name: matches.data[name] for name in names}).to_pylist():
        when = {"time": row["tourney_date"], "order": row["match_num"], "weight": row["weight"]}
        values = {name: row[name] for name in model.columns}
        sides = row["winner_id"], row["loser_id"]
        forecasts.append(ratings.update_one(*sides, 1, values=values, **when))
    assert forecasts == pytest.approx(model.replay(matches).forecast, abs=1e-12)


def test_football_needs_no_tournament_if_told_so(league, as_matches):
    plain = as_matches(league.drop("tournament"))
    with pytest.raises(ef.InputError, match='no column "tournament"'):
        ef.presets.football().replay(plain)
    assert ef.presets.football(tournament=None).replay(plain).metrics().log_loss < math.log(3)


def test_football_reads_the_named_column(league, as_matches):
    renamed = as_matches(league.rename({"tournament": "cup"}))
    found = ef.presets.football(tournament="cup").replay(renamed).metrics()
    assert found == ef.presets.football().replay(as_matches(league)).metrics()
