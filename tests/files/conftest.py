import pytest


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
