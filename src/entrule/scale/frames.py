"""Files as blocks of typed rows, with each column of one type throughout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import polars as pl

from entrule.data.columns import Column, Notation
from entrule.data.files.cells import Cells
from entrule.data.files.names import positions
from entrule.data.files.options import ReadOptions
from entrule.data.files.values import FileTable, typed_table
from entrule.data.series import typical_size
from entrule.data.table import encode
from entrule.data.text import plural
from entrule.errors import EntruleError, listed
from entrule.scale.blocks import Blocks
from entrule.scale.disk import DiskBlocks, Site
from entrule.scale.parts import Part, table_parts

_MOST_NOTES = 10
_CELLS_TO_TELL = 1000


@dataclass(frozen=True)
class Frames:
    blocks: Blocks[pl.DataFrame]
    names: Sequence[str]
    notes: list[str] = field(default_factory=list)
    notation: Mapping[str, Notation] = field(default_factory=dict)

    def whole(self) -> pl.DataFrame:
        numbered = self.blocks.numbered().total("Reading the files", lambda pair: [pair])
        return pl.concat([frame for _, frame in sorted(numbered, key=lambda pair: pair[0])], rechunk=True)


def file_frames(paths: list[Path], site: Site, options: ReadOptions, as_text: Sequence[str] = ()) -> Frames:
    """Text is typed by a sample from all through the files, parsed once and stored. Parquet is read in each pass."""
    parts = table_parts(paths, site, options)
    if not any(part.is_text for part in parts):
        return _parquet_frames(parts, site, options)
    if not all(part.is_text for part in parts):
        raise EntruleError("Some of the files are Parquet and some are not. Name one kind with a pattern like *.csv.")
    notes: list[str] = []
    sampled = [(part, part.sample(notes)) for part in parts if part.sample]
    cells, names = sampled[0][1], _names(sampled[0][1])
    rows = pl.concat([_aligned(part, own, names) for part, own in sampled], how="vertical_relaxed")
    rows = _with_rare_cells(rows, names, parts, site)
    try:
        sample = typed_table(replace(cells, frame=rows, rows=range(2, rows.height + 2)), options, as_text=as_text)
    except EntruleError as error:
        raise EntruleError(f"In a sample of the rows, which has row numbers of its own: {error}") from error
    roles, remarks = _roles(sample), dict[str, list[str]]()
    types = {name: pl.Float64() if dtype.is_numeric() else dtype for name, dtype in sample.frame.schema.items()}

    def typed(part: Part) -> pl.DataFrame:
        with part.named_in_errors():
            found = typed_table(part.cells(remarks.setdefault(part.place, [])), options, roles)
        return _with_types(part, found.frame, types)

    blocks = DiskBlocks(site, [partial(typed, part) for part in parts]).stored("Reading the files")
    own = [f"In {part.place}: {note}" for part in parts for note in remarks[part.place] if note not in notes]
    more = [f"There are {plural(len(own) - _MOST_NOTES, 'more note')} on the layout."] * (len(own) > _MOST_NOTES)
    notes = list(dict.fromkeys([*notes, *sample.notes, *own[:_MOST_NOTES], *more]))
    return Frames(blocks, list(types), notes, sample.notation)


def _parquet_frames(parts: list[Part], site: Site, options: ReadOptions) -> Frames:
    firsts = {part.place: part for part in reversed(parts)}.values()
    heads = [(part, typed_table(part.cells([]), options).frame.clear()) for part in reversed(firsts)]
    names = heads[0][1].columns
    empty = [_with_types(part, head, dict.fromkeys(names)) for part, head in heads]
    types = pl.concat(empty, how="vertical_relaxed").schema

    def typed(part: Part) -> pl.DataFrame:
        return _with_types(part, typed_table(part.cells([]), options).frame, types)

    return Frames(DiskBlocks(site, [partial(typed, part) for part in parts]), names)


def _names(cells: Cells) -> list[str]:
    return list(cells.names or cells.frame.columns)


def _positions(part: Part, names: Sequence[str], own: Sequence[str]) -> list[int]:
    if list(own) == list(names):
        return list(range(len(names)))
    found = positions(names, own)
    odd = [name for name in names if name not in found] + [
        name for at, name in enumerate(own) if at not in found.values()
    ]
    if odd:
        raise EntruleError(f"The files do not have the same columns: {part.place} differs in {listed(odd)}.")
    return [found[name] for name in names]


def _aligned(part: Part, cells: Cells, names: list[str]) -> pl.DataFrame:
    order = _positions(part, names, _names(cells))
    return pl.DataFrame([cells.frame.to_series(at).alias(str(place)) for place, at in enumerate(order)])


def _with_types(part: Part, frame: pl.DataFrame, types: Mapping[str, pl.DataType | None]) -> pl.DataFrame:
    columns = (frame.to_series(at) for at in _positions(part, list(types), frame.columns))
    return pl.DataFrame({name: own.cast(types[name] or own.dtype) for name, own in zip(types, columns, strict=True)})


def _with_rare_cells(rows: pl.DataFrame, names: list[str], parts: list[Part], site: Site) -> pl.DataFrame:
    """A column that is blank all through the sample gets its type from rows that have it, if any do."""
    blank = [column.name for column in rows if column.null_count() == len(column)]
    if not blank:
        return rows

    def filled(part: Part) -> list[pl.DataFrame]:
        with part.named_in_errors():
            frame = _aligned(part, part.cells([]), names)
        return [frame.filter(pl.col(name).is_not_null()).head(_CELLS_TO_TELL // len(parts) + 1) for name in blank]

    found = DiskBlocks(site, [partial(filled, part) for part in parts]).total("Reading the columns", list)
    return pl.concat([rows, *found], how="vertical_relaxed")


def _roles(sample: FileTable) -> list[Column]:
    table, roles = encode(sample.frame), []
    for role, values in zip(table.columns, table.values, strict=True):
        typical = typical_size(values) if role.kind == "number" else None
        roles.append(replace(role, typical=typical, **sample.notation.get(role.name, {})))
    return roles
