"""CHAID's merging of the values of one column, by chi-square tests on its value-by-class table."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import stirling2

from entrule.arrays import Counts, Floats
from entrule.compiled import inline, kernel, step, step_kernel, wide
from entrule.growing.steering import summed_by
from entrule.measures.criteria import row_sum

# A floating column is ordinal but for its last line, of missing values, which may join any group.
NOMINAL, ORDINAL, FLOATING = range(3)
_EXHAUSTIVE_VALUES = 12
_STALE = -2


def merged_groups(table: Floats, scale: int, alpha: float, least: float, resplit: bool) -> Counts:
    """The group of each line, numbered from 0 in order of their first lines."""
    leaders, log_alpha = np.arange(len(table)), math.log(alpha)
    tried = set()
    while (grown := _merge(table, leaders, scale, log_alpha, least, resplit)) >= 0:
        if (partition := leaders.tobytes()) not in tried:  # merging and splitting could go round in circles
            tried.add(partition)
            _resplit(table, leaders, grown, scale, log_alpha)
    _number_groups(leaders)
    return leaders


@step_kernel
def _number_groups(leaders: Counts) -> None:
    groups = 0
    for line in range(len(leaders)):
        leads = leaders[line] == line
        leaders[line] = groups if leads else leaders[leaders[line]]
        groups += leads


@lru_cache(maxsize=4096)
def log_bonferroni(scale: int, values: int, groups: int) -> float:
    """The logarithm of the number of ways in which the values could have been put into the groups."""
    if scale == NOMINAL:
        return math.log(stirling2(values, groups, exact=True))
    if scale == ORDINAL:
        return math.log(math.comb(values - 1, groups - 1))
    return math.log(math.comb(values - 2, groups - 2) + groups * math.comb(values - 2, groups - 1))


def _resplit(table: Floats, leaders: Counts, leader: int, scale: int, log_alpha: float) -> None:
    """Divide a group of three or more lines in two, if the best way to do so is significant."""
    lines = np.flatnonzero(leaders == leader)
    count, own = len(lines), table[lines]
    if count < 3:
        return
    places = np.arange(count)
    if scale != NOMINAL:
        cuts = places >= places[1:, None]
        if scale == FLOATING and lines[-1] == len(table) - 1:
            cuts = np.concatenate([cuts, cuts[:-1] & (places < count - 1)])
    elif count <= _EXHAUSTIVE_VALUES:
        cuts = (np.arange(2, 1 << count, 2)[:, None] >> places & 1).astype(bool)
    else:
        orders = (own / own.sum(axis=1, keepdims=True)).T.argsort(axis=1, kind="stable").argsort(axis=1)
        cuts = (orders[:, None] >= places[1:, None]).reshape(-1, count)
    totals = own.sum(axis=0)
    sides = (cuts @ own)[:, totals > 0]
    shares = sides.sum(axis=1, keepdims=True) / totals.sum()
    best = cuts[
        ((sides - shares * totals[totals > 0]) ** 2 / totals[totals > 0] / (shares * (1 - shares))).sum(axis=1).argmax()
    ]
    if log_p_value(summed_by(best.astype(np.int64), own)) <= log_alpha:
        for side in (best, ~best):
            leaders[lines[side]] = lines[side][0]


@step_kernel
def log_chi_square_tail(statistic: float, freedom: int) -> float:
    """ln P(X > statistic), exact where the probability would round to 0.

    For a whole number of degrees of freedom the tail is a finite sum of Poisson terms, plus a normal tail if it is odd.
    """
    half = statistic / 2
    if freedom == 0 or half <= 0:
        return 0.0
    normal = -np.inf
    if freedom % 2 and half < 600:
        normal = math.log(math.erfc(math.sqrt(half)))
    elif freedom % 2:
        normal = math.log((1 - (1 - (3 - 7.5 / half) / (2 * half)) / (2 * half)) / math.sqrt(math.pi * half)) - half
    if freedom == 1:
        return normal
    power = freedom / 2 - 1
    logarithm, term, total = power * math.log(half) - half - math.lgamma(power + 1), 1.0, 1.0
    while power >= 1:
        term *= power / half
        total, power = total + term, power - 1
        if total > 1e100:
            logarithm, term, total = logarithm + math.log(total), term / total, 1.0
    logarithm += math.log(total)
    return min(max(logarithm, normal) + math.log1p(math.exp(-abs(logarithm - normal))), 0.0)


@kernel
def log_p_value(table: Floats) -> float:
    """Of Pearson's test, without Yates's correction, leaving out the classes that are absent."""
    lines, classes = table.shape
    sizes, total, statistic, present = np.empty(lines), 0.0, 0.0, 0
    for line in range(lines):
        sizes[line] = row_sum(table, line, classes)
        total += sizes[line]
    for label in range(classes):
        share = 0.0
        for line in range(lines):
            share += table[line, label] / total
        if share > 0:
            present += 1
            for line in range(lines):
                statistic += (table[line, label] - share * sizes[line]) ** 2 / (share * sizes[line])
    return log_chi_square_tail(statistic, (lines - 1) * (present - 1))


@inline
def _pair_statistic(sums: Floats, sizes: Floats, first: int, second: int) -> tuple[float, int]:
    statistic, freedom = 0.0, -1
    for label in range(sums.shape[1]):
        both = sums[first, label] + sums[second, label]
        if both > 0:
            freedom += 1
            statistic += (sums[first, label] * sizes[second] - sums[second, label] * sizes[first]) ** 2 / both
    return statistic / (sizes[first] * sizes[second]), freedom


@step
def _closest(sums: Floats, sizes: Floats, scale: int, group: int, direction: int) -> tuple[int, float]:
    """The most similar group after or before this one that it may join, or -1, and the log p-value of the pair."""
    best, best_log_p, best_statistic, best_freedom = -1, -np.inf, np.inf, -1
    floating, neighbours = len(sizes) - 1 if scale == FLOATING else -1, 0
    for other in range(group + direction, len(sizes) if direction > 0 else -1, direction):
        if sizes[other] > 0 and (scale == NOMINAL or neighbours == 0 or other == floating or group == floating):
            neighbours += 1
            statistic, freedom = _pair_statistic(sums, sizes, group, other)
            if freedom > best_freedom or statistic < best_statistic or freedom == 0:
                log_p = log_chi_square_tail(statistic, freedom)
                if log_p > best_log_p:
                    best, best_log_p, best_statistic, best_freedom = other, log_p, statistic, freedom
            if best_log_p == 0:
                break
    return best, best_log_p


@step
def _join(sums: Floats, sizes: Floats, leaders: Counts, first: int, second: int) -> None:
    for label in range(sums.shape[1]):
        sums[first, label] += sums[second, label]
    sizes[first], sizes[second] = sizes[first] + sizes[second], 0.0
    for line in range(second, len(leaders)):
        if leaders[line] == second:
            leaders[line] = first


@kernel
def _merge(table: Floats, leaders: Counts, scale: int, log_alpha: float, least: float, pause: bool) -> int:
    """Merge the most similar groups while they do not differ, and then those lighter than `least`. Returns -1.

    `leaders` holds the first line of each line's group. With `pause` it returns after one merge, with that group.
    Each group remembers its closest later one; where that is stale, the old p-value remains as an upper bound.
    """
    lines, classes = table.shape
    sums, sizes, groups, forward = np.zeros((lines, classes)), np.zeros(lines), 0, wide(1)
    partners, log_ps = np.empty(lines, np.int64), np.zeros(lines)
    for line in range(lines):
        partners[line] = _STALE
        groups += leaders[line] == line
        for label in range(classes):
            sums[leaders[line], label] += table[line, label]
            sizes[leaders[line]] += table[line, label]
    while groups > 2:
        first = wide(0)
        for group in range(lines):
            if sizes[group] > 0 and log_ps[group] > log_ps[first]:
                first = group
        if log_ps[first] <= log_alpha:
            break
        if partners[first] == _STALE:
            partners[first], log_ps[first] = _closest(sums, sizes, scale, first, forward)
            continue
        second = partners[first]
        _join(sums, sizes, leaders, first, second)
        groups -= 1
        if pause:
            return first
        for group in range(second):
            if sizes[group] > 0 and (partners[group] == first or partners[group] == second):
                partners[group] = _STALE
            if sizes[group] > 0 and group < first and log_ps[group] < 0:
                statistic, freedom = _pair_statistic(sums, sizes, group, first)
                log_p = log_chi_square_tail(statistic, freedom)
                if log_p >= log_ps[group]:
                    partners[group], log_ps[group] = _STALE, log_p
        log_ps[first] = 0.0
    while groups > 1:
        small = wide(0)
        for group in range(lines):
            if 0 < sizes[group] < sizes[small]:
                small = group
        if sizes[small] >= least:
            break
        before, log_p_before = _closest(sums, sizes, scale, small, -forward)
        after, log_p_after = _closest(sums, sizes, scale, small, forward)
        first, second = (before, small) if log_p_before >= log_p_after else (small, after)
        _join(sums, sizes, leaders, first, second)
        groups -= 1
    return -1
