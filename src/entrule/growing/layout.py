"""How the grower holds a table.

A narrow column, with at most 255 values, becomes one byte per row, and a node counts it into a histogram. A wide
column is sorted once, and each node keeps its own rows in that order, as SPRINT does.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from entrule.arrays import Array, Counts, Floats, Indexes
from entrule.compiled import inline, kernel, unsigned
from entrule.data.sample import Sample
from entrule.data.table import Table
from entrule.data.views import column_views, value_at
from entrule.errors import EntruleError
from entrule.threads import Workers

Cells = np.ndarray[Any, np.dtype[np.uint32]]
Bytes = np.ndarray[Any, np.dtype[np.uint8]]

MOST_LEVELS = 255
# The lines of `Rows.cells`. After them comes one sorted list for each wide column, with missing values last.
ROW, LABEL, FIRST_LIST = range(3)
# An entry of a list is a position within the node, a bit for whether its class is odd, and two flags that compare
# its value with the entry before.
POSITION = (1 << 29) - 1
ODD_CLASS = 1 << 29
DISTINCT = 1 << 30
APART = 1 << 31
"""Known to differ by more than the gap."""


class Columns(NamedTuple):
    views: Counts
    categories: Indexes
    """The number of categories; 0 for numbers."""
    narrow: Indexes
    wide: Indexes
    codes: Bytes
    """codes[row, narrow column]. A column's last code means missing."""
    level_start: Indexes
    levels: Floats
    """The value of each code of each narrow column."""


class Rows(NamedTuple):
    """A node's rows are those from `start` to `stop` of these arrays."""

    cells: Cells
    weights: Floats
    start: int
    stop: int


@dataclass(frozen=True)
class Layout:
    columns: Columns
    table: Table

    def sorted_values(self, column: int) -> Array:
        """A numeric column's values in order, perhaps without repeats. NaN comes last."""
        narrow = self.columns.narrow
        slot = int(np.searchsorted(narrow, column))
        if slot < len(narrow) and narrow[slot] == column:
            return self.columns.levels[self.columns.level_start[slot] : self.columns.level_start[slot + 1]]
        return np.sort(self.table.numbers(column))


@inline
def known_value(views: Counts, categories: Indexes, column: int, row: int) -> float:
    """The value or the category code, and NaN if it is missing."""
    value = value_at(views, column, row)
    return np.nan if categories[column] > 0 and value < 0 else value


def plain_rows(sample: Sample, lists: int = 0) -> Rows:
    if sample.rows > POSITION:
        raise EntruleError(f"The table has {sample.rows:,} rows; in memory the limit is {POSITION:,}.")
    cells = np.empty((FIRST_LIST + lists, sample.rows), np.uint32)
    cells[ROW], cells[LABEL] = np.arange(sample.rows, dtype=np.uint32), sample.labels
    return Rows(cells, np.ones(sample.rows) if sample.weights is None else sample.weights.copy(), 0, sample.rows)


def bare_columns(table: Table) -> Columns:
    """Enough to route rows, though not to search them."""
    categories, none = np.array([len(column.categories) for column in table.columns], np.int32), np.empty(0, np.int32)
    return Columns(column_views(table.values), categories, none, none, np.empty((0, 0), np.uint8), none, np.empty(0))


def lay_out(sample: Sample, gap: float, workers: Workers) -> tuple[Layout, Rows]:
    table = sample.table
    views = column_views(table.values)
    categories = np.array([len(column.categories) for column in table.columns], np.int32)
    found = workers.map_columns(
        lambda column: _first_seen_codes(views, categories, column, table.rows), range(len(categories)), table.rows
    )
    is_narrow = np.array([len(codes) > 0 for codes, _ in found], bool)
    narrow, listed = np.flatnonzero(is_narrow).astype(np.int32), np.flatnonzero(~is_narrow).astype(np.int32)
    codes, levels = np.empty((table.rows, len(narrow)), np.uint8), [np.empty(0)]
    for slot, column in enumerate(narrow.tolist()):
        first_seen, values = found[column]
        order = values.argsort()
        _place(first_seen, order.argsort(), codes, slot)
        levels.append(values[order])
    del found
    level_start = np.cumsum([len(values) for values in levels], dtype=np.int32)
    rows = plain_rows(sample, len(listed))

    def sort(slot: int) -> None:
        column = int(listed[slot])
        _write_list(views, categories, column, _order(table, column), gap, rows.cells, FIRST_LIST + slot)

    workers.map_columns(sort, range(len(listed)), table.rows)
    return Layout(Columns(views, categories, narrow, listed, codes, level_start, np.concatenate(levels)), table), rows


def _order(table: Table, column: int) -> Counts:
    values, missing = table.values[column], table.missing(column)
    kind: Any = "stable" if values.itemsize <= 2 else None  # which for such types is a radix sort
    if not missing.any():
        return values.argsort(kind=kind)
    known = np.flatnonzero(~missing)  # NaN would also turn off NumPy's vectorised sort
    return np.concatenate([known[values[known].argsort(kind=kind)], np.flatnonzero(missing)])


@kernel
def _first_seen_codes(views: Counts, categories: Indexes, column: int, rows: int) -> tuple[Bytes, Floats]:
    """Each row's index into the column's distinct values, of which the first is NaN. No codes if it is wide."""
    codes, values = np.empty(rows, np.uint8), np.empty(MOST_LEVELS + 1)
    slots = np.empty(1 << 12, np.uint8)
    for slot in range(len(slots)):
        slots[slot] = 0
    values[0], count = np.nan, 1
    for row in range(rows):
        value = known_value(views, categories, column, row) + 0.0
        if value != value:
            codes[row] = 0
            continue
        place = (np.float64(value).view(np.uint64) * unsigned(0x9E3779B97F4A7C15)) >> unsigned(52)
        while values[slots[place]] != value:
            if slots[place]:
                place = (place + unsigned(1)) & unsigned(len(slots) - 1)
            elif count > MOST_LEVELS:
                return np.empty(0, np.uint8), values
            else:
                slots[place], values[count] = count, value
                count += 1
        codes[row] = slots[place]
    return codes, values[:count]


@kernel
def _place(first_seen: Bytes, ranks: Counts, codes: Bytes, slot: int) -> None:
    for row in range(len(first_seen)):
        codes[row, unsigned(slot)] = ranks[first_seen[row]]


@kernel
def _write_list(
    views: Counts, categories: Indexes, column: int, order: Counts, gap: float, cells: Cells, line: int
) -> None:
    previous = -np.inf
    for index in range(len(order)):
        value = known_value(views, categories, column, order[index])
        flags = DISTINCT * (previous < value) | APART * (previous + gap < value)
        cells[line, index] = order[index] | ODD_CLASS * (cells[LABEL, order[index]] & 1) | flags
        previous = value
