"""The end of every report: methods, settings, references and lineage."""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import polars as pl

from mb_assets import __version__
from mb_assets.charts.page import PageTable, Report, Section, charts_in, write_report
from mb_assets.engine.cores import CoreExecutor
from mb_assets.engine.reports.key_figures import declared_charts
from mb_assets.engine.reports.references import REFERENCES
from mb_assets.engine.reports.results import Results
from mb_assets.engine.step import Context, Dataset, Output

_DIGEST_SHOWN = 12


def with_declared_figures(
    context: Context[Any], results: Results, sections: Iterable[Section | None]
) -> list[Section]:
    """The sections, and one more for each step's figure that none of them shows."""
    given = [section for section in sections if section]
    shown = {chart.stem for chart in charts_in(given)}
    others = {c.stem: c for c in declared_charts(context.step.upstream, results)}
    return given + [Section(c.title, [c]) for stem, c in others.items() if stem not in shown]


def written(context: Context[Any], report: Report) -> Output:
    # Starting or reaching a cluster would take longer than the figures.
    executor = context.executor if isinstance(context.executor, CoreExecutor) else None
    write_report(report, context.folder, context.progress, executor)
    return Output(
        summary={
            "finding": report.headline,
            "limits": "; ".join(limit.title for limit in report.limits),
            "figures": len(report.charts),
        }
    )


def methods_section(dataset: Dataset, methods: str, libraries: Sequence[str]) -> Section:
    """A paragraph to adapt for a paper, the works that it cites, and every setting."""
    used = ", ".join(f"{name} {version(name)}" for name in (*libraries, "matplotlib"))
    software = (
        f"The software was mb-assets {__version__}, which drew this report on Python "
        f"{platform.python_version()} with {used} installed."
    )
    settings = pl.DataFrame(
        list(flattened(dataset.model_dump(mode="json", exclude_none=True))),
        ["Setting", "Value"],
        orient="row",
    )
    works = [(name, work) for name, work in REFERENCES.items() if name in methods]
    cited = pl.DataFrame(works, {"Cited as": str, "Work": str}, orient="row")
    return Section(
        "Methods",
        [
            f"{methods} {software}",
            PageTable("References", cited),
            PageTable(f"Every setting of datasets/{dataset.name}.toml", settings, folded=True),
        ],
    )


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", json.dumps(value, ensure_ascii=False)


def lineage_section(results: Results) -> Section:
    """It names no run and no time, so that the same results always give the same report."""
    assets = []
    files: dict[str, str] = {}
    for name, result in results.by_asset.items():
        record, inputs = result.record, result.record.recipe.input_digests
        assets.append(
            {
                "Asset": name,
                "Built from": ", ".join(up for up in inputs if up in results.by_asset),
                "Seed": None if record.seed is None else str(record.seed),
                "Device": record.device,
                "Code": record.recipe.code_version,
                "Result": result.digest[:_DIGEST_SHOWN],
            }
        )
        files |= {file: digest for file, digest in inputs.items() if file not in results.by_asset}
    tables = [PageTable("Assets", pl.DataFrame(assets))]
    if files:
        digests = pl.DataFrame({"Input": list(files), "SHA-256": list(files.values())})
        tables.append(PageTable("Input files", digests, folded=len(files) > 10))
    introduction = (
        "Every number above comes from these results. Each is named by the start of its SHA-256 "
        "digest, under which the database's lineage table has its run, time and parameters."
    )
    return Section("Lineage", [introduction, *tables])
