"""`read`, from paths to ratings."""

import pickle
import subprocess
import sys

import polars as pl
import pytest

import eloforge as ef
from eloforge.errors import InputError
from eloforge.files import read

SIDES = {"winner": "winner", "loser": "loser"}
GAMES = "winner,loser,season\nA,B,2023\nA,B,2024\n"


def test_a_file_is_rated(write):
    path = write("Day;White;Black;Result\n14.1.24;A;B;1-0\n13.1.24;A ;B;1-0\n15.1.24;B;A;\n")
    run = ef.Elo().replay(read(path, a="white", b="black", score="result", time="day"))
    assert run.forecast[:2] == pytest.approx([0.528751, 0.5], abs=1e-6)
    assert run.metrics().n == 2


def test_files_come_in_counting_order_and_may_differ(write, tmp_path):
    write("LOSER,Winner\nD,C\n", "week10.csv")
    write(GAMES, "week2.csv")
    write("not a table", "notes.md")
    for paths in (tmp_path, tmp_path / "week*.csv"):
        data = read(paths, **SIDES).data
        assert data["winner"].to_pylist() == ["A", "A", "C"]
        assert data["season"].to_pylist() == [2023, 2024, None]
        assert data.locate(2).endswith("week10.csv, line 2")


def test_a_missing_column_names_its_file_and_near_matches(write):
    paths = [write(GAMES), write("Title\nwiner,loser\nA,B\n", "late.csv")]
    with pytest.raises(InputError, match=r"late\.csv: no column \"winner\"\. Did you mean 'winer'"):
        read(paths, **SIDES)


def test_a_repeated_or_blank_header_name_is_numbered(write):
    data = read(write("winner,loser,G,G,,G\nA,B,1,2,OT,3\n"), **SIDES).data
    assert [data[name][0].as_py() for name in ("G", "G.1", "G.2", "Unnamed: 4")] == [1, 2, 3, "OT"]


def test_errors_of_matches_give_the_line(write):
    with pytest.raises(InputError, match=r'results\.csv, line 5, column "loser"'):
        read(write("Title\nwinner,loser\nA,B\n\nA, \n"), **SIDES)


def test_mistakes_in_the_call(write, tmp_path):
    with pytest.raises(FileNotFoundError, match="nothing"):
        read(tmp_path / "nothing*.csv", **SIDES)
    with pytest.raises(TypeError, match="Did you mean 'day_first'"):
        read(write(GAMES), **SIDES, dayfirst=True)
    with pytest.raises(TypeError, match="score= takes column names"):
        read(write(GAMES), a="winner", b="loser", score=[1, 0])


def test_an_accent_may_first_come_after_megabytes(write):
    path = write(("w,l\n" + 200_000 * "Ashby,Brill\n" + "Müller,Brill\n").encode("cp1252"))
    assert "Müller" in ef.read(path, winner="w", loser="l").entities.to_pylist()


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.parquet", "a.xlsx"])
def test_a_small_file_is_a_snapshot(tmp_path, name):
    writer = {"csv": "csv", "json": "json", "parquet": "parquet", "xlsx": "excel"}[name[2:]]
    getattr(pl.read_csv(GAMES.encode()), f"write_{writer}")(path := tmp_path / name)
    matches = read(path, **SIDES)
    path.unlink()
    assert pickle.loads(pickle.dumps(matches)).data["season"].to_pylist() == [2023, 2024]


@pytest.mark.parametrize("fate", ["changes", "vanishes"])
def test_a_large_file_is_not_read_again_once_it_differs(write, monkeypatch, fate):
    monkeypatch.setattr("eloforge.files.paths.HELD_BYTES", 0)
    path = write(GAMES)
    lazy, eager = read(path, **SIDES), read(path, **SIDES, columns=["season"])
    if fate == "changes":
        write(GAMES.replace("2023", "99"))
    else:
        path.unlink()
    assert eager.data["season"].to_pylist() == [2023, 2024]
    with pytest.raises(InputError, match=r"changed or gone.*columns="):
        lazy.data["season"]


def test_a_plain_file_needs_no_heavy_library(write):
    path = write("winner,loser,day\nA,B,2024-01-31\n")
    code = f"""import sys, eloforge
eloforge.read({str(path)!r}, winner="winner", loser="loser", time="day")
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "pandas", "duckdb"} & set(loaded)


LEAGUE = {"a": "HomeTeam", "b": "AwayTeam", "points": ("FTHG", "FTAG"), "time": "Date"}
NATIONS = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score")}
TEAMS = {"a": "team1", "b": "team2", "time": "date"}
VOTES = {"a": "left", "b": "right", "score": "winner"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "roles", "rows"),
    [
        ("football_leagues/premier_1995.csv", LEAGUE, 380),
        ("football_leagues/premier_2002.csv", LEAGUE, 380),
        ("football_leagues/premier_2004.csv", LEAGUE, 380),
        ("football_leagues/premier_2015.csv", LEAGUE, 380),
        ("football_leagues/conference_2020.csv", LEAGUE, 173),
        ("football_leagues", LEAGUE, 1693),
        ("internationals/results.csv", NATIONS | {"time": "date"}, 49520),
        ("internationals/tail_with_fixtures.csv", NATIONS | {"time": "date"}, 200),
        ("nfl/nfl_games.csv", TEAMS | {"score": "result1"}, 16810),
        ("nba/nba_games.csv", TEAMS | {"score": "prob1_outcome"}, 8886),
        ("llm_votes", VOTES | {"labels": {"left": 1, "right": 0, "tie": 0.5}}, 12167),
        ("atp_doubles", {"winner": "winner1_id", "loser": "loser1_id"}, 5315),
    ],
)
def test_public_files(data_dir, name, roles, rows):
    matches = read(data_dir / name, **roles)
    assert len(matches) == rows
    assert all(len(matches.data[column]) == rows for column in matches.data.names)


def test_files_joined_by_hand_leave_no_header_among_the_players(write):
    assert len(read(write(f"\ufeff{GAMES}" * 2), **SIDES)) == 4


def test_a_file_that_a_glob_finds_again_counts_once(write, tmp_path):
    assert len(read([write(GAMES), tmp_path / "*.csv", tmp_path], **SIDES)) == 2


def test_neutral_ground_gives_the_column_home(tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("a,b,home,away,neutral\nA,B,3,1,FALSE\nB,A,2,0,TRUE\n")
    matches = ef.read(path, a="a", b="b", points=("home", "away"), neutral="neutral")
    model = ef.Elo(k_factor=0, terms=[ef.Term("home", weight=400)])
    assert model.replay(matches).forecast == pytest.approx([10 / 11, 0.5])


def test_forecasts_do_not_replace_their_matches_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"w": ["A"], "l": ["B"]}).write_parquet("data/games.parquet")
    matches = ef.read("data/games.parquet", winner="w", loser="l")
    monkeypatch.chdir("data")
    with pytest.raises(ef.InputError, match="would replace"):
        ef.Elo().replay(matches, forecasts_to="games.parquet")
