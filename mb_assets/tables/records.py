"""Tables with one row for each feature of a sample, and one column for each measure."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.sparse import csr_matrix

from mb_assets.errors import InputError
from mb_assets.tables.columns import Columns
from mb_assets.tables.header_names import SAMPLE, key
from mb_assets.tables.lineage_columns import row_lineages
from mb_assets.tables.matrix import Axis, check_distinct, leave_out_totals, with_zeros
from mb_assets.tables.measures import choose_measure
from mb_assets.tables.reading import Document, Reading
from mb_assets.tables.sample_names import sample_of_file, samples_of_reads
from mb_assets.tables.strangers import UNMAPPED
from mb_assets.tables.table import Table
from mb_assets.tables.values import Mask, read_values


def gather(
    samples: Sequence[str],
    features: Sequence[str],
    values: Sequence[float],
    lineages: Sequence[str] | None = None,
    descriptions: Sequence[str] | None = None,
) -> Reading:
    """A table from one entry per row. Entries for the same sample and feature are added up."""
    row_of = {sample: row for row, sample in enumerate(dict.fromkeys(samples))}
    column_of = {feature: column for column, feature in enumerate(dict.fromkeys(features))}
    rows = np.array([row_of[sample] for sample in samples], dtype=np.int64)
    columns = np.array([column_of[feature] for feature in features], dtype=np.int64)
    amounts = np.array(values, dtype=np.float64)
    counts = csr_matrix((amounts, (rows, columns)), (len(row_of), len(column_of)))
    counts.eliminate_zeros()
    firsts = np.unique(columns, return_index=True)[1].tolist()

    def per_feature(texts: Sequence[str] | None) -> list[str] | None:
        return [texts[first] for first in firsts] if texts and any(texts) else None

    table = Table(
        list(row_of), list(column_of), counts, per_feature(lineages), per_feature(descriptions)
    )
    return Reading(table, held=np.bincount(rows, amounts, len(row_of)).astype(np.float64))


def noted(reading: Reading, *notes: str) -> Reading:
    """The reading with more notes."""
    return replace(reading, table=replace(reading.table, notes=(*reading.table.notes, *notes)))


def empty_sample(name: str) -> Reading:
    """The profile of a sample in which the tool found nothing."""
    return Reading(Table([sample_of_file(name)], [], csr_matrix((1, 0))))


def cells_under(columns: Columns, header: str) -> list[str]:
    """Per row, the text under the header with this key, or "" if there is no such column."""
    return columns.cells.spelling(columns.keys.index(header) if header in columns.keys else -1)


def read_records(
    columns: Columns,
    value: int,
    features: list[str],
    samples: list[str] | None,
    lineages: list[str] | None,
    descriptions: list[str] | None = None,
    *,
    adds_up: bool = False,
) -> Reading:
    """Read one column of values. With no `samples`, they are of one that the file's name gives.

    A feature can have several rows in a sample only if the table is one that `adds_up`.
    """
    notes: list[str] = []
    is_value = np.arange(len(columns.names)) == value
    columns = with_zeros(columns, np.array([name in UNMAPPED for name in features]))
    rows = columns.data_rows.copy()
    leave_out_totals(columns.cells.spelling(columns.first), rows, notes)
    leave_out_totals(features, rows, notes)
    values, rows, _ = read_values(columns, rows, is_value, features, notes)
    if not values.shape[0] * values.shape[1]:
        return noted(empty_sample(columns.grid.name), *notes)
    if samples is None:
        samples = [sample_of_file(columns.grid.name)] * len(features)
    for ids, what in ((samples, "sample"), (features, "feature")):
        if blank := [row for row in np.flatnonzero(rows).tolist() if not ids[row]]:
            raise InputError(
                f"{columns.place(blank[0])} names no {what}. Complete the row, or remove it."
            )
    samples, features, lineages, descriptions = (
        list(compress(cells or (), rows)) for cells in (samples, features, lineages, descriptions)
    )
    if not adds_up:
        pairs = [f"{name} in {sample}" for name, sample in zip(features, samples, strict=True)]
        check_distinct(columns.grid, Axis(pairs, columns.cells.lines[rows]), "lines")
    amounts = values.toarray().ravel()
    return noted(gather(samples, features, amounts, lineages, descriptions), *notes)


@dataclass(frozen=True)
class Records:
    """A tool's table of this kind. Columns are named by `header_names.key`.

    Attributes
    ----------
    header
        The columns that the table is known by.
    starts
        A pattern for the start of the header, with spaces between keys, if those are too common.
    feature
        The column of ids, or a function that gives an id for each row.
    measures
        The columns of abundance, the plain one first.
    sample, is_file
        The column that names the sample if the table has it, and whether it does so by a file.
    lineages
        A function that gives a lineage for each row. By default they are found as in any table.
    repeats
        A function that marks the rows which only say again what others do.
    adds_up
        Whether a feature can have several rows in one sample.
    cumulative, unassigned
        As in `Reading`. The second is a pattern for those features' ids.
    """

    header: str
    feature: str | Callable[[Columns], list[str]]
    measures: str
    starts: str = ""
    sample: str = ""
    is_file: bool = False
    lineages: Callable[[Columns], list[str] | None] | None = None
    repeats: Callable[[Columns], Mask] | None = None
    adds_up: bool = False
    cumulative: bool | None = False
    unassigned: str = ""

    def fits(self, document: Document) -> bool:
        header = document.header_with(self.header)
        if header is None or not re.match(self.starts, " ".join(header.cells)):
            return False
        # Profiles that were joined side by side have one such column for each sample.
        again = f"({self.measures.replace(' ', '|')})(\\d+|[xy])"
        is_joined = any(re.fullmatch(again, cell) for cell in header.cells)
        return not is_joined and not set(header.cells).isdisjoint(self.measures.split())

    def read(self, document: Document) -> Reading:
        header, name = document.header_with(self.header), document.grid.name
        assert header is not None
        if header.line == document.opening[-1].line:
            return empty_sample(name)
        columns = document.columns_under(self.header)
        if self.repeats:
            columns = replace(columns, data_rows=columns.data_rows & ~self.repeats(columns))
        plain = self.measures.split()
        offered = [header for header in columns.names if key(header) in plain]
        measure, notes = choose_measure(name, offered, document.hints.measure, plain)

        if isinstance(self.feature, str):
            features, id_column = (
                cells_under(columns, self.feature),
                columns.keys.index(self.feature),
            )
        else:
            features, id_column = self.feature(columns), columns.first
        lineages = self.lineages(columns) if self.lineages else row_lineages(columns, id_column)[1]
        # Profiles that were stacked have a column of samples that the tool does not write.
        at = [c for c, name in enumerate(columns.keys) if name and name == self.sample]
        at += columns.named(SAMPLE)
        samples = next(filter(any, map(columns.cells.spelling, at)), None)
        value = columns.names.index(measure)
        reading = read_records(columns, value, features, samples, lineages, adds_up=self.adds_up)
        table = reading.table
        if self.is_file:
            table = replace(
                table, samples=samples_of_reads(table.samples, document.hints.sample_ids)
            )
        return replace(
            noted(replace(reading, table=table), *notes),
            measure=measure,
            cumulative=self.cumulative,
            unassigned=[name for name in table.features if re.fullmatch(self.unassigned, name)],
        )
