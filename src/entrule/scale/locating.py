"""Which files a source stands for, and whether they must be read in parts. Quick, since every command asks."""

import glob
import os
from pathlib import Path
from typing import Any

from entrule.errors import EntruleError
from entrule.scale.budget import Memory, size_in_bytes, working_bytes

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".parquet", ".jsonl", ".ndjson")
# Estimates of the peak of a job that holds everything: the file, its frame, and the copies for two folds at once.
_BYTES_PER_TEXT_BYTE = 12
_BYTES_PER_CELL = 48
_USUAL_PACKING = 6
_SURELY_SMALL = 1 << 20


def files_in_parts(source: Any, memory: Memory) -> list[Path] | None:
    """The files of a folder or a pattern, or one file that is too large to hold. None for anything else."""
    if memory is not None:
        size_in_bytes(memory)
    if not isinstance(source, str | os.PathLike) or source == "-":
        return None
    text = os.path.expanduser(source)
    if os.path.isfile(text):
        is_small = memory is None and os.path.getsize(text) < _SURELY_SMALL
        return None if is_small or fit_in_memory([Path(text)], memory) else [Path(text)]
    if os.path.isdir(text):
        found = [path for path in Path(text).rglob("*") if _is_data(path.relative_to(text)) and path.is_file()]
        if not found:
            raise EntruleError(f"Cannot read {os.fspath(source)!r}: it is a folder with no CSV or Parquet file.")
        return sorted(found)
    if os.path.exists(text) or not glob.has_magic(text):
        return None
    if not (found := [path for path in map(Path, glob.glob(text, recursive=True)) if path.is_file()]):
        raise EntruleError(f"No file matches {os.fspath(source)!r}.")
    return sorted(found)


def fit_in_memory(paths: list[Path], memory: Memory) -> bool:
    return sum(map(bytes_to_hold, paths)) <= working_bytes(memory)


def bytes_to_hold(path: Path) -> int:
    """0 for a file that cannot be read, whose reader will say why."""
    import polars as pl

    from entrule.data.files.records import parquet_shape

    try:
        if is_parquet(path):
            rows, columns = parquet_shape(pl.scan_parquet(path, glob=False), repr(str(path)), None)
            return rows * columns * _BYTES_PER_CELL
        packing = _USUAL_PACKING if first_bytes(path).startswith(b"\x1f\x8b") else 1
        return path.stat().st_size * _BYTES_PER_TEXT_BYTE * packing
    except OSError, EntruleError:
        return 0


def is_parquet(path: Path) -> bool:
    try:
        return first_bytes(path) == b"PAR1" and path.suffix.lower() not in (".csv", ".tsv", ".txt")
    except OSError as error:
        raise EntruleError(f"Cannot read {str(path)!r}: {error.strerror}.") from error


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(4)


def _is_data(relative: Path) -> bool:
    """Spark and its like mark their own bookkeeping with a dot or an underscore."""
    is_hidden = any(part.startswith((".", "_")) for part in relative.parts)
    return not is_hidden and relative.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
