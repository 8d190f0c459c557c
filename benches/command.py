"""`eloforge rate` on a large CSV, beside a process that only reads it with polars.

python benches/command.py [ROWS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import best_times, duration, race, random_pairs

ROLES = "--a", "white", "--b", "black", "--score", "result", "--time", "date"


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def main(rows=10_000_000, entities=10_000):
    a, b, score = random_pairs(rows, entities)
    names = pl.Series([f"player {index}" for index in range(entities)])
    dates = np.datetime64("2000-01-01") + np.arange(rows) * 7_000 // rows
    games = {"date": dates, "white": names.gather(a), "black": names.gather(b), "result": score}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "games.csv"
        pl.DataFrame(games).write_csv(path)
        rate = python("-m", "eloforge", "rate", path, *ROLES)
        read = python("-c", "import sys, polars; polars.read_csv(sys.argv[1])", path)
        work = f"eloforge rate, {rows:,} rows, process start included"
        # The rival rates nothing, so there is no result to compare. The goal is 2.5 times its time.
        race(work, rate, {"polars.read_csv": read}, goal=1 / 2.5, tolerance=None)
    ours, bare = best_times(python("-m", "eloforge", "--help"), python("-c", "pass"))
    print(f"eloforge --help {duration(ours)}, Python alone {duration(bare)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
