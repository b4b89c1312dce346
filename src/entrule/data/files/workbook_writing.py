"""Writing a table as an Excel workbook."""

import io
import math
from collections.abc import Iterable
from datetime import date, datetime, time

import polars as pl
from xlsxwriter import Workbook

from entrule.errors import EntruleError

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
_MOMENT_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


def workbook_bytes(frames: Iterable[pl.DataFrame]) -> bytes:
    """Each cell is written by its type, so that text never becomes a formula or a link."""
    frame, content = _whole(frames), io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _MOMENT_FORMATS.items()}
        for place, column in enumerate(frame):
            sheet.set_column(place, place, min(max(len(column.name), 18 * column.dtype.is_temporal(), 9), 40) + 1)
            for row, value in enumerate([column.name, *column]):
                if isinstance(value, bool):
                    sheet.write_boolean(row, place, value)
                elif isinstance(value, int | float) and _is_excels_number(value):
                    sheet.write_number(row, place, value)
                elif isinstance(value, date | time) and _is_excels_moment(value):
                    sheet.write_datetime(row, place, value, formats[type(value)])
                elif value is not None and value == value:
                    if len(text := str(value)) > _MOST_CHARACTERS:
                        raise _too_many(f"{_MOST_CHARACTERS:,} characters in a cell")
                    sheet.write_string(row, place, text)
    return content.getvalue()


def _whole(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    parts, rows = [], 0
    for frame in frames:
        parts.append(frame)
        if (rows := rows + frame.height) > _MOST_ROWS or frame.width > _MOST_COLUMNS:
            raise _too_many(f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
    return pl.concat(parts, how="vertical_relaxed")


def _is_excels_number(number: float) -> bool:
    """It keeps 15 digits, which would change a long account number."""
    return abs(number) < 1e15 if isinstance(number, int) else math.isfinite(number)


def _is_excels_moment(moment: date | time) -> bool:
    return getattr(moment, "tzinfo", None) is None and getattr(moment, "year", 2000) > 1900


def _too_many(limit: str) -> EntruleError:
    return EntruleError(f"A workbook holds at most {limit}. Write CSV or Parquet instead.")
