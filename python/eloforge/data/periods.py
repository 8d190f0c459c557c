"""Periods: runs of rows that are all forecast from the ratings before them."""

import numpy as np

from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.batch import Labels

CALENDAR_PERIODS = "day", "week", "month", "year"


def take_periods(period: Floats | Labels, rated: Bools, at: Rows) -> Floats | Labels:
    """The periods of some rows. Two with one value, such as week 1 of two years, stay apart even
    where the rows between them are left out."""
    values = period[0] if isinstance(period, tuple) else period
    opens = np.zeros(len(values), np.bool_)
    opens[np.flatnonzero(rated)[1:]] = values[rated][1:] != values[rated][:-1]
    number, kept, taken = opens.cumsum()[at], rated[at], values[at]
    meets = (taken[kept][1:] == taken[kept][:-1]) & (number[kept][1:] != number[kept][:-1])
    # Every other one gets another value. The last keeps its own, as an update may go on with it.
    changes = np.zeros(len(at), np.int64)
    changes[np.flatnonzero(kept)[1:]] = meets
    renamed = (changes.sum() - changes.cumsum()) % 2 == 1
    if not isinstance(period, tuple):
        return np.where(renamed, np.nextafter(taken, np.inf), taken)
    names = period[1]
    codes = np.where(renamed & (taken >= 0), taken + len(names), taken).astype(np.int32)
    return codes, names + [f"{name} (earlier)" for name in names if meets.any()]
