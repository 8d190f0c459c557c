import datetime as dt

import numpy as np
import pytest

import eloforge as ef

from .season import PLAIN, TABLE, assert_same, every_model, matches

DATES = TABLE["date"].to_pylist()


@every_model
@pytest.mark.parametrize("period", [None, "season"])
def test_as_of_equals_a_replay_of_the_rows_up_to_then(model, period):
    run = model.replay(matches(period=period))
    for day in DATES[0], DATES[70], DATES[-1]:
        rows = sum(each <= day for each in DATES)
        expected = model.replay(matches(0, rows, period=period)).ratings
        assert_same(run.as_of(day), expected)
        assert run.as_of(day.isoformat())["Alderwick Rovers"] == expected["Alderwick Rovers"]


def test_as_of_a_day_without_matches_counts_the_idle_days():
    rows = ef.Matches(winner=["A", "C"], loser=["B", "D"], time=[0, 100])
    fading = ef.Elo(k_factor=400, half_life=30).replay(rows)
    assert [fading.as_of(day)["A"] for day in (0, 30, 60)] == pytest.approx([1700, 1600, 1550])
    drifting = ef.Elo(k_factor=ef.Kalman(sd=300, drift=10)).replay(rows)
    then, later = (drifting.as_of(day).table()["sd"][0].as_py() for day in (0, 30))
    assert later**2 == pytest.approx(then**2 + 30 * 10**2)


def test_idle_days_count_when_no_row_was_new():
    rows = ef.Matches(winner=["A"], loser=["B"], time=[0])
    ratings = ef.Elo(k_factor=400, half_life=30).replay(rows).ratings
    assert ratings.update(rows, new_only=True).as_of(30)["A"] == pytest.approx(1600)


def test_before_the_first_match_nobody_is_listed():
    early = PLAIN.replay(matches()).as_of("2000-01-01")
    assert len(early.table()) == len(early.table(active_since="1999-01-01")) == 0
    assert early["Alderwick Rovers"] == 1500


def test_a_run_cannot_look_back_past_its_start():
    run = PLAIN.replay(matches(0, 80)).ratings.update(matches(80))
    assert_same(run.as_of(DATES[79]), PLAIN.replay(matches(0, 80)).ratings)
    with pytest.raises(ValueError, match="starts from the ratings of"):
        run.as_of(DATES[0])


def test_looking_back_needs_times_of_the_right_kind():
    untimed = PLAIN.replay(matches(time=None))
    with pytest.raises(ef.InputError, match="time="):
        untimed.as_of(3)
    with pytest.raises(ValueError, match="time="):
        untimed.ratings.table(active_since=3)
    with pytest.raises(ef.InputError, match="expected a date"):
        PLAIN.replay(matches()).as_of(2016)


def test_a_past_result_is_corrected_by_replaying_from_before_it():
    run, scores = PLAIN.replay(matches()), matches().score
    scores[100] = float(scores[100] == 0)
    corrected = PLAIN.replay(matches(points=None, score=scores))
    start = run.as_of(DATES[100] - dt.timedelta(1))
    first = DATES.index(DATES[100])
    again = PLAIN.replay(matches(first, points=None, score=scores[first:]), start=start)
    assert_same(again.ratings, corrected.ratings)
    assert not again.ratings.table().equals(run.ratings.table())


@every_model
@pytest.mark.parametrize("min_matches", [1, 30])
def test_peaks_are_the_highest_points_of_each_history(model, min_matches):
    run = model.replay(matches())
    peaks = run.peaks(min_matches=min_matches).to_pylist()
    assert len(peaks) == 8
    assert (np.diff([peak["rating"] for peak in peaks]) <= 0).all()
    for peak in peaks:
        history = run.history(peak["entity"]).to_pylist()[min_matches - 1 :]
        best = max(history, key=lambda row: row["rating"])
        assert [peak[name] for name in ("rating", "time", "row")] == [
            best[name] for name in ("rating", "time", "row")
        ]
    assert len(run.peaks(min_matches=1000)) == 0


def test_filters_leave_entities_out_and_rank_the_rest():
    played = ef.Matches(winner=["A", "B", "B", "B"], loser=["B", "C", "D", "C"], time=[1, 2, 3, 4])
    ratings = PLAIN.replay(played).ratings

    def listed(**filters):
        table = ratings.table(**filters)
        assert table["rank"].to_pylist() == list(range(1, len(table) + 1))
        return "".join(table["entity"].to_pylist())

    assert listed() == "BADC"
    assert listed(min_matches=2) == "BC"
    assert listed(active_since=3) == "BDC"
    assert listed(min_matches=3, active_since=4) == "B"
    assert listed(active_since=5) == ""
