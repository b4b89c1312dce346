"""What one column needs to know about the rest of its file, and what is said about the decisions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from entrule.data.columns import Notation
from entrule.data.files.cells import Cells, spread
from entrule.data.files.dates import Dated, looks_dated
from entrule.data.files.numerals import Written, looks_numeric
from entrule.data.files.options import ReadOptions
from entrule.data.files.spellings import MISSING_IN_VALUES
from entrule.errors import listed


@dataclass
class Context:
    """The options, and the habits that a file shows. Habits are looked for only when a column is ambiguous."""

    cells: Cells
    options: ReadOptions

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that columns of numbers show."""
        columns = (Written.of(text) for text in self._columns_where(looks_numeric))
        marks = {mark for each in columns if (mark := each.evident_mark()) and each.fits[mark].all()}
        return marks.union(self.cells.parsed.marks) if self.cells.parsed else marks

    @cached_property
    def day_first(self) -> bool | None:
        """The order of day and month, if the columns that show one agree."""
        orders = {Dated.of(text).evident_order() for text in self._columns_where(looks_dated)} - {None}
        return orders.pop() if len(orders) == 1 else None

    @cached_property
    def na_is_bare(self) -> bool:
        """Whether the file's quoting shows that NA means missing."""
        return self.cells.na_is_bare()

    def _columns_where(self, test: Callable[[str], bool]) -> Iterator[pl.Series]:
        for column in self.cells.frame:
            if column.dtype == pl.String and any(test(text.strip()) for text in spread(column.drop_nulls(), 20)):
                text = column.drop_nulls().str.strip_chars()
                yield text.filter(~text.is_in(list(MISSING_IN_VALUES)))


@dataclass
class Decisions:
    """What was decided about one column."""

    notes: list[str] = field(default_factory=list)
    """Sentences in which COLUMNS stands for the names of all the columns that they hold for."""
    notation: Notation = field(default_factory=Notation)

    @property
    def took_off_a_sign(self) -> bool:
        """Whether a currency, unit or percent sign stood beside the numbers."""
        return "percent" in self.notation or "unit" in self.notation


COLUMNS = "\0"
DECIMAL_COMMA = f"Read a comma as the decimal mark in {COLUMNS}."


def notations(decisions: Iterable[tuple[str, Decisions]]) -> dict[str, Notation]:
    comma = Notation(decimal_comma=True)
    found = {name: each.notation | comma if DECIMAL_COMMA in each.notes else each.notation for name, each in decisions}
    return {name: notation for name, notation in found.items() if notation}


def sentences(decisions: Iterable[tuple[str, Decisions]]) -> list[str]:
    """One note for each kind of decision, naming its columns."""
    columns = defaultdict(list)
    for name, decided in decisions:
        for note in decided.notes:
            columns[note].append(name)
    return [note.replace(COLUMNS, listed(names)) for note, names in columns.items()]
