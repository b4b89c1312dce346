"""`entrule.compare`: learners side by side, on the same folds."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from entrule import progress
from entrule.data.columns import Label
from entrule.data.files.options import WORK_IT_OUT, ReadOptions
from entrule.errors import EntruleError
from entrule.evaluation.cases import Cases, Predictions
from entrule.evaluation.comparison import Comparison, Contender, ranked
from entrule.evaluation.results import Figures, Split
from entrule.evaluation.scoring import score
from entrule.learners.registry import LEARNERS
from entrule.predictors.decision import Decision
from entrule.workflow import goals
from entrule.workflow.baselines import ConditionSearch, yardsticks
from entrule.workflow.leaks import leak_warnings, suspect_columns
from entrule.workflow.problem import Names, Roles, decision_notes, read_problem, with_outcomes
from entrule.workflow.splitting import Fold, plan_split
from entrule.workflow.thresholds import Goal
from entrule.workflow.validation import Validation

if TYPE_CHECKING:
    from entrule.learners.base import Learner

DEFAULT_LEARNERS = ("rules", "tree", "c45", "c50", "cart")
_WARM_UP_ROWS = 300


def compare(
    data: Any,
    target: Any,
    learners: "str | Learner | Iterable[str | Learner]" = "default",
    *,
    positive: Label | None = None,
    exclude: Names = (),
    keep: Names = (),
    categorical: Names = (),
    weights: Any = None,
    split_by: str | None = None,
    group_by: str | None = None,
    folds: int = 5,
    seed: int = 0,
    costs: Any = None,
    n_jobs: int | None = None,
    read: ReadOptions = WORK_IT_OUT,
) -> Comparison:
    """Cross-validate learners on a dataframe or file. Print the result, or call its `to_frame`.

    `learners` are names or estimators. "default" stands for the usual few, and "all" for every classifier. The other
    arguments are those of `entrule.fit`.
    """
    goals.check_split(folds, seed)
    data, target = with_outcomes(data, target)
    entrants = _entrants(learners)
    regression = {learner.regression for learner in entrants.values()}
    if len(regression) != 1:
        raise EntruleError("Name learners of one kind: classifiers, or regressors.")
    roles = Roles(target, exclude, keep, categorical, weights, None, split_by, group_by)
    for learner in entrants.values():
        roles = goals.roles_with(learner, roles, exclusions=False)
    problem = read_problem(data, roles, regression.pop(), read, int(seed))
    cases, sample = problem.cases, problem.cases.sample
    goal = goals.make_goal(sample, positive, costs)
    parts = plan_split(cases, problem.keys, problem.times, 0.0, folds).folds
    results = {}
    for index, (name, learner) in enumerate(entrants.items()):
        with progress.part(f"Cross-validating {name}", index, len(entrants)):
            try:
                results[name] = _contend(name, learner, cases, parts, goal, n_jobs)
            except EntruleError as error:  # some learners take only some kinds of table
                if len(entrants) == 1:
                    raise
                results[name] = Contender(name, error=str(error)), []
    search = ConditionSearch(sample, goal, by_f1=goal.best_f1)
    tested = cases.outcomes(np.concatenate([fold.test for fold in parts]))
    names = ("best single condition", "no rules")
    for size, name, predictions in zip((1, 0), names, yardsticks(sample, parts, goal, search), strict=True):
        results[name] = Contender(name, size=size, yardstick=True), _by_fold(tested, predictions, goal.decision)
    suspects = suspect_columns(sample, search, search.per_column(np.arange(sample.rows)))
    overlap = float(np.mean([len(fold.test) / len(fold.train) for fold in parts]))
    measure, contenders = ranked(list(results.values()), overlap, rare=goal.best_f1)
    return Comparison(
        sample.target.name,
        None if goal.decision.positive is None else sample.target.categories[goal.decision.positive],
        sample.rows,
        Split(len(parts), split_by, group_by, int(seed)),
        measure,
        contenders,
        (*leak_warnings(suspects), *problem.warnings),
        (*problem.notes, *decision_notes(problem.decisions)),
    )


def _entrants(learners: "str | Learner | Iterable[str | Learner]") -> "dict[str, Learner]":
    found: dict[str, Learner] = {}
    for each in learners if isinstance(learners, Iterable) and not isinstance(learners, str) else [learners]:
        if each in ("default", "all"):
            names = [name for name in LEARNERS if each == "all" or name in DEFAULT_LEARNERS]
            found |= {name: made for name in names if not (made := goals.learner_from(name, {})).regression}
        else:
            learner = goals.learner_from(each, {})
            found[each if isinstance(each, str) else " ".join(repr(learner).split())] = learner
    return found


def _contend(
    name: str, learner: "Learner", cases: Cases, folds: list[Fold], goal: Goal, n_jobs: int | None
) -> tuple[Contender, list[Figures]]:
    sample = cases.sample
    learner = goals.with_settings(goals.aimed(learner, sample, goal, exclusions=False), n_jobs=n_jobs)
    with suppress(EntruleError):  # so that compiling and loading are not timed
        learner.learn(sample.take(folds[0].train[:: max(1, len(folds[0].train) // _WARM_UP_ROWS)]))
    models, seconds = [], []
    for index, fold in enumerate(folds):
        with progress.part(f"Cross-validating {name}", index, len(folds)):
            rows, started = sample.take(fold.train), time.perf_counter()
            models.append(learner.learn(rows))
            seconds.append(time.perf_counter() - started)
    validation = Validation.of(cases, folds, models, n_jobs).deciding(goal.after(models[0].schema.decision), n_jobs)
    contender = Contender(name, float(np.median([model.size for model in models])), float(np.median(seconds)))
    return contender, _by_fold(validation.tested, validation.predictions, goal.decision)


def _by_fold(tested: Cases, predictions: Predictions, decision: Decision) -> list[Figures]:
    rows = np.arange(tested.sample.rows)
    return [
        score(tested.take(rows[part]), Predictions(predictions.estimates[part], predictions.chosen[part]), decision)
        for part in predictions.parts
    ]
