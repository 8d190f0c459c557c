"""No order, and no column, that would let a forecast see a later result."""

import pandas as pd
import pyarrow as pa
import pytest

import eloforge as ef
from eloforge.data.source import as_source
from eloforge.sklearn import EloClassifier, EloTransformer, training_set

ROLES = {"winner": "w", "loser": "l", "time": "day"}
ROUNDS = ["QF", "SF", "F"]
# Ann's three matches are listed final first, then the first, then the second.
PLAYED = ef.Elo().replay(ef.Matches(winner=[0] * 3, loser=[1, 2, 3])).forecast[[2, 0, 1]].tolist()


def cup(rounds):
    first, second, last = rounds
    return {"w": ["Ann"] * 3, "l": [*"XYZ"], "day": [1] * 3, "round": [last, first, second]}


@pytest.mark.parametrize(
    "rounds",
    [
        ["Round 2", "Round 9", "Round 10"],
        ["1.9", "1.10", "2.1"],
        ["9:00", "09:30", "15:00"],
        ["2023-12-31", "2024-01-02", "2024-1-10"],
        ["R15", "R16", "R32"],
        ["é" + "9" * 30, "é1" + "0" * 30, "é1" + "0" * 29 + "1"],
    ],
)
def test_text_that_differs_only_in_digits_goes_in_counting_order(forecasts, rounds):
    assert forecasts(cup(rounds), **ROLES, order="round")["forecast"] == PLAYED


@pytest.mark.parametrize(
    "rounds",
    [
        ["-2", "-1", "3"],
        ["0.25", "0.5", "1"],
        ["31/01/2024", "13/02/2024", "14/02/2024"],
        ["31 Jan 2024", "Feb 2 2024", "3 Mar 2024"],
    ],
)
def test_numbers_and_dates_in_text_go_in_their_own_order(forecasts, rounds):
    assert forecasts(cup(rounds), **ROLES, order="round")["forecast"] == PLAYED


@pytest.mark.parametrize("width", [0, 6])
def test_many_serial_names(width):
    names = [f"m{number:0{width}}" for number in range(1500, 0, -1)]
    run = ef.Elo().replay(ef.Matches(winner=[0] * 1500, loser=[1] * 1500, order=names))
    assert run.history(0)["row"].to_pylist() == list(range(1499, -1, -1))


@pytest.mark.parametrize(
    "rounds",
    [
        ROUNDS,
        ["1", "2", "F"],
        ["R64", "R32", "R16"],
        ["1/8", "1/4", "1/2"],
        ["31/01/24 (1)", "01/02/24 (1)", "02/02/24 (1)"],
        ["Week 52 2023", "Week 1 2024", "Week 2 2024"],
        ["12:30 PM", "1:00 PM", "2:00 PM"],
    ],
)
def test_other_text_needs_its_order(forecasts, rounds):
    with pytest.raises(ef.InputError, match=r'column "round": nothing says.*order=\{"round": \['):
        forecasts(cup(rounds), **ROLES, order="round")
    data = cup(rounds) | {"event": ["Open"] * 3, "n": [1, 2, 3]}
    for order in {"round": rounds}, ["event", {"round": rounds}, "n"], {"round": rounds, "n": None}:
        assert forecasts(data, **ROLES, order=order)["forecast"] == PLAYED


def test_text_may_order_what_no_entity_depends_on(forecasts):
    data = cup(ROUNDS)
    assert forecasts(data | {"w": [*"ABC"]}, **ROLES, order="round")["forecast"] == [0.5] * 3
    assert forecasts(data | {"n": [3, 1, 2]}, **ROLES, order=["n", "round"])["forecast"] == PLAYED
    assert forecasts(data, **ROLES, order="round", period="day")["forecast"] == [0.5] * 3


def test_a_team_member_counts_as_an_entity():
    with pytest.raises(ef.InputError, match="nothing says"):
        ef.Matches(winner=[[1, 2], [3]], loser=[[4], [5, 2]], order=["F", "SF"])


@pytest.mark.parametrize(
    ("listed", "message"),
    [(["QF", "SF"], 'row 0.*got "F".*Add it'), ([*ROUNDS, "F"], "each once"), ("QF", "a list")],
)
def test_a_list_of_rounds_is_checked(listed, message):
    with pytest.raises(ef.InputError, match=message):
        ef.Matches(cup(ROUNDS), **ROLES, order={"round": listed})


