"""The body of a large grid, read by the Rust core without its zeros."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mb_assets import _core
from mb_assets.errors import InputError
from mb_assets.tables import header_names, limits
from mb_assets.tables.grid import Grid, Row
from mb_assets.tables.growing import GrowingArray
from mb_assets.tables.numbers import MISSING_NUMBER, CellKind

_ARRAYS = {
    "lines": np.int64,
    "widths": np.uint32,
    "lengths": np.int64,
    "columns": np.int32,
    "values": np.float64,
    "kinds": np.uint8,
    "text_rows": np.uint32,
    "text_columns": np.uint32,
    "are_words": np.bool_,
}
# What an entry still takes on its way into a table, and how many pass between checks of the memory.
_BYTES_PER_ENTRY = 20
_ENTRIES_PER_CHECK = 2_000_000


class Texts(NamedTuple):
    """Some cells of one column, from the top down."""

    rows: NDArray[np.uint32]
    spellings: list[str]


_NO_TEXTS = Texts(np.zeros(0, np.uint32), [])


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows under a header. An entry is a cell that is neither zero nor text.

    Attributes
    ----------
    lines, widths, lengths
        Per row, its line in the file, its number of cells and its number of entries.
    columns, values, kinds
        Per entry, in the file's order: its column, its value (NaN if missing) and its kind.
    word_rows, word_columns
        The place of each text cell, in the file's order.
    texts
        By column, the rows and spellings of its text cells, or of all if it is verbatim.
    """

    lines: NDArray[np.int64]
    widths: NDArray[np.uint32]
    lengths: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]
    kinds: NDArray[np.uint8]
    word_rows: NDArray[np.uint32]
    word_columns: NDArray[np.uint32]
    texts: dict[int, Texts]

    def spelling(self, column: int) -> list[str]:
        """Per row, the text in a column, or "" where none was kept. It is not to be changed."""
        rows, spellings = self.texts.get(column, _NO_TEXTS)
        if len(rows) == len(self.lines):
            return spellings
        every = np.full(len(self.lines), "", dtype=object)
        every[rows] = spellings
        return list(every)

    def text_at(self, row: int, column: int) -> str:
        """The text in a cell, or "" if none was kept."""
        rows, spellings = self.texts.get(column, _NO_TEXTS)
        at = rows.searchsorted(row)
        return spellings[at] if at < len(rows) and rows[at] == row else ""

    def rows_of(self, entries: NDArray[np.int64]) -> NDArray[np.int64]:
        """The row of each of these entries."""
        return np.searchsorted(self.lengths.cumsum(), entries, side="right")

    def are_among(self, rows: NDArray[np.bool_], columns: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Per entry, whether it lies in the chosen rows and columns."""
        span = columns[self.columns.min(initial=len(columns)) : self.columns.max(initial=0) + 1]
        among = np.ones(len(self.columns), bool) if span.all() else columns[self.columns]
        if not rows.all():
            among &= np.repeat(rows, self.lengths)
        return among

    @cached_property
    def _not_numbers(self) -> dict[CellKind, tuple[NDArray[Any], NDArray[Any]]]:
        """The rows and columns of the cells that are missing, and of those that are text."""
        has_gaps = self.kinds.max(initial=0) == CellKind.MISSING
        gaps = np.flatnonzero(self.kinds == CellKind.MISSING.value if has_gaps else [])
        return {
            CellKind.MISSING: (self.rows_of(gaps), self.columns[gaps]),
            CellKind.TEXT: (self.word_rows, self.word_columns),
        }

    def count_by_column(
        self, kind: CellKind, rows: NDArray[np.bool_], width: int
    ) -> NDArray[np.int64]:
        """Per column, how many cells of the chosen rows are of this kind: missing, or text."""
        row, column = self._not_numbers[kind]
        return np.bincount(column[rows[row]], minlength=width)

    def numbers_by_row(self, columns: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Per row, how many of the chosen columns hold a number, zeros included."""
        numbers = np.cumsum(columns, dtype=np.int64)[self.widths - 1]
        for row, column in self._not_numbers.values():
            numbers -= np.bincount(row[columns[column]], minlength=len(self.lines))
        return numbers


def read_body(grid: Grid, header: Row, verbatim: list[int]) -> Cells:
    """Read the rest of a grid, and keep the spelling of the `verbatim` columns."""
    arrays = {name: GrowingArray(dtype) for name, dtype in _ARRAYS.items()}
    texts: list[str] = []
    n_lines, n_rows, n_entries, n_checked = header.line, 0, 0, 0
    for block in grid.blocks_after(header.line):
        if len(block) > limits.IDS.most:
            limits.IDS.check(block.count(grid.delimiter) // (block.count("\n") + 1), grid.name)
        read = _core.read_rows(block, ord(grid.delimiter), verbatim, MISSING_NUMBER)
        read["lines"] = read["lines"].astype(np.int64) + n_lines + 1
        read["text_rows"] += n_rows
        n_rows += len(read["lines"])
        limits.IDS.check(int(read["widths"].max(initial=0)), grid.name)
        limits.ENTRIES.check(n_entries := n_entries + len(read["values"]), grid.name)
        for name, array in arrays.items():
            array.extend(read.pop(name))
        if '"' in block:
            read["texts"] = [text.replace('""', '"') for text in read["texts"]]
        texts += header_names.cell_texts(read["texts"])
        limits.IDS.check(n_lines := n_lines + read["n_lines"], grid.name)
        limits.TEXT_CELLS.check(len(texts), grid.name)
        if n_entries >= n_checked + _ENTRIES_PER_CHECK:
            n_checked, part = n_entries, f"{grid.name}, even as far as line {n_lines:,},"
            limits.require_memory(_BYTES_PER_ENTRY * n_entries, part)
    if not n_rows:
        raise InputError(f"{grid.name} has a header but no rows. Check that it was saved in full.")
    read = {name: array.finish() for name, array in arrays.items()}
    return Cells(
        lines=read["lines"],
        widths=read["widths"],
        lengths=read["lengths"],
        columns=read["columns"],
        values=read["values"],
        kinds=read["kinds"],
        word_rows=read["text_rows"][read["are_words"]],
        word_columns=read["text_columns"][read["are_words"]],
        texts=_by_column(grid, texts, read["text_rows"], read["text_columns"]),
    )


def _by_column(
    grid: Grid, texts: list[str], rows: NDArray[np.uint32], columns: NDArray[np.uint32]
) -> dict[int, Texts]:
    if texts and not grid.types and columns.min() == columns.max():  # the ids, as in most tables
        return {int(columns[0]): Texts(rows, texts)}
    order, spellings = columns.argsort(kind="stable"), np.array(texts, dtype=object)
    present, starts = np.unique(columns[order], return_index=True)
    by_column = {}
    for column, at in zip(present.tolist(), np.split(order, starts)[1:], strict=True):
        spelt = spellings[at].tolist()
        if grid.types:
            spelt = [grid.types.spelling(column, text) for text in spelt]
        by_column[column] = Texts(rows[at], spelt)
    return by_column
