"""Replays from strings beside evalica and riix, and the import beside NumPy's and pyarrow's.

    python benches/peers.py [rows]

It needs evalica==0.4.2 and riix. Each rival gets the input that it takes fastest: evalica lists,
with its results ready as `Winner`s, and riix a polars frame.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial

import evalica
import numpy as np
import polars as pl
from harness import race, random_pairs
from riix.models.elo import Elo as RiixElo
from riix.utils.data_utils import MatchupDataset

import eloforge as ef

K, INITIAL = 20, 1500
WINNERS = {1.0: evalica.Winner.X, 0.0: evalica.Winner.Y}


def from_strings(rows: int, entities: int, *, goal: float, rounds: int, riix: bool) -> None:
    a, b, score = random_pairs(rows, entities)
    names = pl.Series([f"player {index}" for index in range(entities)])
    frame = pl.DataFrame({"a": names.gather(a), "b": names.gather(b), "score": score})
    lists, winners = frame.to_dict(as_series=False), [WINNERS[each] for each in score]

    def ours(data: object) -> ef.Ratings:
        return ef.Elo(k_factor=K).replay(ef.Matches(data, a="a", b="b", score="score")).ratings

    def by_evalica() -> object:
        return evalica.elo(lists["a"], lists["b"], winners, initial=INITIAL, k=K).scores

    def by_riix() -> dict[str, float]:
        # Its own constructor numbers the names by a join, which loses the order of the rows.
        known = pl.concat([frame["a"], frame["b"]]).unique()
        codes = frame.select(pl.col("a", "b").cast(pl.Enum(known)).to_physical()).to_numpy()
        one_period = np.zeros(rows, np.int32)
        dataset = MatchupDataset.init_from_arrays(one_period, codes, score, known.to_list())
        model = RiixElo(dataset.competitors, initial_rating=INITIAL, k=K)
        model.fit_dataset(dataset)
        return dict(zip(dataset.competitors, model.ratings, strict=True))

    def everyone(ratings: object) -> list[float]:
        return [ratings[name] for name in names]

    forms = {"pyarrow": frame.to_arrow(), "polars": frame, "lists": lists}
    races = [(form, data, {"evalica": by_evalica}, goal) for form, data in forms.items()]
    races += [("polars", frame, {"riix": by_riix}, 50)] * riix
    for form, data, rival, least in races:
        work = f"Replay, {rows:,} rows of strings in {form}"
        race(work, partial(ours, data), rival, goal=least, rounds=rounds, numbers=everyone)


def imports() -> None:
    """`import eloforge` defers its work, so the second line also takes the main names."""
    with tempfile.TemporaryDirectory() as cache:
        # Both sides get compiled modules, as an installed package has.
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}

        def python(code: str) -> object:
            return lambda: subprocess.run([sys.executable, "-c", code], check=True, env=env)

        rival = {"numpy, pyarrow": python("import numpy, pyarrow")}
        for code in "import eloforge", "from eloforge import Elo, Matches":
            race(code, python(code), rival, goal=1 / 1.3, rounds=15, tolerance=None)


if __name__ == "__main__":
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    from_strings(rows, 10_000, goal=25, rounds=5, riix=True)
    from_strings(1_000, 100, goal=4, rounds=200, riix=False)
    imports()
