"""The one grower. Python steers large nodes, whose columns the threads share; a small one goes whole to a thread."""

import heapq
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from entrule import progress
from entrule.arrays import Array, Floats
from entrule.data.sample import Sample
from entrule.growing.division import START, STOP, divide_lists, divide_rows, new_plan, place_children, route_rows
from entrule.growing.draft import Draft, check_size, graft, raw
from entrule.growing.layout import Layout, Rows, lay_out
from entrule.growing.offers import winning_column
from entrule.growing.scratch import Offers, new_offers, new_workspace
from entrule.growing.search import can_split, search_columns
from entrule.growing.settings import LEAF, TEST, Settings, Test, Tests
from entrule.growing.subtree import KEYS, NODES, PENDING, Growth, grow_pending
from entrule.growing.surrogates import add_surrogates
from entrule.measures.criteria import Criterion
from entrule.threads import Workers

# In cells, rows times columns.
_CELLS_PER_THREAD = 600_000  # with fewer, sharing a node's columns costs more than it saves
_FEWEST_STEERED_CELLS = 150_000
_MOST_SUBTREE_CELLS = 2_000_000  # since it takes a copy of its rows


@dataclass(eq=False)
class OpenNode:
    number: int
    rows: Rows
    class_weights: Floats
    depth: int

    @property
    def size(self) -> int:
        return self.rows.stop - self.rows.start


