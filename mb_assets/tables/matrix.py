"""An abundance table as it lies in a grid, before it is known which way round it is."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from mb_assets.errors import InputError, listing
from mb_assets.lineages import looks_like_lineage
from mb_assets.tables import header_names, strangers
from mb_assets.tables.columns import Columns, stem
from mb_assets.tables.grid import Grid
from mb_assets.tables.ids import any_holds, are_distinct, chosen
from mb_assets.tables.lineage_columns import column_lineages, row_lineages
from mb_assets.tables.majority import most, spread
from mb_assets.tables.numbers import CellKind, count_numbers
from mb_assets.tables.values import Mask, read_values


@dataclass(frozen=True)
class Axis:
    """The rows or the columns. `positions` are their lines or column numbers in the file."""

    ids: list[str]
    positions: NDArray[np.int64]
    lineages: list[str] | None = None
    descriptions: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Matrix:
    """Values of shape (rows, columns), and `corner`, the header over the rows' ids."""

    values: csr_matrix
    rows: Axis
    columns: Axis
    corner: str
    notes: list[str] = field(default_factory=list)


def read_matrix(
    table: Columns,
    id_column: int | None,
    not_values: Collection[int] = (),
    known: Collection[str] = (),
) -> Matrix:
    """Split a grid into ids, values, lineages and descriptions, without totals and other text.

    With no `id_column`, the columns of ranks name the rows. `known` ids are never strangers.
    """
    lineage_columns, lineages = row_lineages(table, id_column)
    description = [
        c for c in table.named(header_names.DESCRIPTION) if table.textual[c] and c != id_column
    ]
    ids = (lineages or []) if id_column is None else table.cells.spelling(id_column)
    labels = ids if id_column == table.first else table.cells.spelling(table.first)
    unmapped = np.zeros(len(labels), bool)
    if not strangers.UNMAPPED.isdisjoint(labels):
        unmapped[:] = [label in strangers.UNMAPPED for label in labels]
        ids = np.where(unmapped, labels, ids).tolist()

    columns = ~table.textual & (table.numeric | np.array([bool(name) for name in table.names]))
    used = [*not_values, *lineage_columns, *description[:1]]
    if id_column is not None:
        used.append(id_column)
    if header_names.ROW_NUMBER.fullmatch(table.keys[table.first]):
        used.append(table.first)
    other_ids = [
        c for c in table.named(header_names.ID) if table.keys[c].endswith(("id", "number"))
    ]
    columns[[*used, *other_ids, *table.named(header_names.ANNOTATION)]] = False
    candidates = np.flatnonzero(columns)
    names = [table.names[column] for column in candidates.tolist()]
    columns[candidates[strangers.among_columns(names, table.keys[table.first], known)]] = False
    notes = []
    unused = np.flatnonzero(~columns & (table.textual | table.numeric))
    if others := [table.names[column] or column + 1 for column in unused if column not in used]:
        notes.append(f"Left out columns that are not abundances: {listing(others)}.")
    rows = table.data_rows.copy()
    leave_out_totals(labels if id_column is None else ids, rows, notes)
    leave_out_totals(table.names, columns, notes)
    _leave_out_strange_rows(ids, rows, known, notes)
    if unmapped.any() and (rows & ~unmapped).any():
        table = _with_unmapped_settled(table, unmapped, rows, columns, notes)
    if not (rows.any() and (columns & table.numeric).any()):
        raise InputError(
            f"{table.grid.name} has no column of abundances under the header that starts "
            f"{listing(table.header.cells)}. Name a table of counts or proportions."
        )

    values, rows, columns = read_values(table, rows, columns, ids, notes)
    descriptions = table.cells.spelling(description[0]) if description else None
    matrix = Matrix(
        values,
        _axis(rows, ids, table.cells.lines, lineages, descriptions),
        _axis(columns, table.names, np.arange(len(columns)) + 1, column_lineages(table), None),
        "taxon" if id_column is None else table.names[id_column],
        notes,
    )
    matrix = _with_blank_id_named(matrix)
    _check_names(table, matrix)
    return matrix


def check_distinct(grid: Grid, axis: Axis, unit: str) -> None:
    """Refuse an id that comes twice. `unit` is what the positions count."""
    if are_distinct(axis.ids):
        return
    seen: dict[str, int] = {}
    for name, position in zip(axis.ids, axis.positions.tolist(), strict=True):
        if seen.setdefault(name, position) != position:
            raise InputError(
                f"{grid.name}, {unit} {seen[name]} and {position}: duplicate id {name!r}. "
                "Rename one, or add them up."
            )


