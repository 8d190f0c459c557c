"""Folders, files of several formats, and a match that is in two files."""

import multiprocessing
import subprocess
import sys
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import eloforge as ef

SIDES = {"winner": "w", "loser": "l"}
TIMED = SIDES | {"time": "t"}
EITHER = pytest.mark.parametrize("source", [ef.read, ef.scan])


def rated(matches):
    return ef.Elo().replay(matches).metrics().n


@EITHER
def test_a_match_in_two_files_is_refused_or_counts_once(write, source):
    first = write("w,l,t\nA,B,2024-01-13\nA,C,2024-01-20\nA,C,2024-01-20\n", "1.csv")
    second = write("t,w,l\n" + 3 * "20/01/2024,A,C\n" + "21/01/2024,A,C\n", "2.csv")
    with pytest.raises(ef.InputError, match=r"2.csv, line 2 repeats .*1.csv, line 3"):
        rated(source([first, second], **TIMED))
    assert rated(source([first, second], **TIMED, repeats="drop")) == 5
    assert rated(source([first, second], **TIMED, repeats="keep")) == 7


@EITHER
@pytest.mark.parametrize("second", [range(30), range(50), range(15, 50), range(5, 20)])
def test_without_times_only_a_long_run_is_a_repeat(write, source, second):
    def games(numbers, name):
        return write("w,l\n" + "".join(f"p{n},q{n % 3}\n" for n in numbers), name)

    paths = [games(range(30), "1.csv"), games(second, "2.csv")]
    with pytest.raises(ef.InputError, match="repeats="):
        rated(source(paths, **SIDES))
    assert rated(ef.read(paths, **SIDES, repeats="drop")) == max(30, second.stop)
    assert rated(source([paths[0], games(range(3), "3.csv")], **SIDES)) == 33


def test_a_stream_finds_repeats_whatever_its_batches(write):
    text = "w,l,t\n" + "".join(f"p{n % 2},q,{n // 6}\n" for n in range(30))
    paths = [write(text, "1.csv"), write(text + "p0,q,4\n", "2.csv")]
    assert rated(ef.scan(paths, **TIMED, repeats="drop", batch_rows=1)) == 31


@EITHER
def test_a_folder_gives_every_format_and_its_partitions(tmp_path, source):
    (inner := tmp_path / "season=2024").mkdir()
    games = pl.DataFrame({"w": [1.0], "l": [2.0]})
    games.write_parquet(inner / "1.parquet")
    games.write_ipc_stream(tmp_path / "2.arrows")
    games.write_json(tmp_path / "3.json")
    games.write_excel(tmp_path / "4.xlsm")
    games.cast(pl.Int64).write_csv(tmp_path / "5.csv")
    assert rated(source(tmp_path, **SIDES, keep="season = 2024")) == 1
    if source is ef.read:
        table = ef.Elo().replay(source(tmp_path, **SIDES)).ratings.table()
        assert table.select(["entity", "matches"]).to_pydict() == {
            "entity": ["1", "2"],
            "matches": [5, 5],
        }


@EITHER
@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 21, reason="it reads them as bytes")
def test_uuids_in_parquet(tmp_path, source):
    ids = [uuid.uuid4(), uuid.uuid4()]
    duckdb.sql(f"copy (select '{ids[0]}'::uuid w, '{ids[1]}'::uuid l) to '{tmp_path}/u.parquet'")
    assert rated(source(tmp_path / "u.parquet", **SIDES)) == 1


@EITHER
def test_typed_columns_of_any_kind(tmp_path, source):
    games = pd.DataFrame({"w": ["A"], "l": ["B"], "t": pd.to_datetime(["2020-01-01T10:00+05:30"])})
    games.assign(month=pd.period_range("2020-01", periods=1, freq="M")).to_parquet(
        tmp_path / "z.pq"
    )
    assert rated(source(tmp_path / "z.pq", **TIMED)) == 1
    with pytest.raises(ef.InputError, match="holds periods"):
        rated(source(tmp_path / "z.pq", **SIDES, time="month"))
    pl.DataFrame({"w": ["A"], "l": ["B"]}).cast(pl.Categorical).write_ipc(tmp_path / "c.arrow")
    assert rated(source(tmp_path / "c.arrow", **SIDES)) == 1


def test_periods_are_refused_where_pandas_is_not_imported(tmp_path):
    months = pd.period_range("2020-01", periods=1, freq="M")
    pd.DataFrame({"w": ["A"], "l": ["B"], "t": months}).to_parquet(path := tmp_path / "p.parquet")
    code = f"import eloforge; eloforge.read({str(path)!r}, **{TIMED})"
    failed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "holds periods" in failed.stderr


def test_an_ordered_category_keeps_its_order_from_every_source(tmp_path):
    rounds, played = ["QF", "SF", "F"], ["F", "QF", "SF"]
    games = {"w": 3 * ["A"], "l": ["B", "C", "D"], "t": [1, 1, 1]}
    frame = pd.DataFrame(games | {"r": pd.Categorical(played, rounds, ordered=True)})
    enum = pl.DataFrame(games | {"r": pl.Series(played, dtype=pl.Enum(rounds))})
    frame.to_parquet(tmp_path / "pandas.parquet")
    frame.to_feather(tmp_path / "pandas.feather")
    enum.write_parquet(tmp_path / "polars.parquet")
    enum.write_ipc(tmp_path / "polars.arrow")
    plain = pa.table(games | {"r": played})
    streams = [
        *tmp_path.iterdir(),
        frame,
        enum.lazy(),
        pa.dataset.dataset(tmp_path / "pandas.parquet"),
        lambda: duckdb.from_arrow(plain).select("w, l, t, r::enum('QF', 'SF', 'F') r"),
    ]
    roles = TIMED | {"order": "r"}
    sources = [ef.read(path, **roles) for path in tmp_path.iterdir()]
    sources += [ef.scan(each, **roles, batch_rows=rows) for each in streams for rows in (1, 9)]
    for at, matches in enumerate(sources):
        table = ef.Elo().replay(matches).ratings.table()
        assert table["entity"].to_pylist() == ["A", "B", "D", "C"], at


def in_a_fork(work, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work, arguments).get(timeout=60)


def rate_file(source, path):
    return rated(source(path, **SIDES, keep="w <> l"))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_reads_files_and_refuses_a_lazy_frame(write, tmp_path):
    pq.write_table(pa.table({"w": ["A"], "l": ["B"]}), tmp_path / "games.parquet")
    write("w,l\nA,B\n")
    write('[{"w": "A", "l": "B"}]', "games.json")
    for source in ef.read, ef.scan:
        assert rate_file(source, tmp_path) == in_a_fork(rate_file, source, tmp_path) == 3
    with pytest.raises(RuntimeError, match="spawn"):
        in_a_fork(rated, ef.scan(pl.scan_parquet(tmp_path / "games.parquet"), **SIDES))
