"""Errors, warnings and notes, on stderr. They speak of options as the command spells them."""

import ast
import re
import shlex
import sys
from collections.abc import Collection

from eloforge.text import without_controls

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
# Quoted text comes first so that it is passed over: it is the user's own.
_KEYWORD = re.compile(
    rf"(?<!\w)(?:{_QUOTED})"
    r"|\b(?P<name>a|b|"
    r"time_unit|team_separator|aliases|match|count|repeats|derive|keep|"
    r"winner|loser|score|points|labels|weight|time|order|period|newest_first"
    r"|day_first|date_format|decimal|separator|encoding|sheet|start|values|params|since|until"
    r"|where|intervals|cluster|anchor|resamples|position_bias|force|new_only|all_new)"
    rf"=(?:(?P<word>True|False|None)|(?P<quoted>(?=[\"']))|\{{(?P<pairs>(?:{_QUOTED}|[^}}])*)\}}"
    r"|(?=[\s,.:;)]|$))"
)
_PAIR = re.compile(rf"({_QUOTED}|[^\s:,]+): (\[[^]]*\]|{_QUOTED}|[^\s,]+)")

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
        if found["pairs"] is not None:
            words = [f"{_word(key)}={_word(value)}" for key, value in _PAIR.findall(found["pairs"])]
            option = flag(found["name"])
            # Otherwise -1=0 would be taken for an option.
            if any(word.startswith("-") for word in words):
                return shlex.join(f"{option}={word}" for word in words)
            return shlex.join([option, *words])
        if found["word"] == "None":
            return f"{flag(found['name'])} none"
        name = f"no_{found['name']}" if found["word"] == "False" else found["name"]
        return flag(name) + ("" if found["quoted"] is None else " ")

    return _KEYWORD.sub(respelt, message)


def _word(literal: str) -> str:
    """A Python literal as it is typed in an option. A placeholder stays as it is."""
    try:
        value = ast.literal_eval(literal)
    except (ValueError, SyntaxError):
        return literal
    items = value if isinstance(value, list) else [value]
    return ",".join({None: "none", ...: "..."}.get(item, str(item)) for item in items)
