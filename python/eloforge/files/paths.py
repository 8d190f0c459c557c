"""Finding files, unpacking them, and holding on to them."""

import errno
import glob
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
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

# Files up to this size are kept in memory, so nothing that later happens on disk matters.
HELD_BYTES = 32 << 20
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz"}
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
        found = [path] if path.exists() else [*map(Path, glob.glob(str(path), recursive=True))]
        if path.is_dir():
            found = [each for each in path.rglob("*") if _takes(each.relative_to(path), in_folders)]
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
    return [int(x) if at % 2 else x for at, x in enumerate(re.split(r"([0-9]+)", str(path)))]


def members(archive: Any, name: str) -> list[str]:
    """The files in a zip archive, which never give more bytes than they declare."""
    found = ZipFile(archive).infolist()
    limits.check_unpacked(name, sum(each.file_size for each in found), archive.size())
    return [x.filename for x in found if not x.is_dir() and _takes(Path(x.filename), "")]


class File:
    """A file as it was when first opened: its bytes, or else a way to tell that it has changed."""

    def __init__(self, path: Path, encoding: str | None, *, hold: bool) -> None:
        # A pipe can be read only once.
        holds = not path.is_file() or (hold and path.stat().st_size <= HELD_BYTES)
        self.name, self.path, self.held = str(path), path.resolve(), holds and path.read_bytes()
        self._stamp, self._encoding, self.member = _stamp(path), encoding, ""
        # The columns that Hive's folders stand for, as in season=2024.
        self.partitions = dict(unquote(x).split("=", 1) for x in path.parent.parts if "=" in x)

    def tables(self, chosen: str | None) -> Iterator["File"]:
        """Itself or, if it is an archive, the chosen file in it or else all its tables."""
        names = [""]
        if self.name.lower().endswith(".zip"):
            with self.open() as stream:
                names = sorted(members(stream, self.name), key=_counting)
            names = [x for x in names if x == chosen] or names
            if len(names) != 1 and not (names := [x for x in names if _takes(Path(x), _TABLES)]):
                raise InputError(f"{self.name} holds no results file")
        for name in names:
            file = copy(self)
            file.name, file.member = f"{self.name}/{name}".rstrip("/"), name
            yield file

    @property
    def codec(self) -> str | None:
        return _CODECS.get(Path(self.name.lower()).suffix)

    @cached_property
    def encoding(self) -> str:
        import chardet

        with self.open() as stream:
            sample = more = stream.read(HELD_BYTES if self.held else 1 << 20)
            # What only repeats itself meets the limit of unpacking before any of it is parsed.
            while self.codec and (end := more[-99_000:]) and len(zlib.compress(end)) < 990:
                more = stream.read(1 << 22)
        # chardet knows prose. Among rows of figures it takes Müller for Cyrillic, so it gets words.
        blocks = (sample[at : at + (1 << 20)] for at in range(0, len(sample), 1 << 20))
        block = next((each for each in blocks if not each.isascii()), sample[:100])
        words = b" ".join(dict.fromkeys(re.findall(rb"[^\s!-?]+", block)))
        found = chardet.detect(words, max_bytes=1 << 20, include_encodings=_ENCODINGS)
        return self._encoding or (found["encoding"] or "ascii").replace("ascii", "utf-8")

    @contextmanager
    def open(self, *, text: bool = False, seek: bool = False, damage: Any = ()) -> Iterator[Any]:
        """The unpacked bytes, in UTF-8 if they are `text`. Errors in reading them name the file."""
        encoding = self.encoding if text else "utf-8"
        self._check_unchanged()
        # Not memory-mapped: the columns must outlive any change to the file.
        stored = pa.OSFile(str(self.path)) if self.held is False else pa.BufferReader(self.held)
        try:
            with stored as stream:
                if self.member or self.codec:
                    inner = _Unpacked(self, stored)
                    stream = pa.BufferReader(inner.read()) if seek else pa.PythonFile(inner, "r")
                stream = pa.transcoding_input_stream(stream, encoding, "utf-8")
                yield io.BufferedReader(stream, 1 << 16) if text else stream
        except UnicodeError:
            raise InputError(f"{self.name} is not all {encoding}. Pass encoding=.") from None
        except (*_DAMAGE, *damage, LookupError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self.name} cannot be read: {quote(cause)}") from error
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if self.held is False and _stamp(self.path) != self._stamp:
            advice = "Read it again, or list every column that you will need in columns=."
            raise InputError(f"{self.name} has changed or gone since it was opened. {advice}")


class _Unpacked(io.RawIOBase):
    """A file's bytes, for as long as they are in proportion to those stored."""

    def __init__(self, file: File, stored: Any) -> None:
        self._name, self._stored, self._count = file.name, stored, 0
        inner: Any = ZipFile(stored).open(file.member) if file.member else stored
        is_xz = file.codec == "xz"
        self._inner = lzma.LZMAFile(inner) if is_xz else pa.input_stream(inner, file.codec)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._count += (count := int(self._inner.readinto(buffer)))
        limits.check_unpacked(self._name, self._count, self._stored.tell())
        return count


def _stamp(path: Path) -> tuple[int, ...]:
    return ((s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) if path.exists() else ()
