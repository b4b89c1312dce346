"""Dividing a node's rows among its children.

The child with the most weight stays where its parent was, and the others are written elsewhere. So a lopsided split
moves little, and a row with a missing value can be copied to several children.
"""

from typing import NamedTuple

import numpy as np

from entrule.arrays import Counts, Floats, Indexes
from entrule.compiled import allocating_step, inline, kernel, step, step_kernel, unsigned, wide
from entrule.data.views import value_at
from entrule.growing.layout import (
    APART,
    DISTINCT,
    FIRST_LIST,
    LABEL,
    ODD_CLASS,
    POSITION,
    ROW,
    Cells,
    Rows,
    known_value,
)
from entrule.growing.settings import BLEND, BY_CODE, HEAVIEST, RESTS, WEIGHT_TOLERANCE, Test, Tests
from entrule.predictors.routing import first_not_below

# The lines of `Plan.places`. KNOWN counts the rows that go to one branch only; NEXT is a write cursor.
KNOWN, START, STOP, NEXT, SHARING = range(5)
_ELSEWHERE = 1 << 31


class Plan(NamedTuple):
    """Where each row goes. Rows that go down every branch count as one more branch, after the real ones."""

    branch: Indexes
    position: Cells
    """Within its branch, with ODD_CLASS; in a two-way division also _ELSEWHERE, unless the branch stays in place."""
    places: Counts
    """For each branch, its rows and where they lie. The SHARING line lists the branches with a share, then -1."""
    shares: Floats


@allocating_step
def new_plan(rows: int, branches: int) -> Plan:
    places = np.empty((SHARING + 1, branches + 1), np.int64)
    return Plan(np.empty(rows, np.int32), np.empty(rows, np.uint32), places, np.empty(branches + 1))


@inline
def branch_taken(test: Test, keys: Floats, key_branch: Indexes, by_category: bool, value: float) -> int:
    """The test's number of branches if the value takes the missing route."""
    start, stop = wide(test.key_start), wide(test.key_start + test.key_count)
    if value != value:
        return wide(test.branches)
    if test.key_count == BY_CODE:
        return wide(value)
    found = first_not_below(keys, start, stop, value)
    if not by_category:
        return found - start
    return wide(key_branch[found] if found < stop and keys[found] == value else test.branches)


@inline
def _route_in_two(views: Counts, column: int, row_ids: Cells, weights: Floats, threshold: float, plan: Plan) -> bool:
    """The commonest case, with its sums in registers. Gives up at a missing value."""
    above, weight_below, weight_above = 0, 0.0, 0.0
    for index in range(len(row_ids)):
        value = value_at(views, column, row_ids[index])
        if value != value:
            return False
        side = wide(value > threshold)
        plan.branch[index] = side
        above += side
        weight_above += weights[index] * side
        weight_below += weights[index] * (1 - side)
    plan.places[KNOWN, 0], plan.places[KNOWN, 1] = len(row_ids) - above, above
    plan.shares[0], plan.shares[1] = weight_below, weight_above
    return True


@step_kernel
def route_rows(
    views: Counts,
    categories: Indexes,
    rows: Rows,
    tests: Tests,
    node: int,
    keys: Floats,
    key_branch: Indexes,
    plan: Plan,
) -> None:
    """Fill in each row's branch, and each branch's KNOWN rows and, in `shares`, its weight."""
    test, row_ids, weights = tests[node], rows.cells[ROW][rows.start : rows.stop], rows.weights[rows.start : rows.stop]
    column = wide(test.column)
    for branch in range(test.branches + 1):
        plan.places[KNOWN, branch], plan.shares[branch] = 0, 0.0
    if (
        categories[column]
        or test.key_count != 1
        or not _route_in_two(views, column, row_ids, weights, keys[test.key_start], plan)
    ):
        if 0 < categories[column] < len(row_ids):  # `position` is free until the rows are divided
            for code in range(-1, categories[column]):
                plan.position[code + 1] = branch_taken(test, keys, key_branch, True, code if code >= 0 else np.nan)
            for index in range(len(row_ids)):
                plan.branch[index] = plan.position[unsigned(wide(value_at(views, column, row_ids[index])) + 1)]
        else:
            for index in range(len(row_ids)):  # on its own, so that the scattered loads overlap
                value = known_value(views, categories, column, row_ids[index])
                plan.branch[index] = branch_taken(test, keys, key_branch, categories[column] > 0, value)
        for index in range(len(row_ids)):
            taken = np.uint32(plan.branch[index])
            plan.places[KNOWN, taken] += 1
            plan.shares[taken] += weights[index]
    if test.missing == HEAVIEST:
        test.missing = 0
        for branch in range(test.branches):
            if plan.shares[branch] > plan.shares[test.missing] + WEIGHT_TOLERANCE:
                test.missing = branch
    if test.missing == RESTS:
        plan.shares[test.branches] = -1.0  # no branch is to have a share of them
    elif test.missing != BLEND and plan.places[KNOWN, test.branches]:
        for index in range(len(row_ids)):
            if plan.branch[index] == test.branches:
                plan.branch[index] = test.missing
        plan.places[KNOWN, test.missing] += plan.places[KNOWN, test.branches]
        plan.shares[test.missing] += plan.shares[test.branches]
        plan.places[KNOWN, test.branches] = 0


