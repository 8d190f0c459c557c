"""Names and labels that are spelt two ways, and so would pass for two."""

import warnings
from difflib import get_close_matches

import numpy as np
import pyarrow as pa

from eloforge import _core
from eloforge.arrays import Bools
from eloforge.data.batch import Batch
from eloforge.data.matches import Matches
from eloforge.data.selection import label_codes_of, label_names_of
from eloforge.data.source import quote
from eloforge.engine import driver
from eloforge.engine.program import Program
from eloforge.errors import InputError, some

# Each costs a comparison with every label in its column.
MOST_LOOKED_UP = 10
MOST_COMPARED = 1_000


def check_spelling(
    program: Program, matches: Matches, batch: Batch, engine: driver.Engine | None = None
) -> None:
    """A new name or context that differs from a known one only in case, spaces or punctuation is
    refused if it is only forecast. If it has a result it may be real, so that is a warning."""
    sides = matches.ordered.sides
    pairs = sides.look_alikes() if engine is None else driver.misspelt_ids(engine, matches)
    if pairs:
        _report(pairs, "", _only_forecast(matches, batch), "give it to aliases=")
    for column in dict.fromkeys([*program.contexts, *program.named]):
        if column not in matches.data:
            continue
        names = label_names_of(matches, column)
        known = sorted(program.named.get(column, ()))
        pairs = [] if engine is None else driver.misspelt_labels(engine, names)
        texts = list(dict.fromkeys([*known, *names]))
        pairs += [
            [texts[new], texts[old]] for new, old in _core.look_alikes(texts) if new >= len(known)
        ]
        if pairs and engine is not None:
            rated = set(driver.known_labels(engine).to_pylist())
            pairs = [pair for pair in pairs if pair[0] not in rated]
        if pairs:
            codes, played = label_codes_of(matches, column), _played(batch)
            only = set(names) - {
                names[code] for code in np.unique(codes[: batch.rows][played]) if code >= 0
            }
            _report(pairs, f" in column {quote(column)}", only, "spell it one way")


def warn_of_look_alikes(matches: Matches) -> None:
    """For matches that are rated without a replay."""
    if pairs := matches.ordered.sides.look_alikes():
        _report(pairs, "", set(), "give it to aliases=")


def _played(batch: Batch) -> Bools:
    score = np.full(batch.rows, np.nan) if batch.score is None else batch.score[: batch.rows]
    return ~np.isnan(score)


def _only_forecast(matches: Matches, batch: Batch) -> set[str]:
    """The names that are in the batch, but in no row with a result."""
    if (played := _played(batch)).all():
        return set()
    table = matches.table().select(["a", "b"])
    rows = matches.ordered.in_playing_order(np.arange(len(matches)))[: batch.rows]

    def names(kept: Bools) -> set[str]:
        sides = (side.combine_chunks() for side in table.take(rows[kept]).columns)
        flat = (side.flatten() if pa.types.is_large_list(side.type) else side for side in sides)
        return {name for side in flat for name in side.unique().to_pylist()}

    return names(~played) - names(played)


def _report(pairs: list[list[str]], where: str, only_forecast: set[str], advice: str) -> None:
    for pair in pairs:
        for new, known in pair, pair[::-1]:
            if new in only_forecast and (known not in only_forecast or new == pair[0]):
                raise InputError(
                    f"{quote(new)}{where} has never been rated. Did you mean {quote(known)}?"
                )
    listed = some(dict.fromkeys(f"{quote(new)} and {quote(known)}" for new, known in pairs))
    warnings.warn(
        f"these differ only in case, spaces or punctuation{where}, and are rated apart: {listed}. "
        f"If a name is spelt two ways, {advice}.",
        stacklevel=2,
    )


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
