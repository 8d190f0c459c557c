"""A model that cannot work is refused by name, and no part of one that can is ignored."""

import datetime as dt

import numpy as np
import pytest

import eloforge as ef
from eloforge import Elo, Kalman, Regressor, Skill, Term

KALMAN = {"k_factor": Kalman()}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Elo(outcome=ef.Goals(), margin=ef.SoftScore()), "SoftScore is not for Goals"),
        (lambda: Elo(outcome=ef.Poisson(), margin=ef.MarginMultiplier()), "Multiplier.*Poisson"),
        (lambda: Elo(margin=[ef.SoftScore("x"), ef.SoftScore("y")]), "only one SoftScore"),
        (lambda: Elo(margin=[ef.SoftScore(), ef.MarginMultiplier()]), "2 parts for 'points'"),
        (lambda: Elo(skills=[Skill("open", pace=True)]), "Skill.*Goals has and Logistic has not"),
        (lambda: Elo(outcome=ef.Draws(), terms=[Term("x", pace=True)]), "Term.*Draws has not"),
        (lambda: Elo(shrinkage=1), "shrinkage needs a Kalman"),
        (lambda: Elo(season=ef.Season(sd=50)), "Season's sd needs k_factor=Kalman"),
        (lambda: Elo(**KALMAN, regressors=[Regressor("x")]), "'x' needs its own k_factor"),
        (lambda: Regressor("x", **KALMAN), "cannot learn by Kalman"),
        (lambda: Regressor("x", penalty="l1"), "penalty and lambda_reg need each other"),
        (lambda: Regressor("x", lambda_reg=0.1), "penalty and lambda_reg need each other"),
        (lambda: Regressor("x", penalty="L3", lambda_reg=1), "penalty is 'L3'"),
        (lambda: Elo(regressors=[Regressor("x"), Regressor("x")]), "2 parts for 'x'"),
        (lambda: Elo(skills=[Skill("overall")]), "'overall' belongs to the model"),
        (lambda: Skill("s", transfer={"x": {"y": 1}}), "transfer needs a context"),
        (lambda: Skill("s", context="c", transfer={"x": {"x": 1}}), "shares in the others"),
        (lambda: Skill("s", context="c", transfer={1: {"1": 1}}), "shares in the others"),
        (lambda: Skill("s", context="c", transfer={None: {"x": 1}}), "shares in the others"),
        (lambda: Skill("s", context="c", transfer={"x": {"y": None}}), "transfer is None"),
        (lambda: Skill("s", context="c", transfer={"x": {"y": [1]}}), "expected a finite number"),
        (lambda: ef.Steps([[40, 30], 20], after=[30]), "expected a finite number"),
        (lambda: Elo(initial_ratings={2**70: 1}), "no 64-bit integer type"),
        (lambda: ef.Slope(("x", "y")), "takes one column"),
        (lambda: ef.Slope(ef.Experience()), "takes one column"),
        (lambda: Term(("x", "y"), pace=True), "pace cannot change sign"),
        (lambda: Term(ef.Equals("x", 1), signed=True), "cannot change sign"),
        (lambda: ef.Steps([40, 20], after=[30, 60]), "one longer"),
        (lambda: ef.Steps([40, 30, 20], after=[60, 30]), "rising"),
        (lambda: Elo(k_factor=-1), "k_factor is -1, expected a finite number at least 0"),
        (lambda: Elo(initial=np.nan), "initial is nan"),
        (lambda: Elo(scale=0), "scale is 0"),
        (lambda: Elo(half_life=Kalman()), "half_life is Kalman"),
        (lambda: Term("x", weight=ef.Decay(1, 1, 1)), "weight is Decay"),
        (lambda: ef.Activity("30"), "half_life is '30'"),
        (lambda: ef.Previous("games"), "side a's, then side b's"),
        (lambda: Elo(initial_ratings={"A": 1, 2: 1}), "all integers or all strings"),
        (lambda: Elo(initial_ratings={"A": np.inf}), "'A' has inf"),
        (lambda: Elo().with_params({"k_facter": 1}), "no parameter 'k_facter'.*k_factor"),
        (lambda: Elo().with_params({"shrinkage": 1}), "shrinkage needs a Kalman"),
    ],
)
def test_a_bad_value_or_combination(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Elo(k=20), "unexpected keyword argument 'k'"),
        (lambda: Elo(20), "positional"),
        (lambda: Elo(outcome=ef.Poisson), "expected an instance of Outcome"),
        (lambda: Elo(k_factor=ef.Season()), "expected a number or a K rule"),
        (lambda: Elo(terms=[Regressor("x")]), "expected a Term or Slope"),
        (lambda: Elo(regressors="home"), "expected a Regressor"),
        (lambda: Skill("s", context=["x", "y"]), "context is .*expected a column's name"),
        (lambda: Term("x", forecast_only="no"), "expected True or False"),
    ],
)
def test_a_wrong_type(build, message):
    with pytest.raises(TypeError, match=message):
        build()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (KALMAN, "Kalman, unless its drift is 0, needs matches with time="),
        ({"half_life": 30}, "half_life needs matches with time="),
        (
            {"skills": [Skill("form", half_life=9)]},
            "skills.form.half_life needs matches with time=",
        ),
        ({"terms": [Term(ef.TimeOff())]}, "TimeOff needs matches with time="),
        ({"margin": ef.MarginMultiplier()}, "MarginMultiplier, without a column, needs .* points="),
        ({"outcome": ef.Goals()}, "Goals needs matches with points="),
        ({"outcome": ef.Poisson()}, "Poisson takes side a's count as score="),
        ({"season": ef.Season()}, 'no column "season"'),
        ({"skills": [Skill("s", context="surfce")]}, 'no column "surfce".*surface'),
        ({"initial_ratings": {1: 1600}}, "integer.*string|string.*integer"),
    ],
)
def test_matches_that_lack_what_a_part_needs(parts, message):
    matches = ef.Matches({"w": ["A"], "l": ["B"], "surface": ["Clay"]}, winner="w", loser="l")
    with pytest.raises(ef.InputError, match=message):
        Elo(**parts).replay(matches)
    with pytest.raises(ef.InputError, match=message):
        ef.sweep(Elo(**parts), matches, {"temperature": [1, 2]})


