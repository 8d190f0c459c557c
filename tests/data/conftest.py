import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eloforge as ef


@pytest.fixture(params=["Matches", "read", "scan by 1", "scan by 2", "scan", "scan a file by 1"])
def way_in(request, tmp_path):
    """A function from columns and roles to something to replay."""

    def make(data, **roles):
        way = request.param
        if way == "Matches":
            return ef.Matches(data, **roles)
        source = pa.table(data)
        if way in ("read", "scan a file by 1"):
            source = tmp_path / "matches.arrows"
            with pa.ipc.new_stream(source, pa.table(data).schema) as writer:
                writer.write(pa.table(data))
        if way == "read":
            return ef.read(source, **roles)
        return ef.scan(source, batch_rows=int(way[-1]) if way[-1].isdigit() else 1000, **roles)

    return make


@pytest.fixture
def rate(way_in):
    """A function from columns and roles to each entity's rating."""

    def ratings(data, model=None, **roles):
        found = (model or ef.Elo()).replay(way_in(data, **roles)).ratings
        return {entity: round(found[entity], 3) for entity in found}

    return ratings


@pytest.fixture
def forecasts(way_in, tmp_path):
    """A function from columns and roles to the table of forecasts."""

    def table(data, model=None, **roles):
        (model or ef.Elo()).replay(way_in(data, **roles), forecasts_to=tmp_path / "out.parquet")
        return pq.read_table(tmp_path / "out.parquet").to_pydict()

    return table
