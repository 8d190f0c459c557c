"""Estimators for programs that were written against elo-grad."""

from eloforge.estimators.estimator import EloEstimator, PoissonEloEstimator

__all__ = ["EloEstimator", "PoissonEloEstimator"]
