"""Shows training as it goes: one live line on a terminal, and now and then a line in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from structlearn._progress import bars_within
from structlearn.cli.messages import say
from structlearn.solvers.driver import Entry

_SECONDS_BETWEEN_LINES = 5


@contextlib.contextmanager
def show_progress(*, quiet: bool = False) -> Iterator[Callable[[Entry], None]]:
    console = Console(stderr=True)
    if quiet:
        yield lambda entry: None
    elif console.is_terminal:
        columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
        with Progress(*columns, console=console, transient=True) as progress, bars_within(progress):
            line = progress.add_task("starting", total=None)
            yield lambda entry: progress.update(line, description=_describe(entry))
    else:
        yield _Log()


def describe_validation(estimator: Any, dev: str) -> str:
    from structlearn.selection.wording import Scale  # Only --dev needs all that this imports.

    scale = Scale(estimator.scoring_)
    score = scale.show(estimator.validation_score_) + "%" * scale.is_share
    return f"{scale.name[0].upper()}{scale.name[1:]} on {dev}: {score}."


class _Log:
    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self, entry: Entry) -> None:
        if time.monotonic() >= self._due:
            say(_describe(entry))
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES


def _describe(entry: Entry) -> str:
    if "stage" in entry:
        return f"training {entry['stage']}"
    text = f"iteration {entry['iteration']}, objective {entry['objective']:.7g}"
    if "validation" in entry:
        text += f", dev score {entry['validation']:.4f}"
    return text
