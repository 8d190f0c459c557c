"""Forecasts beside what came of them."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from eloforge import Matches
from eloforge.evaluation.calibration import calibration as tabulate
from eloforge.plot.canvas import GREY, MAIN, axes, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def calibration(source: Any, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
    """The mean result against the mean forecast, in bins. Honest forecasts lie on the diagonal.

    Args:
        source: A run, a backtest, outside forecasts, or the table from `eloforge.calibration`.
        ax: Where to draw.
        **options: As for `eloforge.calibration`: bins, of, side, since, until, where and so on.
    """
    if isinstance(source, Matches):
        raise TypeError("expected forecasts, such as model.replay(matches), got Matches")
    if not isinstance(source, pa.Table):
        source = tabulate(source, **options)
    elif options:
        raise TypeError(f"a table is binned already, so it takes no {', '.join(options)}")
    forecast, observed, lower, upper, n = (
        np.asarray(source[name]) for name in ("forecast", "observed", "lower", "upper", "n")
    )
    ax = axes(ax, (5, 5))
    ideal = ax.axline(
        (forecast[0], forecast[0]), slope=1, color=GREY, linestyle="--", label="Perfect calibration"
    )
    ax.vlines(forecast, lower, upper, color=MAIN, alpha=0.45, linewidth=2)
    bins = ax.scatter(
        forecast,
        observed,
        s=10 + 70 * n / n.max(),
        color=MAIN,
        zorder=3,
        label=f"{n.sum():,} matches, in bins",
    )
    legend(ax, [bins, ideal], "upper left")
    ax.set(xlabel="Mean forecast", ylabel="Mean result")
    return ax
