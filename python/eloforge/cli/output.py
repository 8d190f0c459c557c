"""Tables as text, for people and for programs."""

import datetime as dt
import io
import json
import math
import re
import sys
from argparse import Namespace
from csv import writer
from pathlib import Path
from typing import Any

import pyarrow as pa

from eloforge.cli.parser import UsageError
from eloforge.display import text_table
from eloforge.text import CONTROLS, without_controls

ROWS_ON_A_TERMINAL = 50
_FORMATS = {"": "table", ".txt": "table", ".csv": "csv", ".json": "json"}

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Where decimal
# commas are usual, it also starts a cell at each semicolon.
_FORMULA = re.compile(r"(^|;)(\s*[=+\-@＝＋－＠])")  # noqa: RUF001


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
    written, columns = io.StringIO(), (map(_cell, _values(column)) for column in table.columns)
    rows = writer(written, lineterminator="\n")
    rows.writerow(map(_cell, table.column_names))
    rows.writerows(zip(*columns, strict=True))
    return written.getvalue()


def _json(table: pa.Table) -> str:
    rows = zip(*map(_values, table.columns), strict=True)
    records = [dict(zip(table.column_names, row, strict=True)) for row in rows]
    text = json.dumps(records, ensure_ascii=False, separators=(",", ":"), default=str)
    # Only the first 32 control characters have been escaped.
    return re.sub(CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", text)


def _values(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_floating(column.type):
        return [x if x is not None and math.isfinite(x) else None for x in column.to_pylist()]
    return list(column.to_pylist())


def _cell(value: object) -> object:
    """One that neither a terminal nor a spreadsheet will act on."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'\2", without_controls(value))
    if isinstance(value, dt.datetime):
        return value.isoformat(timespec="microseconds")
    return str(value).lower() if isinstance(value, bool) else value


def format_of(args: Namespace) -> str:
    suffix = Path(args.output or "").suffix.lower()
    if not args.format and suffix not in _FORMATS:
        raise UsageError(f"--output cannot write {suffix}: name it .csv, .json or .txt")
    return str(args.format or _FORMATS[suffix])
