"""The engine's state as format 1 saved it, brought up to today's layout."""

import json
from typing import Any

import numpy as np

from eloforge.data.arrow import as_numpy
from eloforge.data.tie_groups import order_key
from eloforge.engine.program import Program

# The numbers in a roster's record, and which of them is the season.
_RECORD, _SEASON = 6, 3


def from_format_1(state: dict[str, Any], program: Program, turn: str | None) -> dict[str, Any]:
    """`turn` is the JSON of the last rated row's time and order. Format 1 kept neither the
    entities' last values nor digests of the rated rows, so those start empty."""
    state = dict(state)
    order = np.nan if turn is None else order_key(json.loads(turn)[1:])
    state["clock"] = np.append(state["clock"], [order, np.nan, 0])
    state["digests"] = np.zeros(0, np.uint64)
    state |= {f"pair{index}": np.zeros(0) for index in range(program.pairs)}

    # A context's record held the label of its last season, and now holds its entity's count of
    # seasons then. All that can be told is whether the entity has begun another since.
    entities = state["roster0.records"].reshape(-1, _RECORD)
    contexts = [name for name in state if name.endswith(".keys") and name != "roster0.keys"]
    counted = bool(contexts and program.needs.season)
    state["seasons"] = np.ones(len(entities) * counted)
    for name in contexts:
        if len(keys := state[name]):
            records = state[name.replace("keys", "records")].reshape(-1, _RECORD).copy()
            same = records[:, _SEASON] == entities[as_numpy(keys) >> 32, _SEASON]
            records[:, _SEASON] = same & counted
            state[name.replace("keys", "records")] = records.reshape(-1)
    return state
