"""Taking from the rows below a header whatever is not part of the table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from entrule.data.files.cells import Cells, shown
from entrule.data.files.numerals import Written, looks_numeric
from entrule.data.files.options import ReadOptions
from entrule.data.text import plural
from entrule.errors import EntruleError

_TOTAL = re.compile(r"(?:grand )?totals?|sum|summe|gesamt|totale?|totaal|合计|总计|合計|итого", re.IGNORECASE)
_SUBTOTAL = r"(?i)^ *(?:sub[- ]?total|zwischensumme|sous-total)\b"
_MOST_FOOTNOTES = 10
_FEWEST_SUMMED = 5


@dataclass(frozen=True)
class Body:
    """The rows below a header."""

    frame: pl.DataFrame
    """As wide as the header or wider, with short rows filled out."""
    rows: pl.Series
    lengths: pl.Series | None = None
    """How many cells each row had, where that can be wrong, not counting blank ones past the header's end."""

    def filter(self, kept: pl.Series) -> "Body":
        lengths = None if self.lengths is None else self.lengths.filter(kept)
        return Body(self.frame.filter(kept), self.rows.filter(kept), lengths)

    def head(self, count: int) -> "Body":
        return Body(self.frame.head(count), self.rows[:count], None if self.lengths is None else self.lengths[:count])


def table_cells(names: Sequence[str], body: Body, options: ReadOptions, notes: list[str]) -> Cells:
    """The table without empty rows and columns, repeated headers, totals and footnotes."""
    if len(names) > 1:  # in a single column, an empty row is how a missing value is written
        span = body.rows[-1] - body.rows[0] + 1 if len(body.rows) else 0
        body = _without_empty_rows(body)
        if span > len(body.rows):
            notes.append(f"Skipped {plural(span - len(body.rows), 'empty row')}.")
        body = _without_footnotes(body, notes)
        body = _without_underline(body, notes)
        body = _without_totals(_without_subtotals(_without_repeated_header(body, names, notes), notes), notes)
    body = _evened(body, names, options, notes)
    columns = body.frame.get_columns()
    used = [index for index, name in enumerate(names) if name.strip() or not _blank(columns[index]).all()]
    if len(used) < len(names):
        notes.append(f"Left out {plural(len(names) - len(used), 'column')} with no name and no values.")
    return Cells(pl.DataFrame([columns[index] for index in used]), body.rows, [names[index] for index in used])


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    # Only text that sorts before "!" can start with a space, and comparing is far quicker than stripping.
    maybe = (column < "!").fill_null(True)
    if maybe.sum() == column.null_count():
        return maybe
    return (column.str.strip_chars() == "").fill_null(True)


def _without_empty_rows(body: Body) -> Body:
    empty = pl.int_range(body.frame.height, dtype=pl.UInt32, eager=True)
    for column in body.frame:
        empty = empty.filter(_blank(column if len(empty) == len(column) else column.gather(empty)))
        if empty.is_empty():
            return body
    return body.filter(pl.repeat(True, body.frame.height, eager=True).scatter(empty, False))


def _stripped(rows: pl.DataFrame) -> list[list[str]]:
    return [["" if cell is None else str(cell).strip() for cell in row] for row in rows.iter_rows()]


def _without_underline(body: Body, notes: list[str]) -> Body:
    """Leave out a first row of nothing but dashes above numbers: a rule under the header, or its want of units."""
    if body.frame.height < 2:
        return body
    first, second = _stripped(body.frame.head(2))
    if any(cell.strip("-") for cell in first) or not any(
        a and looks_numeric(b) for a, b in zip(first, second, strict=True)
    ):
        return body
    notes.append(f"Skipped row {body.rows[0]}, which has only dashes.")
    return body.filter(body.rows != body.rows[0])


def _without_footnotes(body: Body, notes: list[str]) -> Body:
    """Leave out the last rows if a gap sets them apart and each is a lone remark."""
    height = body.frame.height
    numbers = body.rows.tail(_MOST_FOOTNOTES + 1).to_list()
    if height < 2 or numbers[-1] - numbers[0] < len(numbers):
        return body
    tail = _stripped(body.frame.tail(len(numbers)))
    count = 0
    for back in range(1, len(tail)):
        first, *rest = tail[-back]
        if any(rest) or " " not in first or looks_numeric(first):
            break
        if numbers[-back] > numbers[-back - 1] + 1:
            count = back
    if count:
        notes.append(f"Skipped {plural(count, 'row')} of remarks below the table, from row {numbers[-count]}.")
    return body.head(height - count)


