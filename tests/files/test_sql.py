"""`derive=` and `keep=`."""

import json

import pytest

import eloforge as ef

SIDES = {"winner": "w", "loser": "l"}
GAMES = "w,l,Goal Count,day,bye\nA,B,3,13/01/2024,no\nC,,x,,yes\nB,C,1,02/03/2024,no\n"


def derived(path, sql, **options):
    return ef.read(path, **SIDES, derive={"x": sql}, **options).data["x"].to_pylist()


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("1", [1, 1]),
        ("0.5 * goal_count", [1.5, 0.5]),
        ('"Goal Count" > 2', [True, False]),
        ("month(day)", [1, 3]),
        ("replace(day, '/2024', 'th')", ["13/01th", "02/03th"]),
        ("list_sum(list_transform([1, 2], lambda n: n * goal_count))", [9, 3]),
        ("file -- its name", 2 * ["results.csv"]),
    ],
)
def test_columns_have_their_types_once_rows_are_left_out(write, sql, expected):
    assert derived(write(GAMES), sql, keep="not bye") == expected


def test_rows_keep_their_lines_and_their_other_columns(write):
    data = ef.read(write(GAMES), **SIDES, keep="not bye and day >= '2024-02-01'").data
    assert data.locate(0).endswith("line 4")
    assert data["goal count"].to_pylist() == [1]


def test_each_may_use_what_was_derived_before(write):
    derive = {"w": "lower(w)", "both": "w || l"}
    matches = ef.read(write(GAMES), **SIDES, derive=derive, keep="\"both\" = 'bC'")
    assert matches.table()["a"].to_pylist() == ["b"]


def test_a_stream_gives_what_the_whole_does(write):
    path = write("w,l,day\n" + 30 * "A,B,2024-01-01\n" + "B,A,2024-01-02(P)\nB,,\n")
    options = {"time": "day", "derive": {"day": "replace(day, '(P)', '')"}, "keep": "l is not null"}
    whole = ef.Elo().replay(ef.read(path, **SIDES, **options)).ratings
    streamed = ef.Elo().replay(ef.scan(path, **SIDES, **options, batch_rows=2)).ratings
    assert streamed.table() == whole.table()


@pytest.mark.parametrize("source", [ef.read, ef.scan])
def test_a_side_may_be_called_home_too(write, source):
    path = write("home,away,hg,ag\nA,B,1,0\n")
    matches = source(path, a="home", b="away", points=("hg", "ag"), derive={"home": "1"})
    run = ef.Elo(terms=[ef.Term("home", weight=400)]).replay(matches)
    assert run.ratings["A"] == pytest.approx(1500 + 20 / 11)


@pytest.mark.parametrize("source", [ef.read, ef.scan])
def test_the_advice_for_headers_that_differ_reads_the_files(write, source):
    paths = [write("w,l\nA,B\n", "1.csv"), write("Title\nVictor,l\nA,C\n", "2.csv")]
    with pytest.raises(ef.InputError, match=r"""2.csv: no column "w".*coalesce\("w", "Victor"\)"""):
        ef.Elo().replay(source(paths, **SIDES))
    matches = source(paths, **SIDES, derive={"w": 'coalesce("w", "Victor")'})
    assert ef.Elo().replay(matches).ratings["A"] == pytest.approx(1519.712, abs=1e-3)


def test_a_field_that_is_sometimes_its_parent(write):
    games = [{"a": "A", "b": "B", "score": score} for score in ({"ft": [2, 1]}, [0, 0], {})]
    path, roles = write(json.dumps(games), "games.json"), {"a": "a", "b": "b", "points": "score.ft"}
    for points in "score.ft", "score":
        with pytest.raises(ef.InputError, match=r"coalesce\(score.ft, score\)"):
            ef.read(path, **roles | {"points": points})
    matches = ef.read(path, **roles, derive={"score.ft": "coalesce(score.ft, score)"})
    assert matches.table()["score"].to_pylist() == [1, 0.5, None]


def test_what_is_derived_from_the_result_is_not_for_forecasts(write):
    derive = {"lead": "hg - ag", "twice": "2 * lead"}
    matches = ef.read(
        write("a,b,hg,ag\nA,B,1,0\n"), a="a", b="b", points=("hg", "ag"), derive=derive
    )
    with pytest.raises(ef.InputError, match="only after the match"):
        ef.Elo(terms=[ef.Term("twice", weight=1)]).replay(matches)


