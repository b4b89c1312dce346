"""`entrule.fit` for files in parts and for Spark: the model learns from every row, and a sample judges it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from entrule.arrays import Array, Mask
from entrule.data.files.options import ReadOptions
from entrule.data.frames import as_frame
from entrule.data.sample import Sample
from entrule.data.text import plural
from entrule.errors import EntruleError, listed
from entrule.evaluation.cases import read_amounts
from entrule.model import Model
from entrule.scale import pilot
from entrule.scale.budget import Memory, working_bytes
from entrule.scale.coding import Coded
from entrule.scale.disk import Site
from entrule.scale.frames import Frames, file_frames
from entrule.scale.learning import StoredSample, learn, obstacle
from entrule.scale.locating import fit_in_memory
from entrule.scale.spark import empty_frame, spark_frames
from entrule.scale.stored import Stored
from entrule.workflow.large_columns import AMOUNT, GROUP, NO_GROUP, TIME, stored_rows
from entrule.workflow.problem import Problem, Roles, arranged, frame_problem
from entrule.workflow.splitting import Plan, are_too_alike

if TYPE_CHECKING:
    from entrule.learners.base import Learner

SAMPLE_ROWS = 200_000
_SAMPLE_CELLS = 4_000_000
_RARE_ROWS = 2000
"""The sample grows until it has this many of the rarest class, as far as memory allows."""
_BYTES_PER_SAMPLED_CELL = 80


@dataclass(frozen=True, eq=False, kw_only=True)
class LargeProblem(Problem):
    """Its cases are a sample of the stored rows."""

    stored: Stored
    extras: dict[str, Array]

    @property
    def everything(self) -> Sample:
        return StoredSample.of(self.stored)

    def learnt(self, learner: "Learner", plan: Plan) -> Model:
        """From all but the held-out rows, and those that would give them away."""
        stored, extras, held_out = self.stored, self.extras, plan.held_out
        if len(held_out):
            barred = {pilot.PLACE: extras[pilot.PLACE][held_out]}
            if GROUP in extras:
                barred[GROUP] = np.setdiff1d(extras[GROUP][held_out], np.array([NO_GROUP], np.uint64))
            elif pilot.COPIES in extras and self.times is None:
                repeated = held_out[extras[pilot.COPIES][held_out] > 1]
                barred[pilot.HASH] = extras[pilot.HASH][
                    repeated[are_too_alike(self.cases.sample, repeated, stored.rows)]
                ]
            last = None if self.times is None else float(self.times[plan.train].max())
            lists = {name: np.sort(values) for name, values in barred.items() if len(values)}
            stored = replace(
                stored, blocks=stored.blocks.numbered().map(partial(_without, lists, last)).stored("Holding out")
            )
        return learn(learner, stored)


@contextmanager
def large_problem(
    data: Any, paths: list[Path] | None, roles: Roles, learner: "Learner", read: ReadOptions, seed: int, memory: Memory
) -> Iterator[Problem]:
    """Of these files or, without any, of a Spark frame."""
    is_small = paths is not None and fit_in_memory(paths, memory)
    if not is_small and (needy := obstacle(learner, paths is None)):
        remedy = "or give it a sample of the rows" if paths is None else "or raise --memory"
        raise EntruleError(f"{needy} needs all of the rows in memory. Use rules, tree, c45 or cart, {remedy}.")
    if not is_small and not isinstance(roles.weights, str | None):
        raise EntruleError("For a table that is not in memory, the weights must be one of its columns.")
    if paths is None:
        yield _sampled(Frames(spark_frames(data, memory), empty_frame(data).columns), roles, seed)
        return
    with Site(working_bytes(memory), learner.n_jobs) as site:
        frames = file_frames(paths, site, read, [roles.group_by] if roles.group_by else [])
        if is_small:
            yield frame_problem(frames.whole(), roles, learner.regression, seed, frames.notes, frames.notation)
        else:
            yield _sampled(frames, roles, seed)


def _sampled(frames: Frames, roles: Roles, seed: int) -> LargeProblem:
    stored, decisions, notes = stored_rows(frames, roles)
    rows = pilot.draw(stored, _sample_size(stored), seed)
    extras, amounts, groups = rows.extras, None, None
    if rounded := [column.name for column in stored.coding.columns if column.rounded]:
        notes.append(
            f"Cut at up to 254 quantiles, since they have too many values to count: {listed(rounded, most=20)}."
        )
    if rows.rows < stored.rows:
        notes.append(
            f"The held-out rows, the cross-validation and the threshold come from a random {rows.rows:,} of the "
            f"{plural(stored.rows, 'row')}."
        )
    if roles.amount is not None:
        amounts = read_amounts(
            as_frame(pl.DataFrame({roles.amount: extras[AMOUNT]})), roles.amount, np.arange(rows.rows), notes
        )
    if roles.group_by is not None:
        groups = np.unique(
            np.where(extras[GROUP] == NO_GROUP, extras[pilot.PLACE], extras[GROUP]), return_inverse=True
        )[1]
    found = arranged(stored.coding.sample(rows), amounts, groups, extras.get(TIME), decisions, notes, roles, seed)
    return LargeProblem(**vars(found), stored=stored, extras=extras)


def _sample_size(stored: Stored) -> int:
    width, counts = len(stored.coding.columns) + 2, StoredSample.of(stored).class_counts
    enough = _RARE_ROWS * stored.rows // int(counts[counts > 0].min())
    usual = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(stored.coding.columns)), min(SAMPLE_ROWS, 2000))
    return max(usual, min(enough, stored.blocks.memory // (_BYTES_PER_SAMPLED_CELL * width) * 2))


def _without(barred: dict[str, Array], last: float | None, pair: tuple[int, Coded]) -> Coded:
    number, block = pair
    kept: Mask = np.ones(block.rows, bool) if last is None else block.extras[TIME] <= last
    for name, values in barred.items():
        own = pilot.places(number, np.arange(block.rows)) if name == pilot.PLACE else block.extras.get(name)
        kept[pilot.among(block.hashes() if own is None else own, values)] = False
    return replace(block, extras={}).take(np.flatnonzero(kept))
