from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from eloforge.data.batch import Batch
from eloforge.engine.program import Program

__all__ = [
    "VERSION",
    "Diverged",
    "Encoder",
    "Engine",
    "Late",
    "Sides",
    "Snapshot",
    "Tapes",
    "Wave",
    "bootstrap",
    "bradley_terry",
    "census",
    "coded_texts",
    "copy_with_span",
    "played_before",
    "repeated_rows",
    "simd_level",
    "simd_levels",
    "tally",
    "threads",
    "totals",
]

_Floats: TypeAlias = NDArray[np.float64]
_Side: TypeAlias = tuple[list[pa.Array], NDArray[np.uintp] | None]
_Counts: TypeAlias = NDArray[np.int64]
_Design: TypeAlias = tuple[int, NDArray[np.uint32], _Floats, _Floats]
_Want: TypeAlias = tuple[str, int]
_Window: TypeAlias = tuple[int, NDArray[np.bool_] | None]
_Progress: TypeAlias = Callable[[int], object] | None
_Details: TypeAlias = tuple[float | None, float, list[float], list[str | None]]

VERSION: str

class Late(Exception): ...
class Diverged(Exception): ...

def simd_levels() -> list[str]: ...
def simd_level() -> str: ...
def threads() -> int: ...
def coded_texts(objects: list[Any] | NDArray[np.object_]) -> pa.Array | None: ...
def copy_with_span(values: _Floats) -> tuple[_Floats, float, float, bool]: ...
def played_before(
    entities: NDArray[np.uint32], rated: NDArray[np.bool_], horizons: NDArray[np.int64]
) -> NDArray[np.int64]: ...
def totals(kind: str, forecasts: _Floats, scores: _Floats, window: _Window) -> list[float]: ...
def census(kind: str, scores: _Floats, window: _Window) -> list[float]: ...
def tally(
    batch: Batch, with_slots: bool
) -> tuple[NDArray[np.uint32], _Floats, _Floats, _Counts, _Counts]: ...
def repeated_rows(batch: Batch, slots: _Counts) -> _Counts: ...
def bradley_terry(design: _Design, wins: _Floats, start: _Floats) -> _Floats: ...
def bootstrap(
    design: _Design,
    units: tuple[_Floats, _Counts, _Counts, _Floats],
    estimate: _Floats,
    seeds: NDArray[np.uint64],
    threads: int,
    progress: _Progress,
) -> _Floats: ...

@final
class Encoder:
    def __new__(cls) -> Self: ...

@final
class Sides:
    def __new__(cls, a: _Side, b: _Side, encoder: Encoder | None = None) -> Self: ...
    def ids(self) -> pa.Array: ...
    def side(self, side: int) -> tuple[NDArray[np.uint32], NDArray[np.uintp] | None]: ...
    def seats(self) -> int: ...
    def take(self, rows: NDArray[np.int64]) -> Sides: ...
    def repeats(self) -> tuple[NDArray[np.int64], int | None]: ...

@final
class Snapshot: ...

@disjoint_base
class Engine:
    def __new__(cls, parent: Engine) -> Self: ...
    def update_one(
        self,
        a: Any,
        b: Any,
        score: float | tuple[float, float],
        *,
        time: Any = None,
        values: Mapping[str, Any] | None = None,
    ) -> float: ...
    def predict_one(
        self, a: Any, b: Any, *, time: Any = None, values: Mapping[str, Any] | None = None
    ) -> float: ...
    @staticmethod
    def _start(program: Program, saved: dict[str, _Floats | pa.Array] | None = None) -> Engine: ...
    def _save(self) -> dict[str, _Floats | pa.Array]: ...
    def _frozen(self) -> Engine: ...
    def _open(self, snapshot: Snapshot) -> Engine: ...
    def _rate(
        self, batch: Batch, want: _Want, table: _Floats, progress: _Progress = None
    ) -> None: ...
    def _update(
        self, batch: Batch, want: _Want, table: _Floats, progress: _Progress = None
    ) -> tuple[Snapshot, Snapshot]: ...
    def _rate_one(self, a: Any, b: Any, score: float | None, details: _Details) -> float | None: ...
    def _inspect(
        self, entity: Any, labels: Sequence[str | None], want: _Want
    ) -> list[float] | None: ...
    def _standings(
        self, labels: Sequence[str | None], want: _Want
    ) -> tuple[pa.Array, NDArray[np.int64], _Floats, _Floats, float]: ...
    def _labels(self) -> pa.Array: ...
    def _now(self) -> tuple[float, float]: ...

@final
class Tapes:
    def __new__(cls) -> Self: ...

@final
class Wave:
    def __new__(
        cls, program: Program, single: bool, threads: int, budget: tuple[int, int]
    ) -> Self: ...
    def score(
        self,
        batch: Batch,
        window: _Window,
        last: bool,
        progress: _Progress = None,
        tapes: Tapes | None = None,
    ) -> None: ...
    def totals(self) -> _Floats: ...
    def capacity(self, entities: int, periods: bool) -> int: ...
