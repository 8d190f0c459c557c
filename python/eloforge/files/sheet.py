"""A header and the raw rows below it, whatever the format."""

import lzma
import unicodedata
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import polars as pl
import pyarrow as pa

from eloforge.data.source import quote
from eloforge.errors import InputError, suggest
from eloforge.files.paths import File

Place = TypeVar("Place")

Hint = type[pl.Float64 | pl.Date]
"""The type that a column is bound for. A sheet may convert it, if its text leaves no doubt."""
Hints = Mapping[int, Hint]

HEADER_ROWS = 100
"""How far down a header may be."""

_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    pa.ArrowException,
    OSError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
)


@dataclass(frozen=True)
class Sheet(ABC):
    file: File
    header: list[str]

    @abstractmethod
    def read(self, positions: Sequence[int], hints: Hints) -> pl.DataFrame:
        """Some columns, in the order asked. Blank rows are kept, so that rows can be located."""

    @abstractmethod
    def split(self, wanted: Sequence[str], rows: int) -> Iterator["Sheet"]:
        """Consecutive parts of about `rows` rows, with at least the wanted columns."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """Where the user will find a row."""

    @property
    def favours_decimal_comma(self) -> bool:
        return False

    def position(self, name: str) -> int | None:
        found = spellings(name, self.header)
        if len(found) > 1:
            raise InputError(f"{self.file.name}: two columns are called {quote(name)}: rename one")
        return found[0] if found else None

    def require(self, name: str) -> int:
        if (position := self.position(name)) is None:
            near = suggest(name, filter(None, self.header))
            raise InputError(f"{self.file.name}: no column {quote(name)}. {near}")
        return position


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """What is left of a header or label when case, spaces and underscores do not count."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def spellings(name: str, among: Sequence[str]) -> list[int]:
    """The positions of a name: as it is written, or failing that, as it folds."""
    exact = [index for index, each in enumerate(among) if each == name]
    return exact or [index for index, each in enumerate(among) if each and fold(each) == fold(name)]


def find_header(
    rows: Iterable[tuple[Place, Sequence[str]]], wanted: Sequence[str], file: File
) -> tuple[Place, list[str]]:
    """The first row with every wanted column, or the likeliest one, for its near matches."""
    names = set(map(fold, wanted))
    candidates = []
    for place, cells in rows:
        header = [cell.strip() for cell in cells]
        found = len(names.intersection(map(fold, header)))
        if found == len(names):
            return place, header
        if any(header):
            candidates.append(((found, sum(cell[:1].isalpha() for cell in header)), place, header))
    if not candidates:
        raise InputError(f"{file.name} is empty")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


@contextmanager
def reading(file: File, *also: type[Exception]) -> Iterator[None]:
    """Names the file in a library's complaint, and refuses what was read from a changed one."""
    file.check_unchanged()
    try:
        yield
    except _DAMAGE + also as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{file.name} cannot be read: {quote(cause)}") from error
    file.check_unchanged()
