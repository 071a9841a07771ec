"""The steps of each kind of dataset, as assets that one op brings up to date.

One op can follow a plan: it leaves out what does not apply without an event, and Dagster skips
nothing downstream for that.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from mb_assets.defs.dataset_run import DatasetRun, Event
from mb_assets.defs.dataset_settings import SettingChanges
from mb_assets.defs.failures import plain_failures
from mb_assets.defs.partitions import partitions_of
from mb_assets.defs.parts import any_part, parts_asset
from mb_assets.defs.resources import Listener, Platform
from mb_assets.defs.staleness import FRESHNESS_CHECK
from mb_assets.engine.dataset_files import dataset_file, declare, load_dataset
from mb_assets.engine.execution import checks_of
from mb_assets.engine.kind import DatasetKind
from mb_assets.engine.plan import Selection
from mb_assets.engine.run import plan_run
from mb_assets.engine.step import Step, always
from mb_assets.errors import InputError
from mb_assets.runner.course import Course, Runner

_SLOW = "It is slow, so it runs only if you select it alone, or set `slow_assets` in the Launchpad."
_CONDITIONAL = "It applies only to some datasets, and stays missing for the others."
_FRESHNESS = "No setting, input, upstream result, code or library has changed since it was made."


def assets_of(kind: DatasetKind) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    @dg.multi_asset(
        name=f"{kind.name}_assets",
        specs=[_spec(step) for step in kind.steps],
        check_specs=[spec for step in kind.steps for spec in _check_specs(kind, step)],
        partitions_def=partitions_of(kind),
        can_subset=True,
    )
    def assets(
        context: dg.AssetExecutionContext,
        platform: Platform,
        dataset_settings: dg.ResourceParam[SettingChanges],
        cluster: dg.ResourceParam[Runner | Course],
        listener: dg.ResourceParam[Listener],
    ) -> Iterator[Event]:
        with plain_failures():
            project, name = platform.project(), context.partition_key
            dataset = declare(project, name)
            if (actual := project.kind_of(dataset)) is not kind:
                raise InputError(f"{name} is a {actual.name} dataset. Use the job of that kind.")
            if saved := dataset_settings.save(project, dataset):
                context.log.info("Saved to %s: %s", dataset_file(project, name), saved)
                dataset = load_dataset(project, name)
            # `mb run` has made its plan before Dagster loaded.
            course = cluster
            if isinstance(course, Runner):
                plan = plan_run(project, dataset, _selection(context, platform))
                run_id = context.run.run_id
                course = course.begin(project, plan, run_id=run_id, device=platform.device)
            yield from DatasetRun(context, project, course, listener).events()

    return [assets, *(parts_asset(step.parts, step.group) for step in kind.steps if step.parts)]


def _selection(context: dg.AssetExecutionContext, platform: Platform) -> Selection:
    return Selection(
        assets={key.to_user_string() for key in context.selected_asset_keys},
        force=platform.force,
        slow="all" if platform.slow_assets else "alone",
    )


def _spec(step: Step[Any]) -> dg.AssetSpec:
    notes = {_SLOW: step.on_request, _CONDITIONAL: step.condition is not always}
    badges = {"duckdb": bool(step.tables), "pytorch": step.uses_gpu, "slow": step.on_request}
    return dg.AssetSpec(
        step.name,
        group_name=step.group,
        description="\n\n".join([step.title, step.description, *filter(notes.get, notes)]),
        deps=[*_nearest_upstream(step), *([any_part(step.parts)] if step.parts else [])],
        kinds=set(filter(badges.get, badges)),
        metadata={"tables": ", ".join(table.name for table in step.tables)} if step.tables else {},
        skippable=True,
    )


def _nearest_upstream(step: Step[Any]) -> list[str]:
    """Leave out the edges that a longer path implies, which would hide the graph's shape.

    Steps that this one can do without get no edge, or Dagster would warn that they are missing.
    """
    is_conditional = step.condition is not always
    certain = [
        up
        for up in step.upstream
        if not up.on_request and (up.condition is always or is_conditional)
    ]
    implied = {earlier for up in certain for earlier in up.with_ancestors() if earlier is not up}
    return [up.name for up in certain if up not in implied]


def _check_specs(kind: DatasetKind, step: Step[Any]) -> list[dg.AssetCheckSpec]:
    # Dagster calls partitioned checks a preview. Without them, one dataset's pass would release
    # another's failure.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                name,
                asset=step.name,
                description=text,
                blocking=name != FRESHNESS_CHECK,
                partitions_def=partitions_of(kind),
            )
            for name, text in {**checks_of(step), FRESHNESS_CHECK: _FRESHNESS}.items()
        ]
