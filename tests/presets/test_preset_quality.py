"""Log-loss on the scoring windows, by the protocols of benches/forecasts.py."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.filterwarnings("ignore:.*both sides")


@pytest.fixture(scope="module")
def bench(data_dir):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benches")
        return importlib.import_module("forecasts")


@pytest.fixture(scope="module")
def contests(bench):
    return {contest.name: contest for contest in bench.contests()}


@pytest.mark.parametrize(
    ("name", "rows", "most"),
    [
        ("tennis(results_only=True)", 14_498, 0.591),
        ("tennis()", 14_498, 0.580),
        ("football()", 15_506, 0.871),
        ("nfl()", 4_274, 0.6245),
    ],
)
def test_log_loss(contests, name, rows, most):
    contest = contests[name]
    metrics = contest.preset.replay(contest.matches).metrics(where=contest.scored)
    assert not (contest.fitted & contest.scored).any()
    assert metrics.n == rows
    # Anything much better than the goal would be a leak.
    assert most - 0.01 < metrics.log_loss <= most
    manual = (ROOT / "docs" / "presets.md").read_text(encoding="utf-8")
    assert f"| `{name}` | {metrics.log_loss:.4f} |" in manual


def test_the_rival_is_world_football_elo(bench, contests):
    contest = contests["football()"]
    rival = {"rival": bench.world_football_elo(contest)}
    table = bench.ef.compare(rival, matches=contest.matches, where=contest.scored).table
    # A separate implementation scores 0.8880. Which competitions get which K is partly a judgement.
    assert table["log_loss"][0].as_py() == pytest.approx(0.8880, abs=3e-4)
