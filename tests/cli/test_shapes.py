"""The shapes in which people keep results: by `read`, by `scan` and at the command line."""

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

import eloforge as ef

# Ida beats Jo, Jo draws with Kim, and Ida beats Kim.
THREE_GAMES = {"Ida": 1519.704, "Jo": 1490.288, "Kim": 1490.008}


class Shape(NamedTuple):
    text: str
    options: dict
    ratings: dict = THREE_GAMES


def lines(*rows):
    return "\n".join(rows) + "\n"


def records(keys, *rows):
    return [dict(zip(keys.split(), row, strict=True)) for row in rows]


LOG = {"a": "Club", "b": "Against", "points": ("F", "A"), "time": "Day"}
CELL = {"a": "Side 1", "b": "Side 2", "points": "Final", "time": "Day"}
SHAPES = {
    "both_sides.csv": Shape(
        lines(
            "Day,Club,Against,F,A",
            *("2023-05-01,Ida,Jo,4,1", "2023-05-01,Jo,Ida,1,4", "2023-05-02,Jo,Kim,0,0"),
            *("2023-05-02,Kim,Jo,0,0", "2023-05-03,Kim,Ida,1,2", "2023-05-03,Ida,Kim,2,1"),
        ),
        LOG | {"repeats": "drop"},
    ),
    "player_pairs.csv": Shape(
        lines(
            "game,day,red,blue,who,red_won",
            *(f"g1,2023-05-01,Ida,Jo,{who},Y" for who in "pqrs"),
            *(f"g2,2023-05-02,Ida,Jo,{who},N" for who in "pqrs"),
        ),
        {"a": "red", "b": "blue", "score": "red_won", "time": "day", "match": "game"},
        {"Ida": 1499.425, "Jo": 1500.575},
    ),
    "slashes.csv": Shape(
        lines("x,y,px,py", "Ida/Jo,Kim/Lu,10,4", "Jo/Ida,Kim/Lu,10,8", "Ida,Kim,3,10"),
        {"a": "x", "b": "y", "points": ("px", "py"), "team_separator": "/"},
        {"Ida": 1508.311, "Jo": 1519.425, "Kim": 1491.689, "Lu": 1480.575},
    ),
    "name_twice.csv": Shape(
        lines("v1,v2,d1,d2", "Ida,Jo,Kim,Lu", "Ida,Ida,Kim,Kim", "Lu,Lu,Jo,Jo"),
        {"winner": ["v1", "v2"], "loser": ["d1", "d2"]},
        {"Ida": 1519.425, "Jo": 1499.425, "Kim": 1480.575, "Lu": 1500.575},
    ),
    "two_spellings.csv": Shape(
        lines("Day,Club,Against,F,A", "1,Elm Town,Jo,1,0", "2,Jo,Elm T.,3,3"),
        LOG | {"aliases": {"Elm T.": "Elm Town"}},
        {"Elm Town": 1509.425, "Jo": 1490.575},
    ),
    "winner_by_name.csv": Shape(
        lines(
            "day,x,y,won", "20-05-2023,Ida,Jo,Ida", "21-05-2023,Jo,Kim,Kim", "22-05-2023,Ida,Kim,"
        ),
        {"a": "x", "b": "y", "winner": "won", "time": "day"},
        {"Ida": 1510, "Jo": 1480.288, "Kim": 1509.712},
    ),
    "one_cell.csv": Shape(
        lines(
            "Day,Side 1,Final,Side 2",
            *(
                "Mon May 1 2023,Ida,2-0,Jo",
                "Tue May 2 2023,Jo,1-1,Kim",
                "Wed May 3 2023,Kim,1-5,Ida",
            ),
        ),
        CELL,
    ),
    "postponed.csv": Shape(
        lines(
            "Day,Side 1,Final,Side 2",
            *("Mon May 1 2023,Ida,2–0,Jo", "Tue May 2 2023,Jo,1–1,Kim"),
            "Sun Oct 1 2023(P),Kim,1–5,Ida",
        ),
        CELL | {"derive": {"Day": "replace(Day, '(P)', '')"}},
    ),
    "header_twice.csv": Shape(
        lines("Guest,Pts,Host,Pts", "Jo,0,Ida,2", "Kim,1,Jo,1", "Ida,5,Kim,1"),
        {"a": "Host", "b": "Guest", "points": ("Pts.1", "Pts")},
    ),
    "nested.json": Shape(
        json.dumps(
            {
                "name": "Cup",
                "matches": records(
                    "x y goals",
                    ({"name": "Ida"}, {"name": "Jo"}, {"ht": [0, 0], "ft": [2, 0]}),
                    ({"name": "Jo"}, {"name": "Kim"}, {"ft": [1, 1]}),
                    ({"name": "Kim"}, {"name": "Ida"}, {"ft": [1, 5]}),
                    ({"name": "Kim"}, {"name": "Jo"}, {}),
                ),
            }
        ),
        {"a": "x.name", "b": "y.name", "points": "goals.ft"},
    ),
    "battles.json": Shape(
        json.dumps(
            records(
                "left right vote tstamp chat",
                ("Ida", "Jo", "left", 1682351591.13, [{"role": "user", "text": "Hi"}]),
                ("Jo", "Kim", "tie (both bad)", 1682351600, []),
                ("Kim", "Ida", "right", 1682351700.5, None),
            )
        ),
        {"a": "left", "b": "right", "score": "vote", "time": "tstamp", "time_unit": "s"}
        | {"labels": {"left": 1, "right": 0, "tie (both bad)": 0.5}},
    ),
    "byes.json": Shape(
        json.dumps(
            records(
                "x y victor drawn bye",
                ("Ida", "Jo", "Ida", False, False),
                ("Jo", "Kim", None, True, False),
                ("Ida", None, "Ida", False, True),
                ("Kim", "Ida", "Ida", False, False),
            )
        ),
        {"a": "x", "b": "y", "winner": "won", "labels": {"draw": 0.5}, "keep": "not bye"}
        | {"derive": {"won": "case when drawn then 'draw' else victor end"}},
    ),
    "goals_and_behinds.csv": Shape(
        lines("h,hg,hb,v,vg,vb", "Ida,5,1,Jo,4,8", "Jo,3,9,Kim,3,2"),
        {"a": "h", "b": "v", "points": ("x", "y"), "derive": {"x": "6*hg+hb", "y": "6*vg+vb"}},
        {"Ida": 1490, "Jo": 1519.712, "Kim": 1490.288},
    ),
    "rounds.csv": Shape(
        lines("day,round,x,y,s", "1,F,Kim,Ida,0", "1,QF,Ida,Jo,1", "1,SF,Jo,Kim,0.5"),
        {"a": "x", "b": "y", "score": "s", "time": "day", "order": {"round": ["QF", "SF", "F"]}},
    ),
    "votes.csv": Shape(
        lines("day,w,l,n", "2023-05-01,Ida,Jo,2", "2023-05-20,Jo,Ida,1"),
        {"winner": "w", "loser": "l", "time": "day", "count": "n", "period": "month"},
        {"Ida": 1510, "Jo": 1490},
    ),
    "games.pgn": Shape(
        '[White "Ida"]\n[Black "Jo"]\n[Result "1-0"]\n\n1. d4 1-0\n\n'
        '[White "Jo"]\n[Black "Kim"]\n[Result "1/2-1/2"]\n\n1. c4 1/2-1/2\n',
        {},
        {"Ida": 1510, "Jo": 1490.288, "Kim": 1499.712},
    ),
}


