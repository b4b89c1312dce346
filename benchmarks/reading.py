"""Reading CSV files of about 100 MB, beside polars.read_csv. Run as `python benchmarks/reading.py [NAME...]`."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from entrule.data.files.reading import read_table
from entrule.data.table import encode
from timing import best_times, print_table

SIZE = 100_000_000
RANDOM = np.random.default_rng(0)


def mixed(rows: int) -> pl.DataFrame:
    levels = pl.Series([f"level {index}" for index in range(20)])
    return pl.DataFrame(
        {f"amount {index}": RANDOM.normal(100, 30, rows).round(2) for index in range(8)}
        | {f"count {index}": RANDOM.integers(0, 5000, rows) for index in range(6)}
        | {f"kind {index}": levels.gather(RANDOM.integers(0, 20, rows)) for index in range(6)}
    )


def with_gaps(rows: int) -> pl.DataFrame:
    return pl.DataFrame([column.set(pl.Series(RANDOM.random(rows) < 0.05), None) for column in mixed(rows)])


def with_dates(rows: int) -> pl.DataFrame:
    return mixed(rows).with_columns(
        customer=pl.format("C{}", pl.int_range(rows)),
        joined=pl.Series(RANDOM.integers(16_000, 20_000, rows)).cast(pl.Date),
        seen=pl.Series(RANDOM.integers(1_600_000_000, 1_700_000_000, rows) * 10**6).cast(pl.Datetime),
    )


def churn(rows: int) -> pl.DataFrame:
    return read_table("example:churn").frame.sample(rows, with_replacement=True, seed=0)


def floats(rows: int, columns: int) -> pl.DataFrame:
    return pl.DataFrame(RANDOM.normal(size=(rows, columns)))


# name: (table, how it is written, what polars must be told to read it back)
FILES: dict[str, tuple[Callable[[int], pl.DataFrame], dict[str, Any], dict[str, Any]]] = {
    "mixed": (mixed, {}, {}),
    "churn": (churn, {}, {}),
    "floats": (partial(floats, columns=20), {}, {}),
    "wide": (partial(floats, columns=2000), {}, {}),
    "gaps": (with_gaps, {}, {}),
    "quoted, NA": (with_gaps, {"quote_style": "non_numeric", "null_value": "NA"}, {"null_values": "NA"}),
    "dates": (with_dates, {"datetime_format": "%Y-%m-%d %H:%M:%S"}, {"try_parse_dates": True}),
    "decimal commas": (mixed, {"separator": ";", "decimal_comma": True}, {"separator": ";", "decimal_comma": True}),
}


def measure(name: str, folder: Path) -> list[object]:
    make, writing, reading = FILES[name]
    path = folder / "table.csv"
    frame = make(SIZE * 500 // len(make(500).write_csv(**writing)))
    frame.write_csv(path, **writing)
    if not read_table(path).frame.equals(frame):
        raise SystemExit(f"{name} was misread")
    jobs = {"ours": lambda: encode(read_table(path).frame), "polars": lambda: pl.read_csv(path, **reading)}
    times = best_times(jobs, rounds=15, seconds=20)
    return [name, f"{frame.height:,} by {frame.width:,}", *times.values(), times["ours"] / times["polars"]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = (measure(name, Path(folder)) for name in sys.argv[1:] or FILES)
        print_table(["file", "shape", "into a Table, s", "polars.read_csv, s", "ratio"], rows)
