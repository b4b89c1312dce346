"""Making room for the categories and classes that later rows bring."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from entrule.arrays import Counts
from entrule.data.columns import Column, Label
from entrule.data.frames import Frame
from entrule.data.series import Series, coded
from entrule.data.table import Table, category_codes, column_positions, encode_like, labels_like


def encode_widening(frame: Frame, columns: tuple[Column, ...], blank: Collection[int]) -> Table:
    """New rows by stored roles, under columns that have their new categories.

    A `blank` column has had no value yet, so these rows decide its kind.
    """

    def series(column: Column) -> Series:
        return frame.series(column_positions(frame, columns, [column.name])[0])

    def typed(column: Column) -> Column:
        found = series(column)
        is_blank = not found.labels if found.kind == "category" else np.isnan(found.values).all()
        return column if is_blank else replace(column, kind=found.kind, categories=found.labels, utc=found.utc)

    columns = tuple(typed(column) if index in blank else column for index, column in enumerate(columns))
    table = encode_like(frame, columns)
    if not table.unseen:
        return table
    wider = (
        widened(each, series(each).as_category().labels) if each.name in table.unseen else each for each in columns
    )
    return encode_like(frame, tuple(wider))


def widened(column: Column, labels: Sequence[Label]) -> Column:
    """Categories stay sorted, unless they have a declared order. New ones then follow, or come with a fuller order."""
    known = column.categories
    given = labels_like(labels, column) if known else list(labels)
    if not (new := [label for label in given if label not in column.codes]):
        return column
    if not _is_sorted(labels) and set(known) <= set(given):
        merged, declared = given, True
    else:
        merged, declared = [*known, *new], not _is_sorted(known)
    return replace(column, categories=coded(np.empty(0, np.int64), merged, declared).labels)


def new_codes(before: Column, after: Column) -> Counts:
    """The code in `after` of each category of `before`, or -1."""
    series = Series("category", np.arange(len(before.categories)), before.categories)
    return category_codes(series, after).astype(np.int64)


def _is_sorted(labels: Sequence[Label]) -> bool:
    return list(labels) == sorted(labels)
