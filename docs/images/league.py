"""Draws league.png, beside this file, from a synthetic league."""

from pathlib import Path

from matplotlib.figure import Figure

import eloforge as ef

matches = ef.Matches(
    ef.datasets.league(teams=12, seed=3),
    a="home_team",
    b="away_team",
    points=("home_score", "away_score"),
    time="date",
)
model = ef.Elo(k_factor=ef.Kalman(sd=120, drift=5), terms=[ef.Term("home", weight=35)])
run = model.replay(matches)
ranked = run.ratings.table()["entity"].to_pylist()

figure = Figure((10, 3.6), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=[2.2, 1])
ef.plot.history(run, [ranked[0], ranked[6], ranked[-1]], ax=left)
left.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=3, frameon=False, fontsize="small")
ef.plot.leaderboard(run.ratings, ax=right)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
