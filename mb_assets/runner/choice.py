"""The runner that suits the machine. Choosing it imports nothing that is slow to load."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from mb_assets.engine.cores import asked_cores, usable_cores
from mb_assets.engine.dask.executor import DaskExecutor
from mb_assets.runner.second_process import SecondProcess

if TYPE_CHECKING:
    from mb_assets.runner.course import Runner


@contextmanager
def open_runner(
    cluster: str, notify: Callable[[str], None], *, at_once: bool = False
) -> Iterator["Runner"]:
    """For ``local``, ``local:N`` or a scheduler's address; or else for this machine's cores.

    `at_once` starts any second process now, so that it loads while this one does.
    """
    with closing(SecondProcess()) as second:
        # Finding the cores that are usable takes a slow import, so this guesses.
        if at_once and not cluster.strip() and (asked_cores() or os.cpu_count() or 1) > 1:
            second.start()
        if not (has_cores := not cluster.strip() and usable_cores() > 1):
            second.close()
        from mb_assets.runner.course import Runner

        if not cluster.strip():
            yield Runner(second=second if has_cores else None)
            return
        with DaskExecutor(cluster.strip(), notify) as executor:
            yield Runner(executor=executor)
