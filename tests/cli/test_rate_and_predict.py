from pathlib import Path

import polars as pl
import pytest

import eloforge as ef


def ratings_in(rows):
    return {row["entity"]: row["rating"] for row in rows}


def test_rate_prints_an_aligned_table(eloforge):
    assert eloforge("rate CLUB").out.splitlines() == [
        "rank  entity   rating  matches  last_played",
        "   1  Ann Lee  1510.0        1  2024-01-13",
        "   2  Bea      1500.3        2  2024-01-20",
        "   3  Cy       1489.7        1  2024-01-20",
    ]


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("", ef.Elo()),
        ("--k-factor 32 --initial 1000", ef.Elo(k_factor=32, initial=1000)),
        ("--decay 250 5 0.4 --scale 200", ef.Elo(k_factor=ef.Decay(250, 5, 0.4), scale=200)),
        ("--kalman --set k_factor.drift=5", ef.Elo(k_factor=ef.Kalman(drift=5))),
        ("--outcome goals", ef.Elo(outcome=ef.Goals())),
        ("--preset nfl_538", ef.presets.nfl_538()),
        ("--preset football --tournament none", ef.presets.football(tournament=None)),
        (
            "--regressor home k_factor=1 penalty=l1 lambda_reg=0.1",
            ef.Elo(regressors=[ef.Regressor("home", k_factor=1, penalty="l1", lambda_reg=0.1)]),
        ),
    ],
)
def test_rate_agrees_with_the_api(eloforge, league, options, model):
    expected = ratings_in(model.replay(league).ratings.table().to_pylist())
    assert ratings_in(eloforge.rows(f"rate LEAGUE {options}")) == pytest.approx(expected)


def test_winner_loser_and_order(eloforge):
    Path("cup.csv").write_text("w,l,round\nB,C,2\nA,B,1\n")
    rated = ratings_in(eloforge.rows("rate cup.csv --winner w --loser l --order round"))
    assert rated == pytest.approx({"A": 1510, "B": 1500.288, "C": 1489.712}, abs=1e-3)


def test_labels_and_teams(eloforge):
    Path("doubles.csv").write_text("p,q,r,s,won\nA,B,C,D,left\nA,C,B,D,rain\n")
    sides = "--a p --a q --b r --b s"
    rows = eloforge.rows(f"rate doubles.csv {sides} --score won --labels left=1 rain=none")
    assert ratings_in(rows) == pytest.approx({"A": 1510, "B": 1510, "C": 1490, "D": 1490})


def test_resuming_equals_one_pass(eloforge):
    whole, table = eloforge.rows("rate LEAGUE --kalman"), pl.read_csv("league.csv")
    table.filter(pl.col("season") < 2018).write_csv("league.csv")
    eloforge("rate LEAGUE --kalman --save league.elo")
    table.filter(pl.col("season") >= 2018).write_csv("league.csv")
    assert eloforge.rows("rate LEAGUE --start league.elo --save league.elo") == whole

    saved = Path("league.elo").read_bytes()
    assert "--new-only" in eloforge.refusal("rate LEAGUE --start league.elo --save league.elo")
    assert Path("league.elo").read_bytes() == saved


def test_the_weekly_routine(eloforge):
    whole, lines = eloforge.rows("rate LEAGUE"), Path("league.csv").read_text().splitlines(True)
    Path("league.csv").write_text("".join(lines[:50]))
    eloforge("rate LEAGUE --save league.elo")
    weekly = "rate LEAGUE --start league.elo --save league.elo --new-only"
    for rows in 60, 60, None, None:
        Path("league.csv").write_text("".join(lines[:rows]))
        table = eloforge.rows(weekly)
    assert table == whole

    Path("league.csv").write_text("".join(lines[:20] + lines[21:]))
    assert "line 21" in eloforge.refusal(weekly)
    assert "add --start" in eloforge.refusal("rate LEAGUE --new-only")


@pytest.mark.parametrize("time", ["", "--time d"])
def test_a_file_of_one_result_is_rated_once(eloforge, time):
    Path("1.csv").write_text("d,w,l\n2024-01-01,A,B\n")
    Path("2.csv").write_text("d,w,l\n2024-01-08,A,B\n")
    options = f"--winner w --loser l {time} --save x.elo"
    eloforge(f"rate 1.csv {options}")
    eloforge(f"rate 2.csv {options} --start x.elo")
    for name in "1.csv", "2.csv":
        assert "--new-only" in eloforge.refusal(f"rate {name} {options} --start x.elo")
        assert eloforge.rows(f"rate {name} {options} --start x.elo --new-only")[0]["matches"] == 2
    assert eloforge.rows(f"rate 2.csv {options} --start x.elo --all-new")[0]["matches"] == 3


def test_forgetting_start_takes_force(eloforge):
    eloforge("rate LEAGUE --save x.elo")
    assert "--force" in eloforge.refusal("rate CLUB --save x.elo")
    assert "--force" in eloforge.refusal("rate LEAGUE --as-of 2018 --save x.elo")
    eloforge("rate LEAGUE --kalman --save x.elo")
    eloforge("rate CLUB --save x.elo --force")
    assert len(ef.load("x.elo")) == 3


def test_who_is_listed(eloforge):
    def listed(options):
        return list(ratings_in(eloforge.rows(f"rate CLUB {options}")))

    assert listed("--top 1") == ["Ann Lee"]
    assert listed("--min-matches 2") == ["Bea"]
    assert listed("--active-since 2024-01-20") == ["Bea", "Cy"]
    assert listed("--as-of 2024-01-13") == ["Ann Lee", "Bea"]


