"""The type that a column gets: by its role if it has one, and otherwise by its looks."""

from collections.abc import Collection

import polars as pl

from eloforge.files.cells import Cells
from eloforge.files.dates import compact_dates, look_like_dates, parse_dates, parse_formatted
from eloforge.files.names import parse_labels
from eloforge.files.numbers import TRUTHS, look_like_numbers, parse_numbers
from eloforge.files.options import SIDES


def convert(cells: Cells, role: str | None, labels: Collection[object] | None) -> pl.Series:
    """Text in its final type. Columns that the file itself gave a type keep it."""
    if role == "time":
        return _times(cells)
    if cells.raw.dtype != pl.String:
        return cells.raw
    if role in SIDES:
        return cells.spread(cells.tidy)
    if role == "score" and labels is not None:
        if any(isinstance(label, str) for label in labels):
            return parse_labels(cells, labels)
    elif role in ("score", "points", "weight"):
        return parse_numbers(cells, results=role == "score")
    return _infer(cells, sorts=role is not None)


def _times(cells: Cells) -> pl.Series:
    kind = cells.raw.dtype
    if kind != pl.String and not kind.is_numeric():
        return cells.raw
    if cells.layout.date_format:
        return parse_formatted(cells, cells.layout.date_format)
    if kind.is_numeric():
        return compact_dates(cells.raw, cells)
    start = cells.head(100).values.drop_nulls()
    if not len(start) or not look_like_numbers(start):
        return parse_dates(cells)
    if (whole := _integers(cells)) is not None:
        return compact_dates(whole, cells)
    if not look_like_numbers(cells.values) and look_like_dates(cells.values):
        return parse_dates(cells)
    return compact_dates(_numbers(cells), cells)


def _infer(cells: Cells, *, sorts: bool) -> pl.Series:
    """`sorts` is for a column that orders rows, where 007 is a number and 9:00 precedes 15:00."""
    if not sorts and cells.text.str.contains(r"^0\d+$").any():
        return cells.spread(cells.tidy)
    if (whole := _integers(cells)) is not None:
        return whole
    values = cells.values
    if values.count():
        if values.is_in(list(TRUTHS)).all():
            return parse_numbers(cells).cast(pl.Boolean)
        if look_like_numbers(values):
            return _numbers(cells)
        if look_like_dates(values):
            return parse_dates(cells)
        if sorts and values.str.contains(r"^\d\d?(:\d\d){1,2}$").all():
            return cells.spread(values.str.replace(r"^(\d:)", "0$1"))
    return cells.spread(cells.tidy)


def _integers(cells: Cells) -> pl.Series | None:
    """The whole column in one pass, if every cell is a bare integer or empty."""
    whole = cells.text.cast(pl.Int64, strict=False)
    return whole if whole.count() == cells.text.count() > 0 else None


def _numbers(cells: Cells) -> pl.Series:
    if cells.values.str.contains(r"^[+-]?[0-9]{1,18}$").all():
        return cells.spread(cells.values.cast(pl.Int64))
    return parse_numbers(cells)
