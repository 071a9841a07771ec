"""Where a run's heavy work goes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dagster as dg
from pydantic import Field

from mb_assets.defs.failures import plain_failures
from mb_assets.engine.dask.executor import default_cluster
from mb_assets.runner.choice import open_runner
from mb_assets.runner.course import Runner


class DaskCluster(dg.ConfigurableResource):
    """Dask workers for folds, fits, null tests and parsing. Results are the same without them."""

    dask: str = Field(
        default=default_cluster(),
        description="Leave it empty to use this machine's cores. 'local' starts Dask workers on "
        "this machine, and 'local:N' starts N. Or give the address of a scheduler that you trust, "
        "such as tcp://node7:8786. The default is MB_DASK.",
    )

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Runner]:
        assert context.log is not None
        with ExitStack() as stack:
            with plain_failures():
                runner = stack.enter_context(open_runner(self.dask, context.log.warning))
            yield runner
