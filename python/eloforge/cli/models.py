"""The model that the options describe, and its replay."""

import dataclasses
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import eloforge as ef
from eloforge import Forecaster
from eloforge.cli import inputs
from eloforge.cli.arguments import given, plain
from eloforge.cli.messages import flag
from eloforge.cli.parser import UsageError
from eloforge.errors import suggest

_PARTS = "k_factor", "decay", "kalman", "outcome", "regressors"
_UNITS = "scale", "initial"
_PRESET_OF = {"results_only": "tennis", "tournament": "football"}


def replay(args: Namespace, *, converts: bool = False) -> ef.Run:
    """A command that `converts` applies --scale and --initial to its table, so any model may
    have them."""
    start = None
    if args.start:
        _refuse_changes(args, "--start", "set", *_PRESET_OF, *(() if converts else _UNITS))
        start = ef.load(args.start)
    elif typed := given(args, "new_only", "all_new"):
        raise UsageError(f"{flag(*typed)} is about the rows that --start has rated: add --start")
    model = start.model if start else describe(args, converts=converts)
    return model.replay(results_for(args, model), start=start, **given(args, "new_only", "all_new"))


def results_for(args: Namespace, model: Forecaster) -> ef.Matches:
    return inputs.results(args, model.columns)


def describe(args: Namespace, *, converts: bool = False) -> Forecaster:
    options = given(args, *_PRESET_OF)
    for option in options:
        if args.preset != _PRESET_OF[option]:
            raise UsageError(f"{flag(option)} is an option of --preset {_PRESET_OF[option]}")
    if args.tournament == "none":
        options["tournament"] = None
    if args.preset or args.model:
        source = "--preset" if args.preset else "--model"
        _refuse_changes(args, source, *(() if converts else _UNITS))
        model = preset(args.preset, **options) if args.preset else load(args.model)
    else:
        model = _from_parts(args)
    return single(model, "--set").with_params(dict(args.set)) if args.set else model


def single(model: Forecaster, purpose: str) -> ef.Elo:
    if not isinstance(model, ef.Elo):
        raise UsageError(f"{purpose} needs a single model, and this is an ensemble")
    return model


def preset_names() -> list[str]:
    return list(ef.presets.__all__)


def preset(name: str, **options: Any) -> Forecaster:
    if name not in preset_names():
        raise UsageError(f"there is no preset {name!r}. {suggest(name, preset_names())}")
    model: Forecaster = getattr(ef.presets, name)(**options)
    return model


def load(path: str) -> Forecaster:
    content = Path(path).expanduser().read_bytes()
    if content.startswith(b"ARROW1"):
        raise UsageError(f"{path} is not a model. If it holds saved ratings, give it to --start.")
    try:
        return Forecaster.from_json(content)
    except ef.InputError as error:
        raise ef.InputError(f"{path}: {error}") from None


def regressors(words: Sequence[str] | None) -> list[ef.Regressor]:
    """From words such as: home k_factor=1 rank_a,rank_b penalty=l2 lambda_reg=0.01"""
    known = [field.name for field in dataclasses.fields(ef.Regressor)]
    settings: list[dict[str, Any]] = []
    for word in words or ():
        option, has_value, value = word.partition("=")
        if not has_value:
            settings.append({"name": _column_or_pair(word)})
        elif not settings:
            raise UsageError(f"--regressor takes a column first, and then {word}")
        elif option not in known:
            raise UsageError(f"a regressor has no option {option!r}. {suggest(option, known)}")
        elif option in ("signed", "pace"):
            if plain(value) not in (0, 1):
                raise UsageError(f"--regressor: got {word}, expected true or false")
            settings[-1][option] = bool(plain(value))
        else:
            settings[-1][option] = _column_or_pair(value) if option == "column" else plain(value)
    return [ef.Regressor(**each) for each in settings]


def _column_or_pair(text: str) -> str | tuple[str, ...]:
    return tuple(text.split(",")) if text.count(",") == 1 else text


def _from_parts(args: Namespace) -> ef.Elo:
    parts = given(args, "k_factor", *_UNITS)
    # The model is built on its scale, however that is given, so that its defaults follow.
    parts |= {name: value for name, value in args.set or () if name == "scale"}
    if args.decay or args.kalman:
        parts["k_factor"] = ef.Decay(*args.decay) if args.decay else ef.Kalman()
    if args.outcome:
        parts["outcome"] = getattr(ef, args.outcome.title())()
    return ef.Elo(regressors=regressors(args.regressors), **parts)


def _refuse_changes(args: Namespace, source: str, *also: str) -> None:
    if typed := given(args, *_PARTS, *also):
        advice = "" if source == "--start" else " To change one of its numbers, use --set."
        flags = ", ".join(map(flag, typed))
        raise UsageError(f"{source} brings its own model: leave out {flags}.{advice}")
