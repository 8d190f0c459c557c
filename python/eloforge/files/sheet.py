"""A header and the raw rows below it, whatever the format."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eloforge.data.arrow import as_arrow
from eloforge.data.source import quote
from eloforge.errors import InputError, some, suggest
from eloforge.files.cells import texts
from eloforge.files.paths import File

HEADER_ROWS = 100  # How far down a header may be.


class Part(NamedTuple):
    """Consecutive rows, and where the user will find each: a unit such as "line", and a number."""

    table: pa.Table
    unit: str
    numbers: Sequence[int]

    def read(self, names: list[str], rows: int) -> Iterator["Part"]:
        for at in range(0, len(self.table), rows):
            yield Part(self.table.select(names)[at:][:rows], self.unit, self.numbers[at:][:rows])


class Sheet(NamedTuple):
    file: File
    header: list[str]
    read: Callable[[list[str], int], Iterator[Part]]  # Some columns, about so many rows at a time.
    roles: tuple[tuple[str, str], ...] = ()  # Those that the format settles.
    semicolons: bool = False  # Between the cells, as is usual with decimal commas.

    def columns(self, names: list[str], rows: int) -> Iterator[Part]:
        """`read`, by any spelling. A column that the sheet lacks is from its path, or is null."""
        own = {name: spelling(name, self.header) for name in names}
        given = self.file.partitions | {"file": Path(self.file.name).name}
        lacking = {x: texts([given[x]]) if x in given else pa.nulls(1) for x in own if not own[x]}
        for part in self.read([*{*filter(None, own.values())}] or self.header[:1], rows):
            first = as_arrow(np.zeros(len(part.table), np.int8))
            columns = [part.table[own[x]] if own[x] else lacking[x].take(first) for x in names]
            yield part._replace(table=pa.table(columns, names))


def numbered(tables: Iterable[pa.Table], unit: str, first: int = 1) -> Iterator[Part]:
    for table in tables:
        yield Part(table, unit, range(first, first := first + len(table)))


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map` on threads. Unlike an executor's, it takes only a few items ahead."""
    with ThreadPoolExecutor(threads := min(pa.cpu_count(), 8)) as pool:
        running = []
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.pop(0).result()
        yield from (each.result() for each in running)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """What is left of a header when case, spaces and underscores do not count."""
    return re.sub(r"[\s_\ufeff]", "", unicodedata.normalize("NFKC", text).casefold())


def spelling(name: str, among: Sequence[str]) -> str | None:
    """The name as it is written, or failing that, the only one that folds like it."""
    found = [name] if name in among else [each for each in among if fold(each) == fold(name)]
    return found[0] if len(found) == 1 else None


def found_in(header: Sequence[str], wanted: Sequence[str]) -> int:
    return sum(spelling(name, header) is not None for name in wanted)


def distinct_names(cells: Iterable[str]) -> list[str]:
    """As pandas names them: a second G is G.1, and a blank seventh is Unnamed: 6."""
    names: dict[str, int] = {}
    for index, cell in enumerate(cells):
        name = first = cell.lstrip("\ufeff").strip() or f"Unnamed: {index}"
        while name in names:
            names[first] += 1
            name = f"{first}.{names[first]}"
        names[name] = 0
    return list(names)


def find_header(rows: Iterable[Any], wanted: list[str], file: File) -> tuple[Any, list[str]]:
    """The place and names of the first row with every wanted column, or else the likeliest."""
    candidates = []
    for place, cells in (row for row in rows if any(map(str.strip, row[1]))):
        if (found := found_in(header := distinct_names(cells), wanted)) == len(wanted) > 0:
            return place, header
        candidates.append(((found, sum(x.strip()[:1].isalpha() for x in cells)), place, header))
    if not candidates:
        raise InputError(f"{file.name} is empty")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def choose(file: File, sheets: dict[str, Sheet], wanted: Sequence[str], name: str | None) -> Sheet:
    """Of a file's tables, the one of that name, or else the only one with the wanted columns."""
    if not sheets:
        raise InputError(f"{file.name} is empty")
    if name is not None and name not in sheets:
        raise InputError(f"{file.name}: no sheet {quote(name)}. {suggest(name, sheets)}")
    found = {title: found_in(sheet.header, wanted) for title, sheet in sheets.items()}
    best = [title for title in found if found[title] == max(found.values())]
    if name is None and len(best) > 1 and found[best[0]] > 1:
        titles = some(map(quote, best))
        raise InputError(f"{file.name}: sheets {titles} have these columns. Choose with sheet=.")
    return sheets[max(best, key=lambda x: len(sheets[x].header)) if name is None else name]