@step_kernel
def place_children(plan: Plan, branches: int, start: int, elsewhere: int) -> tuple[int, int]:
    """Turn weights into shares, and lay the children out from `start` (the heaviest) and from `elsewhere`.

    Returns the heaviest branch, the last on ties, and the end of the room that the others need.
    """
    total, heaviest, sharing = 0.0, 0, 0
    for branch in range(branches):
        total += plan.shares[branch]
        if plan.shares[branch] > plan.shares[heaviest] - WEIGHT_TOLERANCE:
            heaviest = branch
    for branch in range(branches + 1):
        share = plan.shares[branch] / total if total > 0 else 1 / branches
        size = plan.places[KNOWN, branch]
        if branch < branches and share > WEIGHT_TOLERANCE and plan.shares[branches] >= 0:
            size += plan.places[KNOWN, branches]
            plan.places[SHARING, sharing] = branch
            sharing += 1
        plan.shares[branch], plan.places[START, branch] = share, start if branch == heaviest else elsewhere
        plan.places[STOP, branch] = plan.places[START, branch] + size
        elsewhere += 0 if branch == heaviest else size
    plan.places[SHARING, sharing] = -1
    return heaviest, elsewhere + 1  # a two-way division writes one entry past the end


@step_kernel
def divide_rows(
    rows: Rows, others: Rows, plan: Plan, branches: int, heaviest: int, class_weights: Floats, first: int
) -> None:
    """Move the rows, and write each child's class weights, from line `first` on."""
    for branch in range(branches + 1):
        plan.places[NEXT, branch] = 0
    for branch in range(first, first + branches):
        for label in range(class_weights.shape[1]):
            class_weights[branch, label] = 0.0
    if branches == 2 and not plan.places[KNOWN, 2]:
        _divide_rows_in_two(rows, others, plan, heaviest, class_weights, first)
        return
    for index in range(rows.stop - rows.start):
        source, taken = unsigned(rows.start + index), np.uint32(plan.branch[index])
        row, label, weight = rows.cells[ROW, source], rows.cells[LABEL, source], rows.weights[source]
        position = plan.places[NEXT, taken]
        plan.places[NEXT, taken] = position + 1
        plan.position[index] = position | ODD_CLASS * (label & 1)
        _write_row(rows if taken == heaviest else others, plan.places[START, taken] + position, row, label, weight)
        if taken != branches:
            class_weights[unsigned(first + taken), label] += weight
    for sharing in range(branches):
        branch = plan.places[SHARING, sharing]
        if branch < 0:
            break
        place = plan.places[START, branch] + plan.places[KNOWN, branch]
        for index in range(plan.places[KNOWN, branches]):
            shared = plan.places[START, branches] + index
            row, label = others.cells[ROW, shared], others.cells[LABEL, shared]
            weight = others.weights[shared] * plan.shares[branch]
            _write_row(rows if branch == heaviest else others, place + index, row, label, weight)
            class_weights[first + branch, label] += weight