def test_a_sweep_that_turns_drift_on_needs_times():
    model, matches = Elo(k_factor=Kalman(drift=0)), ef.Matches(winner=["A"], loser=["B"])
    with pytest.raises(ef.InputError, match="needs matches with time="):
        ef.sweep(model, matches, {"k_factor.drift": [0, 1]})


@pytest.mark.parametrize(
    "sets", [{0: [5, 70]}, {1: [70, 5]}, {0: [70, 70], 1: [80, 65]}], ids=["first", "last", "both"]
)
def test_a_sweep_of_steps_out_of_order(sets):
    model = Elo(k_factor=ef.Steps([40, 30, 20], after=[30, 60]))
    params = {f"k_factor.after.{at}": values for at, values in sets.items()}
    with pytest.raises(ef.InputError, match=r"row 1, column .k_factor.after.*must rise"):
        ef.sweep(model, ef.Matches(winner=["A"], loser=["B"]), params)


def naming(label):
    skill = Skill("s", context="surface", transfer={"Hard": {label: 0.5}})
    return Elo(skills=[skill]), Elo(terms=[ef.Slope(ef.Equals("surface", label))])


SURFACES = ef.Matches({"surface": ["Hard", "Clay", "Court 1"]}, winner=[1, 2, 3], loser=[2, 3, 1])


@pytest.mark.parametrize("model", [*naming("clay"), *naming("Caly"), *naming("Clay ")])
def test_a_misspelt_label_warns(model):
    with pytest.warns(UserWarning, match='no row has it. Did you mean "Clay"'):
        model.replay(SURFACES)
    with pytest.warns(UserWarning, match='Did you mean "Clay"'):
        ef.sweep(model, SURFACES, {"k_factor": [10]})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [*naming("Clay"), *naming("Carpet"), *naming("Court 2")])
def test_a_label_that_is_present_or_merely_absent_does_not(model):
    model.replay(SURFACES)


@pytest.mark.parametrize(
    "part",
    [
        {"terms": [ef.Term(("ours", "theirs"), weight=100)]},
        {"terms": [ef.Slope(ef.Equals("theirs", 0))]},
        {"regressors": [ef.Regressor("ours")]},
        {"skills": [ef.Skill("lucky", context="ours")]},
    ],
)
def test_a_forecast_may_not_read_its_own_result(part):
    games = {"a": ["A", "B"], "b": ["B", "A"], "ours": [2, 0], "theirs": [0, 1]}
    matches = ef.Matches(games, a="a", b="b", points=("ours", "theirs"))
    with pytest.raises(ef.InputError, match="holds the result"):
        ef.Elo(**part).replay(matches)


def test_times_with_and_without_a_zone_are_not_mixed():
    noon = dt.datetime(2024, 1, 1, 12)
    with pytest.raises(ef.InputError, match="some of its times have a zone"):
        ef.Matches(winner=[1, 2], loser=[2, 1], time=[noon, noon.replace(tzinfo=dt.UTC)])


def test_a_misspelt_context_is_pointed_out():
    matches = ef.Matches({"w": ["A"], "l": ["B"], "on": ["Clay"]}, winner="w", loser="l")
    ratings = ef.Elo(skills=[ef.Skill("court", context="on")]).replay(matches).ratings
    with pytest.raises(ef.InputError, match=r"clay.*Did you mean.*Clay"):
        ratings.table(context={"on": "clay"})
    with pytest.warns(UserWarning, match="no rated match has the on 'Cley'.*Clay"):
        ratings.table(context={"on": "Cley"})
