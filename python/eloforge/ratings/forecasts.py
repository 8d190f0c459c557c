"""What a model forecast for some matches."""

from functools import cached_property
from typing import Any

import pyarrow as pa

from eloforge.arrays import Floats, read_only
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.display import Shown
from eloforge.engine.program import Compiled
from eloforge.parts.outcome import Goals

# The columns that the engine records, of which an outcome has the first `width`. A last one, for
# the metrics, is the chance of the goals that were scored.
EXPECTED, LOSS, WIN, DRAW, GOALS_A, GOALS_B = range(6)


class Forecasts(Shown):
    """A forecast for each of `matches`, made before it. Arrays are in input row order."""

    # The rows that are scored by default.
    scope = Scope()

    def __init__(self, model: Compiled, matches: Matches, recorded: Floats) -> None:
        self.model: Any = model
        self.matches = matches
        # In playing order.
        self.recorded = read_only(recorded)

    @cached_property
    def forecast(self) -> Floats:
        """Side a's expected result: its chance of a win, plus half that of a draw; or its count."""
        return self._columns(EXPECTED, "any outcome")

    @cached_property
    def probabilities(self) -> Floats:
        """Three columns: the chances that side a wins, draws and loses."""
        return self._columns([WIN, DRAW, LOSS], "Draws or Goals")

    @cached_property
    def expected_goals(self) -> Floats:
        """Two columns: the mean goals of side a and of side b."""
        return self._columns([GOALS_A, GOALS_B], "Goals")

    @cached_property
    def precise(self) -> Floats:
        """`recorded`, with any further column that the metrics need."""
        return self.recorded

    def scorelines(self, most: int = 10) -> Floats:
        """The chance of each score: in `[row, i, j]`, side a scores i and side b j. The last
        index stands for `most` or more."""
        outcome = getattr(self.model, "outcome", None)
        if not isinstance(outcome, Goals):
            raise ValueError("scorelines need a single model with outcome=Goals(...)")
        return outcome.scorelines(self.expected_goals, most)

    def table(self) -> pa.Table:
        """A row for each match: its sides, time and score, and its forecast."""
        table = self.matches.table()
        recorded = self.matches.ordered.in_input_order(self.recorded)
        for name, values in forecast_columns(recorded).items():
            table = table.append_column(name, [values])
        return table

    def _columns(self, columns: int | list[int], outcomes: str) -> Floats:
        if (columns if isinstance(columns, int) else max(columns)) >= self.recorded.shape[1]:
            raise ValueError(f"only a model whose outcome is {outcomes} forecasts that")
        return read_only(self.matches.ordered.in_input_order(self.recorded[:, columns]))

    def title_and_table(self) -> tuple[str, pa.Table]:
        return f"Forecasts for {self.matches!r}", Forecasts.table(self)


def forecast_columns(recorded: Floats) -> dict[str, Floats]:
    """What the engine recorded, under the names that tables give it."""
    names = {"forecast": EXPECTED}
    if recorded.shape[1] > DRAW:
        names |= {"win": WIN, "draw": DRAW, "loss": LOSS}
    if recorded.shape[1] > GOALS_B:
        names |= {"goals_a": GOALS_A, "goals_b": GOALS_B}
    return {name: recorded[:, column] for name, column in names.items()}
