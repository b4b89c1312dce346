"""Steering the branch-and-bound search: short rules before long ones, and common rules before rare ones.

Each pass takes one length and one band of example counts. What it finds raises the bar for the next, so the costly
passes, over long and rare rules, are usually narrow or not needed at all.
"""

import math

import numpy as np
from scipy.special import gammaln

from entrule.arrays import Mask
from entrule.data.baskets import Baskets
from entrule.data.baskets_rows import Integers, Rows
from entrule.errors import EntruleError
from entrule.measures.counts import Counts
from entrule.measures.tails import log_fisher
from entrule.mining.arguments import LIMIT, Sides, among, commonest_first, numbered
from entrule.mining.bounded import CONCLUSION, COVERED, EXAMPLES, PREMISE, Pass, Question, list_candidates
from entrule.mining.frontier import NEVER, Sketch
from entrule.mining.index import build_index
from entrule.mining.reliability import Judge, log_level
from entrule.mining.shortlist import Candidates, Shortlist, picked
from entrule.mining.workspace import Harvest, Runner

# Work is counted, not timed, so that a search stops at the same place on any machine. A step takes about a nanosecond.
STEPS = 4_000_000_000
STEPS_PER_LINE = 1500
_EXACT_PATIENCE = 5
_QUICK_STEPS_PER_LINE = 30
_STEPS_TO_JUDGE = 5000
_SEPARATE_LENGTHS = 3
_FEW_CONCLUSIONS = 10
_ENDLESS = 2**62


class Bands:
    """Bands of counts from the top down, each as wide as the growth of the work so far suggests is affordable."""

    def __init__(self, top: int) -> None:
        self.ceiling, self._ratio, self._last_work = top, 4.0, 0

    def floor(self, lowest: int) -> int:
        return max(min(int(self.ceiling / self._ratio), self.ceiling - 1), lowest)

    def descend(self, floor: int, work: int, affordable: float) -> None:
        if self._last_work and work and floor:
            power = max(math.log(work / self._last_work) / math.log(self.ceiling / floor), 0)
            # The work tends to steepen lower down, hence the margin on its power law.
            self._ratio = min(
                max(min(8, affordable / work) ** (1 / (1.3 * power + 0.2)), 1.3), 8 if power > 0.1 else 64
            )
        self.ceiling, self._last_work = floor, work

    def narrow(self, floor: int) -> None:
        self._ratio = math.sqrt(self.ceiling / max(floor, 1))


