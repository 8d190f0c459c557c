"""The engine's gradients, which `tune` follows, agree with central differences of replays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eloforge as ef
from eloforge.engine.gradient import gradient_of
from eloforge.engine.history import history_of

from .histories import TRAITS, history
from .models import MODELS
from .test_long_histories import ROLES, long_table

STEP = 1e-5


def off_its_kinks(model):
    """With no parameter at 0, which may be a bound, or the kink of an L1 penalty."""
    zeros = {name: ends for name, ends in model.bounds.items() if model.params[name] == 0}
    return model.with_params({name: high / 100 for name, (_, high) in zeros.items()})


def differences(model, names, measure):
    """A row for each parameter: the derivative of `measure` in the parameter's logarithm."""

    def at(name, factor):
        return np.array(measure(model.with_params({name: model.params[name] * factor})))

    return np.array([(at(name, 1 + STEP) - at(name, 1 - STEP)) / (2 * STEP) for name in names])


@pytest.mark.parametrize("traits", [(), TRAITS], ids=["plain rows", "every trait"])
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_gradient_of_every_metric(model, traits):
    model = off_its_kinks(model)
    matches = history(model, 0, traits=traits).matches()
    names = [*model.bounds, "scale"]
    metrics = model.replay(matches).metrics().to_dict()
    smooth = [by for by in metrics if by not in ("n", "accuracy")]

    def measure(changed):
        return [*map(changed.replay(matches).metrics().to_dict().get, smooth)]

    for by, expected in zip(smooth, differences(model, names, measure).T, strict=True):
        sums, gradient, _ = gradient_of(model, names, history_of(matches), by=by, threads=1)
        assert sums.means()[by] == pytest.approx(metrics[by], rel=1e-10)
        found = gradient * [model.params[name] for name in names]
        assert_allclose(found, expected, rtol=1e-5, atol=1e-8, err_msg=f"{by} in {names}")


def test_the_outer_product_is_that_of_each_rows_gradient():
    model = ef.Elo(k_factor=ef.Kalman(), terms=[ef.Term("home", weight=40)])
    matches, names = history(model, 0, traits=()).matches(), [*model.bounds]

    def row_losses(changed):
        return -np.log(abs(1 - matches.score - changed.replay(matches).forecast))

    rows = differences(model, names, row_losses) / np.c_[[model.params[name] for name in names]]
    found = gradient_of(model, names, history_of(matches), by="log_loss", threads=1)
    assert_allclose(found.outer, rows @ rows.T / len(matches), rtol=1e-6)


@pytest.mark.parametrize("level", ef.simd_levels())
@pytest.mark.parametrize("name", ["plain", "season with transfer", "newcomers", "kalman goals"])
def test_derivatives_carry_over_tiles_and_a_streams_batches(monkeypatch, name, level):
    monkeypatch.setenv("ELOFORGE_SIMD", level)
    model, table = off_its_kinks(MODELS[name]), long_table(70_001, 300)[:17_000]
    matches, names = ef.Matches(table, **ROLES), [*model.bounds]
    expected = differences(model, names, lambda m: m.replay(matches).metrics(since=100).log_loss)
    for rows in matches, ef.scan(table.to_reader(max_chunksize=7_001), **ROLES):
        found = gradient_of(model, names, history_of(rows, since=100), by="log_loss", threads=2)
        scaled = found.gradient * [model.params[name] for name in names]
        assert_allclose(scaled, expected, rtol=1e-5, atol=1e-8)
