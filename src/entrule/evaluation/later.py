"""Evaluating a finished model on new labelled rows."""

import math
import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from entrule.arrays import Array, Counts
from entrule.data.columns import Column
from entrule.data.drift import drift_warnings, unfamiliar_counts, unfamiliar_notes
from entrule.data.files.options import ReadOptions
from entrule.data.frames import Frame, as_frame
from entrule.data.sample import Sample
from entrule.data.series import read_series
from entrule.data.table import Table, category_codes, encode_like
from entrule.data.text import plural
from entrule.errors import EntruleError, listed
from entrule.evaluation.cases import Cases, Predictions, group_numbers, labelled_rows, number_column, read_amounts
from entrule.evaluation.chance import p_value
from entrule.evaluation.intervals import rate
from entrule.evaluation.results import SIGNIFICANT, Evaluation, Rate, RuleFigures, Status, Trial
from entrule.evaluation.rules import rule_figures
from entrule.evaluation.scoring import score
from entrule.predictors.base import Predictor, Rule, Schema


class SideColumns(NamedTuple):
    amount: str | None
    weights: str | None
    group_by: str | None


def evaluate(
    predictor: Predictor,
    schema: Schema,
    earlier: Evaluation | None,
    data: Any,
    y: Any,
    given: SideColumns,
    read: ReadOptions,
) -> Evaluation:
    stored = SideColumns(None, None, None)
    if earlier and earlier.split:
        stored = SideColumns(earlier.amount, earlier.weights, earlier.split.group_by)
    used, notes = predictor.used_columns(), []
    if isinstance(data, str | os.PathLike):
        from entrule.data.files.reading import read_table

        numbers = [name for name in (given.amount or stored.amount, given.weights or stored.weights) if name]
        roles = [
            *(Column(name, "number") for name in numbers),
            *(schema.columns[at].given for at in used),
            schema.target,
        ]
        found = read_table(data, read, roles=list({role.name: role for role in roles}.values()))
        data, notes = found.frame, list(found.notes)
    frame = as_frame(data)
    at_hand = [name if name and frame.find(name) is not None else None for name in stored]
    sides = SideColumns(*(new or old for new, old in zip(given, at_hand, strict=True)))
    table = encode_like(frame, schema.columns, used)
    notes += unfamiliar_notes(unfamiliar_counts(table, used))
    evaluation = _judged(predictor, schema, _cases(frame, table, schema, y, sides, notes), earlier)
    warnings = (*drift_warnings(table, used), *evaluation.warnings)
    return replace(evaluation, amount=sides.amount, weights=sides.weights, warnings=warnings, notes=tuple(notes))


def _cases(frame: Frame, table: Table, schema: Schema, y: Any, sides: SideColumns, notes: list[str]) -> Cases:
    name, (amount, weighted_by, group_by) = schema.target.name, sides
    if y is None:
        if (position := frame.find(name)) is None:
            raise EntruleError(f"The table has no column {name!r}, and evaluating needs the true outcomes.")
        y = frame.source_column(position)
    if not frame.rows:
        raise EntruleError("The table has no rows.")
    weights = number_column(frame, weighted_by, "row weights") if weighted_by else None
    outcomes, kept = labelled_rows(frame.rows, y, weights, name, regression=not schema.classes)
    notes += outcomes.notes
    labels, known = outcomes.labels, np.ones(len(kept), bool)
    if schema.classes:
        labels = _class_codes(y, schema, kept, notes)
        known = labels >= 0
    kept, weights = kept[known], None if outcomes.weights is None else outcomes.weights[known]
    return Cases(
        Sample(table if len(kept) == table.rows else table.take(kept), schema.target, labels[known], weights),
        read_amounts(frame, amount, kept, notes) if amount else None,
        group_numbers(frame.series(frame.index(group_by)), kept) if group_by else None,
    )


