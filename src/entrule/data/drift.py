"""How new rows differ from those that a model learnt from."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from entrule.data.series import typical_size
from entrule.data.table import MatrixColumns, Table
from entrule.data.text import number_text, plural

_UNSEEN = "a category that training never saw, treated as missing"
_BLANK = "a missing value, which training never saw"
_FEWEST_ROWS, _SAMPLED_ROWS = 50, 500
_MANY = 0.25
_OTHER_SCALE = 10
_LOST_BY_PANDAS = ("NA", "N/A", "None", "null", "NULL")


def unfamiliar_counts(table: Table, used: Iterable[int]) -> Counter[tuple[str, str]]:
    """By column and kind, the new rows that hold what training never saw."""
    counts = Counter({(name, _UNSEEN): count for name, count in table.unseen.items()})
    for index in used:
        if not (role := table.columns[index]).has_missing:
            counts[role.name, _BLANK] = int(table.missing(index).sum()) - table.unseen.get(role.name, 0)
    return +counts


def unfamiliar_notes(counts: Counter[tuple[str, str]]) -> list[str]:
    return [f"{name}: {plural(count, 'row')} with {what}." for (name, what), count in counts.items()]


def drift_warnings(table: Table, used: Iterable[int]) -> list[str]:
    """Changes so large that the column was probably exported or read in another way."""
    if table.rows < _FEWEST_ROWS or isinstance(table.values, MatrixColumns):
        return []
    return list(dict.fromkeys(warning for index in used for warning in _changes(table, index)))


def _changes(table: Table, index: int) -> Iterator[str]:
    role, name = table.columns[index], repr(table.columns[index].given.name)
    if table.unseen.get(role.name, 0) >= _MANY * table.rows:
        yield (
            f"Many rows of {name} have a category that training never saw, such as {table.first_unseen[role.name]!r}. "
            "They are treated as missing."
        )
        return
    values = table.values[index][:: table.rows // _SAMPLED_ROWS | 1]
    blanks = np.count_nonzero(values < 0 if role.is_category else np.isnan(values))
    if blanks == len(values) and table.missing(index).all():
        yield f"The model uses {name}, which is blank in every row."
    elif blanks and not role.has_missing:
        if role.name not in table.unseen and (lost := [word for word in _LOST_BY_PANDAS if word in role.codes]):
            yield f"{name} had no blanks in training. If pandas made them of {lost[0]!r}, set keep_default_na=False."
        elif blanks >= _MANY * len(values):
            yield f"Many rows of {name} are blank, where training had no blanks."
    size = role.typical and np.count_nonzero(values) - blanks >= _FEWEST_ROWS / 2 and typical_size(values)
    if size and role.typical and not 1 / _OTHER_SCALE < size / role.typical < _OTHER_SCALE:
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        if _MANY < np.mean(sizes < size**0.5 * role.typical**0.5) < 1 - _MANY:
            return  # the median of two clusters has only jumped from one to the other
        now, then = number_text(size), number_text(role.typical)
        yield f"The numbers of {name} are about {now}, but in training were about {then}. Check their unit."
