"""The paths of a tree as candidate rules, with each condition as a bitset of the rows that meet it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from entrule.arrays import Array, Counts, Floats, Indexes, Mask
from entrule.data.sample import Sample
from entrule.data.table import Table
from entrule.errors import EntruleError
from entrule.predictors.base import Schema
from entrule.predictors.conditions import Condition, Interval, OneOf, holds, merged
from entrule.predictors.premises import Premise
from entrule.predictors.tree import Tree
from entrule.threads import Workers

Words = np.ndarray[Any, np.dtype[np.uint64]]

MOST_BITSET_BYTES = 2 << 30


class Evidence(NamedTuple):
    meets: Words
    """[condition, word]"""
    in_class: Words
    """[class, word]"""
    rows: Words
    """Every row, and none of the spare bits of the last word."""
    weights: Floats
    """Empty if all are 1."""
    condition_bits: Floats
    """What it costs to write each condition down."""


class Paths(NamedTuple):
    """Rule i has the conditions `conditions[i, :lengths[i]]`."""

    conditions: Indexes
    lengths: Indexes
    labels: Indexes

    def take(self, rules: Array) -> "Paths":
        return Paths(self.conditions[rules], self.lengths[rules], self.labels[rules])


@dataclass(frozen=True)
class Candidates:
    conditions: list[Condition]
    evidence: Evidence
    paths: Paths

    def premises(self, paths: Paths) -> tuple[Premise, ...]:
        return tuple(
            merged(self.conditions[index] for index in own[:length])
            for own, length in zip(paths.conditions.tolist(), paths.lengths.tolist(), strict=True)
        )


def candidates(tree: Tree, sample: Sample, inner_nodes: bool, workers: Workers) -> Candidates:
    """A rule for each leaf of weight 1 or more, and if asked for each inner node but the root."""
    schema = Schema(sample.table.columns, sample.target, ())
    numbers: dict[Condition, int] = {}
    heavy = (tree.weights >= tree.weights[0] / sample.class_weights.sum() * (1 - 1e-9)).tolist()
    # A later test of the same column and side implies the earlier one, and takes its place.
    pending: list[tuple[int, dict[tuple[int, bool], int]]] = [(0, {})]
    nodes, found = [], []
    while pending:
        node, path = pending.pop()
        if node and (inner_nodes or tree.column[node] < 0):
            nodes.append(node)
            found.append(list(path.values()))
        if tree.column[node] >= 0:
            for child, condition in zip(tree.children_of(node), tree.conditions_at(node, schema), strict=True):
                if heavy[child]:
                    side = condition.column, isinstance(condition, Interval) and condition.above is None
                    pending.append((child, path | {side: numbers.setdefault(condition, len(numbers))}))
    lengths = np.array([len(path) for path in found], np.int32)
    padded = np.zeros((len(found), lengths.max(initial=1)), np.int32)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = [index for path in found for index in path]
    paths = Paths(padded, lengths, tree.values[nodes].argmax(axis=1).astype(np.int32))
    return Candidates(list(numbers), _evidence(list(numbers), sample, workers), paths)


def _evidence(conditions: list[Condition], sample: Sample, workers: Workers) -> Evidence:
    table, words = sample.table, -(-sample.rows // 64)
    if 8 * words * len(conditions) > MOST_BITSET_BYTES:
        raise EntruleError(
            f"Rules from a tree with {len(conditions):,} different conditions on {sample.rows:,} rows would take more "
            f"than {MOST_BITSET_BYTES >> 30} GB. Raise min_cases, or use a sample of the rows."
        )
    meets, in_class = np.zeros((len(conditions), words), np.uint64), np.zeros((sample.classes, words), np.uint64)
    for label in range(sample.classes):
        pack(sample.labels == label, in_class[label])
    by_column: list[list[int]] = [[] for _ in table.columns]
    for index, condition in enumerate(conditions):
        by_column[condition.column].append(index)

    def prepare(column: int) -> float:
        values = table.values[column].astype(np.intp) if table.columns[column].is_category else table.numbers(column)
        quick = Table(table.columns, (values,) * len(table.columns), table.rows)
        for index in by_column[column]:
            if not workers.stopped[0]:
                pack(holds(conditions[index], quick), meets[index])
        return _value_bits(values, table.columns[column].is_category, sample.weights)

    value_bits = np.array(workers.map_columns(prepare, range(len(table.columns)), sample.rows))
    column_bits = _entropy(value_bits)
    bits = [column_bits + value_bits[each.column] * _named_values(each, table) for each in conditions]
    weights = np.empty(0) if sample.weights is None else sample.weights.copy()
    return Evidence(meets, in_class, np.bitwise_or.reduce(in_class), weights, np.array(bits))


def _named_values(condition: Condition, table: Table) -> int:
    """A set of categories is written as its members, or as the others if they are fewer."""
    if not isinstance(condition, OneOf):
        return 1
    return max(1, min(len(condition.codes), len(table.columns[condition.column].categories) - len(condition.codes)))


def _value_bits(values: Array, by_category: bool, weights: Floats | None) -> float:
    if by_category:
        return _entropy(np.bincount(values + 1, weights)[1:])
    ordered = np.sort(values)
    return 1 + math.log2(1 + np.count_nonzero(ordered[1:] > ordered[:-1])) / 2


def _entropy(amounts: Counts | Floats) -> float:
    shares = amounts[amounts > 0] / amounts.sum()
    return float(-(shares @ np.log2(shares)))


def pack(mask: Mask, words: Words) -> None:
    packed = np.packbits(mask, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
