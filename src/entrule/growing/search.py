"""Counting a node's rows, column by column, and having each column offer its best test."""

import math

import numpy as np

from entrule.arrays import Floats, Indexes
from entrule.compiled import inline, step, step_kernel, unsigned, wide
from entrule.data.views import value_at
from entrule.growing.cuts import Listed
from entrule.growing.layout import (
    APART,
    DISTINCT,
    FIRST_LIST,
    LABEL,
    MOST_LEVELS,
    POSITION,
    ROW,
    Cells,
    Columns,
    Rows,
    known_value,
)
from entrule.growing.offers import offer_cut, offer_groups
from entrule.growing.scratch import MISSING, NODE, Offers, Scratch, Tallies, set_line
from entrule.growing.settings import LEAF, WEIGHT_TOLERANCE, Settings
from entrule.measures.criteria import DAROCZY, Criterion, row_sum

_POSITION = np.uint32(POSITION)


@step
def can_split(settings: Settings, class_weights: Floats, depth: int) -> bool:
    total = largest = 0.0
    for label in range(len(class_weights)):
        total += class_weights[label]
        largest = max(largest, class_weights[label])
    mixed = total - largest >= max(WEIGHT_TOLERANCE, settings.least_errors)
    return mixed and total > settings.least_split - WEIGHT_TOLERANCE and depth < settings.max_depth


@inline
def list_classes(criterion: Criterion, class_weights: Floats, scratch: Scratch, local: Indexes) -> int:
    """Number the classes that the search must count, and fill NODE. Returns how many they are."""
    classes = 0
    for label in range(len(class_weights)):
        if class_weights[label] > 0 or criterion.kind > DAROCZY:
            local[label], scratch.sums[NODE, classes] = classes, class_weights[label]
            classes += 1
    return classes


@step_kernel
def search_columns(
    criterion: Criterion,
    settings: Settings,
    columns: Columns,
    rows: Rows,
    class_weights: Floats,
    first: int,
    stop: int,
    scratch: Scratch,
    tallies: Tallies,
    offers: Offers,
) -> None:
    """Fill in the offers of the columns from `first` to `stop`, counting the narrow columns before the wide."""
    classes = list_classes(criterion, class_weights, scratch, tallies.local)
    narrow, counted_to, offset = len(columns.narrow), first, 0
    row_ids, labels = rows.cells[ROW][rows.start : rows.stop], rows.cells[LABEL][rows.start : rows.stop]
    weights = rows.weights[rows.start : rows.stop]
    unweighted = stop > narrow
    for index in range(len(weights) if unweighted else 0):
        unweighted &= weights[index] == 1
    for slot in range(first, stop):
        column = wide(columns.narrow[slot] if slot < narrow else columns.wide[slot - narrow])
        listed, values = Listed(labels[:0], labels, weights, tallies.local, unweighted), 0
        if slot < narrow:
            if slot == counted_to:
                offset = columns.level_start[slot]
                counted_to = _count(columns, row_ids, labels, weights, slot, min(stop, narrow), tallies)
            known = len(row_ids)
            if tallies.seen[columns.level_start[slot + 1] - 1 - offset] and not columns.categories[column]:
                known -= _missing_rows(columns, row_ids, slot)
            values = _table_from_histogram(columns, tallies, slot, offset, classes, scratch)
        else:
            entries = rows.cells[FIRST_LIST + slot - narrow][rows.start : rows.stop]
            known = _known_entries(
                columns, column, row_ids, Listed(entries, labels, weights, tallies.local, unweighted), scratch
            )
            listed = Listed(entries[:known], labels, weights, tallies.local, unweighted)
            if columns.categories[column]:
                values = _table_from_list(columns, column, row_ids, listed, classes, scratch)
            elif settings.gap > 0 and len(row_ids) < len(columns.codes):
                _mark_gaps(columns, column, row_ids, listed.entries, settings.gap, scratch)
        test, categories = offers.tests[column], wide(columns.categories[column])
        test.column = LEAF
        if slot < narrow and values < 2 and known == len(row_ids) and not categories:
            test.gain = settings.least_gain
            continue
        if categories:
            offer_groups(criterion, settings, scratch, values, categories, classes, offers, column)
            continue
        after = offer_cut(criterion, settings, scratch, listed, values, known, classes, test)
        if after >= 0:
            test.column = column
        if after > 0 and slot < narrow:
            offers.keys[test.key_start], test.next_value = scratch.values[after - 1], scratch.values[after]
        elif after > 0:
            offers.keys[test.key_start] = _value(columns, column, row_ids, listed.entries[after - 1])
            test.next_value = _value(columns, column, row_ids, listed.entries[after])
        if after > 0 and settings.gap_penalty:
            if slot < narrow:
                span = scratch.values[values - 1] - scratch.values[0]
            else:
                span = _value(columns, column, row_ids, listed.entries[known - 1])
                span -= _value(columns, column, row_ids, listed.entries[0])
            gaps = span / (test.next_value - offers.keys[test.key_start])
            test.gain -= math.log2(gaps if gaps < test.cuts else test.cuts) / test.weight
            test.column = column if test.gain > settings.tolerance else LEAF


@inline
def _value(columns: Columns, column: int, row_ids: Cells, entry: int) -> float:
    return known_value(columns.views, columns.categories, column, row_ids[entry & _POSITION])


