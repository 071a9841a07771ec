"""Choosing which stored results readers see.

A dataset's results are published together, and only if each was built from the others. While a
rerun is under way, or after it fails, the earlier results stay in place, marked stale.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from mb_assets.disk import fullness_explained
from mb_assets.engine.dataset_files import dataset_file, declared_names, load_dataset
from mb_assets.engine.execution import partition_lock
from mb_assets.engine.freshness import latest_results, stale_reasons
from mb_assets.engine.project import Project
from mb_assets.engine.reports.files import is_report, show_report, withdraw_report
from mb_assets.engine.stale_marks import note_marks_set
from mb_assets.engine.step import Dataset
from mb_assets.errors import InputError
from mb_assets.warehouse import lineage
from mb_assets.warehouse.catalog import prune_catalogs, publish_catalog
from mb_assets.warehouse.history import History
from mb_assets.warehouse.relations import Relation, read_files
from mb_assets.warehouse.store import Result, Store, table_files
from mb_assets.workspace import DAMAGED, write_atomically

# The name of each published result's folder, by partition and asset.
Folders = dict[str, dict[str, str]]
_FOLDERS = TypeAdapter(Folders)
# A dataset's results, and why each is stale, by asset.
_Assessed = tuple[Mapping[str, Result], Mapping[str, str | None]]


def _manifest(project: Project) -> Path:
    return project.store / "published.json"


def publishing_lock(project: Project) -> FileLock:
    """While it is held, the published results stay published and on disk."""
    return FileLock(project.locks / "publishing")


def _published_folders(project: Project) -> Folders:
    """If the manifest is lost or damaged, each dataset's newest whole results stand in."""
    with suppress(FileNotFoundError, ValidationError):
        return _FOLDERS.validate_json(_manifest(project).read_bytes())
    folders = {}
    for name in declared_names(project):
        with suppress(InputError):
            folders[name] = _consistent_folders(project, load_dataset(project, name))
    return {name: assets for name, assets in folders.items() if assets}


def published_results(project: Project) -> dict[str, dict[str, Result]]:
    """The results that readers see, by partition and asset."""
    folders = _published_folders(project)
    return {name: Store(project).load_all(name, assets) for name, assets in folders.items()}


def published_for(project: Project, name: str) -> dict[str, Result]:
    """The same for one dataset, without reading the records of the others."""
    return Store(project).load_all(name, _published_folders(project).get(name, {}))


def publish(project: Project, dataset: Dataset) -> None:
    """Show readers the dataset's newest results, if they are whole."""
    with _changing(project) as folders:
        candidate = _consistent_folders(project, dataset)
        needed = {step.name for step in project.steps_of(dataset) if not step.on_request}
        if candidate and candidate.keys() >= folders.get(dataset.name, {}).keys() & needed:
            folders[dataset.name] = candidate


def update_catalog(project: Project) -> None:
    """Mend `mb.duckdb` and reports/, and mark what is stale. No other result is published."""
    with _changing(project):
        pass


@contextmanager
def _changing(project: Project) -> Iterator[Folders]:
    """The published folders, to be changed in place. Readers then see all changes at once."""
    project.create()
    with fullness_explained(project.root), publishing_lock(project):
        before = _published_folders(project)
        folders = dict(before)
        yield folders
        for name, assets in before.items():
            if not assets.items() <= folders.get(name, {}).items():
                History(Store(project)).add(name, assets)
        # With nothing new nothing is written, so `mb status` works on a full disk.
        manifest, text = _manifest(project), _FOLDERS.dump_json(folders, indent=1)
        if not manifest.is_file() or manifest.read_bytes() != text:
            write_atomically(manifest, text.decode())
        _show(replace(project, consulted=set()), folders)


