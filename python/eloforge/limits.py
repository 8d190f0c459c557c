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
# polars took 700 MB of address space to read a small file on two cores, and died with 500 MB.
_POLARS_ADDRESS_SPACE = 640 << 20


def check(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}. {advice}".strip())


def check_room(numbers: int, what: str) -> None:
    """Linux grants more memory than it has, and kills the process that comes to use it."""
    if (needed := 8 * numbers) > _ALWAYS_FITS and needed > (room := _machine_memory()):
        raise MemoryError(
            f"{what} need {needed / 1e9:,.1f} GB or more, and this machine has {room / 1e9:,.1f}"
        )


def check_room_for_polars() -> None:
    """It ends the process if an allocation fails."""
    if "polars" not in sys.modules and (left := _address_space_left()) < _POLARS_ADDRESS_SPACE:
        raise MemoryError(
            f"reading files takes {_POLARS_ADDRESS_SPACE >> 20} MiB of address space or more, and "
            f"ulimit -v leaves {max(left, 0) >> 20}. Raise it, or use a pyarrow table or dataset."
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
