"""Work that two versions of eloforge both do, and the way to have another Python do it.

Run as a script, it reads a pickled request at a time and answers each. It uses only what every
version has.
"""

import functools
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import random_pairs

import eloforge as ef

Work = Callable[[], object]


def tennis_sweep(files: tuple[Path, ...], sets: int) -> Work:
    """Each version sweeps its own preset, with every parameter varied."""
    model, matches = ef.presets.tennis(), ef.datasets.tennis(files)
    params = {name: model.params[name] * np.linspace(1, 0.8, sets) for name in model.bounds}
    return lambda: np.asarray(
        ef.sweep(model, matches, params, since="2000-01-01").table["log_loss"]
    )


def plain_sweep(files: tuple[Path, ...], sets: int) -> Work:
    model, matches = ef.presets.tennis_538(), ef.datasets.tennis(files)
    params = {"k_factor.a": np.linspace(0.1, 2, sets), "k_factor.c": np.linspace(0, 1, sets)}
    return lambda: np.asarray(
        ef.sweep(model, matches, params, since="2000-01-01").table["log_loss"]
    )


def plain_replay(rows: int, fresh: bool) -> Work:
    roles = dict(zip(("a", "b", "score"), random_pairs(rows, 10_000), strict=True))
    model, matches = ef.Elo(), ef.Matches(**roles)
    return lambda: model.replay(ef.Matches(**roles) if fresh else matches).forecast[-1000:]


@contextmanager
def another_python(python: str) -> Iterator[Callable[..., object]]:
    """A function that takes one of those above and its arguments, and has the work done there."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, "-W", "ignore", __file__], env=environment, **pipes) as child:

        def ask(prepare: Callable[..., Work], *arguments: object) -> object:
            pickle.dump((prepare.__name__, *arguments), child.stdin)
            child.stdin.flush()
            return pickle.load(child.stdout)

        yield ask


@functools.lru_cache(1)
def _prepared(name: str, *arguments: object) -> Work:
    return globals()[name](*arguments)


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        pickle.dump(_prepared(*pickle.load(sys.stdin.buffer))(), sys.stdout.buffer)
        sys.stdout.buffer.flush()
