"""How good forecasts were."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from eloforge import _core
from eloforge.arrays import Floats
from eloforge.data.batch import Kind, Window
from eloforge.data.column import Column
from eloforge.data.source import as_source, matrix_columns
from eloforge.errors import InputError

SCORELINE_WIDTH = 7


@dataclass(frozen=True, repr=False)
class Metrics:
    """Means over the scored rows. A metric that the outcome does not have is `None`.

    Attributes:
        n: How many rows were scored.
        log_loss: The negative log-likelihood: of the score, of win, draw or loss, or of the count.
        brier: The squared error, summed over win, draw and loss for a three-way forecast.
        accuracy: The share of decisive matches whose winner was forecast above 0.5. NaN if there
            were none.
        rps: The ranked probability score of a three-way forecast.
        deviance: The Poisson deviance of a count.
        mse: The squared error of a count.
        score_log_loss: With `Goals`, the negative log-likelihood of the exact score.
    """

    n: int
    log_loss: float
    brier: float | None = None
    accuracy: float | None = None
    rps: float | None = None
    deviance: float | None = None
    mse: float | None = None
    score_log_loss: float | None = None

    def to_dict(self) -> dict[str, float]:
        """The metrics that the outcome has, by name."""
        return {name: each for name, each in dataclasses.asdict(self).items() if each is not None}

    def __repr__(self) -> str:
        shown = (f"{name}={value:.6g}" for name, value in self.to_dict().items() if name != "n")
        return f"Metrics(n={self.n}, {', '.join(shown)})"


@dataclass(frozen=True)
class MetricSums:
    """The sums behind the metrics, which add up across batches.

    `totals` has the engine's five sums, or a row of them for each of many forecasters. `counts` has
    the four that depend on the results alone.
    """

    kind: Kind
    totals: Floats
    counts: Floats

    @classmethod
    def of(cls, kind: Kind, forecasts: Floats, scores: Floats, window: Window) -> "MetricSums":
        """`forecasts` has a row for each score: expected, then perhaps loss, win and draw."""
        totals = _core.totals(kind, forecasts, scores[: window.stop], window.for_engine)
        counts = result_counts(kind, scores, window)
        return cls.of_engine(kind, np.array(totals), counts, forecasts.shape[1])

    @classmethod
    def of_engine(cls, kind: Kind, totals: Floats, counts: Floats, width: int) -> "MetricSums":
        """For forecasts of `width` numbers. Only the widest have a chance for the exact score."""
        if width < SCORELINE_WIDTH:
            totals[..., 4] = np.nan
        return cls(kind, totals, counts)

    @classmethod
    def empty(cls, kind: Kind) -> "MetricSums":
        return cls(kind, np.zeros(5), np.zeros(4))

    def __add__(self, other: "MetricSums") -> "MetricSums":
        return MetricSums(self.kind, self.totals + other.totals, self.counts + other.counts)

    def means(self) -> dict[str, Any]:
        check_scored(self.counts)
        loss, squared, hits, ranked, scorelines = self.totals.T
        rows, decisive, log_factorials, least_loss = self.counts
        if self.kind == "count":
            return {
                "log_loss": (loss + log_factorials) / rows,
                "deviance": 2 * (loss - least_loss) / rows,
                "mse": squared / rows,
            }
        means = {"log_loss": loss / rows, "brier": squared / rows}
        means["accuracy"] = hits / (decisive or np.nan)
        if self.kind == "three_way":
            means["rps"] = ranked / rows
            if not np.isnan(scorelines).all() and not (np.isnan(scorelines) > np.isnan(loss)).any():
                means["score_log_loss"] = scorelines / rows
        return means

    def metrics(self) -> Metrics:
        means = {name: float(mean) for name, mean in self.means().items()}
        return Metrics(n=int(self.counts[0]), **means)


def result_counts(kind: Kind, scores: Floats, window: Window) -> Floats:
    return np.array(_core.result_counts(kind, scores[: window.stop], window.for_engine))


def check_scored(counts: Floats) -> None:
    if not counts[0]:
        raise InputError(
            "no rows to score: no match with a result is within since, until and where"
        )


def evaluate(
    forecast: ArrayLike, score: ArrayLike, *, outcome: Literal["binary", "count"] = "binary"
) -> Metrics:
    """The metrics of any forecasts, such as a bookmaker's.

    Args:
        forecast: Side a's expected score in each match, or three columns: the probabilities of a
            win, a draw and a loss.
        score: Side a's results. Rows with a null or a NaN here are left out.
        outcome: `"count"` if the forecasts are the means of Poisson counts.

    Examples:
        >>> evaluate([0.8, 0.4], [1, 1]).accuracy
        0.5
    """
    kind, forecasts, scores = checked_forecasts(forecast, score, outcome)
    return MetricSums.of(kind, forecasts, scores, Window(0, len(scores), None)).metrics()


def checked_forecasts(forecast: Any, score: Any, outcome: str) -> tuple[Kind, Floats, Floats]:
    """Forecasts from outside in the engine's layout, with their kind and their results."""
    if outcome not in ("binary", "count"):
        raise ValueError(f'outcome is {outcome!r}, expected "binary" or "count"')
    source, counts = as_source(None), outcome == "count"
    results = Column.of(source, "score", score)
    scores = results.floats()
    played, most = ~np.isnan(scores), np.finfo(float).max if counts else 1
    expected = "a finite number of 0 or more" if counts else "a number from 0 to 1"
    results.refuse((scores < 0) | (scores > most), expected)

    def checked(name: str, given: Any) -> Floats:
        column = Column.of(source, name, given).check_length(len(scores))
        values = column.floats()
        column.refuse(~((values >= 0) & (values <= most)) & played, expected)
        return values

    if np.ndim(forecast) != 2:
        return "count" if counts else "binary", checked("forecast", forecast)[:, None], scores
    if counts or np.shape(forecast)[1] != 3:
        raise InputError("forecast: expected one number a match, or three: win, draw and loss")
    win, draw, loss = map(checked, ("win", "draw", "loss"), matrix_columns(forecast))
    results.refuse((scores * (scores - 0.5) * (scores - 1) != 0) & played, "1, 0.5 or 0")
    total = Column.of(source, "win + draw + loss", win + draw + loss)
    sums = np.where(played, total.floats(), 1)
    total.refuse(abs(sums - 1) > 0.02, "1. Take a bookmaker's margin out first.")
    # What is left is rounding, which must not flatter the log-loss.
    win, draw, loss = win / sums, draw / sums, loss / sums
    return "three_way", np.column_stack([win + draw / 2, loss, win, draw]), scores
