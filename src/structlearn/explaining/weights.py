"""The highest and lowest weights of a model."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.errors import InputError
from structlearn.explaining.results import Inspection, Weight
from structlearn.explaining.tables import NamedTable, named_tables
from structlearn.model import Model
from structlearn.structures.axes import Labels
from structlearn.structures.base import LABELS

_GENERATIVE = ("HMM", "NaiveBayes")
"""Their highest weights, as log-probabilities, would be the commonest features of every label."""


def inspect_model(
    model: Model, estimator: str | None, top: int, label: Any = None, containing: str = ""
) -> Inspection:
    """`estimator` is the name of the class that trained it."""
    tables, centred = named_tables(model), estimator in _GENERATIVE
    wanted = None if label is None else _names_of(model, label)
    rankings: dict[Any, list[Weight]] = defaultdict(list)
    transitions: list[Weight] = []
    for table in map(_centred, tables) if centred else tables:
        if table.kind != "tied":
            for weight in _feature_weights(table, top, wanted, containing):
                # Pairs of labels are too many to have a ranking each.
                rankings[weight.labels if len(weight.labels) == 1 else weight.group].append(weight)
        elif table.is_intercept:
            for weight in _tied_weights(table, table.matrix.size, wanted, containing):
                rankings[weight.labels].append(weight)
        else:
            for weight in _tied_weights(table, top, wanted, containing):
                (transitions if weight.labels else rankings[()]).append(weight)
    order = {(label,): rank for rank, label in enumerate(_label_names(model))}
    keys = sorted(rankings, key=lambda key: order.get(key, len(order)))
    return Inspection(
        features=[weight for key in keys for weight in _extremes(rankings[key], top)],
        transitions=transitions,
        n_weights=sum(int((table.matrix != 0).sum()) for table in tables),
        centred=centred,
    )


def _centred(table: NamedTable) -> NamedTable:
    """Less what it adds to every output alike."""
    matrix = table.matrix.toarray() if sparse.issparse(table.matrix) else table.matrix
    of_pairs = isinstance(table.parts.rows, Labels)
    means = matrix.mean(axis=None if of_pairs else 1, keepdims=True)
    return dataclasses.replace(table, matrix=matrix - means)


def _label_names(model: Model) -> list[Any]:
    group = model.structure.groups()[LABELS]
    return [group.name(0, at, model.labels).labels[0] for at in group.columns.places().tolist()]


def _names_of(model: Model, label: Any) -> set[Any]:
    """Its own, or those of its hidden states. A command line gives any label as text."""
    names, n_states = _label_names(model), model.structure.sublabels
    for name in sorted(names, key=lambda name: isinstance(name, str) != isinstance(label, str)):
        if str(name) == str(label):
            return {name}
    if states := {f"{label}#{i + 1}" for i in range(n_states) if n_states > 1}.intersection(names):
        return states
    listed = ", ".join(map(str, names[:20])) + ", ..." * (len(names) > 20)
    raise InputError(f"the model has no label {label!r}. Its labels are: {listed}")


def _extremes(weights: list[Weight], top: int) -> list[Weight]:
    """The highest positive ones and the lowest negative ones, in falling order."""
    ranked = sorted(weights, key=lambda weight: -weight.weight)
    return [w for w in ranked[:top] if w.weight > 0] + [w for w in ranked[-top:] if w.weight < 0]


def _feature_weights(table: NamedTable, top: int, label: Any, containing: str) -> Iterator[Weight]:
    """The extremes of each column."""
    matrix, rows = table.matrix, np.arange(table.matrix.shape[0])
    for name, own in table.vectors():
        rows, lengths = np.setdiff1d(rows, own), np.linalg.norm(matrix[own], axis=0)
        for column in np.flatnonzero(lengths).tolist() if containing in name else ():
            if (labels := table.name(0, column).labels) and (
                label is None or label.intersection(labels)
            ):
                yield Weight(table.group, name, labels, float(lengths[column]))
    if containing:
        rows = rows[[containing in name for name in table.features(rows.tolist())]]
    if len(rows) < matrix.shape[0]:
        matrix = matrix[rows]
    matrix, found = sparse.csc_array(matrix), []
    for column in np.flatnonzero(np.diff(matrix.indptr)).tolist():
        labels, (start, end) = table.name(0, column).labels, matrix.indptr[column : column + 2]
        if label is None or label.intersection(labels):
            ranked = start + np.argsort(-matrix.data[start:end], kind="stable")
            ends = np.append(ranked[:top], ranked[top:][-top:])
            found += [(int(rows[matrix.indices[at]]), labels, matrix.data[at]) for at in ends]
    for name, (_, labels, weight) in zip(table.features([f[0] for f in found]), found, strict=True):
        yield Weight(table.group, name, labels, float(weight))


def _tied_weights(table: NamedTable, top: int, label: Any, containing: str) -> list[Weight]:
    def strongest(sign: int) -> Iterator[Weight]:
        values = sign * table.matrix.ravel()
        for at in np.argsort(-values, kind="stable")[: (values > 0).sum()]:
            name, labels = table.name(*divmod(int(at), table.matrix.shape[1]))
            if (label is None or label.intersection(labels)) and containing in str(name):
                yield Weight(table.group, name, labels, sign * float(values[at]))

    highest, lowest = (list(itertools.islice(strongest(sign), top)) for sign in (1, -1))
    return highest + lowest[::-1]
