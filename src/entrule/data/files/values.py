"""From a table's cells to its typed frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from entrule.data.columns import Column, Notation
from entrule.data.files.cells import PLAIN, Attribute, Cells, Style, TextColumn, as_written
from entrule.data.files.column_reader import ColumnReader
from entrule.data.files.context import COLUMNS, Context, Decisions, notations, sentences
from entrule.data.files.declared import declared_values
from entrule.data.files.names import folded, numbered, positions, repeated, tidy_name
from entrule.data.files.options import WORK_IT_OUT, ReadOptions
from entrule.data.files.percentages import check_unsigned
from entrule.errors import EntruleError, listed, unknown_name
from entrule.threads import Workers

_ROWS_WORTH_THREADS = 10_000


@dataclass(frozen=True)
class FileTable:
    """A table read from a file."""

    frame: pl.DataFrame
    """Typed values, with null for missing."""
    _cells: Callable[[], pl.DataFrame]
    notes: list[str]
    """One sentence for each decision about the file."""
    notation: dict[str, Notation]
    """How dates and numbers were read, for the columns in which there was a choice."""
    _context: Context

    @property
    def style(self) -> Style:
        """For a CSV file that goes back to where this one came from."""
        if self._context.cells.separator != ";":
            return PLAIN
        stated = self._context.options.decimal
        was_read = any("decimal_comma" in each for each in self.notation.values())
        return Style(";", stated == "," if stated else was_read or "," in self._context.decimal_marks)

    def for_a_workbook(self) -> pl.DataFrame:
        """`cells`, with those columns of a text file as numbers or dates that lose nothing by it."""
        if self._context.cells.separator is None:
            return self.cells
        kept = positions(self._context.options.keep_text, self.cells.columns).values()
        return pl.DataFrame([text if at in kept else self._typed_whole(text) for at, text in enumerate(self.cells)])

    def _typed_whole(self, text: pl.Series) -> pl.Series:
        reader = ColumnReader(TextColumn(text.name, text, self._context.cells.rows), self._context)
        try:
            values = reader.sniffed()
        except EntruleError:
            return text
        has_sign = reader.decisions.took_off_a_sign
        merges = values.null_count() > text.null_count() or values.n_unique() < text.n_unique()
        is_number = values.dtype.is_numeric()
        is_moment = values.dtype.is_temporal() and not getattr(values.dtype, "time_zone", None)
        return values.alias(text.name) if (is_number or is_moment) and not (has_sign or merges) else text

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The same rows and columns, names included, as the user wrote them."""
        return self._cells()


def typed_table(
    cells: Cells,
    options: ReadOptions = WORK_IT_OUT,
    roles: Sequence[Column] | None = None,
    as_text: Sequence[str] = (),
) -> FileTable:
    """Type the cells of a file, or of one chunk of it. With `roles`, columns that have none are left as they are."""
    written = cells.names or cells.frame.columns
    notes: list[str] = []
    names, role_at = _names(written, options, roles, notes)
    text_at = {*positions(as_text, names).values(), *_required(options.keep_text, names)}
    number_at = _required(options.as_number, names)
    context = Context(cells, options)
    is_long = cells.frame.height > _ROWS_WORTH_THREADS
    # A wide file comes in many small chunks, and each call on a column pays for every one of them.
    columns = (cells.frame if is_long else cells.frame.rechunk()).get_columns()

    def read(index: int) -> tuple[pl.Series | None, Decisions]:
        column, role = columns[index], role_at.get(index)
        if cells.parsed and column.dtype != pl.String:
            return column, Decisions(cells.parsed.notes(column.name))
        attribute = cells.attributes[index] if cells.attributes else None
        if role is None and index not in text_at:
            if roles is not None:
                return column, Decisions()
            if attribute and attribute.kind == "ignored":
                return None, Decisions([f"Left out {COLUMNS}, as the names file says."])
        if index in number_at and role is None:
            role = Column(names[index], "number", percent="fraction")
        values, decided = _values(column, names[index], attribute, role, index in text_at and role is None, context)
        if role and role.percent and "percent" not in decided.notation and index not in number_at:
            check_unsigned(role, values)
        return values, decided

    with Workers(None if is_long else 1) as workers:
        results = dict(zip(names, workers.map(read, range(len(names))), strict=True))
    frame = pl.DataFrame({name: values for name, (values, _) in results.items() if values is not None})
    decisions = [(name, decided) for name, (_, decided) in results.items()]
    return FileTable(frame, partial(_as_written, cells), notes + sentences(decisions), notations(decisions), context)


