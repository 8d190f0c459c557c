"""Ratings as scikit-learn estimators, and as features for other models."""

from eloforge.errors import require

require("sklearn", extra="sklearn")

from eloforge.sklearn.features import match_features, training_set
from eloforge.sklearn.predictors import EloClassifier, EloRegressor
from eloforge.sklearn.transformer import EloTransformer

__all__ = ["EloClassifier", "EloRegressor", "EloTransformer", "match_features", "training_set"]
