"""The SQL of `derive=` and `keep=`. DuckDB runs it, and it sees one row of the table at a time."""

import json
import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from eloforge.data import numbers, roles
from eloforge.data.arrow import matching
from eloforge.data.column import Column
from eloforge.data.source import quote
from eloforge.errors import InputError
from eloforge.files.cells import is_loose_text, typed
from eloforge.files.sheet import spelling
from eloforge.files.source import FileSource

_BEYOND_THE_ROW = "SUBQUERY", "WINDOW", "STAR", "PARAMETER", "POSITIONAL_REFERENCE"
_BEYOND_THE_TABLE = r"(current|pg|sleep|write)_.*|get(env|variable)|json_.*_(sql|plan)|un(ne|li)st"
# Numbers, and dates that do not start with their year.
_FIGURES = r"^-?\d+([.,]\d+)?$|^\d\d?\W\w+\W\d+|\W\d{4}$"
_SETTINGS = """set TimeZone = 'UTC'; set temp_directory = ''; set enable_progress_bar = 0;
set autoinstall_known_extensions = 0; set autoload_known_extensions = 0;
set python_enable_replacements = 0; {} set lock_configuration = 1"""


def connect(*, files: bool = False) -> Any:
    """A new database each time, which also works after `fork`. It loads no extension."""
    import duckdb

    access = "" if files else "set enable_external_access = 0;"
    return duckdb.connect().execute(_SETTINGS.format(access))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def steps(derive: Mapping[str, str], keep: str | None) -> list["Step"]:
    """Rows go as soon as they can, so that what is derived need not make sense of them."""
    found = [Step(name, text) for name, text in derive.items()]
    for last in [] if keep is None else [Step(None, keep)]:
        needs = (at + 1 for at, name in enumerate(derive) if spelling(name, last.columns))
        found.insert(max(needs, default=0), last)
    return found


class Step:
    """An expression for the column `name`, or else for the rows to keep. It reads `columns`."""

    def __init__(self, name: str | None, text: str) -> None:
        import duckdb

        self.name, self._text, self.columns, self._ranked = name, str(text), list[str](), set[str]()
        try:
            # This refuses a second expression, clause or statement.
            duckdb.SQLExpression(self._text)
            query = f"select json_serialize_sql({literal(f'select {text}')})"
            self._tree = connect().sql(query).fetchall()[0][0]
        except duckdb.Error as error:
            raise self._error(error) from None
        json.loads(self._tree, object_hook=self._check)

    def apply(self, source: FileSource, given: Mapping[str, Any]) -> None:
        """Columns have the types that they look, or stay text if the expression needs text."""
        import duckdb

        found = {name: source.resolve(name) for name in self.columns if name in source}
        try:
            values = self._values(source, {x: source.labels(own) for x, own in found.items()})
        except duckdb.Error as error:
            raw = {x: typed(Column(x, source.raw(x), source), "text") for x in found}
            try:
                values = self._values(source, raw)
            except duckdb.Error:
                list(map(source.resolve, self.columns))
                raise self._error(error) from None
        if self.name is None:
            return source.keep(numbers.parse_mask(Column("keep=", values, source)))
        results = roles.columns_of(given, "score", "points", *["winner"] * (not given.get("loser")))
        if any(spelling(name, [*results, *source.after_match]) for name in self.columns):
            source.after_match |= {self.name}
        if spelling(self.name, results):
            # Any column that the result is made from may give it away.
            known = roles.columns_of(given, "a", "b", "time", "order", "period")
            source.after_match |= {own for own in found.values() if not spelling(own, known)}
        source.add(self.name, values.cast("f8") if pa.types.is_decimal(values.type) else values)

    def _values(self, source: FileSource, columns: dict[str, Any]) -> pa.ChunkedArray:
        for name in self._ranked & columns.keys():
            figures = is_loose_text(columns[name]) and matching(columns[name], _FIGURES).sum()
            if 2 * figures > len(source):
                raise self._error(f"{name} is text here, in which 10 is less than 9: use try_cast")
        # DuckDB would take G for g, and score.ft for a field of score.
        names = {name: f"{name} ({at + 1})" for at, name in enumerate(columns)}

        def renamed(node: dict[str, Any]) -> dict[str, Any]:
            name = names.get(".".join(node.get("column_names", ())))
            return node | {"column_names": [name]} if name else node

        tree, nulls = json.dumps(json.loads(self._tree, object_hook=renamed)), pa.nulls(len(source))
        plain = (Column(name, values, source).plain() for name, values in columns.items())
        cells = (nulls if values.null_count == len(values) else values for values in plain)
        with connect() as database:
            select = database.sql(f"select json_deserialize_sql({literal(tree)})").fetchall()[0][0]
            database.register("matches", pa.table([nulls, *cells], [" ", *names.values()]))
            # An aggregate cannot stand in a WHERE.
            database.sql(f"from matches where ({select.removeprefix('SELECT')}) is null")
            return database.sql(f"{select} from matches").to_arrow_table().column(0)

    def _check(self, node: dict[str, Any]) -> dict[str, Any]:
        if re.search("THAN|BETWEEN", str(node.get("type"))):
            operands = (each for each in node.values() if isinstance(each, dict))
            self._ranked |= {".".join(each.get("column_names", ())) for each in operands}
        if node.get("class") == "COLUMN_REF":
            self.columns.append(".".join(node["column_names"]))
        function = node.get("function_name", "").lower()
        if node.get("class") in _BEYOND_THE_ROW or re.fullmatch(_BEYOND_THE_TABLE, function):
            raise self._error("an expression can read only the columns of its own row")
        return node

    def _error(self, cause: object) -> InputError:
        option, reason = "keep" if self.name is None else "derive", str(cause).partition("\n")[0]
        return InputError(f"{option}= cannot work out {quote(self._text)}: {quote(reason)}")
