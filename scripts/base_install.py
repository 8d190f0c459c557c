"""What must hold of an install with no extras. check_install.py runs it in an empty folder."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa

import eloforge as ef

package = Path(ef.__file__).parent
assert package.is_relative_to(sys.prefix), f"{package} is not the installed package"
assert all((package / name).exists() for name in ("py.typed", "__init__.pyi", "_core.pyi"))
assert not any(map(find_spec, ["pandas", "matplotlib", "sklearn"])), "this is no base install"
assert all(getattr(ef, name) for name in ef.__all__)

Path("games.csv").write_text("date,won,lost\n2024-01-01,Ann,Bo\n2024-01-02,Ann,Bo\n")
run = ef.Elo().replay(ef.read("games.csv", winner="won", loser="lost", time="date"))
np.testing.assert_allclose(run.forecast, [0.5, 0.528751], atol=1e-6)
run.ratings.save("ratings.arrow")
assert ef.load("ratings.arrow").table().equals(run.ratings.table())

for extra, use in (
    ("plot", lambda: ef.plot.history(run)),
    ("sklearn", lambda: import_module("eloforge.sklearn")),
):
    try:
        use()
    except ImportError as error:
        advice = str(error)
    else:
        advice = ""
    assert "pip install" in advice, advice
    assert f"{extra} extra" in advice, advice

print(f"The base install works with numpy {np.__version__} and pyarrow {pa.__version__}.")
