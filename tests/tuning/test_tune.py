import io
import math
import sys

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize

import eloforge as ef
from eloforge import progress

WINDOW = {"since": "2016-01-01", "until": "2020-01-01"}


def loss_of(model, matches, by="log_loss", **window):
    return getattr(model.replay(matches).metrics(**window), by)


@pytest.mark.parametrize(
    ("outcome", "by"),
    [(ef.Logistic(), "log_loss"), (ef.Probit(), "brier"), (ef.Draws(), "rps")],
)
def test_it_finds_what_a_search_without_gradients_finds(matches, outcome, by):
    model = ef.Elo(outcome=outcome, terms=[ef.Term("home", weight=10)])
    tuned = ef.tune(model, matches, by=by, **WINDOW)
    assert [*tuned.params] == [*model.bounds]

    def loss(values):
        params = dict(zip(tuned.params, values, strict=True))
        return loss_of(model.with_params(params), matches, by, **WINDOW)

    other = minimize(loss, [model.params[name] for name in tuned.params], method="Nelder-Mead")
    assert tuned.converged
    assert getattr(tuned.metrics, by) == pytest.approx(other.fun, abs=1e-7)
    assert [*tuned.params.values()] == pytest.approx(other.x, rel=0.01)
    replayed = tuned.model.replay(matches).metrics(**WINDOW)
    assert tuned.metrics.to_dict() == pytest.approx(replayed.to_dict(), abs=1e-12)


def test_a_large_model_ends_where_no_one_parameter_can_improve_it(matches):
    model = ef.Elo(
        k_factor=ef.Kalman(),
        outcome=ef.Goals(pace_k_factor=ef.Kalman(sd=20, drift=1)),
        skills=[ef.Skill("form", half_life=60)],
        terms=[ef.Term("home"), ef.Term("home pace", column="home", pace=True)],
        season=ef.Season(sd=30),
        temperature=1,
    )
    tuned = ef.tune(model, matches)
    assert tuned.converged
    assert len(tuned.params) == 14
    for name, (low, high) in tuned.bounds.items():
        near = tuned.params[name] + (high - low) * np.array([-1e-2, -1e-3, 1e-3, 1e-2])
        losses = ef.sweep(tuned.model, matches, {name: near.clip(low, high)}).table
        assert np.min(losses["score_log_loss"]) > tuned.metrics.score_log_loss - 1e-6, name


def test_goals_are_tuned_to_the_score(league, matches):
    model = ef.Elo(outcome=ef.Goals(rate=1), terms=[ef.Term("home")], k_factor=ef.Kalman())
    tuned = ef.tune(model, matches)
    assert tuned == ef.tune(model, matches, by="score_log_loss")
    scored = np.mean(league["home_score"]) + np.mean(league["away_score"])
    expected = tuned.model.replay(matches).expected_goals.sum(axis=1).mean()
    assert expected == pytest.approx(scored, rel=0.02)
    fold = ef.backtest(model, matches, folds=["2019-01-01"]).models[0]
    assert fold == ef.tune(model, matches, until="2019-01-01").model


@pytest.mark.parametrize("seed", range(8))
def test_no_start_ends_worse_than_the_defaults_do(matches, seed):
    model = ef.Elo(
        k_factor=ef.Decay(250, 5, 0.4),
        terms=[ef.Term("home")],
        skills=[ef.Skill("form", half_life=1000)],
        season=ef.Season(),
        margin=ef.MarginMultiplier(),
    )
    random = np.random.default_rng(seed)
    wild = model.with_params({name: random.uniform(*ends) for name, ends in model.bounds.items()})
    tuned = ef.tune(wild, matches)
    assert tuned.converged
    assert tuned.metrics.log_loss < ef.tune(model, matches).metrics.log_loss + 1e-6


def test_every_parameter_is_printed_to_five_digits(matches):
    tuned = ef.tune(ef.presets.football(tournament=None), matches)
    printed = dict(line.split()[:2] for line in str(tuned).splitlines()[2:])
    assert len(printed) > 10
    assert {name: float(x) for name, x in printed.items()} == pytest.approx(tuned.params, rel=1e-4)
    assert all(name in tuned._repr_html_() for name in printed)


