"""Whether predictions agree with the truth more than chance would have them."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import special

from entrule.arrays import Array, Counts, Floats
from entrule.data.sample import Sample
from entrule.evaluation.cases import Cases, Predictions
from entrule.evaluation.results import SIGNIFICANT


def p_value(cases: Cases, predictions: Predictions) -> float:
    """A one-sided permutation test of the covariance of predictions and outcomes, shuffling within each fold.

    The first three moments of the shuffled covariance are known exactly, so no shuffling is done. The third matters
    when a class is rare.
    """
    sample = cases.sample
    terms, all_centred, variance, third = np.zeros(sample.rows), np.zeros_like(predictions.estimates), 0.0, 0.0
    for part in predictions.parts:
        labels, estimates = sample.labels[part], predictions.estimates[part]
        rows = len(labels)
        if rows < 2 or not np.ptp(estimates, axis=0).any():
            continue
        all_centred[part] = centred = estimates - estimates.mean(axis=0)
        if sample.classes:
            counts = np.bincount(labels, minlength=sample.classes)
            payoffs = centred - (centred @ counts / rows)[:, None]
            terms[part] = payoffs[np.arange(rows), labels]
            squares, cubes = (float(each.sum(axis=0) @ counts) for each in (payoffs**2, payoffs**2 * payoffs))
        else:
            scale = sample.labels.std() or 1.0
            said, happened = centred[:, 0] / scale, (labels - labels.mean()) / scale
            terms[part] = said * happened
            squares, cubes = (said**2).sum() * (happened**2).sum(), (said**3).sum() * (happened**3).sum()
        variance += squares / (rows - 1)
        third += cubes * rows / ((rows - 1) * (rows - 2)) if rows > 2 else 0.0
    if variance < 1e-18:
        return 1.0
    # Each fold's outcomes trained the other folds' models, so every chance likeness of two rows is counted twice.
    inflation = 2.0 if len(predictions.starts) > 1 else 1.0
    if cases.groups is not None:
        groups = np.unique(cases.groups, return_inverse=True)[1]
        inflation *= max(1.0, _observed_effect(groups, terms), _expected_effect(groups, sample, all_centred))
    return _upper_tail(terms.sum() / math.sqrt(variance * inflation), max(third / variance**1.5, 0.0))


def _observed_effect(groups: Counts, terms: Floats) -> float:
    """How much more the groups' sums vary than those of independent rows would, allowing for how few they are."""
    sums = np.bincount(groups, terms - terms.mean())
    if len(sums) < 2 or not terms.any():
        return 1.0
    few = (special.stdtrit(len(sums) - 1, SIGNIFICANT) / special.ndtri(SIGNIFICANT)) ** 2 / (1 - 1 / len(sums))
    return float(few * (sums**2).sum() / (terms**2).sum())


def _expected_effect(groups: Counts, sample: Sample, centred: Floats) -> float:
    """Moulton's factor, from how alike each group's outcomes and predictions are. Few groups fool it less."""
    sizes = np.bincount(groups)
    if sizes.max() < 2 or len(sizes) < 2:
        return 1.0

    def clumping(columns: Iterable[Array]) -> float:
        squares = [(np.sum(np.bincount(groups, values) ** 2), values @ values) for values in columns]
        of_groups, of_rows = np.sum(squares, axis=0)
        return float(of_groups / of_rows - 1) if of_rows else 0.0

    outcomes = (sample.labels == label for label in range(sample.classes)) if sample.classes else [sample.labels]
    likeness = clumping(values - values.mean() for values in outcomes) * sample.rows / (sizes @ (sizes - 1))
    return (1 + float(np.clip(likeness, 0, 1)) * clumping(centred.T)) / (1 - 1 / len(sizes))


def _upper_tail(deviations: float, skewness: float) -> float:
    """Of a gamma distribution, by Wilson and Hilferty's cube root."""
    if skewness > 1e-6:
        deviations = 6 / skewness * (math.cbrt(1 + skewness * deviations / 2) - 1) + skewness / 6
    return math.erfc(deviations / math.sqrt(2)) / 2
