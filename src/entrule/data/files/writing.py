"""Writing a frame to a file or to standard output."""

import gzip
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

import polars as pl

from entrule.data.atomic import discard, drafts, replacing
from entrule.data.files.cells import PLAIN, Style
from entrule.data.files.formulas import guard, guard_columns
from entrule.data.files.sources import Source, format_suffix
from entrule.data.text import printable
from entrule.errors import EntruleError

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".jsonl", ".ndjson", ".xlsx")
_CELLS_AT_ONCE = 8_000_000


def check_writable(path: Source | None) -> None:
    """Refuse a destination that `write_table` would refuse, so that a command can say so before long work."""
    if path is None or path == "-":
        return
    target = Path(os.path.expanduser(path))
    if os.path.isdir(target):
        cause = "it is a folder"
    elif os.path.exists(target) and not os.access(target, os.W_OK):
        cause = "it is read-only"
    elif os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device
        return
    elif format_suffix(target) not in SUFFIXES:
        cause = f"the name must end in one of {', '.join(SUFFIXES)}, with or without .gz"
    elif not os.path.isdir(target.parent):
        cause = f"there is no folder {str(target.parent)!r}"
    elif not os.access(target.parent, os.W_OK):
        cause = "its folder is read-only"
    else:
        return
    raise EntruleError(f"Cannot write {os.fspath(path)!r}: {cause}.")


def write_table(frame: pl.DataFrame, path: Source | None) -> None:
    """Write CSV, TSV, Parquet, JSON Lines or xlsx, as the suffix says. None or "-" writes CSV to standard output."""
    write_parts([frame], path)


def write_parts(frames: Iterable[pl.DataFrame], path: Source | None, style: Style = PLAIN) -> None:
    """One table, from frames with the same columns, of which only one is held at a time."""
    check_writable(path)
    if path is None or path == "-":
        _print(frames, style)
        return
    target = Path(os.path.expanduser(path))
    with replacing(target) as stream, ExitStack() as stack:
        packed = target.suffix.lower() == ".gz"
        sink = stack.enter_context(gzip.GzipFile("", "wb", 4, stream, mtime=0)) if packed else stream
        for piece in _pieces(frames, format_suffix(target), style):
            sink.write(piece)


def _print(frames: Iterable[pl.DataFrame], style: Style) -> None:
    sys.stdout.flush()
    for piece in _pieces(frames, ".csv", style):
        if sys.stdout.isatty():  # a terminal would obey control characters
            sys.stdout.write("\n".join(map(printable, piece.decode().split("\n"))))
        elif hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(piece)
        else:
            sys.stdout.write(piece.decode())
    sys.stdout.flush()


def _pieces(frames: Iterable[pl.DataFrame], suffix: str, style: Style) -> Iterator[bytes]:
    """The file's bytes. Python writes them, since polars would hide a closed pipe or a full disk in its own error."""
    if suffix == ".parquet":
        yield from _parquet_pieces(iter(frames))
        return
    if suffix == ".xlsx":
        from entrule.data.files.workbook_writing import workbook_bytes

        yield workbook_bytes(frame.with_columns(_flat(each).alias(each.name) for each in frame) for frame in frames)
        return
    style = style._replace(separator="\t") if suffix == ".tsv" else style
    for number, frame in enumerate(frames):
        step = max(1, _CELLS_AT_ONCE // max(1, frame.width))
        for start in range(0, max(1, frame.height), step):
            part, content = frame.slice(start, step), io.BytesIO()
            if suffix in (".jsonl", ".ndjson"):
                part.with_columns(pl.col(pl.Binary).bin.encode("hex")).write_ndjson(content)
            else:
                _for_spreadsheets(part).write_csv(content, include_header=not (number or start), **style._asdict())
            yield content.getvalue()


def _parquet_pieces(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
    """Parquet cannot be appended to, so several frames go through temporary files."""
    if len(first := list(islice(frames, 2))) == 1:
        first[0].write_parquet(content := io.BytesIO())
        yield content.getvalue()
        return
    drafts.add(folder := Path(tempfile.mkdtemp(prefix="entrule-")))
    try:
        scans = []
        for number, frame in enumerate(chain((first.pop(0) for _ in range(2)), frames)):
            frame.write_parquet(folder / str(number), compression="lz4")
            scans.append(pl.scan_parquet(folder / str(number), glob=False, low_memory=True))
        pl.concat(scans, how="vertical_relaxed", parallel=False).sink_parquet(folder / "whole")
        with (folder / "whole").open("rb") as stream:
            yield from iter(lambda: stream.read(1 << 24), b"")
    finally:
        discard(folder)


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    names = guard(pl.Series(frame.columns, dtype=pl.String))
    return guard_columns(pl.DataFrame(dict(zip(names, map(_flat, frame), strict=True))))


def _flat(column: pl.Series) -> pl.Series:
    """A column that cells can hold."""
    if column.dtype.is_nested():  # as JSON, since items may hold any character that could join them
        wrapped = column.alias("value").to_frame().to_struct().struct.json_encode()
        return wrapped.str.strip_prefix('{"value":').str.strip_suffix("}").set(column.is_null(), None)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
