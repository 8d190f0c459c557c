"""The sizes past which input is refused. Each is far above what real use needs."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from eloforge.errors import InputError

ROWS_IN_MEMORY = 2_000_000_000
PARTS = 1_000
TRANSFERS = 10_000
SETS = 10_000_000
PARAMETER_VALUES = 200_000_000
MEMBERS = 10_000
THREADS = 1_024
SWEEP_MEMORY = 2 << 30
_ALWAYS_FITS = 1 << 20
# A compressed file may unpack to this many bytes, or to this many times its size if that is more.
UNPACKED_BYTES = 256 << 20
UNPACKED_RATIO = 100
# In the rows of a block of text, once the short ones are as wide as the widest.
PADDED_CELLS = 100_000_000


def check(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}. {advice}".strip())


def check_room(numbers: int, what: str) -> None:
    """Linux grants more memory than it has, and kills the process that comes to use it."""
    if (needed := 8 * numbers) > _ALWAYS_FITS and needed > (room := _machine_memory()):
        raise MemoryError(
            f"{what} need {needed / 1e9:,.1f} GB or more, and this machine has {room / 1e9:,.1f}"
        )


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed):
        raise InputError(
            f"{name} unpacks past the limit of {UNPACKED_BYTES >> 20} MiB and {UNPACKED_RATIO} "
            "times its size. If you trust it, unpack it first."
        )


def sweep_memory() -> int:
    """A sweep's budget in bytes. A growing array reserves up to twice what it holds, and the
    matches need room too."""
    return max(1, min(SWEEP_MEMORY, _machine_memory() // 4, _address_space_left() // 4))


def _machine_memory() -> int:
    """Or the container's, if that is less."""
    if sys.platform == "win32":
        return sys.maxsize
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def _address_space_left() -> int:
    """Under `ulimit -v`, which only Linux enforces."""
    if sys.platform != "linux":
        return sys.maxsize
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    if allowed == resource.RLIM_INFINITY:
        return sys.maxsize
    return allowed - int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
