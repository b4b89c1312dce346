"""The yardsticks for a model: the best single condition, and the same answer for every row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from entrule.arrays import Array, Floats
from entrule.data.columns import Column
from entrule.data.sample import Sample
from entrule.data.table import Table
from entrule.data.text import label_text
from entrule.evaluation.cases import Predictions
from entrule.growing.thresholds import short_threshold
from entrule.predictors.conditions import Condition, Interval, IsMissing, OneOf, describe, holds
from entrule.predictors.decision import Decision
from entrule.workflow.splitting import Fold
from entrule.workflow.thresholds import Goal

_MOST_CATEGORIES = 6
_MOST_CELLS = 1 << 18

_ConditionAt = Callable[[int], Condition]


@dataclass(frozen=True, eq=False)
class Stump:
    """One answer where a condition holds, and another elsewhere."""

    condition: Condition | None
    merit: float
    values: Floats
    """The estimates where it does not hold, and where it does."""
    labels: Array

    def text(self, sample: Sample, positive: int | None) -> str | None:
        if self.condition is None or (sample.classes and self.labels[0] == self.labels[1]):
            return None
        text = describe(self.condition, sample.table.columns)
        if not sample.classes or (self.labels[1] == positive != self.labels[0]):
            return text
        otherwise, then = (label_text(sample.target.categories[label]) for label in self.labels)
        return f"{then} if {text}, and otherwise {otherwise}"

    def predict(self, table: Table) -> Predictions:
        side = np.zeros(table.rows, np.int8) if self.condition is None else holds(self.condition, table).view(np.int8)
        return Predictions(self.values[side], self.labels[side])


def guess(sample: Sample, decision: Decision) -> Stump:
    if not sample.classes:
        return Stump(None, 0.0, np.array([[np.average(sample.labels, weights=sample.weights)]]), np.zeros(1, np.int64))
    values = sample.class_weights[None] / sample.class_weights.sum()
    return Stump(None, 0.0, values, Decision(costs=decision.costs).choose(values))


class ConditionSearch:
    """Finds each column's best condition on any part of a sample. The columns are sorted only once.

    Best means by the positive class's F1 if `by_f1`, and otherwise by errors, costs or squares.
    """

    def __init__(self, sample: Sample, goal: Goal, by_f1: bool) -> None:
        self._sample, self._goal = sample, goal
        self._flags = by_f1
        self._bins = [self._binned(index) for index in range(len(sample.table.columns))]
        self._centre = 0.0 if sample.classes else float(sample.labels.mean())

    def best_of(self, found: dict[int, Stump]) -> Stump:
        names = [column.name for column in self._sample.table.columns]
        ranked = sorted(found, key=lambda index: (-found[index].merit, names[index]))
        return found[ranked[0]] if ranked else guess(self._sample, self._goal.decision)

    def per_column(self, rows: Array) -> dict[int, Stump]:
        found: dict[int, Stump] = {}
        for index in range(len(self._bins)):
            totals = self.totals(index, rows)
            whole = totals.sum(axis=0)
            for inside, condition_at in self._candidates(index, totals):
                merits = self._merits(inside, whole)
                if len(merits) and merits.max() > (found[index].merit + 1e-12 if index in found else -np.inf):
                    at = int(merits.argmax())
                    found[index] = self._stump(condition_at(at), merits[at], np.array([whole - inside[at], inside[at]]))
        return found

    def totals(self, index: int, rows: Array) -> Floats:
        """For each bin, with missing values last: the weight of each class, or the weight and the sum of the target."""
        sample, (edges, bin_of) = self._sample, self._bins[index]
        bins, labels, count = bin_of[rows].astype(np.int64), sample.labels[rows], len(edges) + 1
        weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
        if sample.classes:
            cells = np.bincount(bins * sample.classes + labels, weights, count * sample.classes)
            return cells.reshape(count, -1).astype(np.float64)
        sums = np.bincount(bins, weights * (labels - self._centre), count)
        return np.column_stack([np.bincount(bins, weights, count), sums])

    def _binned(self, index: int) -> tuple[Array, Array]:
        """The highest value of each bin, and each row's bin."""
        table = self._sample.table
        if table.columns[index].is_category:
            edges, bins = np.arange(len(table.columns[index].categories)), table.values[index].astype(np.int64)
        else:
            edges, bins = np.unique(table.numbers(index), return_inverse=True)
            edges = edges[~np.isnan(edges)]
            step = -(-len(edges) * max(self._sample.classes, 2) // _MOST_CELLS) or 1
            edges, bins = edges[np.minimum(np.arange(0, len(edges), step) + step, len(edges)) - 1], bins // step
        return edges, np.where(table.missing(index), len(edges), bins).astype(np.min_scalar_type(len(edges)))

    def _candidates(self, index: int, totals: Floats) -> Iterator[tuple[Floats, _ConditionAt]]:
        """Families of conditions: the totals inside each, and how to write it."""
        column, edges, absent = self._sample.table.columns[index], self._bins[index][0], totals[-1]
        present = np.flatnonzero(self._weight(totals[:-1]) > 0)
        known, choices = totals[present], [False, True] if self._weight(absent) else [False]
        if self._weight(absent):
            yield absent[None], lambda _: IsMissing(index)
            anything = OneOf(index, tuple(edges.tolist())) if column.is_category else Interval(index)
            yield known.sum(axis=0)[None], lambda _: anything
        if column.is_category:
            for order in self._category_orders(known):
                for missing in choices:
                    yield known[order].cumsum(axis=0) + missing * absent, _sets(index, present[order], missing)
            return
        values = edges[present].astype(np.float64)
        below = known.cumsum(axis=0)[:-1]
        for missing in choices:
            yield below + missing * absent, _cuts(index, column, values, True, missing)
            yield known.sum(axis=0) - below + missing * absent, _cuts(index, column, values, False, missing)

    def _category_orders(self, known: Floats) -> list[Array]:
        """The categories that are richest in each class of interest, or that have the highest and the lowest means."""
        if self._sample.classes:
            excess = known - self._weight(known)[:, None] * known.sum(axis=0) / (known.sum() or 1.0)
            excess = excess[:, [self._goal.decision.positive or 0]] if self._flags else excess[:, :32]
        else:
            excess = known[:, 1:] * [1, -1]
        # With few categories the best set leads the order by rate. With many, six rare ones would, and cover nothing.
        orders = [*(excess / self._weight(known)[:, None]).T, *excess.T]
        return [np.argsort(-order, kind="stable")[:_MOST_CATEGORIES] for order in orders]

    def _weight(self, totals: Floats) -> Array:
        return np.asarray(totals @ np.ones(totals.shape[-1]) if self._sample.classes else totals[..., 0])

    def _merits(self, inside: Floats, whole: Floats) -> Array:
        """F1, or else minus the loss."""
        weight, total, decision = self._weight(inside), self._weight(whole), self._goal.decision
        usable = (weight > 0) & (weight < total * (1 - 1e-12))
        with np.errstate(divide="ignore", invalid="ignore"):
            if not self._sample.classes:
                merits = inside[:, 1] ** 2 / weight + (whole[1] - inside[:, 1]) ** 2 / (total - weight)
            elif self._flags:
                correct = inside[:, decision.positive or 0]
                merits = 2 * correct / (weight + whole[decision.positive or 0])
                usable &= weight <= (self._goal.flag_at_most or 1.0) * total
            else:
                costs = np.array(decision.costs or 1 - np.eye(len(whole))).T
                merits = -(costs @ inside.T).min(axis=0) - (costs @ (whole - inside).T).min(axis=0)
        return np.where(usable, merits, -np.inf)

    def _stump(self, condition: Condition, merit: float, sides: Floats) -> Stump:
        decision = self._goal.decision
        if not self._sample.classes:
            return Stump(condition, merit, sides[:, 1:] / sides[:, :1] + self._centre, np.zeros(2, np.int64))
        values = sides / sides.sum(axis=1, keepdims=True)
        if not self._flags:
            return Stump(condition, merit, values, decision.choose(values))
        others = np.where(np.arange(sides.shape[1]) == decision.positive, -1, sides[0])
        return Stump(condition, merit, values, np.array([others.argmax(), decision.positive]))


def yardsticks(
    sample: Sample, folds: list[Fold], goal: Goal, search: ConditionSearch
) -> tuple[Predictions, Predictions]:
    """The best single condition and the guess, cross-validated."""
    singles, guesses = [], []
    for fold in folds:
        table, found = sample.table.take(fold.test), search.per_column(fold.train)
        constant = guess(sample.take(fold.train), goal.decision)
        singles.append((search.best_of(found) if found else constant).predict(table))
        guesses.append(constant.predict(table))
    return Predictions.joined(singles), Predictions.joined(guesses)


def _sets(index: int, codes: Array, missing: bool) -> _ConditionAt:
    return lambda at: OneOf(index, tuple(sorted(codes[: at + 1].tolist())), missing)


def _cuts(index: int, column: Column, values: Floats, below: bool, missing: bool) -> _ConditionAt:
    def condition(at: int) -> Condition:
        cut = short_threshold(values[at], values[at + 1], column)
        return Interval(index, None, cut, missing) if below else Interval(index, cut, None, missing)

    return condition
