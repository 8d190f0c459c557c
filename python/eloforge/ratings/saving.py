"""Ratings in a file: an Arrow IPC file of one row, in which each column is a list.

    model                      the model's JSON
    id_type, time_type         empty lists of the user's types, where they are known
    names.ids, names.names     display names, if there are any
    marks, first_time          where batches began: see record.py
    unrecorded.*               what is known of matches that were rated into a file of format 1
    state.*                    the engine's columns, as src/prepare/saved.rs lays them out

The schema's metadata holds a seal: the format's version, and a SHA-256 of the rest of the file.
Every version keeps that seal, which is found and checked before Arrow parses anything.
"""

import hashlib
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from eloforge.data.arrow import as_numpy
from eloforge.data.column import is_text
from eloforge.data.times import Calendar
from eloforge.engine import driver
from eloforge.engine.program import Compiled
from eloforge.errors import DivergedError, InputError
from eloforge.ratings.metadata import Metadata, Unrecorded
from eloforge.ratings.migration import from_format_1
from eloforge.ratings.one_match import plain_id
from eloforge.ratings.record import COUNT, SOURCE, Hashes
from eloforge.ratings.state import RatingState
from eloforge.replacing import FilePath

State = TypeVar("State", bound=RatingState)

FORMAT = 2
_MAGIC = b"ARROW1"
_SEAL = re.compile(rb"ratings format (\d{1,9}), sha256 ([0-9a-f]{64})")


def content_of(ratings: RatingState, names: Mapping[Any, str]) -> memoryview:
    columns = {f"state.{name}": values for name, values in driver.state_of(ratings).items()}
    columns["model"] = [ratings.model.to_json()]
    metadata = ratings._metadata
    if metadata.ids is not None:
        columns["id_type"] = pa.array([], metadata.ids)
    if metadata.calendar is not None:
        columns["time_type"] = pa.array([], metadata.calendar.type)
    columns["marks"] = metadata.marks.reshape(-1)
    if metadata.first_time is not None:
        columns["first_time"] = [metadata.first_time]
    if metadata.unrecorded is not None:
        for name, value in metadata.unrecorded._asdict().items():
            columns[f"unrecorded.{name}"] = [value]
    if names:
        columns["names.ids"], columns["names.names"] = _name_columns(names)
    return file_of(columns)


def load(path: FilePath, kind: type[State], model_of: Callable[[str], Compiled]) -> State:
    with Path(path).expanduser().open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise InputError(f"{path} is not a file of saved ratings")
        content = _MAGIC + file.read()
    if (seal := _SEAL.search(content)) is None:
        raise InputError(f"{path} is not a file of saved ratings, or is cut short or altered")
    if (version := int(seal[1])) > FORMAT:
        raise InputError(
            f"{path} is in format {version}, which is newer than this eloforge's {FORMAT}. "
            "Open it with the version that wrote it, or a later one."
        )
    if _digest(content, seal)[0] != seal[2]:
        raise InputError(f"{path} is damaged: it was cut short or altered after it was saved")
    try:
        ratings = _ratings_of(saved_columns(content), version, kind, model_of)
        checksum = seal[2].decode()
        ratings._metadata = ratings._metadata._replace(checksum=checksum)
        if version == 1:
            _note_unrecorded(ratings, checksum)
        return ratings
    except MemoryError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def checksum_in(content: bytes | memoryview) -> str | None:
    seal = _SEAL.search(content)
    return seal[2].decode() if seal else None


def file_of(columns: Mapping[str, Any]) -> memoryview:
    lists = {name: _as_one_list(values) for name, values in columns.items()}
    table = pa.table(lists, metadata={"eloforge": f"ratings format {FORMAT}, sha256 {'0' * 64}"})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return sealed(bytearray(sink.getvalue()))


def saved_columns(content: bytes) -> dict[str, pa.Array]:
    messages = pa.ipc.MessageReader.open_stream(pa.py_buffer(content)[8:])
    first, second = next(messages, None), next(messages, None)
    if first is None or second is None or second.type != "record batch":
        raise ValueError("expected one record batch")
    if _is_compressed(second.metadata.to_pybytes()):
        raise ValueError("it is compressed, and could unpack to any size")
    table = pa.ipc.read_record_batch(second, pa.ipc.read_schema(first))
    if sum(part.size for each in table.columns for part in each.buffers() if part) > len(content):
        raise ValueError("its columns overlap")
    if len(table) != 1 or not all(map(_is_plain_list, table.schema.types)):
        raise ValueError("expected one row of lists of numbers or of text")
    table.validate(full=True)
    columns = {name: table.column(name)[0].values for name in table.column_names}
    if any(values is None or values.null_count for values in columns.values()):
        raise ValueError("it holds a null")
    return columns


def sealed(content: bytearray) -> memoryview:
    """The content, with its digest written into its seal."""
    if seal := _SEAL.search(content):
        digest, places = _digest(content, seal)
        for place in places:
            content[place : place + len(digest)] = digest
    return memoryview(content)


def _digest(content: bytes | bytearray, seal: re.Match[bytes]) -> tuple[bytes, tuple[int, int]]:
    """The digest of all but the digest itself, and where that stands: Arrow writes the schema at
    both ends of a file."""
    first, last = seal.start(2), content.rfind(seal[2])
    digest, view, size = hashlib.sha256(), memoryview(content), len(seal[2])
    for part in view[:first], view[first + size : last], view[last + size :]:
        digest.update(part)
    return digest.hexdigest().encode(), (first, last)


