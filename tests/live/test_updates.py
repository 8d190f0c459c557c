import datetime as dt
import gc
import itertools
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

from .season import (
    PLAIN,
    RICH,
    ROLES,
    TABLE,
    assert_same,
    duels,
    every_model,
    matches,
    posix_only,
    state,
)

SIDES = {"a": "a", "b": "b", "score": "score"}


@every_model
@pytest.mark.parametrize("period", [None, "date", "season", "pitch"])
def test_every_split_gives_the_bits_of_one_replay(model, period):
    whole = model.replay(matches(0, 70, period=period))
    for step in 1, 3, 37:
        ratings = model.start()
        parts = (matches(at, min(at + step, 70), period=period) for at in range(0, 70, step))
        forecasts = [ratings.update(part).forecast for part in parts]
        assert_array_equal(np.concatenate(forecasts), whole.forecast)
        assert_same(ratings, whole.ratings)


@pytest.mark.parametrize("timed", [True, False])
def test_a_split_among_rows_that_tie_in_time_and_order_changes_no_bit(tmp_path, timed):
    model, rows = ef.Elo(terms=[ef.Term(ef.Experience(), weight=40)]), np.arange(24)
    data = duels(24, 4).to_pydict() | {"day": rows // 12, "weight": rows % 5 != 4}
    data["round"] = pa.array([f"round {row // 4}" for row in rows]).dictionary_encode()
    table, path = pa.table(data), tmp_path / "ratings.arrow"
    roles = SIDES | {"order": "round", "weight": "weight", "time": "day" if timed else None}
    whole = model.replay(ef.Matches(table, **roles)).forecast
    for step in 1, 3, 7:
        ratings = model.start()
        for at in range(0, 24, step):
            part, expected = table[at : at + step], whole[at : at + step]
            resumed = model.replay(ef.Matches(part, **roles), start=ratings, all_new=True)
            assert_array_equal(resumed.forecast, expected)
            if timed:
                streamed = model.replay(ef.scan(part, **roles), start=ratings, all_new=True)
                assert streamed.metrics().brier == pytest.approx(resumed.metrics().brier)
            updated = ratings.update(ef.Matches(part, **roles), all_new=True)
            assert_array_equal(updated.forecast, expected)
            ratings.save(path, force=not at)
            ratings = ef.load(path)


@every_model
def test_resuming_inside_a_period_leaves_the_start_alone(model):
    start = model.replay(matches(0, 30, period="season")).ratings
    before, whole = state(start), model.replay(matches(period="season"))
    rest = model.replay(matches(30, period="season"), start=start)
    assert_array_equal(rest.forecast, whole.forecast[30:])
    assert state(start) == before


def test_resuming_needs_ratings_of_the_same_model():
    with pytest.raises(ValueError, match="another model"):
        RICH.replay(matches(), start=PLAIN.start())
    with pytest.raises(TypeError, match=r"run\.ratings"):
        PLAIN.replay(matches(), start=PLAIN.replay(matches()))


@every_model
def test_earlier_rows_are_refused_and_rows_at_the_same_time_may_be_new(model):
    ratings = model.replay(matches(0, 40)).ratings
    before = state(ratings)
    with pytest.raises(ef.InputError, match=r'row 0, column "date".*last rated time'):
        ratings.update(matches(30, 50), all_new=True)
    assert state(ratings) == before
    ratings.update(matches(39, 40), all_new=True)
    assert sum(ratings.table()["matches"].to_pylist()) == 2 * 41


# An update logs what it overwrites or, if it is larger than the state, works on a copy.
@pytest.mark.parametrize("rows", [20, 5000])
@pytest.mark.parametrize("members", [1, 20])
@pytest.mark.parametrize("period", [None, "day"])
def test_a_divergence_in_the_last_row_undoes_the_whole_update(rows, members, period):
    model = ef.Ensemble(ef.Elo(k_factor=10 + k) for k in range(members))

    def batch(entities, first_day, last_weight):
        days, weights = first_day + np.arange(rows) // 7, np.r_[np.ones(rows - 1), last_weight]
        table = duels(rows, entities).append_column("day", [days])
        return ef.Matches(table, **SIDES, time="day", period=period, weight=weights)

    ratings = model.replay(batch(10, 0, 1)).ratings
    untouched = ratings.copy()
    with pytest.raises(ef.DivergedError, match=f"row {rows - 1}"):
        ratings.update(batch(40, rows // 7, 1e9))
    assert state(ratings) == state(untouched)
    more = batch(30, rows // 7, 1)
    assert_array_equal(ratings.update(more).forecast, untouched.update(more).forecast)


def test_a_bad_value_or_another_kind_of_id_changes_nothing():
    ratings = RICH.replay(matches(0, 40)).ratings
    before, rest = state(ratings), TABLE[40:43].to_pydict()
    for change in {"home": [1, 1, np.inf]}, {"home_team": [1, 2, 3], "away_team": [4, 5, 6]}:
        with pytest.raises(ef.InputError):
            ratings.update(ef.Matches(rest | change, **ROLES))
        assert state(ratings) == before


@pytest.mark.parametrize(
    ("sides", "score", "time"),
    [(("A", None), 1, 5), (("A", 3), 1, 5), (("A", "C"), 2, 5), (("A", "C"), 1, 4)],
)
def test_one_bad_match_changes_nothing(sides, score, time):
    ratings = PLAIN.start()
    ratings.update_one("A", "B", 1, time=5)
    before = state(ratings)
    with pytest.raises(ef.InputError):
        ratings.update_one(*sides, score, time=time)
    assert state(ratings) == before


def test_an_interrupt_at_any_call_within_an_update_changes_nothing():
    ratings, more = RICH.replay(matches(0, 40)).ratings, matches(40)
    before = state(ratings)
    for stop in itertools.count():
        calls = itertools.count()

        def interrupt(frame, event, _, calls=calls, stop=stop):
            # Python swallows what is raised in a generator that is being thrown away.
            if event == "call" and frame.f_code.co_name != "<genexpr>" and next(calls) == stop:
                raise KeyboardInterrupt

        gc.disable()
        sys.setprofile(interrupt)
        try:
            ratings.update(more)
            break
        except KeyboardInterrupt:
            assert state(ratings) == before
        finally:
            sys.setprofile(None)
            gc.enable()
    assert stop > 10
    assert_same(ratings, RICH.replay(matches()).ratings)


@posix_only
@pytest.mark.parametrize("entities", [50, 60_000])
def test_ctrl_c_inside_the_engine_changes_nothing(entities):
    model = ef.Ensemble(ef.Elo(k_factor=k) for k in range(1, 65))
    ratings = model.start()
    ratings.update(ef.Matches(winner=np.arange(entities), loser=np.arange(entities) + 1))
    more, before = ef.Matches(duels(50_000, entities + 100), **SIDES), state(ratings)

    def interrupt_if_in_the_engine(*_):
        try:
            ratings.predict_one(0, 1)
        except RuntimeError:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt from None

    usual = signal.signal(signal.SIGALRM, interrupt_if_in_the_engine)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    try:
        with pytest.raises(KeyboardInterrupt):
            ratings.update(more)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    assert state(ratings) == before


def test_runs_never_change_however_far_the_ratings_move_on():
    table, ratings, runs = duels(9000, 50), PLAIN.start(), {}
    cuts = [0, 10, 20, 900, 1500, 1510, 4000, 4010, 4020]
    for start, stop in itertools.pairwise(cuts):
        runs[start, stop] = ratings.update(ef.Matches(table[start:stop], **SIDES))
    for row in table[4020:].to_pylist():
        ratings.update_one(*row.values())
    for (start, stop), run in runs.items():
        run.ratings.update_one(0, 1, 1)
        expected = PLAIN.replay(ef.Matches(table[:stop], **SIDES))
        assert_same(run.ratings, expected.ratings)
        assert run.table().equals(expected.table()[start:])
        with pytest.raises(ValueError, match="read-only"):
            run.forecast[0] = 0


def test_predictions_leave_no_trace():
    ratings = PLAIN.replay(matches()).ratings
    before = state(ratings)
    assert ratings.predict_one("New", "Newer") == 0.5
    assert ratings.predict(ef.Matches(a=["New"], b=["Newer"], score=[1])).tolist() == [0.5]
    assert state(ratings) == before


def test_ids_and_times_come_back_in_their_own_types():
    ratings, ids = PLAIN.start(), pa.array([1, 2], pa.int16())
    ratings.update(ef.Matches(winner=ids[:1], loser=ids[1:], time=[dt.date(2024, 1, 1)]))
    assert ratings.table()["entity"].type == pa.int16()
    ratings.update_one(1, 2**40, 1, time=dt.date(2024, 1, 2))
    assert set(ratings) == {1, 2, 2**40}
    assert ratings.time == dt.date(2024, 1, 2)


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (np.datetime64("2024-01-02"), dt.date(2024, 1, 2)),
        (np.datetime64("2024-01-02T03:04"), dt.datetime(2024, 1, 2, 3, 4)),
        (pa.scalar(dt.date(2024, 1, 2), pa.date64()), dt.date(2024, 1, 2)),
        ("2024-01-02", dt.date(2024, 1, 2)),
        ("2024-01-02T03:00+02:00", dt.datetime(2024, 1, 2, 1, tzinfo=dt.UTC)),
        (np.float32(1.5), 1.5),
        (Decimal("1.5"), 1.5),
    ],
)
def test_single_matches_take_any_type_of_time_and_can_be_saved(tmp_path, time, expected):
    ratings = PLAIN.start()
    for a in "A", "A", ["A", "C"]:
        ratings.update_one(a, "B", 1, time=time)
    ratings.save(tmp_path / "ratings.arrow")
    loaded = ef.load(tmp_path / "ratings.arrow")
    assert loaded.time == expected
    assert max(loaded.table()["matches"].to_pylist()) == 3


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_single_match_subtracts_narrow_numbers_as_a_batch_does(dtype):
    model = ef.Elo(terms=[ef.Term(("x", "y"), weight=3)], margin=ef.MarginMultiplier())
    x, y = np.array([[1.1], [30.3]]).astype(dtype)
    run = model.replay(ef.Matches({"x": x, "y": y}, a=[1], b=[2], points=(x, y)))
    ratings = model.start()
    assert ratings.update_one(1, 2, (x[0], y[0]), values={"x": x[0], "y": y[0]}) == run.forecast[0]
    assert_same(ratings, run.ratings)


def test_bad_values_of_a_single_match_are_explained():
    ratings = ef.Elo(skills=[ef.Skill("pitch", k_factor=8, context="pitch")]).start()
    with pytest.raises(TypeError, match="values= takes a dict"):
        ratings.update_one("A", "B", 1, values=["pitch"])
    with pytest.raises(ef.InputError, match='column "pitch"'):
        ratings.update_one("A", "B", 1, values={"pitch": ["grass"]})


@posix_only
def test_small_updates_touch_no_memory_in_proportion_to_the_entities():
    import resource

    entities = 2_000_000
    ratings = PLAIN.start()
    ratings.update(ef.Matches(winner=np.arange(entities), loser=np.arange(entities) + 1))
    few = ef.Matches(duels(10, 100), **SIDES)
    ratings.update(few)
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    runs = [ratings.update(few, all_new=True) for _ in range(100)]
    # A copy of the state is 100 MB: 50 page faults even with huge pages.
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 10 * len(runs)


def test_threads_lose_no_update_and_see_none_half_done():
    ratings, pair = PLAIN.start(), ef.Matches(winner=["A", "B"] * 20, loser=["B", "C"] * 20)
    ratings.update(pair)

    def write():
        for _ in range(100):
            table = ratings.update(pair, all_new=True).ratings.table()
            assert table["matches"].to_numpy().sum() % 2 == 0
            for _ in range(20):
                ratings.update_one("X", "Y", 1)

    def read():
        for _ in range(100):
            for table in ratings.table(), ratings.copy().table():
                played = {row["entity"]: row["matches"] for row in table.to_pylist()}
                assert played["B"] == 2 * played["A"] == 2 * played["C"]
                assert played["A"] % 20 == 0
                assert table["rating"].to_numpy().mean() == pytest.approx(1500, abs=1e-8)
            assert 0.5 < ratings.predict_one("A", "C") < 1

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(5) as pool:
            for future in [pool.submit(work) for work in (write, read, write, read, write)]:
                future.result()
    finally:
        sys.setswitchinterval(usual)

    alone = PLAIN.start()
    for _ in range(301):
        alone.update(pair, all_new=True)
    alone.update(ef.Matches(winner=["X"] * 6000, loser=["Y"] * 6000))
    assert_same(ratings, alone)


def test_a_match_from_before_the_last_rated_time_is_not_forecast():
    ratings = ef.Elo().replay(ef.Matches(winner=["A"], loser=["B"], time=[5])).ratings
    fixtures = ef.Matches(a=["A"] * 3, b=["B"] * 3, time=[5, None, 4])
    assert ratings.predict(fixtures[:2]) == pytest.approx([0.528751] * 2, abs=5e-7)
    with pytest.raises(ef.InputError, match=r"^row 2: the ratings run to 5, .* seen past 4"):
        ratings.predict(fixtures)
    with pytest.raises(ef.InputError, match="the ratings run to 5"):
        ratings.predict_one("A", "B", time=4)
