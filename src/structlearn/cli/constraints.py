"""From `--constraints` to a tagger's argument, and to the bars of a saved model."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.estimators.constraints import barred_pairs, scheme_named
from structlearn.formats.corpus import open_corpus
from structlearn.formats.text import line_error
from structlearn.model import Model
from structlearn.schemes import SCHEMES
from structlearn.structures.chain import EDGE, Chain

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
    return dataclasses.replace(model, structure=type(chain)(len(labels), sorted(barred)))


def refuse_barred_labels(
    constraints: list[Any], y: list[list[Any]], name: str, lines: list[int]
) -> None:
    """The estimator would too, but it cannot name the line."""
    labels = sorted(label for label in set(itertools.chain(*y)) if isinstance(label, str))
    names = dict(enumerate(labels))
    barred = {
        (names.get(previous, EDGE), names.get(label, EDGE))
        for previous, label in barred_pairs(constraints, labels, warn=False)
    }
    for own, line in zip(y, lines, strict=True):
        for pair in filter(barred.__contains__, itertools.pairwise([EDGE, *own, EDGE])):
            before = "the start" if pair[0] == EDGE else repr(pair[0])
            after = "the end" if pair[1] == EDGE else repr(pair[1])
            raise line_error(
                name,
                line,
                f"this sentence has {after} after {before}, which --constraints bars. "
                "convert --scheme repairs tags, or puts them in another scheme.",
            )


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
