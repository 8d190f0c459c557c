"""The same three matches, however they were saved."""

import gzip
import io
from datetime import date

import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from eloforge.errors import InputError
from eloforge.files import Layout, read_batches
from eloforge.files.reader import read_source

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
    "typed.parquet": saved("write_parquet"),
    "categories.parquet": saved("write_parquet", FRAME.cast({"home": pl.Categorical})),
    "file.arrow": saved("write_ipc"),
    "stream.arrow": saved("write_ipc_stream"),
    "lines.jsonl": saved("write_ndjson"),
    "book.xlsx": workbook(Notes=[["Hello"]], Games=[[], ["2024"], list(TABLE), *FRAME.rows()]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_columns(write, name):
    source = read_source(write(FILES[name], name), ROLES)
    assert {column: source[column].to_pylist() for column in TABLE} == TABLE


@pytest.mark.parametrize("name", FILES)
def test_batches_equal_the_whole(write, name):
    path = write(FILES[name], name)
    whole, batches = read_source(path, ROLES), list(read_batches(path, ROLES, rows=1))
    assert len(batches) > 1
    for column in TABLE:
        assert [cell for batch in batches for cell in batch[column].to_pylist()] == TABLE[column]
    places = [batch.locate(row) for batch in batches for row in range(len(batch))]
    assert places == [whole.locate(row) for row in range(3)]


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
def test_rows_are_located_as_the_user_sees_them(write, name, place):
    assert read_source(write(FILES[name], name), ROLES).locate(2).endswith(f"{name}, {place}")


def test_a_line_break_in_a_cell_counts_as_a_line(write):
    path = write('winner,loser,note\nA,B,"one\ntwo\nthree"\nB,C,\n')
    roles = {"winner": "winner", "loser": "loser"}
    assert read_source(path, roles).locate(1).endswith("line 5")
    assert list(read_batches(path, roles, rows=1))[-1].locate(0).endswith("line 5")


@pytest.mark.parametrize("name", ["e.csv", "e.csv.gz", "e.parquet", "e.arrow"])
def test_a_header_alone_is_no_rows(write, name):
    content = {
        "e.csv": HEADER,
        "e.csv.gz": gzip.compress(HEADER.encode()),
        "e.parquet": saved("write_parquet", FRAME.clear()),
        "e.arrow": saved("write_ipc", FRAME.clear()),
    }
    path = write(content[name], name)
    assert [len(read_source(path, ROLES)[column]) for column in TABLE] == [0] * 4
    assert list(read_batches(path, ROLES)) == []


def test_formats_mix(write):
    source = read_source([write(FILES[n], n) for n in ("typed.parquet", "chess.csv")], ROLES)
    assert all(source[column].to_pylist() == 2 * TABLE[column] for column in TABLE)


def test_typed_ids_keep_their_type(write):
    frame = pl.DataFrame({"w": [1, 2], "l": [2, 3]}, schema={"w": pl.Int32, "l": pl.Int32})
    path = write(saved("write_parquet", frame), "ids.parquet")
    assert read_source(path, {"winner": "w", "loser": "l"})["w"].type == pa.int32()


def test_two_likely_worksheets_need_a_choice(write):
    rows = [list(TABLE), *FRAME.rows()]
    path = write(workbook(Spring=rows, Autumn=rows[:2]), "book.xlsx")
    with pytest.raises(InputError, match=r'"Spring", "Autumn".*sheet='):
        read_source(path, ROLES)
    assert len(read_source(path, ROLES, layout=Layout(sheet="Autumn"))) == 1


def test_other_encodings_and_separators_can_be_named(write):
    path = write("w:l\nŁódź:Győr\n".encode("cp1250"))
    layout = Layout(encoding="cp1250", separator=":")
    assert read_source(path, {"winner": "w"}, layout=layout)["l"].to_pylist() == ["Győr"]


@pytest.mark.parametrize("name", ["typed.parquet", "file.arrow", "zipped.csv.gz", "book.xlsx"])
def test_a_truncated_file_is_named(write, name):
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        read_source(write(FILES[name][:-20], name), ROLES)


@pytest.mark.parametrize("cell", ['"Leeds', 'Le"eds', '"Leeds" United'])
def test_a_stray_quote_is_located(write, cell):
    with pytest.raises(InputError, match="line 3: a stray or unclosed quote"):
        read_source(write(CLEAN.replace("20,Leeds", f"20,{cell}")), ROLES)


@pytest.mark.parametrize("line", [b'{"score": NaN}', b"[1]", b'{"home": '])
def test_a_bad_json_line_is_located(write, line):
    with pytest.raises(InputError, match=r"line 4: got .* expected one JSON object"):
        read_source(write(FILES["lines.jsonl"] + line, "lines.jsonl"), ROLES)


def test_cells_past_the_header_are_not_dropped_in_silence(write):
    with pytest.warns(UserWarning, match="line 3 has more cells than the header"):
        read_source(write(CLEAN.replace("0.5", "0,5")), ROLES)


def test_an_empty_file_says_so(write):
    with pytest.raises(InputError, match=r"results\.csv is empty"):
        read_source(write(""), ROLES)