def _is_compressed(message: bytes) -> bool:
    """pyarrow tells only by unpacking, so this reads the flatbuffer of Arrow's Message.fbs."""

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(message[at : at + size], "little", signed=size == 4)

    def field(table: int, index: int) -> int:
        """Where it stands in its table, or 0 if it is absent."""
        slots, slot = table - number(table), 4 + 2 * index
        return number(slots + slot, 2) if slot < number(slots, 2) else 0

    root = number(0)
    header = root + field(root, 2)
    # RecordBatch.compression, or Message.custom_metadata, where early versions named the codec.
    return bool(field(header + number(header), 3) or field(root, 4))


def _is_plain_list(kind: pa.DataType) -> bool:
    if not pa.types.is_large_list(kind):
        return False
    return pa.types.is_primitive(kind.value_type) or is_text(kind.value_type)


def _as_one_list(values: Any) -> pa.Array:
    array = values if isinstance(values, pa.Array) else pa.array(values)
    return pa.LargeListArray.from_arrays([0, len(array)], array)


def _name_columns(names: Mapping[Any, str]) -> tuple[pa.Array, pa.Array]:
    ids: list[Any] = [plain_id(entity) for entity in names]
    kinds = set(map(type, ids))
    if kinds not in ({int}, {str}) or not all(isinstance(name, str) for name in names.values()):
        raise InputError("names= maps ids, which are all integers or all strings, to text")
    id_type = pa.large_string() if kinds == {str} else pa.uint64() if min(ids) >= 0 else pa.int64()
    return pa.array(ids, id_type), pa.array(names.values(), pa.large_string())


def _ratings_of(
    columns: dict[str, pa.Array],
    version: int,
    kind: type[State],
    model_of: Callable[[str], Compiled],
) -> State:
    model = model_of(columns.pop("model")[0].as_py())
    metadata = Metadata(loaded=True)
    if "marks" in columns:
        metadata = metadata._replace(marks=_marks_of(columns.pop("marks")))
    if "first_time" in columns:
        metadata = metadata._replace(first_time=float(columns.pop("first_time")[0].as_py()))
    if "unrecorded.checksum" in columns:
        checksum, played, time = (
            columns.pop(f"unrecorded.{n}")[0].as_py() for n in Unrecorded._fields
        )
        metadata = metadata._replace(unrecorded=Unrecorded(str(checksum), int(played), float(time)))
    if "id_type" in columns:
        metadata = metadata._replace(ids=_type_of(columns.pop("id_type"), is_text))
    if "time_type" in columns:
        kinds = pa.types.is_float64, pa.types.is_date32, pa.types.is_timestamp
        metadata = metadata._replace(calendar=Calendar(_type_of(columns.pop("time_type"), *kinds)))
    turn = str(columns.pop("turn")[0].as_py()) if version == 1 and "turn" in columns else None
    if "names.ids" in columns:
        ids, names = columns.pop("names.ids").to_pylist(), columns.pop("names.names").to_pylist()
        metadata = metadata._replace(names=dict(zip(ids, names, strict=True)))
    state = {name.removeprefix("state."): _for_engine(name, each) for name, each in columns.items()}
    if version == 1:
        state = from_format_1(state, model.program, turn)
    ratings = kind._restored(model, state, metadata)
    _check_sense(ratings)
    return ratings


def _marks_of(values: pa.Array) -> Hashes:
    marks: Hashes = as_numpy(values.cast(pa.uint64())).reshape(-1, 3).copy()
    counts = marks[:, COUNT]
    if marks[0, :SOURCE].any() or (counts[1:] <= counts[:-1]).any():
        raise ValueError("its marks are out of order")
    return marks


def _note_unrecorded(ratings: RatingState, checksum: str) -> None:
    with suppress(DivergedError):
        if played := int(ratings._everyone(None)[1].sum()):
            unrecorded = Unrecorded(checksum, played, driver.now(ratings)[0])
            ratings._metadata = ratings._metadata._replace(unrecorded=unrecorded)


def _check_sense(ratings: RatingState) -> None:
    """Refuses what no history could have led to."""
    with suppress(DivergedError):
        _, _, last_played, skills, now = ratings._everyone(None)
        if (
            skills.reshape(len(last_played), 2 * len(ratings.model.program.skills) + 1)[:, 1::2] < 0
        ).any():
            raise ValueError("a variance is negative")
        if np.isinf(times := np.append(last_played, now)).any():
            raise ValueError("a time is infinite")
        ratings.calendar.to_arrow(times)
    # Fails for a time zone that does not exist.
    ratings.calendar.show(0)


def _type_of(values: pa.Array, *kinds: Any) -> pa.DataType:
    if not any(is_kind(values.type) for is_kind in (pa.types.is_integer, *kinds)):
        raise ValueError(f"ids and times cannot be {values.type}")
    return values.type


def _for_engine(name: str, values: pa.Array) -> Any:
    if name == "state.digests" and values.type == pa.uint64():
        return as_numpy(values)
    if values.type != pa.float64():
        return values
    numbers = as_numpy(values)
    if name.startswith("state.member") and not np.isfinite(numbers).all():
        raise ValueError(f"{name} is not finite")
    return numbers
