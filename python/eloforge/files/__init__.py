"""Results files, as people really save them: File -> Sheet -> FileSource -> Matches."""

from eloforge.files.reader import read

__all__ = ["read"]
