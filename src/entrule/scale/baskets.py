"""Baskets that lie in blocks: from Spark, or from files in parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from entrule.data.baskets import Baskets
from entrule.data.baskets_frames import column_codes
from entrule.data.baskets_items import Vocabulary, numbers_if_all
from entrule.data.baskets_rows import Integers, Rows, starts_of
from entrule.data.frames import as_frame
from entrule.data.text import plural
from entrule.errors import EntruleError
from entrule.scale.blocks import Blocks
from entrule.scale.spark import empty_frame, spark_frames

BYTES_PER_LINE = 48
"""What mining takes at its peak, for each item of each basket and for each basket."""


class Lists(NamedTuple):
    """One block of baskets. Each has `sizes` of the `codes`, which stand for `names`."""

    sizes: Integers
    codes: np.ndarray
    names: pl.Series
    customers: pl.Series | None = None

    @classmethod
    def of(cls, baskets: Baskets, customers: pl.Series | None = None) -> "Lists":
        return cls(baskets.rows.sizes, baskets.rows.items, baskets.vocabulary.names, customers)

    def rows(self, names: pl.Series) -> Rows:
        """With items numbered as in `names`, and the others left out."""
        ids = self.names.cast(names.dtype).replace_strict(names, pl.int_range(len(names), eager=True), default=-1)
        own = Rows(starts_of(self.sizes), np.array(self.codes, np.uint32), len(self.names))
        return replace(own.renumbered(np.array(ids, np.int64)), n_items=len(names))

    def take(self, kept: Integers) -> "Lists":
        rows = Rows(starts_of(self.sizes), self.codes, len(self.names)).take(kept)
        return Lists(rows.sizes, rows.items, self.names, None if self.customers is None else self.customers[kept])


@dataclass(frozen=True, repr=False, eq=False)
class BlockBaskets:
    """`frequent_itemsets`, `association_rules` and `top_rules` take these in place of `Baskets`."""

    blocks: Blocks[Lists]
    columns: tuple[tuple[str, ...], str] = (("basket",), "item")
    """Those that name the basket and the item, for SQL."""
    notes: tuple[str, ...] = ()
    may_be_numbers: bool = False
    """Whether names that are all written as whole numbers are to become such."""

    def __len__(self) -> int:
        return self._census[0]

    def __repr__(self) -> str:
        return f"<Baskets in blocks: {plural(len(self), 'basket')} of {plural(len(self.counts), 'item')}>"

    @property
    def counts(self) -> Integers:
        return np.array(self._census[1]["count"], np.int64)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._census[1]["item"], {}, *self.columns)

    @property
    def bytes_to_mine(self) -> int:
        return BYTES_PER_LINE * (int(self.counts.sum()) + len(self))

    def with_negations(self, items: object = None) -> "BlockBaskets":
        raise EntruleError("Negated items need baskets that are in memory.")

    @cached_property
    def _census(self) -> tuple[int, pl.DataFrame]:
        """The number of baskets, and the items in the order that `Baskets` has them."""
        baskets, items = self.blocks.total("Counting the items", _census, _joined)
        if not baskets:
            raise EntruleError("There are no baskets.")
        if baskets >= 2**31:
            raise EntruleError(f"There are {baskets:,} baskets; the limit is {2**31 - 1:,}.")
        if self.may_be_numbers:
            items = items.with_columns(numbers_if_all(items["item"]))
        return baskets, items.sort("count", "item", descending=[True, False])


def joined_baskets(vocabulary: Vocabulary, blocks: Sequence[Lists]) -> Baskets:
    parts = [block.rows(vocabulary.names) for block in blocks]
    sizes, items = np.concatenate([part.sizes for part in parts]), np.concatenate([part.items for part in parts])
    owners = [block.customers for block in blocks if block.customers is not None]
    customers = column_codes(as_frame(pl.concat(owners).to_frame()), 0)[0] if owners else None
    del parts
    return Baskets.from_rows(Rows(starts_of(sizes), items, len(vocabulary)), vocabulary, customers)


def spark_baskets(frame: Any, items: str | None = None, customer: str | None = None) -> BlockBaskets:
    """From a column of arrays: the one named, or the only one."""
    header = empty_frame(frame)
    arrays = [name for name, dtype in header.schema.items() if dtype == pl.List]
    if items is None and len(arrays) != 1:
        raise EntruleError(
            f"The Spark frame has {plural(len(arrays), 'array column')}. Select the one that holds the items, or "
            "give invoice lines to Baskets.from_long."
        )
    columns = _spark_columns(frame, [items or arrays[0], *([] if customer is None else [customer])])
    return BlockBaskets(spark_frames(frame.select(*columns)).map(_from_arrays).stored("Reading the baskets"))


def spark_invoices(frame: Any, basket: str | Sequence[str], item: str, customer: str | None) -> BlockBaskets:
    keys = [basket] if isinstance(basket, str) else list(basket)
    header = as_frame(empty_frame(frame))
    names = [header.names[header.index(name)] for name in (*keys, item, *([] if customer is None else [customer]))]
    lines = spark_frames(frame.select(*_spark_columns(frame, list(dict.fromkeys(names)))))
    groups = max(frame.rdd.getNumPartitions(), lines.parallel)
    return invoice_baskets(lines, groups, names[: len(keys)], names[len(keys)], None if customer is None else names[-1])


def invoice_baskets(
    lines: Blocks[pl.DataFrame], groups: int, keys: list[str], item: str, customer: str | None
) -> BlockBaskets:
    """Each basket's lines are first brought together, wherever they lie."""
    dealt = lines.regrouped("Sorting the lines", partial(_by_basket, keys, groups), groups)
    blocks = dealt.map(partial(_from_lines, keys, item, customer)).stored("Reading the baskets")
    return BlockBaskets(blocks, (tuple(keys), item))


