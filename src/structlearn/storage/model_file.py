"""Models to and from files. docs/model-format.md describes the format."""

import json
import operator
import stat
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from structlearn._arrays import starts_of
from structlearn._importing import sparse
from structlearn.errors import InputError
from structlearn.features import ENCODERS
from structlearn.features.arcs.additions import BuiltInEncoder
from structlearn.features.base import Encoder
from structlearn.features.joined import JoinedEncoder
from structlearn.formats.atomic import write_atomically
from structlearn.limits import MAX_LABELS
from structlearn.linear.base import Table
from structlearn.linear.bilinear import BilinearTable
from structlearn.linear.dense import DenseTable
from structlearn.linear.hashed import HashedTable
from structlearn.linear.layout import Layout
from structlearn.linear.sparse import Compressed, SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.model import Model, table_name
from structlearn.storage import container, crfsuite_model, crfsuite_model_chunks
from structlearn.structures import STRUCTURES
from structlearn.structures.base import LABELS, Structure

_PADDED_TABLES = {each.kind: each for each in (BilinearTable, DenseTable, HashedTable, TiedTable)}
_WRONG_CONTENT = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    zlib.error,
)


FORMATS = ("structlearn", "crfsuite")


def format_by_name(path: str | Path) -> str:
    return "crfsuite" if Path(path).suffix.lower() == crfsuite_model.SUFFIX else "structlearn"


def save_model(model: Model, path: str | Path, format: str | None = None) -> None:
    """By default the path's suffix decides the format."""
    format = format_by_name(path) if format is None else format
    if format not in FORMATS:
        raise InputError(f'format must be "structlearn" or "crfsuite", not {format!r}')
    to_bytes = crfsuite_model.model_to_crfsuite if format == "crfsuite" else model_to_bytes
    write_atomically(Path(path), to_bytes(model))


def is_model(path: str | Path) -> bool:
    """Whether a file starts as a model in either format does. A pipe is left unread."""
    if not stat.S_ISREG(Path(path).stat().st_mode):
        return False
    with Path(path).open("rb") as file:
        return file.read(len(container.MAGIC)).startswith(
            (container.MAGIC, crfsuite_model_chunks.MAGIC)
        )


def load_model(path: str | Path) -> Model:
    with Path(path).open("rb") as file:
        start = file.read(len(container.MAGIC))
        if start.startswith(crfsuite_model_chunks.MAGIC):
            return crfsuite_model.model_from_crfsuite(start + file.read(), str(path))
        container.check_start(start, str(path))  # Before reading what may be a huge corpus.
        return model_from_bytes(start + file.read(), str(path))


def model_to_bytes(model: Model) -> bytes:
    return container.pack(_content(model))


def _content(model: Model) -> dict[str, Any]:
    """Zero weights are left out, and so are the names of features that have no others."""
    vectors = [model.weights, *(weights for _, weights in model.voters)]
    all_matrices = list(map(model.layout.to_matrices, vectors))
    tables = [
        _entry(name, table, [matrices[name] for matrices in all_matrices])
        for name, table in model.layout.tables.items()
    ]
    encoder, by_name = model.encoder, [entry for entry in tables if "counts" in entry]
    if by_name:
        encoder, kept = encoder.without_unused(
            np.any([entry["counts"] for entry in by_name], axis=0)
        )
        for entry in by_name:
            entry["counts"] = entry["counts"][kept]
    stages = {name: list(map(_content, models)) for name, models in model.stages.items()}
    return {
        "structure": {"name": model.structure.name, **model.structure.arguments()},
        "labels": model.labels,
        "encoder": _saved(encoder),
        "tables": tables,
        "votes": [votes for votes, _ in model.voters],
        "cost": model.cost,
        "notes": model.notes,
    } | ({"stages": stages} if stages else {})


def _entry(name: str, table: Table, matrices: list[Any]) -> dict[str, Any]:
    entry = {"name": name, "kind": table.kind, "group": table.group, "penalised": table.penalised}
    if not sparse.issparse(matrices[0]):
        return entry | {"weights": np.array(matrices)}
    values = np.array([matrix.data for matrix in matrices])
    used = values.any(axis=0)
    return entry | {
        "counts": np.diff(starts_of(used)[matrices[0].indptr]).astype(np.int32),
        "labels": matrices[0].indices[used].astype(np.int32),
        "weights": values[:, used],
    }


def _saved(value: Any) -> Any:
    """An encoder, or a value of its state, with a dict in place of each encoder."""
    match value:
        case Encoder():
            return {"kind": value.kind} | {key: _saved(item) for key, item in value.state().items()}
        case [Encoder(), *_]:
            return list(map(_saved, value))
    return value


