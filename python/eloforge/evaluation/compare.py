"""Several forecasters on the same rows, and whether their differences are more than luck."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.display import Shown
from eloforge.errors import suggest
from eloforge.evaluation.aligned import AlignedForecasts, check_level
from eloforge.metrics import MetricSums

MOST_GROUPS = 10_000
MOST_BLOCKS = 10_000

Columns = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """What `compare` found. With `by`, each table starts with that column.

    Attributes:
        table: A row for each forecaster: name, n and every metric.
        differences: A row for each metric of each forecaster but the baseline: name, metric,
            difference (its value less the baseline's), lower, upper and a two-sided p_value. The
            last three are NaN where the rows make only one block.
        baseline: The name of the forecaster that the others are measured from.
        level: The intervals' coverage.
        n: How many rows were scored.
    """

    table: pa.Table
    differences: pa.Table
    baseline: str
    level: float
    n: int

    def title_and_table(self) -> tuple[str, pa.Table]:
        keys = self.table.column_names[: self.table.column_names.index("log_loss") + 1]
        shown = self.table.select(keys)
        is_other = np.asarray(self.table["name"]) != self.baseline
        losses = self.differences.filter(np.asarray(self.differences["metric"]) == "log_loss")
        losses = losses.take(pa.array(is_other.cumsum() - 1, mask=~is_other))
        for name in "difference", "lower", "upper":
            shown = shown.append_column(name, losses[name])
        intervals = f"differences from {self.baseline!r} with {100 * self.level:g}% intervals"
        return f"Comparison on {self.n:,} matches; {intervals}", shown


def compare(
    forecasts: Mapping[str, Any] | Sequence[Any],
    *,
    baseline: str | None = None,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    by: Any = None,
    level: float = 0.95,
    blocks: int = 20,
    matches: Matches | None = None,
    outcome: Literal["binary", "count"] | None = None,
) -> Comparison:
    """Scores forecasters on the rows that all of them forecast, and pairs each with a baseline.

    A model that misjudges a player does so for months, so rows are not independent. The intervals
    therefore come from a jackknife over long blocks of consecutive matches, with Student's t.

    Args:
        forecasts: By name: runs, backtests, or outside forecasts in input row order. Those are side
            a's expected scores, or three columns for win, draw and loss; as arrays or as column
            names. A row that one of them leaves null or NaN is left out for all. The entries of a
            list are named "0", "1" and so on.
        baseline: The name that differences are measured from. By default, the first.
        since: The first time that counts.
        until: The first time that no longer counts.
        where: A mask in input row order, or the name of a column that holds one.
        by: A column, or its values. Each of its groups is compared apart.
        level: The intervals' coverage.
        blocks: How many blocks. Each should be long beside the life of a forecaster's mistakes.
            Matches of one time stay in one block.
        matches: Needed if all the forecasts are from outside.
        outcome: `"count"` if all are from outside, and are the means of Poisson counts.

    Examples:
        >>> from eloforge import Elo
        >>> run = Elo().replay(Matches(winner=["A"] * 40, loser=["B"] * 40))
        >>> loss = compare({"coin": [0.5] * 40, "elo": run}).differences.to_pylist()[0]
        >>> loss["metric"], loss["upper"] < 0
        ('log_loss', True)
    """
    entries = _named(forecasts)
    baseline = next(iter(entries)) if baseline is None else str(baseline)
    if baseline not in entries:
        raise ValueError(f"there is no forecaster {baseline!r}. {suggest(baseline, entries)}")
    check_level(level)
    if not isinstance(blocks, Integral) or not 2 <= blocks <= MOST_BLOCKS:
        raise ValueError(f"blocks is {blocks!r}, expected a whole number from 2 to {MOST_BLOCKS:,}")
    aligned = AlignedForecasts.of(entries, matches, Scope(since, until, where), outcome)
    keys, groups = _grouped(aligned, by)
    table = _stacked(keys, [{"name": [*entries], **_metrics(group)} for group in groups])
    differences = _stacked(keys, [_differences(each, baseline, blocks, level) for each in groups])
    return Comparison(table, differences, baseline, level, len(aligned.rows))


def metrics_by(
    run: Any,
    by: Any,
    *,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    matches: Matches | None = None,
    outcome: Literal["binary", "count"] | None = None,
) -> pa.Table:
    """A row for each value of a column, in order and with null last: n and every metric.

    `run` is a run, a backtest or outside forecasts. It and the options are as for `compare`.

    Examples:
        >>> from eloforge import Elo
        >>> run = Elo().replay(Matches(winner=["A", "A", "A"], loser=["B", "B", "B"]))
        >>> metrics_by(run, ["Hard", "Clay", "Hard"]).select(["group", "n"]).to_pydict()
        {'group': ['Clay', 'Hard'], 'n': [1, 2]}
    """
    keys, groups = _grouped(
        AlignedForecasts.of({"run": run}, matches, Scope(since, until, where), outcome), by
    )
    return _stacked(keys, [_metrics(group) for group in groups])


def _named(forecasts: Any) -> dict[str, Any]:
    if isinstance(forecasts, list | tuple):
        forecasts = dict(enumerate(forecasts))
    if not isinstance(forecasts, Mapping) or not forecasts:
        raise TypeError('expected forecasts by name, as in {"elo": run, "bookmaker": chances}')
    limits.check(len(forecasts), limits.MEMBERS, "forecasters")
    return {str(name): each for name, each in forecasts.items()}


def _grouped(aligned: AlignedForecasts, by: Any) -> tuple[pa.Table | None, list[AlignedForecasts]]:
    return (None, [aligned]) if by is None else aligned.groups(by, MOST_GROUPS)


def _metrics(aligned: AlignedForecasts) -> Columns:
    return {"n": np.full(len(aligned.forecasts), len(aligned.rows)), **aligned.sums().means()}


def _differences(aligned: AlignedForecasts, baseline: str, blocks: int, level: float) -> Columns:
    from scipy.special import stdtr, stdtrit

    is_other = np.array([name != baseline for name in aligned.forecasts])

    def gaps(sums: MetricSums) -> Any:
        means = np.column_stack([*sums.means().values()])
        return (means[is_other] - means[~is_other]).reshape(-1)

    parts = [aligned.take(block).sums() for block in _blocks(aligned, blocks)]
    whole, freedom = sum(parts[1:], parts[0]), len(parts) - 1
    difference = gaps(whole)
    error = np.full_like(difference, np.nan)
    if freedom:
        rests = (
            MetricSums(p.kind, whole.totals - p.totals, whole.counts - p.counts) for p in parts
        )
        error = np.sqrt(freedom * np.var([gaps(rest) for rest in rests], axis=0))
    reach = stdtrit(freedom, (1 + level) / 2) * error
    with np.errstate(divide="ignore"):
        t = np.divide(difference, error, out=0 * error, where=difference != 0)
    names, metrics = np.array([*aligned.forecasts])[is_other], [*whole.means()]
    return {
        "name": names.repeat(len(metrics)),
        "metric": np.tile(metrics, len(names)),
        "difference": difference,
        "lower": difference - reach,
        "upper": difference + reach,
        "p_value": 2 * stdtr(freedom, -abs(t)),
    }


def _blocks(aligned: AlignedForecasts, count: int) -> list[slice]:
    """Up to `count` runs of rows, as near in size as they can be without splitting a time."""
    size, times = len(aligned.rows), aligned.matches.ordered.time
    starts = np.arange(count) * size // count
    if times is not None:
        times = times[aligned.rows]
        starts = times.searchsorted(times[starts])
    return [slice(*ends) for ends in pairwise([*np.unique(starts), size])]


def _stacked(keys: pa.Table | None, groups: list[Columns]) -> pa.Table:
    """Each group's columns, which are all of one length, after its key."""
    table = pa.table({name: np.concatenate([each[name] for each in groups]) for name in groups[0]})
    if keys is None:
        return table
    name = keys.column_names[0]
    key = keys[name].take(np.arange(len(groups)).repeat(len(table) // len(groups)))
    return table.add_column(0, "group" if name in table.column_names else name, key)
