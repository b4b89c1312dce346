"""What the user holds: a predictor with its columns, and what is known about how well it does."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from entrule import storage
from entrule.arrays import Array, Floats
from entrule.data.columns import Column, Label
from entrule.data.drift import drift_warnings
from entrule.data.files.options import WORK_IT_OUT, ReadOptions
from entrule.data.sample import MAX_CLASSES, Sample
from entrule.data.series import is_spark_frame
from entrule.data.table import Table, encode_like
from entrule.data.text import label_text, plural, printable
from entrule.errors import EntruleError, unknown_name, warn
from entrule.evaluation.results import TRAINING_COUNTS, Evaluation
from entrule.growing.incremental.state import State
from entrule.predictors.base import Predictor, Schema, require
from entrule.predictors.conditions import describe_all
from entrule.predictors.decision import Decision
from entrule.predictors.kinds import PREDICTORS

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model. It needs neither scikit-learn nor the training data.

    Methods that take `data` accept pandas, polars, Arrow or NumPy, a dictionary, or the path of a file. Columns are
    matched by name, and only those that the model uses need be there.
    """

    predictor: Predictor
    schema: Schema
    learner: str
    """The estimator that made it, with the settings that are not defaults."""
    notes: tuple[str, ...] = ()
    """Decisions that were made about the data, and limits that the learner met."""
    evaluation: Evaluation | None = None
    """How well it did on rows that it never saw, if `entrule.fit` made it."""
    state: State | None = None
    """What an incremental tree needs to go on learning. Unlike all else here, it holds training rows."""

    @classmethod
    def fitted(
        cls, predictor: Predictor, sample: Sample, learner: str, decision: Decision, notes: Sequence[str] = ()
    ) -> "Model":
        used = set(predictor.used_columns())
        # The values of a column that no rule names, such as customers' names, have no place in a saved model.
        columns = tuple(
            replace(column, categories=()) if column.categories and index not in used else column
            for index, column in enumerate(sample.table.columns)
        )
        schema = Schema(columns, sample.target, tuple(sample.class_counts.tolist()), decision)
        return cls(predictor, schema, learner, (*sample.notes, *notes))

    @property
    def size(self) -> int:
        """Leaves or rules."""
        return self.predictor.size

    @property
    def target(self) -> str:
        return self.schema.target.name

    @property
    def classes(self) -> tuple[Label, ...]:
        """In the order of the columns of `predict_proba`. Empty for regression."""
        return self.schema.classes

    @property
    def used_columns(self) -> list[str]:
        """The names of the columns that new data must have."""
        return [role.name for role in self.roles]

    @property
    def roles(self) -> list[Column]:
        """How each of `used_columns` is read."""
        given = (self.schema.columns[index].given for index in self.predictor.used_columns())
        return list({column.name: column for column in given}.values())

    @property
    def importances(self) -> dict[str, float]:
        """Each column's share of what the model learnt."""
        amounts = self.predictor.importances(self.schema)
        shares = (amounts / (amounts.sum() or 1.0)).tolist()
        return {column.name: share for column, share in zip(self.schema.columns, shares, strict=True)}

    def encode(self, data: Any, read: ReadOptions = WORK_IT_OUT, n_jobs: int | None = None) -> Table:
        """New rows as the predictor reads them. Any method takes the result in place of `data`."""
        if isinstance(data, Table):
            return data
        if isinstance(data, str | os.PathLike):
            from entrule.data.files.reading import read_table

            found = read_table(data, read, roles=self.roles)
            data = found.frame if found.frame.width else found.cells
        table = encode_like(data, self.schema.columns, used := self.predictor.used_columns(), n_jobs)
        for warning in drift_warnings(table, used):
            warn(warning)
        return table

    def predict(self, data: Any, n_jobs: int | None = None) -> Array:
        """A Spark frame comes back as itself with one more column, `prediction`."""
        if is_spark_frame(data):
            from entrule.scale.scoring import with_spark_columns

            return cast(Array, with_spark_columns(data, self.roles, {"prediction": self.to_spark()}))
        table = self.encode(data, n_jobs=n_jobs)
        if not self.classes:
            return self.predictor.estimate(table, n_jobs)[:, 0]
        return self._labels.take(self.predictor.decide(table, self.schema, n_jobs))

    def predict_proba(self, data: Any, n_jobs: int | None = None) -> Floats:
        """One column for each of `classes`."""
        if not self.classes:
            raise EntruleError("A regression model has no probabilities. Use predict.")
        return self.predictor.estimate(self.encode(data, n_jobs=n_jobs), n_jobs)

    def explain(self, data: Any) -> list[str]:
        """For each row, one line that gives the reasons and the prediction."""
        return self.predictor.explain(self.encode(data), self.schema)

    def evaluate(
        self,
        data: Any,
        y: Any = None,
        *,
        amount: str | None = None,
        weights: str | None = None,
        group_by: str | None = None,
        read: ReadOptions = WORK_IT_OUT,
    ) -> Evaluation:
        """How the model and each rule do on new rows, whose outcomes are in the target's column or in `y`.

        Columns of amounts, weights and groups that `entrule.fit` was given are used again, if they are there.
        """
        from entrule.evaluation.later import SideColumns, evaluate

        sides = SideColumns(amount, weights, group_by)
        return evaluate(self.predictor, self.schema, self.evaluation, data, y, sides, read)

    def summary(self, full: bool = False) -> str:
        """The model with its evaluation, as `entrule fit` prints them. Without `full`, a large model is abridged."""
        from entrule.evaluation.summary import summary_lines

        if self.evaluation is None:
            return self.to_text()
        return "\n".join(summary_lines(self._heading(), self.predictor, self.schema, self.evaluation, full))

    def to_text(self, rules: bool = False) -> str:
        """The whole model. With `rules`, a tree prints as one simplified IF-THEN rule per leaf."""
        body = self.predictor.rule_lines(self.schema) if rules else self.predictor.lines(self.schema)
        caveat = (
            [TRAINING_COUNTS if self.evaluation.reliable else self.evaluation.why_unreliable] if self.evaluation else []
        )
        return "\n".join([*self._heading(), *caveat, "", *body])

    def to_frame(self, measures: Sequence[str] = ()) -> "pl.DataFrame":
        """One row per leaf or rule, with counts of real training rows and any rule `measures`, such as "tic"."""
        import polars as pl

        rules = self.predictor.rules(self.schema)
        counts = np.array([rule.counts for rule in rules], np.int64).reshape(len(rules), len(self.schema.class_counts))
        labels, rows = np.array([rule.label for rule in rules], np.int64), counts.sum(axis=1)
        frame: dict[str, Any] = {
            "rule": np.arange(1, len(rules) + 1),
            "conditions": pl.Series(
                [describe_all(rule.conditions, self.schema.columns) for rule in rules], dtype=pl.String
            ),
        }
        values = [None if rule.values is None else float(rule.values[rule.label]) for rule in rules]
        if not self.classes:
            return pl.DataFrame({**frame, "prediction": values, "rows": rows})
        correct = counts[np.arange(len(rules)), labels]
        frame |= {"prediction": pl.Series(self.classes).gather(labels), "rows": rows, "correct": correct}
        frame["precision"] = (pl.Series(correct) / pl.Series(rows)).fill_nan(None)
        if any(value is not None for value in values):
            frame["probability"] = values
        for name in dict.fromkeys(name for rule in rules for name in rule.extras):
            frame[name] = [rule.extras.get(name) for rule in rules]
        for name in [measures] if isinstance(measures, str) else measures:
            from entrule import measure

            totals = np.array(self.schema.class_counts)
            frame[name] = measure(name, n=totals.sum(), n_a=rows, n_b=totals[labels], n_ab=correct)
        return pl.DataFrame(frame)

    def to_sql(
        self, table: str = "data", dialect: str = "duckdb", *, column: str = "prediction", probabilities: bool = False
    ) -> str:
        """`SELECT *` from the table, with the prediction and, if asked, a `probability_<class>` for each class."""
        from entrule.export.sql import select_statement

        return select_statement(self.predictor, self.schema, table, dialect, column, probabilities)

    def to_spark(self, probability_of: Label | None = None) -> Any:
        """The prediction, or the probability of a class, as a Spark column. Spark runs it without Python."""
        from entrule.scale.scoring import spark_column

        if probability_of is not None and probability_of not in self.classes:
            raise unknown_name("class", probability_of, map(str, self.classes))
        label = None if probability_of is None else self.classes.index(probability_of)
        return spark_column(self.predictor, self.schema, label)

    def to_english(self) -> str:
        """The whole model in plain sentences."""
        from entrule.export.english import english

        return english(self.predictor, self.schema)

    def to_dot(self) -> str:
        """The whole model in Graphviz's language."""
        from entrule.export.dot import dot_graph

        return dot_graph(self.predictor, self.schema)

    def to_svg(self, max_size: int | None = None) -> str:
        """A picture of the whole model, or of about `max_size` leaves or rules."""
        from entrule.export.drawing import model_drawing
        from entrule.export.svg import svg_image

        return svg_image(model_drawing(self.predictor, self.schema, max_size))

    def to_python(self) -> str:
        """The source of a module with `predict(row)` and `predict_proba(row)`. It needs only the standard library."""
        from entrule.export.python import python_module

        return python_module(self.predictor, self.schema)

    def to_pmml(self) -> str:
        """A PMML 4.4 document."""
        from entrule.export.pmml import pmml_document

        return pmml_document(self.predictor, self.schema)

    def to_onnx(self) -> bytes:
        """The content of an ONNX file, with one input for each of `used_columns`. Needs the onnx package."""
        from entrule.export.onnx import onnx_model

        return onnx_model(self.predictor, self.schema)

    def plot(self, max_size: int | None = 40) -> "Figure":
        """A matplotlib figure of the model. One of more than about `max_size` leaves or rules is visibly abridged."""
        from entrule.export.drawing import model_drawing
        from entrule.views.plot import figure_of

        return figure_of(model_drawing(self.predictor, self.schema, max_size))

    def report(self, path: str | os.PathLike[str] = "report.html") -> None:
        """Write one HTML file to hand on. It works offline and holds no training rows."""
        from entrule.views.pages import write_page

        write_page(self.to_html(), path)

    def to_html(self) -> str:
        """The page that `report` writes."""
        from entrule.views.report import Report

        return Report(self.predictor, self.schema, self.learner, self.notes, self.evaluation).page()

    def save(self, path: str | os.PathLike[str], *, resumable: bool = True) -> None:
        """Write JSON. If that fails, a file that was there stays whole.

        An incremental tree's file holds its training rows, unless it need not be `resumable`.
        """
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        if not (resumable and self.state):
            del content["state"]
        storage.write_document(path, {"kind": self.predictor.kind, **content})

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<entrule.Model of {self.target!r}: {self.predictor.summary(self.schema)}>"

    def _repr_html_(self) -> str:
        from entrule.views.notebook import model_markup

        return model_markup(self.predictor, self.schema, self.evaluation)

    @cached_property
    def _labels(self) -> Array:
        return np.array(self.classes, dtype=object if isinstance(self.classes[0], str) else None)

    def _heading(self) -> list[str]:
        rows, decision = plural(sum(self.schema.class_counts), "row"), self.schema.decision
        lines = [f"{printable(self.target)}: {self.predictor.summary(self.schema)}, learnt from {rows}"]
        if decision.threshold is not None and decision.positive is not None:
            positive = label_text(self.classes[decision.positive])
            reach = f"where its probability is at least {100 * decision.threshold:.10g}%"
            lines.append(f"Predicts {positive} {reach}." if decision.threshold <= 1 else f"Never predicts {positive}.")
        elif decision.costs is not None:
            lines.append("Predicts the class of least expected cost.")
        return lines


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` or `entrule fit` wrote. Nothing in the file is run."""
    document = storage.read_document(path)
    try:
        kind = storage.restore(document.get("kind"), str)
        require(kind in PREDICTORS, f"it holds an unknown kind of model, {kind!r}")
        types: dict[str, Any] = {field.name: field.type for field in fields(Model)} | {"predictor": PREDICTORS[kind]}
        model = Model(**{name: storage.restore(document.get(name), stored) for name, stored in types.items()})
        _check_schema(model.schema)
        model.predictor.check(model.schema)
        if model.state:
            _check_schema(replace(model.schema, columns=model.state.columns))
            model.state.check(model.schema)
        fits = model.evaluation is None or model.evaluation.is_valid(model.classes, model.size)
        require(fits, "its evaluation does not fit its rules or classes")
    except EntruleError as error:
        raise EntruleError(f"{os.fspath(path)!r} is a damaged model: {error}.") from error
    return model


def _check_schema(schema: Schema) -> None:
    classes = len(schema.classes)
    require(classes <= MAX_CLASSES and bool(classes) == schema.target.is_category, "its classes do not fit its target")
    counts = schema.class_counts
    require(
        len(counts) == max(classes, 1) and all(0 <= count < 2**53 for count in counts), "its class counts are wrong"
    )
    require(schema.decision.is_valid(classes), "its threshold or costs do not fit its classes")
    for column in (schema.target, *schema.columns):
        labels = column.categories
        require(
            len({type(label) for label in labels}) <= 1
            and len(set(labels)) == len(labels)
            and all(isinstance(label, str) or abs(label) < 2**63 for label in labels),
            f"the categories of {column.name!r} repeat or are of mixed types",
        )
        if column.part or column.source:
            derived = column.part and column.source and column.source.kind in ("date", "datetime")
            shaped = (column.kind, len(labels)) in (
                (("category", 7), ("category", 0)) if column.part == "weekday" else (("number", 0),)
            )
            require(derived and shaped, f"{column.name!r} is not a part of a date")