@step
def _count(
    columns: Columns, row_ids: Cells, labels: Cells, weights: Floats, first: int, stop: int, tallies: Tallies
) -> int:
    """Count as many narrow columns as the histogram holds. Returns the one after them."""
    starts, last = columns.level_start, first + 1
    while last < stop and starts[last + 1] - starts[first] <= len(tallies.seen):
        last += 1
    offset, histogram = starts[first], tallies.histogram
    lines, classes = starts[last] - offset, histogram.shape[1]
    if 2 * lines * classes > len(row_ids) * (last - first):
        _add_rows(columns, row_ids, labels, weights, first, last, tallies, True)
        return last
    _add_rows(columns, row_ids, labels, weights, first, last, tallies, False)
    for line in range(lines):
        tallies.seen[line] = row_sum(histogram, line, classes) > 0
    return last


@inline
def _add_rows(
    columns: Columns,
    row_ids: Cells,
    labels: Cells,
    weights: Floats,
    first: int,
    stop: int,
    tallies: Tallies,
    marks: bool,
) -> None:
    starts, offset = columns.level_start, columns.level_start[first]
    for index in range(len(row_ids)):
        row, label, weight = row_ids[index], np.uint32(tallies.local[labels[index]]), weights[index]
        for slot in range(unsigned(first), unsigned(stop)):
            line = unsigned(starts[slot] - offset + columns.codes[row, slot])
            tallies.histogram[line, label] += weight
            if marks:
                tallies.seen[line] = True


@inline
def _table_from_histogram(
    columns: Columns, tallies: Tallies, slot: int, offset: int, classes: int, scratch: Scratch
) -> int:
    """Move a column's lines that have rows to the table and to MISSING. Returns the number of values."""
    values, missing = 0, columns.level_start[slot + 1] - 1 - offset
    for line in range(columns.level_start[slot] - offset, missing):  # listed first, so that no jump depends on them
        scratch.order[unsigned(values)] = line
        values += tallies.seen[unsigned(line)]
    for value in range(values):
        line = unsigned(scratch.order[value])
        scratch.values[value] = columns.levels[line + unsigned(offset)]
        _move_line(tallies, line, scratch.table, unsigned(value), classes)
    _move_line(tallies, unsigned(missing), scratch.sums, unsigned(MISSING), classes)
    return values


@inline
def _missing_rows(columns: Columns, row_ids: Cells, slot: int) -> int:
    count, code = 0, columns.level_start[slot + 1] - 1 - columns.level_start[slot]
    for index in range(len(row_ids)):
        count += columns.codes[row_ids[index], unsigned(slot)] == code
    return count


@inline
def _move_line(tallies: Tallies, line: int, target: Floats, target_line: int, classes: int) -> None:
    tallies.seen[line] = False
    for label in range(classes):
        target[target_line, label] = tallies.histogram[line, label]
        tallies.histogram[line, label] = 0.0


@inline
def _known_entries(columns: Columns, column: int, row_ids: Cells, listed: Listed, scratch: Scratch) -> int:
    """Count the entries that have a value, and add the others to MISSING."""
    entries = listed.entries
    known, beyond, middle = 0, len(entries), len(entries) - 1
    while known < beyond:
        value = _value(columns, column, row_ids, entries[middle])
        known, beyond = (middle + 1, beyond) if value == value else (known, middle)
        middle = (known + beyond) >> 1
    for label in range(scratch.sums.shape[1]):
        scratch.sums[MISSING, label] = 0.0
    for index in range(known, len(entries)):
        position = entries[index] & _POSITION
        scratch.sums[MISSING, listed.local[listed.labels[position]]] += listed.weights[position]
    return known


@inline
def _table_from_list(
    columns: Columns, column: int, row_ids: Cells, listed: Listed, classes: int, scratch: Scratch
) -> int:
    values = 0
    for index in range(len(listed.entries)):
        entry = listed.entries[index]
        if index == 0 or entry & DISTINCT:
            scratch.values[values] = _value(columns, column, row_ids, entry)
            set_line(scratch.table, values, scratch.sums, NODE, 0.0, classes)
            values += 1
        position = entry & _POSITION
        scratch.table[values - 1, listed.local[listed.labels[position]]] += listed.weights[position]
    return values


@inline
def _mark_gaps(columns: Columns, column: int, row_ids: Cells, entries: Cells, gap: float, scratch: Scratch) -> None:
    """Values that lay too close to cut between may be apart now that the rows between them have left.

    The entries to look up are listed first, so that their scattered loads overlap.
    """
    views, order = columns.views, scratch.order
    for start in range(1, len(entries), MOST_LEVELS):
        stop, unsure = min(start + MOST_LEVELS, len(entries)), 0
        for index in range(start, stop):
            unsure += entries[unsigned(index)] >> 30 == 1
        if not unsure:
            continue
        unsure = 0
        for index in range(start, stop):
            order[unsigned(unsure)] = index
            unsure += entries[unsigned(index)] >> 30 == 1
        for at in range(unsure):
            before, entry = entries[unsigned(order[at] - 1)], entries[unsigned(order[at])]
            scratch.values[at] = value_at(views, column, row_ids[before & _POSITION])
            scratch.ranks[at] = value_at(views, column, row_ids[entry & _POSITION])
        for at in range(unsure):
            entries[unsigned(order[at])] |= APART * (scratch.values[at] + gap < scratch.ranks[at])
