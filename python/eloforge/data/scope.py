"""Which rows are scored, said before there are any rows to look at."""

from typing import Any, NamedTuple

from eloforge.data.batch import Window
from eloforge.data.matches import Matches
from eloforge.data.selection import window_of


class Scope(NamedTuple):
    since: Any = None
    until: Any = None
    where: Any = None

    def window(self, matches: Matches) -> Window:
        return window_of(matches, *self)

    def unless(self, other: "Scope") -> "Scope":
        """These options, except where the other gives its own."""
        pairs = zip(self, other, strict=True)
        return Scope(*(ours if theirs is None else theirs for ours, theirs in pairs))
