"""Saved files that were altered and sealed again, so that the checksum does not catch them."""

import json
import random
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

import eloforge as ef
from eloforge.ratings import saving

from .season import matches

NUMBERS = [0, -1, 1, 2, 0.5, 7, 2**31, 2**32 - 1, 2**53, 2.0**64, 1e300, -1e300, np.inf, np.nan]
STRANGERS = [
    pa.array([], pa.float64()),
    pa.array([], pa.string()),
    pa.array([1.0]),
    pa.array([3, 3, -1]),
    pa.array([2**64 - 1], pa.uint64()),
    pa.array(["a", "a"]),
    pa.array([b"\xff"]),
    pa.array([[1]]),
    pa.array([True]),
    pa.array(["a"]).dictionary_encode(),
    pa.DictionaryArray.from_arrays([0], pa.array([None], pa.string())),
    pa.array([], pa.timestamp("s", "Nowhere/Atall")),
    pa.nulls(2),
]


def damaged(content, seed):
    rng = random.Random(seed)
    if rng.random() < 0.25:
        content = bytearray(content)
        for _ in range(rng.choice([1, 1, 4])):
            content[rng.randrange(len(content))] = rng.choice([0, 127, 255, rng.randrange(256)])
        return saving.sealed(content)
    columns = saving.saved_columns(content)
    for name in rng.sample(sorted(columns), rng.choice([1, 1, 2])):
        values, choice = columns.pop(name), rng.random()
        if choice < 0.05:
            continue
        if choice < 0.2:
            values = rng.choice(STRANGERS)
        elif choice < 0.45 or not len(values):
            values = pa.concat_arrays([values] * 2)[: rng.randrange(2 * len(values) + 1)]
        elif name == "model":
            text = values[0].as_py()
            found = rng.choice(list(re.finditer(r'null|true|false|\[\]|"\w+"|[\d.]+', text)))
            other = json.dumps(rng.choice([*NUMBERS, None, "x", [], {}, True]))
            values = [text[: found.start()] + other + text[found.end() :]]
        elif values.type == pa.float64():
            values = values.to_numpy().copy()
            values[rng.randrange(len(values))] = rng.choice(NUMBERS)
        else:
            values = values.take([rng.randrange(len(values)) for _ in values])
        columns[name] = values
    return saving.file_of(columns)


def loads(path):
    """Whether the file loads. If it does, any use of it must work, or be refused in words."""
    try:
        ratings = ef.load(path)
    except ef.InputError:
        return False
    for use in (
        lambda: repr(ratings),
        lambda: [ratings[entity] for entity in ratings],
        lambda: ratings.predict(matches(30, 60)),
        lambda: ratings.copy().update(matches(30, 60)).table(),
        lambda: ratings.update(matches(30, 70, period="season")).ratings.table(),
        lambda: ratings.save(path, force=True),
    ):
        with suppress(ef.InputError, ef.DivergedError):
            use()
    return True
