import numpy as np
import polars as pl
import pytest

import eloforge as ef

ROUNDS = "R16", "QF", "SF", "F"


@pytest.fixture(scope="session")
def tour():
    """Forty invented knock-out tournaments, with the columns of Sackmann's files."""
    random = np.random.default_rng(0)
    skills, born = random.normal(size=40), random.uniform(18, 32, size=40)
    rows = []
    for week in range(40):
        event = {
            "tourney_id": f"2019-{week:02}",
            "tourney_name": f"Town {'abcd'[week % 4]}",
            "tourney_date": str(np.datetime64("2019-01-07") + 7 * week).replace("-", ""),
            "surface": ["Hard", "Clay", "Grass", "Carpet", None][week % 5],
            "best_of": 5 if week % 8 == 0 else 3,
        }
        left = random.permutation(40)[:16]
        entries = dict(zip(left, random.choice(["", "Q", "WC"], 16), strict=True))
        for name in ROUNDS:
            pairs = left.reshape(-1, 2)
            upsets = random.logistic(size=len(pairs)) > skills[pairs] @ [1, -1]
            pairs = np.where(upsets[:, None], pairs[:, ::-1], pairs)
            for pair in pairs:
                sets = "6-{} 6-{}".format(*random.integers(5, size=2))
                score = random.choice([sets, "6-2 1-0 RET", "W/O"], p=[0.85, 0.1, 0.05])
                row = event | {"round": name, "match_num": len(rows), "score": str(score)}
                for side, player, edge in zip(("winner", "loser"), pair, (5, 0), strict=True):
                    row |= {
                        f"{side}_id": player,
                        f"{side}_name": f"Player {player}",
                        f"{side}_age": born[player] + week / 52,
                        f"{side}_rank": (skills >= skills[player]).sum(),
                        f"{side}_ioc": ["FRA", "ESP", "USA"][player % 3],
                        f"{side}_entry": str(entries[player]),
                        f"{side[0]}_svpt": 60,
                        f"{side[0]}_1stWon": random.integers(20, 28) + edge,
                        f"{side[0]}_2ndWon": 10,
                    }
                rows.append(row)
            left = pairs[:, 0]
    return pl.DataFrame(rows)


@pytest.fixture
def load(tmp_path):
    """Puts rows through the tennis loader."""

    def through_a_file(rows):
        rows.write_csv(tmp_path / "wta_matches_2019.csv")
        return ef.datasets.tennis(tmp_path)

    return through_a_file


@pytest.fixture(scope="session")
def league():
    games = pl.from_arrow(ef.datasets.league(teams=8, seasons=6))
    return games.with_columns(tournament=np.resize(["League", "Cup", "Friendly"], len(games)))


@pytest.fixture(scope="session")
def as_matches():
    roles = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score")}
    return lambda games: ef.Matches(games, **roles, time="date")
