"""Jobs on this machine's cores, which is where they go unless a Dask cluster is named.

Workers are forks, so they share the libraries that are loaded by then. A fork has none of its
parent's threads, so they are made once, by a process that has computed nothing yet.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from itertools import chain, islice
from multiprocessing import get_context
from multiprocessing.connection import Connection, Pipe, wait
from pickle import loads
from typing import Any

from cloudpickle import dumps

from mb_assets import memory
from mb_assets.errors import InputError, portable

VARIABLE = "MB_CORES"
# DeepToA's scores have twelve jobs and SCiFI's six, so more workers would mostly sit idle.
MOST_WORKERS = 12
THREAD_POOLS = ("RAYON_NUM_THREADS", "POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT")

# A worker's memory: the libraries, and what a fit makes of each byte of its input.
_BYTES_PER_WORKER, _BYTES_PER_INPUT_BYTE = 5e8, 40
# Of the free memory. The rest is for this process, other runs, and error in the estimate.
_SHARE_FOR_WORKERS = 1 / 3
# Workers get no further than this many jobs each beyond the outcome that is due.
_JOBS_PER_WORKER = 4
_LOST = (EOFError, OSError)


def usable_cores() -> int:
    """Those that the machine, container or batch job allows, unless MB_CORES gives a number."""
    if asked := asked_cores():
        return asked
    from joblib import cpu_count

    return int(cpu_count())


def asked_cores() -> int | None:
    if not (asked := os.environ.get(VARIABLE, "").strip()):
        return None
    if not asked.isdecimal() or not int(asked):
        raise InputError(
            f"{VARIABLE} is {asked!r}. Give a number of cores, such as 1, or unset it."
        )
    return int(asked)


class CoreExecutor(Executor):
    """Serves `map` over one iterable. Jobs that workers cannot take are done in this process.

    Each worker calls `on_start` first. One that is lost, or whose job is given up, is not replaced.
    """

    def __init__(self, n_cores: int, on_start: Callable[[], None]) -> None:
        self._n_cores = n_cores
        self._idle: list[_Worker] = []
        with suppress(OSError):  # Some sandboxes allow no further process.
            for _ in range(min(n_cores, MOST_WORKERS)):
                self._idle.append(_Worker(on_start))

    def map(  # type: ignore[override]
        self, function: Callable[[Any], Any], jobs: Iterable[Any]
    ) -> Iterator[Any]:
        waiting = iter(jobs)
        undone = deque(islice(waiting, len(self._idle)))
        if len(undone) > 1:
            yield from self._on_workers(dumps(function), undone, waiting)
        yield from map(function, chain(undone, waiting))

    def _on_workers(
        self, function: bytes, undone: deque[Any], waiting: Iterator[Any]
    ) -> Iterator[Any]:
        """Jobs move from `waiting` to `undone`, and leave that as their outcomes are yielded."""
        room = _SHARE_FOR_WORKERS * memory.available()[0]
        need = _BYTES_PER_WORKER + _BYTES_PER_INPUT_BYTE * len(function)
        if (n_workers := min(len(undone), int(room / need))) < 2:
            return
        crew, self._idle = self._idle[:n_workers], self._idle[n_workers:]
        # For each of `undone` that was handed out: its worker, and later that one's reply.
        replies: deque[_Worker | bytes] = deque()
        try:
            for worker in crew:
                worker.take_up(function, self._n_cores // n_workers)
            while undone:
                undone += islice(waiting, _JOBS_PER_WORKER * n_workers - len(undone))
                busy = [worker for worker in crew if worker in replies]
                must_wait = replies and replies[0] in busy
                ready = wait([worker.channel for worker in busy], None if must_wait else 0)
                for worker in (each for each in busy if each.channel in ready):
                    replies[replies.index(worker)] = worker.reply()
                for worker in crew:
                    if worker not in replies and len(replies) < len(undone):
                        worker.start(dumps(undone[len(replies)]))
                        replies.append(worker)
                if isinstance(reply := replies[0], bytes):
                    del replies[0], undone[0]
                    yield _outcome(reply)
        except _WorkerLost:
            pass  # It may have been killed for its memory, so the jobs go on one at a time.
        finally:
            self._idle[:0] = [each for each in crew if each.released(is_busy=each in replies)]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        while self._idle:
            self._idle.pop().released(is_busy=True)


class _WorkerLost(Exception):
    pass


class _Worker:
    def __init__(self, on_start: Callable[[], None]) -> None:
        self.channel, other_end = Pipe()
        with other_end:
            self._process = get_context("fork").Process(target=_work, args=(other_end, on_start))
            self._process.start()

    def take_up(self, function: bytes, n_threads: int) -> None:
        self._send((function, n_threads))

    def start(self, job: bytes) -> None:
        self._send(job)

    def reply(self) -> bytes:
        try:
            return self.channel.recv_bytes()
        except _LOST:
            raise _WorkerLost from None

    def released(self, *, is_busy: bool) -> bool:
        """Whether it can serve again. Otherwise it is gone."""
        if not is_busy:
            with suppress(_WorkerLost):
                self._send(None)
                return True
        self._process.kill()
        self._process.join()
        self.channel.close()
        return False

    def _send(self, message: object) -> None:
        try:
            self.channel.send(message)
        except _LOST:
            raise _WorkerLost from None


def _work(channel: Connection, on_start: Callable[[], None]) -> None:
    on_start()
    with suppress(*_LOST):
        while True:
            if order := channel.recv():
                _serve(channel, *order)


def _serve(channel: Connection, serialised: bytes, n_threads: int) -> None:
    """One function's jobs, until None comes."""
    os.environ.update(dict.fromkeys(THREAD_POOLS, str(n_threads)))
    function = None
    for job in iter(channel.recv, None):
        try:
            function = function or loads(serialised)
            reply = dumps((function(loads(job)), None))
        except BaseException as error:  # A panic in Polars is no Exception.
            reply = dumps((None, portable(error)))
        channel.send_bytes(reply)


def _outcome(reply: bytes) -> Any:
    outcome, error = loads(reply)
    if error:
        raise error
    return outcome
