"""Adding a file's rows to an incremental model, or taking them out."""

from dataclasses import replace

import numpy as np

from entrule.data.columns import Column
from entrule.data.files.options import ReadOptions
from entrule.data.files.reading import read_table
from entrule.data.frames import as_frame
from entrule.data.sample import Sample, make_sample
from entrule.data.text import plural
from entrule.errors import EntruleError, listed
from entrule.evaluation.cases import number_column
from entrule.growing.incremental.vocabulary import new_codes
from entrule.learners.incremental_tree import IncrementalTree
from entrule.model import Model
from entrule.workflow.goals import share


def updated(
    model: Model, path: str, read: ReadOptions, *, forget: bool, weights: str | None, threshold: str | None
) -> tuple[Model, list[str]]:
    """The new model, and a sentence on each thing that happened."""
    tree = IncrementalTree.resumed(model, revises=False)
    tree.weights_column = weights or tree.weights_column
    if threshold is not None:
        if tree.decision.positive is None or tree.decision.costs is not None:
            raise EntruleError("--threshold is for a model that was fitted with a positive class, and without costs.")
        tree.decision = replace(tree.decision, threshold=share(threshold, "--threshold"))
    sample, notes = _read(tree, path, read)
    notes += _forget(tree, sample) if forget else _add(tree, sample)
    if model.evaluation:
        notes.append("Dropped the evaluation, which was of the earlier tree. Use `entrule evaluate` on new rows.")
        if model.evaluation.decision and threshold is None and tree.decision.threshold is not None:
            notes.append("Kept the threshold, which was chosen for the earlier tree. --threshold sets another.")
    return tree.model(), notes + ([tree.limit_note] if tree.limit_note else [])


def _read(tree: IncrementalTree, path: str, read: ReadOptions) -> tuple[Sample, list[str]]:
    name, weights = tree.target.name, tree.weights_column
    roles = [*([Column(weights, "number")] if weights else []), *(column.given for column in tree.columns), tree.target]
    found = read_table(path, read, roles=list({role.name: role for role in roles}.values()))
    frame = as_frame(found.frame)
    if not frame.rows:
        raise EntruleError("The table has no rows.")
    if absent := dict.fromkeys(role.name for role in roles if frame.find(role.name) is None):
        raise EntruleError(f"The model learns from {listed(absent)}, which the table does not have.")
    row_weights = number_column(frame, weights, "row weights") if weights else None
    sample = make_sample(tree.encode(frame), frame.source_column(frame.index(name)), row_weights, name)
    return sample, [*found.notes, *sample.notes]


def _add(tree: IncrementalTree, sample: Sample) -> list[str]:
    known = (*tree.columns, tree.target)
    tree.add(sample)
    notes = [f"Learnt from {plural(sample.rows, 'more row')}."]
    for old, new in zip(known, (*tree.columns, tree.target), strict=True):
        if added := np.flatnonzero(new_codes(new, old) < 0).tolist():
            what = "classes" if new is tree.target else "categories"
            notes.append(f"New {what} of {new.name!r}: {listed(new.categories[code] for code in added)}.")
    return notes


def _forget(tree: IncrementalTree, sample: Sample) -> list[str]:
    """Rows that the tree lacks are no fault here, since `entrule fit` holds some out."""
    positions = tree.find(sample)
    if not len(held := positions[positions >= 0]):
        raise EntruleError("The model holds none of these rows, with the same values, class and weight.")
    tree.forget(held)
    notes = [f"Forgot {plural(len(held), 'row')}."]
    if absent := len(positions) - len(held):
        notes.append(f"Skipped {plural(absent, 'row')} that the model did not hold with the same values and class.")
    return notes
