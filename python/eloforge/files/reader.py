"""The options for files, and the two ways to read them: whole, or a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal, Unpack

from eloforge.data import arrow, notation, results
from eloforge.data.column import Column
from eloforge.data.matches import Matches
from eloforge.data.roles import SIDES, Roles, columns_of, wanted_columns
from eloforge.data.source import quote
from eloforge.errors import InputError, suggest
from eloforge.files import formats, repeats, sql
from eloforge.files.paths import File, Paths, expand
from eloforge.files.sheet import Sheet, found_in, in_parallel, spelling
from eloforge.files.source import FileSource

NOTATION = "day_first", "date_format", "decimal"
# Presets read `home` as a number, and many files have a side of that name.
_OWN_HOME = "home (in the file)"


class Options(Roles, total=False):
    derive: Mapping[str, str] | None
    keep: str | None
    neutral: str | None
    day_first: bool | None
    date_format: str | None
    decimal: Literal[".", ","] | None
    separator: str | None
    encoding: str | None
    sheet: str | None


def read(paths: Paths, *, columns: Sequence[str] = (), **options: Unpack[Options]) -> Matches:
    """Matches from CSV, JSON, PGN, Parquet, Arrow or Excel files, compressed or not.

    Args:
        paths: A path, a glob or a folder, or several of them.
        columns: Other columns to read now. The rest are read on first use.
        **options: Those of `Matches`, in which each role names columns. Also `derive`, new columns
            from SQL; `keep`, SQL that chooses rows; `neutral`, a column that is true on neutral
            ground; and `separator`, `encoding` and `sheet`, where a file leaves them in doubt.
    """
    files = Files(paths, options, columns)
    return Matches(files.whole(), **files.roles)


def split(options: Mapping[str, Any]) -> tuple[dict[str, Any], notation.Notation]:
    """Checks the options, and gives those of `Matches`."""
    for name in options.keys() - Options.__annotations__:
        raise TypeError(f"unknown option {name!r}. {suggest(name, Options.__annotations__)}")
    if (separator := options.get("separator")) is not None and len(separator.encode()) != 1:
        raise ValueError(f"separator must be one ASCII character, got {separator!r}")
    if not isinstance(derive := options.get("derive") or {}, Mapping):
        raise TypeError(f'derive must be a dict such as {{"home": "1"}}, got {derive!r}')
    roles = {name: given for name, given in options.items() if name in Roles.__annotations__}
    return roles, notation.Notation(**{name: options[name] for name in NOTATION if name in options})


class Files:
    """Some files, opened. Each must have `columns`. `roles` are for `Matches`."""

    def __init__(self, paths: Paths, options: Options, columns: Any = (), *, hold: bool = True):
        self.roles, self._notation = split(options)
        self._neutral = options.get("neutral")
        self._steps = sql.steps(options.get("derive") or {}, options.get("keep"))
        reads = [name for step in self._steps for name in step.columns]
        added = [step.name for step in self._steps] + ["home"] * bool(self._neutral)
        others = columns_of({"columns": columns, "neutral": self._neutral}, "columns", "neutral")
        needed = [name for name in wanted_columns(self.roles)[0] + others if name not in added]
        sought = [x for x in dict.fromkeys(needed + reads) if x != "file"]
        stored = (File(path, options.get("encoding"), hold=hold) for path in expand(paths))
        files = (each for file in stored for each in file.tables(options.get("sheet")))
        self._sheets = [formats.open_sheet(each, sought, options) for each in files]
        self._names: list[str] = []
        for names in dict.fromkeys((*each.header, *each.file.partitions) for each in self._sheets):
            self._names += [name for name in names if not spelling(name, self._names)]
        self._names += ["file"] * ("file" in reads and not spelling("file", self._names))
        if not columns_of(self.roles, *SIDES):
            first, *rest = (sheet.roles for sheet in self._sheets)
            self.roles = dict(set(first).intersection(*rest)) | self.roles
        required, optional = wanted_columns(self.roles)
        if not required:
            advice = suggest("", self._names)
            raise InputError(f"name the sides with a= and b=, or winner= and loser=. {advice}")
        for sheet in self._sheets:
            # With none of the columns, all its rows would pass for blank.
            is_read = needed or sheet.roles or found_in(sheet.header, sought)
            self._check(sheet, needed if is_read else sought)
            if sheet.semicolons:
                self._notation.usual_decimal = ","
        self._wanted = [*required, *optional, *others]
        found = filter(None, (spelling(name, self._names) for name in self._wanted + reads))
        self._loaded = [*dict.fromkeys(found)] or self._names[:1]
        mended = any(step.name == "home" and spelling("home", step.columns) for step in self._steps)
        for role in (*SIDES, "points") if "home" in added and not mended else ():
            if "home" in (given := columns_of(self.roles, role)) and spelling("home", self._names):
                given[given.index("home")] = _OWN_HOME
                self.roles[role] = given if len(given) > 1 else given[0]
                self._steps.sort(key=lambda step: step.name == "home")

    def whole(self, optional: Sequence[str] = ()) -> FileSource:
        """All the rows. Any `optional` columns that the files have are read in the same pass."""
        source = self._source(self._sheets, self._names, optional)
        if len(self._sheets) > 1:
            repeats.Repeats(self.roles).settle(source, source.sheet_of_rows())
        return source

    def batches(self, rows: int) -> Iterator[FileSource]:
        """The same rows, with only the columns asked for. No batch is empty or spans two files."""

        def makers() -> Iterator[tuple[int, partial[FileSource]]]:
            for at, sheet in enumerate(self._sheets):
                for part in sheet.columns(self._loaded, rows):
                    held = sheet._replace(header=self._loaded, read=part.read)
                    yield at, partial(self._source, [held], self._loaded, ())

        recent = repeats.Repeats(self.roles)
        for at, make in makers():
            try:
                batch = make()
            except notation.AmbiguousError:
                # A busy log can spend many batches on 01/02/2024 before it reaches a 13th.
                for _, make_other in makers():
                    with suppress(notation.AmbiguousError):
                        make_other()
                    if all(x.needed or not x.ambiguous for x in self._notation.evidence.values()):
                        break
                batch = make()
            if len(self._sheets) > 1:
                recent.settle(batch, at)
            if len(batch):
                yield batch

    def _check(self, sheet: Sheet, needed: list[str]) -> None:
        for name in needed:
            if not spelling(name, [*sheet.header, *sheet.file.partitions]):
                advice = suggest(name, sheet.header)
                fuller = next((x for x in self._sheets if spelling(name, x.header)), sheet)
                if own := [x for x in sheet.header if not spelling(x, fuller.header)]:
                    guess = (get_close_matches(name, own, 1, 0.5) or own)[0]
                    both = {name: f"coalesce({quote(name)}, {quote(guess)})"}
                    advice += f" If it is {quote(guess)} in this file, pass derive={both}."
                    if fuller.file.path == sheet.file.path:
                        advice += f" To read one file, pass sheet={quote(fuller.file.member)}."
                advice += " If that is several, pass separator=." * (len(sheet.header) == 1)
                raise InputError(f"{sheet.file.name}: no column {quote(name)}. {advice}")

    def _source(self, sheets: list[Sheet], names: list[str], more: Sequence[str]) -> FileSource:
        source = FileSource(sheets, names, self.roles, self._notation)
        source.load([*self._loaded, *(name for name in more if name in source)])
        source.drop_filler()
        if _OWN_HOME in wanted_columns(self.roles)[0]:
            source.add(_OWN_HOME, source.raw("home"))
        for step in self._steps:
            step.apply(source, self.roles)
        if self._neutral:
            neutral = results.finite(Column.of(source, "neutral", self._neutral))
            source.add("home", arrow.as_arrow(neutral == 0))
        wanted = dict.fromkeys(source.resolve(x) for x in [*self._wanted, *more] if x in source)
        list(in_parallel(source.labels, wanted))
        return source
