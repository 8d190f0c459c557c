"""Signs that rows are not what they were read as. One screening sees all of a stream's batches."""

import inspect
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.arrays import Bools, Rows
from eloforge.data.names import JoinedNames
from eloforge.data.ordered import OrderedRows
from eloforge.data.repeats import Facts, Mirrors, misspelt_mirrors
from eloforge.data.sides import team_keys
from eloforge.data.source import Source, quote
from eloforge.errors import InputError

ROWS_NAMED = 10
# Repeats are sought in this many rows at the start and in the middle, or in more of a long table.
SAMPLE_ROWS = 2048
_PACKAGE = str(Path(__file__).parents[1])


class Screening:
    def __init__(self, *, streamed: bool = False) -> None:
        self.streamed = streamed
        self.joined_names = JoinedNames()
        self._self_matches, self._named = 0, list[str]()
        self._warnings: dict[str, str] = {}
        # Samples that are too short to judge alone, each with how to name one of its rows.
        self._samples: list[tuple[Facts, Callable[[int], str]]] = []
        self._sampled = 0
        self._columns: list[str] = []
        self._drops = False

    def add_self_matches(self, source: Source, rows: Rows) -> None:
        self._self_matches += len(rows)
        self._named += map(source.locate, rows[: ROWS_NAMED - len(self._named)].tolist())

    def add_rows(self, source: Source, rows: OrderedRows, count: Rows | None) -> None:
        """Refuses rows that list their matches from both sides."""
        size, at = len(rows.score), None
        # With no time or points, a judge who gives one verdict in both orders looks the same.
        telling = rows.time is not None or rows.points is not None

        def locate(row: int) -> str:
            return source.locate(rows.input_row(row))

        suspect = rows.time is None and not self.streamed and _is_balanced(rows)
        if telling:
            if size > 2 * (sample := max(SAMPLE_ROWS, size >> 9)):
                at = np.concatenate([np.arange(sample), size // 2 + np.arange(sample)])
            facts, self._columns = Facts.of(rows, count, at), source.names
            if self.streamed:
                self._samples.append((facts, lambda row: locate(row if at is None else at[row])))
                self._sampled += len(facts.a)
                return self.judge_samples() if self._sampled >= SAMPLE_ROWS else None
            suspect |= self._looks_mirrored(facts)
        if suspect and (mirrors := Mirrors.of(Facts.of(rows, count))).many:
            if telling:
                raise InputError(_both_sides(mirrors, locate))
            if mirrors.share == 1 and mirrors.mirrored >= 10:
                self._warnings["mirrors"] = _both_sides(mirrors, locate)

    def judge_samples(self) -> None:
        samples, self._samples, self._sampled = self._samples, [], 0
        if not samples:
            return
        columns = zip(*(facts for facts, _ in samples), strict=True)
        facts = Facts._make(None if each[0] is None else np.concatenate(each) for each in columns)

        def locate(row: int) -> str:
            for part, name in samples:
                if row < len(part.a):
                    return name(row)
                row -= len(part.a)
            raise IndexError("no such row")

        if self._looks_mirrored(facts):
            raise InputError(_both_sides(Mirrors.of(facts), locate))

    def _looks_mirrored(self, facts: Facts) -> bool:
        """It notes rows that repeat the one above, too."""
        when = facts.time
        if when is None:
            assert facts.points_a is not None
            assert facts.points_b is not None
            when = (facts.points_a + facts.points_b) * np.pi
        # Most tables have few rows with the same sides and time, which a hash shows far sooner.
        meetings = (facts.a + 40_503) * (facts.b + 40_503) + when
        meetings.sort()
        if len(meetings) < 6 or 20 * np.count_nonzero(meetings[1:] == meetings[:-1]) < len(when):
            return False
        same = np.logical_and.reduce([each[1:] == each[:-1] for each in facts if each is not None])
        if len(when) >= 8 and 2 * same.sum() >= len(when) and not same.all():
            named = (str(name) for name in self._columns)
            ids = [name for name in named if name.lower().strip("_ id") in ("", "match", "game")]
            self._warnings["copies"] = (
                "most rows repeat the one above, and each is rated as a match. If a match has "
                f"several rows, pass match={quote(ids[0]) if ids else ' with the column of its id'}"
                '. If they are all real, pass repeats="keep".'
            )
        return Mirrors.of(facts).many

    def without_mirrors(
        self, source: Source, facts: Facts, side: Callable[[int], pa.Array]
    ) -> Bools:
        """The rows that `repeats="drop"` keeps. `facts` and each `side` are in input order."""
        mirrors, kept = Mirrors.of(facts), np.ones(len(facts.a), np.bool_)
        if not len(mirrors.later):
            return kept
        self._drops |= mirrors.beyond_chance and (mirrors.share >= 0.1 or mirrors.many)
        if not self._drops:
            if mirrors.share >= 0.01:
                self._warnings["mirrors"] = (
                    f"{source.locate(int(mirrors.later[0]))} mirrors "
                    f"{source.locate(int(mirrors.earlier[0]))}, but too few rows do, so they are "
                    "taken for real return matches, and kept. To join rows, pass match=."
                )
            return kept
        kept[mirrors.later] = False
        for row, other in misspelt_mirrors(facts, mirrors):
            one, another = quote(side(1)[row].as_py()), quote(side(0)[other].as_py())
            self._warnings["spellings"] = (
                f"{source.locate(row)} and {source.locate(other)} are rated as two matches. If "
                f"{one} is {another}, pass aliases={{{one}: {another}}}, and likewise for others."
            )
            break
        return kept

    def warn(self) -> None:
        messages: list[Any] = [*self._warnings.values(), self.joined_names.warning()]
        if self._self_matches:
            rest = self._self_matches - len(self._named)
            rows = ", ".join(self._named) + (f" and {rest:,} more" if rest else "")
            messages.append(f"the same entity is on both sides, so these count as fixtures: {rows}")
        for message in filter(None, messages):
            warnings.warn(message, stacklevel=_callers_level())


def _is_balanced(rows: OrderedRows) -> bool:
    """Whether both sides' totals are equal, as they are if every row has a mirror. Without times,
    that may stand too far away for a sample."""
    if rows.points is not None:
        equal = rows.points[0].sum() == rows.points[1].sum()
    else:
        equal = len(rows.score) <= 1 << 20 and 2 * rows.score.sum() == len(rows.score)
    if not equal or not len(rows.score):
        return False
    a, b = team_keys(rows.sides)
    return bool(np.isclose(a @ rows.score, b @ (1 - rows.score), rtol=1e-9))


def _both_sides(mirrors: Mirrors, locate: Callable[[int], str]) -> str:
    first = int(mirrors.later.argmin())
    row, other = locate(int(mirrors.later[first])), locate(int(mirrors.earlier[first]))
    spellings = "" if mirrors.share > 0.9 else " If names are spelt two ways, pass aliases= too."
    return (
        f"{row} is {other} from the other side, and {mirrors.share:.0%} of the rows pair up like "
        'that, so their matches would count twice. Pass repeats="drop" to rate each once, or '
        f'repeats="keep" if every row is a match of its own.{spellings}'
    )


def _callers_level() -> int:
    """The `stacklevel` of the user's own line, whichever way in they took."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    return level