def _restored(value: Any) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return list(map(_restored, value))
    if not isinstance(value, dict):
        return value
    encoder = ENCODERS[value.pop("kind")](**{key: _restored(item) for key, item in value.items()})
    passed_on = encoder.other_halves().keys() if isinstance(encoder, JoinedEncoder) else set()
    children = encoder.children
    if isinstance(encoder, JoinedEncoder):
        children = [x for x in children if not isinstance(x, BuiltInEncoder)]
    if any(x.other_halves().keys() - passed_on or not x.widths() for x in children):
        raise ValueError("an encoder holds one that makes more than the rows of tokens")
    return encoder


def model_from_bytes(data: bytes, name: str) -> Model:
    try:
        content = container.unpack(data, name)
        if "checkpoint" in content:
            raise InputError(f"{name} is a checkpoint, not a model: resume its training to get one")
        return _model(content)
    except InputError:
        raise
    except _WRONG_CONTENT as error:
        problem = f"{type(error).__name__}: {error}"
        raise InputError(
            f"{name} is not a valid model, or needs a newer structlearn ({problem})"
        ) from None


def _model(content: dict[str, Any]) -> Model:
    """Kernels trust sizes and indices, so all that come from the file are checked here."""
    labels, arguments, cost = list(content["labels"]), content["structure"], content["cost"]
    if not all(isinstance(label, str | int | float) for label in labels):
        raise ValueError("a label is neither a string nor a number")
    n_labels = operator.index(arguments["n_labels"])
    if not 0 < len(set(labels)) == len(labels) == n_labels <= MAX_LABELS:
        raise ValueError("the labels do not fit the structure")
    if cost is not None and (
        cost.shape != (len(labels),) * 2 or cost.dtype != float or not np.isfinite(cost).all()
    ):
        raise ValueError("the cost matrix does not fit the labels")
    structure = STRUCTURES[arguments.pop("name")](**arguments)
    encoder = _restored(content["encoder"])
    if not _fits(encoder, structure):
        raise ValueError("the features do not fit the structure")
    tables, matrices = {}, {}
    for entry in content["tables"]:
        tables[entry["name"]], matrices[entry["name"]] = _table(entry, structure, encoder)
    layout, votes = Layout(tables), list(map(float, content["votes"]))
    if len(tables) != len(content["tables"]) or not np.isfinite(votes).all():
        raise ValueError("a table is listed twice, or a vote is not finite")
    weights, *voters = (
        layout.from_matrices({name: stored[i] for name, stored in matrices.items()})
        for i in range(1 + len(votes))
    )
    return Model(
        encoder,
        structure,
        labels,
        layout,
        weights,
        tuple(zip(votes, voters, strict=True)),
        cost,
        dict(json.loads(json.dumps(content["notes"]))),  # Which refuses arrays.
        {name: list(map(_model, own)) for name, own in content.get("stages", {}).items()},
    )


def _fits(encoder: Encoder, structure: Structure) -> bool:
    untied = {name for name, group in structure.groups().items() if group.tied_rows is None}
    return (
        untied - {LABELS} == encoder.other_halves().keys() - structure.views().keys()
        and min(encoder.widths().values(), default=0) >= 0
        and encoder.fits(structure)
    )


def _table(entry: dict[str, Any], structure: Structure, encoder: Encoder) -> tuple[Table, Any]:
    """The table, and its matrix for the model and for each voter."""
    kind, stored = entry["kind"], entry["weights"]
    group = structure.groups_and_views()[entry["group"]]
    n_rows: int | None
    if kind == TiedTable.kind:
        # Any other group may have no row in some example.
        n_rows, fits = group.tied_rows or 1, bool(group.tied_rows) or entry["group"] == LABELS
    else:
        n_rows = encoder.n_features(entry["group"], kind)
        fits = entry["name"] == table_name(entry["group"], kind)
    if n_rows is None or not fits:
        raise ValueError("a table does not fit its group of parts")
    if not (np.abs(stored) < 1e100).all():
        raise ValueError("a weight is not finite")
    shape = (n_rows, group.width)
    stride, penalised = len(group.blank), bool(entry["penalised"])
    if kind != SparseTable.kind:
        if stored.shape[1:] != shape:
            raise ValueError("a table has the wrong shape")
        return _PADDED_TABLES[kind](entry["group"], shape, stride, penalised), stored
    counts = entry["counts"]
    if (
        counts.dtype != np.int32
        or counts.min(initial=0) < 0
        or counts.sum() != len(entry["labels"])
    ):
        raise ValueError("a table's counts do not fit its weights")
    matrices = [Compressed(values, entry["labels"], starts_of(counts), shape) for values in stored]
    if not matrices[0].is_canonical():
        raise ValueError("a table lists a pair twice, out of order or out of range")
    return SparseTable(entry["group"], matrices[0], stride, penalised), matrices
