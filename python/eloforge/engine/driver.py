"""The calls into one model's engine. Its numbers are on the natural scale."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core, limits
from eloforge._core import Engine, Snapshot
from eloforge.arrays import Floats, Rows
from eloforge.data.batch import Batch
from eloforge.data.matches import Matches
from eloforge.engine.program import Program
from eloforge.errors import DivergedError, InputError

__all__ = ["Engine", "Snapshot"]

# What to record, and how many numbers: for each row, or with "ratings" for each participant.
Output: TypeAlias = tuple[Literal["forecasts", "weights", "ratings"], int]
Labels: TypeAlias = Sequence[str | None]
Result = TypeVar("Result")


class UnknownValueError(InputError):
    """A forecast left out a value that the ratings do not remember."""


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
    rows = matches.ordered.sides.participants() if output[0] == "ratings" else batch.rows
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
    except (_core.Late, _core.Diverged, _core.UnknownValue):
        with explained(matches):
            raise


def advance_to(engine: Engine, ticks: float) -> None:
    """Until the next match is rated, look-ups and forecasts without a time are for this one."""
    engine._advance_to(ticks)


def rated_rows(engine: Engine) -> tuple[int, NDArray[np.uint64]]:
    """How many rows have been rated, and the running digests after the latest of them."""
    return engine._rated_rows()


def row_hashes(batch: Batch) -> NDArray[np.uint64]:
    """What each row adds to the running digest, or 0 if it would not be rated."""
    return _core.row_hashes(batch)


def misspelt_ids(engine: Engine, matches: Matches) -> list[list[str]]:
    return engine._misspelt_ids(matches.ordered.sides)


def misspelt_labels(engine: Engine, labels: list[str]) -> list[list[str]]:
    return engine._misspelt_labels(labels)


def now(engine: Engine) -> tuple[float, float]:
    """The last rated time in ticks, or NaN, and the ticks in a day."""
    return engine._now()


def known_labels(engine: Engine) -> pa.Array:
    return engine._labels()


def weights(engine: Engine, program: Program, labels: Labels) -> list[float]:
    return _look_up(engine._inspect, None, labels, ("weights", len(program.regressors))) or []


def skills(engine: Engine, program: Program, entity: Any, labels: Labels) -> list[float] | None:
    """The mean and the variance of each of an entity's skills, then its terms; if it is known."""
    return _look_up(engine._inspect, entity, labels, ("skills", len(program.skills)))


def standings(
    engine: Engine, program: Program, labels: Labels
) -> tuple[pa.Array, Rows, Floats, Floats, float]:
    """Everyone's id, count of matches, last time and `skills`; and the last rated time."""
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
    except _core.UnknownValue as error:
        raise UnknownValueError(
            f"{matches.data.locate(error.args[0])}: a pair of columns has no value here, and the "
            "ratings know no earlier one of that entity"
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
