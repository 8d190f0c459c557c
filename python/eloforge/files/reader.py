"""The two ways to read files: whole, or a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast

from eloforge import limits
from eloforge.errors import suggest
from eloforge.files.options import COLUMN_ROLES, Layout, Roles, columns_of
from eloforge.files.paths import Paths, expand

if TYPE_CHECKING:
    from eloforge.data.matches import Matches
    from eloforge.files.source import FileSource


def read(
    paths: Paths,
    *,
    columns: Sequence[str] = (),
    neutral: str | None = None,
    day_first: bool | None = None,
    date_format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **roles: Unpack[Roles],
) -> "Matches":
    """Matches from CSV, TSV, Parquet, Arrow IPC, JSON Lines or Excel files.

        read("results.csv", a="home", b="away", points=("home_goals", "away_goals"), time="date")

    Args:
        paths: A path, a glob or a folder, or several of them.
        columns: Other columns to read now. The rest are read on first use, which for a large
            file is an error if it has changed since.
        neutral: A column that is true on neutral ground. It gives the column `home`, which the
            presets read: 0 there, and otherwise 1.
        day_first: Whether 01/02/2024 is in February, where no other date in its column tells.
        date_format: A strftime pattern for the `time` column, such as "%y%m%d".
        decimal: The decimal mark, where no other number in the column tells what 1,234 is.
        separator: The character between fields, if not a comma, semicolon, tab or bar.
        encoding: The text encoding, if not UTF-8, UTF-16 or Windows-1252.
        sheet: The worksheet, where several have the columns.
        **roles: As for `Matches`: a, b, winner, loser, score, points, labels, weight, time,
            order, period and newest_first.
    """
    from eloforge.data.matches import Matches
    from eloforge.data.results import finite

    layout = Layout(
        day_first=day_first,
        date_format=date_format,
        decimal=decimal,
        separator=separator,
        encoding=encoding,
        sheet=sheet,
    )
    wanted = columns_of({"columns": columns, "neutral": neutral}, "columns", "neutral")
    matches = Matches(read_source(paths, roles, columns=wanted, layout=layout), **roles)
    if neutral is not None:
        add_column(matches, "home", finite(matches.column("neutral", neutral)) == 0)
    return matches


def add_column(matches: "Matches", name: str, values: Any) -> None:
    """For matches from files. Their roles have been read, so a side may be called "home" too."""
    import polars as pl

    source = cast("FileSource", matches.data)
    name = source.resolve(name) if name in source else name
    source.add(pl.DataFrame({name: values}))
    matches.ordered.result_columns.discard(name)


def read_source(
    paths: Paths,
    roles: Roles,
    *,
    columns: Sequence[str] = (),
    optional: Sequence[str] = (),
    layout: Layout | None = None,
) -> "FileSource":
    """All the rows of some files, each of which must have `columns` and those of `roles`.

    Any `optional` columns that they have are read in the same pass.
    """
    limits.check_room_for_polars()
    from eloforge.files.formats import open_sheet
    from eloforge.files.source import FileSource

    wanted, layout = wanted_columns(roles, columns), layout or Layout()
    sheets = [open_sheet(path, wanted, layout) for path in expand(paths)]
    source = FileSource(sheets, [*wanted, *optional], roles, layout)
    source.check_names()
    return source


def read_batches(
    paths: Paths,
    roles: Roles,
    *,
    columns: Sequence[str] = (),
    rows: int = 1 << 18,
    layout: Layout | None = None,
) -> Iterator["FileSource"]:
    """The rows of `read_source`, about `rows` at a time, in memory that does not grow.

    A batch is only sure to have `columns` and those of `roles`. It is never empty and never spans
    two files. Excel and JSON Lines files are each loaded whole. Names that look alike are only
    sought in the first batch.
    """
    limits.check_room_for_polars()
    from eloforge.files.cells import AmbiguousError, Habits
    from eloforge.files.formats import open_sheet
    from eloforge.files.source import FileSource

    if rows < 1:
        raise ValueError(f"rows must be at least 1, got {rows}")
    wanted, layout, files = wanted_columns(roles, columns), layout or Layout(), expand(paths)
    habits: dict[str, Habits] = {}

    def batches() -> Iterator[FileSource]:
        for path in files:
            for part in open_sheet(path, wanted, layout).split(wanted, rows):
                if len(batch := FileSource([part], wanted, roles, layout, habits)):
                    yield batch

    def look_ahead(name: str) -> None:
        # A busy log can spend many batches on 01/02/2024 before it reaches a 13th.
        for batch in batches():
            with suppress(AmbiguousError):
                batch.series(name)
            if habits[name].readings:
                return

    for index, batch in enumerate(batches()):
        if index == 0:
            batch.check_names()
        for name in map(batch.resolve, wanted):
            try:
                batch.series(name)
            except AmbiguousError:
                look_ahead(name)
                batch.series(name)
        yield batch


def wanted_columns(roles: Roles, columns: Sequence[str]) -> list[str]:
    for role in roles:
        if role not in Roles.__annotations__:
            known = [*Roles.__annotations__, *Layout.__annotations__, "columns"]
            raise TypeError(f"unknown option {role!r}. {suggest(role, known)}")
    wanted = columns_of({**roles, "columns": columns}, *COLUMN_ROLES, "columns")
    if not wanted:
        raise TypeError("name the columns of the sides: a= and b=, or winner= and loser=")
    return wanted
