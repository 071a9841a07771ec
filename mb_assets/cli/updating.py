"""Bringing datasets up to date, and saying what they found."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from uuid import uuid4

from mb_assets.device_names import asked_device, local_device
from mb_assets.engine.dask.executor import is_remote
from mb_assets.engine.dataset_files import datasets_at_hand, declare, declared_names, load_dataset
from mb_assets.engine.freshness import assess, latest_results
from mb_assets.engine.plan import Plan, Selection
from mb_assets.engine.project import Project
from mb_assets.engine.publishing import published_for
from mb_assets.engine.run import conclude, plan_run
from mb_assets.engine.step import Dataset
from mb_assets.errors import InputError, listing, suggestion
from mb_assets.registry import open_project
from mb_assets.runner.course import Runner
from mb_assets.terminal import say, warn
from mb_assets.warehouse.store import Result

_NEXT_STEPS = """
Each dataset has a report with its figures. Open one from {reports} in a browser.

Try next (after `. .venv/bin/activate`, in a checkout):
  mb sql "FROM consensus_groups"     query the results, or open {database} in DuckDB
  mb run gut-succinate               a published dataset; `mb status` lists them all
  mb add NAME TABLE --metadata FILE --target COLUMN     your own data
  mb ui                              the web interface, at http://127.0.0.1:3000"""


@dataclass(frozen=True, kw_only=True)
class _Request:
    """What the command line asks of every dataset."""

    runner: Runner
    assets: Sequence[str] = ()
    device: str = "auto"
    force: bool = False
    sweep: bool = False


def update_starters(runner: Runner) -> None:
    project = open_project()
    _run_datasets(project, _starters(project), _Request(runner=runner))
    say(_NEXT_STEPS.format(database=project.database, reports=project.reports))


def update_named(runner: Runner, options: Namespace) -> None:
    project = open_project()
    for name in options.names:
        load_dataset(project, name)
    known = [step.name for step in project.steps]
    for asset in set(options.assets).difference(known):
        raise InputError(f"There is no asset {asset!r}. {suggestion(asset, known)}")
    names = list(dict.fromkeys(options.names)) or declared_names(project) or _starters(project)
    # Every machine has `auto`, so it costs no import of torch.
    if asked_device(options.device) != "auto" and not is_remote(runner.executor):
        local_device(options.device)
    request = _Request(
        runner=runner,
        assets=options.assets,
        device=options.device,
        force=options.force,
        sweep=options.sweep,
    )
    _run_datasets(project, names, request)


def _starters(project: Project) -> list[str]:
    """The simulated datasets, and the first real one if it needs no download."""
    at_hand = datasets_at_hand(project)
    real = [dataset.name for dataset in project.listed if not dataset.name.startswith("simulated-")]
    return [name for name in at_hand if name not in real[1:]]


def _run_datasets(project: Project, names: Sequence[str], request: _Request) -> None:
    """One dataset's failure does not hold up the others."""
    failed = []
    for name in names:
        try:
            dataset = declare(project, name)
            outage = dataset.source.look_for_news(project, name, sweep=request.sweep)
            _describe(project, dataset, _update(project, dataset, request))
            if outage:
                raise outage
        except InputError as error:
            warn(f"{name}: {error}")
            failed.append(name)
    if failed:
        raise InputError(f"Could not finish {listing(failed)}. Earlier results are still in place.")


def _update(project: Project, dataset: Dataset, request: _Request) -> Mapping[str, Result]:
    """Materialise what is due, and return the results that readers then see."""
    plan = plan_run(project, dataset, _selection(project, dataset, request))
    if plan.skipped:
        raise InputError(f"The asset {listing(plan.skipped)} does not apply to this dataset.")
    if not run_plan(project, plan, request.runner, device=request.device):
        asked = "".join(f": {asset}" for asset in request.assets[:1])
        warn(f"{dataset.name}{asked} is up to date.")
    latest = latest_results(project, dataset)
    published = published_for(project, dataset.name)
    if any(latest.get(task.step.name) != published.get(task.step.name) for task in plan.tasks):
        warn(
            f"`mb sql` and `mb predict` keep the earlier results of {dataset.name} until "
            f"`mb run {dataset.name}` has redone the later assets too."
        )
    return published


def run_plan(project: Project, plan: Plan, runner: Runner, *, device: str = "auto") -> bool:
    """Whether anything was due."""
    if not plan.due:
        conclude(project, plan.dataset)
        return False
    project.create()
    due = replace(plan, tasks=[task for task in plan.tasks if task.reason])
    course = runner.begin(project, due, run_id=str(uuid4()), device=device)
    # Dagster takes longer to import than all of a run with nothing to do.
    from mb_assets.cli.progress import follow_with_progress

    follow_with_progress(project, course)
    return True


def _selection(project: Project, dataset: Dataset, request: _Request) -> Selection:
    """`--asset` names an asset together with what it needs, so `--force` redoes those too."""
    steps = project.steps_of(dataset)
    needed = {up for step in steps if step.name in request.assets for up in step.with_ancestors()}
    assets = {*request.assets, *(step.name for step in steps if step in needed)}
    return Selection(assets=assets or None, force=request.force)


def _describe(project: Project, dataset: Dataset, results: Mapping[str, Result]) -> None:
    kind = project.kind_of(dataset)
    states = assess(project, dataset, results)
    current = {name: results[name] for name, state in states.items() if not state.stale_reason}
    if kind.model.name in current:
        headline, *details = resolve_name(kind.describe)(current)
        if kind.steps[-1].name in current and (report := project.report(dataset.name)).is_file():
            details.append(f"Report: {report}")
        say("\n  ".join([f"{dataset.name}: {headline}", *details]))
