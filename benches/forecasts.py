"""Prints the table of forecast quality in docs/presets.md.

    python benches/forecasts.py           the presets as shipped, beside simpler rivals
    python benches/forecasts.py --refit   each preset tuned again on its fitting window first

Whatever is fitted sees only the fitting window. The figures do not depend on the machine.
"""

import argparse
import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from histories import DATA
from scipy.optimize import minimize
from scipy.special import expit, logit

import eloforge as ef


class Contest(NamedTuple):
    """A preset, the rows that it is fitted and scored on, and its rivals' forecasts."""

    title: str
    name: str
    preset: ef.Elo
    matches: ef.Matches
    fitted: np.ndarray
    scored: np.ndarray
    rivals: Callable[["Contest"], dict[str, object]]
    # The parameters that are not fitted with the rest, and those that are then fitted by log-loss.
    held: tuple[str, ...] = ()
    last: tuple[str, ...] = ()

    def tuned(self, model: ef.Elo) -> ef.Elo:
        return ef.tune(model, self.matches, where=self.fitted).model

    def refitted(self) -> ef.Elo:
        fit = partial(ef.tune, matches=self.matches, where=self.fitted)
        model = fit(self.preset, params=[x for x in self.preset.bounds if x not in self.held]).model
        return fit(model, params=self.last, by="log_loss").model if self.last else model


def contests() -> Iterator[Contest]:
    years = range(1980, 2020)
    for kinds, title in (
        ([""], "Tennis, tour files"),
        (["", "qual_chall_"], "Tennis, with qualifying and Challenger files"),
    ):
        paths = [DATA / "atp" / f"atp_matches_{kind}{y}.csv" for kind in kinds for y in years]
        matches = ef.datasets.tennis(paths)
        season, tour = (np.asarray(matches.data[name]) for name in ("season", "tour_level"))
        windows = tour & (season >= 2000) & (season <= 2013), tour & (season >= 2015)
        results_only = kinds == [""]
        name = "tennis(results_only=True)" if results_only else "tennis()"
        preset = ef.presets.tennis(results_only=results_only)
        held = () if results_only else ("newcomers.offset",)
        yield Contest(title, name, preset, matches, *windows, tennis_rivals, held)

    games = read_games("internationals/results.csv")
    sides = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score")}
    matches, year = ef.Matches(games, **sides, time="date"), games["date"].dt.year()
    windows = year.is_between(1990, 2009).to_numpy(), year.is_between(2010, 2025).to_numpy()
    preset = ef.presets.football()
    stages = ("k_factor.sd", "outcome.rate"), ("temperature", "shrinkage")
    yield Contest("Football", "football()", preset, matches, *windows, football_rivals, *stages)

    games = read_games("nfl/nfl_games.csv")
    matches = ef.Matches(games, a="team1", b="team2", points=("score1", "score2"), time="date")
    season = games["season"]
    windows = season.is_between(1970, 2004).to_numpy(), season.is_between(2005, 2020).to_numpy()
    yield Contest(
        "NFL",
        "nfl()",
        ef.presets.nfl(),
        matches,
        *windows,
        nfl_rivals,
        ("k_factor.sd", "shrinkage"),
    )


def read_games(name: str) -> pl.DataFrame:
    games = pl.read_csv(DATA / name, try_parse_dates=True, null_values="NA")
    return games.with_columns(home=1 - pl.col("neutral").cast(pl.Int8))


def tennis_rivals(contest: Contest) -> dict[str, object]:
    seven = ef.Elo(
        k_factor=18,
        skills=[ef.Skill("surface", k_factor=16, context="surface")],
        terms=[ef.Slope("best_of_5", weight=0.4), ef.Term(ef.Experience(), weight=57)],
        margin=ef.SoftScore("games_margin", base=0.12, slope=1.06),
        newcomers=ef.Newcomers(offset=25),
    )
    free = [name for name in seven.bounds if name != "newcomers.rate"]
    models = {
        "Constant K with surface, margin and experience, tuned": ef.tune(
            seven, contest.matches, params=free, where=contest.fitted
        ).model,
        "Constant K, tuned": contest.tuned(ef.Elo()),
        "FiveThirtyEight's K(n), `tennis_538()`": ef.presets.tennis_538(),
    }
    return {name: model.replay(contest.matches) for name, model in models.items()}


