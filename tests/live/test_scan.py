import datetime as dt
import itertools
import threading

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import eloforge as ef
from eloforge.stream.batches import ahead

from .season import (
    PLAIN,
    RICH,
    ROLES,
    TABLE,
    assert_same,
    every_model,
    matches,
    posix_only,
    python,
    state,
)

WINDOW = {"since": "2015-06-01", "until": "2017-05-01", "where": "home"}


def scan(source=TABLE, rows=25, **roles):
    return ef.scan(source, batch_rows=rows, **ROLES | roles)


def write_ipc(table, path):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=10)


def files(folder, suffix="parquet", write=pq.write_table):
    for index, start in enumerate(range(0, len(TABLE), 60)):
        write(TABLE[start : start + 60], folder / f"part{index}.{suffix}")
    return str(folder / f"*.{suffix}")


SOURCES = {
    "parquet": files,
    "csv": lambda folder: files(folder, "csv", pa.csv.write_csv),
    "ipc": lambda folder: files(folder, "arrow", write_ipc),
    "dataset": lambda folder: files(folder) and ds.dataset(folder),
    "scanner": lambda folder: files(folder) and ds.dataset(folder).scanner(),
    "duckdb": lambda folder: duckdb.connect().read_parquet(files(folder)),
    "lazy frame": lambda folder: pl.scan_parquet(files(folder)),
    "reader": lambda _: TABLE.to_reader(7),
    "function": lambda _: lambda: TABLE.to_reader(40),
    "frames": lambda _: (TABLE[at : at + 50].to_pandas() for at in range(0, len(TABLE), 50)),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_every_source_gives_what_memory_gives(tmp_path, source):
    run, expected = RICH.replay(scan(source(tmp_path))), RICH.replay(matches())
    assert run.ratings.table().to_pylist() == expected.ratings.table().to_pylist()
    assert run.metrics().to_dict() == pytest.approx(expected.metrics().to_dict(), rel=1e-13)
    assert run.rows == len(TABLE)


@every_model
@pytest.mark.parametrize("rows", [3, 1000])
@pytest.mark.parametrize("roles", [{}, {"period": "season"}, {"order": "pitch"}], ids=str)
def test_batches_change_no_forecast(tmp_path, model, rows, roles):
    out, whole = tmp_path / "out.parquet", tmp_path / "whole.parquet"
    run = model.replay(scan(rows=rows, **roles), forecasts_to=out, **WINDOW)
    expected = model.replay(matches(**roles), forecasts_to=whole, **WINDOW)
    assert pq.read_table(out).equals(pq.read_table(whole))
    assert pq.read_table(out)["forecast"].to_pylist() == expected.forecast.tolist()
    assert run.metrics().to_dict() == pytest.approx(expected.metrics().to_dict(), rel=1e-13)
    assert_same(run.ratings, expected.ratings)


def test_teams_and_fixtures_stream(tmp_path):
    data = {
        "a": [[1, 2], [3], [1, 4], [5, 6], [2]],
        "b": [[3, 4], [1], [7], [1, 2], [9]],
        "score": [1, 0.5, None, 0, 1],
    }
    roles, out = {name: name for name in data}, tmp_path / "out.parquet"
    PLAIN.replay(ef.scan(data, batch_rows=2, **roles), forecasts_to=out)
    found, expected = pq.read_table(out), PLAIN.replay(ef.Matches(data, **roles)).table()
    assert found.to_pylist() == expected.select(found.column_names).to_pylist()


@every_model
def test_a_stream_resumes_from_ratings(model):
    start = model.replay(matches(0, 30, period="season")).ratings
    before = state(start)
    run = model.replay(scan(TABLE[30:], period="season"), start=start)
    assert_same(run.ratings, model.replay(matches(period="season")).ratings)
    assert state(start) == before


@pytest.mark.parametrize("row", [50, 60])
def test_going_back_in_time_names_the_row_and_leaves_the_old_forecasts(tmp_path, row):
    PLAIN.replay(matches(0, 5), forecasts_to=(out := tmp_path / "out.parquet"))
    old, data = out.read_bytes(), TABLE.to_pydict()
    data["date"][row] = dt.date(2001, 1, 1)
    with pytest.raises(ef.InputError, match=f'row {row}, column "date".*back in time'):
        PLAIN.replay(scan(data), forecasts_to=out)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [old]


def test_errors_count_rows_from_the_start_of_the_stream(tmp_path):
    data = TABLE.to_pydict() | {"weight": np.where(np.arange(len(TABLE)) == 90, 1e9, 1)}
    with pytest.raises(ef.DivergedError, match="row 90:"):
        PLAIN.replay(scan(data, weight="weight"))
    data["away_team"][70] = None
    pa.csv.write_csv(pa.table(data), tmp_path / "log.csv")
    with pytest.raises(ef.InputError, match=r'log\.csv, line 72, column "away_team"'):
        PLAIN.replay(scan(tmp_path / "log.csv"))


def test_ids_cannot_change_kind_part_way():
    parts = [{"w": [1], "l": [2]}, {"w": ["1"], "l": ["2"]}]
    with pytest.raises(ef.InputError, match="integers"):
        PLAIN.replay(ef.scan(parts, winner="w", loser="l"))


def test_self_matches_get_one_warning():
    with pytest.warns(UserWarning, match="row 1, row 3") as caught:
        run = PLAIN.replay(
            ef.scan({"w": [1] * 4, "l": [2, 1] * 2}, winner="w", loser="l", batch_rows=1)
        )
    assert (len(caught), run.metrics().n) == (1, 2)


def test_the_run_names_the_option_for_what_it_did_not_keep():
    run = PLAIN.replay(scan(), since="2016-01-01")
    assert run.metrics(since="2016-01-01") == run.metrics()
    with pytest.raises(ValueError, match="give until= to replay"):
        run.metrics(until="2017-01-01")
    with pytest.raises(ValueError, match="forecasts_to="):
        _ = run.forecast
    with pytest.raises(ValueError, match=r"eloforge\.read"):
        run.history("Alderwick Rovers")


def test_a_spent_stream_is_not_taken_for_an_empty_one():
    once = scan(TABLE.to_reader())
    PLAIN.replay(once)
    with pytest.raises(ef.InputError, match="read already"):
        PLAIN.replay(once)


def test_an_empty_stream_gives_an_empty_run(tmp_path):
    run = PLAIN.replay(scan(TABLE[:0]), forecasts_to=tmp_path / "out.parquet")
    assert run.rows == len(run.ratings) == len(pq.read_table(tmp_path / "out.parquet")) == 0
    with pytest.raises(ef.InputError, match="no rows"):
        run.metrics()


def test_forecasts_never_replace_the_matches(tmp_path):
    pq.write_table(TABLE, path := tmp_path / "log.parquet")
    for source in scan(path), scan(ds.dataset(path)), ef.read(path, **ROLES):
        with pytest.raises(ef.InputError, match="holds the matches"):
            PLAIN.replay(source, forecasts_to=path)
    assert pq.read_table(path).equals(TABLE)
    with pytest.raises(ValueError, match="writes Parquet"):
        PLAIN.replay(scan(), forecasts_to=tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"source": 3}, TypeError, "expected paths or an Arrow stream"),
        ({"source": [TABLE.to_pydict() | {"date": [1]}]}, ef.InputError, "date"),
        ({"rows": 0}, ValueError, "batch_rows"),
        ({"tme": "date"}, TypeError, "Did you mean 'time'"),
        ({"a": "hometeam"}, ef.InputError, "Did you mean 'home_team'"),
        ({"newest_first": True}, ef.InputError, "bottom-up"),
        ({"order": "pitch", "time": None}, ef.InputError, "give time= too"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        PLAIN.replay(scan(**options))


def test_the_next_batch_is_made_while_this_one_is_used_and_no_more():
    made = [threading.Event() for _ in range(3)]
    items = ahead(made[index].set() or index for index in itertools.count())
    assert next(items) == 0
    assert made[1].wait(60)
    items.close()
    assert not made[2].is_set()


@posix_only
def test_memory_follows_the_entities(tmp_path):
    code = """
        import resource, sys, numpy as np, eloforge as ef
        ids = np.arange(200_000) % 1000
        for count in 10, 100:
            batches = ({"w": ids + 0, "l": ids + 1} for _ in range(count))
            ef.Elo().replay(ef.scan(batches, winner="w", loser="l"))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(peak * (1 if sys.platform == "darwin" else 1024))
    """
    few, many = map(int, python(code).split())
    # The forecasts alone of the 18 million more rows would be 144 MB.
    assert many - few < 50e6


def test_a_generator_may_fill_the_same_arrays_again():
    def days():
        winners, losers = np.zeros((2, 1), np.int64)
        for day in range(4):
            winners[:], losers[:] = day, day + 10
            yield {"w": winners, "l": losers}

    ratings = ef.Elo().replay(ef.scan(days, winner="w", loser="l")).ratings
    assert ratings.table()["matches"].to_pylist() == 8 * [1]
