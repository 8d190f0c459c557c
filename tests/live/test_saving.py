import copy
import datetime as dt
import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from contract.models import MODELS as CONTRACT_MODELS
from numpy.testing import assert_array_equal

import eloforge as ef
from eloforge.ratings import saving

from .damage import damaged, loads
from .season import (
    ENSEMBLE,
    PLAIN,
    RICH,
    ROLES,
    TABLE,
    assert_same,
    every_model,
    matches,
    posix_only,
    state,
)

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ratings.arrow"


@every_model
@pytest.mark.parametrize("period", [None, "season", "pitch"])
@pytest.mark.parametrize("rows", [0, 29])
def test_loaded_ratings_carry_on_to_the_bit(path, model, period, rows):
    ratings = model.replay(matches(0, rows, period=period)).ratings
    ratings.save(path)
    loaded, whole = ef.load(path), model.replay(matches(period=period))
    assert loaded.model == model
    assert_same(loaded, ratings)
    assert_array_equal(loaded.update(matches(rows, period=period)).forecast, whole.forecast[rows:])
    assert_same(loaded, whole.ratings)


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([-1, 5], pa.int8()),
        pa.array([2**64 - 1, 0], pa.uint64()),
        pa.array(["", "\0é" * 40]),
        pa.array([f"ratings format 9, sha256 {'0' * 64}", "0" * 64]),
    ],
)
def test_ids_times_and_names_survive(path, ids):
    time = pa.array([dt.datetime(2024, 1, 1, 12)], pa.timestamp("ms", "Asia/Tokyo"))
    ratings = PLAIN.replay(ef.Matches(winner=ids[:1], loser=ids[1:], time=time)).ratings
    ratings.save(path, names={ids[0].as_py(): "Ann"})
    ef.load(path).save(path)
    assert_same(ef.load(path), ratings)
    assert ef.load(path).names == {ids[0].as_py(): "Ann"}


def test_a_file_moves_between_cpu_levels(path, monkeypatch):
    ratings = ENSEMBLE.replay(matches()).ratings
    ratings.save(path)
    for level in ef.simd_levels():
        monkeypatch.setenv("ELOFORGE_SIMD", level)
        assert state(ef.load(path)) == state(ratings)


def test_any_arrow_reader_opens_the_file(path):
    RICH.replay(matches()).ratings.save(path)
    table = pa.ipc.open_file(path).read_all()
    assert table.schema.metadata[b"eloforge"].startswith(
        f"ratings format {saving.FORMAT},".encode()
    )
    assert json.loads(table["model"][0][0].as_py())["kind"] == "Elo"


def test_format_1_gives_the_forecast_that_it_gave_when_saved():
    """The saved files are never written again. This one ends inside a period."""
    ratings = ef.load(SAVED / "format1.arrow")
    table = ratings.table().to_pydict()
    assert table["matches"] == [9, 10, 9, 10]
    assert table["sd"] == pytest.approx([77.89879241, 76.35960996, 77.89780900, 76.53924232])
    assert ratings.weights == pytest.approx({"home": 2.340584796159703}, abs=1e-12)
    last = ef.Matches(pa.csv.read_csv(SAVED / "matches.csv")[-1:], **ROLES, period="season")
    assert ratings.update(last).forecast[0] == pytest.approx(0.49957329302709186, abs=1e-12)


@pytest.mark.parametrize(
    "name", ["format1-plain", "format1-features", "format1-goals", "format2-features"]
)
def test_a_saved_file_carries_on_as_one_replay_would(name):
    ratings, rows = ef.load(SAVED / f"{name}.arrow"), pa.csv.read_csv(SAVED / "matches.csv")
    run = ratings.model.replay(ef.Matches(rows, **ROLES, order="season"))
    rest = ratings.update(ef.Matches(rows[11:], **ROLES, order="season"))
    assert rest.forecast == pytest.approx(run.forecast[11:], abs=1e-12)
    assert ratings.weights == pytest.approx(run.ratings.weights, abs=1e-9)
    for found, expected in zip(
        ratings.table().to_pylist(), run.ratings.table().to_pylist(), strict=True
    ):
        assert found == pytest.approx(expected, abs=1e-9)


def test_every_cut_and_every_altered_byte_is_refused(path):
    PLAIN.replay(matches(0, 2)).ratings.save(path)
    content = path.read_bytes()
    for at in range(len(content)):
        for bad in content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]:
            path.write_bytes(bad)
            with pytest.raises(ef.InputError, match=r"ratings\.arrow"):
                ef.load(path)


