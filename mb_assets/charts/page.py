"""A report as one HTML file that needs no network and no script."""

import base64
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import matplotlib.backends.backend_pdf  # noqa: F401 (so that the workers need not each load it)
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from mb_assets.charts.canvas import collector_paused
from mb_assets.charts.chart import Chart
from mb_assets.charts.numbers import amount
from mb_assets.charts.taxa import Italics

REPORT_FILE = "report.html"
FIGURES_FOLDER = "figures"
MOST_TABLE_ROWS = 300


@dataclass(frozen=True, eq=False)
class PageTable:
    """Rows under the frame's own column names. A long or `folded` one opens on a click."""

    title: str
    rows: pl.DataFrame
    folded: bool = False

    def __len__(self) -> int:
        return self.rows.height


Block = str | Chart | PageTable
"""Text is a paragraph."""


class Section:
    """A part of the report. A block that is None, or a table without rows, is left out."""

    def __init__(self, title: str, blocks: Iterable[Block | None]) -> None:
        self.title = title
        self.blocks = [block for block in blocks if block]


@dataclass(frozen=True)
class Score:
    """A headline figure."""

    value: str
    label: str
    detail: str


@dataclass(frozen=True)
class Limit:
    """A reason for caution: a few words, and then the evidence or the remedy."""

    title: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """All text is plain: markup in it is shown, never obeyed."""

    name: str
    about: str
    simulated: bool
    headline: str
    paragraphs: Sequence[str]
    points: Sequence[tuple[str, str]] = ()
    """Terms and their descriptions, under the opening paragraphs."""
    scores: Sequence[Score]
    limits: Sequence[Limit]
    sections: Sequence[Section]
    italics: Italics = field(default_factory=Italics)
    """The genera and species that the text and the tables name."""

    @property
    def charts(self) -> list[Chart]:
        return charts_in(self.sections)


def charts_in(sections: Iterable[Section]) -> list[Chart]:
    return [block for section in sections for block in section.blocks if isinstance(block, Chart)]


@dataclass(frozen=True)
class _Picture:
    number: int
    drawing: bytes
    inches: float
    downloads: dict[str, bytes] = field(default_factory=dict)
    """PDFs by their stems, which a page without files beside it carries itself."""


@collector_paused()
def write_report(
    report: Report,
    folder: Path,
    progress: Callable[[int, int], None],
    executor: Executor | None = None,
) -> None:
    """Write report.html, and each figure's files under figures/. Any workers must see `folder`."""
    figures, charts = folder / FIGURES_FOLDER, report.charts
    figures.mkdir()
    save = partial(Chart.save, folder=figures, simulated=report.simulated)
    widths = executor.map(save, charts) if executor else map(save, charts)
    pictures = {}
    for number, (chart, inches) in enumerate(zip(charts, widths, strict=True), start=1):
        pictures[chart.stem] = _Picture(
            number, (figures / f"{chart.stem}.svg").read_bytes(), inches
        )
        progress(number, len(charts))
    _write_page(report, pictures, folder / REPORT_FILE, is_alone=False)


@collector_paused()
def write_single_file(report: Report, path: Path) -> None:
    """Write a page that has no files of figures and no database beside it."""
    pictures = {
        chart.stem: _Picture(
            number, *chart.svg(simulated=report.simulated), _downloads(chart, report)
        )
        for number, chart in enumerate(report.charts, start=1)
    }
    _write_page(report, pictures, path, is_alone=True)


def _downloads(chart: Chart, report: Report) -> dict[str, bytes]:
    versions = (chart, chart.narrow) if chart.narrow else ()
    return {each.stem: each.pdf(simulated=report.simulated) for each in versions}


def _write_page(
    report: Report, pictures: dict[str, _Picture], path: Path, *, is_alone: bool
) -> None:
    html = _template().render(
        report=report, pictures=pictures, most_rows=MOST_TABLE_ROWS, is_alone=is_alone
    )
    path.write_text(html, encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    return environment.get_template(REPORT_FILE)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return amount(value)
    return "" if value is None else str(value)
