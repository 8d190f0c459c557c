"""What people call the entities: ids are shown by name, and names are looked up as ids."""

import unicodedata
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

import eloforge as ef
from eloforge import Ratings
from eloforge.errors import some, suggest

STRANGERS_NAMED = 5


def display_names(
    args: Namespace, matches: ef.Matches, ratings: Ratings | None = None
) -> dict[Any, str]:
    """Those that the ratings were saved with, and those of the dataset."""
    saved = {} if ratings is None else dict(ratings.names)
    return saved | (ef.datasets.player_names(matches) if args.dataset else {})


def renamed(column: pa.ChunkedArray, new: Mapping[Any, Any]) -> pa.Array:
    """A column of ids, or of teams of them, with each replaced. One not in `new` becomes text."""

    def replaced(entity: Any) -> Any:
        if isinstance(entity, list):
            return list(map(replaced, entity))
        return None if entity is None else new.get(entity, str(entity))

    return pa.array(map(replaced, column.to_pylist()))


def by_name(table: pa.Table, names: Mapping[Any, str]) -> pa.Table:
    """The table with names for ids. A leaderboard keeps the ids too, as two may share a name."""
    if not names:
        return table
    if "entity" in table.column_names:
        table = table.append_column("id", table["entity"])
    for at, column in enumerate(table.column_names):
        if column in ("entity", "a", "b"):
            table = table.set_column(at, column, renamed(table[column], names))
    return table


class Directory:
    """Finds an id by its name or by itself: as spelt or, failing that, in any case and spacing."""

    def __init__(self, ids: Iterable[Any], names: Mapping[Any, str]) -> None:
        self.names = {entity: names.get(entity, str(entity)) for entity in ids}
        self._exact = self._index(str)
        self._loose: dict[str, list[Any]] | None = None

    def find(self, name: str) -> Any:
        """The id, or `None` for a stranger."""
        found = self._exact.get(name)
        if found is None:
            self._loose = self._loose or self._index(_folded)
            found = self._loose.get(_folded(name), [None])
        if len(found) > 1:
            raise ef.InputError(f"{name!r} could be any of {some(map(repr, found))}: give one")
        return found[0]

    def require(self, name: str) -> Any:
        if (entity := self.find(name)) is None:
            raise ef.InputError(self.not_rated(name))
        return entity

    def not_rated(self, name: str) -> str:
        # "Nadal" is far from "Rafael Nadal" by edit distance, and is what people type.
        part = _folded(name)
        holders = [each for each in self.names.values() if part and part in _folded(each)]
        if holders:
            return f"{name!r} is not rated. Did you mean {' or '.join(map(repr, holders[:3]))}?"
        return f"{name!r} is not rated. {suggest(name, self.names.values())}"

    def _index(self, key: Any) -> dict[str, list[Any]]:
        index = defaultdict(list)
        for entity, name in self.names.items():
            for spelling in {key(name), key(str(entity))}:
                index[spelling].append(entity)
        return index


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())
