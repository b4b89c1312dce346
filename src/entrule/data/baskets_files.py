"""Reading baskets from a file, in whichever layout it has."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, cast

import numpy as np
import polars as pl

from entrule.data.baskets import Baskets
from entrule.data.baskets_items import Vocabulary, numbers_if_all
from entrule.data.baskets_lists import encode_lists
from entrule.data.files import arff, c45, records
from entrule.data.files.cells import Cells
from entrule.data.files.labels import tidy_text
from entrule.data.files.names import positions
from entrule.data.files.options import WORK_IT_OUT, ReadOptions
from entrule.data.files.reading import content_cells
from entrule.data.files.sources import Content, Source, lines_text, load
from entrule.data.files.spellings import MISSING_IN_TEXT
from entrule.data.files.values import FileTable, typed_table
from entrule.errors import EntruleError, unknown_name

Layout = Literal["lines", "long", "matrix", "table"]

_LAYOUTS = ("lines", "long", "matrix", "table")
_SAMPLE_LINES = 2000
_NO_NAME = sorted({*MISSING_IN_TEXT, "NA", "NaN", "nan"} - {""})
_BASKET_NAME = re.compile(r"(?i)(invoice|order|basket|transaction|receipt|ticket|bill|cart)[\W_]*(no|nr|number|id)?\.?")
_ITEM_NAME = re.compile(r"(?i)(item|product|article|sku|stock)[\W_]*(name|description|code|no|number|id)?\.?")
_ITEM_HEADING = re.compile(r"(?i)(item|product|article)(s|\(s\))?[\W_]*\d*|\d*")
_SEPARATOR_LINE = re.compile(r"(?i)sep=(.)\n")


@dataclass(frozen=True)
class Wishes:
    """What the user said about a file of baskets."""

    layout: Layout | None
    keys: list[str]
    item: str | None
    customer: str | None
    conclusion: str | None
    bins: int

    def target(self, names: Sequence[str]) -> str | None:
        """The conclusion's column, if it is a column or one of a column's values."""
        named = () if self.conclusion is None else (self.conclusion, self.conclusion.partition("=")[0])
        return next((name for name in named if positions([name], names)), None)


def read_baskets(
    source: Source,
    *,
    basket: str | Sequence[str] | None = None,
    item: str | None = None,
    customer: str | None = None,
    conclusion: str | None = None,
    layout: Layout | None = None,
    bins: int = 4,
    memory: int | str | None = None,
    options: ReadOptions = WORK_IT_OUT,
) -> Baskets:
    """Read baskets from a path, or from standard input for "-". `notes` on the result says how the file was taken.

    `layout` is worked out unless given: "lines" is one basket on each line, FIMI files included; "long" is one line
    for each item, in the columns `basket` and `item`; "matrix" is a 0/1 column for each item; "table" is any other
    table, whose numbers are cut as `Baskets.from_table` does, by `conclusion` if that is one of its columns.

    A folder, a pattern, or a file that would take more than `memory`, such as "1GB", is read in parts.
    """
    from entrule.scale.locating import files_in_parts

    if layout not in (None, *_LAYOUTS):
        raise unknown_name("layout", layout, _LAYOUTS)
    keys = [basket] if isinstance(basket, str) else list(basket or ())
    if keys or item is not None:
        if layout not in (None, "long"):
            raise EntruleError(f"--basket and --item are for a table of invoice lines, not the layout {layout!r}.")
        layout = "long"
    if customer is not None and layout in ("lines", "matrix"):
        raise EntruleError(f"--customer needs invoice lines or a table, not the layout {layout!r}.")
    wishes, notes = Wishes(layout, keys, item, customer, conclusion, bins), list[str]()
    if (paths := files_in_parts(source, memory)) is None:
        baskets = baskets_in(load(source), wishes, options, notes)[0]
    else:
        from entrule.scale.basket_files import read_basket_files

        baskets = cast(Baskets, read_basket_files(paths, wishes, options, memory))
        if not isinstance(baskets, Baskets):
            return baskets
    return replace(baskets, notes=tuple(dict.fromkeys([*notes, *baskets.notes, *_near_twins(baskets)])))


def baskets_in(content: Content, wishes: Wishes, options: ReadOptions, notes: list[str]) -> tuple[Baskets, Layout]:
    may_be_lines = wishes.layout == "lines" or (wishes.layout is None and wishes.customer is None)
    if may_be_lines and (baskets := from_lines(content, options, wishes.layout == "lines", notes)) is not None:
        return baskets, "lines"
    known = [name for name in (*wishes.keys, wishes.item, wishes.customer) if name]
    return from_cells(content_cells(content, options, known, notes), wishes, options, notes)


def _near_twins(baskets: Baskets) -> list[str]:
    """Such names are kept apart, since product codes may well differ only in case."""
    names = baskets.vocabulary.names.cast(pl.String)
    plain = names.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    twins = (
        names.filter(plain == plain.filter(plain.is_duplicated()).first()) if plain.is_duplicated().any() else names[:0]
    )
    if baskets.is_table or not len(twins):
        return []
    return [f"Kept apart items that are spelt almost alike, such as {twins[0]!r} and {twins[1]!r}."]


def invoice_lines(cells: Cells, wanted: list[str], options: ReadOptions) -> FileTable:
    """Only these columns are typed, so that a fault in another cannot stop the work."""
    names = list(cells.names or cells.frame.columns)
    found = positions(wanted, names)
    if absent := [name for name in wanted if name not in found]:
        raise unknown_name("column", absent[0], names)
    places = sorted(set(found.values()))
    text = [name for name, at in found.items() if cells.frame.dtypes[at] == pl.String]
    attributes = cells.attributes and [cells.attributes[at] for at in places]
    few = replace(cells, frame=cells.frame[:, places], names=[names[at] for at in places], attributes=attributes)
    return typed_table(few, replace(options, keep_text=(), missing=(*options.missing, *_NO_NAME)), as_text=text)


def from_cells(cells: Cells, wishes: Wishes, options: ReadOptions, notes: list[str]) -> tuple[Baskets, Layout]:
    layout, keys, item, customer = wishes.layout, wishes.keys, wishes.item, wishes.customer
    names = list(cells.names or cells.frame.columns)
    target = wishes.target(names)
    if layout == "long" or (layout is None and target is None):
        guessed_keys = keys or [name for name in names if _BASKET_NAME.fullmatch(name.strip())][:1]
        guessed_item = item or next((name for name in names if _ITEM_NAME.fullmatch(name.strip())), None)
        if guessed_keys and guessed_item:
            table = invoice_lines(cells, [*guessed_keys, guessed_item, *([customer] if customer else [])], options)
            baskets = Baskets.from_long(table.frame, guessed_keys, guessed_item, customer)
            if layout == "long" or len(baskets) < table.frame.height:
                if not keys or not item:
                    notes.append(
                        f"Took {guessed_keys[0]!r} for the basket and {guessed_item!r} for the item; "
                        "set --basket and --item, or --layout table, if that is wrong."
                    )
                notes += table.notes
                return baskets, "long"
        elif layout == "long":
            raise EntruleError("A table of invoice lines needs both --basket and --item, each naming a column.")
    table = typed_table(cells, options, as_text=[customer] if customer else [])
    notes += table.notes
    frame = table.frame
    if layout == "matrix" or (layout is None and target is None and customer is None):
        first = frame.to_series(0)
        has_labels = frame.width > 2 and not _is_flag(first) and first.n_unique() == len(first)
        flags = frame.drop(first.name) if has_labels else frame
        if layout == "matrix" or all(map(_is_flag, flags)):
            left_out = f", and left out {first.name!r}" * has_labels
            notes.append(f"Took each 0/1 column for an item{left_out}; set --layout table to make items of the 0s too.")
            return Baskets.from_matrix(flags), "matrix"
    if layout is None:
        notes.append("Took each row for a basket of column=value items; for invoice lines, set --basket and --item.")
        if (
            sum(column.dtype.is_integer() and 2 * (column == 0).sum() > len(column) for column in frame)
            > frame.width / 2
        ):
            notes.append("If the numbers are quantities bought, make them 1 and 0, and each column will be an item.")
    return Baskets.from_table(frame, target, bins=wishes.bins, customer=customer), "table"


def _is_flag(column: pl.Series) -> bool:
    is_number = column.dtype.is_numeric()
    return column.dtype == pl.Boolean or (is_number and bool(((column == 0) | (column == 1)).all()))


def from_lines(content: Content, options: ReadOptions, is_certain: bool, notes: list[str]) -> Baskets | None:
    """One basket on each line, or None if the file seems to be a table."""
    own_notes: list[str] = []
    text = _plain_text(content, options, own_notes)
    if text is None:
        if is_certain:
            raise EntruleError(f"{content.name} is not plain text with a basket on each line. Save it as CSV.")
        return None
    declared = _SEPARATOR_LINE.match(text)
    text = text[declared.end() if declared else 0 :].removesuffix("\x1a")
    separator = options.separator or (declared[1] if declared else line_separator(text[: 1 << 20]))
    blanks = {*options.missing, *_NO_NAME}
    try:
        sample = [
            ["" if cell in blanks else cell for cell in map(str.strip, line)]
            for line in islice(_lines(text, separator), _SAMPLE_LINES)
        ]
        if not is_certain and not _looks_like_baskets([line for line in sample if any(line)], separator):
            return None
        skipped = options.header_row or 0
        if options.header_row is None and _has_heading(sample):
            skipped = 1
            own_notes.append("Took the first line for a heading; set --header-row 0 if it is a basket.")
        lines = [[*filter(None, line)] for line in islice(_lines(text, separator), skipped, None)]
    except csv.Error as error:
        if not is_certain and separator != " " and len(set(map(len, _lines(text.replace('"', ""), separator)))) < 3:
            return None
        raise EntruleError(f"{content.name} has a quotation mark that is never closed ({error}).") from error
    rows, labels = encode_lists([line for line in lines if any(map(str.strip, line))])
    labels = tidy_text(labels.cast(pl.String))
    labels = labels.set(labels.is_in([*blanks]), None)
    if (broken := labels.filter(labels.str.contains("\n", literal=True))).len():
        raise EntruleError(
            f"{content.name} has a line break inside the item {broken[0][:40]!r}. Is a quotation mark never closed?"
        )
    labels = numbers_if_all(labels)
    notes += own_notes
    if not is_certain:
        notes.append("Took each line for a basket; set --layout table if the file is a table.")
    baskets = Baskets.from_rows(rows, Vocabulary(labels))
    first = baskets.rows.items[: baskets.rows.starts[1]]
    if options.header_row is None and (baskets.counts[first] == 1).all() and np.median(baskets.counts) > 2:
        notes.append("The first line shares no item with the others; if it is a title, set --header-row to skip it.")
    return baskets


def _plain_text(content: Content, options: ReadOptions, notes: list[str]) -> str | None:
    is_binary = re.match(
        rb"PK\x03\x04|PAR1\x15|\xd0\xcf|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5|7z\xbc|\x1f\x8b|\s*<", content.data
    )
    if is_binary or content.suffix in (".arff", ".json", ".jsonl", ".ndjson") or c45.pair_of(content):
        return None
    data = content.utf8(options.encoding, notes)
    return None if arff.is_arff(data) or records.is_json(data) else lines_text(data, content.name)


def line_separator(head: str) -> str:
    unquoted = re.sub(r'"[^"\n]*"', "", head).split("\n")[:_SAMPLE_LINES]
    lines_with = {separator: sum(separator in line for line in unquoted) for separator in "\t;|,"}
    best = max(lines_with, key=lines_with.__getitem__)
    return best if lines_with[best] else " "


def _lines(text: str, separator: str) -> Iterable[list[str]]:
    stream = (line[0] for line in re.finditer(r".*\n|.+", text) if not line[0].startswith("```"))
    if separator == " ":  # FIMI, in which lines that start with these marks are comments
        return (line.split() for line in stream if line[0] not in "#%@")
    return csv.reader(stream, delimiter=separator, skipinitialspace=True)


def _looks_like_baskets(lines: list[list[str]], separator: str) -> bool:
    """In baskets, lengths vary, items move between places and do not repeat. In a table, values stay in a column."""
    if not lines:
        return False
    filled = [[cell for cell in line if cell] for line in lines]
    has_gaps = sum(line[: len(cells)] != cells for line, cells in zip(lines, filled, strict=True)) > len(lines) / 10
    repeats = sum(len(set(cells)) < len(cells) for cells in filled) / len(lines)
    if separator == " " and all(cell.isdecimal() for cell in filled[0]) and repeats < 0.5:
        return True
    if Counter(map(len, lines)).most_common(1)[0][1] < 0.7 * len(lines) and _most_move(filled, 0.05):
        return True
    if has_gaps or repeats > 0.2:
        return False
    is_even = Counter(map(len, filled)).most_common(1)[0][1] > 0.9 * len(lines)
    return _most_move(filled, 0.6 if is_even else 0.3)


def _most_move(lines: list[list[str]], share: float) -> bool:
    """Whether that share of the cells hold a value that is also met in another place of a line."""
    places = Counter(cell for cell, _ in {(cell, place) for line in lines for place, cell in enumerate(line)})
    return sum(places[cell] > 1 for line in lines for cell in line) >= share * sum(map(len, lines))


def _has_heading(lines: list[list[str]]) -> bool:
    if len(lines) < 2 or not lines[0] or not all(map(_ITEM_HEADING.fullmatch, lines[0])):
        return False
    # A first line of numbers is a heading only above items that are not numbers.
    below = {cell for line in lines[1:] for cell in line if cell}
    return not any(cell in below for cell in lines[0]) and not any(map(_ITEM_HEADING.fullmatch, below))
