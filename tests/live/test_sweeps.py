import io
import itertools
import sys

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef
from eloforge import progress
from eloforge.stream import scan as scan_module

from .season import GOALS, PLAIN, RICH, ROLES, TABLE, assert_same_sweep, duels, matches

SETS = ef.sample({"k_factor": (1, 80)}, n=150)
SIDES = {"a": "a", "b": "b", "score": "score"}


def test_a_grid_has_every_combination_with_the_last_name_fastest():
    axes = {"a": range(3), "b": np.array([0.5, 2]), "c": [7], "d": (1, 2, 3)}
    rows = [tuple(row.values()) for row in ef.grid(axes | {"c": iter([7])}).to_pylist()]
    assert rows == list(itertools.product(*axes.values()))
    assert ef.grid({str(name): [1] for name in range(100)}).shape == (1, 100)


@pytest.mark.parametrize("method", ["uniform", "sobol"])
def test_samples_are_seeded_and_fill_their_ranges(method):
    ranges = {"a": (-2, 6), "b": (1, 10_000, "log"), "c": (3, 3)}
    sets = ef.sample(ranges, n=4000, seed=1, method=method)
    assert sets.equals(ef.sample(ranges, n=4000, seed=1, method=method))
    assert not sets.equals(ef.sample(ranges, n=4000, seed=2, method=method))
    shares = [0, 0.25, 0.5, 1]
    assert np.quantile(sets["a"], shares) == pytest.approx([-2, 0, 2, 6], abs=0.2)
    assert np.quantile(np.log10(sets["b"]), shares) == pytest.approx([0, 1, 2, 4], abs=0.1)
    assert set(sets["c"].to_pylist()) == {3}


@pytest.mark.parametrize("given", [5, (2, 1), (0, np.inf), (0, 1, "log"), (1, 2, "ln"), "ab", [1]])
def test_a_bad_range_is_named(given):
    with pytest.raises(ValueError, match="k_factor: "):
        ef.sample({"k_factor": given}, n=3)


@pytest.mark.parametrize("axis", [5, "10", [1, np.nan], ["x"], [[1, 2]]])
def test_a_bad_axis_is_named(axis):
    with pytest.raises((TypeError, ef.InputError), match="k_factor"):
        ef.grid({"k_factor": axis})


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({"kfactor": [1]}, {}, "Did you mean 'k_factor'"),
        ({"k_factor": [1, -1]}, {}, 'row 1, column "k_factor"'),
        ({"k_factor": [1, 2], "scale": [400]}, {}, "scale"),
        ({"k_factor": 3}, {}, "k_factor"),
        ({}, {}, "at least one"),
        (SETS, {"dtype": "float16"}, "dtype"),
        (SETS, {"threads": 0}, "threads"),
        (SETS, {"memory": "2GB"}, "bytes"),
        (SETS, {"since": "2030-01-01"}, "no rows to score"),
    ],
)
def test_a_bad_sweep_is_refused(params, options, message):
    with pytest.raises(ValueError, match=message):
        ef.sweep(PLAIN, matches(), params, **options)


@pytest.mark.parametrize("by", ["log_loss", "brier", "accuracy"])
def test_best_and_top_follow_the_metric(by):
    found = ef.sweep(PLAIN, matches(), SETS)
    assert found.table["k_factor"].equals(SETS["k_factor"])
    sign = -1 if by == "accuracy" else 1
    rows = sorted(found.table.to_pylist(), key=lambda row: sign * row[by])
    assert [each.k_factor for each in found.top(5, by=by).members] == [
        row["k_factor"] for row in rows[:5]
    ]
    best = found.best(by=by).replay(matches()).metrics()
    assert getattr(best, by) == pytest.approx(rows[0][by], abs=1e-12)
    with pytest.raises(ValueError, match="Did you mean"):
        found.best(by=by[:-1])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("source", [matches, lambda: ef.scan(TABLE, batch_rows=30, **ROLES)])
