"""scikit-learn's own checks. Those that cannot apply are read from the manual's table of them."""

import re
from pathlib import Path

import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

import eloforge as ef
from eloforge.sklearn import EloClassifier, EloRegressor, EloTransformer

# Earlier checks give a binary classifier the classes 1 and 2, which say nothing of who won.
pytest.importorskip("sklearn", minversion="1.9")

PAGE = Path(__file__).resolve().parents[2] / "docs" / "sklearn.md"
EXCUSED = re.findall(r"^\| `(check_\w+)` \| (\w+) \|", PAGE.read_text(encoding="utf-8"), re.M)
# The checks' targets are arbitrary numbers, which a small K and these labels can take.
ESTIMATORS = {
    "classifier": EloClassifier(),
    "regressor": EloRegressor(ef.Elo(k_factor=0.01, outcome=ef.Poisson())),
    "transformer": EloTransformer(a=0, b=1, time=0, labels={0: 0, 1: 1, 2: 0.5, 3: 0.5}),
}


@pytest.mark.filterwarnings("ignore:the same entity is on both sides")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_exactly_the_listed_checks_fail(kind):
    failures, ran = {}, 0
    for estimator, check in estimator_checks_generator(ESTIMATORS[kind]):
        name = check.func.__name__
        # It skips itself unless SciPy was started in its array API mode.
        if name != "check_array_api_input":
            ran += 1
            try:
                check(estimator)
            except (AssertionError, ValueError) as error:
                failures[name] = error
    assert ran > 40
    assert set(failures) == {name for name, whose in EXCUSED if whose in ("all", kind)}, failures
