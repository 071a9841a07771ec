"""The numbers of an abundance table, checked cell by cell."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from mb_assets.errors import InputError, listing
from mb_assets.tables import limits
from mb_assets.tables.columns import Columns
from mb_assets.tables.numbers import CellKind, kinds_among, settle_marks
from mb_assets.tables.strangers import UNMAPPED
from mb_assets.tables.table import Table

Mask = NDArray[np.bool_]

# Below this share, empty cells are more likely lost values than a way of writing zero.
_LEAST_SHARE_OF_GAPS = 0.05


def read_values(
    table: Columns, rows: Mask, columns: Mask, ids: list[str], notes: list[str]
) -> tuple[csr_matrix, Mask, Mask]:
    """The values in the chosen rows and columns, and the rows and columns that remain.

    Empty cells are zeros in a table that never writes a zero, as after an outer join. In any
    other table, a row or column with no values is left out and a lone gap is an error.
    The result can take over the table's arrays, so a table's values are read only once.
    """
    cells = table.cells
    _check_widths(table, rows, columns)
    chosen = cells.are_among(rows, columns)
    # A gap makes the least value NaN, so one pass clears most tables of all that is not above 0.
    is_suspect = not cells.values.min(initial=1) > 0

    def place(entry: int) -> str:
        return table.place(cells.rows_of(np.array([entry]))[0], cells.columns[entry])

    if (text := rows[cells.word_rows] & columns[cells.word_columns]).any():
        row, column = cells.word_rows[text][0], cells.word_columns[text][0]
        raise InputError(
            f"{table.place(row, column)}: {cells.text_at(row, column)!r} is not a number. "
            "Correct it, or remove the row or column if it does not hold abundances."
        )
    if is_suspect and (gaps := chosen & (cells.kinds == CellKind.MISSING.value)).any():
        # Tools add the row of unassigned reads themselves, and write its zeros out.
        named = rows & np.array([bool(name) and name not in UNMAPPED for name in ids])
        n_cells, n_gaps = int(named.sum()) * int(columns.sum()), int(gaps.sum())
        if gaps_are_zeros(n_gaps, int(cells.are_among(named, columns).sum()), n_cells):
            notes.append(f"Read {n_gaps} empty or NA cells as 0, since the table writes no zeros.")
        else:
            rows, columns = _without_empty(table, rows, columns, ids, notes)
            chosen = cells.are_among(rows, columns)
            if (gaps & chosen).any():
                raise InputError(
                    f"{place(int((gaps & chosen).argmax()))}: the value is missing. "
                    "Write 0 if none was found, or remove the row or column."
                )
        chosen &= ~gaps
    if is_suspect and (negative := chosen & (cells.values < 0)).any():
        entry = int(negative.argmax())
        raise InputError(
            f"{place(entry)}: {cells.values[entry]:g} is negative. Abundances are counts or "
            "proportions; use the table from before any log or CLR transform."
        )

    places, values, kinds, lengths = cells.columns, cells.values, cells.kinds, cells.lengths
    if not chosen.all():
        places, values, kinds = places[chosen], values[chosen], kinds[chosen]
        lengths = lengths - np.bincount(cells.rows_of(np.flatnonzero(~chosen)), minlength=len(rows))
    if kinds.max(initial=0) >= CellKind.DOUBTFUL_POINT:
        if types := table.grid.types:
            doubtful = kinds == CellKind.DOUBTFUL_POINT.value
            entries = np.flatnonzero(chosen)[doubtful]
            lines = cells.lines[cells.rows_of(entries)]
            kinds[doubtful] = types.settled(kinds[doubtful], lines, cells.columns[entries])
        settle_marks(
            values,
            kinds,
            kinds_among(kinds),
            table.grid.delimiter,
            lambda entry: place(np.flatnonzero(chosen)[entry]),
        )
    parts = values, _renumbered(places, columns), np.r_[0, lengths[rows].cumsum()]
    matrix = csr_matrix(parts, shape=(int(rows.sum()), int(columns.sum())))
    if is_suspect:
        matrix.eliminate_zeros()
    return matrix, rows, columns


def gaps_are_zeros(n_gaps: int, n_not_zero: int, n_cells: int) -> bool:
    """Whether a table leaves cells empty in place of zero. The gaps count as not zero."""
    return n_not_zero == n_cells and n_gaps > max(1, _LEAST_SHARE_OF_GAPS * n_cells)


def check_table(table: Table, name: str) -> None:
    """Refuse repeated ids, and values that cannot be abundances."""
    for ids in (table.samples, table.features):
        limits.IDS.check(len(ids), name)
        if len(set(ids)) < len(ids):
            repeated = [id_ for id_, count in Counter(ids).items() if count > 1]
            raise InputError(
                f"{name} has duplicate ids: {listing(repeated)}. Rename or merge them."
            )
    values = table.counts.data
    if (wrong := ~np.isfinite(values) | (values < 0)).any():
        entry = int(wrong.argmax())
        sample = table.samples[np.searchsorted(table.counts.indptr, entry, side="right") - 1]
        raise InputError(
            f"{name}, sample {sample!r}, feature {table.features[table.counts.indices[entry]]!r}: "
            f"{values[entry]:g} is negative or not a number. Abundances are counts or proportions; "
            "use the table from before any log or CLR transform."
        )


def _renumbered(places: NDArray[np.int32], columns: Mask) -> NDArray[np.int32]:
    """Places in the file as places among the chosen columns, in the same array where it can be."""
    first = int(columns.argmax())
    if columns[first : first + columns.sum()].all():
        places -= first
        return places
    return (np.cumsum(columns, dtype=np.int32) - 1)[places]


def _check_widths(table: Columns, rows: Mask, columns: Mask) -> None:
    widths = table.cells.widths
    if (short := rows & (widths <= np.flatnonzero(columns)[-1])).any():
        row = int(short.argmax())
        line, width = int(table.cells.lines[row]), len(table.header.cells)
        raise table.grid.uneven_row(line, int(widths[row]), width)


def _without_empty(
    table: Columns, rows: Mask, columns: Mask, ids: list[str], notes: list[str]
) -> tuple[Mask, Mask]:
    empty_rows = rows & (table.cells.numbers_by_row(columns) == 0)
    empty_columns = columns & ~table.numeric
    empty = [ids[row] for row in np.flatnonzero(empty_rows)]
    empty += [table.names[column] for column in np.flatnonzero(empty_columns)]
    if empty:
        notes.append(f"Left out {listing(empty)}: no values.")
    return rows & ~empty_rows, columns & ~empty_columns
