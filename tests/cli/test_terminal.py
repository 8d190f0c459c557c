"""What reaches the terminal and the disk, above all after a mistake."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import eloforge as ef

COMMANDS = "rate", "predict", "evaluate", "tune", "sweep", "leaderboard", "report", "demo"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("rte CLUB", "Did you mean 'rate'"),
        ("rate CLUB --k_factor 3", "Did you mean '--k-factor'"),
        ("rate CLUB --k-factor nan", "expected a number"),
        ("rate CLUB --k-factor -3", "k_factor"),
        ("rate CLUB --top 0", "1 or more"),
        ("rate CLUB --preset tenis_538", "Did you mean 'tennis_538'"),
        ("rate CLUB --preset tennis_538 --k-factor 3", "use --set"),
        ("rate CLUB --set k_facter=3", "Did you mean 'k_factor'"),
        ("rate CLUB --regressor home penalti=l1", "Did you mean 'penalty'"),
        ("rate CLUB --time dat", "'date'"),
        ("rate CLUB --regressor home", "--values home=1"),
        ("rate LEAGUE --preset football", "--tournament none"),
        ("rate CLUB --results-only", "--preset tennis"),
        ("rate CLUB --as-of soon", '"soon"'),
        ("rate CLUB --dataset tennis", "leave out --a"),
        ("rate CLUB --model club.csv", "club.csv: the JSON does not describe a model"),
        ("rate CLUB --start club.csv", "not a file of saved ratings"),
        ("rate CLUB --output table.xlsx", "name it .csv"),
        ("rate CLUB --output nowhere/table.csv", "no folder"),
        ("rate CLUB --save table.csv", "use --output"),
        ("rate CLUB --save x --output x", "the same file"),
        ("rate club.csv", "--a and --b"),
        ("rate club.csv --a white --b black", "--score"),
        ("rate club.csv --a white --b black --score date", "line 2"),
        ("rate missing.csv --winner w --loser l", "missing.csv: No results file"),
        ("predict missing.elo A B", "missing.elo: No such file"),
        ("predict club.elo Rafael Nadal Roger Federer", "in quotes"),
        ("evaluate CLUB --since 2030", "no rows to score"),
        ("sweep CLUB --grid k_factor", "such as k_factor=10,20,30"),
        ("sweep CLUB --by loss", "'log_loss'"),
        ("sweep CLUB --n 99999999999", "parameter sets"),
        ("leaderboard CLUB --anchor Bee", "Did you mean 'Bea'"),
        ("leaderboard CLUB --weights", "--position-bias"),
        ("report CLUB --output report.pdf", ".html"),
    ],
)
def test_a_mistake_gets_one_message(eloforge, line, said):
    assert said in eloforge.refusal(line)


def test_a_message_names_the_flag_and_not_the_keyword(eloforge):
    Path("club.csv").write_text("date,white,black,result\n01/02/2024,A,B,1\n")
    said = eloforge.refusal("rate CLUB")
    assert "--day-first" in said
    assert "day_first" not in said
    assert eloforge.rows("rate CLUB --no-day-first")[0]["last_played"] == "2024-01-02"


@pytest.mark.parametrize(
    "line",
    [
        "rate CLUB --output club.csv",
        "rate CLUB --save ./club.csv",
        "rate CLUB --output link.csv",
        "rate 'cl*.csv' --a white --b black --score result --output club.csv",
        "rate . --a white --b black --score result --output club.csv",
        "rate CLUB --model model.json --save model.json",
        "rate CLUB --start club.elo --output club.elo --format csv",
        "evaluate CLUB --against model.json --output model.json",
        "predict club.elo Bea Cy --output club.elo --format csv",
        "predict club.elo --fixtures club.csv --a white --b black --output club.csv",
        "tune CLUB --save club.csv",
        "report CLUB --output club.csv",
    ],
)
def test_an_input_is_never_overwritten(eloforge, line):
    eloforge("rate CLUB --save club.elo")
    Path("model.json").write_text(ef.Elo().to_json())
    os.link("club.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "would overwrite" in eloforge.refusal(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_loses_nothing(eloforge, monkeypatch):
    eloforge("rate CLUB --save club.elo --output table.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in eloforge.refusal("rate CLUB --kalman --save club.elo --output table.csv")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_stay_text(eloforge):
    names = ["=1+1", "@sum", "-2+3", "red\x1b[31m", "c1\x9b2J", "Zoë 李"]
    rows = "".join(f"{name},other\n" for name in names)
    Path("odd.csv").write_text(f"w,l\n{rows}", encoding="utf-8")
    line = "rate odd.csv --winner w --loser l --initial -5"
    eloforge(f"{line} --output table.csv --save odd.elo")
    with open("table.csv", encoding="utf-8-sig", newline="") as file:
        cells = {row["entity"]: row["rating"] for row in csv.DictReader(file)}
    assert {"'=1+1", "'@sum", "'-2+3", "Zoë 李"} < cells.keys()
    assert cells["other"].startswith("-")
    assert {row["entity"] for row in eloforge.rows(line)} == {*names, "other"}

    shown = [eloforge(f"{line} --format {kind}").out for kind in ("table", "csv", "json")]
    shown += [eloforge.refusal("predict odd.elo red other")]
    shown += [eloforge("predict odd.elo 'red\x1b[31m' other").out]
    assert all("red" in text and not {"\x1b", "\x9b"} & set(text) for text in shown)


def test_notes_keep_out_of_a_programs_way(eloforge):
    _, out, err = eloforge("rate LEAGUE --regressor home --format json")
    assert len(json.loads(out)) == 6
    assert err.startswith("home: ")


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "eloforge", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_imports_nothing_heavy(command):
    out, modules = imported_by(command, "--help")
    assert f"examples:\n  eloforge {command}" in out
    assert "argparse" in modules
    assert not modules & {"numpy", "pyarrow", "polars"}


def test_rate_imports_only_what_it_needs(eloforge):
    out, modules = imported_by(*eloforge.expand("rate LEAGUE"))
    assert "Dunmoor Town" in out
    assert "pyarrow.csv" in modules
    assert not modules & {"pandas.core", "polars", "duckdb", "scipy", "matplotlib", "tqdm"}


def test_a_formula_after_a_semicolon_stays_text(eloforge):
    Path("odd.csv").write_text("w,l\nAnn;=1+1,Bea\n")
    assert "Ann;'=1+1" in eloforge("rate odd.csv --winner w --loser l --format csv").out


def test_mistakes_get_advice_that_fits(eloforge):
    eloforge("rate CLUB --save club.elo")
    assert '--time: got "01/03/2024"' in eloforge.refusal(
        "predict club.elo Bea Cy --time 01/03/2024"
    )
    assert "advantage" not in eloforge.refusal("rate club.csv --a home --b black --score result")
    assert "advantage" in eloforge.refusal("rate CLUB --regressor home")
    assert "ends in .csv" in eloforge.refusal("demo --output league.xlsx")
    assert "use --output" in eloforge.refusal("rate CLUB --save table.txt")
