"""Users' text, made safe to print."""

import re

# What a terminal would act on, and what breaks a line or turns the rest of it round.
CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
_CONTROL = re.compile(CONTROLS)


def printable(text: str) -> str:
    """Text for a message, with every invisible character spelt out: it may be the fault."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def without_controls(text: str) -> str:
    """Text to read, with only its control characters spelt out. Some scripts need joiners."""
    return text if text.isprintable() else _CONTROL.sub(lambda match: printable(match[0]), text)
