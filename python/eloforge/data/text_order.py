"""What order text is in. "Round 2" comes before "Round 10", but "QF" and "F" have no order.

A text's pattern is the text with each number written as 0. There may be millions of texts, such as
the ids of matches, so the work is done on all their bytes at once.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Rows
from eloforge.data.arrow import as_arrow, as_numpy, matching
from eloforge.data.column import Column
from eloforge.data.dates import parse_dates
from eloforge.data.notation import attempt
from eloforge.data.numbers import typed_numbers
from eloforge.data.sorting import dense_ranks

# Text with more numbers than this has no order.
MOST_NUMBERS = 8
# A column with a cell such as 1.10 counts rounds and their games. It holds no fractions.
ROUND_AND_GAME = r"^\d+\.\d*[1-9]0$"
_KNOCKOUT_SIZES = 2 ** np.arange(1, 10)


def as_typed(column: Column, distinct: pa.Array) -> Column | None:
    """The column as numbers or as dates, if that is what all its text is."""

    def has(regex: str, texts: pa.Array) -> bool:
        return bool(matching(texts, regex).any())

    # Counting is exact for whole numbers, however long. Each attempt below takes far longer.
    start = distinct[:1000]
    parse: Callable[[Column], pa.ChunkedArray]
    if has(r"^\s*(-\d|\d+[.,]\d+(e.*)?\s*$)", start) and not has(ROUND_AND_GAME, distinct):
        parse = typed_numbers
    elif has(r"\d[-/.]\d\d?[-/.]\d|\pL{3}.* \d{4}|\d[- ]\pL{3}", start[:1]):
        parse = parse_dates
    else:
        return None
    values = attempt(parse, column)
    return None if values is None else replace(column, values=values)


def counting_order(texts: pa.Array) -> tuple[Rows, Rows]:
    """Each distinct text's rank, and its kind. Only texts of one kind have a known order."""
    import pyarrow.compute as pc

    if not len(texts):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    patterns, numbers, last = _split(texts.cast(pa.large_string()))
    coded = patterns.dictionary_encode()
    codes, distinct = as_numpy(coded.indices), coded.dictionary
    pattern = as_numpy(pc.rank(distinct))[codes]
    ranks = dense_ranks([pattern, *numbers])

    def has(regex: str) -> Bools:
        return as_numpy(pc.match_substring_regex(distinct, regex, ignore_case=True)).take(codes)

    def for_all_alike(holds: Bools) -> Bools:
        return ~np.isin(codes, codes[~holds])

    # Counting from the left misleads for 31/01/24, 12:30 PM and "Week 3 2024", and for R32 and R16,
    # which count who is left in a knockout.
    year_first = numbers[0] > 999
    unordered = (has(r"\b0(/0/|-0-|\.0\.)0\b") & ~year_first) | has(r"0 ?[ap]m\b")
    unordered |= for_all_alike(np.isin(last, _KNOCKOUT_SIZES)) & ~for_all_alike(last <= 4)
    unordered |= has(f"(0[^0]*){{{MOST_NUMBERS + 1}}}")
    late_year = (numbers * ((numbers >= 1900) & (numbers < 2100))).max(axis=0) * ~year_first
    return ranks, dense_ranks([pattern, late_year, (ranks + 1) * unordered])


def _split(texts: pa.Array) -> tuple[pa.Array, NDArray[np.uint64], NDArray[np.uint64]]:
    """The patterns; a row for the texts' first numbers, their second and so on; and their last."""
    bounds = np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
    letters = np.frombuffer(texts.buffers()[2], np.uint8)[bounds[0] : bounds[-1]]
    bounds = bounds - bounds[0]
    is_digit = letters - np.uint8(ord("0")) < 10
    follows_digit = np.append(False, is_digit)
    follows_digit[bounds] = False
    kept = ~(is_digit & follows_digit[:-1])
    patterns = _texts(np.where(is_digit, np.uint8(ord("0")), letters)[kept], _before(kept)[bounds])

    begins = is_digit & kept
    digits = letters[is_digit]
    written = _texts(digits, np.append(np.flatnonzero(begins[is_digit]), len(digits)))
    try:
        values = as_numpy(written.cast(pa.uint64()))
    except pa.ArrowInvalid:
        # Their ranks stand in for numbers that are too long.
        stripped = [each.lstrip("0") for each in written.to_pylist()]
        rank = {
            each: at for at, each in enumerate(sorted(set(stripped), key=lambda s: (len(s), s)))
        }
        values = np.array([rank[each] + 10_000 for each in stripped], np.uint64)
    firsts = _before(begins)[bounds]
    counts, values = np.diff(firsts), np.append(values, np.uint64(0))
    places = np.arange(np.clip(counts.max(), 1, MOST_NUMBERS))[:, None]
    numbers = values[np.where(places < counts, firsts[:-1] + places, -1)]
    return patterns, numbers, values[np.where(counts > 0, firsts[1:] - 1, -1)]


def _before(flags: NDArray[Any]) -> Rows:
    return np.append(0, flags.cumsum())


def _texts(letters: NDArray[np.uint8], bounds: Rows) -> pa.Array:
    buffers = [None, as_arrow(bounds).buffers()[1], pa.py_buffer(letters)]
    return pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)
