"""What is kept with some `Matches` from one replay, sweep or tuning pass to the next."""

from eloforge import _core
from eloforge.data.batch import Batch
from eloforge.data.matches import Matches, check_is_matches
from eloforge.data.selection import batch_of
from eloforge.engine.program import Program

# The engine also bounds the bytes that all of them hold together.
MOST_KEPT = 4


def kept_batch(matches: Matches, program: Program, stop: int | None = None) -> Batch:
    """`batch_of`, with a cache in which the engine keeps these rows once it has prepared them."""
    check_is_matches(matches)
    kept = matches.ordered.prepared
    key = program.plan_key, len(matches) if stop is None else stop
    batch = kept.pop(key, None)
    if batch is None:
        batch = batch_of(matches, program.needs, stop=stop)._replace(cache=_core.Cache())
    kept[key] = batch
    for oldest in list(kept)[:-MOST_KEPT]:
        kept.pop(oldest, None)
    return batch
