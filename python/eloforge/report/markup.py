"""The pieces of the page. Text is escaped here, and nowhere else."""

import base64
import html
import io
import warnings
from collections.abc import Callable
from importlib import resources
from typing import TYPE_CHECKING

from eloforge.errors import require
from eloforge.text import without_controls

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def document(title: str, body: list[str]) -> str:
    style = resources.files("eloforge.report").joinpath("page.css").read_text("utf-8")
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',
        element("title", title),
        f"<style>\n{style}</style>",
    ]
    return "\n".join([*head, "<main>", element("h1", title), *body, "</main>\n</html>\n"])


def element(tag: str, text: str) -> str:
    lines = map(without_controls, text.split("\n"))
    content = html.escape("\n".join(lines))
    return f"<{tag}>{content}</{tag}>"


def section(heading: str, *markup: str) -> str:
    return "\n".join(["<section>", element("h2", heading), *markup, "</section>"])


def folded(summary: str, markup: str) -> str:
    return f"<details>{element('summary', summary)}{markup}</details>"


def picture(draw: Callable[["Axes"], object], size: tuple[float, float], description: str) -> str:
    """An SVG image. Its text stays text, so the reader's fonts show names in any script."""
    figure = require("matplotlib.figure", extra="plot").Figure(size, layout="constrained")
    settings = {"svg.fonttype": "none", "svg.hashsalt": "eloforge", "text.usetex": False}
    svg = io.BytesIO()
    with require("matplotlib", extra="plot").rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return f'<img alt="{html.escape(description)}" src="{source}">'
