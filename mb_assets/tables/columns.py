"""The role of each column of an abundance table: ids, values, or a description of the row."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mb_assets.errors import InputError
from mb_assets.tables import header_names
from mb_assets.tables.cells import Cells, read_body
from mb_assets.tables.grid import Grid, Row, is_comment
from mb_assets.tables.ids import are_distinct, chosen
from mb_assets.tables.numbers import NEAR_NUMBER, CellKind, count_numbers


@dataclass(frozen=True, eq=False)
class Columns:
    """A grid's cells, and what its header and their content say about each column.

    Attributes
    ----------
    names, keys
        Per column, its header as spelt and as `header_names.key` gives it.
    worded
        The few columns whose header is a known word, and not the name of a sample or feature.
    first
        The first column that is not empty.
    data_rows
        Per row, False for a comment or a row of lineages.
    textual, numeric
        Per column, whether it holds text and no number, and whether it holds any number.
    """

    grid: Grid
    header: Row
    cells: Cells
    names: list[str]
    keys: list[str]
    worded: list[int]
    first: int
    data_rows: NDArray[np.bool_]
    textual: NDArray[np.bool_]
    numeric: NDArray[np.bool_]

    def named(self, pattern: re.Pattern[str]) -> list[int]:
        """The columns whose header is one of these words."""
        return [column for column in self.worded if pattern.fullmatch(self.keys[column])]

    def spelling(self, column: int) -> list[str]:
        """The text of a column in the data rows."""
        return chosen(self.cells.spelling(column), self.data_rows)

    def place(self, row: int, column: int | None = None) -> str:
        """Where a cell is, for the start of a message."""
        name = None if column is None else self.names[column]
        return self.grid.place(int(self.cells.lines[row]), name)

    def ranks(self) -> list[int]:
        """The columns that hold one taxonomic rank each."""
        return self.named(header_names.RANK)

    def id_column(self, sample_ids: Iterable[str]) -> int | None:
        """The column that names the rows, or None if the columns of ranks do so together."""
        texts = np.flatnonzero(self.textual).tolist()
        known = set(sample_ids)
        if known and known.isdisjoint(self.spelling(self.first)):
            distinct = list(filter(self.is_distinct, texts))
            shared = {column: len(known.intersection(self.spelling(column))) for column in distinct}
            if any(shared.values()):
                return max(shared, key=shared.__getitem__)

        first, ranks = self.first, self.ranks()
        # Among columns of numbers, "KO" or "strain" is more likely a sample than the ids.
        named = [
            column
            for column in self.named(header_names.ID)
            if column in (first, *texts) or header_names.NUMBERED_ID.fullmatch(self.keys[column])
        ]
        if first in named or (texts == [first] and first not in ranks[:-1]):
            return first
        distinct = list(filter(self.is_distinct, texts))
        if first in ranks[:-1] and not named:
            return next(
                (c for c in distinct if not header_names.ANNOTATION.fullmatch(self.keys[c])), None
            )
        if first in distinct and not header_names.ANNOTATION.fullmatch(self.keys[first]):
            return first
        if first in texts:
            return next((column for column in named if column in texts), first)
        if header_names.ROW_NUMBER.fullmatch(self.keys[first]):
            return named[0] if named else self._ids_beside_row_numbers(distinct, known)
        if named:
            return named[0]
        if not self._first_holds_values():
            return first
        if texts:
            return None if ranks[1:] else (distinct or texts)[0]
        raise InputError(
            f"{self.grid.place(self.header.line)}: no column holds ids; the first, "
            f"{self.names[first]!r}, holds values. Save the table with its row names, or call "
            "the column of ids 'sample' or 'feature'."
        )

    def is_distinct(self, column: int) -> bool:
        """Whether no two data rows are spelt alike in a column."""
        return are_distinct(self.spelling(column))

    def _ids_beside_row_numbers(self, distinct: list[int], known: set[str]) -> int:
        """R and pandas write row numbers before a frame whose ids are in a column of their own."""
        cells, second = self.spelling(self.first), self.first + 1
        counting = [str(number) for number in range(len(cells) + 1)]
        numbered = cells in (counting[:-1], counting[1:]) and known.isdisjoint(cells)
        holds_ids = second in distinct and second not in self.ranks()[:-1]
        return second if numbered and holds_ids else self.first

    def _first_holds_values(self) -> bool:
        """Whether a first column of numbers is a sample or a feature like those beside it."""
        if header_names.ANNOTATION.fullmatch(self.keys[self.first]):
            return False
        cells = self.spelling(self.first)
        stems = [stem(name) for name in self.names[self.first : self.first + 2]]
        if len(stems) == 2 and stems[0] == stems[1]:
            return True
        are_numbers = self.cells.numbers_by_row(np.arange(len(self.names)) == self.first)
        return bool(are_numbers[self.data_rows].all()) and (
            len(set(cells)) < len(cells) or any(cell.startswith("0.") for cell in cells)
        )


def stem(name: str) -> str:
    """A name with each run of digits as ``0``, so that OTU1 and OTU25 are alike."""
    return re.sub(r"\d+", "0", name)


def read_columns(grid: Grid) -> Columns:
    """Read a grid to its end, and tell its columns of text from its columns of numbers."""
    header = grid.header()
    keys = [header_names.key(name) for name in header.cells]
    if count_numbers(header.cells[:1]) and 2 * count_numbers(header.cells) >= len(keys):
        raise grid.no_header(header.line)
    first = min(
        next(column for column, cell in enumerate(row.cells) if cell)
        for row in [header, *grid.rows(grid.head[header.line : header.line + 2])]
    )
    worded = [column for column, key in enumerate(keys) if header_names.ANY.fullmatch(key)]
    described = [c for c in worded if not header_names.VALUE.fullmatch(keys[c])]
    stored_as_text = _stored_as_text(grid, keys)
    cells = read_body(grid, header, [first, *described, *stored_as_text])

    width = max(len(keys), int(cells.widths.max()))
    padding = [""] * (width - len(keys))
    data_rows = np.ones(len(cells.lines), dtype=bool)
    labels = cells.spelling(first)
    for row in np.flatnonzero(cells.numbers_by_row(np.arange(width) > first) == 0).tolist():
        data_rows[row] = not (
            is_comment(labels[row]) or header_names.is_word(header_names.LINEAGE, labels[row])
        )

    n_texts = cells.count_by_column(CellKind.TEXT, data_rows, width)
    n_missing = cells.count_by_column(CellKind.MISSING, data_rows, width)
    n_present = np.bincount(cells.widths[data_rows] - 1, minlength=width)[::-1].cumsum()[::-1]
    if (n_present > n_missing)[len(keys) :].any():
        row = int(np.where(data_rows, cells.widths, 0).argmax())
        raise grid.uneven_row(int(cells.lines[row]), int(cells.widths[row]), len(keys))
    numeric = n_present > n_texts + n_missing
    for column in np.flatnonzero(~numeric & (n_texts > 0)).tolist():
        # Numbers with units are values in need of a correction, not a description to pass over.
        numeric[column] = column != first and all(
            map(NEAR_NUMBER.fullmatch, cells.texts[column].spellings)
        )
    textual = ~numeric & (n_texts > 0)
    for column, is_category in stored_as_text.items():
        # Text with a stray word or with thousands is more likely numbers that failed to convert.
        are_digits = all(cell.isdigit() for cell in cells.spelling(column) if cell)
        if numeric[column] and (is_category or are_digits):
            numeric[column], textual[column] = False, True
    names = header.cells + padding
    return Columns(
        grid, header, cells, names, keys + padding, worded, first, data_rows, textual, numeric
    )


def _stored_as_text(grid: Grid, keys: list[str]) -> dict[int, bool]:
    """The columns that a file stores as text beside others of numbers, and if as categories."""
    if grid.types is None:
        return {}
    texts = grid.types.of_type("text", "category")
    if not 0 < len(texts) <= len(keys) / 2:
        return {}
    return {
        column: grid.types.columns[column] == "category"
        for column in texts
        if column < len(keys) and not header_names.VALUE.fullmatch(keys[column])
    }
