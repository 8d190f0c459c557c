"""Finding files, and holding on to them."""

import bz2
import errno
import glob
import gzip
import io
import lzma
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from eloforge.errors import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

HELD_BYTES = 32 << 20
"""Files up to this size are kept in memory, so nothing that later happens on disk matters."""

_DECOMPRESS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLES = r"^[^._~].*\.(csv|tsv|parquet|pq|arrow|feather|ipc|jsonl|ndjson|xlsx?)(\.(gz|bz2|xz))?$"


def expand(paths: Paths, in_folders: str = _TABLES) -> list[Path]:
    """The files meant by paths, globs and folders, once each. `in_folders` matches file names."""
    files: dict[Path, Path] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        if path.is_dir():
            found = [each for each in path.iterdir() if re.search(in_folders, each.name, re.I)]
        elif path.exists():
            found = [path]
        else:
            found = [Path(each) for each in glob.glob(str(path), recursive=True)]
        if not (found := [each for each in found if not each.is_dir()]):
            raise FileNotFoundError(errno.ENOENT, "No results file found", str(given))
        for each in sorted(found, key=_counting_order):
            files.setdefault(each.resolve(), each)
    if not files:
        raise InputError("no files were given")
    return list(files.values())


def _counting_order(path: Path) -> list[str | int]:
    """Puts week2 before week10."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


@dataclass(frozen=True)
class File:
    """A file as it was when first opened: its bytes, or else a way to tell that it has changed."""

    name: str
    held: bytes | Path
    stamp: tuple[int, ...] = ()
    compression: str | None = None
    # Where it is on disk, whatever the working folder becomes. A block of a file has none.
    resolved: Path | None = None

    @classmethod
    def at(cls, path: Path) -> Self:
        compression = path.suffix.lower() if path.suffix.lower() in _DECOMPRESS else None
        resolved = path.resolve()
        if path.stat().st_size <= HELD_BYTES:
            return cls(str(path), path.read_bytes(), (), compression, resolved)
        return cls(str(path), resolved, _stamp(path), compression, resolved)

    def emptied(self) -> "File":
        """For a sheet that has loaded all of it."""
        return File(self.name, b"", resolved=self.resolved)

    @property
    def extension(self) -> str:
        """Of the file inside any compression."""
        return Path(self.name.lower().removesuffix(self.compression or "")).suffix

    def open(self) -> BinaryIO:
        stored = io.BytesIO(self.held) if isinstance(self.held, bytes) else self.held
        if self.compression:
            stream: BinaryIO = _DECOMPRESS[self.compression](stored)
            return stream
        return stored.open("rb") if isinstance(stored, Path) else stored

    def content(self) -> bytes | Path:
        """The decompressed bytes, or a path to them."""
        if not self.compression:
            return self.held
        with self.open() as stream:
            return stream.read()

    def check_unchanged(self) -> None:
        if isinstance(self.held, Path) and _stamp(self.held) != self.stamp:
            raise InputError(
                f"{self.name} has changed or gone since it was opened. "
                "Read it again, or list every column that you will need in columns=."
            )


def _stamp(path: Path) -> tuple[int, ...]:
    if not path.exists():
        return ()
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