def _judged(predictor: Predictor, schema: Schema, cases: Cases, earlier: Evaluation | None) -> Evaluation:
    decision = schema.decision
    if decision.positive is None and len(schema.classes) == 2:
        decision = replace(decision, positive=int(schema.class_counts[1] <= schema.class_counts[0]))
    predictions = Predictions.of(predictor, schema, cases.sample.table)
    trial = Trial(score(cases, predictions, decision, curve=True), p_value(cases, predictions))
    rules = rule_figures(predictor, schema, cases)
    before = earlier.rules if earlier and earlier.held_out else [None] * len(rules)
    rules = [
        _with_status(*versions, schema, cases.sample.class_counts)
        for versions in zip(rules, before, predictor.rules(schema), strict=True)
    ]
    return Evaluation(
        schema.target.name,
        schema.classes,
        decision.positive,
        trial.p_value <= SIGNIFICANT,
        held_out=trial,
        rules=tuple(rules),
        warnings=tuple(_changes(trial, earlier)),
    )


def _class_codes(y: Any, schema: Schema, kept: Counts, notes: list[str]) -> Array:
    series = read_series(y, schema.target.name).as_category()
    codes = category_codes(series, schema.target)[kept].astype(np.int32)
    if strange := [series.labels[code] for code in np.unique(series.values[kept][codes < 0])]:
        count = int(np.count_nonzero(codes < 0))
        absent = set(range(len(schema.classes))) - set(np.unique(codes).tolist())
        # A class that has gone while another has come was probably renamed, and leaving it out would skew everything.
        if count == len(codes) or (absent and len(schema.classes) == 2):
            raise EntruleError(
                f"{schema.target.name!r} holds {listed(strange)}, but the model's classes are {listed(schema.classes)}."
            )
        notes.append(f"Left out {plural(count, 'row')} of a class that training never saw: {listed(strange)}.")
    return codes


def _with_status(
    now: RuleFigures, before: RuleFigures | None, rule: Rule, schema: Schema, totals: Counts
) -> RuleFigures:
    if now.precision is None:
        if now.mean is None or now.mean.low is None or now.mean.high is None or rule.values is None:
            return replace(now, status="unclear")
        # The rule's own value was a mean of training rows, and is no more exact than they allow.
        margin = (now.mean.high - now.mean.value) * math.sqrt(1 + (now.rows or 0) / max(int(rule.counts.sum()), 1))
        agrees = math.isclose(rule.values[0], now.mean.value, abs_tol=margin)
        return replace(now, status="holds" if agrees else "shifted")
    training = rate(int(rule.counts[rule.label]), int(rule.counts.sum()))
    earlier = before.precision if before and before.precision and before.precision.total else training
    share, base_rate = now.precision, float(totals[rule.label] / totals.sum())
    if (training.value or 0.0) > schema.class_counts[rule.label] / max(sum(schema.class_counts), 1):
        status = _status(share, earlier, base_rate)
    elif len(schema.classes) == 2:  # what the rule found is that the other class is commoner there than elsewhere
        status = _status(share.complement, earlier.complement, 1 - base_rate if rule.conditions else 0.0)
    else:
        status = _status(share, earlier, 0.0)
    return replace(now, earlier=earlier, status=status)


def _status(now: Rate, earlier: Rate, base_rate: float) -> Status:
    if now.high < base_rate or (_has_fallen(now, earlier) and now.low <= base_rate):
        return "fails"
    if _has_fallen(now, earlier):
        return "weaker"
    return "holds" if now.low > base_rate else "unclear"


def _has_fallen(now: Rate | None, earlier: Rate | None) -> bool:
    """By Newcombe's interval for the difference of two shares."""
    if now is None or earlier is None or now.value is None or earlier.value is None:
        return False
    return earlier.value - now.value > math.hypot(earlier.value - earlier.low, now.high - now.value)


def _changes(trial: Trial, earlier: Evaluation | None) -> list[str]:
    if earlier is None or earlier.figures is None:
        return []
    now, then = trial.model, earlier.figures
    names = ("precision", "recall") if then.precision else ("accuracy",)
    changes = [
        f"{name.capitalize()} has fallen to {getattr(now, name).value:.1%}, from {getattr(then, name).value:.1%} "
        "when the model was made."
        for name in names
        if _has_fallen(getattr(now, name), getattr(then, name))
    ]
    if now.rmse and then.rmse and now.rmse.low is not None and now.rmse.low > (then.rmse.high or math.inf):
        changes.append(f"RMSE has risen to {now.rmse.value:.4g}, from {then.rmse.value:.4g} when the model was made.")
    return changes
