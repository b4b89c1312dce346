"""Numbers as people write them: 1.234,50 €, (1,200), 12.5%, 70 kg."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from entrule.data.files.cells import spread

MARK_NAMES = {".": "point", ",": "comma"}

_CURRENCIES = (
    "USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|kr\\.?|zł|Kč|Rs\\.?|元|円"
)
_CURRENCY = re.compile(f"(?:R|US|AU?|CA?|HK|NZ|S)?[$¢-¥\u20a0-\u20c0]|{_CURRENCIES}")
_UNIT = re.compile(
    "%|[mk]g|lbs?|oz|[mck]m|ft|m[lL]|ms|sec|min|hrs?|kWh?|[KMG]B|km/h|mph|mmHg|bpm|m2|°[CF]?"
    "| (?:[gtmlLsh]|mi|in|days|weeks|months|years|hours|minutes|seconds)"
)
_AROUND_DIGITS = re.compile(r"[-+( ]*+([^-+(\d]*+)[-+( ]*+\d[\d.,' ]*?( ?[^\d.,' ()-][^()-]*+)?[-) ]*")
_LOOKS_NUMERIC = re.compile(
    r"[-+(\u2212]?[^\d]{0,4}[ (]*+\d[\d.,'\u2019\s]*+(?:[eE][-+]?\d+|[^\d]{0,9}2?)|[-+]?(?i:inf)"
)
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_TELEPHONE = r"^\+[1-9][0-9]{9,14}$"
_CODE = re.compile(r"\+[0-9]{10,15}|[0-9]+(?:E[0-9]+)?")
_FIRST_PADDED, _PAST_PADDED = pl.Series(["00"]), pl.Series(["0:"])
_GROUPED = {mark: "|".join(f"[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}})+" for between in f"{mark}' ") for mark in ".,"}
_INDIAN = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_UNSIGNED = {
    ".": rf"(?:[0-9]+|{_GROUPED[',']}|{_INDIAN})(?:\.[0-9]*)?|\.[0-9]+",
    ",": rf"(?:[0-9]+|{_GROUPED['.']})(?:,[0-9]+)?|,[0-9]+",
}


def looks_numeric(text: str) -> bool:
    """A quick and generous test, for finding headers and for choosing which columns to try."""
    return len(text) < 400 and _LOOKS_NUMERIC.fullmatch(text) is not None


def plain_numbers(text: pl.Series) -> pl.Series:
    """Numbers as programs write them, and null for anything else. They are integers if all are written so."""
    head = text.head(20)
    if head.cast(pl.Int64, strict=False).null_count() == head.cast(pl.Float64, strict=False).null_count():
        integers = text.cast(pl.Int64, strict=False)
        if integers.null_count() == text.null_count():
            return integers
        rest = text.filter(integers.is_null()).cast(pl.Float64, strict=False)
        if rest.null_count() == len(rest) or not rest.is_not_nan().any():
            return integers
    floats = text.cast(pl.Float64, strict=False)
    return floats.fill_nan(None) if math.isnan(floats.sum()) else floats


def shows_mark(sample: list[str], mark: str) -> bool:
    """Whether several plain numbers have the mark where it cannot stand between thousands."""
    marked = [text for text in sample if mark in text]
    return 10 * sum(_EITHER_MARK.fullmatch(text) is None for text in marked) > len(marked)


def has_leading_zeros(text: pl.Series, values: pl.Series) -> bool:
    """Whether any of the numbers starts as codes do: 007, but not 0 or 0.7."""
    # Comparing strings is several times faster than a regular expression.
    padded = (text >= _FIRST_PADDED) & (text < _PAST_PADDED)
    return padded.any() and (padded & values.is_not_null()).any()


@dataclass(frozen=True)
class Written:
    """Text that may be numbers, with what stands around the digits taken off."""

    bare: pl.Series
    fits: dict[str, pl.Series]
    """For each decimal mark, which values are numbers under it."""
    sign: str
    """The currency, unit or percent sign that the column uses."""

    @classmethod
    def of(cls, text: pl.Series) -> "Written":
        """Study stripped text that has no nulls."""
        if (text.str.len_bytes() != text.str.len_chars()).any():
            text = text.str.normalize("NFKC").str.replace_many(
                ["\N{MINUS SIGN}", "\N{EN DASH}", "\N{RIGHT SINGLE QUOTATION MARK}"], ["-", "-", "'"]
            )
        bare, sign = _without_sign(text)
        if bare.str.contains(r"[-)]$|^[-+] ").any():
            bare = bare.str.replace(r"^(?:\( ?([^-+]+?) ?\)|([^-+]+?) ?-|- (.+))$", "-${1}${2}${3}")
        fits = {
            mark: bare.str.contains(rf"^[-+]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$")
            for mark, digits in _UNSIGNED.items()
        }
        return cls(bare, fits, sign)

    def only(self, mark: str) -> int:
        """How many values are numbers under this mark alone."""
        return int((self.fits[mark] & ~self.fits["," if mark == "." else "."]).sum())

    def ambiguous(self) -> pl.Series:
        """Which values are different numbers under the two marks, as 1,234 is."""
        return self.fits["."] & self.fits[","] & self.bare.str.contains("[.,]")

    def evident_mark(self) -> str | None:
        """The decimal mark that the values themselves show. One slip among many 1,234 shows nothing."""
        mark = max(".,", key=self.only)
        return mark if 50 * self.only(mark) > self.ambiguous().sum() else None

    def groups_thousands(self) -> bool:
        """Whether values such as 1.200 go on from whole ones such as 950, rather than having three decimals."""
        whole = self.bare.filter(self.bare.str.contains("^-?[0-9]+$")).str.strip_prefix("-").unique()
        digits = whole.str.len_bytes()
        return (digits == 3).sum() >= 3 and not (digits > 3).any()

    def mark(self, stated: str | None, otherwise: Callable[[], str]) -> str | None:
        """The decimal mark, or None if no value has one or a mark between thousands."""
        undecided = self.ambiguous().any()
        if stated and (undecided or self.only(stated)):
            return stated
        return self.evident_mark() or (otherwise() if undecided else None)

    def values(self, mark: str, hundredths: bool = False) -> pl.Series:
        """The numbers, and null for what is none."""
        text = self.bare if self.fits[mark].all() else self.bare.set(~self.fits[mark], None)
        for between in "' " + ("," if mark == "." else "."):
            if text.str.contains(between, literal=True).any():
                text = text.str.replace_all(between, "", literal=True)
        if mark == ",":
            text = text.str.replace(",", ".", literal=True)
        if not hundredths:
            return plain_numbers(text)
        # Moving the point in the text gives the very float that 0.071 gives; dividing 7.1 by 100 does not.
        return (text + "e-2").cast(pl.Float64, strict=False).fill_null(plain_numbers(text) / 100)


def _without_sign(text: pl.Series) -> tuple[pl.Series, str]:
    """Take off the column's usual sign. Values with another sign keep it, and so are no numbers."""
    signed = text.filter(text.str.contains(r"[^-+0-9.,' ()eE]"))
    if signed.is_empty():
        return text, ""
    matches = (_AROUND_DIGITS.fullmatch(value) for value in spread(signed) if len(value) < 100)
    signs = Counter(sign for match in matches if match and (sign := _known_sign(match[1], match[2] or "")))
    if not signs:
        return text, ""
    sign = min(signs, key=lambda each: (-signs[each], each))
    escaped = pl.escape_regex(sign)
    if _CURRENCY.fullmatch(sign):
        bare = text.str.replace(rf"^([-+(]?) *{escaped} *| *{escaped}([-)]?)$", "${1}${2}")
        return bare.set(bare == "-", "0"), sign  # accountants write zero as $ -
    # A bare 12 among percentages could be either, and a lone 5 m among bare numbers could be in another unit.
    has_unit = text.str.strip_suffix(")").str.ends_with(sign)
    is_zero = text.str.contains(r"^0(?:[.,]0*)?$")
    if 2 * has_unit.sum() < (text.str.contains("[0-9]") & ~is_zero).sum():
        return text, ""
    return text.str.replace(rf" ?{escaped}(\)?)$", "${1}").set(~has_unit & ~is_zero, ""), sign


