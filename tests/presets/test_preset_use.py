"""The presets on other data than they were fitted on."""

import math

import polars as pl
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


def test_football_needs_no_tournament_if_told_so(league, as_matches):
    plain = as_matches(league.drop("tournament"))
    with pytest.raises(ef.InputError, match='no column "tournament"'):
        ef.presets.football().replay(plain)
    assert ef.presets.football(tournament=None).replay(plain).metrics().log_loss < math.log(3)


def test_football_reads_the_named_column(league, as_matches):
    renamed = as_matches(league.rename({"tournament": "cup"}))
    found = ef.presets.football(tournament="cup").replay(renamed).metrics()
    assert found == ef.presets.football().replay(as_matches(league)).metrics()
