"""One view of the tables that users hand over: pandas, polars, Arrow, NumPy, and plain lists and dictionaries."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from entrule.arrays import Array
from entrule.data.files.names import positions
from entrule.data.series import Series, is_from, is_plain_number, is_spark_frame, read_series
from entrule.errors import EntruleError, listed, unknown_name
from entrule.threads import Workers


@dataclass(frozen=True)
class Frame:
    """Columns that are read only when asked for. Columns without names are called x0, x1 and so on."""

    names: tuple[str, ...]
    rows: int
    source_column: Callable[[int], Any]
    named: bool = True
    matrix: Array | None = None
    """The whole table, if it is a plain array of numbers."""

    def series(self, index: int) -> Series:
        return read_series(self.source_column(index), self.names[index])

    def read(self, indexes: Sequence[int], n_jobs: int | None = None) -> list[Series]:
        """Several columns at once. The libraries hash text without the GIL."""
        with Workers(n_jobs if self.named else 1) as workers:
            return workers.map_columns(self.series, indexes, self.rows)

    def find(self, name: str) -> int | None:
        """The column of this name, or else the only one that spells it another way."""
        return self.find_all([name]).get(name)

    def find_all(self, names: Sequence[str]) -> Mapping[str, int]:
        """The positions of those that are there. No column stands for two names."""
        if self._repeated and (twice := self._repeated.intersection(names)):
            raise EntruleError(f"More than one column is called {min(twice)!r}.")
        return self._positions if all(map(self._positions.__contains__, names)) else positions(names, self.names)

    def index(self, key: str | int) -> int:
        """The position of a column that the user gave by name or by position."""
        if not isinstance(key, str) and 0 <= key < len(self.names):
            return int(key)
        found = self.find(str(key))
        if found is None:
            raise unknown_name("column", key, self.names)
        return found

    def select(self, indexes: Sequence[int]) -> "Frame":
        names = tuple(self.names[index] for index in indexes)
        return Frame(names, self.rows, lambda index: self.source_column(indexes[index]), self.named)

    def check_names_differ(self) -> None:
        if self._repeated:
            raise EntruleError(f"More than one column is called {listed(sorted(self._repeated))}.")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def _repeated(self) -> set[str]:
        if len(self._positions) == len(self.names):
            return set()
        return {name for name, count in Counter(self.names).items() if count > 1}


def as_frame(data: Any) -> Frame:
    if isinstance(data, Frame):
        return data
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if is_from("pandas", data, "DataFrame"):
        labels = data.columns.tolist()
        named = any(isinstance(label, str) for label in labels) or labels != list(range(len(labels)))
        names = tuple(map(str, labels)) if named else _numbered(len(labels))
        unique = data.columns.is_unique
        return Frame(names, len(data), lambda index: data[labels[index]] if unique else data.iloc[:, index], named)
    if is_spark_frame(data):
        raise EntruleError(
            "A Spark frame works with entrule.fit, Model.predict and the miners. Here, give a sample of it."
        )
    if is_from("polars", data, "LazyFrame"):
        data = data.collect()
    if is_from("polars", data, "DataFrame"):
        return Frame(tuple(data.columns), data.height, data.to_series)
    if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", "2D")) == 2:
        import polars as pl

        return as_frame(pl.DataFrame(data))
    if is_from("scipy.sparse", data, "sparray", "spmatrix"):
        raise EntruleError("A sparse matrix is not supported as a table. Call its .toarray() first.")
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return _from_mapping({key: [row.get(key) for row in data] for key in keys})
    return _from_array(np.asarray(data, dtype=object if isinstance(data, list | tuple) else None))


def _from_array(array: Any) -> Frame:
    if array.dtype.names:
        return Frame(array.dtype.names, len(array), lambda index: array[array.dtype.names[index]])
    if array.ndim != 2:
        raise EntruleError(
            f"Expected a table of rows and columns, but got {array.ndim} dimension(s). "
            "Reshape your data with .reshape(-1, 1) if it is one column, or .reshape(1, -1) if it is one row."
        )
    plain = array if np.ma.is_masked(array) else np.asarray(array)
    matrix = plain if type(plain) is np.ndarray and is_plain_number(plain.dtype) else None
    return Frame(_numbered(plain.shape[1]), len(plain), plain.T.__getitem__, False, matrix)


def _from_mapping(data: Mapping[Any, Any]) -> Frame:
    """Columns by name, or one row by name."""
    columns = [[value] if isinstance(value, str) or not hasattr(value, "__len__") else value for value in data.values()]
    lengths = {len(column) for column in columns}
    if len(lengths) > 1:
        raise EntruleError(f"The columns differ in length: {listed(sorted(lengths))}.")
    return Frame(tuple(map(str, data)), max(lengths, default=0), columns.__getitem__)


@lru_cache(maxsize=8)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{index}" for index in range(count))
