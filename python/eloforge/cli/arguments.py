"""How the values of options are spelt, and how options become the API's keywords."""

import math
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Value = TypeVar("Value")


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of some options that were typed, so that the defaults stay the API's own."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _expecting(example: str) -> Callable[[Callable[[str], Value]], Callable[[str], Value]]:
    """Turns a failure to parse into a message that shows the right form."""

    def decorate(parse: Callable[[str], Value]) -> Callable[[str], Value]:
        @wraps(parse)
        def checked(text: str) -> Value:
            try:
                return parse(text)
            except ValueError:
                raise ArgumentTypeError(f"got {text!r}, expected {example}") from None

        return checked

    return decorate


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError
    return int(value) if text.isdigit() else value


def _whole(text: str, least: int) -> int:
    if (value := int(text)) < least:
        raise ValueError
    return value


def _split(text: str) -> tuple[str, str]:
    # At the last sign, as a name may hold one: terms.tournament=Friendly.weight=10
    name, value = text.rsplit("=", 1)
    return name, value


def _range(text: str) -> tuple[Any, ...]:
    low, high, *scale = text.split(":")
    if scale not in ([], ["log"]):
        raise ValueError
    return _finite(low), _finite(high), *scale


number = _expecting("a number")(_finite)


@_expecting("a whole number, 0 or more")
def whole(text: str) -> int:
    return _whole(text, 0)


@_expecting("a whole number, 1 or more")
def count(text: str) -> int:
    return _whole(text, 1)


def plain(text: str) -> float | str:
    """A number, true or false as 1 or 0, or else the text itself."""
    try:
        return _finite(text)
    except ValueError:
        return {"true": 1, "false": 0}.get(text.lower(), text)


@_expecting("NAME=VALUE, such as home=1")
def named_value(text: str) -> tuple[str, float | str]:
    name, value = text.split("=", 1)
    return name, plain(value)


@_expecting("NAME=TEXT")
def named_text(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def ordering(text: str) -> str | dict[str, list[str]]:
    """A column, or one with its values in order, as in round=QF,SF,F."""
    name, sign, values = text.partition("=")
    return {name: values.split(",")} if sign else text


@_expecting("NAME=NUMBER, such as k_factor=32")
def named_number(text: str) -> tuple[str, float]:
    name, value = _split(text)
    return name, _finite(value)


@_expecting("NAME=NUMBER,NUMBER,..., such as k_factor=10,20,30")
def named_numbers(text: str) -> tuple[str, list[float]]:
    name, values = _split(text)
    return name, [_finite(value) for value in values.split(",")]


@_expecting("NAME=LOW:HIGH or NAME=LOW:HIGH:log, such as k_factor=5:80")
def named_range(text: str) -> tuple[str, tuple[Any, ...]]:
    name, ends = _split(text)
    return name, _range(ends)


@_expecting("NAME or NAME=LOW:HIGH, such as k_factor=5:80")
def name_or_range(text: str) -> tuple[str, tuple[float, float] | None]:
    if ":" not in text:
        return text, None
    name, ends = _split(text)
    low, high = _range(ends)
    return name, (low, high)


@_expecting("LABEL=SCORE, such as left=1, or LABEL=none for a match not played")
def label(text: str) -> tuple[str, float | None]:
    name, score = _split(text)
    return name, None if score.lower() in ("", "none") else _finite(score)
