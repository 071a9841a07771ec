"""The workers of `--dask local`, as the operating system sees them."""

import os
import signal
from contextlib import suppress
from subprocess import PIPE

import psutil
import pytest

from tests.dask_workers.conftest import running, wait_until

# Through the Launchpad's resource, so the run itself starts and stops the cluster.
RUN = """
import time
import dagster as dg
from mb_assets.defs.dask import DaskCluster
from mb_assets.workers import spread

@dg.asset(required_resource_keys={"cluster"})
def naps(context):
    for _ in spread(time.sleep, [0, 600, 600], context.resources.cluster.executor):
        print("working", flush=True)

config = {
    "resources": {"cluster": {"config": {"dask": "local:1"}}},
    "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
}
resources = {"cluster": DaskCluster()}
dg.materialize([naps], resources=resources, run_config=config, raise_on_error=False)
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("end", ["Ctrl-C", "SIGKILL"])
def test_it_listens_only_on_loopback_and_leaves_nothing_behind(tmp_path, end):
    with running("-c", RUN, cwd=tmp_path, stdout=PIPE, stderr=PIPE, process_group=0) as run:
        assert run.stdout.readline() == "working\n", run.stderr.read()
        family = [parent := psutil.Process(run.pid), *parent.children(recursive=True)]
        assert len(family) > 1
        sockets = [each for process in family for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        if end == "Ctrl-C":
            os.killpg(run.pid, signal.SIGINT)
            assert "Traceback" not in run.communicate(timeout=30)[1]
        else:
            run.kill()
        wait_until(lambda: not any(map(is_alive, family)), seconds=30)
    assert not list(tmp_path.iterdir())
