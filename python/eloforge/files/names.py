"""Names of entities, and labels of results."""

import warnings
from collections.abc import Iterable, Sequence

import polars as pl

from eloforge.data.source import quote
from eloforge.errors import some
from eloforge.files.cells import Cells
from eloforge.files.sheet import spellings


def parse_labels(cells: Cells, labels: Iterable[object]) -> pl.Series:
    """Each cell as the label that it spells. Unknown ones stay, for `Matches` to report."""
    known = [str(label) for label in labels]

    def label(text: str | None, value: str | None) -> str | None:
        if len(found := spellings(text or "", known)) == 1:
            return known[found[0]]
        return None if value is None else text

    return cells.spread(pl.Series(map(label, cells.tidy, cells.values), dtype=pl.String))


def warn_of_lookalikes(sides: Sequence[Cells]) -> None:
    """Names that differ only in case or spacing may be one entity. Only the user knows."""
    names = pl.concat(side.tidy.alias("name") for side in sides).drop_nulls().unique()
    folded = names.str.to_lowercase().str.replace_all(" ", "", literal=True)
    if folded.n_unique() == len(names):
        return
    alike = pl.DataFrame([names, folded.alias("folded")]).filter(folded.is_duplicated())
    groups = alike.sort("name").group_by("folded", maintain_order=True).agg("name")["name"]
    shown = some(" and ".join(map(quote, group)) for group in groups.to_list())
    warnings.warn(
        f"names that differ only in case or spacing are rated apart: {shown}. "
        "If they are the same, spell them one way.",
        stacklevel=2,
    )
