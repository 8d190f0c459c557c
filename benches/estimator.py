"""EloEstimator beside elo-grad: python benches/estimator.py [rows]

It needs pandas, elo-grad==0.5.1 and narwhals<2.
"""

import sys
import warnings

import elo_grad
import numpy as np
import pandas as pd
from harness import race, random_pairs

import eloforge

ENTITIES, ROWS_IN_A_PERIOD = 10_000, 100


def forecasts(library, games):
    home = library.Regressor(name="home", k_factor=0.1, penalty="l2", lambda_reg=1e-4)
    estimator = library.EloEstimator(
        k_factor=20,
        default_init_rating=1200,
        init_ratings={"home": (None, 5)},
        additional_regressors=[home],
    )
    return estimator.predict_proba(games)


def main(rows=1_000_000):
    a, b, score = random_pairs(rows, ENTITIES)
    names = np.array([f"player {number}" for number in range(ENTITIES)])
    games = pd.DataFrame(
        {
            "t": np.arange(rows) // ROWS_IN_A_PERIOD,
            "entity_1": names[a],
            "entity_2": names[b],
            "score": score.astype(int),
            "home": np.arange(rows) % 2,
        }
    )
    warnings.simplefilter("ignore", DeprecationWarning)
    race(
        f"EloEstimator.predict_proba, {rows:,} rows of strings",
        lambda: forecasts(eloforge, games),
        {"elo-grad": lambda: forecasts(elo_grad, games).to_numpy()},
        goal=50,
        per=rows,
        rounds=3,
        tolerance=1e-7,  # elo-grad rounds its forecasts to float32.
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
