"""`mb validate`: the dataset's file gains the study only if it can be scored."""

from argparse import Namespace
from pkgutil import resolve_name

from pydantic import ValidationError

from mb_assets.cli.updating import run_plan
from mb_assets.engine.dataset_files import declare, explain, load_dataset, saving_sections
from mb_assets.engine.freshness import assess, latest_results
from mb_assets.engine.plan import Selection
from mb_assets.engine.run import conclude, plan_run
from mb_assets.errors import InputError
from mb_assets.registry import open_project
from mb_assets.runner.course import Runner
from mb_assets.terminal import say


def validate(options: Namespace) -> None:
    project, name = open_project(), options.dataset
    before = load_dataset(project, name)
    kind = project.kind_of(before)
    if kind.validation is None:
        raise InputError(
            f"{name} is a {kind.name} dataset, and `mb validate` scores the groups of a function "
            f"dataset. For new samples, use `mb predict {name} TABLE`."
        )
    if reason := assess(project, before)[kind.model.name].stale_reason:
        raise InputError(f"{name} has no current model ({reason}). Use `mb run {name}` first.")
    results = latest_results(project, before)
    try:
        dataset, account = resolve_name(kind.validation.add)(project, before, results, options)
    except ValidationError as error:
        raise InputError(explain(error)) from None

    has_report = kind.steps[-1].name in results
    declare(project, name)
    try:
        with saving_sections(project, dataset, kind.validation.setting):
            selection = Selection(assets=None if has_report else [kind.validation.step.name])
            run_plan(project, plan_run(project, dataset, selection), Runner())
    except (InputError, KeyboardInterrupt):
        conclude(project, before)
        raise
    say("\n  ".join([*account, *([f"Report: {project.report(name)}"] if has_report else [])]))