def test_a_newer_file_asks_for_an_upgrade(path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(saving, "FORMAT", saving.FORMAT + 1)
        PLAIN.start().save(path)
    with pytest.raises(ef.InputError, match="newer than this eloforge"):
        ef.load(path)


def test_a_pickle_or_another_table_is_not_taken_for_ratings(path):
    path.write_bytes(pickle.dumps(PLAIN.start()))
    with pytest.raises(ef.InputError, match="not a file of saved ratings"):
        ef.load(path)
    with pa.ipc.new_file(path, TABLE.schema) as writer:
        writer.write_table(TABLE)
    with pytest.raises(ef.InputError, match="not a file of saved ratings"):
        ef.load(path)


@pytest.mark.parametrize("period", [None, "season"])
@pytest.mark.parametrize("model", [PLAIN, RICH], ids=["plain", "rich"])
def test_damage_under_a_fresh_checksum_never_crashes(path, model, period):
    model.replay(matches(0, 30, period=period)).ratings.save(path)
    content, outcomes = path.read_bytes(), set()
    for seed in range(int(os.environ.get("ELOFORGE_EXAMPLES", 60))):
        path.write_bytes(damaged(content, seed))
        outcomes.add(loads(path))
    assert outcomes == {True, False}


def overwrite(path, name, at, value):
    columns = saving.saved_columns(path.read_bytes())
    [name] = [each for each in columns if each.startswith(name)]
    columns[name] = columns[name].to_numpy().copy()
    columns[name][at] = value
    path.write_bytes(saving.file_of(columns))


@pytest.mark.parametrize(
    ("name", "at", "value"),
    [
        ("state.member0.skill0.mean", 0, np.nan),
        ("state.member0.skill0.variance", 0, -1e6),
        ("state.clock", 0, np.inf),
        ("state.roster0.records", 4, np.inf),
    ],
)
def test_impossible_numbers_are_refused(path, name, at, value):
    RICH.replay(matches()).ratings.save(path)
    overwrite(path, name, at, value)
    with pytest.raises(ef.InputError, match="damaged"):
        ef.load(path)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("time_type", pa.array([], pa.timestamp("s", "Nowhere/Atall"))),
        ("state.roster0.keys", pa.DictionaryArray.from_arrays([0], pa.array([None], pa.string()))),
        ("state.roster0.keys", pa.array(["twice"] * 8)),
        ("state.clock", pa.array([], pa.float64())),
    ],
)
def test_impossible_columns_are_refused(path, name, values):
    PLAIN.replay(matches()).ratings.save(path)
    path.write_bytes(saving.file_of(saving.saved_columns(path.read_bytes()) | {name: values}))
    with pytest.raises(ef.InputError, match="damaged"):
        ef.load(path)


def test_a_rating_past_the_bound_is_a_divergence(path):
    PLAIN.replay(matches()).ratings.save(path)
    overwrite(path, "state.member0.skill0.mean", slice(None), 1e9)
    for look_up in ef.Ratings.table, lambda ratings: ratings["Alderwick Rovers"]:
        with pytest.raises(ef.DivergedError):
            look_up(ef.load(path))


def test_a_time_past_the_year_9999_still_prints(path):
    played = ef.Matches(winner=[1], loser=[2], time=pa.array([3_000_000], pa.date32()))
    PLAIN.replay(played).ratings.save(path)
    assert "10183-" in repr(ef.load(path))
    with pytest.raises(ef.InputError, match="10183-"):
        ef.load(path).update(ef.Matches(winner=[1], loser=[2], time=["2024-01-01"]))


@posix_only
def test_a_kill_in_mid_write_leaves_the_old_file(path):
    PLAIN.replay(matches()).ratings.save(path)
    old = path.read_bytes()
    # The system kills a process whose file passes this size.
    code = """if True:
        import resource, signal, sys, eloforge as ef
        ratings = ef.Elo().replay(ef.Matches(winner=range(9999), loser=range(1, 10000))).ratings
        ef.load
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        ratings.save(sys.argv[1], force=True)"""
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGXFSZ
    assert [each.stat().st_size for each in path.parent.glob(".*.tmp")] == [200_000]
    assert path.read_bytes() == old


def test_a_failed_write_leaves_the_old_file_and_no_other(path, monkeypatch):
    PLAIN.start().save(path)
    old = path.read_bytes()

    def full(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        PLAIN.start().save(path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [old]


@posix_only
def test_saving_keeps_a_link_and_the_permissions(path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    PLAIN.start().save(link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, len(ef.load(path))) == (0o600, 0)


@every_model
@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_models_matches_ratings_and_runs_pickle(model, clone):
    backwards = ef.Matches(TABLE.take(np.arange(60)[::-1]), **ROLES, period="season")
    run, rest = model.replay(backwards), matches(60, period="season")
    assert_array_equal(clone(model).replay(clone(backwards)).forecast, run.forecast)
    update = run.ratings.update(rest)
    assert_array_equal(clone(run.ratings).update(rest).forecast, update.forecast)
    for each in run, update:
        assert clone(each).table().equals(each.table())
        assert clone(each).metrics() == clone(each.metrics()) == each.metrics()
    assert_array_equal(clone(run.ratings.forecasts(rest)).forecast, run.ratings.predict(rest))


def test_sweeps_scans_and_their_runs_pickle():
    scan = pickle.loads(pickle.dumps(ef.scan(TABLE, **ROLES)))
    found, run = ef.sweep(PLAIN, scan, {"k_factor": [5, 30]}), RICH.replay(scan)
    assert pickle.loads(pickle.dumps(found)).best() == found.best()
    assert_same(pickle.loads(pickle.dumps(run)).ratings, run.ratings)


def test_every_model_goes_to_json_and_back():
    numbered = ef.Elo(initial_ratings={7: 1600, 2**63: 1400}, k_factor=np.float32(0.1))
    for model in *CONTRACT_MODELS.values(), ENSEMBLE, numbered:
        assert ef.Forecaster.from_json(model.to_json()) == model


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Expecting value"),
        ("[]", '"Elo" or "Ensemble"'),
        ('{"kind": "Eloo"}', "Did you mean 'Elo'"),
        ('{"kind": "Elo", "k": 3}', "'k'"),
        ('{"kind": "Elo", "k_factor": NaN}', "k_factor"),
        ('{"kind": "Elo", "k_factor": {"kind": "Logistic"}}', "k_factor"),
        ("[" * 100_000, "nested too deeply"),
        (ENSEMBLE.to_json(), "use Ensemble.from_json"),
    ],
    ids=lambda text: text[:20],
)
def test_json_that_is_no_model_is_refused(text, message):
    with pytest.raises(ef.InputError, match=message):
        ef.Elo.from_json(text)
