"""Making the tree of today's rows out of the tree of yesterday's.

The old tree keeps its rows in one list, in which every node owns a range of positions; new rows follow them. A node
of the new tree is described by an old node, its base, and the ascending positions by which the two differ: those
inside the base's range have left, and those outside have joined.

With no difference, the base is copied. Otherwise the base's tally is corrected, and the test is chosen again. If it
stands, only the difference is routed. If not, all the node's rows are, and each child takes the old node that is
nearest to it as its base. That does the work of Utgoff's transposition: what lay below a displaced test is reused.
"""

from typing import NamedTuple

import numpy as np

from entrule.arrays import Counts, Floats, Indexes
from entrule.compiled import inline, step, step_kernel, unsigned, wide
from entrule.growing.incremental.choice import NODE, Search, choose_test
from entrule.growing.incremental.tallies import Changes, Coded, level_of, note_row, write_tally
from entrule.growing.settings import HEAVIEST, LEAF, ONE_AGAINST_REST, RESTS, Settings, Test, Tests

# The columns of `Version.spans`. A node's own rows, which go to no child, are those from START to OWN_STOP.
START, OWN_STOP, STOP, TALLY, TALLY_STOP = range(5)
# `used` and `needed` hold lengths. ROWS is how much of the new list of rows is written.
NODES, KEYS, ENTRIES, TASKS, POSITIONS, ROWS = range(6)
NO_BASE = -1
_WORK_PER_CALL = 20_000_000


class Version(NamedTuple):
    """A `Draft` whose keys and next values are levels, and whose category tests list only what takes a branch alone."""

    tests: Tests
    class_weights: Floats
    keys: Indexes
    spans: Counts
    rows: Indexes


class Agenda(NamedTuple):
    tasks: Counts
    """A stack of (new node, base, start and stop in `positions`)."""
    positions: Indexes
    spare: Indexes
    """Three lines, each with room for every position."""
    branch_at: Indexes
    """For each rank, -1 between uses."""
    branch_stops: Counts
    used: Counts
    needed: Counts


@step_kernel
def revise(
    settings: Settings,
    coded: Coded,
    old: Version,
    new: Version,
    entries: Counts,
    changes: Changes,
    search: Search,
    agenda: Agenda,
) -> None:
    """Do tasks for a while, or until the arrays are shorter than is `needed`."""
    used, needed, width, work = agenda.used, agenda.needed, len(coded.categories), 0
    most_branches, classes = len(agenda.branch_stops), new.class_weights.shape[1]
    while used[TASKS] and work < _WORK_PER_CALL:
        top = used[TASKS] - 1
        node, base, start, stop = agenda.tasks[top, 0], agenda.tasks[top, 1], agenda.tasks[top, 2], agenda.tasks[top, 3]
        needed[NODES], needed[KEYS] = used[NODES] + most_branches, used[KEYS] + most_branches
        needed[TASKS], needed[POSITIONS] = used[TASKS] + most_branches, start + len(old.rows)
        if needed[NODES] > len(new.tests) or needed[KEYS] > len(new.keys):
            return
        if needed[TASKS] > len(agenda.tasks) or needed[POSITIONS] > len(agenda.positions):
            return
        if base != NO_BASE and start == stop:
            used[TASKS] = top
            _copy_node(old, base, new, node, start, agenda)
            work += 10
            continue
        needed[ENTRIES] = used[ENTRIES] + width + 1 + min(len(changes.listed), len(old.rows) * width)
        if needed[ENTRIES] > len(entries):
            return
        used[TASKS] = top
        difference = agenda.positions[start:stop]
        size = _weigh(coded, old, base, difference, search.sums)
        new.spans[node, START], new.spans[node, STOP] = used[ROWS], used[ROWS] + size
        present = 0
        for label in range(classes):
            new.class_weights[node, label] = search.sums[NODE, label]
            present += search.sums[NODE, label] > 0
        new.spans[node, TALLY] = new.spans[node, TALLY_STOP] = -1
        column = wide(LEAF)
        if present > 1:
            if base == NO_BASE or old.spans[base, TALLY] < 0 or 2 * len(difference) > size:
                _toggle(difference, _range(old, base, wide(STOP)), agenda.spare[0])
                rows, room = agenda.spare[0][:size], agenda.spare[1]
                base = _nearest(old, rows)
                difference = room[: _toggle(rows, _range(old, base, wide(STOP)), room)]
            tally = used[ENTRIES]
            used[ENTRIES] = _tally(coded, old, base, difference, classes, changes, entries, tally)
            new.spans[node, TALLY], new.spans[node, TALLY_STOP] = tally, used[ENTRIES]
            column = choose_test(settings, coded, entries, tally, search)
            work += used[ENTRIES] - tally + len(difference) * width + len(changes.marked)
        if column == LEAF:
            new.tests[node].column = LEAF
            _write_rows(old, difference, _range(old, base, wide(STOP)), new, node, agenda)
        else:
            _install(search.offers[column], entries, new, node, used)
            _divide(settings, coded, old, base, difference, new, node, start, agenda)


