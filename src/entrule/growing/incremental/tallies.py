"""A node's tally: its weight for each value of each column and each class, in order, and how rows change it.

A tally is a stretch of `entries`. It begins with the number of entries of each column. Each entry packs a level (one
value of one column), a class and a whole weight. Level c is the missing value of column c, and ranks last in it.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from entrule.arrays import Counts, Floats, Indexes
from entrule.compiled import inline, step, unsigned, wide

LEVEL_SHIFT, LABEL_SHIFT = 38, 28
_LABEL_MASK, _WEIGHT_MASK = (1 << LEVEL_SHIFT - LABEL_SHIFT) - 1, (1 << LABEL_SHIFT) - 1


class Coded(NamedTuple):
    """The rows as levels. A level keeps its number for good; its rank moves as other values arrive."""

    cells: Indexes
    """cells[row, column]."""
    labels: Indexes
    weights: Indexes
    rank: Indexes
    level_at: Indexes
    """The inverse of `rank`."""
    column_stop: Counts
    """The rank after each column's last."""
    categories: Indexes
    x_log_x: Floats
    """For every whole number up to the total weight."""


class Changes(NamedTuple):
    """Weight to be added to a tally, by rank * classes + class. All but `listed` are zero between uses."""

    weights: Indexes
    marks: Counts
    """A bit for each place that was touched, and in `marked` a bit for each such word."""
    marked: Counts
    listed: Indexes


@inline
def level_of(entry: int) -> int:
    return unsigned(entry >> LEVEL_SHIFT)


@inline
def label_of(entry: int) -> int:
    return unsigned(entry >> LABEL_SHIFT & _LABEL_MASK)


@inline
def weight_of(entry: int) -> int:
    return entry & _WEIGHT_MASK


@inline
def note_row(coded: Coded, row: int, sign: int, classes: int, changes: Changes) -> None:
    label, weight = coded.labels[row], sign * coded.weights[row]
    for column in range(coded.cells.shape[1]):
        _note(changes, coded.rank[unsigned(coded.cells[unsigned(row), column])] * classes + label, weight)


@inline
def _note(changes: Changes, place: int, weight: int) -> None:
    changes.weights[unsigned(place)] += weight
    changes.marks[unsigned(place >> 6)] |= 1 << (place & 63)
    changes.marked[unsigned(place >> 12)] |= 1 << (place >> 6 & 63)


@step
def write_tally(coded: Coded, classes: int, changes: Changes, rows: int, entries: Counts, old: int, new: int) -> int:
    """Write at `new` the tally at `old`, or an empty one for -1, with the changes that so many rows made.

    Returns where it ends.
    """
    width = len(coded.categories)
    source = old + width
    for column in range(width if old >= 0 else 0):
        stop = source + entries[old + column]
        for index in range(source, stop if _is_short(stop - source, rows) else source):
            _note(changes, _place(coded, classes, entries[unsigned(index)]), weight_of(entries[unsigned(index)]))
        source = stop
    source, target, change, count = old + width, new + width, 0, _list_changes(changes)
    for column in range(width):
        stop, first = source + (entries[old + column] if old >= 0 else 0), target
        source = stop if _is_short(stop - source, rows) else source
        while change < count and changes.listed[unsigned(change)] < coded.column_stop[column] * classes:
            place = wide(changes.listed[unsigned(change)])
            weight = wide(changes.weights[unsigned(place)])
            changes.weights[unsigned(place)] = 0
            change += 1
            found = _first_from(coded, classes, entries, source, stop, place)
            target = _copy(entries, source, found, target)
            rank, source = wide(np.uint32(place) // np.uint32(classes)), found
            key = wide(coded.level_at[unsigned(rank)]) << LEVEL_SHIFT | place - rank * classes << LABEL_SHIFT
            if source < stop and entries[unsigned(source)] & ~_WEIGHT_MASK == key:
                weight += weight_of(entries[unsigned(source)])
                source += 1
            entries[unsigned(target)] = key | weight
            target += weight > 0
        target, source = _copy(entries, source, stop, target), stop
        entries[new + column] = target - first
    return target


@inline
def _is_short(length: int, rows: int) -> bool:
    """Whether to pass a column's entries through the changes, which is quicker than a search for each of many."""
    return length <= 4 * rows


@inline
def _list_changes(changes: Changes) -> int:
    count = 0
    for group in range(len(changes.marked)):
        words, changes.marked[group] = changes.marked[group], 0
        while words:
            word = group << 6 | trailing_zeros(words)
            bits, changes.marks[word] = changes.marks[word], 0
            words &= words - 1
            while bits:
                changes.listed[count] = word << 6 | trailing_zeros(bits)
                bits &= bits - 1
                count += 1
    return count


@inline
def _place(coded: Coded, classes: int, entry: int) -> int:
    return wide(coded.rank[level_of(entry)]) * classes + wide(label_of(entry))


@inline
def _first_from(coded: Coded, classes: int, entries: Counts, start: int, stop: int, place: int) -> int:
    if start == stop or _place(coded, classes, entries[unsigned(start)]) >= place:
        return start
    length = stop - start
    while length > 1:
        half = length >> 1
        start += half * (_place(coded, classes, entries[unsigned(start + half)]) < place)
        length -= half
    return start + 1


@inline
def _copy(entries: Counts, start: int, stop: int, target: int) -> int:
    for offset in range(stop - start):
        entries[unsigned(target + offset)] = entries[unsigned(start + offset)]
    return target + stop - start
