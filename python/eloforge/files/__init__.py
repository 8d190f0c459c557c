"""Results files, as people really save them.

    paths -> File -> Sheet (a header and raw rows) -> FileSource (clean, typed columns) -> Matches

polars is slow to import, so the modules that use it load on the first read.
"""

from eloforge.files.options import Layout, Roles
from eloforge.files.reader import read, read_batches

__all__ = ["Layout", "Roles", "read", "read_batches"]
