"""`entrule predict`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from entrule.cli.arguments import DataPath, MemoryFlag, ModelPath, check_output
from entrule.cli.printing import notice, showing_progress
from entrule.cli.read_flags import with_read_flags
from entrule.data.files.options import ReadOptions
from entrule.errors import EntruleError, listed

if TYPE_CHECKING:
    import polars as pl

    from entrule.data.files.values import FileTable
    from entrule.data.table import Table
    from entrule.model import Model

_MOST_NOTES = 100


@with_read_flags
def predict(
    model_path: ModelPath,
    data: DataPath,
    read: ReadOptions,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write; by default, standard output.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add a column with the reasons.")] = False,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add a column for each class.")] = False,
    column: Annotated[str, typer.Option(metavar="NAME", help="What to call the new column.")] = "prediction",
    memory: MemoryFlag = None,
) -> None:
    """Add a model's prediction to each row of a table."""
    from entrule.data.drift import unfamiliar_counts, unfamiliar_notes
    from entrule.data.files.reading import read_table
    from entrule.data.files.sources import format_suffix
    from entrule.data.files.writing import check_writable, write_parts
    from entrule.model import load
    from entrule.scale.locating import files_in_parts

    paths = files_in_parts(data, memory)
    check_output(output, model_path, data)
    check_writable(output)
    model, notes, unfamiliar = load(model_path), list[str](), Counter[tuple[str, str]]()

    def scored(parts: "Iterable[FileTable]") -> "Iterator[pl.DataFrame]":
        names: list[str] = []
        for found in parts:
            table = model.encode(found.frame if found.frame.width else found.cells)
            notes.extend(found.notes)
            unfamiliar.update(unfamiliar_counts(table, model.predictor.used_columns()))
            names = names or found.cells.columns
            if odd := set(names).symmetric_difference(found.cells.columns):
                raise EntruleError(f"The files do not have the same columns: they differ in {listed(sorted(odd))}.")
            cells = found.for_a_workbook() if output and format_suffix(Path(output)) == ".xlsx" else found.cells
            yield cells[names].with_columns(_answers(model, table, names, column, probabilities, explain))

    def write(parts: "Iterator[FileTable]") -> None:
        first = next(parts)
        style, parts = first.style, chain(iter([first]), parts)
        del first  # or it would stay in memory beside every later part
        write_parts(scored(parts), output, style)

    if paths is None:
        write(iter([read_table(data, read, roles=model.roles)]))
    else:
        from entrule.scale.scoring import file_tables

        watching = nullcontext() if output in (None, "-") else showing_progress()
        with watching, closing(file_tables(paths, read, model.roles, memory)) as parts:
            write(parts)
    for note in (*list(dict.fromkeys(notes))[:_MOST_NOTES], *unfamiliar_notes(unfamiliar)):
        notice(note)


def _answers(
    model: "Model", table: "Table", taken: list[str], column: str, probabilities: bool, explain: bool
) -> "list[pl.Series]":
    import polars as pl

    predicted = model.predict(table)
    added = [
        pl.Series(column, predicted.tolist(), pl.String) if predicted.dtype == object else pl.Series(column, predicted)
    ]
    if probabilities:
        added += map(pl.Series, model.schema.probability_names, model.predict_proba(table).T, strict=True)
    if explain:
        added.append(pl.Series("explanation", model.explain(table), pl.String))
    names = [*taken]
    for series in added:
        if series.name in names:
            remedy = "Name the new one with --column." if series.name == column else "Rename or drop it first."
            raise EntruleError(f"The table already has a column called {series.name!r}. {remedy}")
        names.append(series.name)
    return added
