"""Which columns a learner gets, and why. Nothing here looks at the target."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from entrule.arrays import Array, Counts
from entrule.data.columns import Column, DatePart, Notation
from entrule.data.dates import DAY
from entrule.data.frames import Frame
from entrule.data.series import Series, UnusableColumn, typical_size
from entrule.data.table import Table
from entrule.evaluation.results import ColumnDecision

REPEATING_IDENTIFIER = "an identifier that repeats"
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IDENTIFIER = re.compile(
    r"(customer|cust|client|user|patient|member|account|order|transaction|row)?id|[ug]uid|rownames"
)
_PERHAPS_IDENTIFIER = {"number", "no", "nr", "num", "key", "index", "idx", "code", "ref", "row", "unnamed", "serial"}
_FEW_VALUES = 20
_ROWS_PER_CATEGORY = 20
# A count of up to this many rows, each with its own value, can be a real measurement.
_SHORT_RUN = 200
# A cycle must come round twice before it can be told from a trend.
_DAYS_NEEDED: dict[DatePart, int] = {"hour": 2, "weekday": 14, "day": 60, "month": 700}


def choose_columns(
    frame: Frame,
    kept: Counts,
    indexes: list[int],
    *,
    categorical: Collection[int],
    keep: Collection[int],
    split_by: int | None,
    notation: Mapping[str, Notation],
) -> tuple[Table, list[ColumnDecision]]:
    """The `kept` rows of those of the columns that can tell a learner something."""
    columns, values, decisions = [], [], []
    for index in indexes:
        name = frame.names[index]
        try:
            series = frame.series(index)
        except UnusableColumn:
            decisions.append(ColumnDecision(name, "set aside", "not numbers, text or dates"))
            continue
        series = series if len(kept) == frame.rows else replace(series, values=series.values[kept])
        decision = _without_contrast(name, series)
        if not (decision or index in keep or index in categorical or index == split_by):
            decision = _as_identifier(name, series, is_alone=len(indexes) == 1)
        decisions += [decision] if decision else []
        if decision and decision.action == "set aside":
            continue
        series = series.as_category() if decision or index in categorical else series
        role = Column(name, series.kind, series.labels, series.has_missing, series.utc, **notation.get(name, {}))
        if role.kind == "number":
            role = replace(role, typical=typical_size(series.values))
        columns.append(role)
        values.append(series.values)
    table = Table(tuple(columns), tuple(values), len(kept))
    for index, column in enumerate(columns):
        if column.kind in ("date", "datetime"):
            table = _with_date_parts(table, index, frame.names, decisions)
    # Later rows all lie beyond any threshold on the time itself.
    clock = None if split_by is None or split_by in keep else frame.names[split_by]
    return table.select([index for index, column in enumerate(table.columns) if column.name != clock]), decisions


def _known(series: Series) -> Array:
    if not series.has_missing:
        return series.values
    return series.values[series.values >= 0 if series.kind == "category" else ~np.isnan(series.values)]


def _without_contrast(name: str, series: Series) -> ColumnDecision | None:
    known = _known(series)
    if not len(known):
        return ColumnDecision(name, "set aside", "empty")
    if len(known) == len(series.values) and known.min() == known.max():
        return ColumnDecision(name, "set aside", "the same in every row")
    return None


def _as_identifier(name: str, series: Series, is_alone: bool) -> ColumnDecision | None:
    words = [word.lower() for word in _WORDS.findall(name)]
    named = bool(words) and any(_IDENTIFIER.fullmatch(word) for word in (words[0], words[-1]))
    known = _known(series)
    if series.kind == "category":
        distinct = int(np.count_nonzero(np.bincount(known)))
    elif series.kind == "number" and _are_whole(known[:100]) and _are_whole(known):
        perhaps = not name.strip() or (bool(words) and words[-1] in _PERHAPS_IDENTIFIER)
        span = float(known.max()) - float(known.min())
        run = span < 1.1 * len(known) and len(known) > _SHORT_RUN and not is_alone
        if not ((named and span > 1) or ((perhaps or run) and span >= len(known) - 1)):
            return None
        distinct = len(np.unique(known))
        if not named and (distinct < len(known) or distinct < 10):
            return None
    else:
        return None
    if distinct == len(known) and (distinct >= 10 or (named and distinct == len(series.values))):
        # Where only some rows have one, having one can matter: a complaint's number, say. --keep lets it in.
        return ColumnDecision(name, "set aside", "an identifier, different in every row")
    if distinct > _FEW_VALUES and 2 * distinct > len(known) and not named:
        return ColumnDecision(name, "set aside", "free text or names, different in most rows")
    if named and distinct > _FEW_VALUES and distinct * _ROWS_PER_CATEGORY > len(known):
        return ColumnDecision(name, "set aside", REPEATING_IDENTIFIER)
    if named and series.kind == "number":
        return ColumnDecision(name, "categories", "its numbers look like identifiers")
    return None


def _are_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or bool((np.isfinite(values) & (values == np.floor(values))).all())


def _with_date_parts(table: Table, index: int, taken: Collection[str], decisions: list[ColumnDecision]) -> Table:
    moments = table.values[index]
    days, parts = (np.nanmax(moments) - np.nanmin(moments)) / DAY, []
    for part, needed in _DAYS_NEEDED.items():
        if days >= needed:
            wider = table.with_date_part(index, part)
            known = wider.values[-1][~wider.missing(-1)]
            if known.min() < known.max() and wider.columns[-1].name not in taken:
                table = wider
                parts.append(part)
    if parts:
        decisions.append(ColumnDecision(table.columns[index].name, "date parts", ", ".join(parts)))
    return table
