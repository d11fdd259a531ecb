"""From a file to explanations."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from structlearn.cli.messages import counted
from structlearn.cli.tasks import Task
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.explaining.results import Explanation
from structlearn.explaining.shares import Explainer
from structlearn.explaining.tables import require_named_weights
from structlearn.formats.text import display_name
from structlearn.model import Model
from structlearn.objective.dataset import Dataset


@dataclasses.dataclass
class _Listening(Model):
    """Keeps what a task asks it to predict, so that a file is read just as `predict` reads it."""

    heard: list[Inputs] = dataclasses.field(default_factory=list)

    def _suits_halves(self, inputs: Inputs, n_jobs: int | None) -> bool:
        return False

    def dataset(self, inputs: Inputs, allowed: Any = None) -> Dataset:
        if not any(inputs is earlier for earlier in self.heard):
            self.heard.append(inputs)
        return super().dataset(inputs, allowed)


def explanations(
    task: Task, model: Model, path: str, wanted: set[int], top: int
) -> Iterator[tuple[int, Explanation]]:
    """For the examples with those numbers, or all. Numbers start at 1."""
    require_named_weights(model)
    n_examples = 0
    for inputs in _batches(task, model, path):
        # A corpus also yields what lies between sentences, such as a document's heading.
        examples = np.flatnonzero(np.diff(inputs.starts)).tolist()
        chosen = [
            pair for pair in enumerate(examples, n_examples + 1) if not wanted or pair[0] in wanted
        ]
        if chosen:
            explainer = Explainer(model, inputs)
            yield from ((number, explainer.explain(example, top)) for number, example in chosen)
        n_examples += len(examples)
        if wanted and n_examples >= max(wanted):
            return
    if wanted:
        raise InputError(
            f"--example is {max(wanted)}, but {display_name(path)} has "
            f"{counted(n_examples, 'example')}"
        )


def _batches(task: Task, model: Model, path: str) -> Iterator[Inputs]:
    listening = _Listening(**{f.name: getattr(model, f.name) for f in dataclasses.fields(model)})
    for _ in task.annotate(listening, path, None):
        yield from listening.heard
        listening.heard.clear()
