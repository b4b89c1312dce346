"""The best condition on each column, from a histogram of the loss's slope and curvature."""

import math
from typing import NamedTuple

import numpy as np

from entrule.arrays import Array, Counts, Floats
from entrule.compiled import inline, kernel, step, unsigned

MOST_NAMED = 6
# Neighbouring thresholds pick nearly the same rows, so many of them are worth only a few independent tries.
_INDEPENDENT_CUTS = 8


class Menu(NamedTuple):
    """What the search may ask of each column, and at what price."""

    starts: Counts
    """Where its bins begin in a histogram."""
    is_category: Counts
    directions: Counts
    """1 or -1 if the risk may only rise or only fall with it, else 0."""
    entry_costs: Floats
    detail_costs: Floats
    """A condition must gain its column's entry cost, plus this times its detail, in log-likelihood."""


@inline
def _gain(slope: float, curvature: float, whole: float, damping: float) -> float:
    """What one Newton step gains by moving these rows away from the rest. `slope` is positive in the wanted way."""
    return max(slope, 0.0) ** 2 / (2 * (curvature * (1 - curvature / whole) + damping))


@kernel
def scan(
    histograms: Floats,
    signs: Counts,
    menu: Menu,
    whole: float,
    damping: float,
    gains: Floats,
    details: Floats,
    passes: Array,
) -> None:
    """For each histogram and column, fill in the best condition that moves the score by `signs[histogram]`.

    `whole` is the curvature of all rows. A gain of 0 means that there is no such condition.
    """
    sums, order = np.empty((3, passes.shape[2])), np.empty(passes.shape[2], np.int64)
    for at in range(len(histograms)):
        for slot in range(len(menu.is_category)):
            bins, sign = histograms[at, menu.starts[slot] : menu.starts[slot + 1]], signs[at]
            rate, passing = menu.detail_costs[slot], passes[at, slot]
            if menu.is_category[slot]:
                gain, detail = _best_set(bins, sign, whole, damping, rate, order, passing)
            else:
                gain, detail = _best_range(
                    bins, sign, sign * menu.directions[slot], whole, damping, rate, sums, passing
                )
            gains[at, slot], details[at, slot] = gain, detail


@step
def _best_range(
    bins: Floats, sign: int, way: int, whole: float, damping: float, rate: float, sums: Floats, passing: Array
) -> tuple[float, float]:
    """The best run of bins, with or without missing values. If `way` is not 0, it must reach that end."""
    count = len(bins) - 2
    slopes, curvatures, gains = sums[0], sums[1], sums[2]
    slopes[0] = curvatures[0] = slope = curvature = 0.0
    for index in range(count):
        slope, curvature = slope + sign * bins[index, 0], curvature + bins[index, 1]
        slopes[index + 1], curvatures[index + 1] = slope, curvature
    everything = curvatures[count] + bins[count, 1]
    bound_detail = math.log(2.0 * max(1, min(count - 1, _INDEPENDENT_CUTS)))
    best, best_gain, best_detail, best_low, best_high, best_missing = -np.inf, 0.0, 0.0, 0, 0, 0
    for missing in range(2 if bins[count, 1] > 0 else 1):
        extra_slope, extra_curvature = missing * sign * bins[count, 0], missing * bins[count, 1]
        # From each end, first find the best far bound; then, keeping that, the best near one.
        for towards in (1, -1):
            anchor = 0 if towards > 0 else count
            if way * towards > 0:
                continue
            for _ in range(1 if way else 2):
                first, stop = (anchor, count + 1) if towards > 0 else (0, anchor + 1)
                anchor_slope, anchor_curvature = slopes[anchor], curvatures[anchor]
                for other in range(unsigned(first), unsigned(stop)):  # on its own, to become vector instructions
                    curvature = towards * (curvatures[other] - anchor_curvature) + extra_curvature
                    gain = _gain(towards * (slopes[other] - anchor_slope) + extra_slope, curvature, whole, damping)
                    gains[other] = gain if curvature < everything else 0.0
                top = 0.0
                for other in range(unsigned(first), unsigned(stop)):
                    top = gains[other] if gains[other] > top else top
                if top == 0:
                    break
                reach = anchor
                while gains[unsigned(reach)] != top:
                    reach += towards
                low, high = min(anchor, reach), max(anchor, reach)
                low, high = low if curvatures[low] > 0 else 0, high if curvatures[high] < curvatures[count] else count
                bounds = (low > 0) + (high < count) if low < high else 0
                detail = bounds * bound_detail + math.log(2.0) * (missing == (bounds > 0))
                if top - rate * detail > best:
                    best, best_gain, best_detail = top - rate * detail, top, detail
                    best_low, best_high, best_missing = low, high, missing
                anchor, towards = reach, -towards
    for index in range(best_low, best_high):
        passing[index] = 1
    passing[count] = best_missing
    return best_gain, best_detail


@step
def _best_set(
    bins: Floats, sign: int, whole: float, damping: float, rate: float, order: Counts, passing: Array
) -> tuple[float, float]:
    """The best few categories to name, as those that pass or as those that fail. A negation takes missing values."""
    count = len(bins) - 2
    all_slope, everything, present = 0.0, 0.0, 0
    for index in range(count + 2):
        all_slope += sign * bins[index, 0]
        everything += bins[index, 1]
        present += index < count and bins[index, 1] > 0
    best, best_gain, best_detail = -np.inf, 0.0, 0.0
    # The forms are: in the set; in the set or missing; not in the set; not missing.
    for form in range(4):
        if form % 2 and bins[count, 1] == 0:
            continue
        towards = 1 if form < 2 else -1
        slope, curvature = (0.0, 0.0) if form < 2 else (all_slope, everything)
        if form % 2:
            slope, curvature = slope + towards * sign * bins[count, 0], curvature + towards * bins[count, 1]
        choices, named = 0.0, 0
        while True:
            # Saying "is missing" is free, and any other mention of missing values is not.
            detail = choices + math.log(2.0) * ((form % 2 and named > 0) or form == 3 or named == count)
            gain = _gain(slope, curvature, whole, damping)
            # The slight charge for a negation makes "sex = f" win over "sex is not m".
            if gain > 0 and curvature < everything and gain - rate * detail - 1e-9 * (form + named) > best:
                best, best_gain, best_detail = gain - rate * detail - 1e-9 * (form + named), gain, detail
                for index in range(count + 2):
                    passing[index] = form >= 2
                for index in range(named):
                    passing[order[index]] = form < 2
                passing[count] = form in (1, 2)
            if form == 3 or named == min(MOST_NAMED, present):
                break
            top, chosen = -1.0, -1
            for index in range(count):
                more = _gain(
                    slope + towards * sign * bins[index, 0], curvature + towards * bins[index, 1], whole, damping
                )
                if more > top and bins[index, 1] > 0:
                    taken = False
                    for earlier in range(named):
                        taken |= order[earlier] == index
                    if not taken:
                        top, chosen = more, index
            if named and top <= gain:
                break
            order[named] = chosen
            named += 1
            slope, curvature = slope + towards * sign * bins[chosen, 0], curvature + towards * bins[chosen, 1]
            choices += math.log(max(1.0, (count - named + 1) / named))
    return best_gain, best_detail
