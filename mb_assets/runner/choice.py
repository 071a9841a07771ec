"""The runner that suits the machine. Choosing it imports nothing that is slow to load."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from mb_assets.engine.cores import usable_cores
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
    n_cores = 1 if cluster.strip() else usable_cores()
    with closing(SecondProcess(n_cores)) as second:
        if at_once and n_cores > 1:
            second.start()
        from mb_assets.runner.course import Runner

        if not cluster.strip():
            yield Runner(second=second if n_cores > 1 else None)
            return
        with DaskExecutor(cluster.strip(), notify) as executor:
            yield Runner(executor=executor)
