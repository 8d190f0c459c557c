"""Minimises a loss on the unit cube by bounded, damped Gauss-Newton steps."""

import math
from collections import deque
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol

import numpy as np

from eloforge.arrays import Bools, Floats
from eloforge.search.tune_local import Local

SECANTS = 8
# A gain of this much in the loss summed over the rows is within the noise of the results.
NOISE = 2
# Up to this many scored rows times parameters, passes cost too little to economise on.
SMALL_PROBLEM = 250_000
LONGEST_STEP = 0.25
PROBES = np.outer([-1, 1], np.geomspace(1e-3, 0.3, 4)).reshape(-1)


@dataclass(frozen=True)
class Stopping:
    """A search ends when it can gain no more than `tolerance`, or after `max_passes`."""

    tolerance: float = 1e-7
    max_passes: int = 1000

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, Real) and 0 < self.tolerance < math.inf):
            raise ValueError(f"tolerance is {self.tolerance!r}, expected a finite number above 0")
        if not (isinstance(self.max_passes, Integral) and self.max_passes >= 1):
            raise ValueError(f"max_passes is {self.max_passes!r}, expected 1 or more")


class Objective(Protocol):
    """Each call is one pass over the matches."""

    passes: int
    rows: int

    def measure(self, point: Floats) -> Local: ...

    def losses(self, points: Floats) -> Floats: ...


class Descent:
    """The way down from one start.

    Attributes:
        here: The lowest point so far.
        converged: Whether it is a minimum.
        flat: The axes on which the loss was found not to depend there.
        small: Whether the problem is so small that every axis is probed at the end.
    """

    def __init__(self, objective: Objective, start: Floats, tolerance: float) -> None:
        self._objective, self._tolerance = objective, tolerance
        self.here, self.converged = objective.measure(start), False
        self.flat: Bools = np.zeros(len(start), np.bool_)
        self.small = objective.rows * len(start) <= SMALL_PROBLEM

    def run(self, last_pass: int) -> None:
        while self.here.loss < math.inf and self._objective.passes < last_pass:
            level = self._step_down(last_pass)
            # The gradient cannot be trusted where it is 0, or where steps along it have failed.
            doubtful = self.unsettled() | (self.here.gradient == 0) | (not level) | self.small
            if doubtful.any() and self._objective.passes + 2 > last_pass:
                return
            if not (doubtful.any() and self._probe(doubtful)):
                self.converged = level
                return

    def unsettled(self) -> Bools:
        """The axes along which the loss seems to fall by more than the tolerance."""
        return ~(self.here.axis_gains() <= self.least_gain())

    def least_gain(self) -> float:
        return self._tolerance * max(1, abs(self.here.loss))

    def _step_down(self, last_pass: int) -> bool:
        """Steps until that stops paying, and says whether that is because nothing is left."""
        secants: deque[tuple[Floats, Floats]] = deque(maxlen=SECANTS)
        # The damping is this many times the gain that is left, so it fades near the minimum.
        caution, at = 1.0, self.here
        while True:
            model, least = at.corrected(secants), self.least_gain()
            if (left := model.lowest(least)[1]) <= least:
                if at is self.here:
                    return True
                caution, at = caution * 16, self.here
                continue
            point, promised = model.lowest(caution * left)
            while abs(point - at.point).max() > LONGEST_STEP:
                caution *= 2
                point, promised = model.lowest(caution * left)
            if promised < least / 1000 or self._objective.passes >= last_pass:
                return False
            there = self._objective.measure(point)
            kept = (at.loss - there.loss) / promised
            # The curvature changes over a long step: take its secant only if it was too timid.
            short = promised * self._objective.rows < NOISE
            if kept > (-3 if short else 1.5):
                secants.append((point - at.point, there.gradient - at.gradient))
            if there.loss < self.here.loss:
                caution *= 4 if kept < 0.25 else 1 / 4 if kept > 0.6 and at is self.here else 1
                at = self.here = there
            elif at is self.here and not short and there.loss < math.inf:
                # A long step leaves a curved valley, and the next may come back further along it.
                at = there
            else:
                caution, at = caution * 16, self.here

    def _probe(self, axes: Bools) -> bool:
        """Tries points along these axes, and says whether it moved to a lower one.

        A standard deviation counts by its square, so at 0 it has no gradient, whatever is best.
        """
        moves = np.kron(np.eye(len(axes))[axes], PROBES[:, None])
        points = (self.here.point + np.vstack([0 * moves[0], moves])).clip(0, 1)
        losses = self._objective.losses(points)
        self.flat[:] = False
        self.flat[axes] = (losses[1:] == losses[0]).reshape(-1, len(PROBES)).all(axis=1)
        if losses.min() >= losses[0] - self.least_gain():
            return False
        before, there = self.here, self._objective.measure(points[losses.argmin()])
        if there.loss < before.loss:
            self.here, self.flat = there, np.zeros_like(axes)
        return self.here is not before