def football_rivals(contest: Contest) -> dict[str, object]:
    draws = contest.tuned(ef.Elo(outcome=ef.Draws(), terms=[ef.Term("home", weight=100)]))
    return {
        "World Football Elo's rule, with a fitted ordered logit": world_football_elo(contest),
        "Constant K with draws and home advantage, tuned": draws.replay(contest.matches),
    }


def world_football_elo(contest: Contest) -> np.ndarray:
    """The rule of eloratings.net: K by competition, more for a wide margin, and 100 at home."""
    data, name = contest.matches.data, pl.col("tournament")
    games = pl.DataFrame({column: data[column] for column in data.names})
    continental = [
        *("UEFA Euro", "Copa América", "African Cup of Nations", "AFC Asian Cup", "Gold Cup"),
        *("CONCACAF Championship", "Oceania Nations Cup", "Confederations Cup"),
    ]
    k = pl.coalesce(
        name.replace_strict({"FIFA World Cup": 60, "Friendly": 20}, default=None),
        pl.when(name.is_in(continental)).then(50),
        pl.when(name.str.contains("qualification|Nations League")).then(40),
        30,
    )
    margin = (pl.col("home_score") - pl.col("away_score")).abs().fill_null(0)
    widened = pl.when(margin <= 1).then(1).when(margin == 2).then(1.5).otherwise((11 + margin) / 8)
    weighted = ef.Matches(
        games.with_columns(k=k * widened),
        a="home_team",
        b="away_team",
        score=contest.matches.score,
        weight="k",
        time="date",
    )
    run = ef.Elo(k_factor=1, terms=[ef.Term("home", weight=100)]).replay(weighted)
    return ordered_logit(logit(run.forecast), contest.matches.score, contest.fitted)


def ordered_logit(gap: np.ndarray, score: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """The chances of a win, a draw and a loss, with a slope and two cuts from the fitted rows."""

    def chances(params: np.ndarray) -> np.ndarray:
        slope, middle, log_width = params
        centred, width = slope * gap - middle, math.exp(log_width)
        win, loss = expit(centred - width), expit(-centred - width)
        return np.column_stack([win, 1 - win - loss, loss])

    happened = (2 - 2 * score[fitted]).astype(int)
    found = minimize(lambda params: -np.log(chances(params)[fitted, happened]).mean(), [1, 0, 0])
    return chances(found.x)


def nfl_rivals(contest: Contest) -> dict[str, object]:
    plain = ef.Elo(terms=[ef.Term("home", weight=65)], season=ef.Season())
    return {
        "FiveThirtyEight's published forecasts": "elo_prob1",
        "FiveThirtyEight's model, tuned": contest.tuned(ef.presets.nfl_538()).replay(
            contest.matches
        ),
        "Constant K with home advantage and seasons, tuned": contest.tuned(plain).replay(
            contest.matches
        ),
    }


def table_rows(contest: Contest, refit: bool) -> Iterator[str]:
    preset = contest.refitted() if refit else contest.preset
    forecasts = {f"`{contest.name}`": preset.replay(contest.matches), **contest.rivals(contest)}
    found = ef.compare(forecasts, where=contest.scored)
    behind = {
        row["name"]: "{difference:+.4f} ({lower:+.4f} to {upper:+.4f})".format(**row)
        for row in found.differences.to_pylist()
        if row["metric"] == "log_loss"
    }
    yield f"| **{contest.title}**, {found.n:,} matches | | | |"
    for row in found.table.to_pylist():
        name = row["name"]
        yield f"| {name} | {row['log_loss']:.4f} | {row['accuracy']:.1%} | {behind.get(name, '')} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--refit", action="store_true", help="tune each preset again first")
    refit = parser.parse_args().refit
    warnings.filterwarnings("ignore", "the same entity is on both sides")
    print("| Forecaster | Log-loss | Accuracy | Behind the preset (95% interval) |")
    print("|---|---|---|---|")
    for contest in contests():
        print(*table_rows(contest, refit), sep="\n", flush=True)


if __name__ == "__main__":
    main()
