"""An evaluation as text."""

from collections.abc import Sequence

from entrule.data.text import label_text, percent, plural, printable
from entrule.evaluation.layout import (
    Cells,
    count_text,
    estimate_text,
    figure_text,
    rate_text,
    remark_lines,
    split_text,
    table,
    wrapped,
)
from entrule.evaluation.results import Evaluation, Figures, Rate, RuleFigures, Split, Trial

MOST_RULES = 20
_MOST_CLASSES = 12


def evaluation_lines(evaluation: Evaluation) -> list[str]:
    lines = [*verdict_lines(evaluation), *trial_lines(evaluation)]
    if _has_rules(evaluation):
        lines += ["", *labelled_rule_lines(evaluation, MOST_RULES)]
    return lines + remark_lines(evaluation.warnings, evaluation.notes)


def verdict_lines(evaluation: Evaluation) -> list[str]:
    if evaluation.reliable:
        return []
    if evaluation.split is None:
        return [*wrapped("On these rows the model does not clearly do better than chance."), ""]
    text = evaluation.why_unreliable
    if _has_rules(evaluation):
        text += " Take the rules as a description of the training rows, and no more."
    return [*wrapped(text), ""]


def trial_lines(evaluation: Evaluation) -> list[str]:
    """The overall figures, under a sentence that says what they describe."""
    trial, split = evaluation.trial, evaluation.split
    if trial is None:
        return []
    if split and evaluation.procedure and not (evaluation.reliable or _has_rules(evaluation)):
        return _what_was_tried(evaluation.procedure, split)
    rows = trial.model.rows
    if split is None:
        heading, name = f"The model on {plural(rows, 'row')}:", "This model"
    elif evaluation.held_out:
        kind = f", the latest by {split.split_by}" if split.split_by else ""
        kind += f", each of a {split.group_by} it never saw" if split.group_by else ""
        heading = f"This model on {rows:,} held-out rows{kind}, which played no part in choosing its rules:"
        name = "This model"
    else:
        heading = (
            f"The procedure, {split_text(split)}. No rows were held out, so these figures describe other models that "
            "were made in the same way, and not the printed rules:"
        )
        name = "The procedure"
    lines = [*wrapped(heading), "", *_figure_table(evaluation, trial, name), ""]
    for sentence in _sentences(evaluation, trial):
        lines += wrapped(sentence, "  ")
    if evaluation.classes and (evaluation.positive is None or len(evaluation.classes) > 2):
        lines += ["", *_class_lines(evaluation, trial.model)]
    return lines


def labelled_rule_lines(evaluation: Evaluation, most: int) -> list[str]:
    """The rules that matter most, each with the class that it speaks for."""
    rules = evaluation.rules
    troubled = ("fails", "weaker", "shifted")
    order = sorted(
        range(len(rules)),
        key=lambda at: (
            rules[at].status not in troubled,
            rules[at].label != evaluation.positive,
            -(rules[at].rows or 0),
        ),
    )
    shown = sorted(order[:most])
    then = [[label_text(evaluation.classes[rules[at].label])] if evaluation.classes else [] for at in shown]
    rows = [[f"{at + 1}.", *label, rules[at].conditions] for at, label in zip(shown, then, strict=True)]
    lines = rule_table(evaluation, ["", *["Class"] * bool(evaluation.classes), "If"], rows, [rules[at] for at in shown])
    if len(rules) > most:
        lines.append(
            f"... and {len(rules) - most:,} more, which --figures FILE lists, as does the evaluation's to_frame()."
        )
    return lines


def rule_table(evaluation: Evaluation, header: Cells, rows: Sequence[Cells], rules: Sequence[RuleFigures]) -> list[str]:
    """The given columns, of which the last holds the conditions, and then each rule's figures."""
    columns: dict[str, Cells] = {}
    shares, earlier, counted = [rule.precision for rule in rules], [rule.earlier for rule in rules], "Right"
    if len(evaluation.classes) == 2 and evaluation.positive is not None:
        shares, earlier = (
            [each if each is None or rule.label == evaluation.positive else each.complement for each, rule in pairs]
            for pairs in (zip(shares, rules, strict=True), zip(earlier, rules, strict=True))
        )
        positive = label_text(evaluation.classes[evaluation.positive])
        counted = f"{positive if len(positive) <= 8 else 'Positive'}/rows"
    if any(shares):
        columns[counted] = [count_text(share).replace(" of ", "/") for share in shares]
        columns["Share (95%)" if evaluation.held_out else "Share"] = [rate_text(share, brief=True) for share in shares]
    elif any(rule.rows is not None for rule in rules):
        columns["Rows"] = [f"{rule.rows or 0:,}" for rule in rules]
        columns["Mean (95%)"] = [estimate_text(rule.mean) for rule in rules]
    if evaluation.amount and evaluation.split:
        columns["Amount"] = [_share_text(rule.amount if rule.label == evaluation.positive else None) for rule in rules]
    if evaluation.split is None:
        columns["Before"] = [_share_text(share) for share in earlier]
        columns["Verdict"] = [rule.status or "" for rule in rules]
    else:
        columns["Recurs"] = [f"{rule.recurrence}/{evaluation.split.folds}" for rule in rules]
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    full = [[*row, *(cells[at] for cells in columns.values())] for at, row in enumerate(rows)]
    above = "On held-out rows" if evaluation.held_out else "On training rows" if counted in columns else ""
    left = [at for at, title in enumerate([*header, *columns]) if title in ("Class", "Then", "Verdict")]
    return table([*header, *columns], full, len(header) - 1, left, above if evaluation.split else "")


