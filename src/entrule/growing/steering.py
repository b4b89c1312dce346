"""What the growers that choose their tests in Python share."""

import numpy as np
from scipy.special import xlogy

from entrule.arrays import Array, Counts, Floats
from entrule.compiled import kernel
from entrule.growing.draft import Draft
from entrule.growing.grower import OpenNode
from entrule.growing.layout import ROW

TOLERANCE = 1e-11


def row_numbers(node: OpenNode) -> Counts:
    return node.rows.cells[ROW, node.rows.start : node.rows.stop].astype(np.int64)


def made_test(node: OpenNode, column: int, keys: Array, key_branch: Array, missing: int, table: Floats) -> Draft:
    """A test for `Grower.choose` to return. `table` has a line of class weights for each branch."""
    draft = Draft.leaf(node.class_weights)
    test = draft.tests[0]
    test["column"], test["branches"], test["missing"], test["key_count"] = column, len(table), missing, len(keys)
    test["gain"] = information_gain(table)
    draft.keys, draft.key_branch = keys.astype(np.float64), key_branch.astype(np.int32)
    return draft


def bits(table: Floats) -> Floats:
    """Shannon's entropy of each line, times its weight."""
    sizes = table.sum(axis=-1)
    found: Floats = (xlogy(sizes, sizes) - xlogy(table, table).sum(axis=-1)) / np.log(2)
    return found


def information_gain(table: Floats) -> float:
    return float((bits(table.sum(axis=0)) - bits(table).sum()) / table.sum())


@kernel
def summed_by(groups: Array, table: Floats) -> Floats:
    """The lines of the table added up by group, the groups being numbered from 0."""
    sums = np.zeros((groups.max() + 1, table.shape[1]))
    for line in range(len(groups)):
        for label in range(table.shape[1]):
            sums[groups[line], label] += table[line, label]
    return sums


def first_best(scores: Floats) -> int:
    """The first of the highest scores, within the tolerance."""
    return int((scores >= scores.max() - TOLERANCE).argmax())
