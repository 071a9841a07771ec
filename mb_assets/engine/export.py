"""One dataset's published results as a folder that stands alone."""

import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

import polars as pl
from pydantic import ValidationError

from mb_assets.charts.spreadsheet import write_tsv
from mb_assets.engine.dataset_files import dataset_text, load_dataset
from mb_assets.engine.freshness import parameters_of, stale_reasons
from mb_assets.engine.kind import DatasetKind
from mb_assets.engine.project import Project
from mb_assets.engine.publishing import (
    first_cause,
    published_for,
    publishing_lock,
)
from mb_assets.engine.reports.files import FIGURES, PAGE, is_report, page
from mb_assets.engine.step import Dataset
from mb_assets.errors import InputError
from mb_assets.settings import PATH, Settings, is_list_of_sections
from mb_assets.warehouse import lineage
from mb_assets.warehouse.connections import writing
from mb_assets.warehouse.relations import Relation, create_all, read_files
from mb_assets.warehouse.schema import TableSpec
from mb_assets.warehouse.store import Result, table_files
from mb_assets.workspace import DAMAGED, digest_file

# Text of more rows than this runs to gigabytes, and no spreadsheet opens a fifth of it.
_MOST_TSV_ROWS = 5_000_000

_MODEL = "model"

_README = """# {name}

Results of mb-assets {version}. Nothing here depends on the workspace, or changes with it.
{notice}
| Path | Holds |
|---|---|
| `report.html`, `figures/` | The report; each figure as SVG and PDF, with its source table |
| `mb.duckdb` | Every table, with comments. `lineage` has the versions, seeds and inputs' SHA-256 |
| `tables/` | Each table of up to {most:,} rows as TSV. Text like a formula starts with `'` |
| `model/` | The fitted model and its upstream results, for `mb predict ./THIS-FOLDER TABLE` |
| `{name}.toml` | The settings that gave these results |
| `SHA256SUMS` | For `sha256sum --check SHA256SUMS` |

To reproduce the results, copy `{name}.toml` into the `datasets/` folder of a new workspace, check
that any paths in it lead to the same input files, and run `{command}`.
"""

S = TypeVar("S", bound=Settings)


def export(project: Project, name: str, target: Path) -> str | None:
    """Write the folder, whole or not at all. Return why the results are stale, if they are."""
    project.require()
    with publishing_lock(project) if project.is_writable() else nullcontext():
        results = published_for(project, name)
        reasons = stale_reasons(project, name, results)
        report = next(filter(is_report, results.values()), None)
        if (
            report is None
            or DAMAGED in reasons.values()
            or not report.record.recipe.input_digests.keys() <= results.keys()
        ):
            load_dataset(project, name)
            raise InputError(f"{name} has no whole result to export. Use `mb run {name}` first.")
        dataset = _settings_behind(project, name, results)
        stale = first_cause(report, reasons)
        notice = stale and f"These results were stale when they were exported ({stale})."

        with _new_folder(target) as folder:
            _write_tables(project, folder, results, reasons)
            _copy_contents(report.folder / FIGURES, folder / FIGURES)
            kind = project.kind_of(dataset)
            further = (step for step in kind.further_models if step.name in results)
            for step in (*kind.model.with_ancestors(), *further):
                _copy_contents(results[step.name].folder, folder / _MODEL / step.name)
            texts = {
                PAGE: page(report, notice),
                f"{name}.toml": dataset_text(project, _with_absolute_paths(project, dataset)),
                "README.md": _README.format(
                    name=name,
                    version=report.record.recipe.code_version,
                    notice=f"\n{notice}\n" if notice else "",
                    most=_MOST_TSV_ROWS,
                    command=_command(project, dataset, results),
                ),
            }
            for file, text in texts.items():
                (folder / file).write_text(text, encoding="utf-8")
            _write_checksums(folder)
    return stale


def exported_model(
    kinds: Iterable[DatasetKind], folder: Path
) -> tuple[DatasetKind, dict[str, Result]]:
    """The kind of dataset in an export, and the results with which it predicts."""
    found = filter(None, map(Result.load, (folder / _MODEL).glob("*/")))
    results = {result.record.asset: result for result in found if result.is_intact(digest_file)}
    for kind in kinds:
        if all(step.name in results for step in kind.model.with_ancestors()):
            return kind, results
    raise InputError(f"{folder} holds no whole model. Name a folder that `mb export` wrote.")


