"""The Dagster instance that keeps a workspace's history, and runs of the assets in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock

from mb_assets.defs.assets import assets_of
from mb_assets.defs.damage import damage_explained, set_aside_if_damaged
from mb_assets.defs.dataset_settings import SettingChanges
from mb_assets.defs.jobs import JOBS, job_assets, job_name
from mb_assets.defs.liveness import fail_killed_runs
from mb_assets.defs.partitions import register_datasets
from mb_assets.defs.progress import QUIET
from mb_assets.defs.resources import Listener, Platform
from mb_assets.engine.project import Project
from mb_assets.runner.course import Course
from mb_assets.workspace import digest_file, write_atomically

_INSTANCE_SETTINGS = Path(__file__).with_name("dagster.yaml")
_UNEDITED_SETTINGS_OF_0_1 = "9b9eaf9bf90b14b7494d2829e035c2663609ef81cc1f516a8de3e455915434e8"
CODE_LOCATION = Path(__file__).with_name("workspace.yaml")


@contextmanager
def open_instance(project: Project, *, for_one_run: bool = False) -> Iterator[dg.DagsterInstance]:
    """The workspace's instance, with a partition for each of its datasets."""
    project.create()
    settings = project.dagster_home / _INSTANCE_SETTINGS.name
    # Two first runs at once would both create Dagster's tables.
    with FileLock(project.locks / "dagster"), damage_explained(project):
        set_aside_if_damaged(project)
        if not settings.exists() or digest_file(settings) == _UNEDITED_SETTINGS_OF_0_1:
            write_atomically(settings, _INSTANCE_SETTINGS.read_text())
        # Edited settings may name another storage.
        is_ours = digest_file(settings) == digest_file(_INSTANCE_SETTINGS)
        overrides = _kept_open(project) if for_one_run and is_ours else None
        instance = dg.DagsterInstance.local_temp(str(project.dagster_home), overrides)
        register_datasets(instance, project)
        fail_killed_runs(instance, project)
    with damage_explained(project), instance:
        yield instance


def _kept_open(project: Project) -> dict[str, Any]:
    folder = {"base_dir": str(project.dagster_home / "history" / "runs")}
    storage = {"module": "mb_assets.defs.event_log", "class": "KeptOpenEventLog", "config": folder}
    return {"event_log_storage": storage}


def run_job(
    instance: dg.DagsterInstance, project: Project, course: Course, listener: Listener
) -> None:
    """Follow a course as a run, in this process, of the job of the dataset's kind."""
    plan, kind = course.plan, project.kind_of(course.plan.dataset)
    in_job = job_assets(kind)
    # To Dagster, an empty selection is the whole job.
    selected = [name for name in in_job if name in plan.due] or in_job[:1]
    resources = {
        "platform": Platform(home=str(project.root)),
        "dataset_settings": SettingChanges(),
        "cluster": course,
        "listener": listener,
    }
    definitions = dg.Definitions(assets_of(kind), jobs=[JOBS[kind]], resources=resources)
    definitions.resolve_job_def(job_name(kind)).execute_in_process(
        QUIET,
        instance,
        partition_key=plan.dataset.name,
        asset_selection=[dg.AssetKey(name) for name in selected],
        run_id=course.run_id,
    )
