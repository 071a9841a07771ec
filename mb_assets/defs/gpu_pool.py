"""A Dagster pool for each GPU of this machine, so that runs take turns on it.

A step claims its slot only once it knows that it will compute on that card. With `pool=` on the
assets, Dagster would also queue steps that are up to date, do not apply, or run on a CPU.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock

from mb_assets.defs.liveness import is_alive
from mb_assets.workspace import Workspace

_SECONDS_BETWEEN_CLAIMS = 0.5


@contextmanager
def gpu_slot(context: dg.AssetExecutionContext, workspace: Workspace, card: str) -> Iterator[None]:
    pool = card.replace("cuda:", "gpu")
    try:
        if not _claim(context, workspace, pool):
            context.log.info("Waiting for another run to free the GPU (pool %s).", pool)
            while not _claim(context, workspace, pool):
                time.sleep(_SECONDS_BETWEEN_CLAIMS)
        yield
    finally:
        with _pools_lock(workspace):
            context.instance.event_log_storage.free_concurrency_slots_for_run(context.run.run_id)


def _pools_lock(workspace: Workspace) -> FileLock:
    """Dagster joins a queue in several transactions, and could miss a slot freed between them."""
    return FileLock(workspace.locks / "pools")


def _claim(context: dg.AssetExecutionContext, workspace: Workspace, pool: str) -> bool:
    pools = context.instance.event_log_storage
    with _pools_lock(workspace):
        if pool not in pools.get_concurrency_keys():
            pools.set_concurrency_slots(pool, 1)
        for claim in pools.get_concurrency_info(pool).pending_steps:
            if not is_alive(workspace, claim.run_id):
                pools.free_concurrency_slots_for_run(claim.run_id)
        status = pools.claim_concurrency_slot(pool, context.run.run_id, context.op_def.name)
    return status.is_claimed
