"""What the second process tells the first. `course.py` reads these messages."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, Pipe
from threading import Lock
from typing import Any

from mb_assets.engine.execution import Progress, Watcher
from mb_assets.engine.freshness import latest_results
from mb_assets.engine.reports.figure_files import drawn_figure
from mb_assets.engine.step import Step
from mb_assets.runner.orders import Order
from mb_assets.warehouse.store import Result


class Relay(Watcher):
    """An outcome ends the blocks that led to it."""

    def __init__(self, incoming: Connection, outgoing: Connection) -> None:
        self._incoming, self._outgoing, self._lock = incoming, outgoing, Lock()

    def tell(self, *message: object) -> None:
        with self._lock:
            self._outgoing.send(message)

    @contextmanager
    def watching(self, step: Step[Any]) -> Iterator[Progress]:
        self.tell("watching", step.name)
        yield lambda done, total: self.tell("progress", done, total)

    def computing(self, step: Step[Any], reason: str) -> None:
        self.tell("computing", step.name, reason)

    @contextmanager
    def holding(self, card: str) -> Iterator[None]:
        self.tell("holding", card)
        self._incoming.recv()
        yield


def through_painter(channel: Connection, on_start: Callable[[], None]) -> Connection:
    """A way to `channel` on which the message `paint` draws a result's key figure.

    The painter is a fork, so it has Matplotlib, which the first process then need not load.
    """
    its_end, our_end = Pipe(duplex=False)

    def pass_on() -> None:
        our_end.close()
        on_start()
        logging.disable()  # The first process draws any figure that is missing, and says why.
        with suppress(EOFError, OSError):
            while True:
                match its_end.recv():
                    case "paint", Order() as order, Result() as result:
                        _paint(order, result)
                    case message:
                        channel.send(message)

    with its_end:
        get_context("fork").Process(target=pass_on).start()
    return our_end


def _paint(order: Order, result: Result) -> None:
    with suppress(Exception):
        project, plan = order.opened()
        (step,) = (task.step for task in plan.tasks if task.step.name == result.record.asset)
        results = latest_results(project, plan.dataset) | {step.name: result}
        drawn_figure(project, plan.dataset, step, results)
