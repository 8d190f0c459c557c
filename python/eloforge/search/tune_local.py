"""A quadratic model of a loss around one point of the unit cube."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eloforge.arrays import Floats

# Keeps the curvature invertible where two parameters do the same thing.
RIDGE = 1e-10
# A secant update leaves at least this share of the curvature along its step (Powell's damping).
LEAST_SHARE = 0.2


class Local(NamedTuple):
    """The loss at a point, which is infinite if the model diverged there, and its derivatives."""

    point: Floats
    loss: float
    gradient: Floats
    curvature: Floats

    def corrected(self, secants: Iterable[tuple[Floats, Floats]]) -> "Local":
        """With a BFGS update for each earlier step and the change in gradient over it.

        A Gauss-Newton matrix leaves out that forecasts are not linear in the parameters, which
        matters most for those that the matches say least about.
        """
        # Updating a square root keeps rounding from making the curvature negative.
        scale = np.sqrt(self.curvature.diagonal() + RIDGE**2)
        root = _square_root(self.curvature, scale) * scale
        for step, change in secants:
            along = root @ step
            expected, modelled, measured = along @ root, along @ along, step @ change
            if measured < LEAST_SHARE * modelled:
                share = (1 - LEAST_SHARE) * modelled / (modelled - measured)
                change, measured = expected + share * (change - expected), LEAST_SHARE * modelled
            root += np.outer(along, change * np.sqrt(modelled / measured) - expected) / modelled
        return self._replace(curvature=root.T @ root)

    def lowest(self, damping: float) -> tuple[Floats, float]:
        """The model's lowest point in the cube, with `damping` added to the curvature along each
        axis, and the gain that the model promises there."""
        from scipy.optimize import lsq_linear

        damped = self.curvature + damping * np.eye(len(self.point))
        scale = np.sqrt(damped.diagonal())
        root = _square_root(damped, scale)
        found = lsq_linear(
            root,
            np.linalg.solve(root.T, -self.gradient / scale),
            bounds=(-self.point * scale, (1 - self.point) * scale),
            method="bvls",
            tol=1e-14,
        )
        # Scaling rounds, but a point on a bound should be on it, and one with no slope stay put.
        exact = [self.gradient == 0, found.active_mask < 0, found.active_mask > 0]
        point = np.select(exact, [self.point, 0, 1], self.point + found.x / scale).clip(0, 1)
        step = point - self.point
        return point, float(-step @ (self.gradient + self.curvature @ step / 2))

    def axis_gains(self) -> Floats:
        """What a Newton step promises along each axis alone, unless a bound is in its way."""
        blocked = np.where(self.gradient > 0, self.point <= 0, self.point >= 1)
        slope = np.where(blocked, 0, self.gradient)
        gains: Floats = slope**2 / (2 * self.curvature.diagonal()).clip(np.finfo(float).tiny)
        return gains


def _square_root(matrix: Floats, scale: Floats) -> Floats:
    """An invertible R for which RᵀR is the matrix, with its rows and columns divided by `scale`."""
    scaled = matrix / np.outer(scale, scale)
    return np.asarray(np.linalg.cholesky(scaled + RIDGE * np.eye(len(scale))).T, np.float64)
