"""From a user's table and wishes to rows that are ready to be split and learnt from."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from entrule.arrays import Array, Counts, Floats
from entrule.data.columns import Column, Notation
from entrule.data.files.options import ReadOptions
from entrule.data.frames import Frame, as_frame
from entrule.data.hashing import row_keys
from entrule.data.sample import Sample
from entrule.data.text import plural, printable
from entrule.errors import EntruleError, listed
from entrule.evaluation.cases import Cases, group_numbers, labelled_rows, number_column, read_amounts
from entrule.evaluation.results import ColumnDecision
from entrule.workflow.columns import REPEATING_IDENTIFIER, choose_columns
from entrule.workflow.splitting import Plan, content_hashes, copies, read_times

if TYPE_CHECKING:
    from entrule.learners.base import Learner
    from entrule.model import Model

Names = str | Iterable[str]
_MOST_NUMBERED_CLASSES = 50
_HEAVY = 5


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    target: str
    exclude: Names = ()
    keep: Names = ()
    categorical: Names = ()
    weights: Any = None
    amount: str | None = None
    split_by: str | None = None
    group_by: str | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    cases: Cases
    keys: Array
    """A random number for each row, to shuffle by."""
    times: Floats | None
    decisions: list[ColumnDecision]
    notes: list[str]
    warnings: list[str]

    @property
    def everything(self) -> Sample:
        """All of the rows, of which `cases` may be only a sample."""
        return self.cases.sample

    def learnt(self, learner: "Learner", plan: Plan) -> "Model | None":
        """The model to print, if it is to learn from more than the plan's training rows."""
        return None


