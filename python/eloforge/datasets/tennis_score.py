"""What a tennis score such as "7-6(5) 3-6 [10-8]" or "6-2 1-0 RET" says."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

_SET = r"[0-9]{1,2}-[0-9]{1,2}"
_MATCH_TIE_BREAK = rf"\[{_SET}\]"
_TIE_BREAK_POINTS = re.compile(r"\([0-9-]*\)")
# Match tie-breaks as some files write them: in round brackets after a set that had no tie-break of
# its own, or bare, with a score that no set can end on.
_IN_ROUND_BRACKETS = re.compile(rf"\b([67]-[0-5]|[0-5]-[67])\s+\(({_SET})\)\s*$")
_BARE = re.compile(r"([0-9)])\s+(10-[0-7])\s*$")
_ONLY_SETS = re.compile(rf"\s*(?:(?:{_SET}|{_MATCH_TIE_BREAK})(?:,?\s+|$))+")
# Numbers are taken whole, so that "6-410" is not read as 6-41.
_PAIR = re.compile(rf"{_MATCH_TIE_BREAK}|[0-9]+-[0-9]+")
_WALKOVER = re.compile(r"\bw/?o\b|walk ?over")
_RETIRED = re.compile(r"(\b|[0-9])re(t|tired)?\b")


class Score(NamedTuple):
    """Games are counted as far as the score can be read. Only a finished match, in which the winner
    took more sets, has a margin. NaN is unknown."""

    walkover: bool = False
    retired: bool = False
    winner_games: float = math.nan
    loser_games: float = math.nan
    games_margin: float = math.nan


def parse_score(text: str) -> Score:
    text = text.lower()
    if " (" in text or "10-" in text:
        text = _BARE.sub(r"\1 [\2]", _IN_ROUND_BRACKETS.sub(r"\1 [\2]", text))
    text = _TIE_BREAK_POINTS.sub(" ", text)
    finished = _ONLY_SETS.fullmatch(text)
    if not finished and _WALKOVER.search(text):
        return Score(True, False, 0, 0)
    retired = not finished and _RETIRED.search(text) is not None
    if not (sets := [games for games in map(_games, _PAIR.findall(text)) if games]):
        return Score(False, retired)
    won, lost, lead = map(sum, zip(*sets, strict=True))
    margin = (won - lost) / (won + lost) if finished and lead > 0 else math.nan
    return Score(False, retired, won, lost, margin)


@lru_cache(maxsize=1024)
def _games(pair: str) -> tuple[int, int, int] | None:
    """Each side's games in a set, and 1 if the first side took it or −1 if the second did."""
    if not re.fullmatch(rf"\[?{_SET}\]?", pair):
        return None
    won, lost = map(int, pair.strip("[]").split("-"))
    if pair.startswith("["):
        # A match tie-break is scored in points, and stands for one game.
        won, lost = int(won > lost), int(lost > won)
    return won, lost, (won > lost) - (won < lost)
