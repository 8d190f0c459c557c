"""Ratings and weights, over time and side by side."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import Leaderboard, Ratings, Run
from eloforge.arrays import Floats, Rows
from eloforge.errors import suggest
from eloforge.plot.canvas import COLOURS, GREY, axes, expect, label, legend, styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SDS_IN_95_PERCENT = 1.96
MOST_POINTS = 4_000


def history(
    source: Run | pa.Table,
    entities: Any = None,
    *,
    top: int = 5,
    names: Mapping[Any, str] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Ratings over time, each in its 95% band if the model keeps a variance.

    Args:
        source: A run, or a table like its `history()`.
        entities: One id or several. By default, the `top` with the highest ratings at the end.
        top: How many to draw when `entities` is not given.
        names: What to call each id, as from `datasets.player_names`.
        ax: Where to draw.
    """
    expect(source, Run | pa.Table, "a Run or its history")
    if entities is None:
        entities = _leaders(source, _checked_top(top))
    elif isinstance(entities, str) or not isinstance(entities, Iterable):
        entities = [entities]
    elif isinstance(entities, pa.Array | pa.ChunkedArray):
        entities = entities.to_pylist()
    histories = {entity: _history_of(source, entity) for entity in entities}
    ax = _over_time(source, histories, "rating", names or {}, ax)
    banded = any("sd" in table.column_names for table in histories.values())
    ax.set_ylabel("Rating, with 95% band" if banded else "Rating")
    return ax


def weights(run: Run, *, ax: "Axes | None" = None) -> "Axes":
    """Each regressor's weight over time."""
    expect(run, Run, "a Run")
    if not (regressors := list(run.ratings.weights)):
        raise ValueError("the model has no regressors, so it has no weights to draw")
    table = run.weight_history()
    histories = {name: _rows_with(table, "regressor", name) for name in regressors}
    ax = _over_time(run, histories, "weight", {}, ax)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set_ylabel("Weight, in points")
    return ax


def leaderboard(
    source: Leaderboard | Ratings | Run | pa.Table,
    *,
    top: int = 20,
    names: Mapping[Any, str] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The highest ratings, each with its interval where there is one.

    Args:
        source: What `eloforge.leaderboard` returned, or ratings, or the table of either. Ratings
            with a variance get 95% intervals.
        top: How many to draw.
        names: What to call each id.
        ax: Where to draw.
    """
    expect(source, Leaderboard | Ratings | Run | pa.Table, "a Leaderboard, Ratings or a table")
    source = source.ratings if isinstance(source, Run) else source
    table = (source if isinstance(source, pa.Table) else source.table()).slice(0, _checked_top(top))
    places, rows = np.arange(len(table)), table.to_pylist()
    ax = axes(ax, (7, 1 + 0.25 * len(table)))

    # Groups that never met share an axis but not a scale, so each is named and has its own colour.
    colours = [COLOURS[(row.get("group", 1) - 1) % len(COLOURS)] for row in rows]
    if (interval := _interval(table)) is not None:
        ax.hlines(places, *interval, colors=colours, linewidth=2, alpha=0.45)
    ax.scatter(np.asarray(table["rating"]), places, c=colours, s=24, zorder=3)
    ax.set_yticks(places, [_entry(row, names or {}) for row in rows])
    ax.set_ylim(max(len(table), 1) - 0.4, -0.6)
    level = 0.95 if "sd" in table.column_names else getattr(source, "level", None)
    confidence = "" if level is None else f"{100 * level:g}% "
    ax.set_xlabel("Rating" if interval is None else f"Rating, with {confidence}interval")
    return ax


def _checked_top(top: int) -> int:
    if top < 1:
        raise ValueError(f"top is {top}, expected 1 or more")
    return top


def _leaders(source: Run | pa.Table, top: int) -> list[Any]:
    if isinstance(source, Run):
        table = source.ratings.table()
    else:
        last = source.group_by("entity", use_threads=False).aggregate([("rating", "last")])
        table = last.sort_by([("rating_last", "descending")])
    return list(table["entity"][:top].to_pylist())


def _history_of(source: Run | pa.Table, entity: Any) -> pa.Table:
    if isinstance(source, Run):
        return source.history(entity)
    if entity not in (known := source["entity"].unique().to_pylist()):
        raise KeyError(f"{entity!r} is not rated. {suggest(entity, known)}")
    return _rows_with(source, "entity", entity)


def _rows_with(table: pa.Table, column: str, value: Any) -> pa.Table:
    import pyarrow.compute as pc

    return table.filter(pc.equal(table[column], value))


def _over_time(
    source: Run | pa.Table,
    histories: Mapping[Any, pa.Table],
    column: str,
    names: Mapping[Any, str],
    ax: "Axes | None",
) -> "Axes":
    ax, lines, bands = axes(ax), [], []
    for (key, whole), style in zip(histories.items(), styles(), strict=False):
        kept = _outline(np.asarray(whole[column]))
        table, moments = whole.take(kept), _moments(source, whole)[kept]
        name, values = label(names.get(key, key)), np.asarray(table[column])
        marker = "o" if len(table) == 1 else None
        lines += ax.plot(moments, values, label=name, marker=marker, linewidth=1.3, **style)
        if len(table) and (band := _interval(table)) is not None:
            bands.append((moments, band, style["color"]))
        if moments.dtype.kind == "M":
            _concise_dates(ax)
        else:
            ax.set_xlabel("Time" if "time" in table.column_names else "Match")
            ax.locator_params("x", integer=True)
    if bands:
        # A newcomer's band is wide enough to flatten every line, so only the usual widths count.
        low, high = ax.get_ylim()
        reach = max(np.median(upper - lower) / 2 for _, (lower, upper), _ in bands)
        ax.set_ylim(low - reach, high + reach)
    for moments, band, colour in bands:
        ax.fill_between(moments, *band, color=colour, alpha=0.13, linewidth=0)
    legend(ax, lines, "beside")
    ax.margins(x=0.01)
    return ax


def _moments(source: Run | pa.Table, table: pa.Table) -> NDArray[Any]:
    """Each row's time or, where there are no times, its match's place in the playing order."""
    if "time" in table.column_names:
        return np.asarray(table["time"])
    if isinstance(source, Run):
        places = source.matches.ordered.in_input_order(np.arange(len(source.matches)))
        return np.asarray(places.take(table["row"]) + 1)
    return np.arange(len(table)) + 1


def _outline(values: Floats) -> Rows:
    """Few enough rows to draw quickly: both ends, and each stretch's lowest and highest value."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    size, last = -(-2 * len(values) // MOST_POINTS), len(values) - 1
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    starts = size * np.arange(len(stretches))
    return np.unique(np.r_[0, starts + stretches.argmin(1), starts + stretches.argmax(1), last])


def _interval(table: pa.Table) -> tuple[Floats, Floats] | None:
    if "sd" in table.column_names:
        rating, reach = np.asarray(table["rating"]), SDS_IN_95_PERCENT * np.asarray(table["sd"])
        return rating - reach, rating + reach
    if "lower" in table.column_names and table["lower"].null_count < len(table):
        return np.asarray(table["lower"]), np.asarray(table["upper"])
    return None


def _entry(row: Mapping[str, Any], names: Mapping[Any, str]) -> str:
    remarks = [f"group {row['group']}" if "group" in row else None, row.get("flag")]
    name = label(names.get(row["entity"], row["entity"]))
    return f"{name} ({', '.join(filter(None, remarks))})" if any(remarks) else name


def _concise_dates(ax: "Axes") -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    # The default of up to eleven years does not fit a panel that shares its width with a legend.
    ticks = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(ticks)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