@inline
def _copy_node(old: Version, base: int, new: Version, node: int, top: int, agenda: Agenda) -> None:
    used, shift = agenda.used, agenda.used[ROWS] - old.spans[base, START]
    new.tests[node] = old.tests[base]
    for label in range(new.class_weights.shape[1]):
        new.class_weights[node, label] = old.class_weights[base, label]
    for place in range(TALLY_STOP + 1):
        new.spans[node, place] = old.spans[base, place] + (shift if place <= STOP else 0)
    for position in range(old.spans[base, START], old.spans[base, OWN_STOP]):
        new.rows[unsigned(position + shift)] = old.rows[unsigned(position)]
    used[ROWS] = new.spans[node, OWN_STOP]
    before, test = old.tests[base], new.tests[node]
    if test.column != LEAF:
        for key in range(test.key_count):
            new.keys[used[KEYS] + key] = old.keys[before.key_start + key]
        _reserve(test, used)
        for branch in range(test.branches - 1, -1, -1):
            _push(agenda, test.first_child + branch, before.first_child + branch, top, top)


@inline
def _reserve(test: Test, used: Counts) -> None:
    test.key_start, test.first_child = used[KEYS], used[NODES]
    used[KEYS] += test.key_count
    used[NODES] += test.branches


@inline
def _push(agenda: Agenda, node: int, base: int, start: int, stop: int) -> None:
    top = agenda.used[TASKS]
    agenda.tasks[top, 0], agenda.tasks[top, 1], agenda.tasks[top, 2], agenda.tasks[top, 3] = node, base, start, stop
    agenda.used[TASKS] += 1


@inline
def _range(old: Version, base: int, end: int) -> tuple[int, int]:
    return (0, 0) if base == NO_BASE else (wide(old.spans[base, START]), wide(old.spans[base, end]))


@inline
def _weigh(coded: Coded, old: Version, base: int, difference: Indexes, sums: Counts) -> int:
    """Write a node's class weights in NODE. Returns its number of rows."""
    low, high = _range(old, base, wide(STOP))
    size = high - low
    for label in range(sums.shape[1]):
        sums[NODE, label] = 0 if base == NO_BASE else int(old.class_weights[base, label])
    for index in range(len(difference)):
        row, sign = unsigned(old.rows[unsigned(difference[index])]), -1 if low <= difference[index] < high else 1
        sums[NODE, unsigned(coded.labels[row])] += sign * coded.weights[row]
        size += sign
    return size


@inline
def _tally(
    coded: Coded, old: Version, base: int, difference: Indexes, classes: int, changes: Changes, entries: Counts, at: int
) -> int:
    low, high = _range(old, base, wide(STOP))
    for index in range(len(difference)):
        position = difference[index]
        note_row(coded, wide(old.rows[position]), -1 if low <= position < high else 1, classes, changes)
    tally = -1 if base == NO_BASE else old.spans[base, TALLY]
    return write_tally(coded, classes, changes, len(difference), entries, tally, at)


@step
def _toggle(positions: Indexes, span: tuple[int, int], room: Indexes) -> int:
    """Write the positions that are listed or in the span, but not both: rows from a difference, or the reverse."""
    low, high = span
    count = 0
    for index in range(len(positions) + 1):
        position = wide(positions[index]) if index < len(positions) else high
        for unlisted in range(low, min(position, high)):
            room[unsigned(count)] = unlisted
            count += 1
        if index < len(positions) and not low <= position < high:
            room[unsigned(count)] = position
            count += 1
        low = max(low, min(position + 1, high))
    return count


@inline
def _count_below(positions: Indexes, bound: int) -> int:
    start, stop = 0, len(positions)
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if positions[middle] < bound else (start, middle)
    return start


@inline
def _nearest(old: Version, rows: Indexes) -> int:
    """The old node with a tally that differs least from these rows. One that shares most of them holds the median."""
    best, least, median = wide(NO_BASE), len(rows), rows[len(rows) >> 1]
    node = 0 if len(old.tests) and median < old.spans[0, STOP] else -1
    while node >= 0:
        low, high = old.spans[node, START], old.spans[node, STOP]
        if high - low < 2 * len(rows) and old.spans[node, TALLY] >= 0:
            differing = len(rows) + high - low - 2 * (_count_below(rows, high) - _count_below(rows, low))
            if differing < least:
                best, least = node, differing
        if median < old.spans[node, OWN_STOP] or high - low < len(rows) - least:
            break
        node = wide(old.tests[node].first_child)
        while old.spans[node, STOP] <= median:
            node += 1
    return best


