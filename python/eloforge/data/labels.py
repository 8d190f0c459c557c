"""`labels=`: the score that each value of a column stands for."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pyarrow as pa

from eloforge.data.cells import folded
from eloforge.data.column import label_name, label_names
from eloforge.data.notation import MISSING
from eloforge.data.numbers import TRUTHS, result_of
from eloforge.data.source import quote
from eloforge.errors import InputError, some


class Meanings:
    """A cell is the label that it equals or, failing that, the only one that it spells."""

    def __init__(self, labels: Mapping[Any, float | None]) -> None:
        if not isinstance(labels, Mapping):
            raise InputError('labels= maps each value of score= to a score, as in {"win": 1}')
        self._exact: dict[Any, float] = {}
        self._spelt: dict[str, set[float]] = {}
        for label, score in labels.items():
            if score is not None and not (isinstance(score, Real) and 0 <= score < math.inf):
                raise InputError(
                    f"labels: {quote(label)} means {score!r}, expected a score or None"
                )
            self._exact[label] = math.nan if score is None else float(score)
            if isinstance(label, str | Real):
                spelling = _spelling(label_name(label) or "")
                self._spelt.setdefault(spelling, set()).add(self._exact[label])
        self.of_null = self._exact.get(None, math.nan)

    def get(self, value: Any, text: str) -> float | None:
        """NaN for a match not played, and `None` for a cell that is no label."""
        if value in self._exact:
            return self._exact[value]
        if len(found := self._spelt.get(spelling := _spelling(text), ())) == 1:
            return next(iter(found))
        return self.of_null if spelling in MISSING else None

    def of(self, distinct: pa.Array) -> list[float | None]:
        return list(map(self.get, distinct.to_pylist(), label_names(distinct)))

    def __str__(self) -> str:
        return some(map(quote, self._exact), most=12)


def _spelling(text: str) -> str:
    """A file holds as text the 1.0 or the True that a label has as a number."""
    text = folded(text).removesuffix(".0")
    return f"{TRUTHS[text]:.0f}" if text in ("true", "false") else text


def example(values: list[str]) -> str:
    """A `labels=` for the user to fill in."""
    scores = (result_of(folded(value)) for value in values)
    entries = (
        f"{quote(value)}: {'...' if score is None else f'{score:g}'}"
        for value, score in zip(values, scores, strict=True)
    )
    return f"labels={{{some(entries, most=6)}}}"
