"""Sentences that are ready for inference, for output that says more than their best labels."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from structlearn.formats.text import line_error
from structlearn.model import Model, NoOutputError
from structlearn.objective.dataset import Dataset


@dataclass(frozen=True)
class Batch:
    model: Model
    """With its labels as text."""
    data: Dataset
    records: list[dict[str, Any]]
    """What the file says of each sentence."""
    written: Callable[[Any, int], Any]
    """An output as JSON is to show it, given the length of its sentence."""
    given: tuple[list[Any], list[Any]] | None = None
    """X and y, if the file's own outputs were asked for."""


@contextlib.contextmanager
def naming_lines(name: str, lines: list[int]) -> Iterator[None]:
    try:
        yield
    except NoOutputError as error:
        problem = "the constraints and any labels that are kept leave this sentence no output."
        raise line_error(name, lines[error.example], problem) from None


def entity_records(entities: list[tuple[int, int, Any, float]]) -> list[dict[str, Any]]:
    keys = ("start", "stop", "type", "probability")
    return [dict(zip(keys, entity, strict=True)) for entity in entities]
