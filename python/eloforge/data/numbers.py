"""Numbers and results, as locales and sports write them."""

import math
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from eloforge.arrays import Bools, Floats
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.cells import Cells
from eloforge.data.column import Column

TRUTHS = dict.fromkeys(["true", "yes", "y"], 1.0) | dict.fromkeys(["false", "no", "n"], 0.0)
RESULTS = {
    **dict.fromkeys(["1-0", "w", "win", "won"], 1.0),
    **dict.fromkeys(["0-1", "l", "loss", "lose", "lost"], 0.0),
    **dict.fromkeys(["1/2-1/2", "½-½", "0.5-0.5", "0,5-0,5", "1/2", "½", "d", "draw", "tie"], 0.5),
}
# In chess, a game that has no result yet.
_UNFINISHED = "*"
_DASHES = str.maketrans("−–\u2014:", "----", " ")
_WRITTEN = {
    mark: re.compile(
        rf"[-+−–]?(\d*|[1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?", re.A
    )
    for mark, other in (".,", ",.")
}
# Only a program writes a point with an exponent, and never to group thousands.
_EXACT = re.compile(r"-?\d+\.\d+e[-+]?\d+")
_BARE = {
    mark: str.maketrans(f"{mark}−–", ".--", f"{other} '\u2019") for mark, other in (".,", ",.")
}


def parse_numbers(column: Column, expected: str = "a number", *, results: bool = False) -> Floats:
    """Any column as float64, with NaN for a missing value. `results` admits 1-0 and W, D, L.

    The array is read-only if it is the column's own memory.
    """
    if not column.holds_text():
        return column.floats(expected)
    notation = column.source.notation
    commas = notation.usual_decimal == "," or 1 in notation.shown(column.name, "numbers").needed
    if notation.decimal == "." or not (notation.decimal or commas):
        # Arrow is slow to give up on a long column.
        with suppress(pa.ArrowInvalid):
            Column(column.name, column.values[:100], column.source).plain().cast(pa.float64())
            return as_numpy(column.plain().cast(pa.float64()))
    cells = Cells.of(column)
    if results:
        cells.texts = [None if text == _UNFINISHED else text for text in cells.texts]
    words = _words(cells.texts, results)
    readings = [
        np.fmax(words, np.array([_number(text, mark) for text in cells.texts]))
        for mark in notation.decimal or ".,"
    ]
    if (unread := cells.unread(*readings)).any():
        raise cells.error(unread, expected)
    numbers: Floats = readings[0]
    if not notation.decimal:
        # 1.234 has a decimal point, and 1,234 between semicolons a decimal comma, unless the
        # column shows otherwise. The other two cases could be either.
        usual = ".,".index(notation.usual_decimal)
        default = None if any(",."[usual] in text for text in cells.texts if text) else usual
        expected = 'a number that can be read in only one way. Pass decimal="." or decimal=",".'
        numbers = cells.settle("numbers", readings[0], readings[1], expected, default)
    return numbers[cells.codes]


def typed_numbers(column: Column, *, results: bool = False) -> pa.ChunkedArray:
    """`parse_numbers`, with null for a missing value."""
    numbers = parse_numbers(column, results=results)
    return pa.chunked_array([as_arrow(numbers, nulls=np.isnan(numbers))])


def parse_mask(column: Column) -> Bools:
    """True and false, however they are written. A null is false."""
    if column.values.type == pa.bool_():
        return as_numpy(column.values, null=False)
    numbers = parse_numbers(column, "true or false")
    column.refuse((numbers * (1 - numbers) != 0) & ~np.isnan(numbers), "true or false")
    return np.equal(numbers, 1)


def result_of(text: str) -> float | None:
    """The score that a folded cell such as "1-0" or "draw" stands for."""
    return RESULTS.get(text.translate(_DASHES))


def _words(texts: list[str | None], results: bool) -> Floats:
    if results:
        scores = np.array([result_of(text or "") for text in texts], np.float64)
        # Beside W and L, an N is not a "no".
        if not np.isnan(scores).all():
            return scores
    return np.array([TRUTHS.get(text or "") for text in texts], np.float64)


def _number(text: str | None, mark: str) -> float:
    """Under one decimal mark. The other may group thousands."""
    if text and _EXACT.fullmatch(text):
        return float(text)
    if text is None or not _WRITTEN[mark].fullmatch(text):
        return math.nan
    try:
        return float(text.translate(_BARE[mark]))
    except ValueError:
        return math.nan
