"""The shape of a loss around one point of the unit cube, from differences to its neighbours."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from eloforge.arrays import Bools, Floats

# Takes a row for each point, and gives infinity where the model diverges.
Losses: TypeAlias = Callable[[Floats], Floats]

LEAST_CURVATURE = 1e-4
LONGEST_FIRST_MOVE = 0.25


class Local(NamedTuple):
    """The loss at a point, and its first and second derivatives along each axis."""

    point: Floats
    loss: float
    gradient: Floats
    curvature: Floats
    # The mixed second derivatives, in the order of `np.triu_indices`, if they were measured.
    mixed: Floats | None = None

    @classmethod
    def unmeasured(cls, point: Floats, loss: float) -> "Local":
        return cls(point, loss, *np.full((2, len(point)), np.nan))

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

    def newton(self, damping: float) -> Floats:
        """The lowest point nearby of the quadratic, with every direction made to curve up, and
        `damping` added to its curvature on the scaled axes."""
        from scipy.optimize import lsq_linear

        scale = self.scale()
        hessian = np.diag(np.maximum(abs(self.curvature), LEAST_CURVATURE))
        hessian[np.triu_indices(len(scale), 1)] = self.mixed
        values, directions = np.linalg.eigh(hessian / np.outer(scale, scale), UPLO="U")
        roots = np.sqrt(abs(values) + damping)
        ends = (self.point + LONGEST_FIRST_MOVE * np.array([[-1], [1]])).clip(0, 1)
        found = lsq_linear(
            roots[:, None] * directions.T,
            -(self.gradient / scale) @ directions / roots,
            bounds=tuple((ends - self.point) * scale),
            method="bvls",
        )
        moved = np.where(self.flat(), self.point, self.point + found.x / scale)
        # Scaling rounds, and a point on a bound should be exactly on it.
        return np.select([found.active_mask < 0, found.active_mask > 0], list(ends), moved)


def differences(losses: Losses, point: Floats, steps: Floats, *, pairs: bool) -> Local:
    """Fits a parabola along each axis, from one call. Beside a bound both steps go inwards."""
    up = np.where(point + steps > 1, -2 * steps, steps)
    down = np.where(point - steps < 0, 2 * steps, -steps)
    first, second = np.triu_indices(len(point) if pairs else 0, 1)
    ups = np.diag(up)
    moves = np.vstack([0 * up, ups, np.diag(down), ups[first] + ups[second]])
    (loss,), sides, corners = np.split(losses(point + moves), [1, 1 + 2 * len(point)])
    with np.errstate(invalid="ignore"):
        above, below = chords = (sides.reshape(2, -1) - loss) / [up, down]
        mixed = (corners - sides[first] - sides[second] + loss) / (up[first] * up[second])
        curvature = 2 * (above - below) / (up - down)
        gradient = above - curvature * up / 2
    # Where a neighbour diverged, the other one's chord is all that is known.
    sound = np.isfinite(chords)
    gradient = np.where(sound.all(axis=0), gradient, chords.sum(axis=0, where=sound))
    curvature = np.where(sound.all(axis=0), curvature, 0)
    mixed = np.where(np.isfinite(mixed), mixed, 0)
    return Local(point, float(loss), gradient, curvature, mixed if pairs else None)
