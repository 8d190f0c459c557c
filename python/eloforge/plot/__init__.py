"""Plots. They need matplotlib.

Each draws on `ax`, or on a new figure, and returns the axes.
"""

from eloforge.plot.forecasts import calibration
from eloforge.plot.ratings import history, leaderboard, weights
from eloforge.plot.search import k_curves, pairs, sweep

__all__ = ["calibration", "history", "k_curves", "leaderboard", "pairs", "sweep", "weights"]