class Grower:
    """Grows one tree. To choose tests in Python, override `choose` and set `steers_every_node`."""

    steers_every_node = False

    def __init__(
        self,
        sample: Sample,
        criterion: Criterion,
        settings: Settings,
        workers: Workers,
        laid_out: tuple[Layout, Rows] | None = None,
    ) -> None:
        self.sample, self.criterion, self.settings, self.workers = sample, criterion, settings.typed(), workers
        self.layout, rows = laid_out or lay_out(sample, self.settings.gap, workers)
        self.columns = self.layout.columns
        self._open = [OpenNode(0, rows, sample.class_weights.copy(), 0)]
        self._width = len(self.columns.categories)
        self._offers = new_offers(self.columns.categories)
        self._workspaces = [new_workspace(self.columns, sample.classes, sample.rows) for _ in range(workers.count)]
        self._plan = new_plan(sample.rows, len(self._workspaces[0][0].values))
        self._shoots: list[tuple[int, Draft]] = []
        self._handed_out: deque[tuple[OpenNode, Future[Draft]]] = deque()
        self._nodes, self._settled_weight = 1, 0.0

    @property
    def root(self) -> OpenNode:
        """Until growth begins."""
        return self._open[0]

    def grow(self, max_leaves: int | None = None) -> Draft:
        """Depth first or, given `max_leaves`, best first."""
        if can_split(self.settings, self.root.class_weights, 0):
            self._depth_first() if max_leaves is None else self._best_first(max_leaves)
        return graft(Draft.leaf(self.sample.class_weights), self._shoots)

    def offers(self, node: OpenNode) -> Offers:
        """The best test of each column, valid until the next call."""

        def search(thread: int, first: int, stop: int) -> None:
            arguments = self.criterion, self.settings, self.columns, node.rows, node.class_weights
            search_columns(*arguments, first, stop, *self._workspaces[thread], self._offers)

        self._share(search, self._width, node.size)
        return self._offers

    def choose(self, node: OpenNode) -> Draft | None:
        """The node's test, as a draft of one node, or None to leave it a leaf."""
        offers = self.offers(node)
        column = winning_column(self.settings, offers.tests, self.columns.categories)
        return None if column == LEAF else offered(offers, column, node.class_weights)

    def _depth_first(self) -> None:
        share = self.sample.rows if self.workers.count == 1 else self.sample.rows // (2 * self.workers.count)
        width = max(self._width, 1)
        largest = max(min(share, _MOST_SUBTREE_CELLS // width), _FEWEST_STEERED_CELLS // width)
        waiting, most_waiting = 0, max(self.sample.rows // 4, 4 * largest * self.workers.count)
        while self._open:
            node = self._open.pop()
            if node.size <= largest and not self.steers_every_node:
                node = _with_own_rows(node, node.size)
                self._handed_out.append((node, self.workers.start(self._subtree, node)))
                waiting += node.size
            elif chosen := self.choose(node):
                self._open += self._split(node, chosen)
            del node
            while self._handed_out and (waiting > most_waiting or not self._open):
                waiting -= self._take_back()
            progress.report("Growing the tree", self._settled_weight / self.sample.class_weights.sum())

    def _take_back(self) -> int:
        """Wait for the oldest subtree. Returns its rows."""
        node, shoot = self._handed_out.popleft()
        self._add(node, shoot.result())
        self._settled_weight += node.class_weights.sum()
        return node.size

    def _best_first(self, max_leaves: int) -> None:
        waiting: list[tuple[float, int, OpenNode, Draft]] = []
        leaves = 1
        while leaves < max_leaves:
            while self._open:
                node = self._open.pop()
                if chosen := self.choose(node):
                    heapq.heappush(waiting, (-worth(chosen.tests[0], node.class_weights), node.number, node, chosen))
            if not waiting:
                return
            _, _, node, chosen = heapq.heappop(waiting)
            if leaves + (added := int(chosen.tests["branches"][0]) - 1) <= max_leaves:
                self._open = self._split(node, chosen)
                leaves += added
                if 3 * self._open[0].size < 2 * len(node.rows.weights) if self._open else False:
                    self._open[0] = _with_own_rows(self._open[0], self._open[0].size)  # to free its ancestors' room
            progress.report("Growing the tree", leaves / max_leaves)

    def _split(self, node: OpenNode, chosen: Draft) -> list[OpenNode]:
        """Apply a test. Returns the children that can be split, the heaviest first."""
        rows, plan, branches = node.rows, self._plan, int(chosen.tests["branches"][0])
        tests = np.zeros(1 + branches, TEST)
        tests["column"], tests[0] = LEAF, chosen.tests[0]
        tests["first_child"] = 1
        class_weights = np.tile(node.class_weights, (1 + branches, 1))
        route_rows(self.columns.views, self.columns.categories, rows, tests, 0, chosen.keys, chosen.key_branch, plan)
        if self.settings.surrogates:
            tests, chosen = self._with_surrogates(rows, tests, chosen)
            class_weights = np.tile(node.class_weights, (len(tests), 1))
        heaviest, room = place_children(plan, branches, rows.start, 0)
        others = Rows(np.empty((len(rows.cells), room), np.uint32), np.empty(room), 0, room)
        divide_rows(rows, others, plan, branches, heaviest, class_weights, 1)
        self._share(
            lambda _, first, stop: divide_lists(rows, others, plan, branches, heaviest, first, stop),
            len(self.columns.wide),
            node.size,
        )
        first_child = self._nodes
        self._add(node, Draft(tests, class_weights, chosen.keys, chosen.key_branch))
        starts, stops = plan.places[START, :branches].tolist(), plan.places[STOP, :branches].tolist()
        children = []
        for branch in sorted(range(branches), key=heaviest.__ne__):
            own = class_weights[1 + branch]
            if starts[branch] < stops[branch] and can_split(self.settings, own, node.depth + 1):
                home = rows if branch == heaviest else others
                own_rows = Rows(home.cells, home.weights, starts[branch], stops[branch])
                children.append(OpenNode(first_child + branch, own_rows, own, node.depth + 1))
        return children

    def _with_surrogates(self, rows: Rows, tests: Tests, chosen: Draft) -> tuple[Tests, Draft]:
        used, room = len(chosen.keys), len(chosen.keys) + len(self._offers.keys)
        tests = lengthened(tests, len(tests) + self.settings.surrogates)
        keys, key_branch = lengthened(chosen.keys, room), lengthened(chosen.key_branch, room)
        used = add_surrogates(
            self.settings, self.columns, rows, tests, 0, keys, key_branch, used, self._plan, self._offers
        )
        return tests[: 3 + tests["surrogates"][0]], replace(chosen, keys=keys[:used], key_branch=key_branch[:used])

    def _add(self, node: OpenNode, shoot: Draft) -> None:
        self._shoots.append((node.number, shoot))
        self._nodes += len(shoot.tests) - 1
        check_size(self._nodes, self.sample.classes)

    def _share(self, work: Callable[[int, int, int], None], columns: int, rows: int) -> None:
        """Call work(thread, first column, stop column) over all the columns."""
        busy = sum(not shoot.done() for _, shoot in islice(reversed(self._handed_out), self.workers.count))
        threads = min(max(self.workers.count - busy, 1), columns, 1 + columns * rows // _CELLS_PER_THREAD)
        spans = list(pairwise(columns * thread // threads for thread in range(threads + 1))) if threads else []
        self.workers.map(lambda thread: work(thread, *spans[thread]), range(threads))

    def _subtree(self, node: OpenNode) -> Draft:
        arena, draft = _with_own_rows(node, 2 * node.size).rows, Draft.leaf(node.class_weights)
        scratch, tallies = new_workspace(self.columns, self.sample.classes, node.size)
        offers, stopped = new_offers(self.columns.categories), self.workers.stopped
        state = np.array([1, 0, 1])
        arrays: list[Array] = [
            draft.tests,
            draft.class_weights,
            draft.keys,
            draft.key_branch,
            np.array([[0, 0, node.size, node.depth]]),
        ]
        while state[PENDING] and not stopped[0]:
            check_size(self._nodes + int(state[NODES]), self.sample.classes)
            room = 2 * (int(state.max()) + len(scratch.values) * (1 + self.settings.surrogates)) + node.size // 4
            growth = Growth(*(arrays := [lengthened(array, room) for array in arrays]))
            arena = grow_pending(
                self.criterion, self.settings, self.columns, arena, scratch, tallies, offers, growth, state, stopped
            )
        used = state[[NODES, NODES, KEYS, KEYS]]
        return Draft(*(lengthened(array[:length], 0) for array, length in zip(arrays[:4], used, strict=True)))


def offered(offers: Offers, column: int, class_weights: Floats) -> Draft:
    """A column's test, as a draft of one node."""
    test = offers.tests[column : column + 1].copy()
    span = slice(start := test["key_start"][0], start + max(test["key_count"][0], 0))
    test["key_start"] = 0
    return Draft(test, class_weights[None], offers.keys[span].copy(), offers.key_branch[span].copy())


def worth(test: Test, class_weights: Floats) -> float:
    """Rounded, so that the order of the rows cannot decide between equal gains."""
    return float(np.float32(test["gain"] * class_weights.sum()))


def _with_own_rows(node: OpenNode, room: int) -> OpenNode:
    rows, size = node.rows, node.size
    cells, weights = np.empty((len(rows.cells), room), np.uint32), np.empty(room)
    cells[:, :size], weights[:size] = rows.cells[:, rows.start : rows.stop], rows.weights[rows.start : rows.stop]
    return OpenNode(node.number, Rows(cells, weights, 0, size), node.class_weights, node.depth)


def lengthened(array: Array, length: int) -> Array:
    longer = np.zeros((max(length, len(array)), *array.shape[1:]), array.dtype)
    raw(longer[: len(array)])[:] = raw(array)
    return longer
