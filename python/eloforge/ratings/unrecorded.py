"""Rows that were rated into a file of format 1. Only its counts, times and ratings tell of them."""

import numpy as np
import pyarrow as pa

from eloforge.arrays import Bools, Rows
from eloforge.data.matches import Matches
from eloforge.errors import InputError
from eloforge.ratings.replayed import replay_from
from eloforge.ratings.state import RatingState


def rows_of_whole_history(ratings: RatingState, matches: Matches) -> int:
    """How many first rows, in playing order, replay to these ratings. 0 if none do."""
    if (unrecorded := ratings._metadata.unrecorded) is None:
        return 0
    sizes = sum(_sizes(matches, side) for side in (0, 1))
    played = np.cumsum(sizes * matches.ordered.rated())
    if not len(played) or played[-1] < unrecorded.played:
        return 0
    ours = _state(ratings)
    total = np.sum(ours["matches"].to_numpy())
    if (stop := int(played.searchsorted(total)) + 1) > len(played) or played[stop - 1] != total:
        return 0
    theirs = _state(replay_from(ratings.model.start(), matches, ("forecasts", 0), stop)[1])
    same = all(ours[name].to_pylist() == theirs[name].to_pylist() for name in ("entity", "matches"))
    return stop if same and np.allclose(ours["sum"], theirs["sum"], rtol=0, atol=1e-9) else 0


def check(ratings: RatingState, matches: Matches, *, new_only: bool) -> None:
    """Refuses rows that may be among the unrecorded ones. They are not the whole history."""
    if (unrecorded := ratings._metadata.unrecorded) is None:
        return
    rows, rated = matches.ordered, matches.ordered.rated()
    if rows.time is None:
        doubtful = rated & new_only
    else:
        doubtful = rated & (rows.time < unrecorded.time) & new_only
        if (tied := rated & (rows.time == unrecorded.time)).any():
            doubtful |= tied & _all_played_at(ratings, matches, unrecorded.time)
    if doubtful.any():
        raise InputError(
            f"{matches.data.locate(rows.input_row(int(doubtful.argmax())))}: this match may have "
            "been rated before. The ratings were first saved in format 1, with no record of rows, "
            "and these rows are not a history in memory that replays to them. Rate the whole "
            "history once from the start or, if every row is new, use all_new=True alone."
        )


def _sizes(matches: Matches, side: int) -> Rows:
    _, bounds = matches.ordered.sides.side(side)
    return np.ones(len(matches), np.int64) if bounds is None else np.diff(bounds).astype(np.int64)


def _state(ratings: RatingState) -> pa.Table:
    """Those who have played, by id, each with the sum of their skills."""
    program = ratings.model.program
    ids, played, _, skills, _ = ratings._everyone(None)
    means = skills.reshape(len(ids), 2 * len(program.skills) + 1)[:, :-1:2]
    table = pa.table({"entity": ids, "matches": played, "sum": means.sum(axis=1)})
    return table.filter(played > 0).sort_by("entity")


def _all_played_at(ratings: RatingState, matches: Matches, time: float) -> Bools:
    ids, _, last, _, _ = ratings._everyone(None)
    then = set(ids.filter(last >= time).to_pylist())
    absent = np.array([each not in then for each in matches.ordered.sides.ids().to_pylist()])
    missing = np.zeros(len(matches))
    for side in 0, 1:
        rows = np.arange(len(matches)).repeat(_sizes(matches, side))
        missing += np.bincount(rows, absent[matches.ordered.sides.side(side)[0]], len(matches))
    everyone: Bools = missing == 0
    return everyone
