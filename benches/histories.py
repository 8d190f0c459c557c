"""Matches for the benchmarks: the public files if they are at hand, or else synthetic ones."""

import atexit
import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

import eloforge as ef

DATA = Path(os.environ.get("ELOFORGE_DATA", Path(__file__).resolve().parents[2] / "shared/data"))

# Each sport's file, and its columns for side a, side b and their points.
GAMES = {
    "nfl": ("nfl/nfl_games.csv", "team1", "team2", "score1", "score2"),
    "football": (
        "internationals/results.csv",
        "home_team",
        "away_team",
        "home_score",
        "away_score",
    ),
}
ROUNDS = "R32", "R16", "QF", "SF", "F"


@functools.cache
def found(name: str) -> bool:
    """Whether this file or folder of real matches is there. If not, it says so once."""
    if not (exists := (DATA / name).exists()):
        print(f"ELOFORGE_DATA has no {name}, so synthetic matches stand in.", file=sys.stderr)
    return exists


def tennis_files(years: Iterable[int]) -> list[Path]:
    """The men's tour, with a file for each year."""
    folder = DATA / "atp" if found("atp") else _synthetic_tour()
    return [folder / f"atp_matches_{year}.csv" for year in years]


def games(sport: str) -> pa.Table:
    """Played games by date: a, b, points_a, points_b, date, home, and season or tournament."""
    name, *columns = GAMES[sport]
    if not found(name):
        return synthetic_games(sport, 30_000)
    table = csv.read_csv(DATA / name)
    table = table.rename_columns(
        dict(zip(columns, ("a", "b", "points_a", "points_b"), strict=True))
    )
    home = pc.subtract(1, table["neutral"].cast(pa.int64()))
    return table.append_column("home", home).filter(table["points_a"].is_valid()).sort_by("date")


def synthetic_games(sport: str, rows: int, teams: int = 200) -> pa.Table:
    """As `games`. Every team plays once a week."""
    random = np.random.default_rng(0)
    week = np.arange(rows) // (teams // 2)
    draws = random.permuted(np.tile(np.arange(teams), (week[-1] + 1, 1)), axis=1)
    a, b = draws.reshape(-1, 2)[:rows].T
    skill, home = random.normal(0, 0.25, teams), (random.random(rows) < 0.9).astype(np.int64)
    edge = skill[a] - skill[b] + 0.12 * home
    scores, worth = (4.5, 5) if sport == "nfl" else (1.3, 1)
    kinds = pa.array(["Friendly", "Qualifier", "Cup"])
    columns = {
        "a": a,
        "b": b,
        "points_a": worth * random.poisson(scores * np.exp(edge)),
        "points_b": worth * random.poisson(scores * np.exp(-edge)),
        "date": np.datetime64("1800-01-01") + 7 * week,
        "home": home,
        "season": 1800 + week // 52,
        "tournament": kinds.take(random.integers(len(kinds), size=rows)),
    }
    return pa.table(columns)


def as_matches(games: pa.Table) -> ef.Matches:
    return ef.Matches(games, a="a", b="b", points=("points_a", "points_b"), time="date")


@functools.cache
def _synthetic_tour(players: int = 400, events: int = 104) -> Path:
    """Knock-out tournaments from 1980 to 2019, in files with Jeff Sackmann's columns."""
    folder, random = Path(tempfile.mkdtemp()), np.random.default_rng(0)
    atexit.register(shutil.rmtree, folder)
    # A place on the tour passes to a new player, aged 18, every ten years.
    start, skill = random.integers(10, size=players), random.normal(0, 0.8, players)
    for year in range(1980, 2020):
        generation, years = np.divmod(year - start, 10)
        fresh = random.normal(0, 0.8, players)
        skill = np.where(years == 0, fresh, 0.95 * skill + 0.3 * fresh)
        known = {"id": generation * players + np.arange(players), "age": 18.5 + years}
        known |= {"name": np.char.add("Player ", known["id"].astype(str))}
        known |= {"rank": 1 + np.argsort(np.argsort(random.normal(-skill, 0.5)))}
        known |= {"ioc": np.array(["ESP", "FRA", "USA"])[np.arange(players) % 3]}
        season = _tennis_season(random, year, events, skill, known)
        csv.write_csv(season, folder / f"atp_matches_{year}.csv")
    return folder


def _tennis_season(random, year: int, events: int, skill: np.ndarray, known: dict) -> pa.Table:
    # Each week has two tournaments, which share no player.
    weekly = random.permuted(np.tile(np.arange(len(skill)), (events // 2, 1)), axis=1)
    left, rounds = weekly[:, :64].reshape(-1), []
    for name in ROUNDS:
        pairs = left.reshape(-1, 2)
        upset = random.logistic(size=len(pairs)) > skill[pairs] @ [1, -1]
        pairs, rows = np.where(upset[:, None], pairs[:, ::-1], pairs), len(pairs)
        event, left = np.arange(rows) * events // rows, pairs[:, 0]
        lead = skill[pairs] @ [1, -1]
        sets = random.binomial(4, 1 / (1 + np.exp(0.4 * lead)), (2, rows)).T
        ending = random.choice(["6-{} 6-{}", "6-{} 1-0 RET", "W/O"], rows, p=[0.97, 0.025, 0.005])
        dates = np.datetime64(f"{year}-01-01") + 7 * (event // 2)
        columns = {
            "tourney_id": [f"{year}-{each}" for each in event],
            "tourney_name": [f"Town {chr(97 + each % 26)}" for each in event],
            "tourney_date": np.char.replace(dates.astype(str), "-", ""),
            "surface": np.array(["Hard", "Clay", "Hard", "Grass", "Carpet"])[event % 5],
            "best_of": np.where(event % 13, 3, 5),
            "round": [name] * rows,
            "match_num": np.arange(rows),
            "score": [form.format(*each) for form, each in zip(ending, sets, strict=True)],
        }
        for side, player, edge in zip(("winner", "loser"), pairs.T, (1, -1), strict=True):
            columns |= {f"{side}_{field}": values[player] for field, values in known.items()}
            columns[f"{side}_entry"] = random.choice(["", "Q", "WC"], rows, p=[0.8, 0.12, 0.08])
            won = random.binomial(70, 0.62 + edge * (0.04 + 0.015 * lead))
            serve = {"svpt": np.full(rows, 70), "1stWon": won - won // 3, "2ndWon": won // 3}
            columns |= {f"{side[0]}_{field}": values for field, values in serve.items()}
        rounds.append(pa.table(columns))
    return pa.concat_tables(rounds)
