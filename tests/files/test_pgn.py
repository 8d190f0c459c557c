import datetime as dt
import gzip

import pytest

import eloforge as ef


def game(white="Ann", black="Bo", result="1-0", moves="1. e4 e5", **more):
    tags = {"Event": "Open", **more, "White": white, "Black": black, "Result": result}
    lines = "".join(f'[{tag} "{value}"]\n' for tag, value in tags.items())
    return f"{lines}\n{moves} {result}\n\n"


def scores(matches):
    return matches.table()["score"].to_pylist()


def test_tags_are_columns(write):
    text = game('Lee, \\"Al\\"', WhiteElo=2100) + game("Müller", WhiteElo="?", ECO="B20")
    data = ef.read(write(text.replace("\n", "\r\n").encode("cp1252"), "games.pgn")).data
    assert data["White"].to_pylist() == ['Lee, "Al"', "Müller"]
    assert data["WhiteElo"].to_pylist() == [2100, None]
    assert data["eco"].to_pylist() == [None, "B20"]
    assert data.locate(1).endswith("games.pgn, line 9")


def test_a_comment_is_not_a_game(write):
    moves = '1. e4 { [%clk 0:01:00]\n[White "Cy"]\n} e5 ; [Black "Di"]\n2. f4 { never closed'
    matches = ef.read(write(2 * game(moves=moves) + game(moves=""), "games.pgn"))
    assert (len(matches), matches.entities.to_pylist()) == (3, ["Ann", "Bo"])


def test_part_of_a_date_is_its_first_day(write):
    text = "".join(game(Date=date) for date in ("2024.03.15", "2024.01.??", "2023.??.??"))
    days = [dt.date(2024, 3, 15), dt.date(2024, 1, 1), dt.date(2023, 1, 1)]
    assert ef.read(write(text, "games.pgn")).time.to_pylist() == days
    assert ef.read(write(text + game(Date="????.??.??"), "games.pgn")).time is None


def test_an_export_that_is_newest_first_is_rated_in_order(write):
    text = "".join(game(UTCDate="2024.01.05", UTCTime=time) for time in ("18:00:00", "09:00:00"))
    assert ef.Elo().replay(ef.read(write(text, "games.pgn"))).forecast[1] == 0.5


@pytest.mark.parametrize("result", ["+/-", "-/+", "--+", "-/-", "0-0", "1F-0F", "1-0 ff"])
def test_a_forfeit_is_not_rated(write, result):
    matches = ef.read(write(game(result=result) + game(Termination="Time forfeit"), "games.pgn"))
    assert scores(matches) == [None, 1]
    assert matches.data["Forfeit"].to_pylist() == [result, None]


def test_a_game_without_a_player_is_left_out(write):
    assert scores(ef.read(write(game("?") + game(result="*") + game(), "games.pgn"))) == [None, 1]


def test_a_large_file_is_streamed(write):
    text = "".join(game(f"p{n % 7}", f"q{n % 5}", moves=f"{n}. e4 " * 200) for n in range(6000))
    path = write(gzip.compress(text.encode(), 1), "games.pgn.gz")
    whole = ef.read(path)
    assert whole.data.locate(5999).endswith(f"line {7 * 5999 + 1}")
    streamed = ef.Elo().replay(ef.scan(path, batch_rows=1000))
    assert streamed.rows == 6000
    assert streamed.ratings.table() == ef.Elo().replay(whole).ratings.table()


def test_a_file_may_lack_the_tag_that_keep_reads(write):
    paths = write(game(), "1.pgn"), write(game("Cy", Variant="Chess960"), "2.pgn")
    assert ef.read(paths, keep="Variant is null").entities.to_pylist() == ["Ann", "Bo"]
