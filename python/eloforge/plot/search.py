"""What a sweep found: how good its sets are, where the best lie, and how they learn."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from eloforge import Elo, Forecaster, Matches, Metrics, Sweep
from eloforge.arrays import Floats
from eloforge.errors import DivergedError, suggest
from eloforge.plot.canvas import COLOURS, GREY, MAIN, axes, expect, label, legend, styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sweep(
    found: Sweep,
    *,
    by: str = "log_loss",
    reference: Metrics | float | Mapping[str, Metrics | float] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A histogram of a metric over the sets. Those far worse than the rest are only counted.

    Args:
        found: The sweep.
        by: The metric.
        reference: Another model's metrics on the same rows, or several models' by name, to mark.
        ax: Where to draw.
    """
    expect(found, Sweep, "a Sweep")
    values = _best_first(found, by, by)
    references = reference if isinstance(reference, Mapping) else {"Reference": reference}
    marks = {
        name: each.to_dict()[by] if isinstance(each, Metrics) else each
        for name, each in references.items()
        if each is not None
    }
    # Tukey's outer fence, on the bad side only: a long tail would squeeze the good sets into a bar.
    good, bad = values[len(values) // 4], values[3 * len(values) // 4]
    ends = [values[0], bad + 3 * (bad - good), *marks.values()]
    shown = values[(min(ends) <= values) & (values <= max(ends))]

    ax = axes(ax)
    ax.hist(shown, bins=int(np.clip(np.sqrt(len(shown)), 10, 80)), color=MAIN, alpha=0.45)
    lines = [ax.axvline(values[0], color=MAIN, label=f"Best set: {values[0]:.4f}")]
    for (name, mark), style in zip(marks.items(), styles(skip=1), strict=False):
        lines.append(ax.axvline(mark, label=f"{label(name)}: {mark:.4f}", **style))
    legend(ax, lines)
    left_out = len(found.table) - len(shown)
    ax.set(xlabel=f"{by} ({left_out:,} worse sets not shown)" if left_out else by, ylabel="Sets")
    return ax


def pairs(
    found: Sweep,
    x: str | None = None,
    y: str | None = None,
    *,
    top: int = 50,
    by: str = "log_loss",
    ax: "Axes | None" = None,
) -> "Axes":
    """Where the `top` sets lie among the rest, by a pair of parameters.

    Args:
        found: The sweep.
        x: A parameter. By default, the first.
        y: Another parameter, or a metric. By default, the next parameter or, failing that, `by`.
        top: How many sets stand out.
        by: The metric that picks them.
        ax: Where to draw.
    """
    expect(found, Sweep, "a Sweep")
    x = x or next(name for name in [*found.params, by] if name != y)
    y = y or next(name for name in [*found.params, by] if name != x)
    across, up = _best_first(found, x, by), _best_first(found, y, by)
    ax, top = axes(ax, (6, 4.5)), min(top, len(up))
    ax.scatter(across[top:], up[top:], s=4, color=GREY, alpha=0.35, linewidth=0, rasterized=True)
    leaders = ax.scatter(across[:top], up[:top], s=16, color=MAIN, label=f"Best {top:,} by {by}")
    best = ax.scatter(across[0], up[0], s=140, color=COLOURS[1], marker="*", label="Best set")
    legend(ax, [leaders, best], "above")
    ax.set(xlabel=label(x), ylabel=label(y))
    return ax


def k_curves(
    models: Forecaster | Mapping[str, Forecaster], *, matches: int = 300, ax: "Axes | None" = None
) -> "Axes":
    """K against the number of matches played: a thin line for each member of an ensemble.

    A `Kalman` rule's K is that of two newcomers who trade wins once a day.

    Args:
        models: A model or an ensemble, such as `found.top(50)`, or several by name.
        matches: How far the curves go.
        ax: Where to draw.
    """
    if matches < 2:
        raise ValueError(f"matches is {matches}, expected 2 or more")
    named = models if isinstance(models, Mapping) else {"": models}
    for model in named.values() or [None]:
        expect(model, Forecaster, "a model, such as found.top(50)")
    days = np.arange(matches)
    duel = Matches(a=np.zeros_like(days), b=np.ones_like(days), score=days % 2, time=days)
    scale = next(iter(named.values())).program.scale
    ax, lines = axes(ax), []
    for (name, model), style in zip(named.items(), styles(), strict=False):
        members = [member for member, _ in model.weighted_members()]
        curves = np.transpose([_k(each, duel) * scale / each.scale for each in members])
        weight = {"linewidth": 2} if len(members) == 1 else {"linewidth": 0.7, "alpha": 0.5}
        lines.append(ax.plot(days, curves, label=label(name), **style, **weight)[0])
    if isinstance(models, Mapping):
        legend(ax, lines)
    ax.set(xlabel="Matches played, n", ylabel="K(n), in points", xlim=(0, matches - 1))
    ax.set_ylim(bottom=0)
    return ax


def _best_first(found: Sweep, column: str, by: str) -> Floats:
    """A column of the sets that did not diverge."""
    if column not in (known := [*found.params, *found.metrics]):
        raise ValueError(f"the sweep has no {column!r}. {suggest(column, known)}")
    table = found.ranked(by)
    values: Floats = np.asarray(table[column])[~np.asarray(table["diverged"])]
    if not len(values):
        raise DivergedError("every set diverged, so there is nothing to draw")
    return values


def _k(model: Elo, duel: Matches) -> Floats:
    """K is read off the engine's own steps, so any K rule can be drawn with no second formula."""
    run = Elo(k_factor=model.k_factor, scale=model.scale, initial=0).replay(duel)
    steps = run.history(0)
    k: Floats = np.subtract(steps["rating"], steps["before"]) / (duel.score - run.forecast)
    return k
