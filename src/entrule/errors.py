"""The error that bad input raises, and the warning for input that is only suspect."""

import os
import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class EntruleError(ValueError):
    """Input that entrule cannot use. The message is one line that names the cause."""


class EntruleWarning(UserWarning):
    """Input that entrule can use, but that is probably not what was meant."""


def warn(message: str) -> None:
    warnings.warn(message, EntruleWarning, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))


def unknown_name(what: str, name: object, choices: Iterable[object]) -> EntruleError:
    """The error for a name that is not among the choices, with the nearest one if it looks like a slip."""
    names = [str(choice) for choice in choices]
    folded = {choice.casefold(): choice for choice in names}
    if close := get_close_matches(str(name).casefold(), folded, n=1):
        return EntruleError(f"There is no {what} {name!r}. Did you mean {folded[close[0]]!r}?")
    return EntruleError(f"There is no {what} {name!r}. Choose from {listed(names, most=20)}.")


def listed(names: Iterable[object], most: int = 5) -> str:
    """Quote a few names for a message."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")
