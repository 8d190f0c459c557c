"""Ctrl-C, fork and scarce memory, each in a process of its own."""

import sys

import pyarrow.csv
import pytest

from .season import TABLE, posix_only, python

pytestmark = posix_only
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")


@pytest.mark.parametrize(
    "work",
    [
        "ef.sweep(ef.Elo(), matches, sets, threads=2)",
        "ef.sweep(ef.Elo(), ef.scan(endless, entities=99, **roles), sets[:9999], threads=2)",
        "ef.Elo().replay(ef.scan(endless, **roles))",
    ],
)
def test_ctrl_c_stops_work_that_would_not_end(work):
    code = f"""
        import itertools, signal, numpy as np, eloforge as ef
        ids = np.arange(3_000_000) % 50
        data, roles = dict(w=ids, l=ids + 1), dict(winner="w", loser="l")
        matches, endless = ef.Matches(data, **roles), itertools.repeat(data)
        sets = ef.sample(dict(k_factor=(1, 50)), n=1_000_000)
        ef.sweep
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            {work}
        except KeyboardInterrupt:
            print(ef.sweep(ef.Elo(), matches, sets[:3]).n)
    """
    assert python(code) == "3000000"


def test_a_forked_process_sweeps_and_scans_after_its_parent_has(tmp_path):
    pyarrow.csv.write_csv(TABLE, tmp_path / "log.csv")
    code = """
        import multiprocessing, sys, eloforge as ef
        roles = dict(a="home_team", b="away_team", points=("home_score", "away_score"), time="date")
        matches, scan = ef.read(sys.argv[1], **roles), ef.scan(sys.argv[1], **roles)
        sets = ef.sample(dict(k_factor=(1, 50)), n=9000)

        def work():
            swept = [ef.sweep(ef.Elo(), each, sets, threads=2).table for each in (matches, scan)]
            return [*swept, ef.Elo().replay(scan).ratings.table()]

        def read():
            return len(ef.read(sys.argv[1], **roles))

        expected = work()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(work).get(120) == expected
            print(pool.apply_async(read).get(120))
    """
    assert python(code, tmp_path / "log.csv") == str(len(TABLE))


def under_ulimit(code, spare):
    """Runs code with `spare` bytes of address space more than a first small sweep took."""
    start = f"""
        import itertools, resource, numpy as np, eloforge as ef
        few = ef.Matches(winner=[1], loser=[2])
        ef.sweep(ef.Elo(), ef.scan(dict(w=[1], l=[2]), winner="w", loser="l"), dict(k_factor=[1]))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + {spare}, used + {spare}))

        def refusal(work):
            try:
                work()
            except (ef.InputError, MemoryError) as error:
                print(type(error).__name__, error)
    """
    return python(start + code).splitlines()


@linux_only
def test_sizes_past_the_limits_are_refused_without_the_memory_for_them():
    code = """
        refusal(lambda: ef.grid({name: range(1000) for name in "abcd"}))
        refusal(lambda: ef.grid(dict(a=range(10**30))))
        refusal(lambda: ef.grid(dict(a=itertools.count())))
        refusal(lambda: ef.sample(dict(a=(0, 1)), n=10**12, method="sobol"))
        refusal(lambda: ef.sample({str(name): (0, 1) for name in range(100)}, n=10**7))
        refusal(lambda: ef.sweep(ef.Elo(), few, dict(k_factor=range(10**12))))
        refusal(lambda: ef.Ensemble([ef.Elo()] * 10_001))
        refusal(lambda: ef.Elo(regressors=[ef.Regressor(f"x{at}") for at in range(1001)]))
    """
    lines = under_ulimit(code, 300 << 20)
    assert len(lines) == 8
    assert all(line.startswith("InputError") and "the limit of" in line for line in lines)


@linux_only
def test_running_out_of_memory_is_an_error_that_leaves_the_ratings():
    code = """
        ratings = ef.Ensemble(ef.Elo(k_factor=k) for k in range(1, 1001)).replay(few).ratings
        before, ids = ratings.table(), np.arange(100_000)
        refusal(lambda: ratings.update(ef.Matches(winner=ids, loser=ids + 1)))
        assert ratings.table() == before
        print(ratings.update_one(1, 2, 1) > 0.5)
    """
    refused, carried_on = under_ulimit(code, 200 << 20)
    assert (refused.split()[0], carried_on) == ("MemoryError", "True")


@linux_only
def test_a_file_is_read_in_little_address_space(tmp_path):
    (path := tmp_path / "log.csv").write_text("w,l\n1,2\n")
    code = f"""
        print(len(ef.read({str(path)!r}, winner="w", loser="l")))
        print(ef.Elo().replay(ef.scan({str(path)!r}, winner="w", loser="l")).rows)
    """
    assert under_ulimit(code, 350 << 20) == ["1", "1"]


@linux_only
def test_a_sweep_larger_than_the_address_space_runs_in_waves():
    code = """
        ids = np.arange(300_000)
        scan = ef.scan(dict(w=ids, l=ids + 1), winner="w", loser="l")
        print(ef.sweep(ef.Elo(), scan, ef.grid(dict(k_factor=range(1, 513))), threads=2).n)
    """
    assert under_ulimit(code, 400 << 20) == ["300000"]


def test_ratings_larger_than_the_machine_are_refused_before_any_is_made():
    code = """
        import os, numpy as np, eloforge as ef
        os.sysconf = dict(SC_PHYS_PAGES=1000, SC_PAGE_SIZE=4096).get
        model, ids = ef.Ensemble([ef.Elo()] * 100), np.arange(10_000)
        data, roles = dict(w=ids, l=ids + 1), dict(winner="w", loser="l")
        matches, scan = ef.Matches(data, **roles), ef.scan(data, **roles)
        update = model.start().update
        for work, given in (model.replay, matches), (model.replay, scan), (update, matches):
            try:
                work(given)
            except MemoryError as error:
                print(error)
    """
    assert python(code).count("10,001 entities by 100 models") == 3
