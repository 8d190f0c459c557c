import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import eloforge as ef

from .season import PLAIN, RICH, ROLES, TABLE, matches, posix_only

SETS = ef.grid({"k_factor.drift": range(100), "k_factor.sd": [50, 100, 200, 400, 800, 1600]})
WINDOW = {"since": "2015-06-01", "until": "2017-05-01", "where": "home"}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(params=["memory", "file"])
def source(request, tmp_path):
    pq.write_table(TABLE, tmp_path / "log.parquet")
    open_it = ef.read if request.param == "memory" else ef.scan
    return open_it(tmp_path / "log.parquet", **ROLES)


def assert_as_local(source, executor, **options):
    expected = ef.sweep(RICH, source, SETS, **WINDOW, **options)
    found = ef.sweep(RICH, source, SETS, executor=executor, **WINDOW, **options)
    assert found.table.equals(expected.table)
    assert found.n == expected.n


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_dask_gives_the_local_table(client, source, dtype):
    assert_as_local(source, client, dtype=dtype)


class Arrivals(WorkerPlugin):
    """Counts the copies of the matches that reach a worker, and the shards that it scores."""

    def setup(self, worker):
        self.worker, worker.arrivals = worker, []

    def transition(self, key, start, finish, **_):
        if finish == "memory":
            self.worker.arrivals.append(type(self.worker.data[key]).__name__)


def test_dask_sends_the_matches_to_a_worker_once(client):
    client.register_plugin(Arrivals(), name="arrivals")
    assert_as_local(matches(), client)
    arrivals = client.run(lambda dask_worker: dask_worker.arrivals).values()
    client.unregister_worker_plugin("arrivals")
    assert max(each.count("Prepared") for each in arrivals) == 1
    assert sum(each.count("MetricSums") for each in arrivals) > len(arrivals)


class DiesOnce(WorkerPlugin):
    """Ends the first worker that holds the matches and has scored a shard, with no goodbye."""

    def __init__(self, marker):
        self.marker = marker

    def setup(self, worker):
        self.worker = worker

    def transition(self, key, start, finish, **_):
        if finish == "memory" and type(self.worker.data[key]).__name__ == "MetricSums":
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os._exit(1)


def test_a_killed_worker_changes_nothing(client, source, tmp_path):
    client.wait_for_workers(2)
    client.register_plugin(DiesOnce(tmp_path / "died"), name="dies")
    assert_as_local(source, client)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("dies")
    assert (tmp_path / "died").exists()


def test_a_workers_error_reaches_the_caller(client):
    backwards = ef.scan(lambda: [TABLE[9:], TABLE[:9]], **ROLES)
    with pytest.raises(ef.InputError, match="back in time"):
        ef.sweep(RICH, backwards, SETS, executor=client)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["spawn", pytest.param("fork", marks=posix_only)])
def test_a_process_pool_gives_the_local_table(source, start):
    with ProcessPoolExecutor(2, multiprocessing.get_context(start)) as pool:
        assert_as_local(source, pool)


def test_an_executor_gets_one_task_a_worker_and_of_a_file_only_its_path(source):
    sent = []

    class Watched(ThreadPoolExecutor):
        def submit(self, *task):
            sent.append(pickle.dumps(task[1:]))
            return super().submit(*task)

    with Watched(3) as pool:
        assert_as_local(source, pool)
    assert len(sent) == 3
    assert (b"Brammouth" in sent[0]) != isinstance(source, ef.Scan)


def test_what_cannot_be_shared_is_refused():
    with pytest.raises(TypeError, match="Dask Client or an Executor"):
        ef.sweep(PLAIN, matches(), {"k_factor": [1]}, executor=4)
    with ThreadPoolExecutor() as pool, pytest.raises(ef.InputError, match="read again"):
        ef.sweep(PLAIN, ef.scan(TABLE.to_reader(), **ROLES), {"k_factor": [1]}, executor=pool)
