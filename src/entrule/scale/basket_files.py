"""Reading baskets from files in parts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from entrule.data.baskets import Baskets
from entrule.data.baskets_files import Wishes, baskets_in, from_cells, from_lines, invoice_lines, line_separator
from entrule.data.files.options import ReadOptions
from entrule.data.files.sources import Content
from entrule.data.frames import as_frame
from entrule.errors import EntruleError
from entrule.scale.baskets import BlockBaskets, Lists, invoice_baskets, joined_baskets
from entrule.scale.budget import Memory, working_bytes
from entrule.scale.disk import DiskBlocks, Site
from entrule.scale.frames import file_frames
from entrule.scale.locating import bytes_to_hold, fit_in_memory, is_parquet
from entrule.scale.parts import Part, can_be_cut, piece_bytes, table_parts
from entrule.scale.pieces import TextFile


def read_basket_files(
    paths: list[Path], wishes: Wishes, options: ReadOptions, memory: Memory
) -> Baskets | BlockBaskets:
    """The start of the first file shows the layout. Baskets that fit in memory once coded come back as usual."""
    site, notes = Site(working_bytes(memory)), list[str]()
    try:
        if not is_parquet(paths[0]) and can_be_cut(paths[0], site):
            first = TextFile(paths[0], site, piece_bytes(site), 0)
            start = Content(first.name, first.head, first.path)
            head, layout = baskets_in(start, wishes, replace(options, encoding=first.encoding(options.encoding)), notes)
        else:
            head, layout = from_cells(table_parts(paths[:1], site, options)[0].cells(notes), wishes, options, notes)
        if layout == "table":
            return _table(paths, site, wishes, options, memory)
        if layout == "lines":
            loaders = [load for path in paths for load in _line_loaders(path, site, options)]
            found = BlockBaskets(DiskBlocks(site, loaders).stored("Reading the baskets"), may_be_numbers=True)
        else:
            found = _from_columns(paths, site, head if layout == "long" else None, wishes, options)
        if found.bytes_to_mine > working_bytes(memory):
            return replace(found, notes=tuple(notes))
        numbered = found.blocks.numbered().total("Reading the baskets", lambda pair: [pair])
        blocks = [block for _, block in sorted(numbered, key=lambda pair: pair[0])]
        return replace(joined_baskets(found.vocabulary, blocks), notes=tuple(notes))
    except BaseException:
        site.close()
        raise


def _table(paths: list[Path], site: Site, wishes: Wishes, options: ReadOptions, memory: Memory) -> Baskets:
    if not fit_in_memory(paths, memory):
        raise EntruleError(
            "A table of column=value items must fit in memory to be mined. Raise --memory, mine a sample of its rows, "
            "or use `entrule fit` for rules about one column. For invoice lines, set --basket and --item."
        )
    frames = file_frames(paths, site, options, [wishes.customer] if wishes.customer else [])
    baskets = Baskets.from_table(
        frames.whole(), wishes.target(frames.names), bins=wishes.bins, customer=wishes.customer
    )
    return replace(baskets, notes=(*frames.notes, *baskets.notes))


def _line_loaders(path: Path, site: Site, options: ReadOptions) -> list[Callable[[], Lists]]:
    file = TextFile(path, site, piece_bytes(site), 0)
    if not file.pieces:
        return []
    separator = options.separator or line_separator(file.head.decode("latin-1").replace("\r", "\n"))
    options = replace(options, encoding=file.encoding(options.encoding), separator=separator)

    def load(number: int) -> Lists:
        content = Content(file.name, file.pieces[number].data(), None)
        baskets = from_lines(content, replace(options, header_row=0) if number else options, True, [])
        assert baskets is not None
        return Lists.of(baskets)._replace(names=baskets.vocabulary.names.cast(pl.String))

    return [partial(load, number) for number in range(len(file.pieces))]


def _from_columns(
    paths: list[Path], site: Site, head: Baskets | None, wishes: Wishes, options: ReadOptions
) -> BlockBaskets:
    """Invoice lines, with the columns that `head` was read by, or else a 0/1 matrix."""
    keys, item = ([], "") if head is None else (list(head.vocabulary.basket_columns), head.vocabulary.item_column)
    wanted = [*keys, item, *([wishes.customer] if wishes.customer else [])] if head else []
    parts = table_parts(paths, site, options, wanted)

    def matrix(part: Part) -> Lists:
        with part.named_in_errors():
            return Lists.of(from_cells(part.cells([]), replace(wishes, layout="matrix"), options, [])[0])

    def lines(part: Part) -> pl.DataFrame:
        with part.named_in_errors():
            frame = as_frame(invoice_lines(part.cells([]), wanted, options).frame)
            return pl.DataFrame({name: frame.source_column(frame.index(name)) for name in wanted})

    if head is None:
        return BlockBaskets(DiskBlocks(site, [partial(matrix, part) for part in parts]).stored("Reading the baskets"))
    groups = sum(map(bytes_to_hold, paths)) // site.task_memory + 1
    return invoice_baskets(
        DiskBlocks(site, [partial(lines, part) for part in parts]), groups, keys, item, wishes.customer
    )
