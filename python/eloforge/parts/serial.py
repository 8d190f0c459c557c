"""Models to and from JSON.

A part is an object with its class's name under "kind", and every one of its fields, so that a later
change of a default changes no saved model. JSON's keys are always text and ids need not be, so a
mapping is `{"pairs": [[key, value], ...]}`.
"""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from eloforge.data.column import label_name
from eloforge.errors import suggest
from eloforge.parts.part import Description


def to_json(model: object, indent: int | None = None) -> str:
    return json.dumps(_described(model), indent=indent, allow_nan=False)


def from_json(text: str | bytes) -> object:
    """Each part is made by its own constructor, and so is checked like any other."""
    return json.loads(text, object_hook=_built)


def _described(value: Any) -> Any:
    if isinstance(value, Description):
        names = (field.name for field in dataclasses.fields(value) if field.init)
        return {"kind": type(value).__name__} | {n: _described(getattr(value, n)) for n in names}
    if isinstance(value, Mapping):
        return {"pairs": [_described(pair) for pair in value.items()]}
    if isinstance(value, tuple | list):
        return [_described(each) for each in value]
    if isinstance(value, np.number | np.bool_):
        return value.item()
    # What is left is a context, such as a date. The engine knows those by their names.
    return value if isinstance(value, str | int | float | None) else label_name(value)


def _built(fields: dict[str, Any]) -> Any:
    if fields.keys() == {"pairs"}:
        return dict(fields["pairs"])
    kinds: dict[str, Any] = Description.kinds
    if "kind" not in fields:
        raise ValueError('expected every object to have a "kind", or only "pairs"')
    if (kind := fields.pop("kind")) not in kinds:
        raise ValueError(f"this version of eloforge has no {kind!r}. {suggest(kind, kinds)}")
    return kinds[kind](**fields)
