"""Abundance tables with a header, whichever tool or person made them: wide ones and long ones."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from mb_assets.errors import listing
from mb_assets.lineages import looks_like_lineage
from mb_assets.tables import header_names
from mb_assets.tables.columns import Columns, read_columns
from mb_assets.tables.features import merge_features
from mb_assets.tables.grid import Grid
from mb_assets.tables.lineage_columns import row_lineages
from mb_assets.tables.majority import most
from mb_assets.tables.matrix import Axis, Matrix, check_distinct, read_matrix
from mb_assets.tables.measures import PLAIN, choose_measure, is_measure, split_header
from mb_assets.tables.orientation import Direction, Hints, find_samples
from mb_assets.tables.reading import Document, Reading
from mb_assets.tables.records import read_records
from mb_assets.tables.sample_names import sample_of_file
from mb_assets.tables.table import Table

_FILE_OF_SAMPLE = ("file", "filename", "samplefile", "queryname")
_ENOUGH_COLUMNS = 50
_CELLS_IN_CACHE = 1 << 15


def read_with_header(document: Document) -> Reading:
    """Read a grid of abundances by general rules."""
    grid, hints = document.grid, document.hints
    columns = read_columns(grid)
    if reading := _read_measure_columns(columns, hints) or read_one_measure(columns, hints):
        return reading

    id_column = columns.id_column(hints.sample_ids)
    matrix = read_matrix(columns, id_column, known=_never_strangers(columns, hints))
    del columns  # as large as the matrix, which may have to be transposed
    if _is_one_unnamed_sample(matrix) and hints.samples_in != "rows":
        matrix = _named_after_file(matrix, grid)
        note = f"Read {grid.format}: one sample, named after the file."
    else:
        direction, reason = find_samples(matrix, hints, grid.name)
        note = f"Read {grid.format} with samples in {direction} ({reason})."
        if direction == "rows":
            return Reading(to_table(grid, matrix, "rows", note))

    if by_lineage := _is_mgnify_analysis(matrix):
        matrix = replace(matrix, rows=replace(matrix.rows, ids=matrix.rows.lineages or []))
    # MGnify's first pipeline lists an InterPro entry once for each of its descriptions.
    add_up = by_lineage or id_column is None or matrix.corner.upper() == "IPR"
    matrix = _with_repeated_runs_added(grid, matrix)
    return Reading(to_table(grid, matrix, "columns", note, add_up_features=add_up))


def read_one_measure(
    columns: Columns,
    hints: Hints,
    split: Callable[[str], tuple[str, str]] = split_header,
    plain: Sequence[str] = PLAIN,
) -> Reading | None:
    """Read a table whose headers each `split` into a sample and one of the same few measures."""
    at = _value_columns(columns)
    if hints.samples_in == "rows" or not most(
        split(columns.names[c])[1] for c in at[:_ENOUGH_COLUMNS]
    ):
        return None
    parts = {column: split(columns.names[column]) for column in at}
    n_samples = Counter(measure for _, measure in parts.values() if measure)
    samples = {sample for sample, measure in parts.values() if measure}
    is_a_guess = split is split_header
    if set(n_samples.values()) != {len(samples)}:
        return None
    are_known = not hints.sample_ids.isdisjoint(columns.names[column] for column in at)
    if is_a_guess and (len(n_samples) == 1 or are_known):
        return None
    measure, notes = choose_measure(columns.grid.name, list(n_samples), hints.measure, plain)
    named = replace(
        columns, names=[parts.get(c, (name,))[0] for c, name in enumerate(columns.names)]
    )
    others = [column for column in at if parts[column][1] != measure]
    matrix = read_matrix(named, columns.id_column(()), others)
    if is_a_guess:
        notes.insert(0, f"Read {columns.grid.format} with several columns for each sample.")
    return Reading(to_table(columns.grid, matrix, "columns", *notes), measure)


def to_table(
    grid: Grid, matrix: Matrix, samples_in: Direction, *notes: str, add_up_features: bool = False
) -> Table:
    """The table in a matrix whose orientation is known."""
    check_distinct(grid, matrix.columns, "columns")
    if not add_up_features:
        check_distinct(grid, matrix.rows, "lines")
    if samples_in == "rows":
        samples, features, counts = matrix.rows, matrix.columns, matrix.values
    else:
        samples, features, counts = matrix.columns, matrix.rows, _transposed(matrix.values)
    notes = (*notes, *matrix.notes)
    table = Table(
        samples.ids, features.ids, counts, features.lineages, features.descriptions, notes
    )
    if add_up_features and len(set(features.ids)) < len(features.ids):
        return merge_features(table, features.ids, "Added up the rows that share an id.")
    return table


def _transposed(values: csr_matrix) -> csr_matrix:
    """With no zeros, the values turn as a dense array does, which is several times as quick."""
    height, width = values.shape
    if not 0 < values.nnz == height * width:
        return values.T.tocsr()
    dense, turned = values.data.reshape(height, width), np.empty((width, height), values.dtype)
    step = _CELLS_IN_CACHE // width + 1
    for start in range(0, height, step):
        turned[:, start : start + step] = dense[start : start + step].T
    places = np.tile(np.arange(height, dtype=np.int32), width)
    return csr_matrix((turned.ravel(), places, height * np.arange(width + 1)), turned.shape)


def _never_strangers(columns: Columns, hints: Hints) -> frozenset[str]:
    """Samples may have ids of any form, such as K10234 beside Blank."""
    of_features = header_names.FEATURE.fullmatch(columns.keys[columns.first])
    if (
        hints.samples_in == "columns"
        or of_features
        or not hints.sample_ids.isdisjoint(columns.names)
    ):
        return hints.feature_ids.union(columns.names)
    return hints.feature_ids


def _is_one_unnamed_sample(matrix: Matrix) -> bool:
    """Whether the only column of values has a header such as ``count``."""
    first, *others = matrix.columns.ids
    of_samples = header_names.is_word(header_names.SAMPLE, matrix.corner)
    unnamed = not others and (header_names.is_word(header_names.VALUE, first) or is_measure(first))
    return unnamed and (not of_samples or looks_like_lineage(matrix.rows.ids[-1]))


def _named_after_file(matrix: Matrix, grid: Grid) -> Matrix:
    return replace(matrix, columns=replace(matrix.columns, ids=[sample_of_file(grid.name)]))


def _is_mgnify_analysis(matrix: Matrix) -> bool:
    """Its OTU numbers differ between pipeline versions, so its study tables use the lineages."""
    lineages = matrix.rows.lineages
    return (
        len(matrix.columns.ids) == 1
        and matrix.corner.upper() == "# OTU ID"
        and lineages is not None
        and looks_like_lineage(lineages[0])
    )


def _with_repeated_runs_added(grid: Grid, matrix: Matrix) -> Matrix:
    """MGnify's pipeline 1 names columns after samples, so two analyses can share a name."""
    names = matrix.columns.ids
    repeated = sorted({name for name, count in Counter(names).items() if count > 1})
    version_1 = re.search(r"_v1(\.0)?\.tsv", Path(grid.name).name)
    if not repeated or not (version_1 or all(re.match(r"[SED]RS\d+_", name) for name in repeated)):
        return matrix
    merged = merge_features(Table(matrix.rows.ids, names, matrix.values), names)
    columns = Axis(
        merged.features, matrix.columns.positions[[names.index(n) for n in merged.features]]
    )
    note = f"Added up the analyses that share a name: {listing(repeated)}."
    return replace(matrix, values=merged.counts, columns=columns, notes=[*matrix.notes, note])


