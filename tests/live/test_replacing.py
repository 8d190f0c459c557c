import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eloforge as ef
from eloforge import replacing
from eloforge.ratings import saving

from .season import PLAIN, RICH, ROLES, TABLE, duels, matches


def test_forecasts_replace_only_forecasts(tmp_path):
    path = tmp_path / "out.parquet"
    pq.write_table(TABLE, path)
    hidden = ef.scan(lambda: pq.ParquetFile(path).iter_batches(), **ROLES)
    for write in (
        lambda: PLAIN.replay(hidden, forecasts_to=path),
        lambda: PLAIN.replay(matches(), forecasts_to=path),
        lambda: ef.backtest(PLAIN, matches(), folds=2, forecasts_to=path),
    ):
        with pytest.raises(ef.InputError, match="not a file of forecasts"):
            write()
    assert pq.read_table(path).equals(TABLE)

    path.unlink()
    for rows in 5, 0, 9:
        PLAIN.replay(matches(0, rows), forecasts_to=path)
        assert len(pq.read_table(path)) == rows
    edited = pq.read_table(path).append_column("note", [["mine"] * 9])
    pq.write_table(edited.replace_schema_metadata(pq.read_metadata(path).metadata), path)
    with pytest.raises(ef.InputError, match="not a file of forecasts"):
        PLAIN.replay(matches(), forecasts_to=path)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="needs root")
def test_the_owner_and_the_group_are_kept(tmp_path):
    PLAIN.start().save(path := tmp_path / "ratings")
    os.chown(path, 1234, 5678)
    path.chmod(0o640)
    PLAIN.replay(matches()).ratings.save(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640)


def add_one(path):
    """Whether it counted."""
    seen = path.read_bytes()

    def unchanged(old):
        if old.read_bytes() != seen:
            raise FileExistsError

    try:
        with replacing.replacing(path, unchanged) as file:
            file.write(b"%d" % (int(seen) + 1))
    except FileExistsError:
        return False
    return True


def test_no_writer_slips_in_after_the_check(tmp_path):
    (path := tmp_path / "count").write_text("0")
    with ProcessPoolExecutor(4) as pool:
        counted = sum(pool.map(add_one, [path] * 400, chunksize=100))
    assert int(path.read_text()) == counted > 0
    assert list(tmp_path.iterdir()) == [path]


def test_an_abandoned_lock_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(replacing, "LOCK_SECONDS", 0.01)
    (tmp_path / ".eloforge.lock").touch()
    with pytest.raises(TimeoutError, match=r"\.eloforge\.lock"):
        PLAIN.start().save(tmp_path / "ratings")
    assert [each.name for each in tmp_path.iterdir()] == [".eloforge.lock"]


@pytest.mark.parametrize("codec", ["zstd", "lz4"])
@pytest.mark.parametrize("version", [pa.ipc.MetadataVersion.V4, pa.ipc.MetadataVersion.V5])
def test_a_compressed_saved_file_is_never_unpacked(tmp_path, codec, version):
    PLAIN.replay(matches()).ratings.save(path := tmp_path / "ratings")
    table, sink = pa.ipc.open_file(path.read_bytes()).read_all(), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=codec, metadata_version=version)
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    path.write_bytes(saving.sealed(bytearray(sink.getvalue())))
    with pytest.raises(ef.InputError, match="compressed"):
        ef.load(path)


def test_of_two_writers_the_second_fails(tmp_path):
    PLAIN.replay(matches()).ratings.save(path := tmp_path / "ratings")
    first, second = ef.load(path), ef.load(path)
    first.update_one("B1", "B2", 1)
    second.update_one("C1", "C2", 1)
    first.save(path)
    with pytest.raises(ef.InputError, match="another program"):
        second.save(path)
    assert "B1" in ef.load(path)
    second.save(path, force=True)
    assert "C1" in ef.load(path)


def test_the_ratings_that_made_a_file_keep_another_writers_matches(tmp_path):
    maker = PLAIN.replay(ef.Matches(winner=["A"], loser=["B"], time=[1])).ratings
    maker.save(path := tmp_path / "ratings")
    other = ef.load(path)
    other.update_one("A", "B", 1, time=2)
    other.save(path)
    maker.update_one("A", "B", 0, time=3)
    maker.save(tmp_path / "backup")
    with pytest.raises(ef.InputError, match="another program"):
        maker.save(path)
    assert ef.load(path).table() == other.table()

    corrected = PLAIN.replay(ef.Matches(winner=["A", "B"], loser=["B", "A"], time=[1, 2])).ratings
    corrected.save(tmp_path / "another backup")
    corrected.save(path)


def add_a_match(path, name):
    while True:
        ratings = ef.load(path)
        ratings.update_one(name, "other", 1)
        with suppress(ef.InputError):
            return ratings.save(path)


def test_writers_that_race_and_try_again_all_count(tmp_path):
    PLAIN.start().save(path := tmp_path / "ratings")
    with ProcessPoolExecutor(4) as pool:
        list(pool.map(add_a_match, [path] * 60, map(str, range(60))))
    assert len(ef.load(path)) == 61


def test_ratings_replace_their_own_earlier_files_however_far_they_move_on(tmp_path):
    PLAIN.start().save(tmp_path / "even")
    ratings = ef.load(tmp_path / "even")
    for name in "odd", "even", "odd":
        for _ in range(20_000):
            ratings.update_one(1, 2, 1)
        ratings.save(tmp_path / name)


@pytest.mark.parametrize("time", ["date", None])
def test_rating_again_from_the_start_takes_no_force(tmp_path, time):
    PLAIN.replay(matches(0, 56, time=time)).ratings.save(path := tmp_path / "ratings")
    for lacking in matches(0, 55, time=time), matches(56, 112, time=time), matches(56, time=time):
        with pytest.raises(ef.InputError, match="force=True"):
            PLAIN.replay(lacking).ratings.save(path)
    ef.Elo(k_factor=5).replay(matches(0, 100, time=time)).ratings.save(path)
    if time:
        RICH.replay(matches()).ratings.save(path)


def test_a_late_result_and_a_long_growth_take_no_force(tmp_path):
    table, path = duels(90_000, 20), tmp_path / "ratings"
    late = pa.concat_tables([table[:500], table[501:30_000]])
    for each in late, table[:30_000], table:
        PLAIN.replay(ef.Matches(each, a="a", b="b", score="score")).ratings.save(path)


def test_a_strangers_file_takes_force(tmp_path):
    (path := tmp_path / "notes").write_text("mine")
    with pytest.raises(ef.InputError, match=r"not a file of saved ratings.*force=True"):
        PLAIN.start().save(path)
    assert path.read_text() == "mine"
    PLAIN.start().save(path, force=True)
