# ruff: noqa: F401
from . import datasets, plot, presets
from ._core import simd_level, simd_levels
from .data.matches import Matches
from .errors import DivergedError, InputError
from .estimators import EloEstimator, PoissonEloEstimator
from .evaluation.backtest import Backtest, backtest
from .evaluation.compare import Comparison, compare
from .files import read
from .metrics import Metrics, evaluate
from .model.elo import Elo
from .model.ensemble import Ensemble
from .model.features import Activity, Experience, Previous, TimeOff
from .model.forecaster import Forecaster
from .model.k_factor import Decay, Kalman, Steps
from .model.margin import GaussianMargin, MarginMultiplier, SoftScore
from .model.outcome import Draws, Goals, Logistic, Poisson, Probit
from .model.skills import Newcomers, Season, Skill
from .model.terms import Equals, Regressor, Slope, Term
from .order_free.fit import Leaderboard, leaderboard
from .ratings.forecasts import Forecasts
from .ratings.ratings import Ratings
from .ratings.run import Run
from .ratings.saving import load
from .search.found import Sweep
from .search.spaces import grid, sample
from .search.sweep import sweep
from .search.tune import Tuned, tune
from .stream.scan import Scan, scan

__version__: str