def test_predict_two_names(eloforge):
    eloforge("rate CLUB --save club.elo")
    (row,) = eloforge.rows("predict club.elo 'ann  lee' Cy")
    expected = 1 / (1 + 10 ** ((1489.712 - 1510) / 400))
    assert row == {"a": "Ann Lee", "b": "Cy", "forecast": pytest.approx(expected, abs=1e-6)}
    assert "Ann Lee 52.9%, Cy 47.1%" in eloforge("predict club.elo 'Ann Lee' Cy").out
    assert "Did you mean 'Ann Lee'?" in eloforge.refusal("predict club.elo 'Anne Lea' Cy")
    assert "Did you mean 'Ann Lee'?" in eloforge.refusal("predict club.elo Lee Cy")
    assert "both sides" in eloforge.refusal("predict club.elo Cy cy")


def test_predict_with_values_and_a_time(eloforge):
    eloforge("rate LEAGUE --kalman --regressor home k_factor=2 --save league.elo")
    a, b = "Dunmoor Town", "Alderwick Rovers"
    line = f"predict league.elo '{a}' '{b}'"
    assert "--values home=" in eloforge.refusal(line)
    (row,) = eloforge.rows(f"{line} --values home=1 --time 2030-01-01")
    expected = ef.load("league.elo").predict_one(a, b, time="2030-01-01", values={"home": 1})
    assert row["forecast"] == pytest.approx(expected)


def test_fixtures_leave_out_played_rows_and_name_strangers(eloforge):
    eloforge("rate CLUB --save club.elo")
    Path("next.csv").write_text("x,y,result\nBea,Cy,1-0\nCy,Ann Lee,\nAnn Le,Zed,\n")
    line = "predict club.elo --fixtures next.csv --a x --b y --score result"
    rows = eloforge.rows(line)
    assert [(row["a"], row["b"]) for row in rows] == [("Cy", "Ann Lee"), ("Ann Le", "Zed")]
    assert [row["forecast"] for row in rows] == pytest.approx([0.4708, 0.5], abs=1e-4)
    assert "'Ann Le' is not rated. Did you mean 'Ann Lee'?" in eloforge(line).err


def test_neutral_ground_makes_the_home_column(eloforge):
    expected = eloforge.rows("rate LEAGUE --regressor home")
    table = pl.read_csv("league.csv")
    table.with_columns(neutral=pl.col("home") == 0).drop("home").write_csv("league.csv")
    assert eloforge.rows("rate LEAGUE --regressor home --neutral neutral") == expected


def test_a_dataset_is_shown_and_looked_up_by_name(eloforge, tennis_file):
    rows = eloforge.rows(f"rate {tennis_file} --preset tennis_538 --save atp.elo")
    assert (rows[0]["entity"], rows[0]["id"]) == ("Al Ash", 1)
    (row,) = eloforge.rows("predict atp.elo 'Al Ash' 'Bo Birch'")
    assert row["forecast"] == pytest.approx(ef.load("atp.elo").predict_one(1, 2))
    assert "any of 4, 3" in eloforge.refusal("predict atp.elo 'Al Ash' 'Cy Cole'")
    assert eloforge.rows("predict atp.elo 'Al Ash' 4")[0]["b"] == "Cy Cole"

    Path("next.csv").write_text("x,y\nAl Ash,Bo Birch\nNew,Newer\n")
    rows = eloforge.rows("predict atp.elo --fixtures next.csv --a x --b y")
    assert rows == [row, {"a": "New", "b": "Newer", "forecast": 0.5}]


def test_a_forecast_of_the_past_is_refused(eloforge):
    eloforge("rate CLUB --save club.elo")
    assert "rate --as-of" in eloforge.refusal("predict club.elo Bea Cy --time 2024-01-19")
    assert eloforge("predict club.elo Bea Cy --time 2024-01-21").err == ""
    Path("next.csv").write_text("x,y,day\nBea,Cy,45400\n")
    line = "predict club.elo --fixtures next.csv --a x --b y --time day"
    assert "expected dates" in eloforge.refusal(line)


def test_predict_remembers_pairs_and_asks_once_for_the_rest(eloforge):
    terms = [ef.Term(("age_a", "age_b"), weight=-10), ef.Slope("long", weight=1)]
    model = ef.Elo(k_factor=0, terms=terms, initial_ratings={"A": 1900, "B": 1500})
    (ratings := model.start()).save("two.elo")
    assert "--values long=... age_a=... age_b=..." in eloforge.refusal("predict two.elo A B")
    ratings.update_one("A", "B", 1, values={"age_a": 40, "age_b": 20, "long": 0})
    ratings.save("two.elo")
    assert eloforge.refusal("predict two.elo A B").endswith("--values long=...\n")
    (row,) = eloforge.rows("predict two.elo A B --values long=1")
    assert row["forecast"] == pytest.approx(10 / 11)
    (row,) = eloforge.rows("predict two.elo B A --values long=1 age_a=0")
    assert row["forecast"] == pytest.approx(0.5)


def test_a_misspelt_context_is_refused(eloforge):
    skill = ef.Skill("surface", context="surface", k_factor=10)
    Path("model.json").write_text(ef.Elo(skills=[skill]).to_json())
    line = "rate CLUB --model model.json --values surface=Clay --save club.elo"
    assert eloforge.rows(f"{line} --context surface=Clay")[0]["rating"] == pytest.approx(1515)
    assert "Did you mean 'Clay'" in eloforge.refusal(f"{line} --context surface=clay")
    assert 'Did you mean "Clay"' in eloforge.refusal(
        "predict club.elo Bea Cy --values surface=clay"
    )
    assert eloforge("predict club.elo Bea Cy --values surface=Clay").err == ""
    assert eloforge("predict club.elo Bea Cy").err == ""
