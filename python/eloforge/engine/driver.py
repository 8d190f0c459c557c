"""The calls into one model's engine. Its numbers are on the natural scale."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from eloforge import _core, limits
from eloforge._core import Engine, Snapshot
from eloforge.arrays import Floats, Rows
from eloforge.data.batch import Batch
from eloforge.data.matches import Matches
from eloforge.engine.program import Program
from eloforge.errors import DivergedError

__all__ = ["Engine", "Snapshot"]

# What to record, and how many numbers: for each row, or with "ratings" for each participant.
Output: TypeAlias = tuple[Literal["forecasts", "weights", "ratings"], int]
Labels: TypeAlias = Sequence[str | None]
Result = TypeVar("Result")


def start(program: Program, state: dict[str, Any] | None = None) -> Engine:
    """An engine that has seen no match, or that carries on from what `state_of` gave."""
    return Engine._start(program, state)


def state_of(engine: Engine) -> dict[str, Any]:
    return engine._save()


def frozen(engine: Engine) -> Engine:
    """The state as it is now. `Engine(frozen(engine))` is a copy that can rate."""
    return engine._frozen()


def at_snapshot(engine: Engine, snapshot: Snapshot) -> Engine:
    return engine._open(snapshot)


def rate(
    engine: Engine,
    matches: Matches,
    batch: Batch,
    output: Output,
    progress: Callable[[int], object] | None = None,
) -> Floats:
    """Rates a batch of `matches`, and returns the output. After an error, discard the engine."""
    rows = matches.ordered.sides.seats() if output[0] == "ratings" else batch.rows
    recorded = np.zeros((rows, output[1]))
    with explained(matches):
        engine._rate(batch, output, recorded.reshape(-1), progress)
    return recorded


def update(
    engine: Engine, matches: Matches, batch: Batch, forecasts: Floats
) -> tuple[Snapshot, Snapshot]:
    """Rates all of a batch or none, and fills in `forecasts`. Returns the states around it."""
    try:
        return engine._update(batch, ("forecasts", forecasts.shape[1]), forecasts.reshape(-1))
    except (_core.Late, _core.Diverged):
        with explained(matches):
            raise


def rate_one(engine: Engine, a: Any, b: Any, score: float | None, details: Any) -> float | None:
    """The forecast, or `None` if the engine does not take the match as it is."""
    try:
        return engine._rate_one(a, b, score, details)
    except (_core.Late, _core.Diverged):
        return None


def now(engine: Engine) -> tuple[float, float]:
    """The last rated time in ticks, or NaN, and the ticks in a day."""
    return engine._now()


def known_labels(engine: Engine) -> pa.Array:
    return engine._labels()


def weights(engine: Engine, program: Program, labels: Labels) -> list[float]:
    return _look_up(engine._inspect, None, labels, ("weights", len(program.regressors))) or []


def skills(engine: Engine, program: Program, entity: Any, labels: Labels) -> list[float] | None:
    """The mean and the variance of each of an entity's skills, if it is known."""
    return _look_up(engine._inspect, entity, labels, ("skills", len(program.skills)))


def standings(
    engine: Engine, program: Program, labels: Labels
) -> tuple[pa.Array, Rows, Floats, Floats, float]:
    """Everyone's id, count of matches, last time and skills; and the last rated time."""
    return _look_up(engine._standings, labels, ("skills", len(program.skills)))


def check_room(program: Program, entities: int) -> None:
    what = f"the ratings of {entities:,} entities by {program.members:,} models"
    limits.check_room(entities * program.members, what)


@contextmanager
def explained(matches: Matches) -> Iterator[None]:
    """Words the engine's refusals of these matches."""
    try:
        yield
    except _core.Diverged as error:
        row, parameter = error.args
        raise DivergedError(
            f"{matches.data.locate(row)}: the model diverged, as its gap, ratings and weights "
            f"passed 250 times the scale. Lower {parameter}."
        ) from None
    except _core.Late as error:
        row, time, now = error.args
        assert matches.ordered.calendar is not None
        time, now = matches.ordered.calendar.show(time), matches.ordered.calendar.show(now)
        expected = f"{now} or later, the last rated time. To change the past, replay it."
        raise matches.data.error(row, matches.ordered.names["time"], time, expected) from None


def _look_up(call: Callable[..., Result], *arguments: Any) -> Result:
    try:
        return call(*arguments)
    except _core.Diverged as error:
        raise DivergedError(f"these ratings have diverged. Lower {error.args[1]}.") from None
