"""Telling killed runs from live ones. Dagster counts both against its limit on runs at once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
from filelock import FileLock, Timeout

from mb_assets.workspace import Workspace

_PREFIX = "run-"
_SECONDS_TO_START = 300


@contextmanager
def alive(workspace: Workspace, run_id: str) -> Iterator[None]:
    """Hold a lock that the system releases however the process ends."""
    path = workspace.locks / f"{_PREFIX}{run_id}"
    with FileLock(path):
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def is_under_way(record: dg.RunRecord, workspace: Workspace) -> bool:
    """A run that was killed before it took its lock stays unfinished for ever, so age tells."""
    run = record.dagster_run
    return not run.is_finished and (
        run.status == dg.DagsterRunStatus.QUEUED
        or (workspace.locks / f"{_PREFIX}{run.run_id}").exists()
        or time.time() - record.update_timestamp.timestamp() < _SECONDS_TO_START
    )


def fail_killed_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])
    for run in instance.get_runs(started):
        path = workspace.locks / f"{_PREFIX}{run.run_id}"
        if path.exists():
            with suppress(Timeout), FileLock(path, blocking=False):
                instance.report_run_failed(run, "The run's process was killed.")
                path.unlink(missing_ok=True)
