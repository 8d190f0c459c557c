"""Minimises a loss on the unit cube, given that many points cost little more than one."""

import math
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from eloforge.arrays import Floats
from eloforge.search.tune_local import Local, Losses, differences

# The step of a difference, where the curvature is 1. Rounding then costs the gradient 1e-11 and
# the curvature 1e-7.
STEP = 1e-4
NEWTON_STEPS = 20
# A Newton step is damped by this many times the gain that is left, and more after each failure.
CAUTION = 10
# The axes are scaled afresh once a curvature is this many times what they were scaled for.
STALE = 30
SETTLING_STEPS = 8
# A narrow valley can hold this many times the gain that its axes promise one by one.
VALLEY = 100
HOPS = np.outer([-1, 1], np.geomspace(1e-3, 0.3, 6)).reshape(-1)


@dataclass(frozen=True)
class Stopping:
    """A descent ends when it gains no more than `tolerance`, or after `max_passes`."""

    tolerance: float = 1e-7
    max_passes: int = 1000

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, Real) and 0 < self.tolerance < math.inf):
            raise ValueError(f"tolerance is {self.tolerance!r}, expected a finite number above 0")
        if not (isinstance(self.max_passes, Integral) and self.max_passes >= 1):
            raise ValueError(f"max_passes is {self.max_passes!r}, expected 1 or more")


class _OutOfPassesError(Exception):
    pass


class Descent:
    """Bounded L-BFGS-B, on axes that are scaled by curvature and scaled again when that changes.

    Attributes:
        best: The lowest point that was tried. Its derivatives are NaN until they are measured.
        passes: How often `losses` was called.
    """

    def __init__(self, losses: Losses, start: Floats, stopping: Stopping) -> None:
        self._losses, self._stopping, self.passes = losses, stopping, 0
        self.best = Local.unmeasured(start, math.inf)
        self._steps = np.full(len(start), STEP / 10)

    def consider(self, points: Floats) -> None:
        """Starts from the lowest of these points, unless a lower one is known."""
        with suppress(_OutOfPassesError):
            found = self._pass(points)
            if found.min() < self.best.loss:
                self.best = Local.unmeasured(points[found.argmin()], found.min())

    def approach(self) -> None:
        """Takes a few damped Newton steps, each of which costs a point for every pair of axes."""
        with suppress(_OutOfPassesError):
            self._measure(self.best.point, pairs=True)
            caution = CAUTION / max(1, abs(self.best.loss))
            for _ in range(NEWTON_STEPS):
                if self.best.mixed is None or self.best.loss == math.inf or self._is_level():
                    return
                self._steps = STEP / np.maximum(self.best.scale(), 1)
                point = self.best.newton(damping=caution * self.best.gains().sum())
                if self._measure(point, pairs=True) is not self.best:
                    caution *= CAUTION

    def run(self) -> bool:
        """Whether it converged: whether a fresh start from the end gained next to nothing."""
        with suppress(_OutOfPassesError):
            if np.isnan(self.best.gradient).any():
                self._measure(self.best.point)
            while self.best.loss < math.inf:
                before = self.best.loss
                if not self._is_level():
                    self._descend()
                if before - self.best.loss <= self._least_gain() and not self._leave_saddle():
                    return True
        return False

    def restore(self, start: Floats) -> bool:
        """Takes the flat axes back to `start` if that costs nothing, and says whether any moved."""
        before = self.best
        point = np.where(self.best.flat(), start, self.best.point)
        if (point != self.best.point).any():
            with suppress(_OutOfPassesError):
                self._measure(point)
        return self.best is not before

    def unsettled(self) -> list[int]:
        """The axes along which the loss still falls by more than the tolerance."""
        return np.flatnonzero(~(self.best.gains() <= self._least_gain())).tolist()

    def _is_level(self) -> bool:
        return bool(self.best.gains().sum() <= self._least_gain() / VALLEY)

    def _least_gain(self) -> float:
        return self._stopping.tolerance * max(1, abs(self.best.loss))

    def _pass(self, points: Floats) -> Floats:
        if self.passes >= self._stopping.max_passes:
            raise _OutOfPassesError
        self.passes += 1
        return self._losses(points)

    def _measure(self, point: Floats, *, pairs: bool = False) -> Local:
        here = differences(self._pass, point, self._steps, pairs=pairs)
        if here.loss <= self.best.loss:
            self.best = here
        return here

    def _leave_saddle(self) -> bool:
        """Hops along each axis that curves down, and says whether that led lower.

        A standard deviation counts by its square, so at 0 it has no gradient, whatever is best.
        """
        axes = np.eye(len(self.best.point))[self.best.curvature < 0]
        if not len(axes):
            return False
        points = np.unique((self.best.point + np.kron(HOPS[:, None], axes)).clip(0, 1), axis=0)
        found = self._pass(points)
        if lower := bool(found.min() < self.best.loss - self._least_gain()):
            self._measure(points[found.argmin()])
        return lower

    def _descend(self) -> None:
        from scipy.optimize import Bounds, OptimizeResult, minimize

        first, scale = self.best, self.best.scale()
        self._steps = STEP / np.maximum(scale, 1)
        start, ceiling = first.point * scale, first.loss + max(1, abs(first.loss))
        trail = [first.loss]

        def objective(scaled: Floats) -> tuple[float, Floats]:
            # An axis that has not moved keeps its exact value, which scaling would round.
            point = np.where(scaled == start, first.point, scaled / scale)
            here = first if (scaled == start).all() else self._measure(point)
            if here.loss > ceiling:
                # A line search backs away from a high plateau, but gives up at infinity.
                return ceiling, np.zeros_like(scaled)
            return here.loss, here.gradient / scale

        def stop_if_level_or_stale(intermediate_result: OptimizeResult) -> None:
            trail.append(intermediate_result.fun)
            drift = abs(np.log(self.best.scale() / scale))[self.best.slope() != 0].max(initial=0)
            if self._is_level() or (len(trail) > SETTLING_STEPS and 2 * drift > math.log(STALE)):
                raise StopIteration

        minimize(
            objective,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0 * scale, scale),
            callback=stop_if_level_or_stale,
            options={"maxcor": 100, "ftol": self._stopping.tolerance / 10, "gtol": 0},
        )