def flags(options):
    words = []
    for name, given in options.items():
        option = f"--{name.replace('_', '-')}"
        if isinstance(given, dict):
            pairs = ((k, ",".join(v) if isinstance(v, list) else v) for k, v in given.items())
            words += [option, *(f"{key}={value}" for key, value in pairs)]
        elif isinstance(given, list):
            words += [word for member in given for word in (option, member)]
        else:
            words += [option, *([given] if isinstance(given, str) else given)]
    return shlex.join(words)


def ratings_of(rows):
    return pytest.approx({row["entity"]: row["rating"] for row in rows}, abs=6e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_is_rated_right_by_every_way_in(eloforge, name):
    text, options, expected = SHAPES[name]
    Path(name).write_text(text, "utf-8")
    for matches in ef.read(name, **options), ef.scan(name, **options, batch_rows=2):
        assert expected == ratings_of(ef.Elo().replay(matches).ratings.table().to_pylist())
    assert expected == ratings_of(eloforge.rows(f"rate {name} {flags(options)}"))


@pytest.mark.parametrize(
    ("name", "left_out", "advice"),
    [("player_pairs.csv", "match", 'match="game"'), ("slashes.csv", "team_separator", '"Ida/Jo"')],
)
def test_a_doubtful_shape_gets_a_warning(eloforge, name, left_out, advice):
    Path(name).write_text(SHAPES[name].text)
    options = {key: value for key, value in SHAPES[name].options.items() if key != left_out}
    with pytest.warns(UserWarning, match=advice):
        ef.read(name, **options)
    assert flags({left_out: ()}) in eloforge(f"rate {name} {flags(options)}").err


@pytest.mark.parametrize(
    ("name", "typed", "advice"),
    [
        ("both_sides.csv", flags(LOG), '--repeats "drop"'),
        ("winner_by_name.csv", "--a x --b y --score won", '--winner "won"'),
        ("one_cell.csv", "--a 'Side 1' --b 'Side 2' --score Final", '--points "Final"'),
        (
            "battles.json",
            "--a left --b right --score vote",
            "--labels left=.* 'tie \\(both bad\\)=",
        ),
        ("rounds.csv", "--a x --b y --score s --time day --order round", "--order round=..."),
        ("byes.json", "--a x --b y --winner victor", "--keep "),
        ("postponed.csv", flags(CELL), "--derive 'Day="),
        ("nested.json", "--a x --b y --points goals", "x.name"),
        ("header_twice.csv", "--a Host --b Guest --points Pts Pts", "Pts.1"),
        ("votes.csv", "", "--a and --b.*'day', 'w', 'l', 'n'"),
    ],
)
def test_a_refusal_shows_the_option_that_reads_the_file(eloforge, name, typed, advice):
    Path(name).write_text(SHAPES[name].text, "utf-8")
    assert re.search(advice, eloforge.refusal(f"rate {name} {typed}"), re.DOTALL)


def test_the_advice_for_headers_that_differ_can_be_pasted(eloforge):
    Path("week1.csv").write_text("Home Team,Away,s\nIda,Jo,1\n")
    Path("week2.csv").write_text("Host,Away,s\nIda,Kim,1\n")
    line = "rate week*.csv --a 'Home Team' --b Away --score s"
    advice = re.search(r"--derive '.*'", eloforge.refusal(line))[0]
    assert eloforge.rows(f"{line} {advice}")[0]["matches"] == 2
