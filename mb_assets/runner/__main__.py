"""The second process: it carries out the plans that it is sent, and tells how they go."""

import gc
import os
import signal
import sys
from contextlib import suppress
from multiprocessing import active_children
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from threading import Thread

from mb_assets.collector import collect_rarely
from mb_assets.engine.cores import CoreExecutor, usable_cores
from mb_assets.engine.execution import Attempt
from mb_assets.engine.run import carry_out
from mb_assets.errors import portable
from mb_assets.runner.orders import Order
from mb_assets.runner.relay import Relay, through_painter


def serve(channel: Connection, lifeline: Connection) -> None:
    order: Order = channel.recv()
    _load_code(order)
    # The collector would write to every object, and so give each fork a copy of its page.
    gc.freeze()
    gc.enable()
    outgoing = channel
    with suppress(OSError):  # Some sandboxes allow no further process.
        outgoing = through_painter(channel, lambda: _exit_when_cut(lifeline))

    def as_worker() -> None:
        # Or the run would not notice if this process were killed.
        channel.close()
        outgoing.close()
        _exit_when_cut(lifeline)

    executor, relay = CoreExecutor(usable_cores(), as_worker), Relay(channel, outgoing)
    _exit_when_cut(lifeline)
    # So that a step which is stopped removes its draft.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    while True:
        # A run may fail before it gives the word, and the next dataset's order then comes instead.
        if isinstance(message := channel.recv(), Order):
            order = message
            continue
        attempt = Attempt(
            run_id=order.run_id, device=order.device, executor=executor, watcher=relay
        )
        try:
            for outcome in carry_out(*order.opened(), attempt):
                result: object = outcome.result
                if isinstance(result, Exception):
                    result = portable(result)
                elif outcome.step.figure and outgoing is not channel:
                    relay.tell("paint", order, result)
                relay.tell("outcome", outcome.step.name, result)
            relay.tell("end")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in Polars is no Exception.
            relay.tell("error", portable(error))


def _load_code(order: Order) -> None:
    """Before the workers are forked, so that they need not. Each step reports its own failure."""
    with suppress(Exception):
        for task in order.opened()[1].tasks:
            if task.reason:
                resolve_name(task.step.compute)


def _exit_when_cut(lifeline: Connection) -> None:
    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    collect_rarely()
    gc.disable()  # Until the code is loaded, which leaves no garbage.
    channel_end, lifeline_end = map(int, sys.argv[1:])
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        serve(Connection(channel_end), Connection(lifeline_end))
    # In some containers nothing else would collect the forks.
    forks = active_children()
    for fork in forks:
        fork.kill()
    for fork in forks:
        fork.join()
    # Everything is stored, and unloading the libraries would only keep the run waiting.
    os._exit(0)
