"""Making the model that is printed: its rules, whether to trust them, and its threshold."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from entrule.data.sample import Sample
from entrule.data.text import label_text
from entrule.evaluation.cases import Cases
from entrule.evaluation.chance import p_value
from entrule.evaluation.results import SIGNIFICANT
from entrule.model import Model
from entrule.predictors.base import Predictor
from entrule.predictors.decision import Decision
from entrule.predictors.nodes import Node, tree_from
from entrule.predictors.rule_list import RuleList
from entrule.predictors.tree import Tree
from entrule.workflow.baselines import guess
from entrule.workflow.problem import Problem
from entrule.workflow.splitting import Plan
from entrule.workflow.thresholds import Goal
from entrule.workflow.validation import Validation, learn_each, predictions_of, scored, with_decision

if TYPE_CHECKING:
    from entrule.learners.base import Learner

# With fewer rows, even a perfect rule cannot be told from chance, so it is shown with that caveat.
_ROWS_TO_TELL = 30


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    sample: Sample
    """The rows that it learnt from."""
    validation: Validation
    p_value: float
    reliable: bool
    decision: str | None
    warnings: list[str]


def train(learner: "Learner", problem: Problem, plan: Plan, goal: Goal, may_drop: bool, n_jobs: int | None) -> Trained:
    """With `may_drop`, rules that do not beat chance are discarded. Held-out outcomes choose no rule or threshold."""
    cases, learnt = problem.cases, problem.learnt(learner, plan)
    row_sets = [*([] if learnt else [plan.train]), *(fold.train for fold in plan.folds)]
    model, *others = [*([learnt] if learnt else []), *learn_each(learner, cases.sample, row_sets, n_jobs)]
    may_drop &= cases.sample.rows == problem.everything.rows  # a sample can miss what all of the rows show
    sample = cases.sample if len(plan.train) == cases.sample.rows else cases.sample.take(plan.train)
    validation = Validation.of(cases, plan.folds, others, n_jobs)
    chance, own = p_value(validation.tested, validation.predictions), predictions_of(model, sample, n_jobs)
    tells_apart = bool(np.ptp(own.estimates, axis=0).any())
    reliable = tells_apart and (chance <= SIGNIFICANT or _confirmed(model, cases, plan, n_jobs))
    positive = goal.decision.positive
    if not reliable and may_drop and sample.rows >= _ROWS_TO_TELL:
        model, tells_apart = _without_rules(model, sample), False
    goal = goal.after(model.schema.decision) if tells_apart else Goal(replace(goal.decision, threshold=None))
    if tells_apart and goal.is_default:
        silent = positive is not None and not (own.chosen == positive).any()
        goal = replace(goal, best_f1=reliable and (goal.best_f1 or silent))
    decision, warnings = goal.decision, list[str]()
    if goal.needs_threshold:
        waiting = []
        if goal.flag_at_most is not None and len(plan.held_out):
            waiting.append(model.predictor.estimate(cases.sample.table.take(plan.held_out), n_jobs)[:, positive or 0])
        decision, warnings = goal.decide(scored(sample, own.estimates, positive), validation.unseen(positive), waiting)
    if reliable and positive is not None and not warnings and not (decision.choose(own.estimates) == positive).any():
        label = label_text(model.classes[positive])
        warnings.append(f"With this threshold or these costs, the model predicts {label} for no row.")
    how = None if decision.threshold is None else goal.description
    model, validation = with_decision(model, decision), validation.deciding(goal, n_jobs)
    return Trained(model, sample, validation, chance, reliable, how, warnings)


def _confirmed(model: Model, cases: Cases, plan: Plan, n_jobs: int | None) -> bool:
    """The folds' models had fewer rows, and can miss a faint pattern that the held-out rows show to be real."""
    if not len(plan.held_out):
        return False
    held_out = cases.take(plan.held_out)
    return p_value(held_out, predictions_of(model, held_out.sample, n_jobs)) <= SIGNIFICANT / 2


def _without_rules(model: Model, sample: Sample) -> Model:
    values = guess(sample, Decision()).values
    predictor: Predictor = RuleList((), values, sample.class_counts[None])
    if isinstance(model.predictor, Tree):
        predictor = tree_from(Node(values[0], float(sample.class_weights.sum()))).counted(sample)
    return Model.fitted(predictor, sample, model.learner, Decision())
