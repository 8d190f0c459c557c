"""The look that the plots share. It is set on their axes, and never in matplotlib's settings."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from eloforge.errors import require
from eloforge.text import without_controls

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which colour-blind readers can tell apart, less its pale yellow.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
MAIN, GREY = COLOURS[0], "#999999"
LONGEST_LABEL = 40


def axes(ax: "Axes | None", size: tuple[float, float] = (8, 4.5)) -> "Axes":
    if ax is None:
        pyplot = require("matplotlib.pyplot", extra="plot")
        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(visible=True, color=GREY, alpha=0.2)
    ax.set_axisbelow(True)
    return ax


def expect(source: object, kind: Any, expected: str) -> None:
    if not isinstance(source, kind):
        raise TypeError(f"expected {expected}, got {type(source).__name__}")


def styles(skip: int = 0) -> Iterator[dict[str, Any]]:
    """A colour for each line and, once the colours run out, dashes too."""
    every = itertools.cycle(itertools.product(["-", "--", ":"], COLOURS[skip:]))
    return ({"color": colour, "linestyle": dashes} for dashes, colour in every)


def label(name: object) -> str:
    """A user's name as matplotlib must have it, or it would typeset $...$ as mathematics."""
    text = without_controls(str(name))
    text = text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…"
    return text.replace("$", r"\$")


def legend(ax: "Axes", artists: Sequence["Artist"], place: str = "best") -> None:
    """Names the artists by their labels. `place` is matplotlib's `loc`, "above" or "beside"."""
    if not artists:
        return
    where: dict[str, Any] = {"loc": place}
    if place == "above":
        where = {"loc": "lower left", "bbox_to_anchor": (0, 0.98), "ncols": len(artists)}
    elif place == "beside":
        roomy = ax.figure.figure.get_layout_engine() is not None
        where = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if roomy else {}
    # Labels are set afterwards, as a legend leaves out any that starts with an underscore.
    drawn = ax.legend(artists, [" "] * len(artists), frameon=False, fontsize="small", **where)
    for text, artist in zip(drawn.get_texts(), artists, strict=True):
        text.set_text(artist.get_label())
