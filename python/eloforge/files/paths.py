"""Finding files, unpacking them, and holding on to them."""

import bz2
import errno
import glob
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from eloforge import limits
from eloforge.data.source import quote
from eloforge.errors import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

HELD_BYTES = 32 << 20
"""Files up to this size are kept in memory, so nothing that later happens on disk matters."""

_UNPACK: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNPACK[".zst"] = lambda packed: pa.CompressedInputStream(packed, "zstd")
_FORMATS = "csv|tsv|parquet|pq|arrows?|feather|ipc|jsonl?|ndjson|pgn|xls[xmb]?|ods|zip"
_TABLES = rf"\.({_FORMATS})(\.(gz|bz2|xz|zst))?$"
_DAMAGE = pa.ArrowException, OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, BadZipFile
# Names are no prose: given more choices, chardet takes "King's Lynn" for Big5 or Shift JIS.
_ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251", "gb18030"


def expand(paths: Paths, in_folders: str = _TABLES) -> list[Path]:
    """The files meant by paths, globs and folders, once each. `in_folders` matches file names."""
    files: dict[Path, Path] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        if path.is_dir():
            found = [each for each in path.rglob("*") if _takes(each.relative_to(path), in_folders)]
        else:
            found = [path] if path.exists() else [*map(Path, glob.glob(str(path), recursive=True))]
        if not (found := [each for each in found if not each.is_dir()]):
            raise FileNotFoundError(errno.ENOENT, "No results file found", str(given))
        for each in sorted(found, key=_counting):
            files.setdefault(each.resolve(), each)
    if not files:
        raise InputError("no files were given")
    return list(files.values())


def _takes(path: Path, pattern: str) -> bool:
    hidden = any(part.startswith((".", "_", "~")) for part in path.parts)
    return not hidden and re.search(pattern, path.name, re.IGNORECASE) is not None


def _counting(path: Path | str) -> list[str | int]:
    """Puts week2 before week10."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


@dataclass(frozen=True)
class File:
    """A file as it was when first opened: its bytes, or else a way to tell that it has changed."""

    name: str
    path: Path
    held: bytes | None
    stamp: tuple[int, ...]
    given_encoding: str | None
    member: str | None = None
    """Its name inside the zip archive at `path`."""

    @classmethod
    def all_at(cls, path: Path, encoding: str | None, *, hold: bool) -> list["File"]:
        """The file itself, or the tables in an archive. A pipe can be read only once."""
        holds = not path.is_file() or (hold and path.stat().st_size <= HELD_BYTES)
        held = path.read_bytes() if holds else None
        file = cls(str(path), path.resolve(), held, _stamp(path), encoding)
        if path.suffix.lower() != ".zip":
            return [file]
        with file.open() as stream:
            names = [x for x in ZipFile(stream).namelist() if _takes(Path(x), "") and x[-1] != "/"]
        if len(names) != 1 and not (names := [x for x in names if _takes(Path(x), _TABLES)]):
            raise InputError(f"{path} holds no results file")
        return [replace(file, name=f"{path}/{x}", member=x) for x in sorted(names, key=_counting)]

    @property
    def compression(self) -> str:
        return suffix if (suffix := Path(self.name.lower()).suffix) in _UNPACK else ""

    @property
    def partitions(self) -> dict[str, str]:
        """The columns that Hive's folders stand for, as in season=2024."""
        return dict(unquote(x).split("=", 1) for x in self.path.parent.parts if "=" in x)

    @cached_property
    def encoding(self) -> str:
        import chardet

        with self.open() as stream:
            sample = stream.read(
                max(1 << 20, len(self.held or b"") * (5 if self.compression else 1))
            )
        found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)
        return self.given_encoding or (found["encoding"] or "ascii").replace("ascii", "utf-8")

    @contextmanager
    def open(
        self, *, text: bool = False, seekable: bool = False, damage: Any = ()
    ) -> Iterator[Any]:
        """The unpacked bytes, in UTF-8 if they are `text`. Errors in reading them name the file."""
        encoding = self.encoding if text else "utf-8"
        self._check_unchanged()
        # Not memory-mapped: the columns must outlive any change to the file.
        packed = pa.OSFile(str(self.path)) if self.held is None else pa.BufferReader(self.held)
        try:
            with packed as stream:
                if self.member or self.compression:
                    if self.member:
                        stream = ZipFile(packed).open(self.member)  # noqa: SIM115
                    stream = _UNPACK[self.compression](stream) if self.compression else stream
                    stream = _Limited(stream, packed, self.name)
                    stream = (
                        pa.BufferReader(stream.read()) if seekable else pa.PythonFile(stream, "r")
                    )
                stream = pa.transcoding_input_stream(stream, encoding, "utf-8")
                yield io.BufferedReader(stream, 1 << 16) if text else stream
        except UnicodeError:
            advice = 'Pass encoding=, such as "cp1252", or save it as UTF-8.'
            raise InputError(f"{self.name} is not {encoding} throughout. {advice}") from None
        except (*_DAMAGE, *damage) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self.name} cannot be read: {quote(cause)}") from error
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if self.held is None and _stamp(self.path) != self.stamp:
            advice = "Read it again, or list every column that you will need in columns=."
            raise InputError(f"{self.name} has changed or gone since it was opened. {advice}")


class _Limited(io.RawIOBase):
    """Unpacked bytes, for as long as they are in proportion to the packed ones."""

    def __init__(self, unpacked: Any, packed: Any, name: str) -> None:
        self._unpacked, self._packed, self._name, self._count = unpacked, packed, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._count += (count := int(self._unpacked.readinto(buffer)))
        limits.check_unpacked(self._name, self._count, self._packed.tell())
        return count


def _stamp(path: Path) -> tuple[int, ...]:
    return ((s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) if path.exists() else ()
