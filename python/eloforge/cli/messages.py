"""Errors, warnings and notes, on stderr. They speak of options as the command spells them."""

import re
import sys
from collections.abc import Collection

from eloforge.text import without_controls

# Quoted text comes first so that it is passed over: it is the user's own.
_KEYWORD = re.compile(
    r"""(?<!\w)(?:"(?:[^"\\]|\\.)*"|'[^']*')"""
    r"|\b(?P<name>a|b|winner|loser|score|points|labels|weight|time|order|period|newest_first"
    r"|day_first|date_format|decimal|separator|encoding|sheet|start|values|params|since|until"
    r"|where|intervals|cluster|anchor|resamples|position_bias|force|new_only|all_new)"
    r'=(?:(?P<word>True|False|None)|(?P<quoted>(?="))|(?=[\s,.:;)]|$))'
)

# Columns that presets read, and that few files have.
_WITHOUT_COLUMN = {
    "home": "For home advantage, add --values home=1 or --neutral COLUMN.",
    "tournament": "To rate with --preset football without one, add --tournament none.",
}


def say(text: str) -> None:
    print(*map(without_controls, text.split("\n")), sep="\n", file=sys.stderr)


def warn(warning: Warning | str) -> None:
    say(f"eloforge: warning: {_with_flags(str(warning))}")


def fail(error: Exception, sides: Collection[str] = ()) -> None:
    """`sides` are the columns of the entrants, which may be called "home" too."""
    text = str(error)
    if isinstance(error, OSError) and error.filename is not None:
        text = f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        text = f"out of memory. {text}".strip()
    for column, advice in _WITHOUT_COLUMN.items():
        if f'no column "{column}"' in text and column not in sides:
            text += f"\n{advice}"
    say(f"eloforge: error: {_with_flags(text)}")


def flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def _with_flags(message: str) -> str:
    """The API's `day_first=False` is `--no-day-first` here."""

    def respelt(found: re.Match[str]) -> str:
        if found["name"] is None:
            return found[0]
        if found["word"] == "None":
            return f"{flag(found['name'])} none"
        name = f"no_{found['name']}" if found["word"] == "False" else found["name"]
        return flag(name) + ("" if found["quoted"] is None else " ")

    return _KEYWORD.sub(respelt, message)
