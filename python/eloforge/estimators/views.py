"""Ratings and their history as elo-grad holds them: `(time, rating)` by name."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from eloforge import Ratings, Run
from eloforge.engine import driver
from eloforge.errors import suggest

# When a rating last changed, or `None`, and the rating.
Stamped: TypeAlias = tuple[Any, float]
Value = TypeVar("Value")


class ByName(Mapping[Any, Value]):
    """Like a `defaultdict`, it answers for any name, but it holds only those that were rated."""

    @abstractmethod
    def _entries(self) -> Mapping[Any, object]: ...

    def get(self, name: Any, default: Any = None) -> Any:
        return self[name] if name in self._entries() else default

    def __contains__(self, name: object) -> bool:
        return name in self._entries()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())


class Latest(ByName[Stamped]):
    """A live view of ratings and weights. A regressor hides an entity of the same name."""

    def __init__(self, ratings: Ratings, given: Mapping[Any, Stamped], default: float) -> None:
        self._ratings, self._default = ratings, default
        self._first_times = {name: time for name, (time, _) in given.items()}
        self._cache: tuple[Any, dict[Any, Stamped]] | None = None

    def __getitem__(self, name: Any) -> Stamped:
        return self._entries().get(name, (None, self._default))

    def __repr__(self) -> str:
        return repr(self._entries())

    def _entries(self) -> dict[Any, Stamped]:
        # The estimator takes only later rows, so the time changes whenever a rating does.
        now = driver.now(self._ratings)[0].hex()
        if self._cache is None or self._cache[0] != now:
            table = self._ratings.table().select(["entity", "last_played", "rating"])
            weights = [(name, self._ratings.time, w) for name, w in self._ratings.weights.items()]
            entries = {
                name: (self._first_times.get(name) if time is None else time, rating)
                for name, time, rating in [*zip(*table.to_pydict().values(), strict=True), *weights]
            }
            self._cache = now, entries
        return self._cache[1]


class History(ByName[list[Stamped]]):
    """The ratings over some runs. They are replayed on first use, and listed name by name."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs

    def __getitem__(self, name: Any) -> list[Stamped]:
        times, ratings = self._columns.get(name, (pa.nulls(0), pa.nulls(0)))
        return list(zip(times.to_pylist(), ratings.to_pylist(), strict=True))

    def __repr__(self) -> str:
        return f"History of {len(self):,} names"

    def table(self, names: Sequence[Any]) -> pa.Table:
        """What to draw. Entities are places in `names`, which may mix integers and strings."""
        tables = []
        for place, name in enumerate(names):
            if name not in self:
                raise KeyError(f"{name!r} has no history. {suggest(name, self)}")
            times, ratings = self._columns[name]
            entity = np.full(len(times), place)
            tables.append(pa.table({"entity": entity, "time": times, "rating": ratings}))
        table = pa.concat_tables(tables)
        # elo-grad's times are Unix times. Round numbers, years and 20241231 are all smaller.
        if pa.types.is_integer(table["time"].type) and 1e8 < np.abs(table["time"]).max() < 1e10:
            return table.set_column(1, "time", table["time"].cast("int64").cast("timestamp[s]"))
        return table

    def _entries(self) -> Mapping[Any, object]:
        return self._columns

    @cached_property
    def _columns(self) -> dict[Any, tuple[pa.Array, pa.Array]]:
        """Each name's times and ratings."""
        entities = [run.history().select(["entity", "time", "rating"]) for run in self.runs]
        weights = [_weights_after_played_rows(run) for run in self.runs]
        return _by_name(entities) | _by_name(weights) if self.runs else {}


def _weights_after_played_rows(run: Run) -> pa.Table:
    table = run.weight_history()
    played = table.filter(~np.isnan(run.matches.score)[np.asarray(table["row"])])
    names = played["regressor"].cast(pa.string())
    return pa.table({"entity": names, "time": played["time"], "rating": played["weight"]})


def _by_name(tables: list[pa.Table]) -> dict[Any, tuple[pa.Array, pa.Array]]:
    """Keeps the last of an entity's rows at each time, which has the whole period's steps."""
    steps = pa.concat_tables(tables, promote_options="permissive")
    periods = steps.group_by(["entity", "time"], use_threads=False).aggregate([("rating", "last")])
    names = periods.sort_by("time").group_by("entity", use_threads=False)
    lists = names.aggregate([("time", "list"), ("rating_last", "list")])
    rows = zip(lists["entity"], lists["time_list"], lists["rating_last_list"], strict=True)
    return {name.as_py(): (times.values, ratings.values) for name, times, ratings in rows}
