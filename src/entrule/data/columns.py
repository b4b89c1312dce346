"""The role of a column: what a model remembers about it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypedDict

Kind = Literal["number", "category", "date", "datetime"]
DatePart = Literal["month", "day", "weekday", "hour"]
Percent = Literal["fraction", "points"]
Label = str | bool | int | float


class Notation(TypedDict, total=False):
    """How a file wrote a column's values, as the fields of `Column` that remember it."""

    day_first: bool
    percent: Percent
    decimal_comma: bool
    unit: str


@dataclass(frozen=True)
class Column:
    """A column's name and how its values are read.

    A boolean column is the category column (False, True). Dates and datetimes are encoded as microseconds since 1970.
    """

    name: str
    kind: Kind
    categories: tuple[Label, ...] = ()
    has_missing: bool = False
    """Whether any training row lacked a value."""
    utc: bool = False
    """Whether the datetimes had a time zone, and so were converted to UTC."""
    day_first: bool | None = None
    """How the training file wrote dates such as 03/04/2024, if it did."""
    part: DatePart | None = None
    """The part of a date that this column holds, if it is derived from one."""
    source: "Column | None" = None
    """The date column that `part` is taken from."""
    percent: Percent | None = None
    """How the training file's percent signs were read, if it had any."""
    typical: float | None = field(default=None, compare=False)
    """The size of its numbers in training, to one digit. It tells 12.5% from 12.5 when a later file differs."""
    rounded: bool = False
    """Whether training saw its values rounded up to quantile cuts, which are then the only possible thresholds."""
    decimal_comma: bool = field(default=False, compare=False)
    """Whether 1.200 was twelve hundred in the training file."""
    unit: str | None = field(default=None, compare=False)
    """The currency or unit that stood beside its numbers in the training file."""

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def given(self) -> "Column":
        """The column that the user supplies."""
        return self.source or self

    @cached_property
    def codes(self) -> dict[Label, int]:
        return {label: code for code, label in enumerate(self.categories)}
