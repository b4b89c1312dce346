"""A model as a Python module that needs only the standard library."""

import numpy as np

from entrule.data.columns import Column
from entrule.data.dates import moment_text
from entrule.predictors import formulas as f
from entrule.predictors.base import Predictor, Schema
from entrule.predictors.conditions import Condition, Interval, IsMissing, OneOf, other_codes
from entrule.predictors.formulas import Formula, Test

_INDENT = "    "
# Python compiles a + b + c, and a chain of conditional expressions, by recursion.
_MOST_OPERANDS = 8
_MOST_INLINE_BRANCHES = 2

_OPENING = '''"""A model exported by entrule. It needs only the standard library.

A row is a dictionary with the keys in COLUMNS. None, NaN, blank text and unseen categories count as missing.
"""
'''
_READERS = {
    "_is_missing": """
def _is_missing(value):
    return not value.strip() if isinstance(value, str) else str(value) in ("None", "nan", "NaN", "NaT", "<NA>")
""",
    "_number": '''
def _number(value):
    """A missing number is NaN, which fails every comparison."""
    return math.nan if _is_missing(value) else float(value)
''',
    "_category": '''
def _category(value, known):
    """The known category that the value stands for, or None."""
    if _is_missing(value):
        return None
    stored = type(next(iter(known), ""))
    if stored is str and not isinstance(value, str):
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        if value not in known and all(map(str.isdecimal, known)):  # pandas makes 1 of the code 01
            value = next((code for code in sorted(known) if str(int(code)) == value), None)
    elif stored is bool and isinstance(value, str):
        value = {"true": True, "false": False}.get(value.strip().lower())
    elif stored is not str and isinstance(value, str):
        try:
            value = int(value) if value.isdecimal() else float(value)
        except ValueError:
            return None
    return value if value in known else None
''',
    "_moment": '''
def _moment(value):
    """A date, a datetime or ISO text as a datetime, in UTC if it has a zone."""
    if _is_missing(value):
        return None
    moment = datetime.datetime.fromisoformat(str(value).strip())
    return moment.astimezone(datetime.timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment
''',
    "_iso": '''
def _iso(moment, length):
    """ISO text, which sorts as time does."""
    return moment and moment.isoformat(" ", "microseconds")[:length]
''',
    "_largest": '''
def _largest(scores, classes, resolution):
    """Scores that differ only by rounding are tied, and the first class wins."""
    rounded = [math.floor(score * resolution + 0.5) for score in scores]
    return classes[rounded.index(max(rounded))]
''',
}


def python_module(predictor: Predictor, schema: Schema) -> str:
    writer = _Writer(schema)
    used = [schema.columns[index] for index in predictor.used_columns()]
    opening = ["def predict(row):", '"""The prediction for one row."""', "row = _read(row)"]
    functions = [opening + writer.statements(predictor.formula(schema))]
    if schema.classes:
        shares = [writer.expression(predictor.expectation(payoffs, schema)) for payoffs in np.eye(len(schema.classes))]
        entries = [f"{_INDENT}{label!r}: {share}," for label, share in zip(schema.classes, shares, strict=True)]
        opening = ["def predict_proba(row):", '"""The probability of each class for one row."""', "row = _read(row)"]
        functions.append([*opening, "return {", *entries, "}"])
    entries = [f"{_INDENT}{column.name!r}: {writer.reader(column)}," for column in used]
    functions += [*writer.parts, ["def _read(row):", "return {", *entries, "}"]]
    constants = [f"TARGET = {schema.target.name!r}", f"COLUMNS = {list(dict.fromkeys(c.given.name for c in used))!r}"]
    if known := [column for column in used if column.is_category and not column.part]:
        constants += ["KNOWN = {", *(f"{_INDENT}{c.name!r}: {_set(list(c.categories))}," for c in known), "}"]
    imports = "import datetime\n" * ("_moment" in writer.readers) + "import math\n"
    blocks = ["\n".join(constants), *("\n".join(lines).replace("\n", "\n" + _INDENT) for lines in functions)]
    blocks += [text.strip() for name, text in _READERS.items() if name in writer.readers]
    return "\n".join([_OPENING, imports, "\n\n\n".join(blocks)]) + "\n"


