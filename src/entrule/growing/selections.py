"""The ID3 family's ways to choose among the tests that a node's columns offer."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from entrule.arrays import Counts, Floats
from entrule.data.sample import Sample
from entrule.errors import unknown_name
from entrule.growing.division import START, STOP, Plan
from entrule.growing.draft import Draft
from entrule.growing.grower import Grower, OpenNode, offered
from entrule.growing.layout import Rows
from entrule.growing.lookahead import branch_tables, divided, two_level_gains
from entrule.growing.offers import winning_column
from entrule.growing.scratch import Offers, new_offers
from entrule.growing.settings import BY_GAIN_RATIO, LEAF, Settings
from entrule.growing.steering import TOLERANCE, bits, first_best, made_test, summed_by
from entrule.measures.criteria import Criterion
from entrule.threads import Workers

# In rows times columns: how much lookahead runs between two chances for Ctrl-C.
_CELLS_PER_CALL = 5_000_000


@dataclass(eq=False)
class Choices:
    """A node, and the columns that offer it a test, ascending."""

    grower: "SelectingGrower"
    node: OpenNode
    offers: Offers
    columns: Counts

    @cached_property
    def counted(self) -> tuple[Counts, Floats]:
        """Where each column's lines start, and a line of class weights for each branch."""
        grower = self.grower
        return branch_tables(
            grower.columns, self.node.rows, self.offers, self.columns, grower.plan, grower.sample.classes
        )

    def table(self, at: int) -> Floats:
        starts, lines = self.counted
        return lines[starts[at] : starts[at + 1]]

    def totals(self, per_line: Floats) -> Floats:
        return np.add.reduceat(per_line, self.counted[0][:-1])

    def test(self, at: int) -> Draft:
        return offered(self.offers, int(self.columns[at]), self.node.class_weights)

    def is_category(self, at: int) -> bool:
        return bool(self.grower.columns.categories[self.columns[at]])


Selection = Callable[[Choices], Draft | None]


