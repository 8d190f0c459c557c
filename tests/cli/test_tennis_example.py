import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "tennis.py"

# Log-loss and Brier score, from scripts that share no code with the package.
EXPECTED = [
    ("from 2013, on 2014", 0.610373215, 0.212050344),
    ("from 1980, on 2014", 0.593488215, 0.203768759),
    ("from 1980, on 2015-2019", 0.616643549, 0.212406190),
    ("the best: a = 0.479, b = 4.021, c = 0.252", 0.586053592, 0.201268359),
    ("best 50 by log_loss", 0.590398769, 0.202874157),
    ("best 50 by accuracy", 0.603798417, 0.207215262),
    ("best 50 by brier", 0.590341971, 0.202829227),
    ("best 50 by log_loss", 0.611933592, 0.211590347),
    ("best 50 by accuracy", 0.627548511, 0.215572731),
    ("best 50 by brier", 0.612207193, 0.211551591),
]


def test_the_example_redoes_the_study(data_dir, tmp_path):
    command = [sys.executable, EXAMPLE, data_dir / "atp", "--figures", tmp_path]
    out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [line.strip().rsplit(None, 4) for line in out.splitlines() if line.startswith("  ")]
    found = [(name, float(loss), float(brier)) for name, _, loss, _, brier in rows]
    assert [row for row in found if row[0] != "FiveThirtyEight's"] == [
        pytest.approx(row, abs=1e-6) for row in EXPECTED
    ]
    assert len(list(tmp_path.glob("*.png"))) == 4
