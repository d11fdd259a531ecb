"""The work of `train`."""

import time
from pathlib import Path
from typing import Any

import typer

from structlearn.cli.messages import say
from structlearn.cli.progress import show_progress
from structlearn.cli.tasks import Task
from structlearn.errors import InputError
from structlearn.formats.atomic import check_writable

_INTERRUPTED = 130


def run_training(
    task: Task,
    estimator: Any,
    file: str,
    dev: str | None,
    output: Path,
    *,
    quiet: bool,
    sources: list[Any],
) -> None:
    estimator._check_arguments()
    check_output(output, sources)
    tell = (lambda message: None) if quiet else say
    X, y = task.read(file)
    X_val, y_val = (None, None) if dev is None else task.read(dev)
    tell(f"Read {task.describe(y)}.")
    started = time.perf_counter()
    try:
        with show_progress(quiet=quiet) as report:
            estimator.set_params(verbose=report).fit(X, y, X_val=X_val, y_val=y_val)
    except KeyboardInterrupt:
        _keep_unfinished(task, estimator, output)
        raise typer.Exit(_INTERRUPTED) from None
    seconds = time.perf_counter() - started
    save(task, estimator, output)
    tell(
        f"Trained in {seconds:.1f} s: {estimator.n_iter_} iterations of {estimator.solver_}, "
        f"objective {estimator.objective_:.7g}."
    )
    if dev is not None:
        tell(
            f"Accuracy on {dev}: "
            f"{100 * max(entry['validation'] for entry in estimator.history_):.2f}%."
        )
    tell(f"Saved {output} ({output.stat().st_size / 1e6:.2f} MB).")


def check_output(output: Path, sources: list[Any]) -> None:
    check_writable(output)
    for source in filter(None, sources):
        if output.exists() and Path(source).exists() and output.samefile(source):
            raise InputError(f"writing {output} would destroy the input {source}")


def save(task: Task, estimator: Any, output: Path) -> None:
    estimator._model.notes.update(task.notes())
    estimator.set_params(verbose=False).save(output)


def _keep_unfinished(task: Task, estimator: Any, output: Path) -> None:
    if not estimator.__sklearn_is_fitted__():
        say("Interrupted before the first iteration ended; nothing was saved.")
        return
    if output.is_file():  # A finished model is worth more than this one.
        output = output.with_name(f"{output.name}.interrupted")
    save(task, estimator, output)
    say(
        f"Interrupted after {estimator.n_iter_} iterations; the best weights so far are "
        f"in {output}."
    )
