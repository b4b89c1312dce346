"""C4.5, as Weka's J48 builds it."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from entrule import progress
from entrule.arrays import Floats
from entrule.data.sample import Sample
from entrule.errors import listed, warn
from entrule.growing.draft import Draft
from entrule.growing.grower import Grower
from entrule.growing.layout import Columns, lay_out
from entrule.growing.pessimistic import collapse, confidence_of, leaf_estimate
from entrule.growing.raising import prune
from entrule.growing.remote import RemoteSample
from entrule.growing.settings import BY_GAIN_RATIO, EVERY_CATEGORY, GROUPS_AND_REST, LEAF, SHARED, Settings
from entrule.growing.tree_rules.ordered import ordered_rules
from entrule.growing.windowing import grown_in_windows
from entrule.learners.base import Classifier, Learnt
from entrule.measures.entropies import make_criterion
from entrule.threads import Workers

_MANY_CATEGORIES = 0.3  # per row
_TOLERANCE = 1e-6


class C45Classifier(Classifier):
    """Quinlan's C4.5: gain ratio, a branch per category, fractional missing values and pessimistic pruning.

    Parameters
    ----------
    min_cases : the weight that at least two branches of a test need. J48's -M.
    confidence : lower values prune more. J48's -C.
    pruning : False is J48's -U.
    raising : whether pruning may replace a node by its heaviest child. False is J48's -S.
    grouping : whether categories may share a branch.
    rules : whether to turn the unpruned tree into an ordered list of rules, chosen by description length.
    windowing : whether to grow on a window of the rows, which widens to take in those that the tree gets wrong.
    window : the rows in the first window; by default a fifth of them, or twice their square root if that is more.
    trials : how many times windowing starts afresh.
    random_state : draws the windows, and the starts of the search for rules.
    categorical : names or positions of columns whose numbers are codes.
    n_jobs : threads; by default, one per core.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Classifier._parameter_constraints,
        "min_cases": [Interval(Real, 0, None, closed="neither")],
        "confidence": [Interval(Real, 1e-9, 0.5, closed="both")],
        "pruning": ["boolean"],
        "raising": ["boolean"],
        "grouping": ["boolean"],
        "rules": ["boolean"],
        "windowing": ["boolean"],
        "window": [None, Interval(Integral, 1, None, closed="left")],
        "trials": [Interval(Integral, 1, 1000, closed="both")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        min_cases: float = 2,
        confidence: float = 0.25,
        *,
        pruning: bool = True,
        raising: bool = True,
        grouping: bool = False,
        rules: bool = False,
        windowing: bool = False,
        window: int | None = None,
        trials: int = 10,
        random_state: Any = 0,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.pruning = pruning
        self.raising = raising
        self.grouping = grouping
        self.rules = rules
        self.windowing = windowing
        self.window = window
        self.trials = trials
        self.random_state = random_state
        self.categorical = categorical
        self.n_jobs = n_jobs

    def _learn(self, sample: Sample) -> Learnt:
        random = check_random_state(self.random_state)
        with Workers(self.n_jobs) as workers:
            if isinstance(sample, RemoteSample):
                grown = sample.grown(make_criterion("shannon", sample.class_weights), self._settings(sample))
                draft = _collapsed(grown, sample, sample.sorted_values, map)
                if self.pruning:
                    draft = sample.pruned(draft, self.confidence, self.raising)
            elif self.windowing:
                draft = self._best_of_windows(sample, random, workers)
            else:
                draft, columns = self._grown(sample, workers)
                if self.pruning and not self.rules:
                    prune(draft, sample, columns, self.confidence, self.raising, workers)
                    draft = draft.compacted()
            tree = draft.to_tree(sample, draft.frequencies())
            if self.rules:
                return Learnt(ordered_rules(tree, sample, self.confidence, random, workers))
        if tree.size == 1:
            _warn_of_free_text(sample)
        return Learnt(tree.counted(sample) if self.windowing else tree)

    def _settings(self, sample: Sample) -> Settings:
        settings = c45_settings(sample, self.min_cases)
        return settings._replace(category_split=GROUPS_AND_REST) if self.grouping else settings

    def _grown(self, sample: Sample, workers: Workers) -> tuple[Draft, Columns]:
        grower = Grower(sample, make_criterion("shannon", sample.class_weights), self._settings(sample), workers)
        return collapsed(grower.grow(), grower), grower.columns

    def _best_of_windows(self, sample: Sample, random: np.random.RandomState, workers: Workers) -> Draft:
        """Of the trials, the one whose tree has the fewest pessimistic errors once pruned on all the rows."""
        columns, confidence = lay_out(sample, 0.0, workers)[0].columns, confidence_of(self.confidence)

        def trial(number: int) -> tuple[float, Draft]:
            progress.report("Windowing", number / self.trials)
            grown = grown_in_windows(sample, self.window, lambda window: self._grown(window, workers)[0], random)
            draft = grown.compacted()
            draft.class_weights[0] = sample.class_weights
            prune(draft, sample, columns, self.confidence, self.raising, workers)
            draft = draft.compacted()
            leaves = draft.class_weights[draft.tests["column"] == LEAF]
            estimate = sum(leaf_estimate(leaves, leaf, confidence) for leaf in range(len(leaves)))
            return estimate, draft if self.pruning and not self.rules else grown

        return min(map(trial, range(self.trials)), key=lambda found: found[0])[1]


def _warn_of_free_text(sample: Sample) -> None:
    least = max(_MANY_CATEGORIES * sample.rows, 20)
    if names := [column.name for column in sample.table.columns if len(column.categories) >= least]:
        warn(f"C4.5 found no tree. Leave out {listed(names)}: it is misled by a category for nearly every row.")


def c45_settings(sample: Sample, min_cases: float) -> Settings:
    return Settings(
        category_split=EVERY_CATEGORY,
        missing=SHARED,
        selection=BY_GAIN_RATIO,
        least_leaf=min_cases,
        least_split=2 * min_cases,
        scaled_sides=True,
        gap=1e-5,
        tolerance=_TOLERANCE,
        cut_penalty=1.0,
        many_categories=_MANY_CATEGORIES * sample.rows - _TOLERANCE,
    )


def collapsed(draft: Draft, grower: Grower) -> Draft:
    """Without useless subtrees, and with each threshold at the table's largest value that is not past the midpoint."""
    each = partial(grower.workers.map_columns, rows=grower.sample.rows)
    return _collapsed(draft, grower.sample, grower.layout.sorted_values, each)


def _collapsed(
    draft: Draft, sample: Sample, sorted_values: Callable[[int], Floats], each: Callable[..., object]
) -> Draft:
    def snapped(column: int, below: Floats, above: Floats) -> Floats:
        values = sorted_values(column)
        with np.errstate(invalid="ignore"):
            middle = below / 2 + above / 2 + _TOLERANCE
        return values[np.searchsorted(values, np.where(middle < above, middle, below), side="right") - 1]

    collapse(draft.tests, draft.class_weights)
    draft = draft.compacted()
    draft.set_thresholds(sample, snapped, each)
    return draft
