"""The encoded table that learners and predictors read."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from entrule.arrays import Array, Floats, Mask
from entrule.data.columns import Column, DatePart, Label
from entrule.data.dates import DAY, microseconds, part_column, part_values
from entrule.data.files.spellings import as_spreadsheets_spell
from entrule.data.frames import Frame, as_frame
from entrule.data.series import Series, recode
from entrule.errors import EntruleError, listed

_UNREAD = np.empty(0)


class MatrixColumns(tuple[Array, ...]):
    """The columns of one array, which lie evenly spaced in memory."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class Table:
    """One array per column, sharing the user's memory where it can, and never written to.

    Numbers keep their dtype, with NaN for missing, and are compared as float64. Dates are microseconds since 1970.
    Categories are codes into `Column.categories`, with -1 for a value that is missing or was never seen in training.
    """

    columns: tuple[Column, ...]
    values: tuple[Array, ...]
    rows: int
    unseen: dict[str, int] = field(default_factory=dict)
    """For each column that has some, the number of rows with a category that training never saw."""
    first_unseen: dict[str, Label] = field(default_factory=dict)

    def numbers(self, index: int) -> Floats:
        return np.ascontiguousarray(self.values[index], dtype=np.float64)

    def missing(self, index: int) -> Mask:
        values = self.values[index]
        return values < 0 if self.columns[index].is_category else np.isnan(values)

    def take(self, rows: Array) -> "Table":
        """The rows at these positions."""
        return Table(self.columns, tuple(values[rows] if len(values) else values for values in self.values), len(rows))

    def select(self, indexes: Sequence[int]) -> "Table":
        return Table(tuple(self.columns[i] for i in indexes), tuple(self.values[i] for i in indexes), self.rows)

    def with_date_part(self, index: int, part: DatePart) -> "Table":
        """The table with one more column, derived from a date column."""
        column, values = part_column(self.columns[index], part), part_values(self.values[index], part)
        return Table((*self.columns, column), (*self.values, values), self.rows)


def encode(data: Any, categorical: Iterable[str | int] | None = None, n_jobs: int | None = None) -> Table:
    """Decide each column's role from its type. `categorical` names columns of numbers that are codes."""
    frame = as_frame(data)
    frame.check_names_differ()
    forced = {frame.index(key) for key in ([categorical] if isinstance(categorical, str) else categorical or ())}
    columns, values = [], []
    for index, found in enumerate(frame.read(range(len(frame.names)), n_jobs)):
        series = found.as_category() if index in forced else found
        columns.append(Column(frame.names[index], series.kind, series.labels, series.has_missing, series.utc))
        values.append(series.values)
    return Table(tuple(columns), tuple(values), frame.rows)


def encode_like(
    data: Any, columns: tuple[Column, ...], used: Collection[int] | None = None, n_jobs: int | None = None
) -> Table:
    """Read new rows by stored roles, matching columns by name. Only the `used` columns are read, or needed."""
    frame = as_frame(data)
    if frame.matrix is not None and len(columns) == len(frame.names) == sum(map(_is_number, columns)):
        return Table(columns, MatrixColumns(frame.matrix.T), frame.rows)
    wanted = range(len(columns)) if used is None else used
    positions = column_positions(frame, columns, [columns[index].given.name for index in wanted])
    values = [_UNREAD] * len(columns)
    unseen, first_unseen = {}, {}
    for index, series in zip(wanted, frame.read(positions, n_jobs), strict=True):
        column = columns[index]
        if column.given.is_category:
            found = series.as_category()
            values[index] = category_codes(found, column)
            if count := np.count_nonzero(values[index] < 0) - np.count_nonzero(found.values < 0):
                first = ((values[index] < 0) & (found.values >= 0)).argmax()
                unseen[column.name], first_unseen[column.name] = int(count), found.labels[found.values[first]]
        else:
            ordered = _ordered_values(series, column.given)
            values[index] = part_values(ordered, column.part) if column.part else ordered
    return Table(columns, tuple(values), frame.rows, unseen, first_unseen)


def category_codes(series: Series, column: Column) -> Array:
    """A category series in the codes of a stored column."""
    if series.labels == column.categories:
        return series.values
    codes = [column.codes.get(label, -1) for label in labels_like(series.labels, column)]
    return recode(series.values, codes, len(column.categories))


def labels_like(labels: Sequence[Label], column: Column) -> list[Label]:
    """The labels in the type of a column's own. pandas makes 1 of the code 01, as a spreadsheet does."""
    stored = type(column.categories[0]) if column.categories else str
    given = [_label_as(label, stored) for label in labels]
    if stored is not str or not labels or isinstance(labels[0], str):
        return given
    unknown = [str(label) for label in given if label not in column.codes]
    known = as_spreadsheets_spell(unknown, list(map(str, column.categories))) if unknown else {}
    return [known.get(str(label), label) for label in given]


def _is_number(column: Column) -> bool:
    return column.kind == "number" and not column.part


def _label_as(label: Label, stored: type) -> Label:
    """One file may give 7 or True where another gave "7" or "true"."""
    if isinstance(label, str) == (stored is str):
        return label
    if not isinstance(label, str):
        return str(label)
    if stored is bool:
        return {"true": True, "false": False}.get(label.strip().lower(), label)
    try:
        return int(label) if label.isdecimal() else float(label)
    except ValueError:
        return label


def column_positions(frame: Frame, columns: tuple[Column, ...], names: list[str]) -> list[int]:
    if not frame.named:
        given = {name: index for index, name in enumerate(dict.fromkeys(column.given.name for column in columns))}
        if len(frame.names) != len(given):
            raise EntruleError(
                f"X has {len(frame.names)} features, but the model is expecting {len(given)} features as input."
            )
        return [given[name] for name in names]
    positions = frame.find_all(names)
    if absent := dict.fromkeys(name for name in names if name not in positions):
        if all(column.name == f"x{index}" for index, column in enumerate(columns)):  # fitted on a bare array
            return column_positions(Frame(frame.names, frame.rows, frame.source_column, named=False), columns, names)
        raise EntruleError(f"The model uses {listed(absent)}, which the table does not have.")
    return [positions[name] for name in names]


def _ordered_values(series: Series, column: Column) -> Array:
    if series.kind == "category":
        values = _from_text(series, column)
    elif (series.kind == "number") != (column.kind == "number") and not np.isnan(series.values).all():
        raise EntruleError(f"Column {column.name!r} held {column.kind}s in training, but now holds {series.kind}s.")
    else:
        values = series.values
    return values - values % DAY if column.kind == "date" else values


def _from_text(series: Series, column: Column) -> Array:
    with suppress(ValueError):  # plain text needs no polars
        if column.kind != "number":
            return microseconds(np.array([*map(str, series.labels), None], "datetime64[us]"))[series.values]
        if not column.decimal_comma:
            return np.array([*map(float, series.labels), np.nan]).take(series.values)
    from entrule.data.files.frame_text import read_by_role

    return read_by_role(series, column).values