def ordered(values, categories):
    return pa.array(pd.Categorical(values, categories, ordered=True))


def test_an_ordered_category_keeps_its_order(forecasts):
    rounds = cup(ROUNDS)["round"]
    chunks = pa.chunked_array([ordered(["F"], ["SF", "F"]), ordered(["QF", "SF"], ROUNDS)])
    for column in ordered(rounds, ROUNDS), chunks:
        found = forecasts(cup(ROUNDS) | {"round": column}, **ROLES, order="round")
        assert found["forecast"] == PLAYED


def test_categories_that_never_say_their_order_are_text(forecasts):
    chunks = pa.chunked_array([ordered([each], [each]) for each in cup(ROUNDS)["round"]])
    with pytest.raises(ef.InputError, match="nothing says"):
        forecasts(cup(ROUNDS) | {"round": chunks}, **ROLES, order="round")


@pytest.mark.parametrize("order", ["round", {"round": ROUNDS}, [{3: ROUNDS}]])
def test_scikit_learn_orders_alike_in_fit_and_in_transform(order):
    text = pd.DataFrame(cup(ROUNDS))
    X = text.astype({"round": pd.CategoricalDtype(ROUNDS, ordered=order == "round")})
    transformer = EloTransformer(time="day", order=order)
    assert transformer.fit_transform(X, [1] * 3)[:, -1].tolist() == PLAYED
    assert transformer.transform(X)[:, -1].tolist() == PLAYED
    assert transformer.transform(text[:1])[:, -1].tolist() == PLAYED[:1]
    with pytest.raises(ef.InputError, match="a value to order the match by"):
        transformer.transform(text.assign(round=["F", None, "SF"]))
    with pytest.raises(ef.InputError, match="nothing says"):
        EloClassifier(time="day", order="round").fit(text, [1] * 3)


GAMES = {"a": [*"AB"], "b": [*"BC"], "day": [1, 2], "x": [1, 0], "age": [20, 30]}


@pytest.fixture(params=["after_match", "score", "points", "winner", "loser"])
def read(request):
    """Reads matches in which the column "x" is known only afterwards."""

    def matches(**roles):
        source = as_source(GAMES | {"x": [*"AC"]} if request.param == "winner" else GAMES)
        if request.param == "after_match":
            source.after_match = frozenset(["x"])
        sides = {"a": "a", "b": "b"} | {
            "after_match": {"score": [1, 0]},
            "points": {"points": ("x", "age")},
            "loser": {"a": None, "b": None, "winner": "age", "loser": "x"},
        }.get(request.param, {request.param: "x"})
        return ef.Matches(source, **sides, **roles)

    return matches


@pytest.mark.parametrize(
    "use",
    [
        lambda read: ef.Elo(terms=[ef.Term(("x", "day"))]).replay(read()),
        lambda read: ef.Elo(terms=[ef.Slope(ef.Equals("x", 1))]).replay(read()[:1]),
        lambda read: ef.Elo(skills=[ef.Skill("s", context="x")]).start().predict(read()),
        lambda read: ef.Elo(terms=[ef.Term(ef.Experience(context="x"))]).replay(read()),
        lambda read: ef.Elo(season=ef.Season("x")).replay(read()),
        lambda read: ef.leaderboard(read(), regressors=[("day", "x")]),
        lambda read: training_set(ef.Elo().replay(read()), pairs={"p": ("day", "x")}),
        lambda read: read(order=["day", "x"]),
        lambda read: read(order={"x": [0, 1]}),
        lambda read: read(period="x"),
        lambda read: read(time="x"),
    ],
)
def test_what_is_known_only_afterwards_reaches_no_forecast(read, use):
    with pytest.raises(ef.InputError, match=r'column "x" (holds the result|is known only after)'):
        use(read)


def test_it_may_be_a_margin_or_an_earlier_value():
    source = as_source(GAMES | {"none": [0, 0]})
    source.after_match = frozenset(["x"])
    previous = ef.Term(ef.Previous(("none", "x")), weight=400)
    model = ef.Elo(k_factor=0, terms=[previous], margin=ef.MarginMultiplier(column="x"))
    run = model.replay(ef.Matches(source, winner="a", loser="b"))
    assert run.forecast == pytest.approx([0.5, 10 / 11])