def _settings_behind(project: Project, name: str, results: Mapping[str, Result]) -> Dataset:
    """The settings that gave every one of the results. The dataset's file may have changed."""
    records = sorted((r.record for r in results.values()), key=lambda r: r.materialised_at)
    for kind in project.kinds:
        # Each record's settings are read as they are today, since later versions add to them.
        behind: dict[str, Dataset] = {}
        for record in reversed(records):
            with suppress(ValidationError):
                behind[record.asset] = kind.dataset.model_validate(
                    {**record.settings, "name": name}
                )
        for dataset in behind.values():
            if all(
                step.name in behind
                and parameters_of(step, dataset) == parameters_of(step, behind[step.name])
                for step in project.steps_of(dataset)
                if step.name in results and not step.on_request
            ):
                return dataset
    raise InputError(f"The settings behind {name} are not on record. Use `mb run {name}` first.")


def _command(project: Project, dataset: Dataset, results: Mapping[str, Result]) -> str:
    """A plain run leaves out the optional assets, and the report then lacks their findings."""
    plain = f"mb run {dataset.name}"
    optional = [
        step for step in project.steps_of(dataset) if step.on_request and step.name in results
    ]
    return " && ".join([*(f"{plain} --asset {step.name}" for step in optional), plain])


def _with_absolute_paths(project: Project, settings: S) -> S:
    changes: dict[str, object] = {}
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, Settings):
            changes[name] = _with_absolute_paths(project, value)
        elif is_list_of_sections(value):
            changes[name] = [_with_absolute_paths(project, each) for each in value]
        elif value and PATH in field.metadata:
            located = [
                str(project.locate(path))
                for path in (value if isinstance(value, list) else [value])
            ]
            changes[name] = located if isinstance(value, list) else located[0]
    return settings.model_copy(update=changes)


@contextmanager
def _new_folder(target: Path) -> Iterator[Path]:
    target = target.expanduser().resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} is in use, and an export replaces nothing. Name a new folder.")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    draft.mkdir(parents=True)
    try:
        yield draft
        if target.exists():
            # It may be the working directory or a mount point, so it is filled and not replaced.
            for part in draft.iterdir():
                shutil.move(part, target)
        else:
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy_contents(source: Path, target: Path) -> None:
    """Without the permissions, which would make the export of a read-only workspace read-only."""
    target.mkdir(parents=True)
    for part in source.iterdir():
        (_copy_contents if part.is_dir() else shutil.copyfile)(part, target / part.name)


def _write_tables(
    project: Project, folder: Path, results: Mapping[str, Result], reasons: Mapping[str, str | None]
) -> None:
    described = lineage.describe([(results[asset], why) for asset, why in reasons.items()])
    # The workspace's paths would mean nothing to a reader.
    frames = {spec: frame.drop("folder", strict=False) for spec, frame in described.items()}
    files = {
        table: found for table in project.tables if (found := table_files(results.values(), table))
    }
    with writing(folder / "mb.duckdb") as connection:
        create_all(connection, [Relation(spec, "TABLE", frame) for spec, frame in frames.items()])
        for spec, paths in files.items():  # A transaction each, since the rows may be many.
            create_all(connection, [Relation(spec, "TABLE", read_files(paths))])

    rows: dict[TableSpec, pl.LazyFrame] = {spec: frame.lazy() for spec, frame in frames.items()}
    for spec, paths in files.items():
        parts = (pl.scan_parquet(path, glob=False) for path in paths)
        rows[spec] = pl.concat(parts, how="diagonal_relaxed")
    (folder / "tables").mkdir()
    for spec, lazy in rows.items():
        if lazy.select(pl.len()).collect().item() <= _MOST_TSV_ROWS:
            write_tsv(lazy, folder / "tables" / f"{spec.name}.tsv")


def _write_checksums(folder: Path) -> None:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    lines = [f"{digest_file(file)}  {file.relative_to(folder)}\n" for file in files]
    (folder / "SHA256SUMS").write_text("".join(lines), encoding="utf-8")
