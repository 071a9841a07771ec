"""What a materialisation shows: the headline first, then the figure, report, rows and origin."""

import base64
import math
from collections.abc import Mapping
from typing import Any

import dagster as dg
import polars as pl

from mb_assets.engine.dataset_files import dataset_file
from mb_assets.engine.freshness import latest_results
from mb_assets.engine.project import Project
from mb_assets.engine.reports.figure_files import drawn_figure
from mb_assets.engine.step import Dataset, Step
from mb_assets.warehouse.store import Result, scan_rows

# Where `mb ui` serves the workspace's files. A browser follows no link from a page to the disk.
REPORTS_ROUTE = "/reports"
FIGURES_ROUTE = "/key-figures"

_PREVIEW_ROWS = 10
_PREVIEW_COLUMNS = 12
_SIGNIFICANT_DIGITS = 4


def result_metadata(
    project: Project, dataset: Dataset, step: Step[Any], result: Result
) -> dict[str, Any]:
    results = latest_results(project, dataset) | {step.name: result}
    record = result.record
    report = project.report(record.partition)
    return {
        **{name: _rounded(value) for name, value in record.summary.items()},
        **_figure(project, dataset, step, results),
        "report": dg.MetadataValue.url(f"{REPORTS_ROUTE}/{report.name}"),
        "report file": dg.MetadataValue.path(report),
        **_first_rows(step, result),
        "settings used": dg.MetadataValue.json(_settings_used(step, results)),
        "settings file": dg.MetadataValue.path(dataset_file(project, record.partition)),
        "computed by run": dg.MetadataValue.dagster_run(record.run_id),
        "seconds": record.seconds,
        "folder": dg.MetadataValue.path(result.folder),
    }


def _settings_used(step: Step[Any], results: Mapping[str, Result]) -> dict[str, Any]:
    """The settings of the step and of those upstream, by asset."""
    names = {earlier.name for earlier in step.with_ancestors()}
    used = {name: result.record.recipe.parameters for name, result in results.items()}
    return {name: settings for name, settings in used.items() if name in names and settings}


def _rounded(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}") if math.isfinite(value) else "undefined"


def _figure(
    project: Project, dataset: Dataset, step: Step[Any], results: Mapping[str, Result]
) -> dict[str, Any]:
    if not (file := drawn_figure(project, dataset, step, results)):
        return {}
    # Dagster shows only short Markdown in place. The embedded copy opens in a dialog, and under
    # `dagster dev` too.
    embedded = f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"
    return {
        "figure": dg.MetadataValue.md(f"![{step.title}]({FIGURES_ROUTE}/{file.name})"),
        "figure, enlarged": dg.MetadataValue.md(f"![{step.title}]({embedded})"),
    }


def _first_rows(step: Step[Any], result: Result) -> dict[str, Any]:
    """The first rows of the table that has the asset's name, or else of its first table."""
    held = [table for table in step.tables if result.holds(table)]
    if not held:
        return {}
    table = next((table for table in held if table.name == step.name), held[0])
    rows = scan_rows([result], table)
    columns = table.columns[:_PREVIEW_COLUMNS]
    head = rows.select(column.name for column in columns).head(_PREVIEW_ROWS).collect()
    texts = head.with_columns(pl.selectors.float().round_sig_figs(_SIGNIFICANT_DIGITS)).cast(
        pl.String
    )
    return {
        table.name: dg.MetadataValue.table(
            [dg.TableRecord(row) for row in texts.fill_null("").iter_rows(named=True)],
            schema=dg.TableSchema([dg.TableColumn(c.name, c.type, c.description) for c in columns]),
        ),
        "dagster/partition_row_count": rows.select(pl.len()).collect().item(),
    }
