"""Where a step's models train: on which device, and in which processes."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from operator import call
from typing import Any

from mb_assets.device_names import asked_device, local_device
from mb_assets.engine.dask.executor import is_remote
from mb_assets.engine.step import Context
from mb_assets.errors import InputError
from mb_assets.workers import Outcome, spread


@dataclass(frozen=True)
class Training:
    """`device` is never ``auto``, so every job of a step uses the one that its lineage records."""

    device: str
    executor: Executor | None

    def run(self, job: Callable[[], Outcome]) -> Outcome:
        """A lone job, which leaves this process only to reach a GPU."""
        if self.executor is None or self.device == "cpu":
            return job()
        (outcome,) = spread(call, [job], self.executor)
        return outcome


def training_of(context: Context[Any]) -> Training:
    executor, asked = context.executor, asked_device(context.device)
    if is_remote(executor) and asked != "cpu":
        (device,) = spread(_device_of_worker, [asked], executor)
        return Training(device, executor)
    device = local_device(asked)
    # Work is sized to fill a card, so local workers would crowd each other off this machine's.
    return Training(device, executor if device == "cpu" else None)


def local_card(device: str, executor: Executor | None) -> str | None:
    """The GPU that a device names, as ``cuda:N``, unless the work goes to a CPU or another node."""
    if is_remote(executor) or (device := local_device(device)) == "cpu":
        return None
    return f"cuda:{device.partition(':')[2] or 0}"


def _device_of_worker(name: str) -> str:
    try:
        return local_device(name)
    except InputError as error:
        raise InputError(f"On a Dask worker: {error}") from None
