"""`entrule.fit`: learn a model, choose its threshold, and find out how well it does."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from entrule.data.columns import Label
from entrule.data.files.options import WORK_IT_OUT, ReadOptions
from entrule.data.series import is_spark_frame
from entrule.errors import EntruleError
from entrule.evaluation.results import Split
from entrule.model import Model
from entrule.scale.budget import Memory
from entrule.scale.locating import files_in_parts
from entrule.workflow import goals
from entrule.workflow.assessing import assess
from entrule.workflow.problem import Names, Problem, Roles, read_problem, with_outcomes
from entrule.workflow.splitting import default_holdout, plan_split
from entrule.workflow.training import train

if TYPE_CHECKING:
    from entrule.learners.base import Learner

# The published learners must give what was published, reliable or not.
_OWN_LEARNERS = ("RuleSetClassifier", "TreeClassifier")


def fit(
    data: Any,
    target: Any,
    learner: "str | Learner" = "rules",
    *,
    positive: Label | None = None,
    exclude: Names = (),
    keep: Names = (),
    categorical: Names = (),
    weights: Any = None,
    amount: str | None = None,
    split_by: str | None = None,
    group_by: str | None = None,
    holdout: float | str | None = None,
    folds: int = 5,
    seed: int = 0,
    flag_at_most: float | str | None = None,
    min_precision: float | str | None = None,
    threshold: float | str | None = None,
    costs: Any = None,
    keep_unreliable: bool = False,
    n_jobs: int | None = None,
    memory: Memory = None,
    read: ReadOptions = WORK_IT_OUT,
    **settings: Any,
) -> Model:
    """Learn to predict the column `target` of a dataframe, Spark frame, file, folder or pattern of files.

    `model.evaluation` says how well that went.
    A quarter of the rows are held out, unless the table is small. The model learns from the others, which are also
    cross-validated to choose the threshold and to check that there is anything to find.

    Args:
        target: A column's name or, with a dataframe, the outcomes themselves.
        learner: A name such as "rules", "tree" or "c45", with any `settings` of its estimator, or an estimator.
        positive: The class of interest. By default, the rarer of two.
        exclude: Columns not to learn from.
        keep: Columns to learn from although they look like identifiers.
        categorical: Columns of numbers that are codes.
        weights: A column of row weights, or the weights themselves.
        amount: A column of money, for the share of it that the model captures.
        split_by: A column of times. The latest rows are held out.
        group_by: A column, such as a customer's number, whose rows stay on one side of every split.
        holdout: The share of rows to hold out. With 0 the model learns from all, and is only cross-validated.
        flag_at_most: The largest share of rows to flag, as 0.05 or "5%".
        min_precision: The least share of flagged rows that should be positive.
        threshold: The probability from which to flag, if you know it already.
        costs: {class: cost of missing it}, {(true, predicted): cost}, or a matrix. Other mistakes cost 1.
        keep_unreliable: Keep rules that did no better than chance, where by default the model would have none.
        memory: Such as "1GB". Files that would take more are read in parts. On Spark, it is for each task.
    """
    goals.check_split(folds, seed)
    data, target = with_outcomes(data, target)
    if "sample_weight" in settings:
        raise EntruleError("Row weights are called `weights` here, and may be a column's name.")
    holdout = goals.share(holdout, "--holdout", zero=True, one=False)
    limits = goals.share(flag_at_most, "--flag-at-most"), goals.share(min_precision, "--min-precision")
    estimator = goals.learner_from(learner, settings)
    positive, costs, threshold, n_jobs = (
        getattr(estimator, name, None) if given is None else given
        for name, given in {"positive": positive, "costs": costs, "threshold": threshold, "n_jobs": n_jobs}.items()
    )
    threshold = goals.share(threshold, "--threshold")
    roles = goals.roles_with(estimator, Roles(target, exclude, keep, categorical, weights, amount, split_by, group_by))
    with _opened(data, roles, goals.with_settings(estimator, n_jobs=n_jobs), read, int(seed), memory) as problem:
        sample = problem.cases.sample
        goal = goals.make_goal(problem.everything, positive, costs, threshold, *limits)
        if amount is not None and goal.decision.positive is None:
            raise EntruleError("--amount measures what is captured of one class. Name that class with --positive.")
        if holdout is None:
            holdout = default_holdout(sample, goal.decision.positive)
        plan = plan_split(problem.cases, problem.keys, problem.times, holdout, folds)
        estimator = goals.aimed(estimator, sample, goal)
        may_drop = (
            not keep_unreliable and type(estimator).__name__ in _OWN_LEARNERS and not getattr(estimator, "rules", None)
        )
        outcome = train(estimator, problem, plan, goal, may_drop, n_jobs)
        weighted_by = weights if isinstance(weights, str) else None
        evaluation = replace(
            assess(outcome, problem, plan, goal, n_jobs),
            split=Split(len(plan.folds), split_by, group_by, int(seed)),
            amount=amount,
            weights=weighted_by,
        )
    return replace(outcome.model, notes=evaluation.notes, evaluation=evaluation)


def _opened(
    data: Any, roles: Roles, learner: "Learner", read: ReadOptions, seed: int, memory: Memory
) -> AbstractContextManager[Problem]:
    if (paths := files_in_parts(data, memory)) is None and not is_spark_frame(data):
        return nullcontext(read_problem(data, roles, learner.regression, read, seed))
    from entrule.workflow.large import large_problem

    return large_problem(data, paths, roles, learner, read, seed, memory)
