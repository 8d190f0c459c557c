"""No row is rated twice, and with new_only a grown file gives the bits of one replay."""

import datetime as dt
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import eloforge as ef
from eloforge.ratings import record

from .season import PLAIN, ROLES, TABLE, assert_same, duels, every_model, matches

SAVED = Path(__file__).parent / "saved"
LONG = 60_000
timed_or_not = pytest.mark.parametrize("time", ["day", None])


def games(rows, entities=30, seed=0):
    """Seven a day."""
    return duels(rows, entities, seed).append_column("day", [np.arange(rows) // 7])


def roles(time):
    return {"a": "a", "b": "b", "score": "score", "time": time}


def in_memory(table, time):
    return ef.Matches(table, **roles(time))


def streamed(table, time):
    return ef.scan(table, **roles(time), batch_rows=max(5, len(table) // 9))


either_way = pytest.mark.parametrize("read", [in_memory, streamed])


def rated(table, time, *cuts, read=in_memory):
    ratings = PLAIN.start()
    for start, stop in pairwise([0, *cuts]):
        ratings = PLAIN.replay(read(table[start:stop], time), start=ratings).ratings
    return ratings


def changed(table, row, how):
    if how == "removed":
        return pa.concat_tables([table[:row], table[row + 1 :]])
    if how == "added":
        stranger = table[row : row + 1].set_column(0, "a", [[999]])
        return pa.concat_tables([table[:row], stranger, table[row:]])
    scores = table["score"].to_numpy().copy()
    scores[row] = 1 - scores[row]
    return table.set_column(2, "score", [scores])


@every_model
@pytest.mark.parametrize("period", [None, "season"])
def test_a_file_that_grows_each_week_gives_one_replay(tmp_path, model, period):
    model.start().save(path := tmp_path / "ratings")
    before = 0
    for rows in 1, 2, 7, 7, 30, 29, 58, len(TABLE):
        ratings = ef.load(path)
        run = ratings.update(matches(0, rows, period=period), new_only=True)
        ratings.save(path)
        before, skipped = max(before, rows), before
        whole = model.replay(matches(0, before, period=period))
        assert_same(ratings, whole.ratings)
        np.testing.assert_array_equal(run.forecast, whole.forecast[skipped:])


@either_way
@timed_or_not
@pytest.mark.parametrize("size", [200, LONG])
@pytest.mark.parametrize(
    ("first", "stop"),
    [(0, 1), (0.2, 1), (0.7, 1), (0.8, 1), (0, 0.9), (0.7, 0.9), (0.2, 0.7), (0, 0.2), (0.9, 1)],
    ids=str,
)
def test_any_stretch_of_the_history_comes_again(read, time, size, first, stop):
    table = games(size)
    first, stop, *cuts = (round(size * share) for share in (first, stop, 0.2, 0.7, 0.9))
    start = rated(table, time, *cuts, read=read)
    if first < cuts[-1]:
        with pytest.raises(ef.InputError, match=r"row 0: this match was rated before.*new_only"):
            PLAIN.replay(read(table[first:stop], time), start=start)
    run = PLAIN.replay(read(table[first:stop], time), start=start, new_only=True)
    assert_same(run.ratings, rated(table, time, max(stop, cuts[-1])))


@either_way
@timed_or_not
@pytest.mark.parametrize("how", ["changed", "removed", "added"])
@pytest.mark.parametrize(("size", "row"), [(200, 1), (200, 90), (200, 189), (LONG, LONG - 500)])
def test_a_changed_old_row_is_named(read, time, how, size, row):
    table = games(size)
    start, edited = rated(table, time, size - 10), read(changed(table, row, how), time)
    with pytest.raises(ef.InputError, match=f"row {row}: this result is not the one"):
        PLAIN.replay(edited, start=start, new_only=True)
    with pytest.raises(ef.InputError, match="rated before"):
        PLAIN.replay(edited, start=start)


@either_way
@timed_or_not
@pytest.mark.parametrize("how", ["changed", "added"])
@pytest.mark.parametrize(
    ("size", "row"), [(4, 0), (4, 1), (4, 2), (200, 0), (LONG, 0), (LONG, 30), (LONG, 20_000)]
)
def test_a_change_is_refused_however_early(read, time, how, size, row):
    table = games(size + 3)
    start = rated(table, time, size)
    with pytest.raises(ef.InputError, match="changed"):
        PLAIN.replay(read(changed(table, row, how), time), start=start, new_only=True)


def test_rows_too_far_back_to_check_are_not_taken_on_trust():
    table = games(LONG)
    with pytest.raises(ef.InputError, match="too far back"):
        rated(table, "day", LONG - 9).update(in_memory(table[1000:], "day"), new_only=True)


def test_fixtures_get_their_results():
    def season(played):
        table = games(70)
        scores = pa.array(table["score"].to_numpy(), mask=np.arange(70) >= played)
        return in_memory(table.set_column(2, "score", [scores]), "day")

    ratings = PLAIN.replay(season(0)).ratings
    for played in 10, 10, 14, 45, 70:
        run = ratings.update(season(played), new_only=True)
        assert_same(ratings, PLAIN.replay(season(played)).ratings)
    assert len(run.matches) == 25


def test_rows_of_update_one_are_known_too():
    table, ratings = games(40), PLAIN.start()
    for a, b, score, day in zip(*table[:30].to_pydict().values(), strict=True):
        ratings.update_one(a, b, score, time=day)
    ratings.update(in_memory(table, "day"), new_only=True)
    assert_same(ratings, rated(table, "day", 40))


def test_a_mask_follows_the_rows_that_are_left():
    table, mask = games(50), np.arange(50) % 2 == 0
    start = rated(table, "day", 21)
    run = PLAIN.replay(in_memory(table, "day"), start=start, new_only=True, where=mask)
    whole = PLAIN.replay(in_memory(table, "day"))
    assert run.metrics() == whole.metrics(where=mask & (np.arange(50) >= 21))


def one_day(*results):
    winners, losers = zip(*results, strict=True)
    return ef.Matches(winner=[*winners], loser=[*losers], time=[dt.date(2024, 1, 1)] * len(results))


def test_two_games_with_one_result_on_one_day():
    twice = PLAIN.replay(one_day("AB", "AB")).ratings
    assert twice.table()["matches"].to_pylist() == [2, 2]
    for second in (
        lambda ratings: ratings.update_one("A", "B", 1, time="2024-01-01"),
        lambda ratings: ratings.update(one_day("AB", "AB"), new_only=True),
        lambda ratings: ratings.update(one_day("AB"), all_new=True),
    ):
        ratings = PLAIN.replay(one_day("AB")).ratings
        second(ratings)
        assert_same(ratings, twice)


def test_a_second_sitting_is_new_and_a_shuffled_one_is_not():
    ratings = PLAIN.replay(one_day("AB", "CD")).ratings
    for new_only in False, True:
        for again in one_day("CD", "AB"), one_day("EF", "AB"):
            with pytest.raises(ef.InputError):
                ratings.update(again, new_only=new_only)
    ratings.update(one_day("BA", "AC"))
    assert_same(ratings, PLAIN.replay(one_day("AB", "CD", "BA", "AC")).ratings)


@pytest.mark.parametrize("entities", [2, 6, 50])
def test_ordinary_rows_without_times_are_never_taken_for_old_ones(entities):
    table = games(20_000, entities)
    cuts = np.cumsum(np.random.default_rng(0).integers(30 if entities == 2 else 1, 90, 300))
    assert_same(rated(table, None, *cuts), rated(table, None, cuts[-1]))
    assert_same(rated(table, None, *range(1, 300)), rated(table, None, 299))


def test_a_few_entities_who_play_all_day_can_be_split_within_a_day():
    table = duels(3000, 8).append_column("day", [np.arange(3000) // 60])
    cuts = range(100, 3001, 25)
    ratings = rated(table, "day", *cuts)
    assert_same(ratings, rated(table, "day", 3000))
    for again in table[-25:], table[-8:], table[-60:]:
        with pytest.raises(ef.InputError, match="rated before"):
            ratings.update(in_memory(again, "day"))
        assert not len(ratings.update(in_memory(again, "day"), new_only=True).matches)


def test_one_row_without_a_time_may_be_a_coincidence():
    table = games(50)
    ratings = rated(table, None, 30)
    with pytest.raises(ef.InputError, match="nothing says"):
        ratings.update(in_memory(table[29:], None), new_only=True)
    with pytest.raises(ef.InputError, match="rated before"):
        ratings.update(in_memory(table, "day"))
    with pytest.raises(ef.InputError, match="the rated ones do not"):
        ratings.update(in_memory(table, "day"), new_only=True)


def test_threads_that_send_one_batch_count_it_once():
    table = games(3000)
    ratings, batch = rated(table, "day", 7), in_memory(table, "day")
    with ThreadPoolExecutor(4) as pool:
        sizes = pool.map(lambda _: len(ratings.update(batch, new_only=True).matches), range(8))
    assert sum(sizes) == 2993


def test_a_failed_update_leaves_no_mark():
    table, ratings = games(LONG), PLAIN.start()
    ratings.update(in_memory(table[100:200], "day"))
    with suppress(ef.InputError):
        ratings.update(in_memory(table, "day"), all_new=True)
    ratings = pickle.loads(pickle.dumps(ratings))
    ratings.update(in_memory(table[200:], "day"))
    assert not len(ratings.update(in_memory(table[100:], "day"), new_only=True).matches)


def test_the_marks_of_long_batches_outlast_any_number_of_short_ones():
    marks = record.marked(record.NO_MARKS, 10**6, 1)
    for count in range(2 * 10**6, 2 * 10**6 + 3 * record.MOST_MARKS):
        marks = record.marked(marks, count, 1)
    assert len(marks) <= record.MOST_MARKS
    assert marks[:3, record.COUNT].tolist() == [0, 10**6, 2 * 10**6]


def released(rows=None):
    return ef.Matches(pa.csv.read_csv(SAVED / "matches.csv")[:rows], **ROLES, order="season")


def test_format_1_is_checked_by_replaying_the_history(tmp_path):
    """The file has plain Elo's ratings after the first 11 rows."""
    (path := tmp_path / "ratings").write_bytes((SAVED / "format1-plain.arrow").read_bytes())
    with pytest.raises(ef.InputError, match="rated before"):
        ef.load(path).update(released())
    for rows in 11, 14, 14, 20:
        ratings = ef.load(path)
        ratings.update(released(rows), new_only=True)
        ratings.save(path)
        expected = PLAIN.replay(released(rows)).ratings
        assert {name: ratings[name] for name in ratings} == pytest.approx(
            {name: expected[name] for name in expected}, abs=1e-9
        )


def test_format_1_refuses_what_it_cannot_tell():
    ratings = ef.load(SAVED / "format1-plain.arrow")
    for part, new_only in (released()[4:], True), (released()[10:], False):
        with pytest.raises(ef.InputError, match="format 1"):
            ratings.update(part, new_only=new_only)
    assert len(ratings.update(released()[11:]).matches) == 9


@pytest.mark.parametrize("how", ["changed", "added", "removed"])
@pytest.mark.parametrize(("entities", "size"), [(2, 40), (3, 20), (4, 20), (4, 12)])
def test_a_change_is_refused_in_a_short_history_of_a_few_entities(entities, size, how):
    table = games(size + 3, entities)
    start = rated(table, None, size)
    # Without one of the equal rows at either end, it is still a stretch of the same history.
    for row in range(3, size - 4) if how == "removed" else range(1, size - 1):
        with pytest.raises(ef.InputError):
            start.update(in_memory(changed(table, row, how), None), new_only=True)
