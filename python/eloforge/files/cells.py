"""A column of text made tidy, and given a type: by its role, or else by its looks."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.data import dates, numbers, roles, source, text_order, times
from eloforge.data.arrow import as_arrow, as_numpy, is_number, matching
from eloforge.data.column import Column, is_text
from eloforge.data.notation import MISSING, AmbiguousError, attempt

_MISSING = f"(?i)^({'|'.join(MISSING)})$"
# A word, a score of several sets, or a code such as 2019-M010.
_NO_VALUE = r"^\pL\D{5,}$|^\d\d?-\d\d?(\(\d+\))? \d\d?-|^\d{4}-\w{3,4}$"
_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u205f\u3000]")


def texts(cells: Iterable[str | None]) -> pa.Array:
    """Null where empty. `pyarrow.array` would import pandas."""
    coded: Any = source.coded_texts(["", *(cell or "" for cell in cells)])
    codes = as_numpy(coded.chunk(0).indices)[1:]
    return coded.chunk(0).dictionary.cast(pa.string()).take(as_arrow(codes, nulls=codes == 0))


def spelt(cell: object) -> str:
    """A typed cell among text. A fraction gets an exponent, so that 1.125 cannot pass for 1125."""
    if isinstance(cell, float) and "." in repr(cell) and "e" not in repr(cell):
        return f"{cell:.0f}" if cell % 1 == 0 else f"{cell}e0"
    return "" if cell is None else str(cell)


def is_loose_text(values: pa.ChunkedArray) -> bool:
    """Text, or a dictionary of it that has no order of its own."""
    kind = values.type
    return is_text(kind.value_type if pa.types.is_dictionary(kind) and not kind.ordered else kind)


def encoded(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text as one dictionary, unless it starts like times or measurements, which seldom repeat."""
    if not is_loose_text(values) or matching(values[:1], r"^-?\d[\d :./TZ+-]{10,}$").any():
        return values
    coded = values.dictionary_encode().cast(pa.dictionary(pa.int32(), pa.large_string()))
    if not coded.num_chunks:
        return pa.chunked_array([pa.nulls(0, coded.type)])
    return coded if coded.num_chunks == 1 else pa.chunked_array([coded.combine_chunks()])


def typed(column: Column, role: str | None) -> pa.ChunkedArray:
    """Of an `encoded` column. One that the file gave a type or an order keeps it. The role "text"
    leaves it text, and so does a bad cell, for `Matches` to report."""
    values = column.values
    is_team = role in roles.SIDES and isinstance(values.type, pa.ListType | pa.LargeListType)
    if is_team and is_text(values.type.value_type):
        teams = pa.concat_arrays([pa.nulls(0, values.type), *values.chunks])
        members = _tidy(pa.chunked_array([teams.values]), ids=True).combine_chunks()
        return pa.chunked_array([teams.from_arrays(teams.offsets, members, mask=teams.is_null())])
    if not is_loose_text(values):
        return (role == "time" and is_number(values.type) and attempt(_times, column)) or values
    if is_text(values.type):
        return _from_text(column, role)
    before = pa.chunked_array([values.chunk(0).dictionary])
    try:
        distinct = _from_text(replace(column, values=before), role)
    except AmbiguousError:
        # Again, for a message with the right row.
        return _from_text(column, role)
    return values if distinct.equals(before) else encoded(distinct).take(values.chunk(0).indices)


def _from_text(column: Column, role: str | None) -> pa.ChunkedArray:
    if role == "time":
        return attempt(_times, column) or column.plain()
    text = _tidy(column.plain(), ids=role in roles.SIDES)
    # 007 is a code unless it orders the rows, 1.10 may be a round and a game, and N may be north.
    code = {None: r"^0\d+$", "order": text_order.ROUND_AND_GAME}.get(role, "^0x")
    if role in (*roles.SIDES, "text") or matching(text, f"{code}|(?i)^([yn]$|0x)").any():
        return text
    values = text.take(as_arrow(np.arange(len(text)), nulls=matching(text, _MISSING)))
    # Most text is neither numbers nor dates, which its first cells show far sooner than all.
    if not len(start := values.drop_null()[:100]) or matching(start, _NO_VALUE).any():
        return text
    with suppress(pa.ArrowInvalid):
        start.cast("i8")
        return values.cast("i8").cast("f8" if role in ("score", "points", "weight") else "i8")
    column = replace(column, values=values)
    if found := attempt(numbers.typed_numbers, column, results=role == "score"):
        are_truths = matching(values, "(?i)^(true|false|yes|no)$", null=True).all()
        return found.cast("bool") if are_truths else found
    return attempt(dates.parse_dates, column) or text


def _times(column: Column) -> pa.ChunkedArray:
    read = times.Times.of(column)
    if pa.types.is_temporal(read.calendar.type):
        return pa.chunked_array([read.calendar.to_arrow(read.ticks)])
    return pa.chunked_array([as_arrow(read.exact, nulls=read.undated)])


def _tidy(text: pa.ChunkedArray, *, ids: bool) -> pa.ChunkedArray:
    """Trimmed, with one spelling of each accent, and null if empty. The id 1.0 is 1."""
    if not (odd := matching(text, r"^$|^ | $|[^ -~]" + r"|^\d+\.0$" * ids)).any():
        return text

    def tidied(cell: str) -> str:
        if ids:
            # MÃ¼ller is Müller, from a row that was saved in UTF-8 among others that were not.
            cell = re.sub("Ã[\xa0-\xbf]", lambda found: found[0].encode("latin-1").decode(), cell)
        cell = unicodedata.normalize("NFC", _SPACE.sub(" ", cell).strip(" \t\r\n\u200b\ufeff"))
        return re.sub(r"^(\d+)\.0$", r"\1", cell) if ids else cell

    cells = zip(text.to_pylist(), odd.tolist(), strict=True)
    return pa.chunked_array([texts(tidied(cell) if is_odd else cell for cell, is_odd in cells)])