class Search:
    def __init__(
        self,
        baskets: Baskets,
        sides: Sides,
        shortlist: Shortlist,
        judge: Judge | None,
        min_count: int,
        max_count: int,
        effort: float,
        n_jobs: int | None,
    ) -> None:
        self._shortlist, self._judge, self._min_count, self._max_count = shortlist, judge, min_count, max_count
        self._required = sides.required
        self._budget = min(effort * max(STEPS, STEPS_PER_LINE * len(baskets.rows.items)), _ENDLESS / 8)
        self._spent = 0
        rows, counts = among(baskets, sides.required)
        reach = _with_a_conclusion(rows, counts, sides.conclusion)
        frequent = reach >= min_count
        # With required items, one of them stands for all as the only root, and so must be numbered last.
        self._order = order = np.append(
            commonest_first(counts, (sides.premise | sides.conclusion) & frequent), sides.required[:1]
        )
        self._counts, self._reach = counts[order], reach[order]
        self._allowed = (sides.conclusion & frequent)[order]
        self._roots = np.array([len(order) - 1]) if len(sides.required) else np.flatnonzero(sides.premise[order])
        rows = numbered(rows, order)
        self._longest = int(rows.sizes.max(initial=0)) - 1
        self._runner = Runner(build_index(rows, len(order)), n_jobs)
        strata, sizes, by_stratum = np.zeros(0, np.int64), np.array([len(baskets)]), baskets.counts[order, None]
        if judge and len(judge.stratum_sizes) > 1:
            strata, sizes = judge.strata[baskets.rows.holding(sides.required)], judge.stratum_sizes
            by_stratum = judge.counter.count(order[:, None].astype(np.int32))
        self._question = Question(
            n=len(baskets),
            n_b=baskets.counts[order],
            attributes=baskets.vocabulary.attributes[order],
            may_premise=sides.premise[order],
            min_count=min_count,
            log_factorials=gammaln(np.arange(len(baskets) + 1 if judge else 0) + 1.0),
            strata=strata,
            stratum_sizes=sizes,
            stratum_counts=by_stratum.astype(np.int32),
        )

    def run(self, min_length: int, max_length: int, alpha: float) -> dict[int, int]:
        """Fill the shortlist. Returns, for each length of rule that was cut short, the fewest examples reached."""
        hidden = max(len(self._required) - 1, 0)
        shortest, longest = max(min_length - 1 - hidden, 1), min(max_length - 1 - hidden, self._longest)
        reached = {}
        for length in range(shortest, longest + 1):
            if not self._judge:
                is_rest = length > _SEPARATE_LENGTHS
                self._exact(length, longest if is_rest else length)
                if is_rest:
                    break
                continue
            free = length - bool(len(self._required))
            level = log_level(alpha, int(self._question.may_premise.sum()), int(self._allowed.sum()), free)
            if floor := self._reliable(length, level):
                reached[length + hidden + 1] = floor
        return reached

    def _exact(self, shortest: int, longest: int) -> None:
        bands, most_found = Bands(self._top()), 20_000
        budget = int(self._budget * _EXACT_PATIENCE)
        if self._allowed.sum() <= _FEW_CONCLUSIONS and self._all_at_once(shortest, longest):
            return
        while bands.ceiling > (sketch := self._sketch(shortest, 0.0)).lowest:
            floor, bar, sides = bands.floor(sketch.lowest), self._shortlist.bar, len(self._shortlist.tests(1))
            sought = Pass(shortest, longest, 0.0, 20, most_found, budget - self._spent if longest > 1 else _ENDLESS)
            harvest = self._pass(sketch, floor, bands.ceiling, sought)
            self._spent += harvest.work * (longest > 1)
            self._shortlist.add(self._shortlist.contenders(self._candidates(harvest, longest)))
            most_found *= 1 if harvest.complete else 2 if self._shortlist.bar != bar else 4
            if not harvest.complete and (self._spent > budget or most_found * (longest + PREMISE) > 8 * LIMIT):
                raise EntruleError(
                    f"Stopped the exact search at its limit of {budget:,} steps or {LIMIT:,} close contenders. "
                    f"Raise min_count (now {self._min_count:,}), lower max_length or k, or raise effort."
                )
            if len(self._shortlist.tests(1)) > sides:  # bands were of examples alone until there was a bar
                bands = Bands(self._top())
            elif harvest.complete:
                bands.descend(floor, harvest.work, budget)

    def _all_at_once(self, shortest: int, longest: int) -> bool:
        """Try one pass, and say if it settled these lengths. Each band would read the common items' rows again."""
        sketch, sides = self._sketch(shortest, 0.0), len(self._shortlist.tests(1))
        if sketch.lowest >= self._top():
            return True
        most_work = _QUICK_STEPS_PER_LINE * len(self._runner.index.rows)
        harvest = self._pass(sketch, sketch.lowest, self._top(), Pass(shortest, longest, 0.0, 20, 200_000, most_work))
        if harvest.complete:  # how far an unfinished pass got would depend on the threads
            self._shortlist.add(self._shortlist.contenders(self._candidates(harvest, longest)))
        return harvest.complete and sides == len(self._shortlist.tests(1))

    def _reliable(self, length: int, level: float) -> int:
        """Returns 0, or the fewest examples reached if the work ran out. An unfinished pass is thrown away whole,
        since how far it got would depend on the threads."""
        bands, left = Bands(self._top()), self._budget if length > 1 else _ENDLESS
        while bands.ceiling > (sketch := self._sketch(length, level)).lowest:
            if left < self._budget / 4:
                return bands.ceiling
            floor, allowed = bands.floor(sketch.lowest), int(left * 0.6)
            sought = Pass(length, length, level, _STEPS_TO_JUDGE, _ENDLESS, allowed)
            harvest = self._pass(sketch, floor, bands.ceiling, sought)
            if harvest.complete:
                left -= harvest.work - _STEPS_TO_JUDGE * (harvest.found - self._admit(harvest, length, level))
                bands.descend(floor, harvest.work, left / 3)
            else:
                left -= allowed
                bands.narrow(floor)
        return 0

    def _admit(self, harvest: Harvest, length: int, level: float) -> int:
        """Judge the contenders, best first, until the rest could no longer make the list. Returns how many were."""
        assert self._judge
        waiting, batch, judged = self._shortlist.contenders(self._candidates(harvest, length)), 500, 0
        while len(waiting["merit"]):
            part, waiting = picked(waiting, slice(batch)), picked(waiting, slice(batch, None))
            passed, columns = self._judge.verdicts(np.column_stack([part["premise"], part["conclusion"]]), level)
            self._shortlist.add(picked(part, passed) | columns)
            waiting = picked(waiting, slice(np.count_nonzero(waiting["merit"] >= self._shortlist.bar[0])))
            batch, judged = min(2 * batch, 16_000), judged + len(part["merit"])
        return judged

    def _top(self) -> int:
        """More than any rule's examples or, where both sides count, counter-examples."""
        top = int(self._counts.max(initial=0))
        return 1 + (top if len(self._shortlist.tests(1)) > 1 else min(top, self._max_count))

    def _sketch(self, length: int, level: float) -> Sketch:
        def could_be_significant(counts: Counts) -> Mask:
            return log_fisher(counts) <= level

        question, tests = self._question, self._shortlist.tests(length + max(len(self._required) - 1, 0))
        feasible = could_be_significant if level else None
        return Sketch(question.n, question.n_b, self._allowed, self._min_count, tests, feasible)

    def _pass(self, sketch: Sketch, floor: int, ceiling: int, sought: Pass) -> Harvest:
        frontier = sketch.frontier(floor, ceiling)
        if frontier.lowest.min() == NEVER:
            return Harvest([], 0, 0, True)
        positive, negative = frontier.lowest
        roots = self._roots[(self._reach[self._roots] >= positive) | (self._counts[self._roots] >= negative)]
        return self._runner.run(
            f"Searching rules of {sought.shortest + max(len(self._required), 1)} items",
            list_candidates,
            roots,
            (self._question, frontier, sought),
            width=PREMISE + sought.longest,
            most_found=sought.most_found,
            most_work=sought.most_work,
        )

    def _candidates(self, harvest: Harvest, length: int) -> Candidates:
        records = np.concatenate([np.empty((0, PREMISE + length), np.int32), *harvest.pieces])
        items = np.append(self._order, -1).astype(np.int32)
        premises = items[records[:, PREMISE:]]
        others = np.broadcast_to(self._required[1:].astype(np.int32), (len(records), len(self._required[1:])))
        return {
            "premise": np.column_stack([premises[:, (premises >= 0).any(axis=0) | (not len(records))], others]),
            "conclusion": items[records[:, CONCLUSION]],
            "n_a": records[:, COVERED],
            "n_ab": records[:, EXAMPLES],
        }


def _with_a_conclusion(rows: Rows, counts: Integers, conclusions: Mask) -> Integers:
    """For each item, no fewer than the examples of any rule that it is in."""
    if conclusions.sum() > _FEW_CONCLUSIONS:
        return counts
    reach = np.zeros_like(counts)
    for conclusion in np.flatnonzero(conclusions):
        reach = np.maximum(reach, rows.take(rows.holding(np.array([conclusion]))).item_counts())
    return reach
