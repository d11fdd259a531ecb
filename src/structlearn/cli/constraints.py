"""From `--constraints` to a tagger's argument, and to the bars of a saved model."""

import dataclasses
from pathlib import Path
from typing import Any

from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.formats.corpus import open_corpus
from structlearn.model import Model
from structlearn.schemes import SCHEMES, scheme_named
from structlearn.structures.chain import Chain
from structlearn.tasks.constraints import barred_pairs, warn_of_lost_labels

_START, _END = "(start)", "(end)"


def constraints_from(given: list[str], encoding: str) -> list[Any]:
    constraints: list[Any] = []
    for text in given:
        scheme = scheme_named(text)
        constraints += [scheme] if scheme else _read_pairs(text, encoding)
    return constraints


def constrained(model: Model, constraints: list[Any], labels: list[str]) -> Model:
    """Its own bars stay, since training gave those pairs no weights."""
    chain = model.structure
    assert isinstance(chain, Chain)
    barred = {*map(tuple, chain.barred.tolist()), *barred_pairs(constraints, labels)}
    warn_of_lost_labels(constraints, labels)
    return dataclasses.replace(model, structure=type(chain)(len(labels), sorted(barred)))


class LabelsInFile(Sequences):
    """So that a complaint about a label names a line."""

    def __init__(self, y: list[list[Any]], file: str, lines: list[int]) -> None:
        super().__init__(y, "y")
        self.file, self.lines = file, lines

    def locate(self, row: int) -> str:
        example = int(self.starts.searchsorted(row, side="right")) - 1
        token = row - self.starts[example] + 1
        return f"{self.file}, token {token} of the sentence at line {self.lines[example]}"


def _read_pairs(path: str, encoding: str) -> list[tuple[str | None, str | None]]:
    if not Path(path).exists():
        raise InputError(
            f"--constraints must be one of {', '.join(SCHEMES)}, or a file, and there is no "
            f"file {path!r}"
        )
    with open_corpus(path, encoding=encoding, file_format="columns") as corpus:
        rows = [row for block in corpus for row in block.rows]
    if corpus.n_columns != 2:
        raise InputError(f"{path} must have two columns: a label, and one that must not follow it")
    for previous, label in rows:
        if previous == _END or label == _START or (previous, label) == (_START, _END):
            raise InputError(f"{path}: no sentence has {label} after {previous}")
    return [(None if a == _START else a, None if b == _END else b) for a, b in rows]
