"""Both sides' points in one cell: "3-1", "3:1 (1:0)" or [3, 1]."""

import math
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from eloforge import _core
from eloforge.arrays import Floats
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.cells import Cells
from eloforge.data.column import Column
from eloforge.data.numbers import parse_numbers
from eloforge.data.source import quote
from eloforge.data.taken import TakenRows

_POINTS = r"(1/2|\d*½|\d+(?:[.,]\d+)?)"
# What stands in brackets is the score at half time, or that of a shoot-out.
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_EXTRA_TIME = r"a\.? ?e\.? ?t|e\.?t|\d?ot|so|n\.? ?[vep]|p|pens?|awd|awarded"
_SCORELINE = re.compile(rf"{_POINTS} ?[-−–\u2014:x×] ?{_POINTS}[ ,]*(?:(?:{_EXTRA_TIME})\.?)?[*†]?")
_LIST = re.compile(r"[\[(] ?(\d+(?:\.\d+)?), ?(\d+(?:\.\d+)?) ?[\])]")
_NOT_PLAYED = re.compile(r"[-–\u2014:?* ]+|\[\]|vs?\.?|p ?[-–] ?p|ppd|postponed|cancell?ed|tb[ad]")


def scoreline(text: str) -> tuple[float, float] | None:
    """The points in a folded cell: NaN if the match was not played, `None` if it cannot be read."""
    if _NOT_PLAYED.fullmatch(text):
        return math.nan, math.nan
    found = _LIST.fullmatch(text) or _SCORELINE.fullmatch(_BRACKETS.sub("", text).strip())
    if found is None:
        return None
    a, b = (
        float(each.replace("1/2", "½").replace("½", ".5").replace(",", "."))
        for each in found.groups()
    )
    return a, b


def parse_scorelines(cells: Cells) -> tuple[Floats, Floats]:
    read = [(math.nan, math.nan) if text is None else scoreline(text) for text in cells.texts]
    if None in read:
        raise cells.error(
            np.array([each is None for each in read]),
            'both sides\' points, such as "3-1". If each side has a column, pass points= the pair. '
            "Otherwise say in labels= what this cell means: side a's score, or None if the match "
            "was not played.",
        )
    a, b = np.array(read).T
    return a[cells.codes], b[cells.codes]


def without_notes(column: Column) -> Column:
    """One side's points, without the shoot-out in "1 (4)" or the words of a match not played."""
    if not column.holds_text():
        return column
    cells = Cells.of(column)
    bare = [_BRACKETS.sub("", text or "").strip() for text in cells.texts]
    lines = list(map(scoreline, bare))
    cells_of_both = np.array([line is not None and not math.isnan(line[0]) for line in lines])
    if cells_of_both.any():
        raise cells.error(
            cells_of_both,
            f"a number. For both sides' points in one cell, pass points={quote(column.name)}.",
        )
    texts = _core.coded_texts(
        ["" if line else text for text, line in zip(bare, lines, strict=True)]
    )
    assert texts is not None
    return replace(column, values=pa.chunked_array([texts.take(as_arrow(cells.codes % len(bare)))]))


def parse_pairs(column: Column) -> tuple[Floats, Floats]:
    """A column of lists. An empty one is a match that was not played."""
    lists = column.values.combine_chunks()
    sizes = as_numpy(lists.value_lengths(), null=0)
    column.refuse((sizes != 0) & (sizes != 2), "both sides' points, such as [3, 1]")
    points, rows = np.full((2, len(column)), math.nan), np.flatnonzero(sizes)
    located = TakenRows(column.source, rows.repeat(2))
    members = Column(column.name, pa.chunked_array([lists.flatten()]), located)
    points[:, rows] = parse_numbers(members).reshape(-1, 2).T
    half = np.isnan(points[0]) != np.isnan(points[1])
    column.refuse(half | np.isinf(points).any(axis=0), "a finite number for each side")
    return points[0], points[1]
