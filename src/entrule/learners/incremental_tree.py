"""A tree that goes on learning: its columns, its rows and its current model. Needs no scikit-learn."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from entrule.arrays import Counts
from entrule.data.columns import Column, Label
from entrule.data.frames import Frame
from entrule.data.sample import MAX_CLASSES, Sample
from entrule.data.table import Table
from entrule.errors import EntruleError
from entrule.growing.incremental.exact import ExactTree
from entrule.growing.incremental.finishing import sample_of_no_rows
from entrule.growing.incremental.rows import Batch, HeldRows, recoded
from entrule.growing.incremental.state import MOST_CELLS, Options, State
from entrule.growing.incremental.streaming import StreamingTree
from entrule.growing.incremental.vocabulary import encode_widening, new_codes, widened
from entrule.model import Model
from entrule.predictors.decision import Decision


class IncrementalTree:
    """With `revises`, ID5R and ITI keep what makes each later change quick; without, they only grow their tree."""

    def __init__(
        self, options: Options, columns: tuple[Column, ...], target: Column, learner: str, revises: bool
    ) -> None:
        self.options, self.columns, self.target = options, columns, target
        self.class_counts = np.zeros(len(target.categories), np.int64)
        self.decision = Decision()
        self.weights_column: str | None = None
        self._learner, self._notes = learner, tuple[str, ...]()
        self._rows: HeldRows | None = None
        self._grower = (
            ExactTree(options, revises)
            if options.ignores_order
            else StreamingTree(options, columns, len(target.categories))
        )
        self._model: Model | None = None
        self._blank = {index for index, column in enumerate(columns) if column.name not in options.categorical}

    @classmethod
    def started(
        cls, options: Options, sample: Sample, learner: str, revises: bool, n_jobs: int | None
    ) -> "IncrementalTree":
        tree = cls(options, sample.table.columns, sample.target, learner, revises)
        tree.add(sample)
        tree._model = tree._new_model(n_jobs, sample)
        return tree

    @classmethod
    def resumed(cls, model: Model, revises: bool) -> "IncrementalTree":
        state, evaluation, decision = model.state, model.evaluation, model.schema.decision
        if state is None:
            raise EntruleError(
                f"This model, from {model.learner.partition('(')[0]}, cannot go on learning. That takes one from the "
                "learner iti, id5r, id5 or id4, saved with its state."
            )
        tree = cls(state.options, state.columns, model.schema.target, model.learner, revises)
        tree.class_counts[:], tree.decision, tree._model = model.schema.class_counts, decision, model
        tree.weights_column = evaluation.weights if evaluation else state.weights_column
        if state.rows:
            tree._rows = HeldRows(Batch.restored(state.rows))
        if isinstance(tree._grower, StreamingTree) and state.shape:
            tree._grower.restore(state.shape, tree._rows.all if tree._rows else None)
        return tree

    @property
    def limit_note(self) -> str | None:
        if isinstance(self._grower, StreamingTree) and self._grower.met_limit:
            return f"The tree stopped growing in places, since its counts had reached {MOST_CELLS >> 17} MB."
        return None

    def encode(self, frame: Frame) -> Table:
        """Rows for `add` or `forget`. Changes nothing."""
        self._blank = {index for index in self._blank if not self._has_values(index)}
        return encode_widening(frame, self.columns, self._blank)

    def add(self, sample: Sample, classes: Collection[Label] = ()) -> None:
        """Learn from rows that came through `encode`. `classes` are to be known even if no row has them."""
        target = widened(self.target, sample.target.categories)
        target = widened(target, [*classes]) if classes else target
        if len(target.categories) > MAX_CLASSES:
            raise EntruleError(
                f"The target would have {len(target.categories):,} classes; the limit is {MAX_CLASSES:,}."
            )
        batch = Batch.of(replace(sample, labels=new_codes(sample.target, target)[sample.labels]))
        lacking = np.isnan(batch.values.min(axis=1)).tolist()
        columns = tuple(
            _with_missing(column, True) if lacks else column
            for column, lacks in zip(sample.table.columns, lacking, strict=True)
        )
        if isinstance(self._grower, StreamingTree):
            self._grower.check_room(columns, len(target.categories))
        self._change_to(columns, target)
        self._notes = sample.notes
        self.class_counts += np.bincount(batch.labels, minlength=len(self.class_counts))
        if self._rows:
            self._rows.append(batch)
        elif self.options.method != "id4":
            self._rows = HeldRows(batch)
        if isinstance(self._grower, StreamingTree):
            self._grower.add(batch)
            self._grower.catch_up()

    def find(self, sample: Sample) -> Counts:
        """For each of these rows, which came through `encode`, the position of an equal one that is held, or -1."""
        if not (self.options.ignores_order and self._rows):
            raise EntruleError(f"{self.options.method.upper()} cannot forget rows. ITI and ID5R can.")
        batch = Batch.of(replace(sample, labels=new_codes(sample.target, self.target)[sample.labels]))
        for line, given, own in zip(batch.values, sample.table.columns, self.columns, strict=True):
            if given.categories != own.categories:
                line[:] = recoded(line, new_codes(given, own))
        return self._rows.all.positions_of(batch)

    def forget(self, positions: Counts, classes: Collection[Label] = ()) -> None:
        """Categories and classes go with their last row, except for `classes`."""
        assert self._rows
        assert isinstance(self._grower, ExactTree)
        if len(positions) == len(self._rows.all):
            raise EntruleError("These are all the rows that the tree holds, and a tree needs at least one.")
        gone, self._model, self._notes = self._rows.all[positions], None, ()
        self._rows.remove(positions)
        self._grower.forget(positions)
        self.class_counts -= np.bincount(gone.labels, minlength=len(self.class_counts))
        columns = []
        for column, left, lost in zip(self.columns, self._rows.all.values, gone.values, strict=True):
            column = _with_missing(column, bool(np.isnan(left).any())) if np.isnan(lost).any() else column
            if column.categories and not column.part and not isinstance(column.categories[0], bool):
                lost = np.unique(lost[~np.isnan(lost)])
                column = _without(column, lost[~np.isin(lost, left)].astype(np.int64).tolist())
            columns.append(column)
        kept = {self.decision.positive, *(self.target.codes.get(label) for label in classes)}
        emptied = {label for label in gone.labels.tolist() if not self.class_counts[label]}
        self._change_to(tuple(columns), _without(self.target, emptied - kept))

    def model(self, n_jobs: int | None = None) -> Model:
        self._model = self._model or self._new_model(n_jobs)
        return self._model

    def _new_model(self, n_jobs: int | None, all_rows: Sample | None = None) -> Model:
        rows, shape, notes = self._rows.all if self._rows else None, None, list(self._notes)
        if isinstance(self._grower, ExactTree):
            assert rows
            tree = self._grower.tree(rows, self.columns, self.target, n_jobs)
        else:
            tree, shape = self._grower.outcome(self.target)
        if rows:
            notes.append("So that it can be updated, this model is saved with its training rows.")
        elif all_rows:
            tree = tree.counted(all_rows)
        else:
            notes.append("ID4 keeps no rows, so each leaf counts only those that came after it was made.")
        notes += filter(None, [self.limit_note])
        model = Model.fitted(tree, sample_of_no_rows(self.columns, self.target), self._learner, self.decision, notes)
        return replace(
            model,
            schema=replace(model.schema, class_counts=tuple(self.class_counts.tolist())),
            state=State(self.options, self.columns, rows.saved() if rows else None, shape, self.weights_column),
        )

    def _has_values(self, index: int) -> bool:
        if self.columns[index].part or self.columns[index].categories:
            return True
        if isinstance(self._grower, StreamingTree):
            return self._grower.has_values(index)
        return self._rows is not None and not np.isnan(self._rows.all.values[index]).all()

    def _change_to(self, columns: tuple[Column, ...], target: Column) -> None:
        codes = {
            index: new_codes(before, after)
            for index, (before, after) in enumerate(zip(self.columns, columns, strict=True))
            if before.categories and before.categories != after.categories
        }
        labels, classes = new_codes(self.target, target), len(target.categories)
        classes_changed = target.categories != self.target.categories
        if self._rows and (codes or classes_changed):
            self._rows.recode(codes, labels if classes_changed else None)
        if isinstance(self._grower, ExactTree):
            self._grower.recode(codes, classes_changed)
        else:
            self._grower.recode(columns, codes, labels, classes)
        if classes_changed:
            counts = np.zeros(classes, np.int64)
            counts[labels[labels >= 0]] = self.class_counts[labels >= 0]
            self.class_counts, self.decision = counts, _for_classes(self.decision, labels, classes)
        self.columns, self.target, self._model = columns, target, None


def _with_missing(column: Column, has_missing: bool) -> Column:
    if column.has_missing == has_missing:
        return column
    return replace(column, has_missing=has_missing, source=column.source and _with_missing(column.source, has_missing))


def _without(column: Column, codes: Collection[int]) -> Column:
    dropped = set(codes)
    return replace(
        column, categories=tuple(label for code, label in enumerate(column.categories) if code not in dropped)
    )


def _for_classes(decision: Decision, labels: Counts, classes: int) -> Decision:
    """`labels` has each old class's new code. A mistake that concerns a new class costs 1."""
    positive = None if decision.positive is None else int(labels[decision.positive])
    if decision.costs is None:
        return replace(decision, positive=positive)
    costs, kept = 1 - np.eye(classes), np.flatnonzero(labels >= 0)
    costs[np.ix_(labels[kept], labels[kept])] = np.array(decision.costs)[np.ix_(kept, kept)]
    return Decision(positive, decision.threshold, tuple(map(tuple, costs.tolist())))
