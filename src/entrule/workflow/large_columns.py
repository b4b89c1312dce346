"""Deciding about the columns of a table in blocks, and coding its rows."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from entrule.arrays import Array, Floats
from entrule.data.columns import Column
from entrule.data.frames import Frame, as_frame
from entrule.data.series import Series
from entrule.data.table import category_codes, encode, encode_like
from entrule.data.text import plural
from entrule.errors import EntruleError
from entrule.evaluation.cases import number_column
from entrule.evaluation.results import ColumnDecision
from entrule.scale.coding import Coded, Coding
from entrule.scale.cuts import quantile_cuts
from entrule.scale.frames import Frames
from entrule.scale.stored import Stored
from entrule.scale.survey import MOST_VALUES, Survey, survey
from entrule.workflow.problem import Roles, decided_columns
from entrule.workflow.splitting import read_times

AMOUNT, GROUP, TIME = "amount", "group", "time"
NO_GROUP = 0
_DATE_PART_LEVELS = np.arange(32.0)


def stored_rows(frames: Frames, roles: Roles) -> tuple[Stored, list[ColumnDecision], list[str]]:
    """Two passes: one to see the columns, and one to code the rows."""
    header = as_frame(pl.DataFrame(schema=dict.fromkeys(frames.names, pl.Null)))
    given = (roles.weights, roles.amount, roles.group_by, roles.split_by)
    weights, amount, group, time = (name and header.names[header.index(name)] for name in given)
    target = header.names[header.index(roles.target)]
    found = survey(frames.blocks, len(frames.names))
    if not found.values[target].complete:
        raise EntruleError(f"The target {target!r} has too many values to be a class. Regression needs rows in memory.")
    frame = as_frame(_with_every_value(found, {target, weights, amount, time}))
    heaviest = None if weights is None else _heaviest(found, weights)
    if amount is not None:
        number_column(frame, amount, "amounts")
    sample, _, _, decisions = decided_columns(frame, roles, False, frames.notation)
    columns = []
    for column in sample.table.columns:
        if column.is_category and not column.part and not found.values[column.name].complete:
            decisions = [each for each in decisions if each.column != column.name]
            decisions.append(ColumnDecision(column.name, "set aside", "too many categories to count"))
        else:
            columns.append(column)
    if not columns:
        raise EntruleError(f"There is no column to learn from: each has over {MOST_VALUES:,} categories.")
    levelled, levels = zip(*(_levels(column, found) for column in columns), strict=True)
    clock = None if time is None else encode(frame.select([frame.index(time)])).columns[0]
    coder = _Coder(Coding(levelled, sample.target, levels), weights if heaviest else None, amount, group, clock)
    stored = Stored(coder.coding, frames.blocks.map(coder).stored("Coding the rows"), found.rows, heaviest).settled()
    needs = " or no ".join(["target", *["weight"] * bool(heaviest), *["time"] * bool(time)])
    notes = [f"Left out {plural(found.rows - stored.rows, 'row')} with no {needs}."] * (stored.rows < found.rows)
    return stored, decisions, [*frames.notes, *notes]


def _with_every_value(found: Survey, needed: set[str | None]) -> pl.DataFrame:
    """The sample, and then made-up rows for the values that it missed, so that no rare category is unknown."""
    unseen = {
        name: own.distinct.filter(~own.distinct.is_in(found.sample[name].implode(), nulls_equal=True)).sort()
        for name, own in found.values.items()
    }
    rows, added = max(map(len, unseen.values())), []
    for name, own in found.values.items():
        # Repeating a value would keep a column from looking like an identifier, and a blank from looking constant.
        filler = own.distinct.drop_nulls().sort().tail(1) if own.complete or name in needed else own.distinct.clear()
        padding = filler.new_from_index(0, rows) if len(filler) else own.distinct.clear(rows)
        added.append(pl.concat([unseen[name], padding]).head(rows))
    return pl.concat([found.sample, pl.DataFrame(added)], rechunk=True)


def _heaviest(found: Survey, name: str) -> float | None:
    weights = number_column(as_frame(found.values[name].distinct.to_frame()), name, "row weights")
    if len(bad := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise EntruleError(f"Row weights must be finite and not negative, but {name!r} has {bad[0]}.")
    return None if (weights == 1).all() else float(weights.max())


def _levels(column: Column, found: Survey) -> tuple[Column, Floats]:
    if column.is_category or column.part:
        return column, np.arange(float(len(column.categories))) if column.is_category else _DATE_PART_LEVELS

    def numbers(series: pl.Series) -> Floats:
        return encode_like(series.to_frame(), (column,)).numbers(0)

    own = found.values[column.name]
    levels = np.unique(numbers(own.distinct.drop_nulls())) + 0.0
    if own.complete:
        return column, levels
    cuts = quantile_cuts(numbers(found.sample[column.name]), column)
    return replace(column, rounded=True), np.union1d(cuts, levels[-1:])


@dataclass(frozen=True)
class _Coder:
    coding: Coding
    weights: str | None
    amount: str | None
    group: str | None
    clock: Column | None

    def __call__(self, block: pl.DataFrame) -> Coded:
        frame, target = as_frame(block), self.coding.target
        labels = category_codes(frame.series(frame.index(target.name)).as_category(), target)
        weights = None if self.weights is None else number_column(frame, self.weights, "row weights")
        extras: dict[str, Array] = {}
        if self.amount is not None:
            extras[AMOUNT] = number_column(frame, self.amount, "amounts")
        if self.group is not None:
            names = block[self.group].cast(pl.String)
            extras[GROUP] = np.where(names.is_null().to_numpy(), np.uint64(NO_GROUP), names.hash().to_numpy())
        if self.clock is not None:
            extras[TIME] = self._times(frame, self.clock)
        rows = Coded(self.coding.coded(encode_like(frame, self.coding.columns, n_jobs=1)), labels, weights, extras)
        kept = (labels >= 0) & (weights is None or weights > 0) & ~np.isnan(extras.get(TIME, 0.0))
        return rows if kept.all() else rows.take(np.flatnonzero(kept))

    @staticmethod
    def _times(frame: Frame, clock: Column) -> Floats:
        return read_times(Series(clock.kind, encode_like(frame, (clock,)).values[0], clock.categories), clock.name)