def _spark_columns(frame: Any, names: list[str]) -> list[Any]:
    return [frame["`" + name.replace("`", "``") + "`"] for name in names]


def _from_arrays(frame: pl.DataFrame) -> Lists:
    lists = frame.to_series(0)
    sizes = np.array(lists.list.len().fill_null(0), np.int64)
    codes, names = column_codes(as_frame(lists.filter(sizes > 0).explode().head(int(sizes.sum())).to_frame()), 0)
    labels = Vocabulary(names.extend_constant(None, 1))
    rows = Rows(starts_of(sizes), np.where(codes < 0, len(names), codes).astype(np.uint32), len(labels))
    return Lists.of(Baskets.from_rows(rows, labels), frame.to_series(1) if frame.width > 1 else None)


def _by_basket(keys: list[str], groups: int, frame: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
    frame = frame.drop_nulls(keys)
    marker = "group" + "_" * max(map(len, frame.columns))
    marked = frame.with_columns((frame.select(keys).hash_rows() % groups).alias(marker))
    for (group,), piece in marked.partition_by(marker, as_dict=True, include_key=False).items():
        yield int(group), piece


def _from_lines(keys: list[str], item: str, customer: str | None, group: tuple[int, list[pl.DataFrame]]) -> Lists:
    lines = pl.concat(group[1], how="vertical_relaxed")
    baskets = Baskets.from_long(lines, keys, item, customer)
    if customer is None or baskets.customers is None:
        return Lists.of(baskets)
    names = column_codes(as_frame(lines), lines.columns.index(customer))[1].extend_constant(None, 1)
    return Lists.of(baskets, names.gather(baskets.customers.clip(max=len(names) - 1)))


def _census(block: Lists) -> tuple[int, pl.DataFrame]:
    counts = np.bincount(block.codes, minlength=len(block.names))
    return len(block.sizes), pl.DataFrame({"item": block.names, "count": counts})


def _joined(first: tuple[int, pl.DataFrame], second: tuple[int, pl.DataFrame]) -> tuple[int, pl.DataFrame]:
    items = [frame for frame in (first[1], second[1]) if frame.height] or [first[1]]
    return first[0] + second[0], pl.concat(items, how="vertical_relaxed").group_by("item").agg(pl.sum("count"))
