"""The `entrule` command. Commands import what they need when they run, so that help appears at once."""

import io
import os
import sys
import warnings
from typing import Annotated

import typer

from entrule.cli.compare import compare
from entrule.cli.evaluate import evaluate
from entrule.cli.explore import explore
from entrule.cli.export import export
from entrule.cli.fit import fit
from entrule.cli.measures import measures
from entrule.cli.mine import mine
from entrule.cli.predict import predict
from entrule.cli.printing import notice
from entrule.cli.startup import collect_garbage_seldom, end_soon_after_ctrl_c
from entrule.cli.update import update
from entrule.errors import EntruleError, EntruleWarning

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(fit)
app.command()(predict)
app.command()(evaluate)
app.command()(update)
app.command()(compare)
app.command()(export)
app.command()(mine)
app.command()(explore)
app.command()(measures)


def _print_version(asked: bool) -> None:
    if asked:
        import entrule

        print(f"entrule {entrule.__version__}")
        raise typer.Exit


@app.callback()
def _entrule(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn a messy table, or a pile of baskets, into a few rules that you can read, trust and run in SQL."""


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # the process is ours
        collect_garbage_seldom()
        end_soon_after_ctrl_c()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a redirected stream on Windows cannot hold every category
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            with warnings.catch_warnings(action="default", category=EntruleWarning):
                warnings.showwarning = lambda message, *_: notice(f"Warning: {message}")
                app(arguments, prog_name="entrule")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except EntruleError as error:
        notice(f"Error: {error}")
    except MemoryError:
        notice("Error: There is not enough memory for this job.")
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            notice(f"Error: {error.strerror or error}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again on its way out
    return 1