def _has_rules(evaluation: Evaluation) -> bool:
    return any(rule.conditions != "any row" for rule in evaluation.rules)


def _what_was_tried(procedure: Trial, split: Split) -> list[str]:
    figures = procedure.model
    if figures.r2 is not None:
        result = f"an R2 of {figures.r2:.3f}, where chance gives 0"
    elif figures.auc is not None:
        result = f"an AUC of {figures.auc:.3f}, where chance gives 0.5"
    else:
        result = _brief(figures)
    base_rate = f" The base rate is {rate_text(figures.base_rate)}." if figures.base_rate else ""
    return wrapped(f"The procedure, {split_text(split)}, gave {result}.{base_rate}")


def _share_text(share: Rate | None) -> str:
    return "" if share is None or share.value is None else rate_text(share).partition(" ")[0]


def _figure_table(evaluation: Evaluation, trial: Trial, name: str) -> list[str]:
    named = {name: trial.model, "Best single condition": trial.single_condition, "No rules": trial.guess}
    found = {title: figures for title, figures in named.items() if figures}
    if not evaluation.classes:
        header = ["", "RMSE (95%)", "Mean error (95%)", "R2"]
        rows = [
            [title, estimate_text(each.rmse), estimate_text(each.mae), "" if each.r2 is None else f"{each.r2:.3f}"]
            for title, each in found.items()
        ]
    elif evaluation.positive is None:
        header = ["", "Right", "Accuracy (95%)"]
        rows = [[title, count_text(each.accuracy), rate_text(each.accuracy)] for title, each in found.items()]
    else:
        header = ["", "Right of flagged", "Precision (95%)", "Found of all", "Recall (95%)"]
        rows = [
            [title, *(text(share) for share in (each.precision, each.recall) for text in (count_text, rate_text))]
            for title, each in found.items()
            if title != "No rules"
        ]
        base_rate, positive = trial.model.base_rate, label_text(evaluation.classes[evaluation.positive])
        rows.append([f"Base rate of {positive}", count_text(base_rate), rate_text(base_rate), "", ""])
    return table(header, rows, 0)


def _sentences(evaluation: Evaluation, trial: Trial) -> list[str]:
    figures, sentences, parts = trial.model, [], []
    if figures.workload and figures.accuracy:
        parts += [f"flags {_share_text(figures.workload)} of rows", f"accuracy {_share_text(figures.accuracy)}"]
    if figures.average_precision is not None:
        parts.append(f"average precision {figures.average_precision:.3f}")
    if figures.auc is not None:
        parts.append(f"AUC {figures.auc:.3f}")
    if parts:
        sentences.append(f"Overall: {', '.join(parts)}.")
    if figures.amount and figures.amount.value is not None and evaluation.positive is not None:
        whose = f"{evaluation.target} = {label_text(evaluation.classes[evaluation.positive])}"
        sentences.append(
            f"Captures {rate_text(figures.amount)} of the {evaluation.amount} in rows with {whose}: "
            f"{figure_text(figures.amount.count)} of {figure_text(figures.amount.total)}."
        )
    if figures.cost is not None:
        without = trial.guess.cost if trial.guess else None
        against = "" if without is None else f", against {figure_text(without)} with no rules"
        sentences.append(f"Cost per row: {figure_text(figures.cost)}{against}.")
    if figures.weighted:
        text = figure_text if figures.rmse else percent
        weighted = ", ".join(f"{name} {text(value)}" for name, value in figures.weighted.items())
        sentences.append(f"Counts are real rows. Weighted by {evaluation.weights or 'the row weights'}: {weighted}.")
    if trial.single_condition and evaluation.single_condition:
        sentences.append(f"Best single condition: {evaluation.single_condition}.")
    if evaluation.decision:
        sentences.append(f"The threshold was chosen {evaluation.decision}.")
    if evaluation.held_out and evaluation.procedure and evaluation.split and evaluation.reliable:
        sentences.append(f"The procedure, {split_text(evaluation.split)}: {_brief(evaluation.procedure.model)}.")
    return sentences


def _brief(figures: Figures) -> str:
    if figures.rmse:
        return f"RMSE {estimate_text(figures.rmse)}"
    if figures.precision and figures.precision.total:
        return f"precision {rate_text(figures.precision)}, recall {rate_text(figures.recall)}"
    return f"accuracy {rate_text(figures.accuracy)}"


def _class_lines(evaluation: Evaluation, figures: Figures) -> list[str]:
    rows, found = [], figures.by_class
    for label in sorted(sorted(range(len(found)), key=lambda label: -found[label].recall.total)[:_MOST_CLASSES]):
        cells = (
            text(share) for share in (found[label].precision, found[label].recall) for text in (count_text, rate_text)
        )
        rows.append([printable(label_text(evaluation.classes[label])), *cells])
    lines = table(["Class", "Right of predicted", "Precision (95%)", "Found of all", "Recall (95%)"], rows, 0)
    if len(found) > _MOST_CLASSES:
        lines.append(f"... and {plural(len(found) - _MOST_CLASSES, 'smaller class', 'smaller classes')}.")
    return lines
