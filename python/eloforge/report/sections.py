"""What the page says."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge import Elo, Run, __version__, plot
from eloforge.display import html_table
from eloforge.report.markup import document, element, folded, picture, section

LEADERS_DRAWN = 6
# With fewer matches, a bin's interval spans most of the axis.
FEWEST_TO_CALIBRATE = 50

_METRICS = {
    "binary": "Even odds in every match would have a log-loss of 0.693. Accuracy is the share of "
    "decisive matches that the favourite won.",
    "three_way": "Equal chances of a win, a draw and a loss would have a log-loss of 1.099. "
    "Accuracy is the share of decisive matches that the favourite won.",
    "count": "The forecast is the first side's count.",
}


def page(
    run: Run,
    *,
    title: str = "Ratings",
    names: Mapping[Any, str] | None = None,
    top: int = 50,
    min_matches: int | None = None,
    active_since: Any = None,
    since: Any = None,
    until: Any = None,
    where: Any = None,
) -> str:
    """HTML with the leaderboard, the leaders' histories, forecast quality and the model.

    Args:
        run: What `replay` returned.
        title: The heading.
        names: What to call each id.
        top: How many rows the leaderboard has.
        min_matches: Lists only those with this many matches.
        active_since: Lists only those who have played since then.
        since: The first time that is scored.
        until: The first time that is not.
        where: A mask in input row order, or the name of a column that holds one.
    """
    if not isinstance(run, Run):
        raise TypeError(f"expected what replay returns for Matches, got {type(run).__name__}")
    if top < 1:
        raise ValueError(f"top is {top}, expected 1 or more")
    names, window = names or {}, {"since": since, "until": until, "where": where}
    standings = run.ratings.table(min_matches=min_matches, active_since=active_since)
    body = [
        element("p", _summary(run)),
        _leaderboard(standings, top, names, filtered=(min_matches, active_since) != (None, None)),
        *_histories(run, standings["entity"][: min(top, LEADERS_DRAWN)].to_pylist(), names),
        _quality(run, window),
        *_calibration(run, window),
        _model(run),
    ]
    return document(title, body)


def _summary(run: Run) -> str:
    matches = run.matches
    played = ~np.isnan(matches.ordered.score)
    text = f"{played.sum():,} matches, and {len(run.ratings):,} rated entrants"
    if matches.ordered.time is None or matches.ordered.calendar is None or not played.any():
        return f"{text}."
    first, last = map(matches.ordered.calendar.show, matches.ordered.time[played][[0, -1]])
    return f"{text}, from {first} to {last}."


def _leaderboard(standings: pa.Table, top: int, names: Mapping[Any, str], *, filtered: bool) -> str:
    table = standings.slice(0, top)
    among = f"the {len(standings):,} who qualify" if filtered else f"{len(standings):,}"
    shown = [names.get(entity, str(entity)) for entity in table["entity"].to_pylist()]
    table = table.drop_columns("entity").add_column(1, "name", pa.array(shown, pa.string()))
    if table["last_played"].null_count == len(table):
        table = table.drop_columns("last_played")
    notes = [f"The first {top:,} of {among}."] * (len(standings) > top)
    notes += ["sd is the uncertainty of a rating."] * ("sd" in table.column_names)
    table = table.rename_columns([name.replace("_", " ") for name in table.column_names])
    return section("Leaderboard", html_table(table), *(element("p", note) for note in notes))


def _histories(run: Run, leaders: list[Any], names: Mapping[Any, str]) -> list[str]:
    if not leaders:
        return []
    drawn = picture(
        lambda ax: plot.history(run, leaders, names=names, ax=ax),
        (8.6, 4.2),
        "The leaders' ratings after each of their matches",
    )
    return [section("The leaders over time", drawn)]


def _quality(run: Run, window: dict[str, Any]) -> str:
    metrics = run.metrics(**window).to_dict()
    table = pa.Table.from_pylist([{"matches": metrics.pop("n")} | metrics])
    limits = [f"{end} {window[end]}" for end in ("since", "until") if window[end] is not None]
    if (where := window["where"]) is not None:
        limits.append(f"chosen by {where if isinstance(where, str) else 'a mask'}")
    text = "Each match was forecast from the ratings before it. "
    text += f"These are the matches {', '.join(limits)}. " * bool(limits)
    text += f"Lower is better, except in accuracy. {_METRICS[run.model.program.needs.kind]}"
    return section("Forecast quality", html_table(table), element("p", text))


def _calibration(run: Run, window: dict[str, Any]) -> list[str]:
    if run.metrics(**window).n < FEWEST_TO_CALIBRATE:
        return []
    description = "Mean results against mean forecasts"
    drawn = picture(lambda ax: plot.calibration(run, ax=ax, **window), (5.5, 4.4), description)
    text = (
        "Matches are grouped by their forecast. Where the forecasts are right on average, a group "
        "lies on the diagonal. Bars are 95% intervals, and a larger dot has more matches."
    )
    return [section("Calibration", drawn, element("p", text))]


def _model(run: Run) -> str:
    parts = [element("pre", repr(run.model))]
    if isinstance(run.model, Elo):
        # The line above leaves out whatever has its default, which may be everything.
        numbers = {"initial": run.model.initial, "scale": run.model.scale} | run.model.params
        parts.append(element("p", ", ".join(f"{name} = {numbers[name]:g}" for name in numbers)))
    if weights := run.ratings.weights:
        table = pa.table({"regressor": [*weights], "weight, in points": [*weights.values()]})
        parts.append(html_table(table))
    parts.append(
        folded("In full, as JSON for --model", element("pre", run.model.to_json(indent=2)))
    )
    return section("The model", *parts, element("p", f"Made with eloforge {__version__}."))
