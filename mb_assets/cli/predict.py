"""`mb predict`."""

from argparse import Namespace
from pathlib import Path
from pkgutil import resolve_name

from mb_assets.charts.spreadsheet import print_tsv
from mb_assets.engine.dataset_files import load_dataset
from mb_assets.engine.export import exported_model
from mb_assets.engine.freshness import stale_reasons
from mb_assets.engine.kind import DatasetKind
from mb_assets.engine.publishing import published_for
from mb_assets.errors import InputError
from mb_assets.registry import KINDS, open_project
from mb_assets.terminal import warn
from mb_assets.warehouse.store import Result
from mb_assets.workspace import DAMAGED


def predict(options: Namespace) -> None:
    # No dataset's name has a slash.
    is_folder = "/" in options.name
    kind, results = exported_model(KINDS, Path(options.name)) if is_folder else _model(options.name)
    print_tsv(resolve_name(kind.predict)(results, options))
    if meaning := results[kind.model.name].record.summary.get("meaning"):
        warn(str(meaning))


def _model(name: str) -> tuple[DatasetKind, dict[str, Result]]:
    project = open_project()
    kind = project.kind_of(load_dataset(project, name))
    results = published_for(project, name)
    reasons = stale_reasons(project, name, results)
    if any(reasons.get(step.name, DAMAGED) == DAMAGED for step in kind.model.with_ancestors()):
        raise InputError(f"{name} has no whole model yet. Use `mb run {name}`.")
    if reasons[kind.model.name]:
        warn(f"Using the last model of {name}, which is stale; see `mb status`.")
    return kind, results
