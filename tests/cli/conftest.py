import json
import shlex
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest

import eloforge as ef
from eloforge.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs `eloforge ...` in this process. LEAGUE and CLUB stand for a file and its columns."""

    LEAGUE = "league.csv --a home_team --b away_team --points home_score away_score --time date"
    CLUB = "club.csv --a white --b black --score result --time date"

    def __init__(self, capsys):
        self._capsys = capsys

    def expand(self, line):
        return shlex.split(line.replace("LEAGUE", self.LEAGUE).replace("CLUB", self.CLUB))

    def attempt(self, line):
        return Result(main(self.expand(line)), *self._capsys.readouterr())

    def __call__(self, line):
        result = self.attempt(line)
        assert result.status == 0, result.err
        return result

    def rows(self, line):
        return json.loads(self(f"{line} --format json").out)

    def refusal(self, line):
        status, out, err = self.attempt(line)
        assert (status in (1, 2), out, err.count("eloforge: error: ")) == (True, "", 1)
        return err


@pytest.fixture
def eloforge(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(ef.datasets.league(teams=6, seasons=6)).write_csv("league.csv")
    Path("club.csv").write_text(
        "date,white,black,result\n2024-01-13,Ann Lee,Bea,1-0\n2024-01-20,Bea,Cy,1-0\n"
    )
    return Command(capsys)


@pytest.fixture
def league():
    table, points = ef.datasets.league(teams=6, seasons=6), ("home_score", "away_score")
    return ef.Matches(table, a="home_team", b="away_team", points=points, time="date")


@pytest.fixture
def tennis_file(eloforge):
    Path("atp_matches_2019.csv").write_text(
        "tourney_id,tourney_date,match_num,round,score,winner_id,winner_name,loser_id,loser_name\n"
        "1,20190107,1,QF,6-1 6-1,1,Al Ash,2,Bo Birch\n"
        "1,20190107,2,SF,6-1 6-1,1,Al Ash,3,Cy Cole\n"
        "1,20190107,3,F,6-1 6-1,1,Al Ash,4,Cy Cole\n"
    )
    return "atp_matches_2019.csv --dataset tennis"
