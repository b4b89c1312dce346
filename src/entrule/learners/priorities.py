"""Class weights and costs, as users give them to any learner."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from entrule.arrays import Floats
from entrule.data.columns import Column
from entrule.data.sample import Sample
from entrule.data.series import is_from
from entrule.errors import EntruleError, unknown_name
from entrule.predictors.decision import Decision


def positive_class(positive: Any, sample: Sample) -> int:
    """By default the rarest class; the last on ties."""
    if positive is not None:
        return class_index(positive, sample.target)
    weights = np.where(sample.class_counts > 0, sample.class_weights, np.inf)
    return sample.classes - 1 - int(weights[::-1].argmin())


def decision_for(sample: Sample, positive: Any, threshold: float | None, class_weight: Any, costs: Any) -> Decision:
    """A class's weight multiplies the cost of missing it."""
    matrix = cost_matrix(costs, sample.target)
    if class_weight is not None:
        mistakes = 1 - np.eye(sample.classes) if matrix is None else np.array(matrix)
        matrix = cost_matrix(mistakes * class_factors(class_weight, sample)[:, None], sample.target)
    return Decision(positive_class(positive, sample), None if threshold is None else float(threshold), matrix)


def class_index(label: Any, target: Column) -> int:
    """The class that a user means, who may have typed 1 as "1" or True as "true"."""
    if label in target.codes:
        return target.codes[label]
    matches = [code for name, code in target.codes.items() if str(name).casefold() == str(label).casefold()]
    if len(matches) != 1:
        raise unknown_name("class", label, target.categories)
    return matches[0]


def class_factors(class_weight: Mapping[Any, float] | str | None, sample: Sample) -> Floats:
    """What each class's rows are multiplied by. "balanced" gives every class the same total weight."""
    factors = np.ones(sample.classes)
    if isinstance(class_weight, str):
        present = sample.class_weights > 0
        factors[present] = sample.class_weights.sum() / present.sum() / sample.class_weights[present]
    else:
        for label, factor in (class_weight or {}).items():
            factors[class_index(label, sample.target)] = factor
    if not (np.isfinite(factors) & (factors > 0)).all():
        raise EntruleError(f"Class weights must be positive numbers, not {class_weight!r}.")
    return factors


def cost_matrix(costs: Any, target: Column) -> tuple[tuple[float, ...], ...] | None:
    """costs[true][predicted], from a matrix in class order or from a dictionary.

    The dictionary's keys are (true, predicted) pairs, or classes, for the cost of missing that class. Any other
    mistake costs 1.
    """
    if costs is None:
        return None
    classes, costs = len(target.categories), by_label(costs)
    try:
        matrix = _from_mapping(costs, target) if isinstance(costs, Mapping) else np.array(costs, dtype=np.float64)
    except EntruleError:
        raise
    except (TypeError, ValueError) as error:
        raise EntruleError(f"Costs must be numbers: {error}.") from error
    if matrix.shape != (classes, classes):
        raise EntruleError(f"The costs must be {classes} by {classes}, for the classes {list(target.categories)}.")
    if not (np.isfinite(matrix) & (matrix >= 0)).all():
        raise EntruleError("Costs must be finite and not negative.")
    return tuple(map(tuple, matrix.tolist()))


def by_label(given: Any) -> Any:
    """A pandas Series or DataFrame as a dictionary, so that its labels count and not its order."""
    if not is_from("pandas", given, "Series", "DataFrame") or is_from("pandas", given.index, "RangeIndex"):
        return given
    if given.ndim == 1:
        return given.to_dict()
    return given.stack().to_dict()


def _from_mapping(costs: Mapping[Any, float], target: Column) -> Floats:
    mistakes = 1 - np.eye(len(target.categories))
    matrix = mistakes.copy()
    for key, cost in costs.items():
        if isinstance(key, tuple):
            true, predicted = key
            matrix[class_index(true, target), class_index(predicted, target)] = cost
        else:
            matrix[class_index(key, target)] = mistakes[class_index(key, target)] * cost
    return matrix
