import pytest

from eloforge.data.column import Column
from eloforge.data.times import Times
from eloforge.files.reader import Files


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes under a name, and returns the path."""

    def save(content, name="results.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Runs a test again with every file treated as too large to hold in memory."""
    if request.param == "large":
        monkeypatch.setattr("eloforge.files.paths.HELD_BYTES", -1)


@pytest.fixture
def whole():
    """The columns of some files, with no other check than that of the times."""

    def read(paths, roles, **options):
        source = Files(paths, roles | options).whole()
        if "time" in roles:
            Times.of(Column.of(source, "time", roles["time"]))
        return source

    return read


@pytest.fixture
def batches():
    def read(paths, roles, rows=1000):
        return list(Files(paths, roles, hold=False).batches(rows))

    return read
