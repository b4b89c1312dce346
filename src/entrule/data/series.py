"""Taking one column out of pandas, polars, Arrow or NumPy, without importing a library that the caller has not."""

import datetime as dt
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from entrule.arrays import Array
from entrule.data.columns import Kind, Label
from entrule.data.dates import microseconds
from entrule.errors import EntruleError

_MANY_LABELS = 100
_FEW_PANDAS_ROWS, _FEW_POLARS_ROWS = 30, 500
"""Up to here, Python is done before a dataframe library has got going."""


class UnusableColumn(EntruleError):
    """A column of a type that no learner reads."""


@dataclass(frozen=True)
class Series:
    """Numbers in their own dtype with NaN for missing, or codes into `labels` with -1 for missing."""

    kind: Kind
    values: Array
    labels: tuple[Label, ...] = ()
    utc: bool = False

    @property
    def has_missing(self) -> bool:
        if self.kind == "category":
            return bool(self.values.min(initial=0) < 0)
        return self.values.dtype.kind == "f" and bool(np.isnan(self.values.min(initial=0)))

    def as_category(self) -> "Series":
        if self.kind == "category":
            return self
        if self.kind != "number":
            return coded(*_factorise(self.values.astype("datetime64[us]").tolist()))
        if self.values.dtype.kind == "i" and self.values.size and 0 <= self.values.min() <= self.values.max() < 256:
            occurs = np.bincount(self.values) > 0  # much faster than the sort in np.unique
            return coded(self.values, [value if found else None for value, found in enumerate(occurs)])
        distinct, codes = np.unique(self.values, return_inverse=True)
        return coded(codes, distinct.tolist())


def is_from(library: str, value: object, *types: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in types))


def is_spark_frame(value: object) -> bool:
    return is_from("pyspark.sql", value, "DataFrame")


def read_series(source: Any, name: str) -> Series:
    if isinstance(source, np.ndarray):
        return _from_numpy(source, name)
    if is_from("pandas", source, "Series"):
        return _from_pandas(source, name)
    if is_from("pandas", source, "Index", "Categorical"):
        return _from_pandas(sys.modules["pandas"].Series(source, copy=False), name)
    if is_from("polars", source, "Series") or is_from("pyarrow", source, "Array", "ChunkedArray"):
        return _from_polars(source, name)
    return _from_numpy(np.asarray(source, dtype=object if isinstance(source, list | tuple) else None), name)


def coded(codes: Array, found: Sequence[Any], declared: bool = False) -> Series:
    """A category column from codes into distinct values. Its labels are plain, in declared order or else sorted.

    Blank text is missing.
    """
    if len(found) > _MANY_LABELS and not declared and set(map(type, found)) == {str} and all(map(str.strip, found)):
        order = sorted(range(len(found)), key=found.__getitem__)  # no dictionary is needed, since the text is distinct
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        return Series("category", recode(codes, ranks, len(order)), tuple(map(found.__getitem__, order)))
    labels = _plain_labels(found)
    kept = [label for label in dict.fromkeys(labels) if label is not None]
    if not declared:
        kept.sort()
    position = {label: code for code, label in enumerate(kept)}
    new_codes = [-1 if label is None else position[label] for label in labels]
    return Series("category", recode(codes, new_codes, len(kept)), tuple(kept))


def recode(codes: Array, new_codes: Array | list[int], categories: int) -> Array:
    """Replace each code, in the narrowest type that holds them all. -1 stays -1."""
    return np.append(new_codes, -1).astype(np.min_scalar_type(-max(categories, 1))).take(codes)


