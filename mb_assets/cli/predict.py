"""`mb predict`."""

import sys
from argparse import Namespace
from pkgutil import resolve_name

from mb_assets.cli.terminal import warn
from mb_assets.errors import InputError
from mb_assets.pipeline.dataset_files import load_dataset
from mb_assets.pipeline.freshness import assess
from mb_assets.pipeline.publishing import published_results
from mb_assets.pipeline.registry import KINDS, kind_name
from mb_assets.pipeline.step import NewSamples
from mb_assets.warehouse.store import Store
from mb_assets.workspace import Workspace


def predict(options: Namespace) -> None:
    workspace = Workspace.open()
    dataset = load_dataset(workspace, options.name)
    kind, store = KINDS[kind_name(dataset)], Store(workspace)
    results = published_results(workspace).get(dataset.name, {})
    if kind.model.name not in results or not all(map(store.is_intact, results.values())):
        raise InputError(f"{dataset.name} has no whole model yet. Use `mb run {dataset.name}`.")
    if assess(store, dataset, results)[kind.model.name].stale_reason:
        warn(f"Using the last model of {dataset.name}, which is stale; see `mb status`.")
    new = NewSamples(
        table=options.table,
        taxonomy=options.taxonomy,
        metadata=options.metadata,
        samples_in=options.samples_in,
        interpro=options.interpro,
        explain=options.explain,
    )
    sys.stdout.write(resolve_name(kind.predict)(results, new).write_csv(separator="\t"))
