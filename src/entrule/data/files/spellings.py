"""The usual ways to write missing, true and false."""

import re
from collections.abc import Collection

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV")
# Among words, only these exact spellings: Nan and Null are names, Na is sodium, and none and - are answers.
MISSING_IN_TEXT = frozenset(
    ("", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "(null)", "<NA>", "\\N", "?", *_SPREADSHEET_ERRORS)
)
_NO_VALUE = ("na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "(blank)", "0000-00-00")
_MARKS = (".", "..", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "0000-00-00 00:00:00")
MISSING_IN_VALUES = MISSING_IN_TEXT.union(_MARKS, *((word, word.upper(), word.title()) for word in _NO_VALUE))
"""Among numbers, dates and booleans."""

# As spreadsheets save them in English, German, French, Spanish, Portuguese, Italian and Dutch.
BOOLEANS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False),
}
TRUTHS = {
    **BOOLEANS,
    **dict.fromkeys(("yes", "y", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "f", "0", "0.0"), False),
}

_WHOLE = re.compile(r"(-?[0-9]{1,18})(?:\.0+)?")
_CODE = re.compile("[A-Z]{2,5}")
_REGION = re.compile("region|continent", re.IGNORECASE)


def na_is_a_code(name: str, others: Collection[str]) -> bool:
    """Whether NA would be at home among a column's other values: DE and US, EMEA and APAC, or Asia and Europe."""
    words = [word for word in others if word not in MISSING_IN_TEXT]
    if not words or "YES" in words:
        return False
    if _REGION.search(name) and {"Asia", "Europe"}.intersection(words):
        return not any("America" in word for word in words)
    return 2 * sum(_CODE.fullmatch(word) is not None for word in words) >= len(words)


def as_spreadsheets_spell(unknown: Collection[str], labels: Collection[str]) -> dict[str, str]:
    """The label that each unknown text once was: yes becomes TRUE, 01 becomes 1, and 1 becomes 1.0."""
    truths = {TRUTHS.get(label.lower()): label for label in labels}
    if len(labels) == 2 and truths.keys() == {True, False}:
        return {text: truths[TRUTHS[text.lower()]] for text in unknown if text.lower() in TRUTHS}
    wholes = {int(match[1]): label for label in labels if (match := _WHOLE.fullmatch(label))}
    if len(wholes) < len(labels):
        return {}
    # A code that has zeros of its own, such as 001 beside 01, is another code.
    unpadded = (match for match in map(_WHOLE.fullmatch, unknown) if match and str(int(match[1])) == match[1])
    return {match[0]: wholes[int(match[1])] for match in unpadded if int(match[1]) in wholes}
