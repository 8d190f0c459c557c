"""Rows that tie in time and in `order` are a tie group, and features see only earlier groups.

The engine compares each row's time and order key with those of the last rated row.
"""

import hashlib
import json
from collections.abc import Iterable

import numpy as np

from eloforge.arrays import Floats
from eloforge.data.column import label_name
from eloforge.data.ordered import OrderedRows


def order_key(values: Iterable[object]) -> float:
    """A number that stands for one row's values of `order`. Saved ratings hold one."""
    text = json.dumps([label_name(value) for value in values])
    return float(int.from_bytes(hashlib.sha256(text.encode()).digest()[:6], "little"))


def order_keys(rows: OrderedRows, stop: int) -> Floats | None:
    """A key for each row. Only the first group and the last rated one can meet another batch's, so
    the others are merely numbered."""
    if not (rows.has_order and stop):
        return None
    keys = np.arange(-stop, 0.0) if rows.ties is None else np.cumsum(~rows.ties[:stop]) - stop - 1.0
    last_rated = stop - 1 - int(rows.rated()[:stop][::-1].argmax())
    ends = [
        (row, keys.searchsorted(keys[row]), keys.searchsorted(keys[row], "right"))
        for row in {0, last_rated}
    ]
    for row, first, end in ends:
        keys[first:end] = order_key(column[rows.input_row(row)].as_py() for column in rows.order)
    return keys
