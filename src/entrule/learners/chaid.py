"""Kass's CHAID."""

import math
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from entrule.arrays import Counts, Indexes
from entrule.data.sample import Sample
from entrule.errors import listed
from entrule.growing.chaid_merging import FLOATING, NOMINAL, ORDINAL, log_bonferroni, log_p_value, merged_groups
from entrule.growing.draft import Draft
from entrule.growing.grower import Grower, OpenNode
from entrule.growing.ranks import Tabulator, ranked
from entrule.growing.settings import HEAVIEST, UNLIMITED, WEIGHT_TOLERANCE, Settings
from entrule.growing.steering import made_test, row_numbers, summed_by
from entrule.learners.base import Classifier, Learnt
from entrule.learners.id3 import column_index
from entrule.measures.entropies import make_criterion
from entrule.threads import Workers

# Merging takes time in the square of a column's values, or with resplitting in their cube.
_MOST_VALUES, _MOST_VALUES_TO_RESPLIT = 2000, 255


class CHAIDClassifier(Classifier):
    """Chi-square automatic interaction detection: merge the values that do not differ, split on the most significant.

    A numeric column is cut into bins, of which only neighbours merge. Missing values are a category that may join any
    group. One that a node never met, like an unseen category, takes its heaviest branch. Weights count as frequencies.

    Parameters
    ----------
    alpha_merge : two groups merge if their p-value is above this.
    alpha_split : a node splits if its best p-value, after Bonferroni's correction, is at most this.
    min_split : the rows that a node needs to be split.
    min_leaf : a group with fewer rows joins the most similar one.
    max_depth : the most tests on a path.
    bins : of about equal weight, for each numeric column.
    ordinal : names or positions of category columns whose order counts: the declared one, or else the sorted one.
    resplit : after a merge, divide a group of three or more values again if its best cut is significant.
    categorical : names or positions of columns whose numbers are codes.
    n_jobs : threads; by default, one per core.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Classifier._parameter_constraints,
        "alpha_merge": [Interval(Real, 0, 1, closed="right")],
        "alpha_split": [Interval(Real, 0, 1, closed="right")],
        "min_split": [Interval(Real, 0, None, closed="left")],
        "min_leaf": [Interval(Real, 0, None, closed="left")],
        "max_depth": [None, Interval(Integral, 0, UNLIMITED, closed="both")],
        "bins": [Interval(Integral, 2, 250, closed="both")],
        "ordinal": [None, str, "array-like"],
        "resplit": ["boolean"],
    }

    def __init__(
        self,
        alpha_merge: float = 0.05,
        alpha_split: float = 0.05,
        *,
        min_split: float = 20,
        min_leaf: float = 7,
        max_depth: int | None = None,
        bins: int = 10,
        ordinal: Any = None,
        resplit: bool = False,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha_merge = alpha_merge
        self.alpha_split = alpha_split
        self.min_split = min_split
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.bins = bins
        self.ordinal = ordinal
        self.resplit = resplit
        self.categorical = categorical
        self.n_jobs = n_jobs

    def _learn(self, sample: Sample) -> Learnt:
        with Workers(self.n_jobs) as workers:
            grower = _ChaidGrower(sample, self, workers)
            draft = grower.grow().compacted()
        crowded = f"CHAID did not try {listed(grower.crowded)} at nodes with more than {grower.most_values:,} values."
        return Learnt(draft.to_tree(sample, draft.frequencies()), notes=(crowded,) * bool(grower.crowded))


class _ChaidGrower(Grower):
    steers_every_node = True

    def __init__(self, sample: Sample, options: CHAIDClassifier, workers: Workers) -> None:
        table, self.options = sample.table, options
        columns = workers.map_columns(partial(ranked, sample, bins=options.bins), range(len(table.columns)), table.rows)
        self.tabulator = Tabulator(sample, columns)
        named = (
            [options.ordinal]
            if isinstance(options.ordinal, str)
            else []
            if options.ordinal is None
            else options.ordinal
        )
        ordinal = {column_index(key, table) for key in named}
        self.ordered = [not column.is_category or index in ordinal for index, column in enumerate(table.columns)]
        self.most_values = _MOST_VALUES_TO_RESPLIT if options.resplit else _MOST_VALUES
        self.crowded: dict[str, None] = {}
        # With each number at the top of its bin the grower sorts nothing, and routes rows as the numbers would.
        values = tuple(
            values if role.is_category else np.append(column.levels, np.nan)[column.ranks]
            for role, values, column in zip(table.columns, table.values, columns, strict=True)
        )
        depth = UNLIMITED if options.max_depth is None else options.max_depth
        settings = Settings(least_split=max(options.min_split, 2 * options.min_leaf), max_depth=depth)
        criterion = make_criterion("shannon", sample.class_weights)
        super().__init__(replace(sample, table=replace(table, values=values)), criterion, settings, workers)

    def choose(self, node: OpenNode) -> Draft | None:
        options, rows = self.options, row_numbers(node)
        best, least_log_p = None, math.log(options.alpha_split) + 2e-9
        for index, column in enumerate(self.tabulator.columns):
            ranks, table = self.tabulator.table(index, rows)
            if len(ranks) > self.most_values:
                self.crowded[self.sample.table.columns[index].name] = None
            if not 2 <= len(ranks) <= self.most_values:
                continue
            scale = NOMINAL if not self.ordered[index] else FLOATING if ranks[-1] == column.missing else ORDINAL
            groups = merged_groups(
                table, scale, options.alpha_merge, options.min_leaf - WEIGHT_TOLERANCE, bool(options.resplit)
            )
            merged = summed_by(groups, table)
            if len(merged) > 1 and (log_p := log_p_value(merged)) < least_log_p:
                log_p += log_bonferroni(scale, len(ranks), len(merged))
                if log_p < least_log_p - 1e-9:
                    best, least_log_p = (index, ranks, groups, merged), log_p
        if best is None:
            return None
        index, ranks, groups, merged = best
        return made_test(node, index, *self._routes(index, ranks, groups), merged)

    def _routes(self, index: int, ranks: Indexes, groups: Counts) -> tuple[Any, Counts, int]:
        """The keys, their branches, and the branch of missing values."""
        column, missing = self.tabulator.columns[index], HEAVIEST
        if ranks[-1] == column.missing:
            ranks, groups, missing = ranks[:-1], groups[:-1], int(groups[-1])
        if not self.columns.categories[index]:
            last = np.flatnonzero(np.diff(groups))
            return column.levels[ranks[last]], groups[last], missing
        if self.ordered[index]:  # a category that the node lacks goes with the next one that it has
            return column.levels, groups[ranks.searchsorted(column.levels).clip(max=len(ranks) - 1)], missing
        return ranks, groups, missing
