"""Tables for people and for programs, on stdout or in a file."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import polars.selectors as cs
import pyarrow as pa

from eloforge.cli import messages
from eloforge.cli.arguments import given
from eloforge.cli.parser import UsageError
from eloforge.display import text_table
from eloforge.files.paths import expand
from eloforge.replacing import replacing
from eloforge.text import CONTROLS, without_controls

ROWS_ON_A_TERMINAL = 50
_FORMATS = {"": "table", ".txt": "table", ".csv": "csv", ".json": "json"}
_FOR_TABLES = ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl"

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Where decimal
# commas are usual, it also starts a cell at each semicolon.
_FORMULA = r"(^|;)(\s*[=+\-@＝＋－＠])"  # noqa: RUF001


def check_destinations(args: Namespace) -> None:
    """Refuses, before any work, a file that cannot be written or that the command needs."""
    written = {option: _path(path) for option, path in given(args, "output", "save").items()}
    if not written:
        return
    if len(set(written.values())) < len(written):
        raise UsageError("--output and --save name the same file")
    data = expand(args.files) if getattr(args, "files", None) else []
    data += [_path(path) for path in getattr(args, "against", None) or ()]
    for option, path in written.items():
        if path.is_dir():
            raise UsageError(f"--{option}: {path} is a folder")
        if not path.parent.is_dir():
            raise UsageError(f"--{option}: there is no folder {path.parent}")
        # Ratings may replace the ones they resumed from, and a model the one it was tuned from.
        own = ("start" if args.command == "rate" else "model") if option == "save" else None
        others = given(args, *{"start", "model", "ratings"} - {own}).values()
        read = filter(Path.exists, [*data, *map(_path, others)])
        if path.exists() and any(map(path.samefile, read)):
            raise UsageError(f"--{option} would overwrite {path}, which this command reads")
    if "save" in written and written["save"].suffix.lower() in _FOR_TABLES:
        raise UsageError("--save writes a file for eloforge to read. For the table, use --output.")
    if args.command == "report" and written["output"].suffix.lower() not in (".html", ".htm"):
        raise UsageError("a report is a web page: give --output a name that ends in .html")
    if args.command == "demo" and written["output"].suffix.lower() != ".csv":
        raise UsageError("the league is written as CSV: give --output a name that ends in .csv")
    if "format" in args:
        _format(args)


def show(table: pa.Table, args: Namespace, notes: Iterable[str] = ()) -> None:
    """Writes the table. Notes follow it where a person reads it, and go to stderr otherwise."""
    kind, table, notes = _format(args), table.slice(0, args.top), list(notes)
    if kind == "table" and not args.output:
        cut = sys.stdout.isatty() and not args.top and len(table) > ROWS_ON_A_TERMINAL
        text = text_table(table, ROWS_ON_A_TERMINAL if cut else None)
        print(f"{text}. For them, use --top N or --output FILE." if cut else text)
        if notes:
            print("", *map(without_controls, notes), sep="\n")
        return
    text = {"table": text_table, "csv": csv, "json": _json}[kind](table)
    write(text.removesuffix("\n") + "\n", args.output)
    for note in notes:
        messages.say(note)


def write(text: str, path: str | None) -> None:
    """As UTF-8, whatever the terminal's encoding."""
    if path is None:
        sys.stdout.buffer.write(text.encode())
        return
    with replacing(path) as file:
        file.write(text.encode())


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


def _format(args: Namespace) -> str:
    suffix = Path(args.output or "").suffix.lower()
    if not args.format and suffix not in _FORMATS:
        raise UsageError(f"--output cannot write {suffix}: name it .csv, .json or .txt")
    return str(args.format or _FORMATS[suffix])


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()
