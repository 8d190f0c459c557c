"""Minimises a loss on the unit cube, given that many points cost little more than one."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple, TypeAlias

import numpy as np

from eloforge.arrays import Bools, Floats

# Takes a row for each point, and gives infinity where the model diverges.
Losses: TypeAlias = Callable[[Floats], Floats]

# The step of a difference, where the curvature is 1. Rounding then costs the gradient 1e-11 and
# the curvature 1e-7.
STEP = 1e-4
LEAST_CURVATURE = 1e-4
LONGEST_FIRST_MOVE = 0.25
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


class Local(NamedTuple):
    """The loss at a point, and its first and second derivatives along each axis."""

    point: Floats
    loss: float
    gradient: Floats
    curvature: Floats

    def slope(self) -> Floats:
        """The gradient, less what pushes against a bound."""
        blocked = np.where(self.gradient > 0, self.point <= 0, self.point >= 1)
        return np.where(blocked, 0, self.gradient)

    def scale(self) -> Floats:
        """Stretches each axis so that a step down the gradient is Newton's, or a shorter one."""
        least = np.maximum(abs(self.slope()) / LONGEST_FIRST_MOVE, LEAST_CURVATURE)
        return np.sqrt(np.maximum(abs(self.curvature), least))

    def flat(self) -> Bools:
        """The axes on which the loss does not depend here."""
        flat: Bools = (self.gradient == 0) & (self.curvature == 0)
        return flat

    def gains(self) -> Floats:
        """What that step promises along each axis alone, if it stays in the cube."""
        stiffness = self.scale() ** 2
        move = (self.point - self.gradient / stiffness).clip(0, 1) - self.point
        gains: Floats = -move * (self.gradient + stiffness * move / 2)
        return gains


def differences(losses: Losses, point: Floats, steps: Floats) -> Local:
    """Fits a parabola along each axis, from one call. Beside a bound both steps go inwards."""
    up = np.where(point + steps > 1, -2 * steps, steps)
    down = np.where(point - steps < 0, 2 * steps, -steps)
    found = losses(np.vstack([point, point + np.diag(up), point + np.diag(down)]))
    with np.errstate(invalid="ignore"):
        above, below = chords = (found[1:].reshape(2, -1) - found[0]) / [up, down]
        curvature = 2 * (above - below) / (up - down)
        gradient = above - curvature * up / 2
    # Where a neighbour diverged, the other one's chord is all that is known.
    sound = np.isfinite(chords)
    gradient = np.where(sound.all(axis=0), gradient, chords.sum(axis=0, where=sound))
    return Local(point, float(found[0]), gradient, np.where(sound.all(axis=0), curvature, 0))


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
        unknown = np.full(len(start), math.nan)
        self.best = Local(start, math.inf, unknown, unknown)
        self._steps = np.full(len(start), STEP / 10)

    def consider(self, points: Floats) -> None:
        """Starts from the lowest of these points, unless a lower one is known."""
        with suppress(_OutOfPassesError):
            found = self._pass(points)
            if found.min() < self.best.loss:
                self.best = self.best._replace(point=points[found.argmin()], loss=found.min())

    def run(self) -> bool:
        """Whether it converged: whether a fresh start from the end gained next to nothing."""
        with suppress(_OutOfPassesError):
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

    def _measure(self, point: Floats) -> Local:
        here = differences(self._pass, point, self._steps)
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