def with_zeros(table: Columns, rows: Mask, *, negative_too: bool = True) -> Columns:
    """The table with 0 in the gaps of some rows, in its columns of numbers."""
    if not rows.any():
        return table
    cells = table.cells
    is_gap = (cells.kinds == CellKind.MISSING.value) | (negative_too & (cells.values < 0))
    is_gap &= cells.are_among(rows, table.numeric)
    values, kinds = cells.values.copy(), cells.kinds.copy()
    values[is_gap], kinds[is_gap] = 0, CellKind.PLAIN.value
    return replace(table, cells=replace(cells, values=values, kinds=kinds))


def _with_unmapped_settled(
    table: Columns, unmapped: Mask, rows: Mask, columns: Mask, notes: list[str]
) -> Columns:
    """Mappers work that row out by subtraction, and divide by zero where nothing is mapped."""
    mapped = rows & ~unmapped
    n_missing = table.cells.count_by_column(CellKind.MISSING, mapped, len(columns))
    if (empty := columns & table.numeric & (n_missing == mapped.sum())).any():
        if (empty == columns).all():  # One sample's file, which a folder still has a place for.
            return with_zeros(table, rows)
        notes.append(f"Left out {listing(compress(table.names, empty))}: nothing was mapped.")
        columns &= ~empty
    return with_zeros(table, unmapped)


def _leave_out_strange_rows(
    ids: list[str], rows: Mask, known: Collection[str], notes: list[str]
) -> None:
    strange = np.flatnonzero(rows)[strangers.among_rows(chosen(ids, rows), known)]
    if len(strange):
        rows[strange] = False
        notes.append(f"Left out rows that are not taxa: {listing(ids[row] for row in strange)}.")


def _with_blank_id_named(matrix: Matrix) -> Matrix:
    """Summing by taxon leaves the reads that have none under an empty name."""
    corner = header_names.key(matrix.corner)
    by_taxon = header_names.RANK.fullmatch(corner) or header_names.LINEAGE.fullmatch(corner)
    for side, along in (("rows", 1), ("columns", 0)):
        axis: Axis = getattr(matrix, side)
        if all(axis.ids) or axis.ids.count("") > 1:
            continue
        if not ((by_taxon and along) or most(map(looks_like_lineage, spread(axis.ids)))):
            continue
        at = axis.ids.index("")
        values = matrix.values if along else matrix.values.T.tocsr()
        # A spreadsheet's row of sums has no name either.
        if len(axis.ids) > 2 and np.allclose(2 * values[at].toarray(), values.sum(axis=0), 1e-3, 0):
            continue
        name = "Unnamed" if strangers.UNASSIGNED in axis.ids else strangers.UNASSIGNED
        named = replace(axis, ids=[id_ or name for id_ in axis.ids])
        matrix = replace(matrix, rows=named) if along else replace(matrix, columns=named)
        matrix.notes.append(f"Read the taxon with no name as {name!r}.")
    return matrix


def _axis(
    kept: Mask,
    ids: list[str],
    positions: NDArray[np.int64],
    lineages: list[str] | None,
    descriptions: list[str] | None,
) -> Axis:
    return Axis(
        chosen(ids, kept),
        positions[kept],
        lineages and list(compress(lineages, kept.tolist())),
        descriptions and list(compress(descriptions, kept.tolist())),
    )


def leave_out_totals(ids: list[str], kept: Mask, notes: list[str]) -> None:
    """Unmark the rows or columns that are named like a total, unless they are all there is."""
    if not any_holds(ids, *header_names.IN_TOTAL):
        return
    named = compress(range(len(ids)), map(header_names.TOTAL.fullmatch, ids))
    totals = [at for at in named if kept[at]]
    if totals and len(totals) < kept.sum():
        kept[totals] = False
        notes.append(f"Left out {listing(ids[i] for i in totals)}: a total of the others.")


def _check_names(table: Columns, matrix: Matrix) -> None:
    grid, rows, columns = table.grid, matrix.rows, matrix.columns
    if not all(rows.ids):
        line = int(rows.positions[rows.ids.index("")])
        raise InputError(f"{grid.place(line)} has values but no id. Name the row, or remove it.")
    if "" in columns.ids:
        raise InputError(
            f"{grid.place(table.header.line)}: column {columns.positions[columns.ids.index('')]} "
            "has values but no name. Name the column, or remove it."
        )
    corner = matrix.corner
    like_an_id = stem(corner) == stem(rows.ids[0]) or looks_like_lineage(corner)
    like_values = len(columns.ids) == 1 or any(re.match(r"0($|[.,])", id_) for id_ in columns.ids)
    like_a_row = like_an_id or (
        like_values and corner and not header_names.is_word(header_names.ANY, corner)
    )
    if corner and like_a_row and count_numbers(columns.ids) == len(columns.ids):
        raise grid.no_header(table.header.line)
