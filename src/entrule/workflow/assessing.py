"""Putting together the evaluation of a model that has just been trained."""

from dataclasses import replace

import numpy as np

from entrule.arrays import Array
from entrule.data.sample import Sample
from entrule.evaluation.cases import Cases
from entrule.evaluation.chance import p_value
from entrule.evaluation.results import Evaluation, RuleFigures, Trial
from entrule.evaluation.rules import recurrences, rule_figures
from entrule.evaluation.scoring import score
from entrule.workflow.baselines import ConditionSearch, guess, yardsticks
from entrule.workflow.leaks import leak_warnings, suspect_columns
from entrule.workflow.problem import Problem, decision_notes, missing_note
from entrule.workflow.splitting import Plan
from entrule.workflow.thresholds import Goal
from entrule.workflow.training import Trained
from entrule.workflow.validation import predictions_of

_ROWS_FOR_RECURRENCE = 100_000
_UNCONFIRMED = 0.05


def assess(trained: Trained, problem: Problem, plan: Plan, goal: Goal, n_jobs: int | None) -> Evaluation:
    model, sample, validation, asked = trained.model, trained.sample, trained.validation, goal.decision
    search = ConditionSearch(sample, goal, by_f1=asked.positive is not None and asked.costs is None)
    stumps = search.per_column(np.arange(sample.rows))
    best, suspects = search.best_of(stumps), suspect_columns(sample, search, stumps)
    warnings = [*leak_warnings(suspects), *problem.warnings, *trained.warnings]
    procedure = Trial(score(validation.tested, validation.predictions, asked, curve=True), trained.p_value)
    held_out, trial = problem.cases.take(plan.held_out) if len(plan.held_out) else None, None
    if held_out:
        predictions, table = predictions_of(model, held_out.sample, n_jobs), held_out.sample.table
        rivals = (score(held_out, stump.predict(table), asked) for stump in (best, guess(sample, asked)))
        trial = Trial(score(held_out, predictions, asked, curve=True), p_value(held_out, predictions), *rivals)
        if trained.reliable and trial.p_value > _UNCONFIRMED:
            warnings.append("The model did well in cross-validation, but not clearly so on the held-out rows.")
    else:
        single, guessed = (
            score(validation.tested, each, asked) for each in yardsticks(sample, plan.folds, goal, search)
        )
        procedure = replace(procedure, single_condition=single, guess=guessed)
    warnings += _no_better_than_a_guess(trial or procedure, sample) if trained.reliable else []
    missing = missing_note(problem.everything, model.predictor.used_columns())
    return Evaluation(
        model.target,
        model.classes,
        asked.positive,
        trained.reliable,
        trial,
        procedure,
        _rules(trained, held_out, problem.keys[plan.train]),
        single_condition=best.text(sample, asked.positive),
        decision=trained.decision,
        columns=(*problem.decisions, *suspects),
        warnings=tuple(warnings),
        notes=(*problem.notes, *decision_notes(problem.decisions), *missing, *model.notes),
    )


def _no_better_than_a_guess(trial: Trial, sample: Sample) -> list[str]:
    """Real patterns may shift the probabilities, and yet never enough to change the class."""
    ours, guessed = trial.model.accuracy, trial.guess and trial.guess.accuracy
    if trial.model.precision or trial.model.cost is not None or not (ours and guessed) or ours.count > guessed.count:
        return []
    counted = sample.classes > 2 and type(sample.target.categories[0]) is int
    advice = " If the target is a quantity, use --learner cart-regressor." if counted else ""
    return [f"The model is right no more often than always answering the commonest class.{advice}"]


def _rules(trained: Trained, held_out: Cases | None, keys: Array) -> tuple[RuleFigures, ...]:
    model, table = trained.model, trained.sample.table
    if table.rows > _ROWS_FOR_RECURRENCE:
        table = table.take(np.sort(np.argpartition(keys, _ROWS_FOR_RECURRENCE)[:_ROWS_FOR_RECURRENCE]))
    others = [(other.predictor, other.schema) for other in trained.validation.models]
    counts = recurrences((model.predictor, model.schema), others, table).tolist()
    rules = rule_figures(model.predictor, model.schema, held_out)
    return tuple(replace(rule, recurrence=count) for rule, count in zip(rules, counts, strict=True))
