"""How long work tells a listener, such as the command line, how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part(stage: str, index: int, parts: int) -> Iterator[None]:
    """One of several equal parts of a stage. What is reported inside it counts toward that part."""
    outer = _listener.get() or (lambda *_: None)
    furthest = 0.0

    def forward(_: str, share_done: float) -> None:
        nonlocal furthest
        furthest = max(furthest, share_done)  # the part may have several stages of its own
        outer(stage, (index + furthest) / parts)

    forward(stage, 0.0)
    with listening(forward):
        yield


def report(stage: str, share_done: float) -> None:
    if listener := _listener.get():
        listener(stage, share_done)
