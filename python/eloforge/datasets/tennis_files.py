"""Jeff Sackmann's tennis files: github.com/JeffSackmann/tennis_atp and tennis_wta."""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from eloforge.data.arrow import as_arrow
from eloforge.data.matches import Matches
from eloforge.datasets.tennis_columns import (
    AFTER_MATCH,
    OPTIONAL,
    PLAYING_ORDER,
    REQUIRED,
    derive,
    latest_names,
)
from eloforge.errors import InputError
from eloforge.files.paths import Paths, expand
from eloforge.files.reader import Files
from eloforge.files.repeats import Repeats

_SINGLES = r"^(atp|wta)_matches_(qual_chall_|qual_itf_)?\d{4}\.csv(\.gz)?$"
_SAME_MATCH = {
    "time": "tourney_date",
    "winner": "winner_id",
    "loser": "loser_id",
    "order": ["tourney_id", "round", "match_num"],
}
_BELOW_TOUR = re.compile("qual_chall|qual_itf|futures", re.IGNORECASE)


def tennis(
    paths: Paths,
    *,
    ids: Literal["id", "name"] = "id",
    order: Literal["played", "file"] = "played",
) -> Matches:
    """Singles matches from `atp_matches_*.csv` or `wta_matches_*.csv` files, winner first.

    `matches.data` has the files' own columns, and derived ones that docs/files.md lists: the
    season, margins, retirements, and what was known of each player before the match.

    Args:
        paths: A path, a glob or a folder, or several. A folder gives its tour, qualifying,
            Challenger and ITF files. Files are taken by year, however they are listed.
        ids: Whether a player is the files' integer id or a name. Some players share a name.
        order: "played" rates by date, tournament, round and match number, and gives walkovers no
            weight. "file" rates every row as it stands, though many files list the final first.
    """
    if ids not in ("id", "name"):
        raise ValueError(f'ids must be "id" or "name", got {ids!r}')
    if order not in ("played", "file"):
        raise ValueError(f'order must be "played" or "file", got {order!r}')
    files = sorted(set(expand(paths, _SINGLES)), key=_chronology)
    if ids == "id" and {"atp_", "wta_"} <= {path.name[:4].lower() for path in files}:
        raise InputError(
            "atp_ and wta_ files use the same ids for different players: load one tour"
        )

    winner, loser = f"winner_{ids}", f"loser_{ids}"
    source = Files(files, {"time": "tourney_date", "repeats": "keep"}, REQUIRED).whole(OPTIONAL)
    file = source.sheet_of_rows()
    Repeats(_SAME_MATCH, "Leave out one of the files.").settle(source, file)
    columns = derive(source, file, np.array(list(map(_year, files)), np.float64)[file])
    columns["tour_level"] = as_arrow(np.array(list(map(_tour_level, files)))[file])
    for name, values in columns.items():
        source.add(name, values)
    source.after_match = frozenset(filter(AFTER_MATCH.fullmatch, source.names))
    if order == "file":
        return Matches(source, winner=winner, loser=loser)
    time, event, *within_event = PLAYING_ORDER
    within_day = [{event: sorted(source[event].drop_null().unique().to_pylist())}, *within_event]
    return Matches(source, winner=winner, loser=loser, time=time, order=within_day, weight="weight")


def player_names(matches: Matches) -> dict[int, str]:
    """The name of each player id in the matches from `tennis`, as last spelled."""
    return latest_names(matches.data)


def _year(path: Path) -> int | None:
    years = re.findall(r"(?<!\d)(?:18|19|20)\d\d(?!\d)", path.name)
    return int(years[0]) if years else None


def _tour_level(path: Path) -> bool:
    return not _BELOW_TOUR.search(path.name)


def _chronology(path: Path) -> tuple[int, bool, Path]:
    return _year(path) or 0, not _tour_level(path), path
