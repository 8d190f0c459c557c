"""Tables as text, for people and for programs."""

import re
import sys
from argparse import Namespace
from pathlib import Path

import polars as pl
import polars.selectors as cs
import pyarrow as pa

from eloforge.cli.parser import UsageError
from eloforge.display import text_table
from eloforge.text import CONTROLS, without_controls

ROWS_ON_A_TERMINAL = 50
_FORMATS = {"": "table", ".txt": "table", ".csv": "csv", ".json": "json"}

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Where decimal
# commas are usual, it also starts a cell at each semicolon.
_FORMULA = r"(^|;)(\s*[=+\-@＝＋－＠])"  # noqa: RUF001


def printed(table: pa.Table, notes: list[str], *, whole: bool) -> str:
    """The table for a person to read, with its notes below."""
    cut = sys.stdout.isatty() and not whole and len(table) > ROWS_ON_A_TERMINAL
    text = text_table(table, ROWS_ON_A_TERMINAL if cut else None)
    text += ". For them, use --top N or --output FILE." * cut
    return "\n".join([text, "", *map(without_controls, notes)] if notes else [text])


def encoded(table: pa.Table, kind: str) -> bytes:
    """As UTF-8, whatever the terminal's encoding."""
    text = {"table": text_table, "csv": csv, "json": _json}[kind](table)
    return (text.removesuffix("\n") + "\n").encode()


def csv(table: pa.Table) -> str:
    teams = cs.list().cast(pl.List(pl.String)).list.join(", ")
    frame = _frame(table).with_columns(teams).with_columns(cs.categorical().cast(pl.String))
    frame = frame.with_columns(map(_as_text, frame.select(cs.string())))
    frame.columns = _as_text(pl.Series(frame.columns)).to_list()
    return frame.write_csv()


def _json(table: pa.Table) -> str:
    # polars escapes the first 32 control characters, and leaves the others.
    return re.sub(CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", _frame(table).write_json())


def _frame(table: pa.Table) -> pl.DataFrame:
    return pl.DataFrame(table).with_columns(cs.float().fill_nan(None))


def _as_text(cells: pl.Series) -> pl.Series:
    """Cells that neither a terminal nor a spreadsheet will act on."""
    unsafe = cells.filter(cells.str.contains(CONTROLS)).unique()
    if len(unsafe):
        cells = cells.replace(unsafe, [without_controls(cell) for cell in unsafe])
    return cells.str.replace_all(_FORMULA, "${1}'$2")


def format_of(args: Namespace) -> str:
    suffix = Path(args.output or "").suffix.lower()
    if not args.format and suffix not in _FORMATS:
        raise UsageError(f"--output cannot write {suffix}: name it .csv, .json or .txt")
    return str(args.format or _FORMATS[suffix])