@inline
def _write_rows(
    old: Version, difference: Indexes, span: tuple[int, int], new: Version, node: int, agenda: Agenda
) -> None:
    used, positions = agenda.used, agenda.spare[0]
    for index in range(_toggle(difference, span, positions)):
        new.rows[used[ROWS]] = old.rows[positions[index]]
        used[ROWS] += 1
    new.spans[node, OWN_STOP] = used[ROWS]


@inline
def _install(offer: Test, entries: Counts, new: Version, node: int, used: Counts) -> None:
    at = new.spans[node, TALLY] + offer.key_start
    new.tests[node] = offer
    test = new.tests[node]
    _reserve(test, used)
    test.next_value = level_of(entries[at + 1]) if at + 1 < used[ENTRIES] else 0
    for key in range(test.key_count):
        while key and wide(level_of(entries[at])) == new.keys[test.key_start + key - 1]:
            at += 1
        new.keys[test.key_start + key] = level_of(entries[at])


@inline
def _stands(settings: Settings, coded: Coded, old: Version, before: Test, new: Version, test: Test) -> bool:
    """Whether the test divides the rows that it shares with the old one in the same way."""
    if before.column != test.column:
        return False
    if coded.categories[test.column] and settings.category_split != ONE_AGAINST_REST:
        return True
    if before.key_count != test.key_count or before.missing != test.missing:
        return False
    if not test.key_count:
        return True
    was, now = old.keys[before.key_start], new.keys[test.key_start]
    if coded.categories[test.column]:
        return bool(was == now)
    following = min(coded.rank[int(before.next_value)], coded.rank[int(test.next_value)])
    return bool(max(coded.rank[was], coded.rank[now]) < following)


@inline
def _divide(
    settings: Settings,
    coded: Coded,
    old: Version,
    base: int,
    difference: Indexes,
    new: Version,
    node: int,
    top: int,
    agenda: Agenda,
) -> None:
    """Write the rows that rest at the node, and push a task for each child, with its positions from `top` on."""
    test, stops, branch_at = new.tests[node], agenda.branch_stops, agenda.branch_at
    column, branches = wide(test.column), wide(test.branches)
    stands = base != NO_BASE and _stands(settings, coded, old, old.tests[base], new, test)
    # A copy in either case, since the children's positions will overwrite the node's.
    routed = agenda.spare[0]
    routed = routed[: _toggle(difference, _range(old, NO_BASE if stands else base, wide(STOP)), routed)]
    many_ways = coded.categories[column] > 0 and settings.category_split != ONE_AGAINST_REST
    missing_rank = coded.column_stop[column] - 1
    cut = wide(coded.rank[new.keys[test.key_start]]) if test.key_count else missing_rank
    if stands and test.key_count and not many_ways:
        cut = max(cut, coded.rank[old.keys[old.tests[base].key_start]])
    for key in range(test.key_count if many_ways else 0):
        branch_at[coded.rank[new.keys[test.key_start + key]]] = key

    # After the branches come the rows that rest here, and then those that left with the whole of their branch.
    taken, resting, gone = agenda.spare[2], branches, branches + 1
    missing = resting if test.missing == RESTS else gone if test.missing == HEAVIEST else wide(test.missing)
    for branch in range(gone + 1):
        stops[branch] = 0
    for index in range(len(routed)):
        rank = coded.rank[unsigned(coded.cells[unsigned(old.rows[unsigned(routed[index])]), column])]
        if rank == missing_rank:
            branch = missing
        elif many_ways:
            branch = gone if branch_at[rank] < 0 else wide(branch_at[rank])
        else:
            branch = wide(rank != cut if coded.categories[column] else rank > cut)
        taken[index] = branch
        stops[unsigned(branch)] += 1
    for branch in range(gone, -1, -1):  # the first branch goes on top of the stack
        stops[branch], top = top, top + stops[branch]
    for index in range(len(routed)):
        agenda.positions[stops[unsigned(taken[index])]] = routed[index]
        stops[unsigned(taken[index])] += 1

    own = agenda.positions[stops[gone] : stops[resting]]
    _write_rows(old, own, _range(old, base if stands else NO_BASE, wide(OWN_STOP)), new, node, agenda)
    first_task = agenda.used[TASKS]
    for branch in range(branches - 1, -1, -1):
        child = old.tests[base].first_child + branch if stands and not many_ways else NO_BASE
        _push(agenda, test.first_child + branch, child, stops[branch + 1], stops[branch])
    if stands and many_ways:
        before = old.tests[base]
        for key in range(before.branches):
            branch = branch_at[coded.rank[old.keys[before.key_start + key]]] if key < before.key_count else missing
            if 0 <= branch < branches:
                agenda.tasks[first_task + branches - 1 - branch, 1] = before.first_child + key
    for key in range(test.key_count if many_ways else 0):
        branch_at[coded.rank[new.keys[test.key_start + key]]] = np.int32(-1)
