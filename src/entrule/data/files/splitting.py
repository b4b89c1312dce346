"""Splitting delimited text into cells: one way for any text, and a much faster one for regular text."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from entrule.data.files.plain import NO_COLUMNS, PlainColumns
from entrule.threads import Workers

# Python's csv module, used carelessly on Windows, ends lines with two carriage returns.
_LINE_END = r"(?:\r{0,2}\n|\r|\Z)"
_LINE = re.compile(rf"([^\r\n]*+){_LINE_END}")
_SCAN_BYTES = 1 << 19


def records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each record's cells, and where it ends.

    A quote counts only around a whole cell, give or take spaces. Anywhere else it is text, so that 5" or a quote that
    is never closed cannot swallow the rows below. Spaces as separators may come in runs.
    """
    mark = re.escape(separator)
    quoted = ' *+"((?:[^"]++|"")*+)"'
    if separator == " ":
        cell = re.compile(rf"(?:{quoted}| *+([^ \r\n]*+))(?: *+{_LINE_END}|( ++))")
    else:
        cell = re.compile(rf"(?:{quoted} *+|([^{mark}\r\n]*+))(?:({mark})|{_LINE_END})")
    position = 0
    while position < len(text):
        line = _LINE.match(text, position)
        assert line
        if '"' not in line[1]:
            position = line.end()
            yield (line[1].split(separator) if separator != " " else line[1].split() or [""]), position
            continue
        cells = []
        for match in cell.finditer(text, position):
            inside, bare, more = match.groups()
            cells.append(bare if inside is None else inside.replace('""', '"'))
            if not more:
                position = match.end()
                break
        yield cells, position


def regular_frame(
    data: bytes, start: int, separator: str, width: int, plain: PlainColumns = NO_COLUMNS
) -> pl.DataFrame | None:
    """The records from byte `start`, blank lines too, if they follow RFC 4180 and all have `width` cells.

    The `plain` columns must hold numbers, and then no cell may start as the code 007 does.
    """
    if not data.endswith(b"\n"):
        data += b"\n"
    if separator == " " or start == 0 or data[start - 1] != ord("\n"):
        return None
    if _line_feeds(data) * width > 2 * len(data):  # filling out so many short rows could exhaust memory
        return None
    with Workers() as workers:
        count = workers.submit(_regular_records, data, start, ord(separator), width, bool(plain.types))
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                skip_lines=data.count(b"\n", 0, start),
                schema=dict.fromkeys(map(str, range(width)), pl.String) | plain.types,
                null_values=dict.fromkeys(plain.with_na, "NA") or None,
                decimal_comma=plain.mark == ",",
            )
        except pl.exceptions.PolarsError, OSError:
            return None
        return frame if frame.height == count.result() else None


def _line_feeds(data: bytes) -> int:
    """Ten times as fast as `bytes.count`."""
    everything = np.frombuffer(data, np.uint8)
    pieces = (everything[first : first + _SCAN_BYTES] for first in range(0, len(data), _SCAN_BYTES))
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def _regular_records(data: bytes, start: int, separator: int, width: int, refuses_padding: bool) -> int | None:
    """The number of records, unless there is something that polars would misread without a word.

    It fills out short rows, drops quotes from inside cells and takes a lone carriage return for text. It does refuse
    long rows, so if the separators add up, no row is short.
    """
    everything = np.frombuffer(data, np.uint8)
    has_quotes, has_returns = data.find(b'"', start) >= 0, b"\r" in data
    beside_quote = np.zeros(256, np.bool_)
    beside_quote[[separator, *b'"\r\n']] = True
    quotes = separators = lines = blank_lines = 0
    for first in range(start, len(data), _SCAN_BYTES):
        piece = everything[first : first + _SCAN_BYTES]
        ends = np.flatnonzero(piece == ord("\n"))
        is_separator = piece == separator
        separators += int(np.count_nonzero(is_separator))
        if refuses_padding and _has_padding(everything[first - 1 : first + _SCAN_BYTES + 1], separator):
            return None
        if has_returns and (everything[np.flatnonzero(piece == ord("\r")) + first + 1] != ord("\n")).any():
            return None
        if has_quotes:
            is_quote = piece == ord('"')
            places = np.flatnonzero(is_quote) + first
            opening, closing = places[quotes % 2 :: 2], places[1 - quotes % 2 :: 2]
            if not (beside_quote[everything[opening - 1]].all() and beside_quote[everything[closing + 1]].all()):
                return None
            inside = _inside_quotes(is_quote, quotes % 2)
            separators -= int(np.count_nonzero(is_separator & inside))
            ends = ends[~inside[ends]]
            quotes += len(places)
        before = everything[ends + (first - 1)]
        lines += len(ends)
        blank_lines += int(np.count_nonzero(before == ord("\n")))
        blank_lines += int(np.count_nonzero(everything[ends[before == ord("\r")] + (first - 2)] == ord("\n")))
    is_even = quotes % 2 == 0 and separators == (lines - blank_lines) * (width - 1)
    return lines if is_even else None


def _has_padding(piece: NDArray[np.uint8], separator: int) -> bool:
    """Whether a zero and another digit follow a separator, a quote or any kind of space."""
    before = piece[:-2]
    found = (before <= ord('"')) | (before == separator)
    found &= piece[1:-1] == ord("0")
    return bool(found.any() and (found & (piece[2:] - ord("0") < 10)).any())


def _inside_quotes(is_quote: NDArray[np.bool_], starts_inside: int) -> NDArray[np.bool_]:
    """The running parity of quotes, worked out 64 bytes at a time."""
    packed = np.packbits(is_quote, bitorder="little")
    words = np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    odd = words >> 63
    words ^= -((np.cumsum(odd) - odd + starts_inside) & 1)
    return np.unpackbits(words.view(np.uint8), count=len(is_quote), bitorder="little").view(np.bool_)
