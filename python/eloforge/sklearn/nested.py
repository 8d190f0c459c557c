"""A frozen model's parameters as scikit-learn names them: `k_factor.a` is `k_factor__a`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from eloforge import Elo, Forecaster

_FIELDS = [field.name for field in dataclasses.fields(Elo)]


def nested_params(model: Forecaster) -> dict[str, Any]:
    """An `Elo`'s arguments, which may be whole parts, and the numbers inside those parts."""
    if not isinstance(model, Elo):
        return {}
    numbers = {name.replace(".", "__"): value for name, value in model.params.items()}
    return numbers | {name: getattr(model, name) for name in _FIELDS}


def with_nested_params(model: Forecaster, params: Mapping[str, Any]) -> Elo:
    """A copy with whole parts replaced first, so that numbers may be set inside the new ones."""
    if not isinstance(model, Elo):
        raise ValueError(f"only an Elo has nested parameters, and the model is {model!r}")
    model = dataclasses.replace(model, **{name: params[name] for name in _FIELDS if name in params})
    # A column's own name may hold two underscores.
    dotted = {name.replace(".", "__"): name for name in model.numbers()}
    return model.with_params(
        {
            dotted.get(name, name.replace("__", ".")): value
            for name, value in params.items()
            if name not in _FIELDS
        }
    )
