"""The country in which a tennis match is played, which the files do not name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

_NOT_TOWN = re.compile(r"\b(ch|q|masters|indoor|outdoor|wct|w\d+|i+)\b|\d+k?|\+h|[^a-z]")


def country_of(event: str) -> str | None:
    """By the name of its town, if that is a known one."""
    return _countries().get(_NOT_TOWN.sub("", event.lower()))


class WildCards:
    """Hosts give wild cards to their own players. This counts them as each event goes on."""

    def __init__(self) -> None:
        self._players: set[tuple[object, object]] = set()
        self._counts: dict[object, Counter[str]] = defaultdict(Counter)

    def host(self, event: object, holders: Iterable[tuple[object, str]]) -> str | None:
        """Adds the players of one match that hold one, each with a country. The host is the country
        that has had two or more, and more than any other."""
        counts = self._counts[event]
        for player, country in holders:
            if (event, player) not in self._players:
                self._players.add((event, player))
                counts[country] += 1
        (first, most), (_, second), *_ = [*counts.most_common(2), (None, 0), (None, 0)]
        return first if most > max(second, 1) else None


@cache
def _countries() -> dict[str, str]:
    lines = files("eloforge.datasets").joinpath("tennis_towns.txt").read_text("ascii").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {town: country for country, *towns in rows for town in towns}
