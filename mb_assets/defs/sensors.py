"""Housekeeping for a running UI."""

import dagster as dg

from mb_assets.defs.liveness import fail_killed_runs
from mb_assets.defs.partitions import register_datasets
from mb_assets.defs.resources import Platform
from mb_assets.defs.studies import register_studies


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def workspace_sensor(context: dg.SensorEvaluationContext, platform: Platform) -> dg.SkipReason:
    """Gives each file under datasets/ a partition, and closes runs that were killed."""
    workspace = platform.workspace()
    register_datasets(context.instance, workspace)
    register_studies(context.instance, workspace)
    fail_killed_runs(context.instance, workspace)
    return dg.SkipReason("The partitions match the files under datasets/.")
