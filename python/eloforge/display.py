"""Tables for people to read, in a terminal and in a notebook. Users' text stays text in both."""

import html
import math
import unicodedata
from abc import ABC, abstractmethod
from typing import ClassVar

import pyarrow as pa

from eloforge.text import printable, without_controls

ROWS_SHOWN = 10
# The metadata of a field whose numbers are of unlike sizes, and cannot share their decimal places.
SIGNIFICANT_DIGITS = {b"digits": b"significant"}


class Shown(ABC):
    """A result that prints as a title above the first rows of a table."""

    __slots__ = ()
    rows_shown: ClassVar[int | None] = ROWS_SHOWN

    @abstractmethod
    def title_and_table(self) -> tuple[str, pa.Table]:
        """What is printed, with all of the table's rows."""

    def __repr__(self) -> str:
        title, table = self.title_and_table()
        return f"{printable(title)}\n{text_table(table, self.rows_shown)}"

    def _repr_html_(self) -> str:
        title, table = self.title_and_table()
        return f"<p>{html.escape(title)}</p>{html_table(table, self.rows_shown)}"


def text_table(table: pa.Table, most: int | None = None) -> str:
    """Aligned columns under their names: numbers to the right, everything else to the left."""
    columns = []
    for field, cells in zip(table.schema, _cells(table, most), strict=True):
        widths = [_width(cell) for cell in cells]
        widest, right = max(widths), _is_number(field.type)
        gaps = [" " * (widest - width) for width in widths]
        columns.append([g + c if right else c + g for c, g in zip(cells, gaps, strict=True)])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join(lines + _left_out(table, most))


def html_table(table: pa.Table, most: int | None = None) -> str:
    sides = ["right" if _is_number(field.type) else "left" for field in table.schema]
    rows = []
    for index, row in enumerate(zip(*_cells(table, most), strict=True)):
        tag = "td" if index else "th"
        cells = (
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    notes = "".join(f"<p>{note}</p>" for note in _left_out(table, most))
    return f"<table>{''.join(rows)}</table>{notes}"


def _cells(table: pa.Table, most: int | None) -> list[list[str]]:
    """Each column as text, with its name first."""
    columns = []
    for field, column in zip(table.schema, table.slice(0, most).columns, strict=True):
        try:
            values = column.to_pylist()
        except OverflowError:
            # Python's dates end with the year 9999.
            values = column.cast(pa.string()).to_pylist()
        spec = _float_format(values) if pa.types.is_floating(column.type) else "g"
        spec = ".5g" if field.metadata == SIGNIFICANT_DIGITS else spec
        columns.append([without_controls(field.name), *(_cell(value, spec) for value in values)])
    return columns


def _float_format(values: list[float | None]) -> str:
    """One format for a column, so that its decimal points line up."""
    largest = max((abs(each) for each in values if each and math.isfinite(each)), default=1)
    if not 0.001 <= largest < 1e15:
        return ".2e"
    return ".1f" if largest >= 100 else ".2f" if largest >= 10 else ".4f"


def _cell(value: object, spec: str) -> str:
    if isinstance(value, float):
        return format(value, spec)
    if isinstance(value, list):
        return ", ".join(_cell(each, spec) for each in value)
    return "" if value is None else without_controls(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _left_out(table: pa.Table, most: int | None) -> list[str]:
    return [f"… and {len(table) - most:,} more"] if most is not None and len(table) > most else []
