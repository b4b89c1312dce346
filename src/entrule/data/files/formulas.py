"""Keeping text from running as a formula when a spreadsheet opens a CSV file.

A leading apostrophe makes a cell text. Text that already starts with apostrophes before such a character gets one
more, so that taking one away always gives back the original.
"""

import polars as pl

_RISKY = r"^'*(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])"
# Signed numbers and bare signs call nothing, and other programs must still read them as they are.
_HARMLESS = r"^'* *(?:[-+]+|[+-]\p{Sc}?(?:[0-9.,' \u00a0\u202f]+(?:[eE][+-]?[0-9]+)?[%\p{Sc}]?|(?i:inf|infinity))) *$"


def guard(text: pl.Series) -> pl.Series:
    """Put an apostrophe before each value that could run."""
    rows = _formula_rows(text, text.str.contains(_RISKY))
    return text.clone().scatter(rows, "'" + text.gather(rows)) if len(rows) else text


def guard_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """`guard` for each text column. They are searched as one, since each search compiles its patterns afresh."""
    texts = frame.select(pl.selectors.string()).get_columns()
    if not texts:
        return frame
    cells = pl.concat(texts, rechunk=False)
    risky = (_formula_rows(cells, cells.str.contains(_RISKY)) // max(frame.height, 1)).unique()
    return frame.with_columns(guard(texts[index]) for index in risky) if len(risky) else frame


def unguard(text: pl.Series) -> pl.Series:
    """Undo `guard`."""
    rows = _formula_rows(text, text.str.starts_with("'"))
    return text.clone().scatter(rows, text.gather(rows).str.slice(1)) if len(rows) else text


def _formula_rows(text: pl.Series, suspect: pl.Series) -> pl.Series:
    rows = suspect.arg_true()
    if rows.is_empty():
        return rows
    values = text.gather(rows)
    return rows.filter(values.str.contains(_RISKY) & ~values.str.contains(_HARMLESS))