def test_a_standard_deviation_can_leave_zero(matches):
    model = ef.Elo(
        k_factor=ef.Kalman(sd=100, drift=0),
        terms=[ef.Term(f"{at}", column=ef.Equals("season", at)) for at in range(2015, 2019)],
    )
    from_zero = ef.tune(model, matches)
    from_inside = ef.tune(model.with_params({"k_factor.drift": 5}), matches)
    assert from_zero.params["k_factor.drift"] > 1
    assert from_zero.metrics.log_loss == pytest.approx(from_inside.metrics.log_loss, abs=1e-6)


def test_the_scale_changes_nothing(matches, model):
    natural = ef.Elo(k_factor=20 * math.log(10) / 400, scale=math.log(10), terms=model.terms)
    in_points, in_logits = (ef.tune(each, matches).params for each in (model, natural))
    for name, value in in_points.items():
        assert in_logits[name] * 400 / math.log(10) == pytest.approx(value, rel=1e-3)


def test_only_the_named_parameters_move(matches, model):
    tuned = ef.tune(model, matches, params="terms.home.weight")
    assert tuned.model == model.with_params(tuned.params) != model
    assert [*tuned.params] == ["terms.home.weight"]


def test_an_unset_parameter_can_be_named(matches):
    tuned = ef.tune(ef.Elo(k_factor=100), matches, params=["temperature"])
    assert tuned.model.temperature > 1


def test_a_bound_is_met_exactly_and_reported(matches, model):
    tuned = ef.tune(model, matches, params={"k_factor": (0.1, 7.3), "terms.home.weight": None})
    assert tuned.params["k_factor"] == 7.3
    assert (tuned.on_bound, tuned.converged) == (["k_factor"], True)
    assert tuned.table["note"].to_pylist() == ["on a bound", ""]
    assert "on a bound: k_factor" in repr(tuned)


def test_a_parameter_with_no_effect_is_reported_and_left_alone(matches):
    model = ef.Elo(terms=[ef.Term("never", column=ef.Equals("season", 1900), weight=12.3)])
    tuned = ef.tune(model, matches)
    assert tuned.no_effect == ["terms.never.weight"]
    assert tuned.params["terms.never.weight"] == 12.3


def test_parameters_that_matter_only_together_converge(roles):
    """Everyone starts at once, so the newcomers' offset counts only through the pool's rate."""
    matches = ef.Matches(ef.datasets.league(), **roles)
    model = ef.presets.football(tournament=None)
    assert ef.tune(model, matches, since="2017-01-01", until="2022-01-01").converged


@pytest.mark.parametrize("passes", [1, 2])
def test_running_out_of_passes_is_reported(matches, model, passes):
    with pytest.warns(UserWarning, match="did not converge.*k_factor.*max_passes"):
        tuned = ef.tune(model, matches, max_passes=passes)
    assert (tuned.converged, tuned.passes) == (False, passes)
    assert tuned.metrics.log_loss <= loss_of(model, matches)


def test_threads_change_no_bit(matches):
    model = ef.Elo(k_factor=ef.Decay(100, 5, 0.4))
    assert ef.tune(model, matches, threads=1) == ef.tune(model, matches, threads=3)


@pytest.mark.parametrize("terms", [0, 5])
@pytest.mark.parametrize("start", [5, 90_000])
def test_it_survives_divergence(league, start, terms):
    counts = ef.Matches(league, a="home_team", b="away_team", score="home_score")
    seasons = [ef.Term(ef.Equals("season", 2015 + at)) for at in range(terms)]
    model = ef.Elo(outcome=ef.Poisson(), terms=seasons)
    wild = model.with_params({"k_factor": 90_000})
    with pytest.raises(ef.DivergedError):
        wild.replay(counts)
    ranges = dict.fromkeys(model.bounds) | {"k_factor": (0, 100_000)}
    tuned = ef.tune(model.with_params({"k_factor": start}), counts, params=ranges)
    assert tuned.metrics.log_loss == pytest.approx(ef.tune(model, counts).metrics.log_loss, 1e-6)
    with pytest.raises(ef.DivergedError, match=r"every point.*k_factor"):
        ef.tune(wild, counts, params={"k_factor": (80_000, 90_000)})