def remove_dataset(project: Project, name: str) -> None:
    """Withdraw a dataset's results and delete its declaration. Its input files are left alone."""
    project.create()
    with partition_lock(project, name):
        for step in project.steps:
            Store(project).forget(step.name, name)
        with _changing(project) as folders:
            folders.pop(name, None)
            withdraw_report(project, name)
        dataset_file(project, name).unlink(missing_ok=True)


def prune(project: Project, names: Iterable[str]) -> int:
    """Delete the datasets' replaced results and the superseded catalogs, and count the bytes freed.

    Nothing is written before they are gone, so this works on a full disk.
    """
    project.create()
    store = Store(project)
    with publishing_lock(project):
        freed = prune_catalogs(project)
    for name in names:
        with partition_lock(project, name), publishing_lock(project):
            History(store).forget(name)
            freed += store.prune(name, keep=_published_folders(project).get(name, {}))
    update_catalog(project)
    with publishing_lock(project):
        return freed + prune_catalogs(project)


def first_cause(report: Result, reasons: Mapping[str, str | None]) -> str | None:
    """What changed, if the report is stale. Its own reason names only an asset upstream."""
    return reasons[report.record.asset] and next(filter(None, reasons.values()))


def _consistent_folders(project: Project, dataset: Dataset) -> dict[str, str]:
    """The latest results, less those that belong to an earlier run than the rest."""
    latest = latest_results(project, dataset)
    kept: dict[str, Result] = {}
    for step in project.steps_of(dataset):
        if result := latest.get(step.name):
            used = result.record.recipe.input_digests
            required = [up for up in step.upstream if up.condition(dataset) and not up.on_request]
            # An earlier version may have used such an ancestor only through another step.
            implied = {each for up in required for each in up.with_ancestors() - {up}}
            if all(
                up.name in kept and kept[up.name].digest == used.get(up.name)
                for up in step.upstream
                if up.name in used or (up in required and up not in implied)
            ):
                kept[step.name] = result
                # It did without any optional result that was stale by then. Such a result could
                # share a table with rows that were computed under other settings.
                for name in {up.name for up in step.upstream} & kept.keys() - used.keys():
                    if kept[name].record.materialised_at < result.record.materialised_at:
                        del kept[name]
    return {asset: result.folder.name for asset, result in kept.items()}


def published_relations(project: Project) -> list[Relation]:
    """The tables and views that `update_catalog` would publish. Nothing is written."""
    folders = _published_folders(project)
    return _relations(project, folders, _assess(project, folders))[0]


def _assess(project: Project, folders: Folders) -> list[_Assessed]:
    loaded = {name: Store(project).load_all(name, folders[name]) for name in sorted(folders)}
    return [(results, stale_reasons(project, name, results)) for name, results in loaded.items()]


def _relations(
    project: Project, folders: Folders, assessed: Iterable[_Assessed]
) -> tuple[list[Relation], list[Path]]:
    """All of ours in the catalog, and the files of the current results."""
    rows = [
        (results[asset], why) for results, reasons in assessed for asset, why in reasons.items()
    ]
    # A view over a damaged file would fail for every dataset.
    whole = [result for result, reason in rows if reason != DAMAGED]
    files = {table: table_files(whole, table) for table in project.tables}
    relations = [
        *(Relation(spec, "TABLE", frame) for spec, frame in lineage.describe(rows).items()),
        *(Relation(spec, "VIEW", read_files(paths)) for spec, paths in files.items()),
        *History(Store(project)).relations(project.tables, folders),
    ]
    return relations, [file for paths in files.values() for file in paths]


def _show(project: Project, folders: Folders) -> None:
    assessed = _assess(project, folders)
    publish_catalog(project, *_relations(project, folders, assessed))
    reports = {
        result.record.partition: (result, first_cause(result, reasons))
        for results, reasons in assessed
        for asset, result in results.items()
        if is_report(result) and reasons[asset] != DAMAGED
    }
    for name in folders:
        if name in reports:
            show_report(project, *reports[name])
        else:
            # An earlier copy would go on passing for current.
            withdraw_report(project, name)
    note_marks_set(project)
