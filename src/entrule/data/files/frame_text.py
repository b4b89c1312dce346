"""Reading the text in a dataframe, such as $1,200 or 31/01/2024, as the cells of a file are read."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from entrule.data.columns import Column, Notation
from entrule.data.files.cells import Cells, TextColumn
from entrule.data.files.column_reader import ColumnReader
from entrule.data.files.context import COLUMNS, Context, Decisions, notations, sentences
from entrule.data.files.dates import looks_dated
from entrule.data.files.numerals import looks_numeric
from entrule.data.files.options import WORK_IT_OUT
from entrule.data.files.spellings import MISSING_IN_VALUES
from entrule.data.frames import Frame
from entrule.data.series import Series, read_series
from entrule.errors import EntruleError

_FEW_LABELS = 20


class TypedFrame(NamedTuple):
    """The fields after `frame` are those of `FileTable`."""

    frame: Frame
    notes: list[str]
    notation: dict[str, Notation]


def read_by_role(series: Series, role: Column) -> Series:
    """Text as the numbers or dates that a model expects."""
    return read_series(_readers({role.name: _as_text(series)})[role.name].by_role(role), role.name)


def with_text_read(frame: Frame, indexes: Iterable[int]) -> TypedFrame:
    """Those of the columns that hold numbers or dates as text become such."""
    found = ((frame.names[index], frame.series(index)) for index in indexes if _is_text(frame.source_column(index)))
    texts = {name: _as_text(series) for name, series in found if _may_hold_values(series)}
    values, decisions = {}, {}
    for name, reader in _readers(texts).items():
        try:
            column = reader.sniffed()
        except EntruleError as error:  # its advice is about files
            decisions[name] = Decisions([f"{str(error).rpartition('. ')[0]}. It was kept as text."])
            continue
        if column.dtype.is_temporal() or (column.dtype.is_numeric() and _are_quantities(reader, column)):
            kind = "numbers" if column.dtype.is_numeric() else "dates"
            reader.decisions.notes.insert(0, f"Read the text of {COLUMNS} as {kind}; `categorical` keeps it as text.")
            values[name], decisions[name] = column, reader.decisions

    def source_column(index: int) -> object:
        return values[name] if (name := frame.names[index]) in values else frame.source_column(index)

    typed = replace(frame, source_column=source_column)
    return TypedFrame(typed, sentences(decisions.items()), notations(decisions.items()))


def _are_quantities(reader: ColumnReader, numbers: pl.Series) -> bool:
    """Rather than labels that someone kept as text, such as the versions 1.1 and 1.10."""
    if reader.decisions.took_off_a_sign:
        return True
    spellings = reader.column.text.filter(numbers.is_not_null()).str.strip_chars().n_unique()
    return spellings == numbers.drop_nulls().n_unique() > _FEW_LABELS


def _is_text(source: object) -> bool:
    """A column that was declared categorical is not."""
    return str(getattr(source, "dtype", "object")) in ("object", "str", "string", "String")


def _may_hold_values(series: Series) -> bool:
    cells = (label.strip() for label in series.labels[:: len(series.labels) // 100 + 1] if isinstance(label, str))
    has_marker = not MISSING_IN_VALUES.isdisjoint(series.labels)  # which is then why digits were left as text
    return any((has_marker or not cell.isdecimal()) and (looks_numeric(cell) or looks_dated(cell)) for cell in cells)


def _as_text(series: Series) -> pl.Series:
    return pl.Series([*map(str, series.labels), None], dtype=pl.String).gather(series.values.astype(int))


def _readers(texts: Mapping[str, pl.Series]) -> dict[str, ColumnReader]:
    frame = pl.DataFrame(dict(texts))
    rows = range(1, frame.height + 1)
    context = Context(Cells(frame, rows, separator=","), WORK_IT_OUT)
    return {text.name: ColumnReader(TextColumn(text.name, text, rows), context) for text in frame}
