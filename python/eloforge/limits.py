"""The sizes past which input is refused. Each is far above what real use needs."""

import sys

from eloforge.errors import InputError

ROWS_IN_MEMORY = 2_000_000_000
PARTS = 1_000
TRANSFERS = 10_000
SETS = 10_000_000
PARAMETER_VALUES = 200_000_000
MEMBERS = 10_000
THREADS = 1_024
SWEEP_MEMORY = 2 << 30


def check(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}. {advice}".strip())


def sweep_memory() -> int:
    """A sweep's budget in bytes. Under `ulimit -v`, most of the room goes to other things."""
    if sys.platform == "win32":
        return SWEEP_MEMORY
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    return SWEEP_MEMORY if allowed == resource.RLIM_INFINITY else min(SWEEP_MEMORY, allowed // 8)