def _value_columns(columns: Columns) -> list[int]:
    """The columns of numbers that are neither ids nor a description of the row."""
    is_value = columns.numeric.copy()
    is_value[[columns.first, *columns.named(header_names.ANNOTATION)]] = False
    is_value[[c for c in columns.named(header_names.ID) if columns.keys[c].endswith("id")]] = False
    return list(np.flatnonzero(is_value).tolist())


def _read_measure_columns(columns: Columns, hints: Hints) -> Reading | None:
    """One row per sample and feature, as from `psmelt`; or several measures of one sample."""
    grid, names, values_at = columns.grid, columns.names, _value_columns(columns)
    files_at = [c for c, key in enumerate(columns.keys[:3]) if key in _FILE_OF_SAMPLE]
    samples_at = [
        c for c in (*columns.named(header_names.SAMPLE), *files_at) if not columns.is_distinct(c)
    ]
    features_at = [
        *columns.named(header_names.FEATURE),
        *columns.named(header_names.MELTED),
        *columns.ranks()[::-1],
        *columns.named(header_names.LINEAGE),
    ]
    plain_at = [c for c in columns.named(header_names.VALUE) if columns.numeric[c]]
    are_measures = most(is_measure(names[c]) for c in values_at[:_ENOUGH_COLUMNS])
    id_column: int | None
    if samples_at and features_at and (plain_at or are_measures):
        plain, id_column = [*(columns.keys[c] for c in plain_at), *PLAIN], features_at[0]
        note = f"Read {grid.format} with one row per sample and feature."
    elif are_measures and _is_of_one_sample(columns, values_at, hints):
        plain, samples_at, id_column = list(PLAIN), [], columns.id_column(())
        note = f"Read {grid.format}: one sample, named after the file."
    else:
        return None

    numeric = np.flatnonzero(columns.numeric).tolist()
    offered = [names[c] for c in numeric if c in plain_at or is_measure(names[c])]
    measure, notes = choose_measure(grid.name, offered, hints.measure, plain)
    lineages = row_lineages(columns, id_column)[1]
    described = [c for c in columns.named(header_names.DESCRIPTION) if c != id_column]
    reading = read_records(
        columns,
        names.index(measure),
        (lineages or []) if id_column is None else columns.cells.spelling(id_column),
        columns.cells.spelling(samples_at[0]) if samples_at else None,
        lineages,
        columns.cells.spelling(described[0]) if described else None,
        adds_up=id_column is None,
    )
    table = replace(reading.table, notes=(note, *notes, *reading.table.notes))
    return replace(reading, table=table, measure=measure if notes else "")


def _is_of_one_sample(columns: Columns, values_at: list[int], hints: Hints) -> bool:
    """Whether several measures describe features, and not a row's sample."""
    if hints.samples_in == "rows" or header_names.SAMPLE.fullmatch(columns.keys[columns.first]):
        return False
    ids = [*(columns.names[column] for column in values_at), *columns.spelling(columns.first)]
    return len(values_at) > 1 and hints.sample_ids.isdisjoint(ids)
