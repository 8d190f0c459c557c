"""Minimises a loss on the unit cube, given that many points cost little more than one."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eloforge.arrays import Floats
from eloforge.search.spaces import _sobol

# The step of a difference, where the curvature is 1. Rounding then costs the gradient 1e-11 and
# the curvature 1e-7.
STEP = 1e-4
LEAST_CURVATURE = 1e-4
LONGEST_FIRST_MOVE = 0.25
DRIFT = 4


class Local(NamedTuple):
    """The loss at a point, and its first and second derivatives along each axis."""

    point: Floats
    loss: float
    gradient: Floats
    curvature: Floats

    def scale(self) -> Floats:
        """Stretches each axis so that a step down the gradient is Newton's, or a shorter one."""
        least = np.maximum(abs(self.slope()) / LONGEST_FIRST_MOVE, LEAST_CURVATURE)
        return np.sqrt(np.maximum(abs(self.curvature), least))

    def slope(self) -> Floats:
        """The gradient, less what pushes against a bound."""
        blocked = np.where(self.gradient > 0, self.point <= 0, self.point >= 1)
        return np.where(blocked, 0, self.gradient)


def differences(losses: Callable[[Floats], Floats], point: Floats, steps: Floats) -> Local:
    """Fits a parabola along each axis, from one call. Beside a bound both steps go inwards."""
    up = np.where(point + steps > 1, -2 * steps, steps)
    down = np.where(point - steps < 0, 2 * steps, -steps)
    found = losses(np.vstack([point, point + np.diag(up), point + np.diag(down)]))
    with np.errstate(invalid="ignore"):
        above, below = (found[1:].reshape(2, -1) - found[0]) / [up, down]
        curvature = 2 * (above - below) / (up - down)
        derivatives = np.array([above - curvature * up / 2, curvature])
    return Local(point, float(found[0]), *np.where(np.isfinite(derivatives), derivatives, 0))


class OutOfPasses(Exception):
    pass


class Descent:
    """`losses` takes a row for each point, and gives infinity where the model diverges."""

    def __init__(
        self, losses: Callable[[Floats], Floats], start: Floats, tolerance: float, max_passes: int
    ) -> None:
        self._losses, self._tolerance, self._max_passes = losses, tolerance, max_passes
        self.point, self.loss, self.passes = start, math.inf, 0
        self._steps = np.full(len(start), STEP / 10)

    def run(self, draws: int, seed: int) -> bool:
        try:
            self.losses(np.vstack([self.point, _sobol(len(self.point), draws, seed)]))
            while self.loss < math.inf:
                before = self.loss
                self.descend()
                if before - self.loss <= self._tolerance:
                    return True
        except OutOfPasses:
            pass
        return False

    def losses(self, points: Floats) -> Floats:
        if self.passes == self._max_passes:
            raise OutOfPasses
        self.passes += 1
        found = self._losses(points)
        if found.min() < self.loss:
            self.point, self.loss = points[found.argmin()], float(found.min())
        return found

    def descend(self) -> None:
        from scipy.optimize import Bounds, minimize

        first = differences(self.losses, self.point, self._steps)
        scale = first.scale()
        self._steps = STEP / np.maximum(scale, 1)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            here = differences(self.losses, scaled / scale, self._steps)
            if here.loss > first.loss + 1:
                return first.loss + 1, np.zeros_like(scaled)
            return here.loss, here.gradient / scale

        options = {"maxcor": 50, "ftol": self._tolerance / 10, "gtol": 0, "maxiter": 40}
        minimize(
            objective,
            first.point * scale,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0 * scale, scale),
            options=options,
        )
