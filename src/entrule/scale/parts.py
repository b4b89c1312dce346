"""A table's files as parts that the ordinary readers can take one at a time."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from entrule.data.files.cells import Cells
from entrule.data.files.options import ReadOptions
from entrule.data.files.reading import content_cells, read_cells
from entrule.data.files.records import parquet_cells, parquet_shape
from entrule.data.files.sources import Content, format_suffix
from entrule.data.files.splitting import records
from entrule.errors import EntruleError
from entrule.scale.disk import Site
from entrule.scale.locating import bytes_to_hold, first_bytes, is_parquet
from entrule.scale.pieces import TextFile

# Of a task's memory, for what reading a part takes at its peak.
_BYTES_PER_CELL = 64
_BYTES_PER_TEXT_BYTE = 24
_MOST_ROWS = 500_000
_MOST_TEXT_BYTES = 32 << 20
_SAMPLE_BYTES = 8 << 20
_NOT_IN_PIECES = re.compile(rb"(?s)PK\x03\x04|\xd0\xcf|\xff\xfe|\xfe\xff|.?\0|BZh|\xfd7zX|\x28\xb5|7z\xbc")
_WHOLE_SUFFIXES = (".arff", ".json", ".jsonl", ".ndjson", ".data", ".names")


@dataclass(frozen=True)
class Part:
    place: str
    """What messages call it."""
    cells: Callable[[list[str]], Cells]
    """Adds to the list a note for each decision about its layout."""
    sample: Callable[[list[str]], Cells] | None = None
    """For a text file's first part, rows from all through that file."""
    is_text: bool = True

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except EntruleError as error:
            raise EntruleError(f"In {self.place}: {error}") from error


def table_parts(paths: list[Path], site: Site, options: ReadOptions, known: Collection[str] = ()) -> list[Part]:
    parts, share = [], sample_share(paths)
    for path in paths:
        if is_parquet(path):
            parts += _parquet_parts(path, site, hive=len(paths) > 1)
        elif can_be_cut(path, site):
            parts += text_parts(TextFile(path, site, piece_bytes(site), share), options, known)
        else:
            whole = partial(read_cells, path, options, known)
            parts.append(Part(repr(str(path)), whole, whole))
    if not parts:
        raise EntruleError("The files are all empty.")
    return parts


def can_be_cut(path: Path, site: Site) -> bool:
    """Refuses a file that can be neither cut nor held."""
    if not _NOT_IN_PIECES.match(first_bytes(path)) and format_suffix(path) not in _WHOLE_SUFFIXES:
        return True
    if bytes_to_hold(path) > site.task_memory * site.threads:
        raise EntruleError(
            f"{str(path)!r} is too large to hold, and its format cannot be read in parts. "
            "Save it as Parquet or as CSV in UTF-8, or raise --memory."
        )
    return False


def piece_bytes(site: Site) -> int:
    return min(max(site.task_memory // _BYTES_PER_TEXT_BYTE, 4096), _MOST_TEXT_BYTES)


def sample_share(paths: list[Path]) -> float:
    return _SAMPLE_BYTES * 12 / max(sum(map(bytes_to_hold, paths)), 1)


def text_parts(file: TextFile, options: ReadOptions, known: Collection[str]) -> list[Part]:
    """The lines down to the header are put in front of each piece."""
    if not file.pieces:
        return []
    options = replace(options, encoding=file.encoding(options.encoding))
    head = content_cells(Content(file.name, file.head, file.path), options, known, file.notes)
    if head.separator is None:
        raise EntruleError(f"{file.name} cannot be read in parts. Save it as CSV or Parquet, or raise --memory.")
    skipped = head.rows[0] - 1 if len(head.rows) else 1
    ends = [0, *(end for _, end in islice(records(file.head.decode("latin-1"), head.separator), skipped))]
    above, names = file.head[: ends[-1]], [*(head.names or head.frame.columns), *known]
    options = replace(options, separator=head.separator, header_row=options.header_row if skipped else 0)

    def cells(is_first: bool, data: Callable[[], bytes], notes: list[str]) -> Cells:
        return content_cells(Content(file.name, data() if is_first else above + data(), None), options, names, notes)

    def sample(notes: list[str]) -> Cells:
        notes += file.notes
        starts = [file.pieces[0].start[len(above) :], *(piece.start for piece in file.pieces[1:])]
        return cells(False, lambda: b"".join(starts), [])

    def place(line: int) -> str:
        return f"{file.name}, where row {skipped + 1} stands for line {line:,}" if line > 1 else file.name

    return [
        Part(place(piece.first_line), partial(cells, not at, piece.data), None if at else sample)
        for at, piece in enumerate(file.pieces)
    ]


def _parquet_parts(path: Path, site: Site, hive: bool) -> list[Part]:
    name, scan = repr(str(path)), partial(pl.scan_parquet, path, glob=False, hive_partitioning=hive, low_memory=True)
    rows, columns = parquet_shape(scan(), name, path.stat().st_size)
    step = min(max(site.task_memory // (_BYTES_PER_CELL * max(columns, 1)), 100), _MOST_ROWS)

    def cells(start: int, _: list[str]) -> Cells:
        return parquet_cells(scan().slice(start, step), name, start)

    return [Part(name, partial(cells, start), is_text=False) for start in range(0, max(rows, 1), step)]
