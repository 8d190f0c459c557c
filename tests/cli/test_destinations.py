"""Which files a command may replace, and that one which fails replaces none."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import eloforge as ef

WRITERS = [
    "rate CLUB --output out.csv",
    "rate CLUB --output out.json",
    "rate CLUB --output out.txt",
    "rate CLUB --min-matches 99 --output out.json",
    "predict club.elo Bea Cy --output out.csv",
    "predict club.elo Bea Cy --time 2025-01-01 --output out.txt",
    "evaluate CLUB --output out.csv",
    "evaluate CLUB --by white --output out.json",
    "evaluate CLUB --calibration --output out.csv",
    "evaluate CLUB --forecasts --output out.csv",
    "leaderboard LEAGUE --intervals none --output out.csv",
    "leaderboard LEAGUE --intervals none --position-bias --weights --output out.csv",
    "sweep LEAGUE --n 3 --output out.csv",
    "sweep LEAGUE --n 3 --ensemble 2 --save out.json",
    "tune LEAGUE --output out.txt",
    "tune LEAGUE --save out.json",
    "report CLUB --output out.html",
    "demo --output out.csv",
]


def folder():
    return {path: path.read_bytes() for path in Path().iterdir()}


def run(eloforge, line, **streams):
    command = [sys.executable, "-m", "eloforge", *eloforge.expand(line)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **streams)


@pytest.mark.parametrize("line", WRITERS)
def test_a_strangers_file_takes_force_and_our_own_does_not(eloforge, line):
    eloforge("rate CLUB --save club.elo")
    Path(line.split()[-1]).write_text("a,b,score,forecast\nAnn,Bo,1,0.6\n")
    before = folder()
    assert "--force" in eloforge.refusal(line)
    assert folder() == before
    eloforge(f"{line} --force")
    assert folder() != before
    eloforge(line)


def test_an_edited_league_is_not_the_demos_to_replace(eloforge):
    eloforge("demo --output mine.csv")
    Path("mine.csv").write_text(Path("mine.csv").read_text() + "2025-01-01,2025,A,B,1,0,1\n")
    assert "--force" in eloforge.refusal("demo --output mine.csv")


def test_a_model_does_not_replace_ratings(eloforge):
    eloforge("rate CLUB --save club.elo")
    assert "--force" in eloforge.refusal("tune LEAGUE --save club.elo")


def test_one_refused_file_keeps_the_other_from_changing(eloforge):
    Path("mine.csv").write_text("mine")
    before = folder()
    eloforge.refusal("rate CLUB --save club.elo --output mine.csv")
    eloforge.refusal("tune LEAGUE --save model.json --output mine.csv")
    assert folder() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "line", ["rate CLUB --save new", "sweep LEAGUE --n 3 --save new", "demo --output new.csv"]
)
def test_a_command_that_cannot_print_changes_nothing(eloforge, line):
    before = folder()
    with Path("/dev/full").open("w") as full:
        done = run(eloforge, line, stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert folder() == before


@pytest.mark.parametrize(("options", "status"), [("", 141), ("--save club.elo", 0)])
def test_a_reader_that_leaves_early_is_no_error(eloforge, options, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = run(eloforge, f"rate CLUB {options}", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, "")
    assert not options or ef.load("club.elo")["Ann Lee"] == pytest.approx(1510)


def test_a_closed_pipe_as_windows_reports_it(eloforge, monkeypatch):
    def closed(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with Path("stdout").open("w") as stdout, monkeypatch.context() as patch:
        patch.setattr(stdout, "write", closed)
        patch.setattr(sys, "stdout", stdout)
        assert eloforge.attempt("rate CLUB") == (141, "", "")
