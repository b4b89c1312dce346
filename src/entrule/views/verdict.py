"""The sentence that opens a report, and the figures beside it."""

from dataclasses import dataclass

from entrule.data.text import label_text, plural
from entrule.evaluation.layout import count_text, estimate_text, figure_text, rate_text, split_text
from entrule.evaluation.results import Estimate, Evaluation, Figures, Rate

_UNTESTED = "This model has not been tested on rows that it never saw, so every count here flatters it."


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    interval: str = ""
    rate: Rate | None = None


@dataclass(frozen=True)
class Comparison:
    titles: tuple[str, ...]
    rows: list[tuple[str, str, list[Cell]]]
    """A name, a remark and a cell for each title."""
    source: str


def verdict(evaluation: Evaluation | None) -> str:
    if evaluation is None or evaluation.figures is None:
        return _UNTESTED
    if not evaluation.reliable:
        return evaluation.why_unreliable
    figures, rows = evaluation.figures, evaluation.figures.rows
    where = f"On {plural(rows, 'held-out row')}" if evaluation.held_out else f"Cross-validated on {plural(rows, 'row')}"
    who = "the model" if evaluation.held_out else "a model made this way"
    if figures.mae:
        return f"{where}, {who} misses {evaluation.target} by {figure_text(figures.mae.value)} on average."
    if evaluation.positive is None or figures.precision is None:
        return f"{where}, {who} is right about {evaluation.target} in {share_text(figures.accuracy)} of them."
    cases = f"the rows with {evaluation.target} = {label_text(evaluation.classes[evaluation.positive])}"
    if not figures.precision.total:
        return f"{where}, {who} flags nothing, and so finds none of {cases}."
    if figures.recall is None or not figures.recall.total:
        return f"{where}, {who} flags {figures.precision.total:,}, but none of {cases} were among them to find."
    found, right = share_text(figures.recall), share_text(figures.precision)
    return f"{where}, {who} finds {found} of {cases}, and {right} of the rows that it flags are right."


def comparison(evaluation: Evaluation | None) -> Comparison | None:
    """The model beside the best single condition and no rules at all."""
    if evaluation is None or (trial := evaluation.trial) is None:
        return None
    named = [
        ("This model" if evaluation.held_out else "Models made this way", "", trial.model),
        ("Best single condition", evaluation.single_condition or "", trial.single_condition),
        ("No rules", "the same answer for every row", trial.guess),
    ]
    rows = [(name, remark, _cells(figures, evaluation)) for name, remark, figures in named if figures]
    titles = ("Mean error", "RMSE") if not evaluation.classes else ("Accuracy",)
    if evaluation.positive is not None:
        titles = ("Precision", "Recall")
        rows = [row for row in rows if row[0] != "No rules"]
        rows.append(("Base rate", "flagging at random", [rate_cell(trial.model.base_rate), Cell("")]))
    return Comparison(titles, rows, _source(evaluation))


def share_text(rate: Rate | None) -> str:
    return rate_text(rate).partition(" ")[0]


def rate_cell(rate: Rate | None) -> Cell:
    value, _, interval = rate_text(rate).replace("-", "\N{EN DASH}").partition(" ")
    return Cell(value, count_text(rate), interval, rate if rate and rate.total else None)


def estimate_cell(estimate: Estimate | None) -> Cell:
    value, _, interval = estimate_text(estimate).partition(" ")
    return Cell(value, interval=interval)


def _cells(figures: Figures, evaluation: Evaluation) -> list[Cell]:
    if not evaluation.classes:
        return [estimate_cell(figures.mae), estimate_cell(figures.rmse)]
    rates = [figures.accuracy] if evaluation.positive is None else [figures.precision, figures.recall]
    return list(map(rate_cell, rates))


def _source(evaluation: Evaluation) -> str:
    split = evaluation.split
    if evaluation.held_out or split is None:
        kind = f" They are the latest by {split.split_by}." if split and split.split_by else ""
        kind += f" Each is of a {split.group_by} that the model never saw." if split and split.group_by else ""
        return f"The held-out rows' outcomes chose no rule or threshold.{kind} Brackets give 95% intervals."
    return (
        f"No rows were held out. The figures are {split_text(split)}, so they describe other models that were made in "
        "the same way, and not the rules below. Brackets give 95% intervals."
    )