def _plain_labels(found: Sequence[Any]) -> list[Label | None]:
    if set(map(type, found)) == {str}:
        return [text if text.strip() else None for text in found]
    values = [
        None if _is_missing(value) else value.item() if isinstance(value, np.generic) else value for value in found
    ]
    types = {type(value) for value in values if value is not None}
    if types <= {str} or types <= {bool}:
        return values
    if types <= {int, float} and all(value is None or abs(value) < 2**63 for value in values):
        # pandas turns whole numbers into floats as soon as one is missing.
        whole = all(value is None or value == int(value) for value in values)
        return [value if value is None else int(value) if whole else float(value) for value in values]
    return [value if value is None else str(value) for value in values]


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, Real | Decimal | dt.datetime | np.datetime64):
        return bool(value != value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _factorise(items: list[Any]) -> tuple[Array, list[Any]]:
    position: dict[Any, int] = {}
    try:
        codes = [position.setdefault(item, len(position)) for item in items]
    except TypeError:  # lists and dictionaries have no hash
        return _factorise([None if _is_missing(item) else str(item) for item in items])
    return np.array(codes, dtype=np.int64), list(position)


def typical_size(values: Array) -> float | None:
    """The median size of the finite numbers other than 0, to one digit."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)].astype(np.float64))
    if not len(sizes):
        return None
    sizes.partition(len(sizes) // 2)
    return float(f"{min(sizes[len(sizes) // 2], 1e308):.0e}")


def is_plain_number(dtype: np.dtype[Any]) -> bool:
    """Whether kernels read this type as it is."""
    return dtype.isnative and (dtype.kind in "iu" or (dtype.kind == "f" and dtype.itemsize in (4, 8)))


def _from_numpy(values: Array, name: str) -> Series:
    if np.ma.is_masked(values):
        values = np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values))
    values = np.asarray(values)
    kind = values.dtype.kind
    if kind in "iuf":
        return Series("number", values if is_plain_number(values.dtype) else values.astype(np.float64))
    if kind == "b":
        return Series("category", values.astype(np.int8), (False, True))
    if kind == "M":
        coarse = np.datetime_data(values.dtype)[0] in ("Y", "M", "W", "D")
        return Series("date" if coarse else "datetime", microseconds(values))
    if kind in "OUST":
        return _from_objects(*_factorise((values.astype(str) if kind == "S" else values).tolist()))
    if kind == "c":
        raise UnusableColumn(f"Complex data not supported, in column {name!r}.")
    raise _unusable(name, values.dtype)


def _from_objects(codes: Array, found: list[Any]) -> Series:
    """Python objects, which are numbers or dates only if all of them are."""
    if found and isinstance(found[0], str) and found[0].strip():
        return coded(codes, found)
    known = [value for value in found if not _is_missing(value)]
    if known and all(isinstance(value, Real | Decimal) and not isinstance(value, bool) for value in known):
        if len(known) == len(found) and codes.min() >= 0 and np.array(found).dtype.kind in "iu":
            return Series("number", np.array(found)[codes])
        numbers = [np.nan if _is_missing(value) else float(value) for value in found]
        return Series("number", np.array([*numbers, np.nan])[codes])
    if known and all(isinstance(value, dt.date | np.datetime64) for value in known):
        moments = np.array([None if _is_missing(value) else _without_zone(value) for value in [*found, None]], "M8[us]")
        timed = any(isinstance(value, dt.datetime | np.datetime64) for value in known)
        utc = any(getattr(value, "tzinfo", None) for value in known)
        return Series("datetime" if timed else "date", microseconds(moments)[codes], utc=utc)
    return coded(codes, found)


def _without_zone(moment: Any) -> Any:
    return moment.astimezone(dt.UTC).replace(tzinfo=None) if getattr(moment, "tzinfo", None) else moment


def _from_pandas(series: Any, name: str) -> Series:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(series.to_numpy(), name)
    if dtype.name == "category":
        return coded(series.array.codes, dtype.categories.tolist(), declared=True)
    if dtype.kind in "iuf":
        return _from_numpy(series.to_numpy(np.float64, na_value=np.nan) if series.hasnans else series.to_numpy(), name)
    if dtype.name.startswith("datetime64"):
        return Series("datetime", microseconds(series.dt.tz_convert(None).to_numpy()), utc=True)
    if dtype.kind == "m":
        raise _unusable(name, dtype)
    if len(series) <= _FEW_PANDAS_ROWS:
        return _from_objects(*_factorise(series.tolist()))
    try:
        codes, found = series.array.factorize()
    except TypeError:
        return _from_numpy(series.to_numpy(), name)
    return _from_objects(codes, found.tolist())


def _from_polars(source: Any, name: str) -> Series:
    import polars as pl

    series = source if isinstance(source, pl.Series) else pl.Series(source)
    dtype = series.dtype
    if dtype.is_numeric():
        wide = dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128) or (series.has_nulls() and dtype.is_integer())
        return _from_numpy((series.cast(pl.Float64) if wide else series).to_numpy(), name)
    if dtype == pl.Boolean:
        return Series("category", series.cast(pl.Int8).fill_null(-1).to_numpy(), (False, True))
    if dtype in (pl.Date, pl.Datetime):
        utc = getattr(dtype, "time_zone", None) is not None
        return Series("date" if dtype == pl.Date else "datetime", microseconds(series.to_numpy()), utc=utc)
    if dtype == pl.Object or (dtype == pl.String and len(series) <= _FEW_POLARS_ROWS):
        return _from_objects(*_factorise(series.to_list()))
    if dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        raise _unusable(name, dtype)
    if dtype == pl.String and (some := series.gather_every(len(series) // 1000 + 1)).n_unique() == len(some):
        ranks = series.rank("dense").fill_null(0).to_numpy().astype(np.int64)  # with few repeats, quicker than hashing
        rows = np.zeros(ranks.max() + 1, np.int64)
        rows[ranks] = np.arange(len(ranks))
        return coded(ranks - 1, series.gather(rows[1:]).to_list())
    declared = dtype == pl.Enum
    if not declared:
        series = series.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))  # shared with no other column
    categories = series.dtype.categories  # type: ignore[attr-defined]
    found = (categories if declared else categories.to_series()).to_list()
    codes = series.to_physical()
    return coded((codes.cast(pl.Int32).fill_null(-1) if codes.has_nulls() else codes).to_numpy(), found, declared)


def _unusable(name: str, dtype: object) -> UnusableColumn:
    return UnusableColumn(f"Column {name!r} has type {dtype}. Turn it into numbers, text or dates, or leave it out.")
