import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eloforge as ef
from eloforge.datasets import player_names, tennis
from eloforge.datasets.tennis_columns import PLAYING_ORDER
from eloforge.datasets.tennis_score import parse_score
from eloforge.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*both sides")

PRE_MATCH = ["log_rank", "age", "youth", "home", "qualifier", "wildcard", "lucky_loser"]
STUDY = {"scale": math.log(10), "initial": 1}


def match(**fields):
    return {
        "tourney_id": "2019-1",
        "tourney_name": "Lyon",
        "tourney_date": 20181231,
        "match_num": 1,
        "round": "R32",
        "score": "6-4 6-2",
        "winner_id": 1,
        "winner_name": "Ann",
        "loser_id": 2,
        "loser_name": "Bea",
    } | fields


def save(folder, name, *rows):
    pl.DataFrame(rows).write_csv(folder / name)
    return folder / name


@pytest.mark.parametrize(
    ("score", "walkover", "retired", "won", "lost", "margin"),
    [
        ("6-4 6-2", False, False, 12, 6, 1 / 3),
        ("7-6(5) 0-6 7-6(10-8)", False, False, 14, 18, -1 / 8),
        ("6-3 3-6 [10-8]", False, False, 10, 9, 1 / 19),
        ("6-3 3-6 (10-8)", False, False, 10, 9, 1 / 19),
        ("6-3 3-6 10-7", False, False, 10, 9, 1 / 19),
        ("6-3 3-6 10-8", False, False, 19, 17, 1 / 18),
        ("6-3 7-6 (10-8)", False, False, 13, 9, 2 / 11),
        ("3-6 2-0", False, False, 5, 6, None),
        ("2-6 1-6 8-6", False, False, 11, 18, None),
        ("6-4 6-410", False, False, 6, 4, None),
        ("6-2 1-0RET", False, True, 7, 2, None),
        ("W/O RET", True, False, 0, 0, None),
        ("6-2 1-0 RET", False, True, 7, 2, None),
        ("6-2 DEF", False, False, 6, 2, None),
        ("6-4 ?-?", False, False, 6, 4, None),
        (" W/O", True, False, 0, 0, None),
        ("Walkover", True, False, 0, 0, None),
        ("0-0", False, False, 0, 0, None),
        ("UNK", False, False, None, None, None),
        ("", False, False, None, None, None),
    ],
)
def test_scores(score, walkover, retired, won, lost, margin):
    expected = [math.nan if x is None else x for x in (walkover, retired, won, lost, margin)]
    assert list(parse_score(score)) == pytest.approx(expected, nan_ok=True)


FRAGMENTS = st.sampled_from([*"-()[] 067٣\n", "6-4", "[10-8]", "RET", "W/O", "9" * 30])


@settings(derandomize=True, deadline=None)
@given(st.text() | st.lists(FRAGMENTS).map("".join))
def test_any_text_is_a_score(text):
    score = parse_score(text)
    if not math.isnan(score.games_margin):
        assert -1 <= score.games_margin <= 1
        assert not score.walkover
        assert not score.retired


def test_rounds_are_rated_in_order_and_walkovers_teach_nothing(tmp_path):
    rows = match(round="F"), match(round="SF", score="W/O"), match(round="QF", match_num=9)
    path = save(tmp_path, "wta_matches_2019.csv", *rows)
    played = ef.Elo().replay(tennis(path))
    assert played.forecast == pytest.approx([0.528751, 0.528751, 0.5], abs=1e-6)
    as_filed = ef.Elo().replay(tennis(path, ids="name", order="file"))
    assert as_filed.forecast[0] == 0.5
    assert as_filed.ratings["Ann"] > played.ratings[1]


def test_files_are_taken_by_year(tmp_path):
    names = ["atp_matches_2019.csv", "atp_matches_qual_chall_2018.csv", "atp_matches_2018.csv"]
    paths = [save(tmp_path, name, match(tourney_id=name)) for name in names]
    save(tmp_path, "atp_matches_doubles_2018.csv", {"winner1_id": 1})
    for given_paths in (paths, tmp_path):
        data = tennis(given_paths, order="file").data
        assert data["season"].to_pylist() == [2018, 2018, 2019]
        assert data["tour_level"].to_pylist() == [True, False, True]


def test_derived_columns(tmp_path):
    serves = {"w_svpt": 50, "w_1stWon": 30, "w_2ndWon": 10}
    serves |= {"l_svpt": 60, "l_1stWon": 20, "l_2ndWon": 10}
    known = match(best_of=5, winner_rank=10, winner_age=20.5, loser_entry="Q", **serves)
    data = tennis(save(tmp_path, "atp_matches_2019.csv", known, match(score="1-0 RET"))).data
    expected = {
        "best_of_5": [1, 0],
        "serve_margin": [0.3, None],
        "winner_log_rank": [math.log(10), math.log(2000)],
        "loser_age": [20.5, 25],
        "winner_youth": [math.exp(-2.5 / 4), math.exp(-7 / 4)],
        "loser_listed_age": [None, None],
        "loser_qualifier": [1, 0],
        "winner_retired": [0, 0],
        "loser_retired": [0, 1],
    }
    for name, values in expected.items():
        assert data[name].to_pylist() == pytest.approx(values), name


