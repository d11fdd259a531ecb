"""A bar for long work that a user did not ask to watch. Only terminals and notebooks show it."""

import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

SHOWS_BARS = ContextVar("shows_bars", default=True)
_DISPLAY: ContextVar[Any] = ContextVar("display", default=None)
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
            display = _DISPLAY.get()
            bar = _line(display, description, total) if display else _bar(description, total)
            shows.append(stack.enter_context(bar))
        for show in shows:
            show(done)

    with contextlib.ExitStack() as stack:
        yield advance


@contextlib.contextmanager
def bars_within(display: Any) -> Iterator[None]:
    """Bars become lines of this live display of Rich's, since two would draw over each other."""
    token = _DISPLAY.set(display)
    try:
        yield
    finally:
        _DISPLAY.reset(token)


@contextlib.contextmanager
def _line(display: Any, description: str, total: int) -> Iterator[Callable[[int], None]]:
    line = display.add_task(description, total=None)
    try:
        yield lambda done: display.update(line, description=f"{description}, {done / total:.0%}")
    finally:
        display.remove_task(line)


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