class _Writer:
    """Prints formulas. What is too long for an expression becomes a function in `parts`."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.parts: list[list[str]] = []
        self.readers: set[str] = set()
        self._calls: dict[str, str] = {}

    def statements(self, formula: Formula | None) -> list[str]:
        if isinstance(formula, f.Fallback):
            first, second = self.expression(formula.first), self.expression(formula.second)
            return [f"result = {first}", f"return {second} if result is None else result"]
        if not isinstance(formula, f.Case):
            return [f"return {self.expression(formula)}"]
        lines = []
        for test, result in formula.branches:
            lines += [f"if {self.test(test)}:", *map(_indented, self.statements(result))]
        return lines + self.statements(formula.otherwise)

    def expression(self, formula: Formula | None) -> str:
        match formula:
            case f.Verdict(index):
                return repr(self.schema.classes[index])
            case f.Case(branches, otherwise) if len(branches) <= _MOST_INLINE_BRANCHES:
                choices = "".join(f"{self.expression(result)} if {self.test(test)} else " for test, result in branches)
                return f"({choices}{self.expression(otherwise)})"
            case f.Case() | f.Fallback():
                return self._call(self.statements(formula))
            case f.Sum(terms):
                return self._sum([self.expression(term) for term in terms])
            case f.Product((f.Case() as weight, *others)) if others:
                # Most weights in a blend are 0, and what they multiply is then never worked out.
                middle = 1 if len(others) < _MOST_OPERANDS else len(others) // 2
                first = self.expression(f.product((weight, *others[: middle - 1])))
                return f"((weight := {first}) and weight * {self.expression(f.product(others[middle - 1 :]))})"
            case f.Product(factors):
                return f"({' * '.join(map(self.expression, factors))})"
            case f.Quotient(numerator, denominator):
                return f"({self.expression(numerator)} / {self.expression(denominator)})"
            case f.Exp(power):
                return f"math.exp({self.expression(power)})"
            case f.Largest(scores, classes, resolution):
                self.readers.add("_largest")
                labels = [self.schema.classes[index] for index in classes]
                listed = [f"{_INDENT}{self.expression(score)}," for score in scores]
                return self._call(["scores = [", *listed, "]", f"return _largest(scores, {labels!r}, {resolution})"])
        return repr(formula if formula is None or isinstance(formula, int) else float(formula))

    def test(self, test: Test) -> str:
        match test:
            case f.AllOf(tests):
                return " and ".join(map(self.test, tests)) or "True"
            case f.AnyOf(tests):
                return f"({' or '.join(map(self.test, tests)) or 'False'})"
            case f.AtLeast(value, bound):
                return f"{self.expression(value)} >= {self.expression(bound)}"
        return _condition(test, self.schema.columns[test.column])

    def reader(self, column: Column) -> str:
        """The expression that takes a column's value from the caller's row."""
        value = f"row[{column.given.name!r}]"
        reader = {"number": "_number", "category": "_category"}.get(column.given.kind, "_moment")
        self.readers |= {"_is_missing", reader}
        if reader != "_moment":
            return f"_category({value}, KNOWN[{column.name!r}])" if column.is_category else f"_number({value})"
        if column.part == "weekday":
            return f"(moment := _moment({value})) and {column.categories!r}[moment.weekday()]"
        if column.part:
            hourless = column.part == "hour" and column.given.kind == "date"
            return f"{0 if hourless else 'moment.' + column.part} if (moment := _moment({value})) else math.nan"
        self.readers.add("_iso")
        return f"_iso(_moment({value}), {len(_moment_bound(0.0, column))})"

    def _sum(self, terms: list[str]) -> str:
        if len(terms) <= 2:
            return f"({' + '.join(terms)})"
        return self._call(["total = 0", *(f"total += {term}" for term in terms), "return total"])

    def _call(self, body: list[str]) -> str:
        text = "\n".join(body)
        if text not in self._calls:
            self._calls[text] = f"_part_{len(self.parts) + 1}(row)"
            self.parts.append([f"def {self._calls[text]}:", *body])
        return self._calls[text]


def _condition(condition: Condition, column: Column) -> str:
    value = f"row[{column.name!r}]"
    absent = f"math.isnan({value})" if column.kind == "number" else f"{value} is None"
    if isinstance(condition, IsMissing):
        return absent
    if isinstance(condition, OneOf):
        codes = other_codes(condition, column) if condition.missing else condition.codes
        labels: list[object] = [column.categories[code] for code in codes]
        if len(labels) == 1:
            return f"{value} {'!=' if condition.missing else '=='} {labels[0]!r}"
        return f"{value} {'not in' if condition.missing else 'in'} {_set(labels)}"
    inside = _interval(condition, value, column)
    if condition.missing:
        return f"({inside} or {absent})" if column.kind == "number" else f"({absent} or {inside})"
    return inside if column.kind == "number" else f"{value} is not None and {inside}"


def _interval(condition: Interval, value: str, column: Column) -> str:
    above, up_to = (
        None if bound is None else repr(float(bound) if column.kind == "number" else _moment_bound(bound, column))
        for bound in (condition.above, condition.up_to)
    )
    if up_to:
        return f"{above} < {value} <= {up_to}" if above else f"{value} <= {up_to}"
    if above:
        return f"{value} > {above}"
    return f"not math.isnan({value})" if column.kind == "number" else "True"


def _moment_bound(bound: float, column: Column) -> str:
    """The bound as `_iso` would write it, kept within the years that Python's dates can hold."""
    if not -62135596800e6 <= bound < 253402300800e6:
        return "0000" if bound < 0 else "9999-99"
    text = moment_text(bound, column)
    return text if column.kind == "date" or "." in text else f"{text}.000000"


def _set(labels: list[object]) -> str:
    return "{" + ", ".join(map(repr, labels)) + "}" if labels else "()"


def _indented(line: str) -> str:
    return _INDENT + line