@pytest.mark.parametrize("source", [ef.Matches, ef.scan])
@pytest.mark.parametrize("window", [{"until": "2019-01-01"}, {"where": "early"}])
def test_rows_past_the_window_are_never_rated(league, roles, model, source, window):
    early = np.asarray(league["season"]) < 2019
    spoilt = league.drop_columns("home").append_column("early", [early])
    spoilt = spoilt.append_column("home", [np.where(early, league["home"], np.inf)])
    with pytest.raises(ef.InputError):
        model.replay(source(spoilt, **roles))
    tuned = ef.tune(model, source(spoilt, **roles), **window)
    assert tuned.params == ef.tune(model, ef.Matches(league.filter(early), **roles)).params


def test_a_scan_gives_what_memory_gives(league, roles, matches, model):
    streamed = ef.tune(
        model, ef.scan(lambda: league.to_reader(), batch_rows=200, **roles), **WINDOW
    )
    assert streamed.params == pytest.approx(ef.tune(model, matches, **WINDOW).params, rel=1e-4)


def test_a_scan_must_give_the_same_matches_again(league, roles, model):
    with pytest.raises(ef.InputError, match="read again"):
        ef.tune(model, ef.scan(league.to_reader(), **roles))
    sizes = iter(range(500, 700))
    with pytest.raises(ef.InputError, match="changed between two passes"):
        ef.tune(model, ef.scan(lambda: league[: next(sizes)], **roles))


def test_progress_is_shown_on_a_terminal_only(matches, model, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWN", 0)
    for terminal in False, True:
        monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
        screen.isatty = lambda terminal=terminal: terminal
        ef.tune(model, matches)
        assert ("passes" in screen.getvalue()) == terminal


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": ["k_facter"]}, "Did you mean 'k_factor'"),
        ({"params": []}, "params is empty"),
        ({"params": ["scale"]}, "no range of its own"),
        ({"params": {"k_factor": (-1, 5)}}, "at least 0"),
        ({"params": {"k_factor": (5, 5)}}, "low < high"),
        ({"params": {"k_factor": (0, math.inf)}}, "finite"),
        ({"params": {"k_factor": 20}}, r"\(low, high\)"),
        ({"by": "accuracy"}, "no gradient"),
        ({"by": "rps"}, "no metric 'rps'"),
        ({"tolerance": 0}, "tolerance is 0"),
        ({"max_passes": 0}, "max_passes is 0"),
        ({"seed": None}, "seed is None"),
        ({"since": "2030-01-01"}, "no rows to score"),
    ],
)
def test_bad_options_are_named(matches, model, options, message):
    with pytest.raises(ValueError, match=message):
        ef.tune(model, matches, **options)


def test_wrong_types_are_named(league, matches, model):
    with pytest.raises(TypeError, match="blend"):
        ef.tune(ef.Ensemble([model]), matches)
    with pytest.raises(TypeError, match="Matches"):
        ef.tune(model, league)


@pytest.mark.filterwarnings("ignore:these differ only in")
def test_it_beats_the_best_of_5000_draws_on_atp(data_dir):
    paths = [data_dir / "atp" / f"atp_matches_{year}.csv" for year in range(1990, 2014)]
    atp = ef.datasets.tennis(paths, ids="name", order="file")
    scored, model = np.asarray(atp.data["season"]) >= 2010, ef.presets.tennis_538()
    a, b, c = np.random.RandomState(5222020).random_sample((3, 5000))
    draws = pa.table({"k_factor.a": 2 * a, "k_factor.b": 3 * b + 2, "k_factor.c": c})
    best = np.min(ef.sweep(model, atp, draws, where=scored).table["log_loss"])
    assert best == pytest.approx(0.586053592, abs=1e-8)
    same_box = {"k_factor.a": (0, 2), "k_factor.b": (2, 5), "k_factor.c": (0, 1)}
    for params in None, same_box:
        assert ef.tune(model, atp, params=params, where=scored).metrics.log_loss < best
