"""What is known about how well a model does. It is saved with the model, and holds counts but no rows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from entrule.data.columns import Label

if TYPE_CHECKING:
    import polars as pl

Status = Literal["holds", "weaker", "fails", "shifted", "unclear"]
TRAINING_COUNTS = "Counts are of training rows. The model's evaluation has figures for rows that it never saw."
SIGNIFICANT = 0.01
_NO_BETTER_THAN_CHANCE = "Nothing reliable was found: on unseen rows, the predictions did not clearly beat chance."
_ONE_ANSWER = (
    "The model gives every row the same answer, though cross-validation found a pattern. With these settings or "
    "costs, no rule was worth keeping."
)


@dataclass(frozen=True)
class Rate:
    """`count` of `total`, with a 95% interval for the true share."""

    count: int | float
    total: int | float
    low: float
    high: float

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def complement(self) -> "Rate":
        return Rate(self.total - self.count, self.total, 1 - self.high, 1 - self.low)


@dataclass(frozen=True)
class Estimate:
    """A number with its 95% interval, where there are rows enough for one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class CurvePoint:
    """What flagging every row whose probability reaches `threshold` would do."""

    threshold: float
    flagged: int
    correct: int
    workload: float
    precision: float
    recall: float


@dataclass(frozen=True)
class ClassFigures:
    precision: Rate
    recall: Rate


@dataclass(frozen=True)
class Figures:
    """Predictions set against the truth. What does not apply to the task is None. Counts are real rows."""

    rows: int
    confusion: tuple[tuple[int, ...], ...] = ()
    """confusion[true][predicted], in the order of the classes."""
    by_class: tuple[ClassFigures, ...] = ()
    accuracy: Rate | None = None
    precision: Rate | None = None
    """This and the next six concern the positive class."""
    recall: Rate | None = None
    workload: Rate | None = None
    """The rows that are flagged."""
    base_rate: Rate | None = None
    amount: Rate | None = None
    """The money in flagged positive rows, out of the money in all positive rows."""
    average_precision: float | None = None
    curve: tuple[CurvePoint, ...] = ()
    auc: float | None = None
    """With no positive class, the mean of each class against the rest."""
    cost: float | None = None
    """The mean cost per row, if costs were given."""
    rmse: Estimate | None = None
    mae: Estimate | None = None
    r2: float | None = None
    weighted: dict[str, float] = field(default_factory=dict)
    """Some of the same figures, with each row counted by its weight."""


@dataclass(frozen=True)
class Trial:
    """A model and two yardsticks, on the same rows."""

    model: Figures
    p_value: float
    """How often predictions that have nothing to do with the target would agree with it this well."""
    single_condition: Figures | None = None
    guess: Figures | None = None
    """The same answer for every row: the training rows' commonest class, cheapest class or mean."""


@dataclass(frozen=True)
class RuleFigures:
    """One printed rule or leaf, on rows that it was not learnt from."""

    conditions: str
    label: int
    """The index of the class that it speaks for."""
    rows: int | None = None
    """The rows that it applies to. None if no rows were held out."""
    precision: Rate | None = None
    recall: Rate | None = None
    alone: Rate | None = None
    """What it adds: its precision on the rows that no other rule for its class covers."""
    amount: Rate | None = None
    mean: Estimate | None = None
    """For regression, the mean of the target."""
    recurrence: int | None = None
    """The folds whose own model has a rule for the same class that covers much the same rows."""
    earlier: Rate | None = None
    """On new data, its precision when the model was made."""
    status: Status | None = None
    """On new data, whether it still holds."""


@dataclass(frozen=True)
class Split:
    """How rows were kept from the learner."""

    folds: int
    split_by: str | None = None
    group_by: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class ColumnDecision:
    column: str
    action: Literal["set aside", "categories", "date parts", "suspect"]
    reason: str


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`held_out` describes the printed model, and `procedure` the way it was made. Either may be None."""

    target: str
    classes: tuple[Label, ...]
    positive: int | None
    reliable: bool
    """Whether the predictions were clearly better than chance."""
    held_out: Trial | None = None
    """The model itself, on rows that played no part in making it."""
    procedure: Trial | None = None
    """Cross-validation: other models, made in the same way from part of the training rows, on the other part."""
    rules: tuple[RuleFigures, ...] = ()
    split: Split | None = None
    """None for the result of `Model.evaluate`."""
    single_condition: str | None = None
    """The best single condition on the training rows."""
    decision: str | None = None
    """How the threshold was chosen."""
    amount: str | None = None
    weights: str | None = None
    columns: tuple[ColumnDecision, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def trial(self) -> Trial | None:
        """The trial to quote."""
        return self.held_out or self.procedure

    @property
    def why_unreliable(self) -> str:
        if self.procedure and self.procedure.p_value <= SIGNIFICANT and len(self.rules) <= 1:
            return _ONE_ANSWER
        return _NO_BETTER_THAN_CHANCE

    @property
    def figures(self) -> Figures | None:
        return self.trial.model if self.trial else None

    @property
    def accuracy(self) -> float | None:
        return _value(self.figures.accuracy if self.figures else None)

    @property
    def precision(self) -> float | None:
        return _value(self.figures.precision if self.figures else None)

    @property
    def recall(self) -> float | None:
        return _value(self.figures.recall if self.figures else None)

    def to_frame(self) -> "pl.DataFrame":
        """One row per rule or leaf, numbered as in `Model.to_frame`."""
        import polars as pl

        rows = [self._row(number, rule) for number, rule in enumerate(self.rules, 1)]
        frame = pl.DataFrame(rows, infer_schema_length=None) if rows else pl.DataFrame(schema={"rule": pl.Int64})
        return frame.select(name for name, dtype in frame.schema.items() if dtype != pl.Null)

    def is_valid(self, classes: tuple[Label, ...], size: int) -> bool:
        """Whether an evaluation from a file fits its model."""
        labels = range(max(len(classes), 1))
        trials = [trial.model for trial in (self.held_out, self.procedure) if trial]
        return (
            self.classes == classes
            and (self.positive is None or 0 <= self.positive < len(classes))
            and len(self.rules) == size
            and all(rule.label in labels for rule in self.rules)
            and all(len(figures.by_class) == len(classes) for figures in trials)
        )

    def __repr__(self) -> str:
        from entrule.evaluation.text import evaluation_lines

        return "\n".join(evaluation_lines(self))

    def _row(self, number: int, rule: RuleFigures) -> dict[str, Any]:
        row: dict[str, Any] = {"rule": number, "conditions": rule.conditions}
        row |= {"prediction": self.classes[rule.label] if self.classes else None, "rows": rule.rows}
        row["correct"] = rule.precision and int(rule.precision.count)
        for name in ("precision", "recall", "amount", "mean"):
            if found := getattr(rule, name):
                row |= {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
        if rule.alone:
            row |= {"alone_rows": int(rule.alone.total), "alone_correct": int(rule.alone.count)}
        return row | {"recurrence": rule.recurrence, "earlier_precision": _value(rule.earlier), "status": rule.status}


def _value(rate: Rate | None) -> float | None:
    return rate.value if rate else None
