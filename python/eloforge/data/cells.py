"""A column of text on its way to numbers. Each distinct cell is parsed once."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats
from eloforge.data.column import Column, label_names
from eloforge.data.notation import MISSING, AmbiguousError
from eloforge.errors import InputError

_INVISIBLE = str.maketrans("", "", "\u200b\ufeff")


def folded(text: str) -> str:
    """In lower case, with one plain space between words and none around them."""
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split()).lower()


@dataclass
class Cells:
    column: Column
    # Each row's index in `texts`.
    codes: NDArray[np.int32]
    # The distinct cells, folded, and `None` for a missing value. The last is for the nulls.
    texts: list[str | None]

    @classmethod
    def of(cls, column: Column) -> Self:
        codes, distinct = column.categories()
        # A dictionary may hold values that no row has.
        used = np.zeros(len(distinct) + 1, np.bool_)
        used[codes] = True
        texts = zip(map(folded, label_names(distinct)), used.tolist(), strict=False)
        kept = [text if is_used and text not in MISSING else None for text, is_used in texts]
        return cls(column, codes, [*kept, None])

    def error(self, bad: Bools, expected: str) -> InputError:
        """For the first row that holds one of the `bad` texts."""
        return self.column.error(int(bad[self.codes].argmax()), expected)

    def unread(self, *readings: Floats) -> Bools:
        """Which texts are there, but have NaN under every reading."""
        present = np.array([text is not None for text in self.texts])
        unread: Bools = present & np.isnan(readings).all(axis=0)
        return unread

    def settle(
        self, kind: str, first: Floats, second: Floats, expected: str, default: int | None = None
    ) -> NDArray[Any]:
        """Chooses between two readings, by the texts that make sense under only one."""
        only = np.isnan(second) & ~np.isnan(first), np.isnan(first) & ~np.isnan(second)
        both = (first < second) | (first > second)
        shown = self.column.source.notation.shown(self.column.name, kind)
        shown.needed |= {reading for reading in (0, 1) if only[reading].any()}
        shown.ambiguous |= bool(both.any())
        if shown.ambiguous and not shown.needed:
            if default is None:
                raise AmbiguousError(*self.error(both, expected).args)
            shown.needed = {default}
        if shown.ambiguous and len(shown.needed) == 2:
            doubtful = both if both.any() else only[0] | only[1]
            raise self.error(doubtful, f"{expected} This column is written both ways.")
        return np.where(~only[0] if shown.needed == {1} else only[1], second, first)
