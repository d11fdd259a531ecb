"""The work of `train`."""

import dataclasses
import time
from pathlib import Path
from typing import Any

import typer
from rich import filesize

from structlearn._kernels.interrupts import deferred_interrupt
from structlearn._text import counted
from structlearn.cli.arguments import Options, configure, input_files, match_labels
from structlearn.cli.corpora import connected, source_of
from structlearn.cli.messages import say
from structlearn.cli.progress import describe_validation, show_progress
from structlearn.errors import InputError
from structlearn.files.base import TaskFiles
from structlearn.files.outputs import check_output, write_model
from structlearn.storage.checkpoint_file import check_checkpoint
from structlearn.storage.crfsuite_model import InexpressibleError
from structlearn.training.preparing import plan_in_parts, plan_of

INTERRUPTED = 130


def run_training(options: Options) -> None:
    if options["scoring"] is not None and options["dev"] is None:
        raise InputError("--scoring needs --dev FILE, the data to score")
    files, estimator = configure(options)
    if not hasattr(estimator, "solver"):
        needing = [name for name in ("dev", "checkpoint", "on_disk", "scheduler") if options[name]]
        if needing:
            cause = "--loss joint, which only counts" if options["loss"] else f"--task {files.name}"
            raise InputError(f"`{needing[0]}=` does not apply with {cause}")
        estimator.__structlearn_task__().check()
    else:
        plan_of(estimator)  # Which checks the arguments before any file is read.
    if options["on_disk"] or options["scheduler"] is not None:
        _check_shards(estimator, options)
    output = check_output(options["output"], input_files(options))
    saving = _checkpoint_arguments(options["checkpoint"], options["resume"], output)
    with connected(options["scheduler"]):
        _train(files, estimator, options, output, saving)


def _train(
    files: TaskFiles, estimator: Any, options: Options, output: Path, saving: dict[str, Any]
) -> None:
    paths, dev, on_cluster = options["files"], options["dev"], options["scheduler"] is not None
    is_in_parts = options["on_disk"] or on_cluster
    tell = (lambda message: None) if options["quiet"] else say
    X: Any
    if is_in_parts:
        X, y, weights = source_of(files, paths, on_cluster=on_cluster), None, None
    else:
        X, y, weights = files.read(*paths)
    match_labels(estimator, files)
    held_out = {} if dev is None else dict(zip(("X_val", "y_val"), files.read(dev), strict=False))
    size = counted(len(paths), "file")
    tell(f"Encoding {size} into shards." if is_in_parts else f"Read {files.describe(y or X)}.")
    if saving and Path(saving["checkpoint"]).exists():
        tell(f"Resuming from {saving['checkpoint']}.")
    started = time.perf_counter()
    try:
        with show_progress(quiet=options["quiet"]) as report:
            if hasattr(estimator, "verbose"):
                estimator.set_params(verbose=report)
            estimator.fit(
                X, y, **{"sample_weight": weights} if weights else {}, **held_out, **saving
            )
    except KeyboardInterrupt:
        _keep_unfinished(files, estimator, output)
        raise typer.Exit(INTERRUPTED) from None
    seconds = time.perf_counter() - started
    save(files, estimator, output)
    # Spans of a single label still have boundaries to learn.
    has_spans = files.name == "extract" or getattr(estimator, "max_length_", 1) > 1
    if len(getattr(estimator, "classes_", ())) == 1 and not has_spans:
        say(
            f"warning: every label is {estimator.classes_.tolist()[0]!r}, so the model is "
            "constant. Is --label-column right?"
        )
    tell(f"Trained in {seconds:.1f} s: {_outcome(estimator)}.")
    if dev is not None:
        tell(describe_validation(estimator, dev))
    tell(describe_saved(output))


def _outcome(estimator: Any) -> str:
    if hasattr(estimator, "columns_"):
        return ", ".join(["tokens", "sentences", *estimator.columns_])
    objective = f"objective {estimator.objective_:.7g}"
    if not hasattr(estimator, "solver"):
        return objective
    return f"{counted(estimator.n_iter_, 'iteration')} of {estimator.solver_}, {objective}"


def _check_shards(estimator: Any, options: Options) -> None:
    """Before any file is read, or any connection made."""
    if options["on_disk"] and options["scheduler"] is not None:
        raise InputError("--on-disk and --scheduler are two places for the corpus; give one")
    option = "--on-disk" if options["on_disk"] else "--scheduler"
    task = estimator.__structlearn_task__()
    plan_in_parts(task, plan_of(estimator), on_cluster=not options["on_disk"])
    for name in options["files"]:
        if name == "-" or Path(name).is_fifo():
            raise InputError(f"{option} reads the corpus twice, so {name} must be a file")
        Path(name).open("rb").close()


def _checkpoint_arguments(checkpoint: str | None, resume: bool, output: Path) -> dict[str, Any]:
    """For `fit`, checked before the corpus is read."""
    if checkpoint is None:
        if resume:
            raise InputError("--resume needs --checkpoint FILE, the file to go on from")
        return {}
    if Path(checkpoint).resolve() == output.resolve():
        raise InputError(f"--checkpoint and --output must be two files, but both are {output}")
    check_checkpoint(check_output(checkpoint, [], None), resume=resume)
    return {"checkpoint": checkpoint, "resume": resume}


@deferred_interrupt()
def save(files: TaskFiles, estimator: Any, output: Path) -> None:
    if hasattr(estimator, "verbose"):
        estimator.verbose = False
    model = estimator.__structlearn_model__()
    model = dataclasses.replace(model, notes=model.notes | files.notes())
    try:
        write_model(model, output)
    except InexpressibleError as error:
        kept = output.with_name(f"{output.name}.structlearn")
        write_model(model, kept)
        raise InputError(f"{error} The trained model is in {kept} instead.") from None


def save_unfinished(files: TaskFiles, estimator: Any, output: Path) -> Path:
    if output.is_file():  # A finished model is worth more than this one.
        output = output.with_name(f"{output.name}.interrupted")
    save(files, estimator, output)
    return output


def describe_saved(output: Path) -> str:
    return f"Saved {output} ({filesize.decimal(output.stat().st_size)})."


def _keep_unfinished(files: TaskFiles, estimator: Any, output: Path) -> None:
    if not estimator.__sklearn_is_fitted__():
        say("Interrupted before the first iteration ended; nothing was saved.")
        return
    output = save_unfinished(files, estimator, output)
    say(
        f"Interrupted after {counted(estimator.n_iter_, 'iteration')}; the best weights so far are "
        f"in {output}."
    )
