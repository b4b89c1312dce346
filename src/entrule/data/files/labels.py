"""Making text that differs only in how it was typed into one label."""

import unicodedata
from collections.abc import Sequence

import polars as pl

from entrule.data.files.spellings import MISSING_IN_TEXT, as_spreadsheets_spell


def tidy_text(text: pl.Series) -> pl.Series:
    """Text without spaces or padding around it, with plain spaces and line feeds inside, and accents composed.

    A code in full-width digits gets plain ones.
    """
    if not text.str.contains(r'[^ -~]|^ | $|^="').any():
        return text
    spaced = text.str.replace_many(["\r\n", "\u00a0", "\u202f"], ["\n", " ", " "])
    spaced = spaced.str.replace('^="([0-9]+)"$', "${1}")  # how exports keep a spreadsheet from dropping zeros
    if (digits := spaced.str.contains("^[0-9\uff10-\uff19]*[\uff10-\uff19][0-9\uff10-\uff19]*$")).any():
        spaced = spaced.str.normalize("NFKC").zip_with(digits, spaced)
    return spaced.str.strip_chars().str.strip_chars("\0\u200b\ufeff ").str.normalize("NFC")


def usual_case(cells: pl.Series, raw: pl.Series, tidy: pl.Series) -> pl.Series | None:
    """If a column has Yes, yes and NO: its distinct values, `raw` and `tidy`, each in its commonest spelling."""
    if len(tidy) > 50:
        return None
    words = set(tidy) - MISSING_IN_TEXT
    lowered = {word.lower() for word in words}
    if len(lowered) == len(words) or not (lowered <= {"yes", "no"} or lowered <= {"y", "n"}):
        return None
    rows = dict(cells.alias("cell").value_counts().iter_rows())
    ranked = sorted(zip(raw, tidy, strict=True), key=lambda pair: (rows[pair[0]], pair[1]))
    usual = {word.lower(): word for _, word in ranked if word in words}
    return pl.Series([usual.get(word.lower(), word) for word in tidy])


def near_twins(distinct: pl.Series) -> tuple[str, str] | None:
    """Two of a few labels that differ only in case, in the width of letters or by a last full stop."""
    seen: dict[str, str] = {}
    for label in distinct.to_list() if len(distinct) <= 200 else ():
        twin = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if twin != label and len(label) > 1 and MISSING_IN_TEXT.isdisjoint((twin, label)):
            return twin, label
    return None


def known_labels(raw: pl.Series, tidy: pl.Series, labels: Sequence[str]) -> tuple[pl.Series, tuple[str, str] | None]:
    """The cells as a model's labels where they clearly are those, and an example if more than spaces was changed."""
    known = pl.Series(labels, dtype=pl.String)
    exact = raw.is_in(known.implode())
    if exact.all():
        return raw, None
    tidied = tidy_text(known)
    alone = tidied.is_unique()
    spellings = dict(zip(tidied.filter(alone), known.filter(alone), strict=True))
    unknown = tidy.filter(~exact & ~tidy.is_in(tidied.implode())).unique().to_list()
    respelled = _in_other_case(unknown, labels) | as_spreadsheets_spell(unknown, labels)
    values = raw.zip_with(exact, tidy.replace(spellings | respelled) if spellings or respelled else tidy)
    return values, min(respelled.items(), default=None)


def _in_other_case(unknown: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """Unless case tells some of the labels apart, or they are single letters, in which it often does."""
    folded = {label.casefold(): label for label in labels}
    if len(folded) < len(labels):
        return {}
    words = (text for text in unknown if len(text) > 1 and text not in MISSING_IN_TEXT)
    return {text: folded[text.casefold()] for text in words if text.casefold() in folded}
