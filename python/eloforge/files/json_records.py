"""JSON: an array of objects, an object to a line, or an array in an object. DuckDB parses it."""

import glob
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from eloforge.errors import InputError
from eloforge.files.paths import File
from eloforge.files.sheet import Part, Sheet, choose, found_in, numbered
from eloforge.files.sql import connect, literal

# By its dotted name, each field's JSON path within a record, and the types that it has.
Fields = dict[str, tuple[str, set[str]]]
# Among text, a fraction gets an exponent, as in `cells.spelt`.
_TEXT = r"if(json_type(@) = 'DOUBLE', regexp_replace(@, '\.\d*[1-9]$', '\0e0'), @ ->> '$')"
_COLUMNS = "Save an array with an object for each match, or pass json.load's dict to Matches."


def open_json(file: File, wanted: list[str], name: str | None) -> Sheet:
    """The outermost objects if they have the wanted columns, or else those of an array in them."""
    sheets, arrays = {}, [("", "$")]
    for title, array in arrays:
        fields: Fields = {}
        with _records(file, array, "distinct json_structure(json)") as found:
            for (shape,) in sorted(found.fetchall()):
                _add_fields(fields, "", "$", json.loads(shape))
        if fields.pop("", ("", set()))[1]:
            raise InputError(f"{file.name}: expected a JSON object for each match")
        # An object that is null or empty in some matches is no column: its fields are.
        outers = {inner.rpartition(".")[0] for inner in fields}
        fields = {key: field for key, field in fields.items() if field[1] or key not in outers}
        lists = [key for key, (_, kinds) in fields.items() if "[]" in "".join(kinds)]
        is_whole = not title and not re.search(r"(?i)\.(jsonl|ndjson)", file.name)
        if is_whole and found_in(lists, wanted) == len(wanted) > 1 and _is_one_object(file):
            raise InputError(f"{file.name} has a list for each column. {_COLUMNS}")
        if fields:
            sheets[title] = Sheet(file, list(fields), partial(_read, file, array, fields))
        for inner, (path, kinds) in fields.items():
            if "OBJECT[]" in kinds and (
                name or found_in(list(fields), wanted) < (len(wanted) or 1)
            ):
                arrays.append((f"{title}.{inner}".lstrip("."), f"{array}{path[1:]}[*]"))
    return choose(file, sheets, wanted, name)


def _is_one_object(file: File) -> bool:
    with file.open(text=True) as stream:
        return bool(re.match(rb"\s*\{(?!.*\}\s*\n\s*\{)", stream.peek(), re.DOTALL))


def _add_fields(fields: Fields, name: str, path: str, shape: Any) -> None:
    if isinstance(shape, dict):
        for key, inner in shape.items():
            step = json.dumps(key, ensure_ascii=False)
            _add_fields(fields, f"{name}.{key}" if name else key or " ", f"{path}.{step}", inner)
        return
    if isinstance(shape, list):
        shape = "".join("OBJECT" if isinstance(x, dict) else str(x) for x in shape) + "[]"
    # An empty object has the shape "JSON".
    kinds = {shape.replace("UBIGINT", "BIGINT")} - {"NULL", "NULL[]", "[]", "JSON"}
    fields.setdefault(name, (path, set()))[1].update(kinds)


def _read(file: File, array: str, fields: Fields, names: list[str], rows: int) -> Iterator[Part]:
    for name in fields:
        # Such as a score that is [0, 0] in some matches, and {"ft": [1, 0]} in the others.
        if (outer := name.rpartition(".")[0]) in fields and fields[outer][1]:
            reads_inner = any(each.startswith(f"{outer}.") for each in names)
            if (name in names and outer not in names) or (outer in names and not reads_inner):
                advice = f"To use both, pass derive={ ({name: f'coalesce({name}, {outer})'}) }."
                raise InputError(f"{file.name}: some matches have {outer!r} for {name!r}. {advice}")
    cells = (_cell(fields[name][1]).replace("@", f"x[{at}]") for at, name in enumerate(names, 1))
    paths = ", ".join(literal(fields[name][0]) for name in names)
    with _records(file, array, f"json_extract(json, [{paths}]) as x") as found:
        batches = found.select(", ".join(cells)).to_arrow_reader(rows)
        yield from numbered((pa.table(batch.columns, names) for batch in batches), "record")


def _cell(kinds: set[str]) -> str:
    """SQL for the value of the field `@`."""
    kind, value = "+".join(sorted(kinds)).replace("BIGINT+DOUBLE", "DOUBLE"), _TEXT
    if re.fullmatch(r"(BIGINT|DOUBLE|BOOLEAN)(\[\])?|(VARCHAR|OBJECT)\[\]", kind):
        value = f"@::{kind.replace('OBJECT', 'MAP(VARCHAR, VARCHAR)')}"
    elif same := re.fullmatch(r"(BIGINT|VARCHAR)\+\1\[\]", kind):
        # Singles among doubles.
        value = f"if(json_type(@) in ('ARRAY', 'NULL'), @, json_array(@))::{same[1]}[]"
    # An object is left out, as its fields are columns themselves.
    return f"if(json_type(@) = 'OBJECT' or @ = '[]', null, {value})"


@contextmanager
def _records(file: File, array: str, columns: str) -> Iterator[Any]:
    """A query over the objects at a JSON path, each of which is `json`."""
    import duckdb

    with file.open(text=True) as stream, TemporaryDirectory() as folder, connect(files=True) as db:
        # One object may be the whole file, and DuckDB needs to know how much room that takes.
        path, is_one = file.path, _is_one_object(file)
        if file.held is not False or file.member or file.codec or file.encoding != "utf-8":
            with (path := Path(folder, "unpacked")).open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        room = max(1 << 24, min(path.stat().st_size, 1 << 30) if is_one else 0)
        options = f"compression = 'none', hive_partitioning = false, maximum_object_size = {room}"
        source = f"read_json_objects({literal(glob.escape(str(path)))}, format = 'auto', {options})"
        if array != "$":
            source = f"(select unnest(json_extract(json, {literal(array)})) json from {source})"
        try:
            yield db.sql(f"select {columns} from {source}")
        except duckdb.Error as error:
            cause = re.sub(r'.*?Error: | in file ".*?",', "", str(error))
            raise OSError(cause.replace("in line", "near line")) from error