def test_diverged_sets_are_flagged_rank_last_and_harm_no_other(dtype, source):
    found = ef.sweep(PLAIN, source(), {"k_factor": [1e9, 10, 1e300, 30]}, dtype=dtype)
    sound = ef.sweep(PLAIN, source(), {"k_factor": [10, 30]}, dtype=dtype)
    assert found.table["diverged"].to_pylist() == [True, False, True, False]
    assert found.table.take([1, 3]).equals(sound.table)
    for by in found.metrics:
        assert found.ranked(by)["diverged"].to_pylist() == [False, False, True, True]
        assert found.top(4, by=by) == sound.top(2, by=by)
    with pytest.raises(ef.DivergedError, match="every set diverged"):
        ef.sweep(PLAIN, source(), {"k_factor": [1e9]}, dtype=dtype).best()


@pytest.mark.parametrize("model", [PLAIN, RICH, GOALS], ids=["plain", "rich", "goals"])
@pytest.mark.parametrize("memory", [None, 1])
def test_a_sweep_of_a_stream_equals_one_in_memory(model, memory):
    sets = ef.sample({"temperature": (0.5, 2), "scale": (300, 500)}, n=40)
    window = {"since": "2015-06-01", "until": "2017-05-01", "where": "home"}
    scan = ef.scan(TABLE, batch_rows=33, **ROLES, period="season")
    found = ef.sweep(model, scan, sets, memory=memory, **window)
    assert_same_sweep(found, ef.sweep(model, matches(period="season"), sets, **window))


def test_waves_shed_sets_as_entities_arrive():
    table, passes = pa.concat_tables([duels(2000, 10), duels(6000, 4000)]), []
    scan = ef.scan(lambda: passes.append(1) or table, batch_rows=1000, **SIDES)
    found = ef.sweep(PLAIN, scan, SETS, memory=4000 * 8 * 50)
    assert 3 <= len(passes) <= 5
    assert_same_sweep(found, ef.sweep(PLAIN, ef.Matches(table, **SIDES), SETS))


def test_a_one_shot_stream_that_needs_two_passes_is_refused_unread():
    reader = TABLE.to_reader()
    scan = ef.scan(reader, entities=1_000_000, **ROLES)
    with pytest.raises(ef.InputError, match="4,096 sets need a second pass"):
        ef.sweep(PLAIN, scan, ef.sample({"k_factor": (1, 80)}, n=4096))
    assert reader.read_all().equals(TABLE)


def test_a_one_shot_stream_of_unknown_size_is_kept_if_short_and_loses_no_row(monkeypatch):
    sets = ef.sample({"k_factor": (1, 80)}, n=600)
    expected = ef.sweep(PLAIN, matches(), sets)
    assert_same_sweep(ef.sweep(PLAIN, ef.scan(TABLE.to_reader(20), **ROLES), sets), expected)
    monkeypatch.setattr(scan_module, "SHORT_ROWS", 50)
    scan = ef.scan(TABLE.to_reader(20), **ROLES)
    with pytest.raises(ef.InputError, match="second pass"):
        ef.sweep(PLAIN, scan, sets)
    assert_same_sweep(ef.sweep(PLAIN, scan, sets, memory=2**40), expected)


def test_a_one_shot_stream_with_more_entities_than_it_said_is_refused():
    scan = ef.scan(duels(6000, 4000).to_reader(), entities=10, **SIDES)
    with pytest.raises(ef.InputError, match="second pass"):
        ef.sweep(PLAIN, scan, SETS, memory=500_000)


def test_a_source_that_changes_between_waves_is_refused():
    sizes = itertools.count(100)
    with pytest.raises(ef.InputError, match="same matches each time"):
        ef.sweep(PLAIN, ef.scan(lambda: TABLE[: next(sizes)], **ROLES), SETS, memory=1)


def test_a_row_of_the_window_that_lies_astray_after_it_is_noticed():
    astray = pa.concat_tables([TABLE, TABLE[:1]])
    with pytest.raises(ef.InputError, match="back in time"):
        ef.sweep(PLAIN, ef.scan(astray, batch_rows=20, **ROLES), SETS, until="2016-01-01")


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal_and_changes_nothing(monkeypatch, terminal):
    expected, screen = ef.sweep(PLAIN, matches(), SETS), io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWN", -1)
    assert_array_equal(ef.sweep(PLAIN, matches(), SETS).table["brier"], expected.table["brier"])
    assert ("sweep: 100%" in screen.getvalue()) if terminal else not screen.getvalue()
