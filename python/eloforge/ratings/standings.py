"""The columns of a leaderboard."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.arrays import Bools, Floats
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.engine.program import Program
from eloforge.parts.scale import to_points
from eloforge.tables import table_of


def rating_columns(
    program: Program, skills: Floats, scale: float | None, initial: float | None
) -> dict[str, Floats]:
    """Ratings in points, from each entity's row of `driver.skills`."""
    scale = program.scale if scale is None else scale
    initial = program.initial if initial is None else initial
    if not (0 < scale < math.inf and math.isfinite(initial)):
        raise ValueError("scale must be a finite number above 0, and initial a finite number")
    by_column = skills.reshape(-1, 2 * len(program.skills) + 1).T
    means, variances, terms = by_column[:-1:2], by_column[1::2], by_column[-1]
    rated = [index for index, skill in enumerate(program.skills) if not skill.pace]
    paced = [index for index, skill in enumerate(program.skills) if skill.pace]
    offset = to_points(sum(means[index] for index in rated) + terms, scale)
    columns: dict[str, Any] = {"rating": initial + offset}
    if any(program.skills[index].uncertain for index in rated):
        columns["sd"] = to_points(np.sqrt(sum(variances[index] for index in rated)), scale)
    if paced:
        pace = to_points(sum(means[index] for index in paced), scale)
        columns |= {"attack": offset / 2 + pace, "defence": offset / 2 - pace}
    return columns


def ranked(columns: dict[str, Any], kept: Bools | None, *, by: str) -> pa.Table:
    """The kept rows, highest first. Equal values share a rank, and are listed by entity."""
    table = table_of(columns)
    if kept is not None and not kept.all():
        table = table.filter(as_arrow(kept))
    values = as_numpy(table[by])
    order = np.argsort(-values)
    values = values[order]
    is_new = np.ones(len(values), np.bool_)
    is_new[1:] = values[1:] != values[:-1]
    ranks = np.maximum.accumulate(np.arange(1, len(values) + 1) * is_new)
    if not is_new.all():
        tied = np.flatnonzero(~is_new | ~np.roll(is_new, -1))
        ties = {
            "rank": ranks[tied],
            "entity": table["entity"].take(as_arrow(order[tied])),
            "row": order[tied],
        }
        keys = [("rank", "ascending"), ("entity", "ascending")]
        order[tied] = as_numpy(table_of(ties).sort_by(keys)["row"])
    return table.take(as_arrow(order)).add_column(0, "rank", as_arrow(ranks))
