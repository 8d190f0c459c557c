"""A sweep shared among the workers of a Dask cluster or of a `concurrent.futures.Executor`.

Each task scores a shard of the sets over all the matches. Placing tasks, and running again those
of a worker that died, is left to the executor.
"""

import copy
import math
import os
from collections.abc import Generator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eloforge.arrays import Floats
from eloforge.engine.history import History, InMemory, Piece, Streamed
from eloforge.engine.program import Program, compile_sets
from eloforge.errors import require
from eloforge.metrics import MetricSums
from eloforge.model.elo import Elo
from eloforge.progress import Progress, Silent
from eloforge.search.scoring import Options, check_same_rows, count_of, score_sets, slice_of

# Shards hold whole blocks of lanes at every SIMD level, so a set has the neighbours it has locally.
SHARD_STEP = 64
# With several shards for each of Dask's threads, a slow or dead worker holds little up.
SHARDS_PER_THREAD = 4


def score_on(
    executor: Any, model: Elo, sets: Mapping[str, Floats], history: History, options: Options
) -> MetricSums:
    is_dask = hasattr(executor, "nthreads") and hasattr(executor, "submit")
    if not (is_dask or isinstance(executor, Executor)):
        found = type(executor).__name__
        raise TypeError(f"executor is a {found}, expected a Dask Client or an Executor")
    history = _portable(history, model, sets)
    if is_dask:
        shared = _share(executor, history)
        # Each shard of a stream reads it anew, so there they are few.
        each = 1 if isinstance(history, Streamed) else SHARDS_PER_THREAD
        shards = each * max(sum(executor.nthreads().values()), 1)
        submit = partial(executor.submit, pure=False)
    else:
        # An executor keeps nothing between tasks, so a worker gets one task, with the matches.
        shards = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        shared, submit = history, partial(executor.submit)
    size = math.ceil(count_of(sets) / shards / SHARD_STEP) * SHARD_STEP
    futures, shard_sums = [], list[MetricSums]()
    try:
        for start in range(0, count_of(sets), size):
            shard = slice_of(sets, start, start + size)
            futures.append(submit(partial(_score_shard, model, shard, options), shared))
        with Progress("sweep", count_of(sets), " sets") as progress:
            for future in futures:
                shard_sums.append(future.result())
                check_same_rows(shard_sums[0].counts, shard_sums[-1].counts)
                progress.finish_stage(len(shard_sums[-1].totals))
    finally:
        for future in futures[len(shard_sums) :]:
            future.cancel()
    totals = np.concatenate([sums.totals for sums in shard_sums])
    return MetricSums(shard_sums[0].kind, totals, shard_sums[0].counts)


@dataclass(frozen=True)
class Prepared(InMemory):
    """Checked columns without their source, which may be large, and may not pickle."""

    piece: Piece

    def pieces(self, program: Program) -> Generator[Piece, None, None]:
        yield self.piece._replace(batch=self.piece.batch._replace(sides=self.matches.ordered.sides))


def _portable(history: History, model: Elo, sets: Mapping[str, Floats]) -> History:
    if isinstance(history, Streamed):
        history.scan.check_rereadable("a sweep on an executor")
        return history
    # What a model needs of the matches depends only on which of its parameters are ever above 0.
    highest = {name: values.max() for name, values in sets.items()}
    [piece] = history.pieces(compile_sets(model.with_params(highest), {}))
    bare = piece.matches.without_source()
    batch = piece.batch._replace(sides=None, cache=None)  # type: ignore[arg-type]
    return Prepared(bare, piece.window, piece._replace(matches=bare, batch=batch))


def _share(client: Any, history: History) -> Any:
    """A future of the history, which Dask copies once to each worker that needs it.

    It is a task's result: scattered data would be lost with the workers that hold it.
    """
    with require("dask", extra="dask").config.set(
        {"distributed.admin.large-graph-warning-threshold": 2**62}
    ):
        return client.submit(partial(copy.copy, history), pure=False)


def _score_shard(
    model: Elo, sets: Mapping[str, Floats], options: Options, history: History
) -> MetricSums:
    return score_sets(model, sets, history, options, Silent())
