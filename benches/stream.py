"""Peak memory and time per match of a replay of generated streams, each in its own process.

    python benches/stream.py [matches ...] [--entities 1e6] [--sets 4096] [--parquet FOLDER]

The time includes making the matches, or with --parquet decoding them, which overlaps with rating.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from harness import alone, duration

import eloforge as ef

BATCH = 1 << 18
MOST_BYTES, MOST_SLOWDOWN = 1e9, 1.3


def batches(matches: int, entities: int) -> Iterator[pa.RecordBatch]:
    """Fresh random pairs throughout. Skill rises with the id, so there is something to learn."""
    random = np.random.default_rng(0)
    for start in range(0, matches, BATCH):
        rows = min(BATCH, matches - start)
        a = random.integers(entities, size=rows, dtype=np.int32)
        b = random.integers(entities - 1, size=rows, dtype=np.int32)
        b += b >= a
        won = random.integers(-entities, entities, size=rows, dtype=np.int32) < a - b
        time = np.arange(start, start + rows)
        yield pa.record_batch({"a": a, "b": b, "score": won.astype(np.float64), "time": time})


def write(path: Path, matches: int, entities: int) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(path, next(batches(1, 2)).schema) as writer:
        for batch in batches(matches, entities):
            writer.write_batch(batch)


def measure(source: Any, sets: int | None) -> tuple[int, float, float, int]:
    """The rows scored, their log-loss, the seconds and the peak resident bytes."""
    scan = ef.scan(source, a="a", b="b", score="score", time="time")
    # Loads the libraries before the clock starts.
    ef.Elo().replay(ef.scan(batches(10, 10), a="a", b="b", score="score", time="time"))
    started = time.perf_counter()
    if sets is None:
        metrics = ef.Elo().replay(scan).metrics()
        rows, loss = metrics.n, metrics.log_loss
    else:
        found = ef.sweep(ef.Elo(), scan, ef.sample({"k_factor": (1, 100)}, n=sets))
        rows, loss = found.n, found.ranked()["log_loss"][0].as_py()
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF)
    return rows, loss, seconds, peak.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def count(text: str) -> int:
    return int(float(text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("matches", nargs="*", type=count, default=[10**8, 10**9])
    parser.add_argument("--entities", type=count, default=10**6)
    parser.add_argument("--sets", type=count, help="sweep this many sets, in waves")
    parser.add_argument("--parquet", metavar="FOLDER", help="go through a temporary file there")
    options, first = parser.parse_args(), None
    for matches in options.matches:
        with tempfile.TemporaryDirectory(dir=options.parquet) as folder:
            source: Any = partial(batches, matches, options.entities)
            if options.parquet:
                source = Path(folder, "matches.parquet")
                alone(write, source, matches, options.entities)
            rows, loss, seconds, peak = alone(measure, source, options.sets)
        assert rows == matches, f"only {rows:,} rows were scored"
        each = seconds / matches / (options.sets or 1)
        first = first or each
        line = (
            f"{matches:>13,} matches, {options.entities:,} entities: log-loss {loss:.4f}, "
            f"{duration(each)} a match{' and set' if options.sets else ''} "
            f"({each / first:.2f}x the first), peak {peak / 1e6:,.0f} MB"
        )
        met = peak < MOST_BYTES and each <= MOST_SLOWDOWN * first
        goal = f"   goal 1 GB and {MOST_SLOWDOWN}x {'met' if met else 'MISSED'}"
        print(line if options.sets else line + goal, flush=True)


if __name__ == "__main__":
    main()
