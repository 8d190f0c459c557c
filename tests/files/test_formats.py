"""The same three matches, however they were saved."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import date

import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from eloforge.errors import InputError
from eloforge.files import read

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("either_size")]

ROLES = {"a": "home", "b": "away", "score": "score", "time": "date"}
TABLE = {
    "date": [date(2024, 1, 13), date(2024, 1, 20), date(2024, 2, 3)],
    "home": ["São Paulo", "Leeds", "Köln"],
    "away": ["Leeds", "Köln", "São Paulo"],
    "score": [1.0, 0.5, None],
}
FRAME = pl.DataFrame(TABLE)
CLEAN = FRAME.write_csv()
HEADER, *ROWS = CLEAN.splitlines(keepends=True)


def saved(method, frame=FRAME):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return buffer.getvalue()


def archive(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as written:
        for name, content in members.items():
            written.writestr(name, content)
    return buffer.getvalue()


def zstd(text):
    return pa.compress(text.encode(), "zstd", asbytes=True)


RECORDS = json.loads(FRAME.write_json())
FILES = {
    "clean.csv": CLEAN,
    "brackets [1].CSV": CLEAN,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "semicolons.csv": CLEAN.replace(",", ";").replace(".", ","),
    "excel_hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf16.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "old_mac.csv": CLEAN.replace("\n", "\r"),
    "split_accents.csv": CLEAN.replace("ö", "o\u0308", 1).replace(" ", "\u00a0", 1),
    "title.csv": "League results, 2024\n\n" + CLEAN,
    "headers.csv": " Date ,HOME,Away ,Score\n" + "".join(ROWS),
    "spaces.csv": CLEAN.replace(",", " , "),
    "quoted.csv": FRAME.write_csv(quote_style="always"),
    "spaced_quotes.csv": FRAME.write_csv(quote_style="always").replace(",", ", "),
    "blank_rows.csv": HEADER + "\n" + ROWS[0] + "  \n,,,\n" + "".join(ROWS[1:]) + ",,\n\n",
    "ragged.csv": HEADER + ROWS[0].replace("\n", ",,, \n") + ROWS[1] + ROWS[2].rstrip(",\n"),
    "joined.csv": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "unplayed.csv": CLEAN.replace(",\n", ",NA\n"),
    "chess.csv": CLEAN.replace("1.0", "1-0").replace("0.5", "1/2-1/2").replace(",\n", ",*\n"),
    "zipped.csv.gz": gzip.compress(CLEAN.encode("cp1252"), mtime=0),
    "zipped.csv.bz2": bz2.compress(CLEAN.encode()),
    "zipped.csv.xz": lzma.compress(CLEAN.encode()),
    "two_frames.csv.zst": zstd(HEADER) + zstd("".join(ROWS)),
    "one.zip": archive(**{"data/games.txt": CLEAN, "__MACOSX/._games.txt": "x"}),
    "two.zip": archive(
        **{"10.csv": HEADER + ROWS[2], "9.csv": HEADER + ROWS[0] + ROWS[1], "x": ""}
    ),
    "joined_in_capitals.csv": HEADER + ROWS[0] + HEADER.upper() + "".join(ROWS[1:]),
    "trailing_commas.csv": HEADER + "".join(ROWS).replace("\n", ",,\n"),
    "array [1].json": json.dumps(RECORDS, indent=2),
    "bom.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-8-sig"),
    "utf16.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "object.json": json.dumps({"teams": [{"name": "Leeds"}], "data": {"games": RECORDS}}),
    "rounds.json.zst": zstd(json.dumps({"rounds": [{"games": [each]} for each in RECORDS]})),
    "typed.parquet.gz": gzip.compress(saved("write_parquet")),
    "typed.parquet": saved("write_parquet"),
    "categories.parquet": saved("write_parquet", FRAME.cast({"home": pl.Categorical})),
    "file.arrow": saved("write_ipc"),
    "stream.arrow": saved("write_ipc_stream"),
    "lines.jsonl": saved("write_ndjson"),
    "book.xlsx": workbook(Notes=[["Hello"]], Games=[[], ["2024"], list(TABLE), *FRAME.rows()]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_columns(write, whole, name):
    source = whole(write(FILES[name], name), ROLES)
    assert {column: source[column].to_pylist() for column in TABLE} == TABLE


@pytest.mark.parametrize("name", FILES)
def test_batches_equal_the_whole(write, whole, batches, name):
    path = write(FILES[name], name)
    source, parts = whole(path, ROLES), batches(path, ROLES, rows=1)
    assert len(parts) > 1 or name == "old_mac.csv"
    for column in TABLE:
        assert [cell for batch in parts for cell in batch[column].to_pylist()] == TABLE[column]
    places = [batch.locate(row) for batch in parts for row in range(len(batch))]
    assert places == [source.locate(row) for row in range(3)]


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("clean.csv", "line 4"),
        ("title.csv", "line 6"),
        ("blank_rows.csv", "line 7"),
        ("utf16.txt", "line 4"),
        ("typed.parquet", "row 3"),
        ("book.xlsx", 'sheet "Games", row 6'),
    ],
)
def test_rows_are_located_as_the_user_sees_them(write, whole, name, place):
    assert whole(write(FILES[name], name), ROLES).locate(2).endswith(f"{name}, {place}")


def test_a_line_break_in_a_cell_counts_as_a_line(write, whole, batches):
    path = write('winner,loser,note\nA,B,"one\ntwo\nthree"\nB,C,\n')
    roles = {"winner": "winner", "loser": "loser"}
    assert whole(path, roles).locate(1).endswith("line 5")
    assert batches(path, roles, rows=1)[-1].locate(0).endswith("line 5")


@pytest.mark.parametrize("name", ["e.csv", "e.csv.gz", "e.parquet", "e.arrow"])
def test_a_header_alone_is_no_rows(write, whole, batches, name):
    content = {
        "e.csv": HEADER,
        "e.csv.gz": gzip.compress(HEADER.encode()),
        "e.parquet": saved("write_parquet", FRAME.clear()),
        "e.arrow": saved("write_ipc", FRAME.clear()),
    }
    path = write(content[name], name)
    assert [len(whole(path, ROLES)[column]) for column in TABLE] == [0] * 4
    assert batches(path, ROLES) == []


def test_formats_mix(write, whole):
    source = whole(
        [write(FILES[n], n) for n in ("typed.parquet", "chess.csv")], ROLES, repeats="keep"
    )
    assert all(source[column].to_pylist() == 2 * TABLE[column] for column in TABLE)


def test_typed_ids_keep_their_type(write, whole):
    frame = pl.DataFrame({"w": [1, 2], "l": [2, 3]}, schema={"w": pl.Int32, "l": pl.Int32})
    path = write(saved("write_parquet", frame), "ids.parquet")
    assert whole(path, {"winner": "w", "loser": "l"})["w"].type == pa.int32()


def test_two_likely_worksheets_need_a_choice(write, whole):
    rows = [list(TABLE), *FRAME.rows()]
    path = write(workbook(Spring=rows, Autumn=rows[:2]), "book.xlsx")
    with pytest.raises(InputError, match=r'"Spring", "Autumn".*sheet='):
        whole(path, ROLES)
    assert len(whole(path, ROLES, sheet="Autumn")) == 1


def test_other_encodings_and_separators_can_be_named(write, whole):
    path = write("w:l\nŁódź:Győr\n".encode("cp1250"))
    layout = {"encoding": "cp1250", "separator": ":"}
    assert whole(path, {"winner": "w"}, **layout)["l"].to_pylist() == ["Győr"]


@pytest.mark.parametrize(
    "name",
    ["typed.parquet", "file.arrow", "zipped.csv.gz", "book.xlsx", "one.zip", "two_frames.csv.zst"],
)
def test_a_truncated_file_is_named(write, whole, name):
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        whole(write(FILES[name][:-20], name), ROLES)


@pytest.mark.parametrize("line", [b"[1]", b'{"home": }\n{}'])
def test_bad_json_is_refused(write, whole, line):
    with pytest.raises(
        InputError, match=r"lines.jsonl.*(a JSON object|Malformed JSON .* near line)"
    ):
        whole(write(FILES["lines.jsonl"] + line, "lines.jsonl"), ROLES)


def test_an_empty_file_says_so(write, whole):
    with pytest.raises(InputError, match=r"results\.csv is empty"):
        whole(write(""), ROLES)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [("Иванов,Петров", "cp1251"), ("张伟,王芳", "gbk"), ("King\u2019s Lynn,Peña", "cp1252")],
)
def test_the_encoding_is_detected(write, whole, names, encoding):
    source = whole(write(f"w,l\n{names}\n".encode(encoding)), {"winner": "w", "loser": "l"})
    assert [source[side][0].as_py() for side in "wl"] == names.split(",")


@pytest.mark.parametrize("rows", [0, 30, 3000])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("Núñez", "Müller", "José", "São Paulo", "Jääskeläinen")),
        ("Спартак Москва", "cp1251"),
        ("Łódź \u2019 张伟", "utf-8"),
        ("Łódź \u2019 张伟", "utf-16"),
        ("Müller", "utf-16-le"),
    ],
)
def test_one_name_among_rows_of_figures_keeps_its_letters(write, whole, name, encoding, rows):
    text = "date,home,away,hg,ag\n" + rows * "2024-01-01,Ashby,Brill,1,0\n"
    path = write(f"{text}2024-01-02,{name},Brill,2,2\n".encode(encoding))
    assert whole(path, {"a": "home", "b": "away"})["home"][rows].as_py() == name


def test_a_file_in_two_encodings_does_not_split_a_name(write, whole):
    path = write("w,l\nMüller,Bo\n".encode() + "Müller,Bo\n".encode("cp1252"))
    assert whole(path, {"winner": "w", "loser": "l"})["w"].to_pylist() == 2 * ["Müller"]


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_number_cell_keeps_its_value(write, whole, decimal):
    cells = [1.125, "1,5", 1e-10, 2]
    book = workbook(Games=[["w", "x"], *([7, cell] for cell in cells)])
    lines = "\n".join(json.dumps({"w": "7", "x": cell}) for cell in cells)
    for path in write(book, "book.xlsx"), write(lines, "lines.jsonl"):
        source = whole(path, {"winner": "w", "weight": "x"}, decimal=decimal)
        assert source["x"].to_pylist() == [1.125, 1.5, 1e-10, 2]
        assert source["w"].to_pylist() == 4 * ["7"]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.json.gz", "a.pgn.zst", "a.zip", "a.xlsx"])
def test_a_file_that_unpacks_past_the_limit_is_refused(write, whole, monkeypatch, name):
    monkeypatch.setattr("eloforge.limits.UNPACKED_BYTES", 1 << 20)
    text = HEADER + 100_000 * ROWS[0]
    packed = {"gz": gzip.compress(text.encode()), "zst": zstd(text)}
    with pytest.raises(InputError, match="unpacks past the limit"):
        whole(write(packed.get(name.split(".")[-1], archive(**{"a.csv": text})), name), ROLES)


def test_a_spreadsheets_error_is_not_a_fixture(write):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, "abs")
        sheet.write_row(1, 0, "AB")
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
    with pytest.raises(InputError, match=r'row 2, column "s": got "#DIV/0!"'):
        read(write(buffer.getvalue(), "book.xlsx"), a="a", b="b", score="s")


@pytest.mark.parametrize(("x", "y", "z"), ["ABC", (1, 2, 3)])
def test_singles_among_doubles_in_json_are_teams(write, x, y, z):
    path = write(json.dumps([{"w": [x, y], "l": z}, {"w": x, "l": [y, z]}]), "games.json")
    table = read(path, winner="w", loser="l").table()
    assert (table["a"].to_pylist(), table["b"].to_pylist()) == ([[x, y], [x]], [[z], [y, z]])


@pytest.mark.parametrize("unplayed", [None, {}])
def test_an_object_is_not_an_empty_column(write, unplayed):
    games = [{"a": "A", "b": "B", "score": score} for score in ({"ft": [1, 0]}, unplayed)]
    with pytest.raises(InputError, match=r"Did you mean 'score\.ft'"):
        read(write(json.dumps(games), "games.json"), a="a", b="b", points="score")


@pytest.mark.parametrize(
    ("name", "text"), [("x/games.csv", "w,l\nA,B\n"), ("games.json", '[{"w": "A", "l": "B"}]')]
)
def test_one_file_of_an_archive_can_be_chosen(write, name, text):
    path = write(archive(**{name: text, "players.csv": "id,name\n1,A\n"}), "all.zip")
    with pytest.raises(InputError, match=f'pass sheet="{name}"'):
        read(path, winner="w", loser="l")
    assert read(path, winner="w", loser="l", sheet=name).entities.to_pylist() == ["A", "B"]


def test_a_list_for_each_column_is_not_one_match_of_two_teams(write):
    text, roles = json.dumps({"w": ["A", "B"], "l": ["C", "D"]}), {"winner": "w", "loser": "l"}
    with pytest.raises(InputError, match="a list for each column"):
        read(write(text, "columns.json"), **roles)
    for path in write(text, "one.jsonl"), write(f"[{text}]", "one.json"):
        assert read(path, **roles).table()["a"].to_pylist() == [["A", "B"]]


@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_the_members_of_a_list_are_tidied(tmp_path, kind):
    games = pl.DataFrame({"w": [["A ", "B"], ["A", ""], None], "l": [["C"], [" C", None], ["B"]]})
    getattr(games, f"write_{kind}")(path := tmp_path / f"games.{kind}")
    table = read(path, winner="w", loser="l", keep="w is not null").table()
    assert (table["a"].to_pylist(), table["b"].to_pylist()) == ([["A", "B"], ["A"]], 2 * [["C"]])
    with pytest.raises(InputError, match='3, column "w"'):
        read(path, winner="w", loser="l")
