"""The sums over rows that the search asks for, and their source for a table in memory.

Every term is a multiple of `GRAIN`, so sums are exact: the order of rows, threads and chunks cannot change them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from entrule.arrays import Array, Counts, Floats, Indexes, Mask
from entrule.compiled import kernel, step
from entrule.data.sample import Sample
from entrule.growing.rules.bins import CODES, Bins, Conjunction, bin_column
from entrule.growing.rules.sharpening import LogProbabilities, movable_edges, move_edge, preferences
from entrule.predictors.premises import Premise, class_totals, patterns
from entrule.threads import Workers

GRAIN = 2.0**-20
_BLOCK = 2048
_VALUES_PER_TASK = 1 << 21

Tests = tuple[Counts, Counts, Array]


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows, grouped by which rules they meet."""

    met: Mask
    """[cell, rule]"""
    totals: Floats
    """[cell, class]: the weight of the rows."""
    places: Any
    """What the counter needs to find each row's cell."""


class Counter(Protocol):
    bins: Sequence[Bins]
    starts: Counts
    """Where each column's bins begin in a histogram, and its length."""

    def grouped(self, premises: Sequence[Premise]) -> Cells:
        """The cells of these rules."""

    def histograms(self, cells: Cells, slopes: Floats, conjunctions: Sequence[Conjunction]) -> Floats:
        """[conjunction, bin, 2]: over its rows in each bin, the weighted sum of the pair `slopes[cell, class]`."""

    def overlaps(self, cells: Cells, conjunctions: Sequence[Conjunction]) -> Floats:
        """[conjunction, cell, class]: the weight of its rows."""

    def regrouped(self, cells: Cells, conjunction: Conjunction, moves: Counts) -> Any:
        """The `places` after each row goes to the cell `moves[its cell, whether it meets the conjunction]`."""

    def sharpen(self, cells: Cells, rules: Mapping[int, Conjunction], logs: LogProbabilities, least: float) -> bool:
        """Move the rules' thresholds within their bins, where that gains at least `least`. Says whether any moved."""


def grained(values: Floats) -> Floats:
    return np.rint(values / GRAIN) * GRAIN


def grouped(premises: Sequence[Premise], sample: Sample, weights: Floats) -> Cells:
    met, cells = patterns(premises, sample.table)
    totals = class_totals(cells, len(met), sample.labels, sample.classes, weights)
    return Cells(met, totals, (cells * sample.classes + sample.labels).astype(np.int32))


def importance_of_classes(totals: Floats) -> Floats:
    """Half of the bins follow the rarer classes, whose rows often crowd into one tail."""
    return np.asarray(np.rint(1 + totals.mean() / totals.clip(GRAIN)))


