"""Times every feature through every way in, on histories of many shapes, the worst first.

    python benches/survey.py [--rows 100 100000 1000000 10000000] [--only REGEX] [--top 25]

Work that must go through the rows several times is timed for one time through: a sweep for one set,
an ensemble for one member, tune for one pass, and 50 regressors for one of them. Memory is the rise
in peak resident size during the first call, which only Linux lets us reset. Where two sizes are a
factor of ten apart, it also prints how time and memory grew.
"""

import argparse
import ctypes
import gc
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from features import cases
from harness import alone, best_times, duration
from shapes import SHAPES

MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 12, 11
# A smaller rise is lost among the pages that the allocators keep.
LEAST_BYTES = 8e6


class Measured(NamedTuple):
    name: str
    seconds: float
    times: int
    peak: int


def resident(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def time_and_peak(work: Callable[[], object]) -> tuple[float, int]:
    gc.collect()
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, started = resident("VmRSS"), time.perf_counter()
    work()
    first, peak = time.perf_counter() - started, resident("VmHWM") - before
    rounds = min(20, int(0.5 / first) + (first < 30))
    return min(first, *best_times(work, rounds=rounds)), peak


def survey(shape: str, rows: int, only: str) -> list[Measured]:
    warnings.simplefilter("ignore")
    found = []
    with tempfile.TemporaryDirectory() as folder:
        # A small history first, so that no case pays for an import.
        for table in SHAPES[shape](100), SHAPES[shape](rows):
            found.clear()
            for case in cases(shape, table, Path(folder)):
                if re.search(only, name := f"{case.feature:<30} {case.way:<20} {shape:<21}"):
                    seconds, peak = time_and_peak(case.prepare())
                    found.append(Measured(name, seconds, case.times, peak))
    return found


def print_costs(rows: int, found: list[Measured], top: int) -> None:
    print(f"\n{f'{rows:,} rows':<73} {'a row':>9} {'in all':>9} {'peak':>10}")
    for name, seconds, times, peak in sorted(found, key=lambda m: -m.seconds / m.times)[:top]:
        each = duration(seconds / rows / times)
        print(f"{name} {each:>9} {duration(seconds):>9} {peak / 1e6:7,.0f} MB", flush=True)


def print_growth(rows: int, small: list[Measured], large: list[Measured], top: int) -> None:
    growth = [
        (
            (after.seconds / after.times) / (before.seconds / before.times),
            after.peak / max(before.peak, LEAST_BYTES),
            after.name,
        )
        for before, after in zip(small, large, strict=True)
    ]
    slow = sum(time > MOST_TIME_GROWTH for time, _, _ in growth)
    heavy = sum(memory > MOST_MEMORY_GROWTH for _, memory, _ in growth)
    print(
        f"\nFrom {rows // 10:,} to {rows:,} rows, of {len(growth)} cases: {slow} take over "
        f"{MOST_TIME_GROWTH}x the time, and {heavy} over {MOST_MEMORY_GROWTH}x the memory"
    )
    for time_growth, memory_growth, name in sorted(growth, key=lambda g: -max(g[:2]))[:top]:
        print(f"{name} {time_growth:6.1f}x the time {memory_growth:6.1f}x the memory", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", nargs="+", type=int, default=[100, 10**5, 10**6, 10**7])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES, metavar="SHAPE")
    parser.add_argument("--only", default="", help="the lines to measure")
    parser.add_argument("--top", type=int, help="how many lines to print; by default, all")
    args, found = parser.parse_args(), {}
    for rows in args.rows:
        found[rows] = [m for shape in args.shapes for m in alone(survey, shape, rows, args.only)]
        print_costs(rows, found[rows], args.top)
        if rows // 10 in found:
            print_growth(rows, found[rows // 10], found[rows], args.top)


if __name__ == "__main__":
    main()