class SelectingGrower(Grower):
    steers_every_node = True

    def __init__(
        self,
        sample: Sample,
        criterion: Criterion,
        settings: Settings,
        workers: Workers,
        select: Selection,
        significance: float | None,
        weight_unit: float,
    ) -> None:
        super().__init__(sample, criterion, settings, workers)
        self.select, self.significance, self.weight_unit = select, significance, weight_unit
        self._following = new_offers(self.columns.categories)

    @property
    def plan(self) -> Plan:
        return self._plan

    def choose(self, node: OpenNode) -> Draft | None:
        choices = self.choices(node)
        return self.select(choices) if len(choices.columns) else None

    def choices(self, node: OpenNode) -> Choices:
        """Valid until the next call."""
        offers = self.offers(node)
        choices = Choices(self, node, offers, (offers.tests["column"] != LEAF).nonzero()[0])
        if self.significance is None or not len(choices.columns):
            return choices
        significant = _p_values(choices, self.weight_unit) <= self.significance
        offers.tests["column"][choices.columns[~significant]] = LEAF
        return Choices(self, node, offers, choices.columns[significant])

    def children(self, choices: Choices, at: int) -> list[OpenNode]:
        """The nodes that an offer would make. The node's own rows stay as they are."""
        node, plan = choices.node, self.plan
        copy, weights = divided(
            self.columns, node.rows, choices.offers, int(choices.columns[at]), plan, self.sample.classes
        )
        spans = zip(plan.places[START].tolist(), plan.places[STOP].tolist(), weights, strict=False)
        return [
            OpenNode(-1, Rows(copy.cells, copy.weights, start, stop), own, node.depth + 1) for start, stop, own in spans
        ]

    def two_level_gains(self, choices: Choices, candidates: Counts, enough: float) -> Floats:
        """For the candidate columns, up to the first that gains `enough`."""
        node, gains = choices.node, np.empty(0)
        fixed = self.criterion, self.settings, self.columns, node.rows, choices.offers
        while len(gains) < len(candidates) and not (len(gains) and gains[-1] >= enough):
            batch = candidates[len(gains) :][: max(1, _CELLS_PER_CALL // (node.size * self._width))]
            found = two_level_gains(*fixed, batch, self.plan, *self._workspaces[0], self._following, enough)
            gains = np.concatenate([gains, found])
        return gains


def _p_values(choices: Choices, weight_unit: float) -> Floats:
    starts, lines = choices.counted
    present = choices.node.class_weights > 0
    expected = np.outer(lines.sum(axis=1), choices.node.class_weights[present] / choices.node.class_weights.sum())
    statistics = choices.totals(((lines[:, present] - expected) ** 2 / expected).sum(axis=1)) * weight_unit
    return np.asarray(chdtrc((np.diff(starts) - 1) * (present.sum() - 1), statistics))


def by_gain(choices: Choices) -> Draft:
    return choices.test(first_best(choices.offers.tests["gain"][choices.columns]))


def first_column(choices: Choices) -> Draft:
    return choices.test(0)


def at_random(random: np.random.RandomState) -> Selection:
    return lambda choices: choices.test(random.randint(len(choices.columns)))


def by_function(function: Callable[[Mapping[str, Floats]], str | None]) -> Selection:
    def select(choices: Choices) -> Draft | None:
        names = [choices.grower.sample.table.columns[column].name for column in choices.columns.tolist()]
        name = function({name: choices.table(at) * choices.grower.weight_unit for at, name in enumerate(names)})
        if name is not None and name not in names:
            raise unknown_name("column on offer called", name, names)
        return None if name is None else choices.test(names.index(name))

    return select


def by_lookahead(choices: Choices) -> Draft:
    """MID3. Columns are tried in the order in which they would win a tie, so the first perfect one ends the search."""
    order = np.argsort(-choices.offers.tests["gain"][choices.columns].round(11), kind="stable")
    entropy = float(bits(choices.node.class_weights) / choices.node.class_weights.sum())
    return choices.test(
        order[first_best(choices.grower.two_level_gains(choices, choices.columns[order], entropy - TOLERANCE))]
    )


def by_interest(interests: Floats) -> Selection:
    def select(choices: Choices) -> Draft:
        lines = choices.counted[1]
        penalties = interests[choices.columns] * choices.totals(bits(lines) / lines.sum(axis=1))
        return choices.test(first_best(choices.offers.tests["gain"][choices.columns] - penalties))

    return select


def single_value_gains(lines: Floats, class_weights: Floats) -> Floats:
    """For each line, the gain of setting it against the rest of the node."""
    both = bits(np.stack([lines, (class_weights - lines).clip(0)])).sum(axis=0)
    gains: Floats = (bits(class_weights) - both) / class_weights.sum()
    return gains


def by_best_value(alone: bool) -> Selection:
    """With `alone`, the test sets the best value against all others, unseen ones too."""

    def select(choices: Choices) -> Draft:
        starts, lines = choices.counted
        line = first_best(single_value_gains(lines, choices.node.class_weights))
        at = int(starts.searchsorted(line, side="right")) - 1
        test = choices.test(at)
        if not (alone and choices.is_category(at)):
            return test
        best = line - starts[at]
        # Missing values have the last line and no key. If they are the best value, it is the others that are named.
        keys, inside = (
            (test.keys[best : best + 1], lines[line])
            if best < len(test.keys)
            else (test.keys, choices.table(at)[:-1].sum(axis=0))
        )
        table = np.stack([inside, (choices.node.class_weights - inside).clip(0)])
        return made_test(choices.node, int(choices.columns[at]), keys, np.zeros(len(keys)), 1, table)

    return select


def by_merged_values(choices: Choices) -> Draft | None:
    """PID. Categories share a branch if they agree in their likeliest class and in whether they are pure."""
    grower = choices.grower
    column = winning_column(
        grower.settings._replace(selection=BY_GAIN_RATIO), choices.offers.tests, grower.columns.categories
    )
    test = offered(choices.offers, column, choices.node.class_weights)
    if not grower.columns.categories[column] or len(test.keys) <= 2:
        return test
    table = Choices(grower, choices.node, choices.offers, np.array([column])).table(0)
    kinds = (2 * table.argmax(axis=1) + ((table > 0).sum(axis=1) == 1)).tolist()[: len(test.keys)]
    branch_of = {kind: branch for branch, kind in enumerate(dict.fromkeys(kinds))}
    if len(branch_of) == 1:
        return test
    has_missing = len(table) > len(kinds)
    groups = np.array([*map(branch_of.get, kinds), *[len(branch_of)] * has_missing])
    missing = len(branch_of) if has_missing else 0
    return made_test(choices.node, column, test.keys, groups[: len(kinds)], missing, summed_by(groups, table))


def by_least_cost(test_costs: Floats, mistakes: Floats, depth: int) -> Selection:
    """CLS. `mistakes[true, predicted]` and `test_costs` are costs per row. A leaf wins a tie."""

    def as_leaves(class_weights: Floats) -> Floats:
        return np.asarray((class_weights @ mistakes).min(axis=-1))

    def costs_of_tests(choices: Choices, levels: int) -> Floats:
        measuring = test_costs[choices.columns] * choices.node.class_weights.sum()
        if levels == 1:
            return np.asarray(measuring + choices.totals(as_leaves(choices.counted[1])))
        children = (choices.grower.children(choices, at) for at in range(len(choices.columns)))
        below = [sum(least_cost(choices.grower, child, levels - 1) for child in own) for own in children]
        return np.asarray(measuring + below)

    def kept(choices: Choices) -> Choices:
        """The searches below would overwrite the offers."""
        return Choices(choices.grower, choices.node, deepcopy(choices.offers), choices.columns)

    def least_cost(grower: SelectingGrower, node: OpenNode, levels: int) -> float:
        leaf = float(as_leaves(node.class_weights))
        if leaf <= test_costs.min() * node.class_weights.sum() or node.depth >= grower.settings.max_depth:
            return leaf
        choices = grower.choices(node)
        if not len(choices.columns):
            return leaf
        return min(leaf, float(costs_of_tests(kept(choices) if levels > 1 else choices, levels).min()))

    def select(choices: Choices) -> Draft | None:
        choices, leaf = kept(choices), float(as_leaves(choices.node.class_weights))
        if leaf <= 0:
            return None
        savings = 1 - costs_of_tests(choices, depth) / leaf
        return choices.test(first_best(savings)) if savings.max() > TOLERANCE else None

    return select
