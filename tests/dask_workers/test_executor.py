"""Light jobs on a real scheduler: order, bounds and each way to fail."""

import operator
import os
import socket
import time
from functools import partial
from itertools import count, islice

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from mb_assets.biome.sources.study_index import IndexSource
from mb_assets.engine.dask import connection
from mb_assets.engine.dask.executor import DaskExecutor
from mb_assets.errors import InputError
from mb_assets.workers import spread
from mb_assets.workspace import Workspace, digest_file
from tests.dask_workers.conftest import Scheduler


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Scheduler(tmp_path_factory.mktemp("dask")) as scheduler:
        scheduler.add_worker(threads=2)
        yield scheduler.address


@pytest.fixture
def executor(address):
    with DaskExecutor(address, print) as opened:
        yield opened


def test_two_runs_with_the_same_jobs_get_their_own_outcomes_in_order(address, executor):
    with DaskExecutor(address, print) as other:
        doubled = spread(partial(operator.mul, 2), range(12), executor)
        tripled = spread(partial(operator.mul, 3), range(12), other)
        assert list(zip(doubled, tripled, strict=True)) == [(2 * n, 3 * n) for n in range(12)]


def test_jobs_are_drawn_only_as_outcomes_are_taken(executor):
    jobs = count()
    assert list(islice(spread(abs, jobs, executor), 3)) == [0, 1, 2]
    assert next(jobs) < 10


def test_a_large_input_is_packed_once_and_each_job_gets_an_aligned_copy(executor, monkeypatch):
    sizes, pack = [], connection.pack

    def measured(value):
        parcel = pack(value)
        sizes.append(sum(frame.nbytes for frame in parcel.frames))
        return parcel

    def spoil(odd_bytes, values, job):
        values += 1
        return values.flags.aligned, values[-1]

    monkeypatch.setattr(connection, "pack", measured)
    function = partial(spoil, np.zeros(3, np.uint8), np.zeros(2_000_000))
    assert list(spread(function, range(5), executor)) == [(True, 1)] * 5
    assert sum(sizes) < 17_000_000


def test_a_worker_with_several_threads_runs_one_job_at_a_time(executor):
    def nap(_):
        return time.monotonic(), time.sleep(0.1) or time.monotonic()

    first, second = sorted(spread(nap, range(2), executor))
    assert first[1] <= second[0]


def test_an_input_error_on_a_worker_arrives_as_it_is(executor):
    def refuse(job):
        raise InputError(f"Row {job} is wrong.")

    with pytest.raises(InputError, match=r"^Row 7 is wrong\.$"):
        list(spread(refuse, [7], executor))


def test_any_other_error_arrives_with_its_traceback(executor):
    def descend(job):
        return descend(job)

    with pytest.raises(InputError, match=r"(?s)failed on a Dask worker.*descend.*RecursionError"):
        list(spread(descend, [0], executor))


def test_a_worker_with_other_code_is_refused(executor, monkeypatch):
    monkeypatch.setattr(connection, "package_version", lambda: "9.0+other")
    with pytest.raises(InputError, match=r"worker tcp://.* has mb-assets .* not 9\.0\+other"):
        list(spread(abs, [1], executor))


@pytest.mark.parametrize("change", [os.remove, lambda path: path.write_text("id\tS1\nA\t2\n")])
def test_a_worker_must_see_the_files_that_the_run_sees(executor, tmp_path, monkeypatch, change):
    def digest_and_then_change(_, path):
        digest = digest_file(path)
        change(path)
        return digest

    (tmp_path / "study.tsv").write_text("id\tS1\nA\t1\n")
    (tmp_path / "index.tsv").write_text("file\tstudy\tlabel\nstudy.tsv\tone\tsoil\n")
    monkeypatch.setattr(Workspace, "digest", digest_and_then_change)
    source = IndexSource(index=str(tmp_path / "index.tsv"))
    with pytest.raises(InputError, match=r"A worker cannot see .*study\.tsv"):
        list(source.tables(Workspace(tmp_path), executor))


def test_a_bare_worker_a_deadly_job_and_a_lost_scheduler_are_each_named(scheduler):
    scheduler.add_worker("--preload", "import sys\nsys.modules['mb_assets'] = None")
    with DaskExecutor(scheduler.address, print) as executor:
        with pytest.raises(InputError, match=r"worker tcp://.* cannot import mb-assets"):
            list(spread(abs, [1], executor))

        scheduler.workers[0].terminate()
        scheduler.workers[0].wait()
        scheduler.add_worker()
        scheduler.add_worker()
        with pytest.raises(InputError, match=r"2 Dask workers died in turn.*too little memory"):
            list(spread(os._exit, [1], executor))

        def jobs():
            yield 1
            scheduler.process.kill()

        with pytest.raises(InputError, match=r"scheduler at tcp://.* went away"):
            list(spread(abs, jobs(), executor))


def test_an_address_where_nothing_listens(monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with (
            DaskExecutor(f"127.0.0.1:{reserved.getsockname()[1]}", print) as executor,
            pytest.raises(InputError, match=r"No Dask scheduler answers at 127\.0\.0\.1"),
        ):
            spread(abs, [1], executor)


def test_a_job_in_this_process_gets_one_thread_and_gives_the_others_back():
    def threads(_=None):
        return {torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())}

    before = torch.get_num_threads()
    try:
        with threadpool_limits(2):
            torch.set_num_threads(2)
            assert list(spread(threads, [0], None)) == [{1}]
            assert threads() == {2}
    finally:
        torch.set_num_threads(before)