@pytest.mark.parametrize("event", ["Lyon", "Lyon 2 CH", "W25+H Saint-Gaudens", "Poitiers $100K"])
def test_the_host_of_a_known_town_needs_no_other_row(tmp_path, event):
    row = match(tourney_name=event, loser_ioc="FRA", winner_ioc="ESP")
    data = tennis(save(tmp_path, "wta_matches_2019.csv", row)).data
    assert (data["winner_home"].to_pylist(), data["loser_home"].to_pylist()) == ([0], [1])


def test_no_column_depends_on_the_other_files(data_dir):
    alone = tennis(data_dir / "atp" / "atp_matches_2019.csv").data
    among = tennis(data_dir / "atp" / "atp_matches_*201[89].csv").data
    rows = (np.asarray(among["season"]) == 2019) & np.asarray(among["tour_level"])
    for name in (f"{side}_{name}" for side in ("winner", "loser") for name in PRE_MATCH):
        assert among[name].filter(rows).equals(alone[name]), name


def test_what_is_known_after_the_match_is_marked(tmp_path):
    row = match(minutes=90, w_ace=3, l_svpt=50, winner_rank=4, surface="Clay")
    assert tennis(save(tmp_path, "atp_matches_2019.csv", row)).data.after_match == {
        *("score", "minutes", "w_ace", "l_svpt", "walkover", "retired", "weight"),
        *("winner_retired", "loser_retired", "winner_games", "loser_games"),
        *("games_margin", "serve_margin"),
    }


def test_another_host_is_known_once_it_has_given_two_wild_cards(tmp_path):
    french = {"tourney_name": "Ashby", "loser_ioc": "FRA", "winner_ioc": "ESP", "loser_entry": "WC"}
    rows = [match(match_num=n, loser_id=10 + n, **french) for n in (3, 2, 1)]
    data = tennis(save(tmp_path, "atp_matches_2019.csv", *rows)).data
    assert data["loser_home"].to_pylist() == [1, 1, 0]
    assert data["winner_home"].to_pylist() == [0, 0, 0]


def test_players_have_their_latest_name(tmp_path):
    rows = match(tourney_date=20190601, loser_name="Beatrice"), match()
    matches = tennis(save(tmp_path, "wta_matches_2019.csv", *rows))
    assert player_names(matches) == {1: "Ann", 2: "Beatrice"}


def test_the_tours_do_not_share_ids(tmp_path):
    for tour in ("atp", "wta"):
        save(tmp_path, f"{tour}_matches_2019.csv", match())
    with pytest.raises(InputError, match="load one tour"):
        tennis(tmp_path)


def test_pre_match_columns_know_neither_the_winner_nor_the_future(data_dir, tmp_path):
    path = data_dir / "atp" / "atp_matches_2018.csv"
    rows = pl.read_csv(path, infer_schema=False)
    early = (rows["tourney_date"] < "20180601").to_numpy()
    other = {"winner": "loser", "loser": "winner"}
    swapped = rows.filter(early).rename(
        lambda name: "_".join(other.get(part, part) for part in name.split("_"))
    )
    swapped.write_csv(tmp_path / path.name)
    whole, mirror = tennis(path).data, tennis(tmp_path).data
    for side in other:
        for name in PRE_MATCH:
            column = whole[f"{side}_{name}"].filter(early)
            assert column.null_count == 0
            assert len(column.unique()) > 1
            assert column.equals(mirror[f"{other[side]}_{name}"])


def fivethirtyeight_log_loss(matches):
    run = ef.Elo(k_factor=ef.Decay(a=1.44, b=5, c=0.4), **STUDY).replay(matches)
    metrics = run.metrics(where=np.asarray(matches.data["season"]) >= 2015)
    assert metrics.n == 14498
    return metrics.log_loss


@pytest.fixture
def since_1980(data_dir):
    return [data_dir / "atp" / f"atp_matches_{year}.csv" for year in range(2019, 1979, -1)]


def test_atp_in_file_order(since_1980):
    matches = tennis(since_1980, ids="name", order="file")
    assert fivethirtyeight_log_loss(matches) == pytest.approx(0.616643549, abs=1e-9)


def test_atp_in_playing_order(since_1980):
    # The reference figure learns from walkovers too, so the weights are left out.
    time, event, *rest = PLAYING_ORDER
    data = tennis(since_1980).data
    order = [{event: sorted(set(data[event].to_pylist()))}, *rest]
    matches = ef.Matches(data, winner="winner_id", loser="loser_id", time=time, order=order)
    assert fivethirtyeight_log_loss(matches) == pytest.approx(0.616893, abs=5e-7)
