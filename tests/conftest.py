import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir() -> Path:
    """Public match data, which is not part of the repository."""
    beside_repository = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ELOFORGE_DATA", beside_repository))
    if not folder.is_dir():
        pytest.skip(f"no match data at {folder}: set ELOFORGE_DATA")
    return folder
