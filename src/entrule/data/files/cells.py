"""What every format is read into, before anything is decided about values."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, islice
from typing import Literal, NamedTuple

import polars as pl

from entrule.data.text import plural
from entrule.errors import EntruleError

AttributeKind = Literal["number", "nominal", "text", "date", "ignored"]

SAMPLE_SIZE = 200


class Style(NamedTuple):
    """How a CSV file is written, in the terms of polars."""

    separator: str = ","
    decimal_comma: bool = False


PLAIN = Style()


@dataclass(frozen=True)
class Attribute:
    """A column whose type the file declares."""

    name: str
    kind: AttributeKind
    labels: tuple[str, ...] = ()
    date_format: str | None = None
    """For `datetime.strptime`. None stands for any usual spelling."""


@dataclass(frozen=True)
class Parsed:
    """What is known of columns of text that were turned into numbers as the file was split."""

    marks: Collection[str]
    """The decimal marks that they showed."""
    notes: Callable[[str], list[str]]
    """What to say of a column."""
    text: Callable[[], pl.DataFrame]
    """Splits the file again, and leaves every cell as text."""


@dataclass(frozen=True)
class Cells:
    """A table as its file has it: text, or typed values where the format stores those."""

    frame: pl.DataFrame
    rows: Sequence[int] | pl.Series
    """The number of each row in the file, for messages."""
    names: Sequence[str] = ()
    """The column names as written, which may be blank or repeated. Without them, the frame's own count."""
    attributes: Sequence[Attribute] | None = None
    """One for each column, if the format declares types."""
    separator: str | None = None
    with_points: Collection[str] = ()
    """The frame's columns in which stored numbers were turned into text, and so have decimal points."""
    na_is_bare: Callable[[], bool] = bool
    """Whether the file quotes its text but never NA, as R does, which shows that NA means missing."""
    parsed: Parsed | None = None


@dataclass(frozen=True)
class TextColumn:
    """One column of text cells, able to say where a value stands."""

    name: str
    text: pl.Series
    rows: Sequence[int] | pl.Series

    def first(self, values: pl.Series) -> str:
        """The first cell that holds one of the values, for a message: 'abc' in row 7."""
        index = self.text.is_in(values.implode()).arg_true()[0]
        return f"{shown(self.text[index].strip())} in row {self.rows[index]}"

    def count(self, values: pl.Series) -> int:
        """How many cells hold one of the values."""
        return int(self.text.is_in(values.implode()).sum())

    def stray(self, values: pl.Series, expected: str, advice: str = "Correct it") -> EntruleError:
        """The error for values that do not belong."""
        others = self.count(values) - 1
        more = f", and {plural(others, 'more such cell')}" if others else ""
        return EntruleError(
            f"Column {shown(self.name)} holds {expected}, but has {self.first(values)}{more}. {advice}."
        )


def shown(text: str) -> str:
    """Users' text for a message: short, on one line, and with no control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def spread(values: pl.Series, size: int = SAMPLE_SIZE) -> pl.Series:
    """About `size` values from all along a column."""
    # An odd step, since rows often alternate.
    return values if len(values) <= size else values.gather(list(range(0, len(values), len(values) // size | 1)))


def text_frame(rows: Iterable[Sequence[str | None]], width: int, blank_is_null: bool = False) -> pl.DataFrame:
    """Columns named by position, from rows that all have `width` cells."""
    # In batches, so that only a few of the cells are Python strings at a time.
    cells = chain.from_iterable(rows)
    pieces = [pl.Series(dtype=pl.String)]
    while batch := list(islice(cells, 1 << 18)):
        pieces.append(pl.Series(batch, dtype=pl.String))
    flat = pl.concat(pieces, rechunk=True)
    if blank_is_null:
        flat = flat.set(flat == "", None)
    return pl.DataFrame({str(index): flat.gather_every(width, index) for index in range(width)})


def as_written(column: pl.Series, name: str) -> pl.Series:
    """Typed values as the text that a CSV file would have for them."""
    try:
        if column.dtype == pl.Duration:
            return column.dt.to_string("iso")
        return column.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise EntruleError(f"Column {shown(name)} holds {column.dtype.base_type()} values, not plain ones.") from error


def python_column(values: Sequence[object]) -> pl.Series:
    """Values of one Python type as that type, and a mixture as text."""
    types = set(map(type, values)) - {type(None)}
    if types == {int, float} or types == {int}:
        if not any(type(value) is int and abs(value) >= (2**63 if len(types) == 1 else 2**53) for value in values):
            return pl.Series(values, dtype=pl.Float64 if float in types else pl.Int64, strict=False)
    elif len(types) == 1 and types <= {str, float, bool, date, datetime}:
        return pl.Series(values)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
