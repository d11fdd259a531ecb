"""A bar for long work that a user did not ask to watch. Only terminals and notebooks show it."""

import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar

SHOWS_BARS = ContextVar("shows_bars", default=True)
_PATIENCE = 2.0
"""In seconds. Work that is done sooner, such as a service's, shows nothing."""


@contextlib.contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes each further amount of work done."""
    due, done = time.monotonic() + _PATIENCE, 0
    shows: list[Callable[[int], None]] = []

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        if not shows and time.monotonic() > due and SHOWS_BARS.get():
            shows.append(stack.enter_context(_bar(description, total)))
        for show in shows:
            show(done)

    with contextlib.ExitStack() as stack:
        yield advance


@contextlib.contextmanager
def _bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    is_watched = console.is_terminal or console.is_jupyter
    with Progress(
        console=console, transient=True, disable=not is_watched, redirect_stdout=False
    ) as progress:
        line = progress.add_task(description, total=total)
        yield lambda done: progress.update(line, completed=done)
