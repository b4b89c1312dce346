"""Bitsets over only the rows that hold one root item, which keeps them short however sparse the data is.

`bits` is laid out as runs of `words` words: the shift of each word, a run that takes the unwanted items, the
bitset of each chosen item, and then whatever the kernel needs.
"""

import numpy as np

from entrule.compiled import inline, step, unsigned
from entrule.data.baskets_bits import BLOCK, lowest_bit, prefetch
from entrule.mining.index import Index
from entrule.mining.workspace import BITS_WANTED, NUMBERS_WANTED, Workspace

FIRST_ITEM = 2


@inline
def _is_weighted(index: Index) -> bool:
    return len(index.shifts) > 0 and bool(index.shifts[-1])


@inline
def _row_at(index: Index, place: int) -> int:
    """Also starts loading the rows that come later, since an item's rows lie far apart in memory."""
    last = len(index.rows) - 1
    prefetch(index.starts, index.rows[unsigned(min(place + 16, last))])
    prefetch(index.items, index.starts[index.rows[unsigned(min(place + 8, last))]])
    return unsigned(index.rows[unsigned(place)])


@step
def choose(index: Index, space: Workspace, root: int, below: int, min_count: int) -> tuple[int, int, int, int]:
    """Fill `chosen` with the items under `below` that share `min_count` baskets with the root, ascending.

    Returns their number, the root's own count, the words in a bitset, and the lines read.
    """
    counts, marks, is_weighted = space.counts, space.marks, _is_weighted(index)
    total, lines, position, shift = 0, 0, 0, 0
    for place in range(index.row_starts[root], index.row_starts[root + 1]):
        row = _row_at(index, place)
        if is_weighted and index.shifts[row] != shift:
            shift, position = index.shifts[row], (position + 63) & ~63
        position += 1
        weight = 1 << shift
        total += weight
        for line in range(np.uint64(index.starts[row]), np.uint64(index.starts[row + unsigned(1)])):
            item = index.items[line]
            if item >= below:
                break
            counts[item] += weight
            lines += 1

    chosen = 0
    if below <= 2 * lines:
        for item in range(below):
            space.chosen[chosen], space.chosen_counts[chosen] = item, counts[item]
            chosen += counts[item] >= min_count
            counts[item] = 0
    else:  # reading the rows again is quicker than reading every item's count
        for place in range(index.row_starts[root], index.row_starts[root + 1]):
            row = index.rows[place]
            for line in range(np.uint64(index.starts[row]), np.uint64(index.starts[row + 1])):
                item = index.items[line]
                if item >= below:
                    break
                if counts[item] >= min_count:
                    marks[item >> 6] |= 1 << (item & 63)
                else:
                    counts[item] = 0
        for at in range((below + 63) >> 6):
            while marks[at]:
                item = at * 64 + lowest_bit(marks[at])
                marks[at] &= marks[at] - 1
                space.chosen[chosen], space.chosen_counts[chosen] = item, counts[item]
                counts[item] = 0
                chosen += 1
    return chosen, total, (position + 64 * BLOCK - 1) // (64 * BLOCK) * BLOCK, lines


@inline
def has_room(space: Workspace, words: int, numbers: int) -> bool:
    space.state[BITS_WANTED], space.state[NUMBERS_WANTED] = words, numbers
    return words <= len(space.bits) and numbers <= len(space.numbers)


@step
def project(index: Index, space: Workspace, root: int, chosen: int, words: int, full: int) -> None:
    """Write the bitsets of the first `chosen` items, and at `full` that of the root.

    The first 64 * words numbers become the row at each bit, and `positions` the bit of each of those rows.
    """
    bits, slots = space.bits, space.slots
    for at in range((FIRST_ITEM + chosen) * words):
        bits[at] = 0
    for at in range(words):
        bits[full + at] = 0
    for local in range(chosen):
        slots[space.chosen[local]] = (local + 1) * words
    last = space.chosen[chosen - 1] if chosen else -1
    position, shift, is_weighted = 0, 0, _is_weighted(index)
    for place in range(index.row_starts[root], index.row_starts[root + 1]):
        row = index.rows[place]
        if is_weighted and index.shifts[row] != shift:
            shift, position = index.shifts[row], (position + 63) & ~63
        word, bit = position >> 6, 1 << (position & 63)
        bits[word] = shift
        bits[full + word] |= bit
        space.numbers[position], space.positions[row] = row, position
        position += 1
        for line in range(np.uint64(index.starts[row]), np.uint64(index.starts[row + 1])):
            item = index.items[line]
            if item > last:
                break
            bits[np.uint64(words + word + slots[item])] |= bit
    for local in range(chosen):
        slots[space.chosen[local]] = 0


@step
def count_along_rows(index: Index, space: Workspace, cover: int, words: int, low: int, high: int, sign: int) -> int:
    """Add to `counts` the items in [low, high) of the rows in a cover, or with sign 0 clear them.

    Returns the highest count reached.
    """
    highest = 0
    for at in range(words):
        word, weight = space.bits[cover + at], 1 << space.bits[at]
        while word:
            row = space.numbers[at * 64 + lowest_bit(word)]
            word &= word - 1
            for line in range(np.uint64(index.starts[row]), np.uint64(index.starts[row + 1])):
                item = index.items[line]
                if item >= high:
                    break
                if item >= low:
                    space.counts[item] = sign * (space.counts[item] + weight)
                    highest = max(highest, space.counts[item])
    return highest
