import base64
import html
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import eloforge as ef
from eloforge.report import page

NAMES = ["<script>document.title='run'</script>", '"><img src=x>', "$\\frac$ & 李", "_under"]

# Runs in a page of the test's own, and reports on the report that it frames.
PROBE = """<iframe src="report.html" width="900" onload="
  const page = this.contentDocument;
  document.body.textContent = JSON.stringify({
    title: page.title,
    names: [...page.querySelectorAll('section:first-of-type td:nth-child(2)')]
      .map(cell => cell.textContent),
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    scripts: page.scripts.length,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
  })"></iframe>"""


def texts_in_pictures(text):
    pictures = map(base64.b64decode, re.findall(r'base64,([^"]+)"', text))
    return [set(ElementTree.fromstring(svg).itertext()) for svg in pictures]


@pytest.fixture
def odd_run():
    return ef.Elo().replay(ef.Matches(winner=NAMES[:3] * 20, loser=NAMES[1:] * 20))


def test_the_report_has_every_section(eloforge, league):
    eloforge("report LEAGUE --kalman --since 2018 --top 4 --title 'Our league' -o page.html")
    text = Path("page.html").read_text(encoding="utf-8")
    run = ef.Elo(k_factor=ef.Kalman()).replay(league)
    rows = run.ratings.table().to_pylist()
    assert "<h1>Our league</h1>" in text
    assert [f">{row['entity']}</td>" in text for row in rows] == [True] * 4 + [False] * 2
    assert f">{rows[0]['rating']:.1f}<" in text
    assert f">{run.metrics(since='2018-01-01').log_loss:.4f}<" in text
    histories, calibration = texts_in_pictures(text)
    assert rows[0]["entity"] in histories
    assert "90 matches, in bins" in calibration
    assert (
        ef.Elo.from_json(html.unescape(re.findall("<pre>(.*?)</pre>", text, re.S)[1])) == run.model
    )


def test_a_dataset_is_reported_by_name(eloforge, tennis_file):
    eloforge(f"report {tennis_file}")
    text = Path("report.html").read_text(encoding="utf-8")
    assert ">Al Ash</td>" in text
    assert "Al Ash" in texts_in_pictures(text)[0]


@pytest.mark.parametrize("options", ["--outcome goals", "--min-matches 999", "--regressor home"])
def test_other_models_and_an_empty_leaderboard(eloforge, options):
    assert eloforge(f"report LEAGUE {options}").err == "Wrote report.html\n"
    assert "<h2>Calibration</h2>" in Path("report.html").read_text(encoding="utf-8")


def test_names_are_escaped_and_nothing_is_linked(odd_run):
    text = page(odd_run, title=NAMES[0])
    assert "<script" not in text
    assert all(html.escape(name) in text for name in NAMES)
    assert set(re.findall(r'(?:src|href)="(\w*):', text)) == {"data"}
    assert set(NAMES) <= texts_in_pictures(text)[0]
    assert page(odd_run, title=NAMES[0]) == text


def test_the_page_in_chromium(odd_run, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    (tmp_path / "report.html").write_text(page(odd_run, title="A & B"), encoding="utf-8")
    (tmp_path / "probe.html").write_text(PROBE)
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [chromium, *options.split(), "--allow-file-access-from-files"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1])) == {
        "title": "A & B",
        "names": odd_run.ratings.table()["entity"].to_pylist(),
        "drawn": [True, True],
        "scripts": 0,
        "fetched": 0,
    }


def test_a_default_model_shows_its_numbers(odd_run):
    assert "initial = 1500, scale = 400, k_factor = 20" in page(odd_run)


def test_a_few_games_get_no_calibration_and_one_count_of_entrants():
    sides = {"a": ["A", "B", "Yet"], "b": ["B", "C", "To come"]}
    text = page(ef.Elo().replay(ef.Matches(**sides, score=[1, 1, None])), top=2)
    assert "Calibration" not in text
    assert "3 rated entrants" in text
    assert "The first 2 of 3." in text
