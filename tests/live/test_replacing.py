import os
from concurrent.futures import ProcessPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eloforge as ef
from eloforge import replacing
from eloforge.ratings import saving

from .season import PLAIN, ROLES, TABLE, matches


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