@pytest.mark.parametrize("option", ["derive", "keep"])
@pytest.mark.parametrize(
    "sql",
    [
        "(select content from read_text('{folder}/own.txt'))",
        "true; copy (select 1) to '{folder}/made.csv'",
        "true) to '{folder}/made.csv' --",
        "true from '{folder}/results.csv'",
        "json_serialize_plan('from read_text(''{folder}/own.txt'')')",
        "getenv('ELOFORGE_TEST')",
        "current_setting('threads')",
        "excel_text(1, '0')",
        "lead(w) over ()",
        "count(w) > 0",
        "unnest([true, true])",
        "columns('.*')",
        "true, false",
    ],
)
def test_an_expression_reads_only_its_row(write, tmp_path, option, sql):
    path, sql = write("w,l\nA,B\n"), sql.format(folder=tmp_path)
    write("text", "own.txt")
    assert len(ef.read(path, **SIDES, derive={"x": "w = 'A'"}, keep="x")) == 1
    with pytest.raises(ef.InputError, match=f"{option}= cannot work out"):
        ef.read(path, **SIDES, **{option: {"x": sql} if option == "derive" else sql})
    assert not (tmp_path / "made.csv").exists()


def test_mistakes_name_the_columns(write):
    with pytest.raises(ef.InputError, match=r"no column \"by_\"\. Did you mean 'bye'"):
        derived(write(GAMES), "not by_", keep="true")
    with pytest.raises(ef.InputError, match="true or false"):
        ef.read(write(GAMES), **SIDES, keep="w")


@pytest.mark.parametrize(
    "sql", ["hg > ag", "day >= '2024'", "hg between '1' and '9'", "n > '9' and day like '%24'"]
)
def test_numbers_and_dates_are_never_compared_as_text(write, sql):
    path = write("w,l,hg,ag,n,day\n" + 2 * "A,B,10,9,10,13/01/2024\n" + "A,B,P,P,1,14/01/2023\n")
    with pytest.raises(ef.InputError, match="10 is less than 9"):
        ef.read(path, **SIDES, keep=sql)
    assert len(ef.read(path, **SIDES, keep="w < l and try_cast(hg as int) > 9")) == 2


def test_a_list_of_objects_can_be_derived_from_but_is_no_id(write):
    games = [{"teams": [{"name": "A", "goals": 9}, {"name": "B", "goals": 10, "form": [1]}]}]
    path = write(json.dumps(games), "games.json")
    derive = {"x": "teams[1].name", "y": "teams[2].name", "p": "teams[1].goals"}
    roles = {"a": "x", "b": "y", "points": ("p", "q"), "keep": "len(teams) = 2"}
    matches = ef.read(path, **roles, derive=derive | {"q": "teams[2].goals"})
    assert matches.table().to_pylist() == [{"a": "A", "b": "B", "score": 0.0}]
    with pytest.raises(ef.InputError, match="teams"):
        ef.read(path, a="teams", b="y", derive=derive)


@pytest.mark.parametrize("source", [ef.read, ef.scan])
def test_a_file_that_no_expression_reads_is_refused(write, source):
    paths = write("w,l\nA,B\n", "1.csv"), write("won,lost\nB,C\n", "2.csv")
    with pytest.raises(ef.InputError, match=r'2.csv: no column "w".*coalesce'):
        ef.Elo().replay(source(paths, winner="x", loser="y", derive={"x": "w", "y": "l"}))
    derive = {"x": "coalesce(w, won)", "y": "coalesce(l, lost)"}
    assert ef.Elo().replay(source(paths, winner="x", loser="y", derive=derive)).metrics().n == 2


def test_derive_is_a_dict(write):
    with pytest.raises(TypeError, match="derive must be a dict"):
        ef.read(write(GAMES), **SIDES, derive="home=1")


def test_mending_is_advised_only_for_text_in_the_file(write):
    path = write("w,l,t,n\nA,B,2024-01-02,1\nB,C,2024-01-01,2 (P)\n")
    with pytest.raises(ef.InputError, match=r"derive=\{'n'"):
        ef.read(path, **SIDES, weight="n")
    for options in {"weight": "x", "derive": {"x": "n"}}, {"keep": "w"}, {"time": "t"}:
        with pytest.raises(ef.InputError) as caught:
            ef.Elo().replay(ef.scan(path, **SIDES, **options))
        assert "derive=" not in str(caught.value)


def test_an_expression_sees_the_side_called_home(write):
    path = write("home,away,s\n1,2,1\n99,2,1\n")
    options = {"derive": {"home": "1"}, "keep": "home <> '99'"}
    matches = ef.read(path, a="home", b="away", score="s", **options)
    assert matches.table()["a"].to_pylist() == ["1"]
    assert matches.data["home"].to_pylist() == [1]


@pytest.mark.parametrize("source", [ef.read, ef.scan])
def test_a_column_that_the_result_is_derived_from_is_no_term(tmp_path, source):
    (path := tmp_path / "games.csv").write_text("x,y,lead,rain\nA,B,2,1\nB,C,-1,0\n")
    matches = source(path, a="x", b="y", score="won", derive={"won": "(lead > 0)::int"})
    with pytest.raises(ef.InputError, match="lead"):
        ef.Elo(terms=[ef.Term("lead", weight=100)]).replay(matches)
    run = ef.Elo(terms=[ef.Term("rain", weight=5)], margin=ef.MarginMultiplier("lead")).replay(
        matches
    )
    assert run.metrics().n == 2
