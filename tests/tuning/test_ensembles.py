import math

import numpy as np
import pytest

import eloforge as ef

UNLIKE = [
    ef.Elo(k_factor=4, terms=[ef.Term("home", weight=40)]),
    ef.Elo(k_factor=0.5, scale=math.log(10), initial=0, outcome=ef.Probit()),
    ef.Elo(k_factor=ef.Kalman(sd=300, drift=20), season=ef.Season()),
]
THREE_WAY = [ef.Elo(outcome=ef.Draws(), k_factor=40), ef.Elo(outcome=ef.Goals(), k_factor=3)]


@pytest.mark.parametrize("weights", [None, [5, 0, 2]])
def test_the_forecast_is_the_mean_of_unlike_members(matches, weights):
    each = [model.replay(matches).forecast for model in UNLIKE]
    found = ef.Ensemble(UNLIKE, weights=weights).replay(matches).forecast
    np.testing.assert_allclose(found, np.average(each, axis=0, weights=weights), atol=1e-12)


@pytest.mark.parametrize(("models", "by"), [(UNLIKE, "log_loss"), (THREE_WAY, "rps")])
def test_no_other_weights_do_better(matches, models, by):
    def loss(ensemble):
        return getattr(ensemble.replay(matches).metrics(since="2016-01-01"), by)

    fitted = ef.blend(models, matches, since="2016-01-01", by=by)
    random = np.random.default_rng(0)
    near = abs(fitted.weights + random.normal(0, 0.01, (20, len(models))))
    others = [*np.eye(len(models)), *random.random((20, len(models))), *near]
    assert loss(fitted) < min(loss(ef.Ensemble(models, weights=each)) for each in others) + 1e-9


def test_weights_come_from_the_window_alone(league, roles, matches):
    early = ef.Matches(league.filter(np.asarray(league["season"]) < 2019), **roles)
    expected = ef.blend(UNLIKE, early)
    assert ef.blend(UNLIKE, matches, until="2019-01-01") == expected
    streamed = ef.blend(UNLIKE, ef.scan(league, batch_rows=100, **roles), until="2019-01-01")
    assert streamed.weights == pytest.approx(expected.weights)


def test_an_ensemble_in_the_list_gets_one_weight(matches):
    fitted = ef.blend([UNLIKE[0], ef.Ensemble(UNLIKE[1:], weights=[1, 3])], matches)
    assert fitted.weights[2] == pytest.approx(3 * fitted.weights[1])
    assert fitted.weights[1] > 0


def test_a_blend_saves_and_resumes(league, roles, matches, tmp_path):
    fitted = ef.blend(UNLIKE, matches)
    fitted.replay(ef.Matches(league[:600], **roles)).ratings.save(tmp_path / "ratings.arrow")
    ratings = ef.load(tmp_path / "ratings.arrow")
    assert ratings.model == fitted
    rest = ratings.update(ef.Matches(league[600:], **roles))
    np.testing.assert_allclose(rest.forecast, fitted.replay(matches).forecast[600:], atol=1e-12)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, math.nan], [math.inf, -math.inf]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights must be 2"):
        ef.Ensemble(UNLIKE[:2], weights=weights)


def test_bad_members_are_refused(matches):
    for models, message in [
        ([], "one or more"),
        ([UNLIKE[0], THREE_WAY[0]], "different things"),
        ([ef.Elo()] * 201, "limit"),
    ]:
        with pytest.raises(ValueError, match=message):
            ef.blend(models, matches)