def _without_repeated_header(body: Body, names: Sequence[str], notes: list[str]) -> Body:
    """Files joined end to end have their header again at each seam."""
    repeats = None
    for column, name in zip(body.frame, names, strict=False):
        if name.strip():
            if column.dtype != pl.String:
                return body
            same = column.eq_missing(name) | column.eq_missing("\ufeff" + name)
            if not (repeats := same if repeats is None else repeats & same).any():
                return body
    if repeats is None:
        return body
    notes.append(f"Skipped {plural(int(repeats.sum()), 'row')} in which the header is repeated.")
    return body.filter(~repeats)


def _without_subtotals(body: Body, notes: list[str]) -> Body:
    """They are looked for only in a table that ends in one, or in a total."""
    labels = {at: cell.rstrip(": ") for row in _stripped(body.frame.tail(1)) for at, cell in enumerate(row) if cell}
    at = min(labels, default=0)
    if not labels or not (_TOTAL.fullmatch(labels[at]) or re.match(_SUBTOTAL, labels[at])):
        return body
    found = body.frame.to_series(at).cast(pl.String).str.contains(_SUBTOTAL).fill_null(False)
    if not found.any() or 2 * found.sum() > len(found):
        return body
    notes.append(f"Skipped {plural(int(found.sum()), 'row')} of subtotals.")
    return body.filter(~found)


def _without_totals(body: Body, notes: list[str]) -> Body:
    """Leave out a last row that says Total, if it does add up the rows above or could not be one of them.

    One with no label goes if it has only sums, and blanks where no other row has them.
    """
    height = body.frame.height
    last = _stripped(body.frame.tail(1))[0] if height > 2 else []
    filled = [index for index, cell in enumerate(last) if cell]
    if not filled:
        return body
    if not _TOTAL.fullmatch(label := last[filled[0]].rstrip(": ")):
        if not _is_bare_sum(body.frame, last):
            return body
        notes.append(f"Skipped row {body.rows[-1]}, which sums up the others.")
        return body.head(height - 1)
    if not all(looks_numeric(last[index]) for index in filled[1:]):
        return body
    above = body.frame.head(height - 1)
    among_numbers = _numbers(above.to_series(filled[0])).null_count() == 0
    if among_numbers or any(_adds_up(_numbers(body.frame.to_series(index))) for index in filled[1:]):
        notes.append(f"Skipped row {body.rows[-1]}, which is labelled {shown(label)} and sums up the others.")
        return body.head(height - 1)
    return body


def _is_bare_sum(frame: pl.DataFrame, last: list[str]) -> bool:
    if frame.height <= _FEWEST_SUMMED or all(last) or not all(looks_numeric(cell) for cell in last if cell):
        return False
    is_odd = any(_blank(column).sum() == 1 for column, cell in zip(frame, last, strict=True) if not cell)
    sums = (_numbers(column) for column, cell in zip(frame, last, strict=True) if cell)
    return is_odd and all(_adds_up(values) and (values[:-1] != 0).sum() > 2 for values in sums)


def _numbers(column: pl.Series) -> pl.Series:
    written = Written.of(column.cast(pl.String).fill_null("").str.strip_chars())
    return written.values(written.evident_mark() or ".").cast(pl.Float64)


def _adds_up(values: pl.Series) -> bool:
    total = values[-1]
    if not total:
        return False
    rounding = 0.5 if total % 1 == 0 and abs(total) > 5 else 0.0
    return bool(abs(values[:-1].sum() - total) <= max(0.002 * abs(total), rounding))


def _evened(body: Body, names: Sequence[str], options: ReadOptions, notes: list[str]) -> Body:
    if body.lengths is None:
        return body
    # Rows need not reach the blank names that a trailing separator leaves in a header.
    named = max((index + 1 for index, name in enumerate(names) if name.strip()), default=len(names))
    short, long = body.lengths < named, body.lengths > len(names)
    if options.ragged == "skip" and (wrong := short | long).any():
        first = body.rows.filter(wrong)[0]
        notes.append(f"Skipped {plural(int(wrong.sum()), 'row')} of the wrong length, the first being row {first}.")
        return body.filter(~wrong)
    if (wrong := long if options.ragged == "pad" else short | long).any():
        index, count = wrong.arg_true()[0], int(wrong.sum())
        others = f", and {count:,} rows in all have the wrong length" if count > 1 else ""
        cure = (
            "Quote cells that hold the separator, or set"
            if long.any()
            else "Set --ragged pad to fill out short rows, or"
        )
        header = " If the names are in another row, set --header-row." if 2 * count > len(wrong) else ""
        raise EntruleError(
            f"Row {body.rows[index]} has {plural(body.lengths[index], 'cell')} where the header has {len(names)}"
            f"{others}. {cure} --ragged skip to leave such rows out.{header}"
        )
    if short.any():
        notes.append(f"Filled out {plural(int(short.sum()), 'short row')} with missing values.")
    return body