def _as_written(cells: Cells) -> pl.DataFrame:
    frame = cells.parsed.text() if cells.parsed else cells.frame
    return pl.DataFrame(dict(zip(numbered(cells.names or frame.columns), frame, strict=True)))


def _names(
    written: Sequence[str], options: ReadOptions, roles: Sequence[Column] | None, notes: list[str]
) -> tuple[list[str], dict[int, Column]]:
    """The frame's column names, and the roles by position."""
    names = [name if tidy_name(name) else f"column_{index + 1}" for index, name in enumerate(written)]
    if unnamed := [name for name, own in zip(names, written, strict=True) if name != own]:
        notes.append(f"Gave the names {listed(unnamed)} to columns that had none.")
    twice = repeated([tidy_name(name) for name in names])
    if twice and roles is None and not options.rename_duplicates:
        places = [index + 1 for index, name in enumerate(names) if tidy_name(name) == twice[0]]
        raise EntruleError(
            f"Columns {listed(places)} have the same name, {twice[0]!r}. Rename them, set --rename-duplicates to "
            "number them, or set --header-row if this row is not the header."
        )
    if twice:
        notes.append(f"Numbered the columns that share the names {listed(twice)}.")
    if twice and options.rename_duplicates:
        names = numbered([tidy_name(name) for name in names])
    found = positions((role.name for role in roles or ()), names)
    role_at = {found[role.name]: role for role in roles or () if role.name in found}
    for index, role in role_at.items():
        if folded(names[index]) != folded(role.name):
            notes.append(f"Took the column {names[index]!r} for {role.name!r}.")
    # Roles go first, so that it is never their names that get a number.
    others = [index for index in range(len(names)) if index not in role_at]
    distinct = numbered([role.name for role in role_at.values()] + [tidy_name(names[index]) for index in others])
    return [name for _, name in sorted(zip([*role_at, *others], distinct, strict=True))], role_at


def _required(wanted: Sequence[str], names: Sequence[str]) -> set[int]:
    found = positions(wanted, names)
    for name in wanted:
        if name not in found:
            raise unknown_name("column", name, names)
    return set(found.values())


def _values(
    column: pl.Series, name: str, attribute: Attribute | None, role: Column | None, as_text: bool, context: Context
) -> tuple[pl.Series, Decisions]:
    """One column's values. What a format declares or stores stands, unless it is of another kind than was asked for."""
    rows = context.cells.rows
    declared = attribute is not None and (attribute.kind != "date" or attribute.date_format is not None)
    if attribute and declared and column.dtype == pl.String and not as_text:
        wants_labels = role is not None and role.kind == "category"
        if not wants_labels:
            column = declared_values(TextColumn(name, column, rows), attribute)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if (declared or column.dtype != pl.String) and _suits(column, role, as_text):
        return _without(column, context.options.missing), Decisions()
    reader = ColumnReader(TextColumn(name, as_written(column, name), rows), context)
    if role:
        values = reader.by_role(role)
    elif as_text:
        values = reader.text()
    else:
        values = reader.dated() if attribute else reader.sniffed()
    return _without(values, context.options.missing) if values.dtype.is_numeric() else values, reader.decisions


def _suits(column: pl.Series, role: Column | None, as_text: bool) -> bool:
    if role is None:
        return not as_text or column.dtype.is_nested()
    if role.kind == "number":
        return column.dtype.is_numeric() or column.dtype == pl.Duration
    if role.kind != "category":
        return column.dtype in (pl.Date, pl.Datetime)
    if any(isinstance(label, str | bool) for label in role.categories):
        return column.dtype == pl.Boolean and isinstance(role.categories[0], bool)
    return column.dtype.is_numeric()


def _without(column: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Typed values less those that the user calls missing, such as -999."""
    if missing and column.dtype.is_numeric():
        found = column.cast(pl.Float64).is_in(pl.Series(missing).cast(pl.Float64, strict=False).implode())
    elif missing and column.dtype in (pl.String, pl.Categorical, pl.Enum):
        found = column.cast(pl.String).is_in(list(missing))
    else:
        return column
    return pl.select(pl.when(~found).then(column)).to_series()
