"""Joins a fit to its checkpoint file, and describes the problem that the file belongs to."""

import dataclasses
import hashlib
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import structlearn
from structlearn import arguments
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.model import Model
from structlearn.objective.objective import Objective
from structlearn.solvers.base import Solution
from structlearn.solvers.checkpoint import Checkpoint
from structlearn.storage.checkpoint_file import check_checkpoint, load_checkpoint, save_checkpoint


def open_checkpoint(name: Any, resume: Any) -> Checkpoint | None:
    resume = arguments.flag("resume", resume)
    if name is None:
        if resume:
            raise InputError("resume needs checkpoint, the file to go on from")
        return None
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"checkpoint must be a file's name, not {name!r}")
    path = Path(name)
    check_checkpoint(path, resume=resume)
    saved = load_checkpoint(path) if path.exists() else None
    if resume and saved is None:
        warnings.warn(f"There is no checkpoint {path} yet: training starts afresh.", stacklevel=3)

    def write(content: dict[str, Any]) -> None:
        try:
            save_checkpoint(content, path)
        except (OSError, InputError) as error:  # A full disk must not cost the run itself.
            warnings.warn(
                f"Training goes on, but its checkpoint was not written: {error}", stacklevel=2
            )

    return Checkpoint(str(path), write, saved)


def identify(
    checkpoint: Checkpoint,
    model: Model,
    objective: Objective,
    validate: Callable[[Solution], float] | None,
) -> None:
    """The objective at fixed random weights stands for all that it sums, wherever that is kept.

    A sum hides the order of examples, on which the dual solvers' state depends. Those solvers
    have them in memory, and there they are digested too.
    """
    examples = [vars(objective).get(name) for name in ("rows", "gold", "sample_weight")]
    layout = model.layout
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, layout.size)
    probe = objective.project(layout.from_matrices(layout.to_matrices(noise)))
    settings = {
        "structlearn": structlearn.__version__,
        "loss": objective.loss.name,
        "l1": objective.l1,
        "l2": objective.l2,
    }
    marks = {
        "labels": _digest(model.labels),
        "features or training data": _digest([model.encoder, layout.size]),
        "training data or sample weights": _digest(examples),
        "costs, constraints or training data": float(objective.value(probe)),
        "held-out data": validate and validate(Solution(probe)),
    }
    checkpoint.belongs_to(settings, marks)


def _digest(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.ravel().data).hexdigest()
    if isinstance(value, Encoder):
        value = value.state()
    elif dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        value = list(map(_digest, value))
    return hashlib.sha256(b"" if callable(value) else ascii(value).encode()).hexdigest()
