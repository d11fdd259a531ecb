"""More than the best output, such as confidences and n-best lists: a line of JSON a sentence."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from structlearn.errors import InputError
from structlearn.files.base import Stretch, TaskFiles, naming_lines
from structlearn.formats.json_lines import PREDICTED, write_json
from structlearn.formats.text import display_name
from structlearn.limits import MAX_ALTERNATIVES
from structlearn.losses import LOSSES
from structlearn.objective.dataset import Dataset

_OUTPUTS_AT_ONCE = 5000


class Wanted(NamedTuple):
    confidence: bool
    given: bool
    nbest: int
    sample: int


def json_lines(
    files: TaskFiles, path: str, wanted: Wanted, rng: np.random.Generator, n_jobs: int | None
) -> Iterator[str]:
    most = max(wanted.nbest, wanted.sample, 1)
    if most > MAX_ALTERNATIVES:
        raise InputError(f"`nbest=` and `sample=` take at most {MAX_ALTERNATIVES:,}, not {most:,}")
    if not files.task.gives_alternatives:
        raise InputError(
            "`confidence=`, `given=`, `nbest=` and `sample=` do not apply with "
            f"`task={files.name!r}`"
        )
    if (
        wanted.confidence or wanted.given or wanted.sample
    ) and not files.task.gives_probabilities():
        smooth = ", ".join(name for name, loss in LOSSES.items() if loss.smooth)
        raise InputError(
            "`confidence=`, `given=` and `sample=` need probabilities, which the model's loss, "
            f"{files.task.loss}, lacks. These have them: {smooth}, joint. `nbest=` takes any."
        )
    replaced: set[str] = set()
    size = max(_OUTPUTS_AT_ONCE // most, 1)
    for stretch in files.stretches(path, size, as_json=True, labelled=wanted.given):
        with naming_lines(path, stretch.lines):
            data = files.model.dataset(files.inputs(path, stretch.X), stretch.allowed)
        columns = _columns(files, stretch, data, wanted, rng, n_jobs)
        for record, *values in zip(stretch.records, *columns.values(), strict=True):
            replaced |= record.keys() & columns.keys()
            yield write_json(record | dict(zip(columns, values, strict=True)))
    if keys := sorted(replaced - {PREDICTED}):
        warnings.warn(
            f"{display_name(path)} has the keys {keys} too. The output has the model's values "
            "in their place; rename the file's keys to keep both.",
            stacklevel=2,
        )


def _columns(
    files: TaskFiles,
    stretch: Stretch,
    data: Dataset,
    wanted: Wanted,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> dict[str, list[Any]]:
    """For each key of the JSON, a value for each sentence."""
    task, model, lengths = files.task, files.model, data.n_sites.tolist()

    def listed(found: list[list[tuple[Any, float]]], key: str) -> list[Any]:
        return [
            [{PREDICTED: stretch.show(output, length), key: value} for output, value in pairs]
            for pairs, length in zip(found, lengths, strict=True)
        ]

    codes = model.decode(data, n_jobs)
    outputs = model.structure.to_outputs(codes, data.site_starts, model.labels)
    columns = {PREDICTED: list(map(stretch.show, outputs, lengths))}
    if wanted.confidence:
        columns["log_probability"] = model.log_probability(data, codes, n_jobs).tolist()
        if files.has_site_confidences:
            confidences = task.confidences(model, data, codes, n_jobs)
            columns["confidence"] = [values.tolist() for values in confidences]
        if task.gives_entities:
            entities = task.entities(model, data, codes, n_jobs)
            columns["entities"] = [list(map(_entity, found)) for found in entities]
    if wanted.given:
        given = task.log_probability(model, stretch.X, stretch.y, n_jobs).tolist()
        # JSON has no infinity, for an output that the model cannot give.
        columns["given_log_probability"] = [value if value > -np.inf else None for value in given]
    if wanted.nbest:
        columns["nbest"] = listed(model.nbest(data, wanted.nbest, n_jobs), "score")
    if wanted.sample:
        columns["samples"] = listed(model.sample(data, wanted.sample, rng), "log_probability")
    return columns


def _entity(entity: tuple[int, int, Any, float]) -> dict[str, Any]:
    return dict(zip(("start", "stop", "type", "probability"), entity, strict=True))