def _known_sign(before: str, after: str) -> str | None:
    if _CURRENCY.fullmatch(sign := (before + after).strip()):
        return sign
    return sign if not before and (_UNIT.fullmatch(after) or _UNIT.fullmatch(sign)) else None


def too_long(text: pl.Series, values: pl.Series) -> bool:
    """Whether the text is whole numbers that floats would round, as long account numbers are."""
    if not values.dtype.is_float() or any("." in (cell or "") for cell in text.head(5).to_list()):
        return False
    if not values.abs().max() >= 2**63:  # type: ignore[operator]
        return False
    return text.filter(values.is_not_null()).str.contains(r"^[-+]?[0-9]+$").all()


def only_look_like_numbers(text: pl.Series, values: pl.Series) -> bool:
    """Whether a column has telephone numbers such as +4915112345678, or codes of one width such as 12E3 and 1200."""
    first = text.head(20).drop_nulls().to_list()
    if not first or not all(map(_CODE.fullmatch, first)):
        return False
    if first[0].startswith("+"):
        return 2 * text.str.contains(_TELEPHONE).sum() > text.count()
    is_even = values.dtype.is_float() and len(set(map(len, first))) == 1
    return is_even and text.str.contains("[0-9]E[0-9]").any() and not text.str.contains(r"[-+.]").any()


def are_bands(numbers: pl.Series, others: pl.Series) -> bool:
    """Whether a column is of open-ended bands: 0, 1, 2, 3+, or 50-, 55-, 60-."""
    if numbers.n_unique() > 25 or not others.str.contains(r"^[0-9]+(?:\+| ?(?:or )?more)$").all():
        return False
    return len(others) > 0 or (numbers.n_unique() > 1 and numbers.str.contains("^[0-9]+-$").all())


def are_serials(whole_numbers: pl.Series, others: pl.Series) -> bool:
    """Whether a column is of codes, most of which happen to have no letter: 536365, C536379, 85123A."""
    others = others.unique()
    lettered = int(others.str.contains(r"^[A-Za-z][-/. A-Za-z0-9]*[0-9]{3}[A-Za-z]*$|^[0-9]{3,}[A-Za-z]{1,3}$").sum())
    if whole_numbers.is_empty() or 2 * lettered <= len(others):
        return False
    widths = whole_numbers.str.len_bytes()
    return lettered >= 5 or (widths.n_unique() == 1 and widths[0] >= 5)
