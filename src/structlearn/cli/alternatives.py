"""What `predict` writes with --confidence, --nbest and the like: a line of JSON a sentence."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn.cli.tasks import Task
from structlearn.cli.tasks.batch import Batch
from structlearn.errors import InputError
from structlearn.formats.json_lines import PREDICTED, write_json
from structlearn.formats.text import display_name
from structlearn.limits import MAX_ALTERNATIVES
from structlearn.losses import LOSSES
from structlearn.model import Model

_OUTPUTS_AT_ONCE = 5000


@dataclass(frozen=True)
class Wanted:
    confidence: bool
    given: bool
    nbest: int
    sample: int
    seed: int


def json_lines(
    task: Task, model: Model, path: str, wanted: Wanted, n_jobs: int | None
) -> Iterator[str]:
    most = max(wanted.nbest, wanted.sample, 1)
    if most > MAX_ALTERNATIVES:
        raise InputError(f"--nbest and --sample take at most {MAX_ALTERNATIVES:,}, not {most:,}")
    if wanted.confidence or wanted.given or wanted.sample:
        _require_probabilities(model)
    rng = np.random.default_rng(wanted.seed)
    replaced: set[str] = set()
    for batch in task.batches(model, path, max(_OUTPUTS_AT_ONCE // most, 1), labelled=wanted.given):
        columns = _columns(task, batch, wanted, rng, n_jobs)
        for record, *values in zip(batch.records, *columns.values(), strict=True):
            replaced |= record.keys() & columns.keys()
            yield write_json(record | dict(zip(columns, values, strict=True)))
    if keys := sorted(replaced - {PREDICTED}):
        warnings.warn(
            f"{display_name(path)} has the keys {keys} too. The output has the model's values "
            "in their place; rename the file's keys to keep both.",
            stacklevel=2,
        )


def _columns(
    task: Task, batch: Batch, wanted: Wanted, rng: np.random.Generator, n_jobs: int | None
) -> dict[str, list[Any]]:
    """For each key of the JSON, a value for each sentence."""
    model, data, lengths = batch.model, batch.data, batch.data.n_sites.tolist()

    def listed(found: list[list[tuple[Any, float]]], key: str) -> list[Any]:
        return [
            [{PREDICTED: batch.written(output, length), key: value} for output, value in own]
            for own, length in zip(found, lengths, strict=True)
        ]

    codes = model.decode(data, n_jobs)
    outputs = model.structure.to_outputs(codes, data.site_starts, model.labels)
    columns = {PREDICTED: list(map(batch.written, outputs, lengths))}
    if wanted.confidence:
        columns["log_probability"] = model.log_probability(data, codes, n_jobs).tolist()
        columns |= task.confidences(batch, codes, n_jobs)
    if wanted.given:
        columns["given_log_probability"] = _of_given(task, batch, n_jobs)
    if wanted.nbest:
        columns["nbest"] = listed(model.nbest(data, wanted.nbest, n_jobs), "score")
    if wanted.sample:
        columns["samples"] = listed(model.sample(data, wanted.sample, rng), "log_probability")
    return columns


def _of_given(task: Task, batch: Batch, n_jobs: int | None) -> list[float | None]:
    """None for an output that the model cannot give, as JSON has no infinity."""
    if not batch.data.n_sites.any():
        return [0.0] * len(batch.records)
    estimator = task.estimator()
    outputs = estimator.__structlearn_task__().read(*batch.given or ()).outputs
    codes = estimator.__structlearn_task__().gold(outputs, batch.model.labels, np.ones(0)).codes
    values = batch.model.log_probability(batch.data, codes, n_jobs).tolist()
    return [value if value > -np.inf else None for value in values]


def _require_probabilities(model: Model) -> None:
    match model.notes:
        case {"estimator": {"arguments": {"loss": str(loss)}}} if loss in LOSSES:
            if not LOSSES[loss].smooth:
                smooth = ", ".join(name for name, own in LOSSES.items() if own.smooth)
                raise InputError(
                    f"--confidence, --given and --sample need probabilities, which the model's "
                    f"loss, {loss}, lacks. These have them: {smooth}, joint. --nbest takes any."
                )