@inline
def _divide_rows_in_two(rows: Rows, others: Rows, plan: Plan, heaviest: int, class_weights: Floats, first: int) -> None:
    """Each row is written to both sides and kept by one, so that no jump depends on the data."""
    stayed = left = 0
    elsewhere = plan.places[START, 1 - heaviest]
    for index in range(rows.stop - rows.start):
        source, taken = unsigned(rows.start + index), wide(plan.branch[index])
        row, label, weight = rows.cells[ROW, source], rows.cells[LABEL, source], rows.weights[source]
        leaves = taken ^ heaviest
        _write_row(rows, rows.start + stayed, row, label, weight)
        _write_row(others, elsewhere + left, row, label, weight)
        plan.position[index] = (stayed + (left - stayed + _ELSEWHERE & -leaves)) | ODD_CLASS * (label & 1)
        class_weights[unsigned(first + taken), label] += weight
        stayed += 1 - leaves
        left += leaves


@inline
def _write_row(rows: Rows, place: int, row: int, label: int, weight: float) -> None:
    at = unsigned(place)
    rows.cells[ROW, at], rows.cells[LABEL, at], rows.weights[at] = row, label, weight


@kernel
def divide_lists(rows: Rows, others: Rows, plan: Plan, branches: int, heaviest: int, first: int, stop: int) -> None:
    """After `divide_rows`, divide the sorted lists from `first` to `stop`, keeping each in order."""
    marks = np.empty((2, branches), np.int64)
    for line in range(FIRST_LIST + first, FIRST_LIST + stop):
        entries = rows.cells[line][rows.start : rows.stop]
        if branches == 2 and not plan.places[KNOWN, 2]:
            _divide_in_two(entries, others.cells[line][plan.places[START, 1 - heaviest] :], plan.position)
        else:
            _divide_in_many(entries, others.cells[line], plan, branches, heaviest, marks)


@step
def _divide_in_two(entries: Cells, moved: Cells, positions: Cells) -> None:
    """As `_divide_rows_in_two`. An entry's flags pass on to the next entry that the other side keeps."""
    one, flags, position = unsigned(1), unsigned(APART | DISTINCT), unsigned(POSITION)
    stayed = left = staying_flags = leaving_flags = unsigned(0)
    for index in range(len(entries)):
        entry = unsigned(entries[index])
        target = unsigned(positions[entry & position])
        leaves = target >> unsigned(31)
        staying_flags |= entry & flags
        leaving_flags |= entry & flags
        entries[stayed] = target | staying_flags
        moved[left] = (target & unsigned(_ELSEWHERE - 1)) | leaving_flags
        stayed += one - leaves
        left += leaves
        staying_flags &= -leaves
        leaving_flags &= leaves - one


@step
def _divide_in_many(entries: Cells, moved: Cells, plan: Plan, branches: int, heaviest: int, marks: Counts) -> None:
    """`marks` holds each branch's write cursor, and the counts of both flags when it last took an entry."""
    for branch in range(branches):
        marks[0, branch], marks[1, branch] = 0 if branch == heaviest else plan.places[START, branch], 0
    flags_seen = 0
    for index in range(len(entries)):
        entry = wide(entries[index])
        flags_seen += (entry >> 30 & 1) + (entry >> 31 << 32)
        source = unsigned(entry & POSITION)
        taken, position = wide(plan.branch[source]), wide(plan.position[source])
        if taken != branches:
            _append(entries if taken == heaviest else moved, marks, taken, position, flags_seen)
            continue
        for sharing in range(branches):
            branch = plan.places[SHARING, sharing]
            if branch < 0:
                break
            shifted = plan.places[KNOWN, branch] + position
            _append(entries if branch == heaviest else moved, marks, branch, shifted, flags_seen)


@inline
def _append(entries: Cells, marks: Counts, branch: int, position: int, flags_seen: int) -> None:
    at = unsigned(branch)
    since = flags_seen - marks[1, at]
    entries[unsigned(marks[0, at])] = position | DISTINCT * (since != 0) | APART * (since >> 32 != 0)
    marks[0, at], marks[1, at] = marks[0, at] + 1, flags_seen


@allocating_step
def with_room(cells: Cells, weights: Floats, kept: int, needed: int) -> tuple[Cells, Floats]:
    """Arrays that hold at least `needed` rows, of which the first `kept` are these."""
    if needed <= len(weights):
        return cells, weights
    wider, longer = np.empty((len(cells), needed + needed // 2), np.uint32), np.empty(needed + needed // 2)
    for line in range(len(cells)):
        for index in range(kept):
            wider[line, index] = cells[line, index]
    for index in range(kept):
        longer[index] = weights[index]
    return wider, longer
