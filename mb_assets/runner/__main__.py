"""The second process: it carries out the plans that it is sent, and tells how they go."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from threading import Lock, Thread
from typing import Any

from mb_assets.collector import collect_rarely
from mb_assets.engine.cores import CoreExecutor
from mb_assets.engine.execution import Attempt, Progress, Watcher
from mb_assets.engine.run import carry_out
from mb_assets.engine.step import Step
from mb_assets.errors import portable
from mb_assets.runner.orders import Order


class _Relay(Watcher):
    """`course.py` reads these messages. An outcome ends the blocks that led to it."""

    def __init__(self, channel: Connection) -> None:
        self._channel, self._lock = channel, Lock()

    def tell(self, *message: object) -> None:
        with self._lock:
            self._channel.send(message)

    @contextmanager
    def watching(self, step: Step[Any]) -> Iterator[Progress]:
        self.tell("watching", step.name)
        yield lambda done, total: self.tell("progress", done, total)

    def computing(self, step: Step[Any], reason: str) -> None:
        self.tell("computing", step.name, reason)

    @contextmanager
    def holding(self, card: str) -> Iterator[None]:
        self.tell("holding", card)
        self._channel.recv()
        yield


def serve(channel: Connection, lifeline: Connection, n_cores: int) -> None:
    order: Order = channel.recv()
    _load_code(order)

    def as_worker() -> None:
        channel.close()  # Or the run would not notice if this process were killed.
        _exit_when_cut(lifeline)

    # The collector would write to every object, and so give each worker a copy of its page.
    gc.freeze()
    executor, relay = CoreExecutor(n_cores, as_worker), _Relay(channel)
    _exit_when_cut(lifeline)
    # So that a step which is stopped removes its draft.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    while True:
        attempt = Attempt(
            run_id=order.run_id, device=order.device, executor=executor, watcher=relay
        )
        try:
            for outcome in carry_out(*order.opened(), attempt):
                result = outcome.result
                sent = portable(result) if isinstance(result, Exception) else result
                relay.tell("outcome", outcome.step.name, sent)
            relay.tell("end")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in Polars is no Exception.
            relay.tell("error", portable(error))
        order = channel.recv()


def _load_code(order: Order) -> None:
    """Before the workers are forked, so that they need not. Each step reports its own failure."""
    for task in order.opened()[1].tasks:
        if task.reason:
            with suppress(Exception):
                resolve_name(task.step.compute)


def _exit_when_cut(lifeline: Connection) -> None:
    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    collect_rarely()
    channel_end, lifeline_end, cores = map(int, sys.argv[1:])
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        serve(Connection(channel_end), Connection(lifeline_end), cores)
    # Everything is stored, and unloading the libraries would only keep the run waiting.
    os._exit(0)
