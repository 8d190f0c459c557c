"""Ids as people write them: "Ann/Bo" for a team, and two spellings of one club."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from eloforge.data.column import label_name
from eloforge.data.source import quote
from eloforge.errors import InputError

_SEPARATORS = "/&+"
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
_NAMES_LOOKED_AT = 10_000


@dataclass(frozen=True)
class Naming:
    """What `team_separator` and `aliases` make of a cell. Integer ids pass through it as text."""

    separator: str | None
    aliases: Mapping[str, str]

    @classmethod
    def of(cls, separator: Any, aliases: Any) -> Self:
        if separator is not None and not (isinstance(separator, str) and separator):
            raise InputError(f'team_separator is {separator!r}, expected text such as "/"')
        if aliases is None:
            return cls(separator, {})
        if not isinstance(aliases, Mapping):
            raise InputError('aliases= maps a spelling to an id, as in {"Ashby Utd": "Ashby"}')
        pairs = ((_id_name(alias), _id_name(name)) for alias, name in aliases.items())
        given = {alias: name for alias, name in pairs if alias != name}
        return cls(separator, {alias: _followed(given, alias) for alias in given})

    def __bool__(self) -> bool:
        return bool(self.separator or self.aliases)

    def members(self, cell: str) -> list[str]:
        cell = self.aliases.get(cell, cell)
        if self.separator is None:
            return [cell]
        names = filter(None, map(str.strip, cell.split(self.separator)))
        return [self.aliases.get(name, name) for name in names] or [cell]


def _id_name(given: Any) -> str:
    name = label_name(given) if isinstance(given, str) or hasattr(given, "__float__") else None
    if name is None:
        raise InputError(f"aliases: got {quote(given)}, expected an id: an integer or a string")
    return name


def _followed(aliases: Mapping[str, str], name: str) -> str:
    """A club may have been renamed twice."""
    seen = set()
    while name in aliases:
        if name in seen:
            raise InputError(f"aliases: {quote(name)} leads back to itself")
        seen.add(name)
        name = aliases[name]
    return name


def text_of(ids: pa.Array) -> bytes:
    """All the engine's text ids end to end, in which a character is found far sooner."""
    return b"" if pa.types.is_integer(ids.type) or not len(ids) else ids.buffers()[2].to_pybytes()


def whole_float_aliases(ids: pa.Array) -> dict[str, str]:
    """Beside "1", the id "1.0" is the same integer, from a column that had a null in it."""
    names = set(ids.to_pylist())
    found = filter(None, map(_WHOLE_FLOAT.fullmatch, names))
    return {each[0]: each[1] for each in found if each[1] in names}


class JoinedNames:
    """Looks among the first ids for one such as "Ann/Bo", which joins others."""

    def __init__(self) -> None:
        self._ids: list[pa.Array] = []
        self._room, self._separators = _NAMES_LOOKED_AT, set[str]()

    def add(self, ids: pa.Array, text: bytes) -> None:
        if text and self._room > 0:
            self._ids.append(ids if len(ids) <= self._room else ids[: self._room])
            self._room -= len(ids)
            self._separators.update(each for each in _SEPARATORS if ord(each) in text)

    def warning(self) -> str | None:
        for separator in sorted(self._separators):
            naming = Naming(separator, {})
            teams = {name: naming.members(name) for ids in self._ids for name in ids.to_pylist()}
            seen = Counter(member for team in teams.values() for member in set(team))
            joined = {name: team for name, team in teams.items() if len(team) > 1}
            # In "maker/model", no name stands alone, or both first and last.
            firsts, lasts = ({team[end] for team in joined.values()} for end in (0, -1))
            players = (firsts & lasts) | teams.keys()
            for name, team in joined.items():
                if all(seen[member] > 1 for member in team) and not players.isdisjoint(team):
                    return (
                        f"{quote(name)} is rated as one entity, but it joins names that are known "
                        f'from other rows. If it is a team, pass team_separator="{separator}".'
                    )
        return None