def name_list(names: Names | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def with_outcomes(data: Any, outcomes: Any) -> tuple[Any, Any]:
    """The table and its target's name, where the outcomes themselves may have been given in place of that."""
    if isinstance(outcomes, str | Integral):
        return data, outcomes
    if isinstance(data, str | os.PathLike) or np.ndim(outcomes) != 1:
        raise EntruleError("target must be the name of a column or, with a dataframe, one outcome for each row.")
    frame, name = as_frame(data), getattr(outcomes, "name", None)
    name, width = name if isinstance(name, str) and name else "target", len(frame.names)
    if len(outcomes) != frame.rows:
        raise EntruleError(f"The table has {plural(frame.rows, 'row')}, but the target has {len(outcomes):,}.")
    if name in frame.names:
        raise EntruleError(f"The table has a column {name!r} too. If that is the target, give its name.")
    return Frame((*frame.names, name), frame.rows, lambda at: frame.source_column(at) if at < width else outcomes), name


def read_problem(data: Any, roles: Roles, regression: bool, read: ReadOptions, seed: int) -> Problem:
    if not isinstance(data, str | os.PathLike):
        from entrule.data.files.frame_text import with_text_read

        frame = as_frame(data)
        frame.check_names_differ()
        labels = _indexes(frame, roles.categorical) | _indexes(frame, roles.exclude)
        labels |= set() if regression else {frame.index(roles.target)}
        typed = with_text_read(frame, sorted(set(range(len(frame.names))) - labels))
        return frame_problem(typed.frame, roles, regression, seed, typed.notes, typed.notation)
    from entrule.data.files.reading import read_table

    found = read_table(data, read)
    return frame_problem(found.frame, roles, regression, seed, list(found.notes), found.notation)


def frame_problem(
    data: Any,
    roles: Roles,
    regression: bool,
    seed: int,
    notes: list[str],
    notation: Mapping[str, Notation],
) -> Problem:
    frame = as_frame(data)
    sample, kept, times, decisions = decided_columns(frame, roles, regression, notation)
    notes += sample.notes
    amounts = None if roles.amount is None else read_amounts(frame, roles.amount, kept, notes)
    groups = None if roles.group_by is None else group_numbers(frame.series(frame.index(roles.group_by)), kept)
    return arranged(replace(sample, notes=()), amounts, groups, times, decisions, notes, roles, seed)


def decided_columns(
    frame: Frame, roles: Roles, regression: bool, notation: Mapping[str, Notation]
) -> tuple[Sample, Counts, Floats | None, list[ColumnDecision]]:
    """The sample, which rows of the frame it has, their times, and what was decided."""
    frame.check_names_differ()
    outcomes, kept, times = _outcomes(frame, roles, regression)
    table, decisions = choose_columns(
        frame,
        kept,
        _candidates(frame, roles),
        categorical=_indexes(frame, roles.categorical),
        keep=_indexes(frame, roles.keep),
        split_by=None if roles.split_by is None else frame.index(roles.split_by),
        notation=notation,
    )
    if not table.columns:
        causes = "; ".join(f"{each.column!r} is {each.reason}" for each in decisions[:3])
        raise EntruleError(f"There is no column to learn from{': ' * bool(causes)}{causes}.")
    return replace(outcomes, table=table), kept, times, decisions


def arranged(
    sample: Sample,
    amounts: Floats | None,
    groups: Counts | None,
    times: Floats | None,
    decisions: list[ColumnDecision],
    notes: list[str],
    roles: Roles,
    seed: int,
) -> Problem:
    hashes = content_hashes(sample, seed)
    if groups is not None:
        if len(np.unique(groups)) < 2:
            raise EntruleError(f"All rows have the same {roles.group_by!r}, so no group can be held out.")
    elif times is None and (groups := copies(sample, hashes)) is not None:
        repeats = plural(sample.rows - int(groups.max()) - 1, "row")
        notes.append(f"Found {repeats} that copy other rows exactly. No row is tested on a model that saw its copy.")
    warnings = _target_warnings(sample.target) + _group_warnings(decisions, roles)
    return Problem(Cases(sample, amounts, groups), row_keys(hashes), times, decisions, notes, warnings)


def decision_notes(decisions: Iterable[ColumnDecision]) -> list[str]:
    """A sentence for each kind of decision. A suspect column gets a warning instead."""
    alike: dict[tuple[str, str], list[str]] = {}
    for each in decisions:
        alike.setdefault((each.action, each.reason), []).append(each.column)
    forms = {
        "set aside": "Set aside {names}: {reason}.",
        "categories": "Read {names} as categories: {reason}.",
        "date parts": "Derived from {names}: {reason}.",
    }
    return [
        forms[action].format(names=listed(names, most=20), reason=reason)
        for (action, reason), names in alike.items()
        if action in forms
    ]


def missing_note(sample: Sample, used: Iterable[int]) -> list[str]:
    """The columns that the model uses come first."""
    columns = sample.table.columns
    order = [
        at for at in dict.fromkeys([*used, *range(len(columns))]) if columns[at].has_missing and not columns[at].part
    ]
    shown = [f"{columns[at].name!r} ({sample.missing_rows(at):,})" for at in order[:5]]
    more = f" and {plural(len(order) - 5, 'more column')}" if len(order) > 5 else ""
    return [f"Blank cells are missing values: {', '.join(shown)}{more}."] if order else []


def _indexes(frame: Frame, names: Names) -> set[int]:
    """A name that is no column's may be several, with commas between them."""
    found = set()
    for name in name_list(names):
        whole = not isinstance(name, str) or frame.find(name) is not None
        found |= {frame.index(each) for each in ([name] if whole else name.split(","))}
    return found


def _candidates(frame: Frame, roles: Roles) -> list[int]:
    target = frame.index(roles.target)
    others = {"weights": roles.weights if isinstance(roles.weights, str) else None, "groups": roles.group_by}
    for role, name in {**others, "times": roles.split_by}.items():
        if name is not None and frame.index(name) == target:
            raise EntruleError(f"{frame.names[target]!r} cannot give both the target and the {role}.")
    bookkeeping = {frame.index(name) for name in others.values() if name is not None} - _indexes(frame, roles.keep)
    left_out = {target} | bookkeeping | _indexes(frame, roles.exclude)
    return [index for index in range(len(frame.names)) if index not in left_out]


def _outcomes(frame: Frame, roles: Roles, regression: bool) -> tuple[Sample, Counts, Floats | None]:
    target = frame.index(roles.target)
    if not frame.rows:
        raise EntruleError("The table has no rows.")
    name, weights = frame.names[target], roles.weights
    weights = number_column(frame, weights, "row weights") if isinstance(weights, str) else weights
    outcomes, kept = labelled_rows(frame.rows, frame.source_column(target), weights, name, regression)
    if outcomes.weights is not None and (weightless := np.count_nonzero(np.asarray(weights) == 0)):
        outcomes = replace(outcomes, notes=(*outcomes.notes, f"Left out {plural(int(weightless), 'row')} of weight 0."))
    if outcomes.weights is not None and outcomes.weights.mean() >= _HEAVY and not (outcomes.weights % 1).any():
        note = "Whole weights count as repeated rows. If these are not repeats, scale them to average 1."
        outcomes = replace(outcomes, notes=(*outcomes.notes, note))
    times = None
    if roles.split_by is not None:
        times = read_times(frame.series(frame.index(roles.split_by)), roles.split_by)[kept]
        timed = np.flatnonzero(~np.isnan(times))
        if not len(timed) or times[timed].min() == times[timed].max():
            raise EntruleError(f"{roles.split_by!r} does not vary, so no rows are later than others.")
        if len(timed) < len(kept):
            note = f"Left out {plural(len(kept) - len(timed), 'row')} with no value for {roles.split_by!r}."
            outcomes = replace(outcomes.take(timed), notes=(*outcomes.notes, note))
            kept, times = kept[timed], times[timed]
    if outcomes.labels.min() == outcomes.labels.max():
        only = outcomes.labels[0] if regression else outcomes.target.categories[outcomes.labels[0]]
        said = f"The target {name!r} is {printable(str(only))}"
        if frame.series(target).has_missing:
            raise EntruleError(
                f"{said} in {plural(outcomes.rows, 'row')} and blank in the others, which count as unknown. "
                "If a blank means another class, write that class in."
            )
        raise EntruleError(f"{said} in every row, so there is nothing to learn.")
    if outcomes.classes > max(_MOST_NUMBERED_CLASSES, outcomes.rows / 2) and isinstance(
        outcomes.target.categories[0], str
    ):
        raise EntruleError(
            f"The target {name!r} has {outcomes.classes:,} classes in {outcomes.rows:,} rows, too many to learn."
        )
    numbered = outcomes.classes > _MOST_NUMBERED_CLASSES and not isinstance(outcomes.target.categories[0], str)
    if numbered and target not in _indexes(frame, roles.categorical):
        raise EntruleError(
            f"The target {name!r} looks continuous, with {plural(outcomes.classes, 'distinct number')}. For "
            "regression use --learner cart-regressor; if they are classes, name it in --categorical."
        )
    return outcomes, kept, times


def _target_warnings(target: Column) -> list[str]:
    spellings: dict[str, list[Any]] = {}
    for label in target.categories:
        spellings.setdefault(str(label).strip().casefold(), []).append(label)
    return [
        f"The classes {listed(alike)} differ only in case or spaces, and were kept apart."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def _group_warnings(decisions: list[ColumnDecision], roles: Roles) -> list[str]:
    repeating = [each.column for each in decisions if each.reason == REPEATING_IDENTIFIER]
    if not repeating or roles.group_by is not None or roles.split_by is not None:
        return []
    return [
        f"Rows share values of {listed(repeating)}. If the model is for new ones, these figures may be too good: "
        "name the column in --group-by."
    ]
