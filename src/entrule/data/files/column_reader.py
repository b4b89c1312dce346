"""Turning one column of text into values, by a stored role or by what the cells show."""

from collections.abc import Callable, Collection
from functools import cached_property

import polars as pl

from entrule.data.columns import Column
from entrule.data.files import dates, numerals, percentages
from entrule.data.files.cells import TextColumn, shown, spread
from entrule.data.files.context import COLUMNS, DECIMAL_COMMA, Context, Decisions
from entrule.data.files.labels import known_labels, near_twins, tidy_text, usual_case
from entrule.data.files.spellings import BOOLEANS, MISSING_IN_TEXT, MISSING_IN_VALUES, TRUTHS, na_is_a_code
from entrule.errors import EntruleError, listed, warn

_OR_MISSING = "Correct it, or name it with --missing if it means that there is no value"
_OR_TEXT = "Correct it, name it with --missing if it means that there is no value, or use --keep-text for the column"


class ColumnReader:
    """Each public method gives the whole column one way, and records what it decided."""

    def __init__(self, column: TextColumn, context: Context) -> None:
        self.column = column
        self.context = context
        self.options = context.options
        self.decimal = "." if column.text.name in context.cells.with_points else self.options.decimal
        self.decisions = Decisions()

    def sniffed(self) -> pl.Series:
        """Numbers, dates or booleans if the cells are such, and otherwise text."""
        if (plain := self._plain_numbers()) is not None and not self._are_codes(self.column.text, plain):
            return plain
        if not self.decisions.notes:
            sample = [text.strip() for text in self._sample]
            # Stripping and searching a column of names or remarks would only cost time.
            if self._repeats or sum(any(map(str.isdigit, text)) for text in sample) > len(sample) // 10:
                for read in (self._sniffed_truths, self._sniffed_numbers, self._sniffed_dates):
                    if self._present_sample and (values := read()) is not None:
                        return values
        return self._sniffed_text()

    def by_role(self, role: Column) -> pl.Series:
        """Values of the kind that a model has stored."""
        if role.kind in ("date", "datetime"):
            return self.dated(role)
        if role.kind == "category" and (not role.categories or any(isinstance(x, str) for x in role.categories)):
            return self._labelled(role)
        if role.kind == "category" and isinstance(role.categories[0], bool):
            return self._strictly(self._truths(), "true and false")
        values = self.numeric(role)
        if role.kind == "category" and all(isinstance(label, int) for label in role.categories):
            whole = values.cast(pl.Int64, strict=False)
            return whole if whole.eq_missing(values).all() else values
        return values

    def numeric(self, role: Column | None = None) -> pl.Series:
        """Numbers, whatever they look like. Percentages take the scale of the `role`."""
        if (plain := self._plain_numbers()) is not None:
            return plain
        return self._strictly(self._numbers(numerals.Written.of(self._present), role), "numbers")

    def dated(self, role: Column | None = None) -> pl.Series:
        """Dates or datetimes."""
        if self.options.missing or (values := dates.iso_dates(self.column.text)) is None:
            dated = dates.Dated.of(self._present, compact=True)
            are_serial = self._present.str.contains(r"^[0-9]{5}([.,][0-9]+)?$").all()
            advice = "These look like a spreadsheet's day numbers: format them as dates" if are_serial else _OR_MISSING
            values = self._strictly(self._dates(dated, role.day_first if role else None), "dates", advice)
        return (
            values.cast(pl.Datetime("us")) if role and role.kind == "datetime" and values.dtype == pl.Date else values
        )

    def text(self, missing: Collection[str] = ()) -> pl.Series:
        """Text, in which only blanks and the given spellings are missing."""
        return self._text(self._tidy, missing)

    # Most columns repeat a few values, so the work is done on those and then spread over the rows.

    @cached_property
    def _filled(self) -> pl.Series:
        return self.column.text.drop_nulls()

    @cached_property
    def _sample(self) -> list[str]:
        return spread(self._filled).to_list()

    @cached_property
    def _repeats(self) -> bool:
        sample = spread(self._filled, 2000)
        return 10 * sample.n_unique() <= 9 * len(sample) or len(sample) < 100

    @cached_property
    def _raw(self) -> pl.Series:
        return self._filled.unique().sort() if self._repeats else self._filled

    @cached_property
    def _tidy(self) -> pl.Series:
        return tidy_text(self._raw)

    @cached_property
    def _is_present(self) -> pl.Series:
        return ~self._tidy.is_in([*MISSING_IN_VALUES, *self.options.missing])

    @cached_property
    def _present(self) -> pl.Series:
        """The cells that may be numbers, dates or booleans."""
        return self._tidy.filter(self._is_present)

    @cached_property
    def _present_sample(self) -> list[str]:
        return spread(self._present).to_list()

    def _often(self, test: Callable[[str], bool]) -> bool:
        """Whether a good part of the rows, or of their distinct values, pass a test."""
        samples = (self._present_sample, self._sample)
        return any(4 * sum(test(text.strip()) for text in sample) >= len(sample) for sample in samples)

    def _cells_where(self, present: pl.Series) -> pl.Series:
        return self._raw.filter(self._is_present).filter(present)

    def _over_rows(self, values: pl.Series, kept: pl.Series) -> pl.Series:
        """The column, given the values of the cells in `_raw` that are `kept`. The others become missing."""
        text = self.column.text
        self._note_missing(self._tidy.filter(~kept).unique())
        if values.is_empty():
            return pl.Series(dtype=values.dtype).extend_constant(None, len(text))
        if self._repeats:
            return values.gather(text.cast(pl.Enum(self._raw.filter(kept)), strict=False).to_physical())
        if len(values) == len(text):
            return values
        rows = text.is_not_null().arg_true().filter(kept)
        return values.gather(pl.repeat(None, len(text), dtype=rows.dtype, eager=True).scatter(rows, range(len(rows))))

    def _note(self, note: str) -> None:
        self.decisions.notes.append(note)

    def _note_missing(self, spellings: pl.Series) -> None:
        if said := sorted({text.strip() for text in spellings} - {""}):
            self._note(f"Read {listed(said)} as missing in {COLUMNS}.")

    def _strictly(self, values: pl.Series, expected: str, advice: str = _OR_MISSING) -> pl.Series:
        if values.has_nulls():
            raise self.column.stray(self._cells_where(values.is_null()), expected, advice)
        return self._over_rows(values, self._is_present)

    def _has_mere_strays(self, fits: pl.Series, measured: bool) -> bool:
        """Whether the cells that do not fit are slips, rather than proof that the column is text."""
        good, bad = self._cells_where(fits), self._cells_where(~fits)
        if bad.is_empty() or good.is_empty():
            return bad.is_empty()
        good_rows, bad_rows = self.column.count(good), self.column.count(bad)
        if good_rows > 1 and bad_rows <= max(1, min(3, good_rows // 4), good_rows // 50):
            return True
        return (measured or good.n_unique() >= 25) and 4 * bad.n_unique() <= good.n_unique()

    def _note_mixture(self, fits: pl.Series, expected: str) -> None:
        others = self._cells_where(~fits)
        if fits.any() and self.column.count(self._cells_where(fits)) >= self.column.count(others):
            self._note(
                f"Kept {COLUMNS} as text, since some cells are not {expected}, such as {self.column.first(others)}."
            )

    # Booleans

    def _truths(self) -> pl.Series:
        return self._present.str.to_lowercase().replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean)

    def _sniffed_truths(self) -> pl.Series | None:
        words = {text.lower() for text in self._present_sample}
        if words.isdisjoint(BOOLEANS):
            return None
        if (values := self._truths()).has_nulls():
            self._note_mixture(values.is_not_null(), "true or false")
            return None
        return self._over_rows(values, self._is_present)

    # Numbers

    def _plain_numbers(self) -> pl.Series | None:
        """The quick way, for numbers as programs write them."""
        text = self.column.text
        sample = [cell for cell in text.head(30).to_list() if cell is not None and cell not in MISSING_IN_VALUES]
        if self.options.missing or not all(map(numerals.looks_numeric, sample[:3])):
            return None
        mark = "," if self.context.cells.separator != "," and numerals.shows_mark(sample, ",") else "."
        if mark == "," and text.str.contains(".", literal=True).any():
            return None
        values = numerals.plain_numbers(text if mark == "." else text.str.replace(",", ".", literal=True))
        if values.null_count() == len(values):
            return None
        if values.dtype.is_float() and not (
            self.decimal in (None, mark) and numerals.shows_mark(sample or self._sample, mark)
        ):
            return None
        if values.null_count() > text.null_count():
            rest = text.filter(values.is_null()).drop_nulls().unique()
            if len(rest) > len(MISSING_IN_VALUES) or not MISSING_IN_VALUES.issuperset(rest):
                return None
            self._note_missing(rest)
        if mark == ",":
            self._note(DECIMAL_COMMA)
        return values

    def _are_codes(self, text: pl.Series, values: pl.Series) -> bool:
        """Whether reading the text as numbers would lose digits that matter."""
        self.decisions.notes, earlier = [], self.decisions.notes
        if numerals.has_leading_zeros(text, values):
            self._note(f"Kept {COLUMNS} as text, like any code with leading zeros; --as-number reads them as numbers.")
        elif numerals.too_long(text, values):
            self._note(f"Kept {COLUMNS} as text, since a number cannot hold so many digits.")
        elif numerals.only_look_like_numbers(text, values):
            self._note(f"Kept {COLUMNS} as text, like codes or telephone numbers; --as-number reads them as numbers.")
        else:
            self.decisions.notes = earlier
            return False
        return True

    def _sniffed_numbers(self) -> pl.Series | None:
        if not self._often(numerals.looks_numeric):
            return None
        written = numerals.Written.of(self._present)
        fits = written.fits["."] | written.fits[","]
        measured = bool(written.sign) or written.bare.filter(fits).str.contains("[.,]").any()
        good, bad = self._present.filter(fits), self._present.filter(~fits)
        if not measured and len(good) and (numerals.are_serials(good, bad) or numerals.are_bands(good, bad)):
            example = self.column.first(self._cells_where(~fits if len(bad) else fits))
            self._note(f"Kept {COLUMNS} as text, since it holds codes or bands such as {example}.")
            return None
        if not self._has_mere_strays(fits, measured):
            self._note_mixture(fits, "numbers")
            return None
        self._refuse_lists(written)
        values = self._numbers(written)
        return None if self._are_codes(self._present, values) else self._strictly(values, "numbers", _OR_TEXT)

    def _numbers(self, written: numerals.Written, role: Column | None = None) -> pl.Series:
        mark = written.mark(self.decimal, lambda: self._usual_mark(written, role))
        if mark == ",":
            self._note(DECIMAL_COMMA)
        elif mark == "." and written.bare.str.contains(",", literal=True).any():
            self._note(f"Read a comma as a mark between thousands in {COLUMNS}.")
        values = written.values(mark or ".")
        if written.sign == "%":
            scale = self.options.percent
            if scale is None and role:
                scale = percentages.scale_for(role, self._over_rows(values, self._is_present))
            self.decisions.notation["percent"] = scale or "fraction"
            self._note(f"Read 25% as {25 if scale == 'points' else 0.25}, and so on, in {COLUMNS}.")
            return values if scale == "points" else written.values(mark or ".", hundredths=True)
        if written.sign:
            self._note(f"Read the numbers without their {shown(written.sign)} in {COLUMNS}.")
            self.decisions.notation["unit"] = written.sign
            if role and role.unit and role.unit != written.sign:
                now, then = shown(written.sign), shown(role.unit)
                warn(f"The numbers of {shown(role.name)} are in {now}, but in training were in {then}.")
        return values

    def _refuse_lists(self, written: numerals.Written) -> None:
        """In a file of decimal points and separating commas, 1,2 is as likely to be two answers as a number."""
        if self.decimal or self.context.cells.separator != "," or written.evident_mark() != ",":
            return
        if self._present.str.contains("^[0-9]{1,2}(,[1-9][0-9]?)?$").all() and "." in self.context.decimal_marks:
            first = self.column.first(self._cells_where(~written.fits["."]))
            raise EntruleError(
                f"Column {shown(self.column.name)} has {first}, though other columns have decimal points. "
                "Set --decimal , if it is a number, or use --keep-text for the column."
            )

    def _usual_mark(self, written: numerals.Written, role: Column | None) -> str:
        """The decimal mark of a column in which every mark has three digits after it."""
        if len(marks := self.context.decimal_marks) == 1:
            return next(iter(marks))
        unclear = written.ambiguous()
        has_comma = written.bare.filter(unclear).str.contains(",", literal=True).any()
        if (role and role.decimal_comma) or (not has_comma and written.groups_thousands()):
            return ","
        separator = self.context.cells.separator
        if not marks and (separator == "," or not (has_comma or separator == ";")):
            return "."
        raise EntruleError(
            f"Column {shown(self.column.name)} has {self.column.first(self._cells_where(unclear))}, in which the mark "
            "may stand before decimals or between thousands. Set --decimal . or --decimal , to name the decimal mark."
        )

    # Dates

    def _sniffed_dates(self) -> pl.Series | None:
        if not self._often(dates.looks_dated):
            return None
        if (values := dates.iso_dates(self._present)) is None:
            dated = dates.Dated.of(self._present)
            fits = dated.values(True).is_not_null() | dated.values(False).is_not_null()
            if not self._has_mere_strays(fits, measured=True):
                self._note_mixture(fits, "dates")
                return None
            values = self._dates(dated, None)
        return self._strictly(values, "dates", _OR_TEXT)

    def _dates(self, dated: dates.Dated, stored_order: bool | None) -> pl.Series:
        day_first = True
        if dated.needs_order:
            day_first = self.decisions.notation["day_first"] = self._order(dated, stored_order)
            self._note(f"Read dates with the {'day' if day_first else 'month'} first in {COLUMNS}.")
        if dated.has_short_years:
            first = dates.FIRST_SHORT_YEAR
            self._note(f"Read years of two digits as {first} to {first + 99} in {COLUMNS}.")
        values = dated.values(day_first)
        if not dated.zoned.any():
            return dates.plainest(values)
        if (unzoned := ~dated.zoned & values.is_not_null()).any():
            raise self.column.stray(self._cells_where(unzoned), "times with a zone", "Give a zone for all or for none")
        self._note(f"Converted times to UTC in {COLUMNS}.")
        return values.dt.replace_time_zone("UTC")

    def _order(self, dated: dates.Dated, stored: bool | None) -> bool:
        stated = self.options.day_first
        if stated is not None and (against := dated.proves(not stated)).any():
            flag = "--day-first" if stated else "--month-first"
            raise self.column.stray(
                self._cells_where(against), f"dates read with {flag}", "Correct it, or drop the flag"
            )
        if dated.proves(True).any() and dated.proves(False).any():
            day, month = (self.column.first(self._cells_where(dated.proves(order))) for order in (True, False))
            raise EntruleError(
                f"Column {shown(self.column.name)} has the day first in {day} but the month first in {month}. "
                "Write the dates one way, or use --keep-text for the column."
            )
        if stated is None and stored is None and dated.may_start_with_year:
            first = self.column.first(self._cells_where(dated.fields["a"].is_not_null()))
            raise EntruleError(
                f"Column {shown(self.column.name)} has dates such as {first}, "
                "which may start with the year. Write years with four digits, or set --day-first or --month-first."
            )
        for order in (stated, dated.evident_order()):
            if order is not None:
                return order
        for order in (self.context.day_first, stored):
            if order is not None:
                return order
        unclear = dated.fields["a"].is_not_null()
        if self._present.filter(unclear).str.contains(r"^[0-9]+\. ?[0-9]+\. ?[0-9]{4}").all():
            return True  # those who write points put the day first
        raise EntruleError(
            f"Column {shown(self.column.name)} has dates such as {self.column.first(self._cells_where(unclear))}, and "
            "none shows whether the day or the month comes first. Set --day-first or --month-first."
        )

    # Text

    def _text(self, values: pl.Series, missing: Collection[str], known: Collection[str] = ()) -> pl.Series:
        kept = ~self._tidy.is_in(["", *missing, *self.options.missing])
        if known:
            kept |= values.is_in(list(known)) & ~self._tidy.is_in(list(self.options.missing))
        if (left_out := self._raw.filter(~kept)).len() <= 1 and values.equals(self._raw):
            self._note_missing(self._tidy.filter(~kept))
            text = self.column.text
            return pl.select(pl.when(text != left_out[0]).then(text)).to_series() if len(left_out) else text
        return self._over_rows(values.filter(kept), kept)

    def _missing_in_text(self, others: Collection[str]) -> Collection[str]:
        if "NA" in self._tidy and na_is_a_code(self.column.name, others) and not self.context.na_is_bare:
            self._note(f"Kept 'NA' as a code in {COLUMNS}; if it means missing, set --missing NA.")
            return MISSING_IN_TEXT - {"NA"}
        return MISSING_IN_TEXT

    def _sniffed_text(self) -> pl.Series:
        if "None" in self._tidy and "None" not in self.options.missing:
            self._note(f"Kept 'None' as a value in {COLUMNS}; if it means missing, set --missing None.")
        values = self._tidy
        if self._repeats and (usual := usual_case(self.column.text, self._raw, values)) is not None:
            self._note(f"Read yes and no as the same in any letter case in {COLUMNS}.")
            values = usual
        elif self._repeats and (pair := near_twins(values)):
            self._note(
                f"Kept {shown(pair[0])} and {shown(pair[1])} apart in {COLUMNS}; if they are one, correct the file."
            )
        return self._text(values, self._missing_in_text(spread(self._tidy).to_list()))

    def _labelled(self, role: Column) -> pl.Series:
        labels = [str(label) for label in role.categories]
        values, respelled = known_labels(self._raw, self._tidy, labels)
        if respelled:
            self._note(
                f"Read {shown(respelled[0])} as the known {shown(respelled[1])}, and others alike, in {COLUMNS}."
            )
        missing = MISSING_IN_TEXT if role.has_missing or "NA" in labels else self._missing_in_text(labels)
        return self._text(values, missing, labels)
