"""Labels that a model names, and the matches spell another way."""

import warnings
from difflib import get_close_matches

from eloforge.data.matches import Matches
from eloforge.data.selection import label_names_of
from eloforge.data.source import quote

# Each costs a comparison with every label in its column.
MOST_LOOKED_UP = 10
MOST_COMPARED = 1_000


def warn_of_misspelt(named: dict[str, set[str]], matches: Matches) -> None:
    """`named` has each column's labels. One that is merely absent, as carpet is from recent tennis,
    is no mistake, so it takes a look-alike that the model does not name."""
    for column, names in named.items():
        if column not in matches.data:
            continue
        found = label_names_of(matches, column)
        others = {each.casefold(): each for each in found[:MOST_COMPARED] if each not in names}
        for name in sorted(names.difference(found))[:MOST_LOOKED_UP]:
            alike = (each for each in others if _digits(each) == _digits(name))
            for near in get_close_matches(name.casefold(), alike, n=1, cutoff=0.75):
                warnings.warn(
                    f"the model names {quote(name)} in column {quote(column)}, but no row has it. "
                    f"Did you mean {quote(others[near])}?",
                    stacklevel=3,
                )


def _digits(name: str) -> str:
    """Labels that differ in these, such as two years, are meant to differ."""
    return "".join(filter(str.isdigit, name))
