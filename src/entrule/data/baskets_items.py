"""What the items of some baskets are called and what they stand for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from entrule.data.baskets_rows import Integers
from entrule.data.columns import Kind, Label
from entrule.data.files.names import positions
from entrule.errors import unknown_name

Name = str | int
Names = Name | Iterable[Name]


@dataclass(frozen=True)
class Meaning:
    """An item that is more than its name: a test on a table's column, or the absence of another item.

    With no value and no bound, the test is that the column is missing.
    """

    column: str | None = None
    kind: Kind = "category"
    utc: bool = False
    value: Label | None = None
    above: float | None = None
    up_to: float | None = None
    negates: Name | None = None
    """The name of the item that must be absent. The other fields are then that item's."""


@dataclass(frozen=True)
class Vocabulary:
    """Item i is called `names[i]`: all integers or all text."""

    names: pl.Series
    meanings: Mapping[Name, Meaning] = field(default_factory=dict)
    basket_columns: tuple[str, ...] = ("basket",)
    item_column: str = "item"

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def ids(self) -> dict[str, int]:
        """By name as text, so that 39 and "39" are one item."""
        return {str(name): item for item, name in enumerate(self.names.to_list())}

    @cached_property
    def negated(self) -> Integers:
        """For each item, the item whose absence it is, or -1."""
        negated = np.full(len(self), -1)
        for name, meaning in self.meanings.items():
            if meaning.negates is not None:
                negated[self.ids[str(name)]] = self.ids[str(meaning.negates)]
        return negated

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """The items of each column of the table."""
        columns = defaultdict(list)
        for name, meaning in self.meanings.items():
            if meaning.column is not None:
                columns[meaning.column].append(self.ids[str(name)])
        return dict(columns)

    @cached_property
    def attributes(self) -> Integers:
        """Equal for the items of one column, and for an item and its negation. A rule between those says nothing."""
        attributes = np.where(self.negated >= 0, self.negated, np.arange(len(self)))
        for items in self.columns.values():
            attributes[items] = min(items)
        return attributes

    def find(self, names: Names, columns: bool = True) -> Integers:
        """The items of these names, ascending. A column's name stands for all its items."""
        found: list[int] = []
        for name in map(str, listed_names(names)):
            name = name if name in self.ids or name in self.columns else self._with_known_column(name)
            if name in self.ids:
                found.append(self.ids[name])
            elif columns and name in self.columns:
                found += self.columns[name]
            else:
                raise unknown_name("item", name, [*self.ids, *(self.columns if columns else ())])
        return np.unique(np.array(found, np.int64))

    def _with_known_column(self, name: str) -> str:
        """A column's name may be spelt as loosely here as anywhere else."""
        column, sign, value = name.partition("=")
        found = positions([column], known := list(self.columns))
        return known[found[column]] + sign + value if found else name

    def mask(self, names: Names | None) -> np.ndarray:
        """Which items are named; all of them for None."""
        return np.full(len(self), True) if names is None else np.isin(np.arange(len(self)), self.find(names))


def listed_names(names: Names) -> list[Name]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def numbers_if_all(names: pl.Series) -> pl.Series:
    """Item names from a file, as integers if that changes the spelling of none."""
    return names.cast(pl.Int64) if names.str.contains(r"^(0|[1-9][0-9]{0,17})$").all() else names
