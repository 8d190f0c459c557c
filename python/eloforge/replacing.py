"""Replacing files whole, and only those that may be lost.

A reader, or a crash, finds the old file or the new one. No other writer that comes through here can
slip in between the look at the old file and its replacement.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]
# Raises unless the file at a path, which is not empty, may be replaced.
Check: TypeAlias = Callable[[Path], None]

HEAD_BYTES = 1 << 16
# A lock is held only for a rename, so one that lasts this long has lost its owner.
LOCK_SECONDS = 10.0


class Draft:
    """A new file beside `path`, which `commit` puts in its place. Use it in a `with` block."""

    file: BinaryIO

    def __init__(self, path: FilePath, check: Check | None) -> None:
        self.target, self._check = Path(path).expanduser().resolve(), check
        if self.target.exists() and not self.target.is_file():
            raise OSError(f"cannot write to {path}: it is not an ordinary file")
        if not self.target.parent.is_dir():
            folder = self.target.parent
            raise FileNotFoundError(f"cannot write to {path}: there is no folder {folder}")
        self._path = self.target.with_name(f".eloforge-{os.urandom(8).hex()}.tmp")
        self._checked: object = None
        self.check()

    def __enter__(self) -> Self:
        # Until it has the old file's permissions, nobody else may open it.
        mode = 0o600 if self.target.exists() else 0o666
        self.file = open(self._path, "xb", opener=lambda path, flags: os.open(path, flags, mode))
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.file.close()
        finally:
            self._path.unlink(missing_ok=True)

    def check(self) -> None:
        version = self._version()
        if self._check and version is not None and version != self._checked:
            self._check(self.target)
        self._checked = version

    def flush(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())

    def _version(self) -> object:
        """What changes when the file does. `None` if there is nothing to lose, or to check."""
        if self._check is None:
            return None
        with suppress(FileNotFoundError), self.target.open("rb") as file:
            status = os.fstat(file.fileno())
            if head := file.read(HEAD_BYTES):
                return status.st_ino, status.st_mtime_ns, status.st_size, head
        return None

    def _close(self) -> None:
        self.flush()
        with suppress(FileNotFoundError):
            old = self.target.stat()
            if hasattr(os, "fchown"):
                # Apart, because anyone may keep a group of their own, and only root the owner.
                for owner in (-1, old.st_gid), (old.st_uid, -1):
                    with suppress(OSError):
                        os.fchown(self.file.fileno(), *owner)
            # By its handle where possible: in a shared folder, the name may since be a link.
            handle = self.file.fileno() if os.chmod in os.supports_fd else self._path
            os.chmod(handle, old.st_mode & 0o777)
        self.file.close()


def commit(*drafts: Draft) -> None:
    """Puts the drafts in place, in this order, or none of them if a check fails."""
    for draft in drafts:
        draft._close()
    while not _replace_if_unchanged(drafts):
        for draft in drafts:
            draft.check()
    # A new name survives a power cut only once its folder is on disk. Some systems cannot say.
    for parent in {draft.target.parent for draft in drafts}:
        with suppress(OSError):
            folder = os.open(parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


@contextmanager
def replacing(path: FilePath, check: Check | None) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block ends without an error."""
    with Draft(path, check) as draft:
        yield draft.file
        commit(draft)


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _replace_if_unchanged(drafts: tuple[Draft, ...]) -> bool:
    with ExitStack() as locks:
        for folder in sorted({draft.target.parent for draft in drafts}):
            locks.enter_context(_locked(folder))
        if any(draft._version() != draft._checked for draft in drafts):
            return False
        for draft in drafts:
            draft._path.replace(draft.target)
    return True


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Creating a file is atomic on every system, and on network drives, which locks are not."""
    lock, deadline = folder / ".eloforge.lock", time.monotonic() + LOCK_SECONDS
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        # Windows gives the second while the file is being deleted.
        except (FileExistsError, PermissionError):
            if time.monotonic() > deadline:
                message = f"{lock} is in the way. If no other program is saving there, delete it."
                raise TimeoutError(message) from None
            time.sleep(0.002)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)
