"""CART, for classes and for numbers."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from entrule.arrays import Floats
from entrule.data.columns import Column
from entrule.data.frames import as_frame
from entrule.data.sample import Sample
from entrule.errors import EntruleError, listed
from entrule.growing.cost_complexity import (
    Fold,
    Problem,
    PruningSequence,
    deal_folds,
    pruning_sequence,
    remote_pruning_sequence,
)
from entrule.growing.draft import Draft
from entrule.growing.midpoints import finished
from entrule.growing.remote import RemoteSample
from entrule.growing.settings import LEAF, SHARED, UNLIMITED, WITH_MOST, Settings
from entrule.growing.weakest_links import leaf_errors
from entrule.learners.base import Classifier, Learner, Learnt, Regressor
from entrule.learners.priorities import by_label, class_index, cost_matrix
from entrule.learners.row_weights import cost_factors, counted_as_rows
from entrule.predictors.decision import Decision
from entrule.predictors.surrogates import MOST_SURROGATES, Surrogate
from entrule.threads import Workers

if TYPE_CHECKING:
    import polars as pl

_LARGEST_TARGET = 1e140
_REGRESSION_TOLERANCE = 1e-14


class _CART(Learner):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Learner._parameter_constraints,
        "min_split": [Interval(Real, 0, None, closed="neither")],
        "min_leaf": [Interval(Real, 1e-3, None, closed="left")],
        "max_depth": [None, Interval(Integral, 0, UNLIMITED, closed="both")],
        "complexity": [Interval(Real, 0, 1, closed="both")],
        "cv": [None, Interval(Integral, 2, 1000, closed="both"), HasMethods("split"), list, tuple],
        "standard_errors": [Interval(Real, 0, None, closed="left")],
        "surrogates": [Interval(Integral, 0, MOST_SURROGATES, closed="both")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        min_split: float = 10,
        min_leaf: float = 1,
        max_depth: int | None = None,
        complexity: float = 0.0,
        cv: Any = 10,
        standard_errors: float = 1.0,
        surrogates: int = 5,
        random_state: Any = 0,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_split = min_split
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.complexity = complexity
        self.cv = cv
        self.standard_errors = standard_errors
        self.surrogates = surrogates
        self.random_state = random_state
        self.categorical = categorical
        self.n_jobs = n_jobs

    def pruning_sequence(self, X: Any, y: Any, sample_weight: Any = None) -> "pl.DataFrame":
        """The nested trees among which `fit` chooses, smallest first, like rpart's cptable.

        A tree is best for prices of a leaf from its `alpha` up. Risks are the mean cost or squared error. `complexity`
        is alpha as a share of the root's risk: with cv=None, that setting gives that tree.
        """
        import polars as pl

        self.check_settings()
        sequence, unit = self._sequence(counted_as_rows(self._sample(as_frame(X), y, sample_weight))[0])
        table = {
            "leaves": sequence.leaves,
            "alpha": sequence.alphas * unit,
            "complexity": sequence.alphas / (sequence.risks[-1] or 1.0),
            "risk": sequence.risks * unit,
        }
        if sequence.validated is not None and sequence.standard_errors is not None:
            table |= {"validated_risk": sequence.validated * unit, "standard_error": sequence.standard_errors * unit}
        chosen = np.arange(len(sequence.alphas)) == sequence.chosen(self.standard_errors)
        return pl.DataFrame({**table, "chosen": chosen}).reverse()

    def _sequence(self, sample: Sample) -> tuple[PruningSequence, float]:
        """The sequence, and the unit of its risks."""
        raise NotImplementedError

    def _limited(self, settings: Settings) -> Settings:
        return settings._replace(
            missing=SHARED if self.surrogates else WITH_MOST,
            surrogates=self.surrogates,
            least_split=self.min_split,
            least_leaf=self.min_leaf,
            max_depth=UNLIMITED if self.max_depth is None else self.max_depth,
        )

    def _grow(self, sample: Sample, problem: Problem, criterion: str, settings: Settings) -> PruningSequence:
        folds = [fold for fold in self._folds(sample) if fold.training.any() and fold.held_out.any()]
        with Workers(self.n_jobs) as workers:
            return pruning_sequence(problem, criterion, self._limited(settings), self.complexity, folds, workers)

    def _folds(self, sample: Sample) -> list[Fold]:
        if self.cv is None:
            return []
        if isinstance(self.cv, Integral):
            return deal_folds(sample.labels, int(self.cv), check_random_state(self.random_state))
        kept = np.ones(sample.rows, bool) if sample.kept is None else sample.kept
        labels, rows = np.full(len(kept), sample.labels[0]), np.arange(len(kept))
        labels[kept] = sample.labels
        try:
            splits = self.cv if isinstance(self.cv, list | tuple) else self.cv.split(rows[:, None], labels)
            return [Fold(*(np.isin(rows, rows[side])[kept] for side in split)) for split in splits]
        except (IndexError, TypeError, ValueError) as error:
            raise EntruleError(f"cv does not give training and test rows of this table: {error}") from error

    def _description(self) -> str:
        given = isinstance(self.cv, list | tuple)
        return super()._description().replace(f"cv={self.cv!r}", "cv=[...]") if given else super()._description()

    def _pruned(self, sequence: PruningSequence, sample: Sample) -> tuple[Draft, tuple[Surrogate, ...]]:
        draft, alpha = sequence.grown.draft, sequence.alphas[sequence.chosen(self.standard_errors)]
        reached = sequence.grown.parents >= 0
        draft.tests["column"][reached & (sequence.grown.alphas * (1 - 1e-9) <= alpha)] = LEAF
        return finished(draft, sample)


class CARTClassifier(Classifier, _CART):
    """Breiman, Friedman, Olshen and Stone's CART: two-way splits, surrogates, and pruning chosen by cross-validation.

    Parameters
    ----------
    criterion : "gini" or "twoing".
    priors : the classes' shares in the population, as a dictionary, a list in class order, or "equal". By default,
        their shares in the table.
    costs : costs[true][predicted], as a matrix in class order, or a dictionary by (true, predicted) or by true class.
    min_split, min_leaf : the weight that a node needs to be split, and that each branch needs.
    max_depth : by default, no limit.
    complexity : each added leaf must lower the risk by more than this share of the root's. rpart's cp.
    cv : a number of folds, a scikit-learn splitter, or a list of (training, test) row positions. With None,
        `complexity` alone prunes.
    standard_errors : the smallest tree within so many standard errors of the best is kept.
    surrogates : how many tests on other columns may route a missing value. With 0 it follows the larger branch.
    random_state : deals the folds.
    categorical : names or positions of columns whose numbers are codes.
    n_jobs : threads; by default, one per core.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_CART._parameter_constraints,
        "criterion": [StrOptions({"gini", "twoing"})],
        "priors": [None, StrOptions({"equal"}), Mapping, "array-like"],
        "costs": [None, Mapping, "array-like"],
    }

    def __init__(
        self,
        criterion: str = "gini",
        *,
        priors: Any = None,
        costs: Any = None,
        min_split: float = 10,
        min_leaf: float = 1,
        max_depth: int | None = None,
        complexity: float = 0.0,
        cv: Any = 10,
        standard_errors: float = 1.0,
        surrogates: int = 5,
        random_state: Any = 0,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            min_split=min_split,
            min_leaf=min_leaf,
            max_depth=max_depth,
            complexity=complexity,
            cv=cv,
            standard_errors=standard_errors,
            surrogates=surrogates,
            random_state=random_state,
            categorical=categorical,
            n_jobs=n_jobs,
        )
        self.criterion = criterion
        self.priors = priors
        self.costs = costs

    def _learn(self, sample: Sample) -> Learnt:
        sample, weight_unit = counted_as_rows(sample)
        draft, surrogates = self._pruned(self._sequence(sample)[0], sample)
        by_prior, by_cost, _ = self._factors(sample)
        values = replace(draft, class_weights=draft.class_weights / by_cost).frequencies()
        draft.class_weights = draft.class_weights / (by_prior * by_cost)
        tree = replace(draft.to_tree(sample, values, weight_unit), surrogates=surrogates).counted(sample)
        return Learnt(tree, Decision(costs=cost_matrix(self.costs, sample.target)))

    def _sequence(self, sample: Sample) -> tuple[PruningSequence, float]:
        by_prior, by_cost, costs = self._factors(sample)

        def judge(class_weights: Floats) -> tuple[Floats, Floats]:
            if self.costs is None:
                return class_weights.argmax(axis=1).astype(np.float64), leaf_errors(class_weights)
            risks = (class_weights / by_cost) @ costs
            return risks.argmin(axis=1).astype(np.float64), risks.min(axis=1)

        plain = self.priors is None and self.costs is None
        grown = sample if plain else sample.reweighted_by_class(by_prior * by_cost)
        # No subtree can save more than its root's errors, so growth can stop where those are too few to pay for a leaf.
        hopeless = self.complexity * leaf_errors(grown.class_weights[None])[0] if self.costs is None else 0.0
        settings = Settings(least_errors=hopeless)
        if isinstance(grown, RemoteSample):
            growth = self.criterion, self._limited(settings), self.complexity, self.cv or 0
            return remote_pruning_sequence(grown, by_cost, costs, judge, *growth), 1.0
        weights = by_prior[sample.labels] * (1.0 if sample.weights is None else sample.weights)
        problem = Problem(grown, sample.labels.astype(np.float64), weights, costs, judge)
        return self._grow(sample, problem, self.criterion, settings), 1.0

    def _factors(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """What priors multiply each class by, what costs then do for growth alone, and the costs."""
        totals, by_prior = sample.class_weights, np.ones(sample.classes)
        if self.priors is not None:
            present, priors = totals > 0, _priors(self.priors, sample)
            by_prior[present] = priors[present] / priors[present].sum() * totals.sum() / totals[present]
        given = cost_matrix(self.costs, sample.target)
        if given is None:
            return by_prior, np.ones(sample.classes), 1 - np.eye(sample.classes)
        return by_prior, cost_factors(given, totals * by_prior), np.array(given)


class CARTRegressor(Regressor, _CART):
    """CART for a numeric target: splits lower the squared error, and each leaf predicts its mean.

    The parameters mean what those of `CARTClassifier` do.
    """

    def _learn(self, sample: Sample) -> Learnt:
        sample, weight_unit = counted_as_rows(sample)
        sequence, unit = self._sequence(sample)
        draft, surrogates = self._pruned(sequence, sample)
        low, span = _extent(sample.labels)
        values = low + (draft.frequencies()[:, 1:] - 0.25) * 2 * span
        tree = replace(draft.to_tree(sample, values, weight_unit), surrogates=surrogates).counted(sample)
        # Leaves get their means afresh, free of the rounding that scaling brought.
        stops = tree.stops(sample.table)
        weights = np.bincount(stops, sample.weights, len(values))
        sums = np.bincount(stops, sample.labels * (1.0 if sample.weights is None else sample.weights), len(values))
        np.divide(sums, weights, out=values[:, 0], where=weights > 0)
        return Learnt(replace(tree, values=values, gains=tree.gains * unit / 2))

    def _sequence(self, sample: Sample) -> tuple[PruningSequence, float]:
        """Squared error is Gini's index for two classes, when each row is in both, with weights y and 1 - y.

        The target is scaled to between 1/4 and 3/4, so that no weight is near 0.
        """
        low, span = _extent(sample.labels)
        scaled = 0.25 + (sample.labels - low) / span / 2
        weights = np.ones(sample.rows) if sample.weights is None else sample.weights
        twice = Sample(
            sample.table.take(np.tile(np.arange(sample.rows), 2)),
            Column(sample.target.name, "category", (0, 1)),
            np.repeat(np.arange(2, dtype=np.int32), sample.rows),
            np.concatenate([weights * (1 - scaled), weights * scaled]),
        )
        variance = np.average((scaled - np.average(scaled, weights=weights)) ** 2, weights=weights)

        def judge(class_weights: Floats) -> tuple[Floats, Floats]:
            """Over a tree's leaves these risks add up to its squared error, which is all that pruning asks."""
            sizes = class_weights.sum(axis=1)
            means = class_weights[:, 1] / np.where(sizes > 0, sizes, 1.0)
            return means, sizes * (variance - (means - means[0]) ** 2)

        problem = Problem(twice, scaled, np.array(weights), np.empty((0, 0)), judge)
        return self._grow(sample, problem, "gini", Settings(tolerance=_REGRESSION_TOLERANCE)), 4 * span * span


def _extent(values: Floats) -> tuple[float, float]:
    if np.abs(values).max() > _LARGEST_TARGET:
        raise EntruleError(f"The target has values beyond {_LARGEST_TARGET:g}, whose squared errors would overflow.")
    return float(values.min()), float(values.max() - values.min()) or 1.0


def _priors(priors: Any, sample: Sample) -> Floats:
    try:
        if isinstance(priors := by_label(priors), Mapping):
            found = np.zeros(sample.classes)
            for label, share in priors.items():
                found[class_index(label, sample.target)] = share
        else:
            found = np.ones(sample.classes) if isinstance(priors, str) else np.array(priors, dtype=np.float64)
    except EntruleError:
        raise
    except (TypeError, ValueError) as error:
        raise EntruleError(f"Priors must be numbers: {error}.") from error
    if found.shape != (sample.classes,) or not (np.isfinite(found) & (found > 0))[sample.class_weights > 0].all():
        raise EntruleError(f"Priors need a positive number for each of the classes {listed(sample.target.categories)}.")
    return found
