import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eloforge as ef


@pytest.fixture(params=["Matches", "scan by 1", "scan by 2", "scan"])
def way_in(request):
    """A function from columns and roles to something to replay."""

    def make(data, **roles):
        if request.param == "Matches":
            return ef.Matches(data, **roles)
        rows = int(request.param[-1]) if request.param[-1].isdigit() else 1000
        return ef.scan(pa.table(data), batch_rows=rows, **roles)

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
