"""The work of `train`."""

import os
import time
from pathlib import Path
from typing import Any

import typer
from rich import filesize

from structlearn.cli.corpora import Corpus
from structlearn.cli.messages import counted, say
from structlearn.cli.progress import describe_validation, show_progress
from structlearn.cli.tasks import Task
from structlearn.errors import InputError
from structlearn.formats.atomic import check_writable
from structlearn.storage.checkpoint_file import check_checkpoint
from structlearn.storage.crfsuite_model import InexpressibleError

_INTERRUPTED = 130


def run_training(
    task: Task,
    estimator: Any,
    corpus: Corpus,
    dev: str | None,
    output: Path,
    saving: dict[str, Any],
    *,
    quiet: bool,
) -> None:
    iterative = hasattr(estimator, "solver")
    if dev is not None and not iterative:
        raise InputError("--dev stops training early, so it does not apply with --loss joint")
    tell = (lambda message: None) if quiet else say
    X, y, weights = corpus.read(task)
    held_out = {} if dev is None else dict(zip(("X_val", "y_val"), task.read(dev), strict=True))
    size = counted(len(corpus.files), "file")
    tell(f"Read {task.describe(y)}." if corpus.in_memory else f"Encoding {size} into shards.")
    if saving and Path(saving["checkpoint"]).exists():
        tell(f"Resuming from {saving['checkpoint']}.")
    started = time.perf_counter()
    try:
        with show_progress(quiet=quiet) as report:
            (estimator.set_params(verbose=report) if iterative else estimator).fit(
                X, y, sample_weight=weights, **held_out, **saving
            )
    except KeyboardInterrupt:
        _keep_unfinished(task, estimator, output)
        raise typer.Exit(_INTERRUPTED) from None
    seconds = time.perf_counter() - started
    save(task, estimator, output)
    # Spans of a single label still have boundaries to learn.
    if len(estimator.classes_) == 1 and getattr(estimator, "max_length_", 1) == 1:
        say(
            f"warning: every label is {estimator.classes_[0]!r}, so the model is constant. Is "
            "--label-column right?"
        )
    how = f"{counted(estimator.n_iter_, 'iteration')} of {estimator.solver_}, " if iterative else ""
    tell(f"Trained in {seconds:.1f} s: {how}objective {estimator.objective_:.7g}.")
    if dev is not None:
        tell(describe_validation(estimator, dev))
    tell(f"Saved {output} ({filesize.decimal(output.stat().st_size)}).")


def checkpoint_arguments(
    estimator: Any, checkpoint: str | None, resume: bool, output: str
) -> dict[str, Any]:
    """For `fit`, checked before the corpus is read."""
    if checkpoint is None:
        if resume:
            raise InputError("--resume needs --checkpoint FILE, the file to go on from")
        return {}
    if not hasattr(estimator, "solver"):
        raise InputError("--checkpoint does not apply with --loss joint, which only counts")
    if Path(checkpoint).resolve() == Path(output).resolve():
        raise InputError(f"--checkpoint and --output must be two files, but both are {output}")
    check_checkpoint(check_output(checkpoint, []), resume=resume)
    return {"checkpoint": checkpoint, "resume": resume}


def check_output(name: str | Path, sources: list[Any]) -> Path:
    output = Path(name)
    if str(name) == "-" or str(name).endswith(("/", os.sep)):
        raise InputError(f"cannot write {name}: give a file's name")
    check_writable(output)
    for source in filter(None, sources):
        if output.exists() and Path(source).exists() and output.samefile(source):
            raise InputError(f"writing {output} would destroy the input {source}")
    return output


def save(task: Task, estimator: Any, output: Path) -> None:
    estimator._model.notes.update(task.notes())
    if hasattr(estimator, "verbose"):
        estimator.verbose = False
    try:
        estimator.save(output)
    except InexpressibleError as error:
        kept = output.with_name(f"{output.name}.structlearn")
        estimator.save(kept)
        raise InputError(f"{error} The trained model is in {kept} instead.") from None


def _keep_unfinished(task: Task, estimator: Any, output: Path) -> None:
    if not estimator.__sklearn_is_fitted__():
        say("Interrupted before the first iteration ended; nothing was saved.")
        return
    if output.is_file():  # A finished model is worth more than this one.
        output = output.with_name(f"{output.name}.interrupted")
    save(task, estimator, output)
    say(
        f"Interrupted after {counted(estimator.n_iter_, 'iteration')}; the best weights so far are "
        f"in {output}."
    )
