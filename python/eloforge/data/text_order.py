"""What order text is in. "Round 2" comes before "Round 10", but "QF" and "F" have no order."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa

from eloforge.arrays import Rows

_DIGITS = re.compile("([0-9]+)")
# Where counting from the left misleads: 31/01/24, "Week 3 2024" and 12:30 PM.
_DATE = re.compile(r"\b\d\d?([-/.])\d\d?\1(\d\d|\d{4})\b|\d ?[ap]m\b", re.IGNORECASE)
_LATE_YEAR = re.compile(r"^\D*\d{1,3}\D(?:.*\D)?((?:19|20)\d\d)\b")


def counting_order(texts: pa.Array) -> tuple[Rows, Rows]:
    """Each distinct text's rank, and its pattern. Only texts of one pattern have an order."""
    if (ranks := _serial_ranks(texts)) is not None:
        return ranks, np.zeros(len(texts), np.int64)
    patterns, numbers = [], defaultdict(set)
    keys = []
    for text in texts.to_pylist():
        parts = _DIGITS.split(text or "")
        # Comparing by length and then as text counts, however many digits there are.
        counts = tuple((len(digits), digits) for digits in (p.lstrip("0") for p in parts[1::2]))
        patterns.append(pattern := (*parts[::2], _unordered_part(text or "")))
        numbers[pattern].add(counts[-1][1] if counts else "")
        keys.append((pattern, counts))
    knockouts = {pattern for pattern, last in numbers.items() if _count_down(last)}
    kinds = [key if key[0] in knockouts else key[0] for key in keys]
    rank = {key: at for at, key in enumerate(sorted(set(keys)))}
    kind = {each: at for at, each in enumerate(dict.fromkeys(kinds))}
    return np.array([rank[key] for key in keys], int), np.array([kind[k] for k in kinds], int)


def _unordered_part(text: str) -> str:
    year = _LATE_YEAR.match(text)
    return text if _DATE.search(text) else year[1] if year else ""


def _count_down(numbers: set[str]) -> bool:
    """Whether they are like those of R32, R16 and R8, which count who is left in a knockout."""
    sizes = {"2", "4", "8", "16", "32", "64", "128", "256", "512"}
    return numbers <= sizes and not numbers <= {"2", "4"}


def _serial_ranks(texts: pa.Array) -> Rows | None:
    """Many texts such as "m0001", with their digits in the same places, are sorted as text."""
    if len(texts) < 1000 or texts.null_count:
        return None
    import pyarrow.compute as pc

    try:
        fixed = texts.cast(pa.binary(width := len(texts[0].as_py().encode())))
    except pa.ArrowInvalid:
        return None
    letters = np.frombuffer(fixed.buffers()[1], np.uint8, len(texts) * width, fixed.offset * width)
    patterns = np.where(letters - np.uint8(ord("0")) < 10, 0, letters).reshape(len(texts), width)
    if (patterns != patterns[0]).any() or _unordered_part(texts[0].as_py()):
        return None
    ranks = np.empty(len(texts), np.int64)
    ranks[pc.sort_indices(texts)] = np.arange(len(texts))
    return ranks