class BinCounter:
    """Sums over rows that are in bins. A row's place is its cell times the number of classes, plus its class."""

    def __init__(
        self, by_column: Array, by_row: Array, weights: Floats, starts: Counts, classes: int, workers: Workers
    ) -> None:
        self._by_column, self._by_row, self._weights = by_column, by_row, weights
        self.starts, self._classes, self._workers = starts, classes, workers

    def histograms(self, cells: Cells, slopes: Floats, conjunctions: Sequence[Conjunction]) -> Floats:
        tests, pairs = _packed(conjunctions), slopes.reshape(-1, 2)

        def count(start: int, stop: int) -> Floats:
            sums = np.zeros((len(conjunctions), self.starts[-1], 2))
            rows = (self._by_column, self._by_row, self._weights, cells.places, start, stop)
            _add_slopes(*rows, tests, pairs, self.starts, sums)
            return sums

        return self._summed(count, self._by_row.shape[1] * len(conjunctions))

    def overlaps(self, cells: Cells, conjunctions: Sequence[Conjunction]) -> Floats:
        tests = _packed(conjunctions)

        def count(start: int, stop: int) -> Floats:
            sums = np.zeros((len(conjunctions), cells.totals.size))
            _add_weights(self._by_column, self._weights, cells.places, start, stop, tests, sums)
            return sums

        return self._summed(count, 4 * len(conjunctions)).reshape(len(conjunctions), *cells.totals.shape)

    def regrouped(self, cells: Cells, conjunction: Conjunction, moves: Counts) -> Indexes:
        targets = (moves.T[:, :, None] * self._classes + np.arange(self._classes)).reshape(2, -1).astype(np.int32)
        places = np.empty(len(self._weights), np.int32)
        _move(self._by_column, cells.places, _packed([conjunction]), np.ascontiguousarray(targets), places)
        return places

    def _summed(self, count: Callable[[int, int], Floats], values_per_row: int) -> Floats:
        rows = len(self._weights)
        if rows * values_per_row < _VALUES_PER_TASK:
            return count(0, rows)
        tasks = max(self._workers.count, rows * values_per_row // (64 * _VALUES_PER_TASK))
        parts = self._workers.map(lambda task: count(rows * task // tasks, rows * (task + 1) // tasks), range(tasks))
        return sum(parts[1:], parts[0])


class RowCounter(BinCounter):
    def __init__(self, sample: Sample, weights: Floats, columns: Sequence[int], workers: Workers) -> None:
        totals = np.bincount(sample.labels, weights, sample.classes)
        importance = weights * importance_of_classes(totals).take(sample.labels)
        by_column = np.empty((len(columns), sample.rows), dtype=np.uint8)

        def fill(slot: int) -> Bins:
            bins, by_column[slot] = bin_column(sample, columns[slot], importance)
            return bins

        slots, self._sample = range(len(columns)), sample
        self.bins: Sequence[Bins] = workers.map_columns(fill, slots, sample.rows)
        starts = histogram_starts(self.bins)
        super().__init__(by_column, np.ascontiguousarray(by_column.T), weights, starts, sample.classes, workers)

    def grouped(self, premises: Sequence[Premise]) -> Cells:
        return grouped(premises, self._sample, self._weights)

    def sharpen(self, cells: Cells, rules: Mapping[int, Conjunction], logs: LogProbabilities, least: float) -> bool:
        moved = False
        for edge in movable_edges(rules, self.bins):
            (slot, start, _), bins = edge, self.bins[edge.slot]
            rows = np.flatnonzero(self._by_column[slot] - np.uint8(start - 1) < 2)
            values = self._sample.table.values[bins.index][rows].astype(np.float64)
            codes, places = self._by_row.take(rows, axis=0), np.divmod(cells.places[rows], self._classes)
            swayed, wishes = preferences(edge, rules, cells.met, logs, codes, *places)
            weighted = grained(grained(wishes) * self._weights[rows[swayed]])
            if (above := move_edge(bins, start, values, values[swayed], weighted, least)) is not None:
                self._by_column[slot, rows] = self._by_row[rows, slot] = start - 1 + above
                moved = True
        return moved


def histogram_starts(columns: Sequence[Bins]) -> Counts:
    return np.cumsum([0, *(bins.count + 2 for bins in columns)])


def _packed(conjunctions: Sequence[Conjunction]) -> Tests:
    """Where each conjunction's tests begin, each test's column, and the bins that it passes."""
    tests = [test for conjunction in conjunctions for test in conjunction]
    firsts = np.array([0, *accumulate(map(len, conjunctions))])
    passes = np.frombuffer(b"".join([test.passes for test in tests]), np.uint8).reshape(-1, CODES)
    return firsts, np.array([test.slot for test in tests], np.int64), passes


@intrinsic  # type: ignore[untyped-decorator]
def _add_pair(_context: Any, address: Any, first: Any, second: Any) -> Any:
    """One vector addition to two adjacent floats, which Numba would do as two."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), 2)
        pair = ir.Constant(vector, ir.Undefined)
        for lane in range(2):
            pair = builder.insert_element(pair, arguments[1 + lane], ir.IntType(32)(lane))
        pointer = builder.inttoptr(arguments[0], vector.as_pointer())
        builder.store(builder.fadd(builder.load(pointer, align=8), pair), pointer, align=8)

    return types.void(types.int64, types.float64, types.float64), generate


@step
def _select(by_column: Array, start: int, stop: int, tests: Tests, conjunction: int, chosen: Array) -> int:
    """Fill `chosen` with the rows of a block that meet the conjunction, and return their number."""
    firsts, slots, passes = tests
    count = np.uint64(min(_BLOCK, stop - start))
    for index in range(count):
        chosen[index] = start + np.int64(index)
    for test in range(firsts[conjunction], firsts[conjunction + 1]):
        codes, passing = by_column[slots[test]], passes[test]
        kept = np.uint64(0)
        for index in range(count):
            row = chosen[index]
            chosen[kept] = row
            kept += np.uint64(passing[codes[row]])
        count = kept
    return int(np.int64(count))


@kernel
def _add_slopes(
    by_column: Array,
    by_row: Array,
    weights: Floats,
    places: Indexes,
    start: int,
    stop: int,
    tests: Tests,
    slopes: Floats,
    starts: Counts,
    sums: Floats,
) -> None:
    chosen = np.empty(_BLOCK, np.uint32)
    for block in range(start, stop, _BLOCK):
        for conjunction in range(len(sums)):
            address = np.int64(sums.ctypes.data) + conjunction * sums.strides[0]
            for index in range(_select(by_column, block, stop, tests, conjunction, chosen)):
                row = chosen[index]
                place, scale = np.uint32(places[row]), weights[row] / GRAIN
                first, second = np.rint(slopes[place, 0] * scale) * GRAIN, np.rint(slopes[place, 1] * scale) * GRAIN
                for slot in range(by_row.shape[1]):
                    _add_pair(address + 16 * (starts[slot] + by_row[row, slot]), first, second)


@kernel
def _add_weights(
    by_column: Array, weights: Floats, places: Indexes, start: int, stop: int, tests: Tests, sums: Floats
) -> None:
    chosen = np.empty(_BLOCK, np.uint32)
    for block in range(start, stop, _BLOCK):
        for conjunction in range(len(sums)):
            for index in range(_select(by_column, block, stop, tests, conjunction, chosen)):
                sums[conjunction, np.uint32(places[chosen[index]])] += weights[chosen[index]]


@kernel
def _move(by_column: Array, places: Indexes, tests: Tests, targets: Indexes, moved: Indexes) -> None:
    chosen = np.empty(_BLOCK, np.uint32)
    for row in range(len(places)):
        moved[row] = targets[0, np.uint32(places[row])]
    for block in range(0, len(places), _BLOCK):
        for index in range(_select(by_column, block, len(places), tests, tests[0][0], chosen)):
            moved[chosen[index]] = targets[1, np.uint32(places[chosen[index]])]
