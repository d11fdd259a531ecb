"""Models to and from files. docs/model-format.md describes the format."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.choice import ENCODERS
from structlearn.formats import container
from structlearn.formats.atomic import write_atomically
from structlearn.limits import MAX_LABELS
from structlearn.linear.base import Table
from structlearn.linear.dense import DenseTable
from structlearn.linear.layout import Layout
from structlearn.linear.sparse import SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.model import Model
from structlearn.structures import STRUCTURES
from structlearn.structures.base import Structure

_WRONG_CONTENT = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    zlib.error,
)


def save_model(model: Model, path: str | Path) -> None:
    write_atomically(Path(path), model_to_bytes(model))


def load_model(path: str | Path) -> Model:
    with Path(path).open("rb") as file:
        start = file.read(len(container.MAGIC))
        container.check_start(start, str(path))  # Before reading what may be a huge corpus.
        return model_from_bytes(start + file.read(), str(path))


def model_to_bytes(model: Model) -> bytes:
    """Zero weights are left out, and so are the names of features that have no others."""
    encoder, tables = model.encoder, []
    for name, matrix in model.layout.to_matrices(model.weights).items():
        table = model.layout.tables[name]
        if sparse.issparse(matrix):
            matrix.eliminate_zeros()
            encoder, kept = encoder.without_unused(np.diff(matrix.indptr) > 0)
            counts = np.diff(matrix.indptr)[kept].astype(np.int32)
            matrix = {
                "counts": counts,
                "labels": matrix.indices.astype(np.int32),
                "values": matrix.data,
            }
        about = {
            "name": name,
            "kind": table.kind,
            "group": table.group,
            "penalised": table.penalised,
        }
        tables.append(about | {"weights": matrix})
    return container.pack(
        {
            "structure": {"name": model.structure.name, **model.structure.arguments()},
            "labels": model.labels,
            "encoder": {"kind": encoder.kind, **encoder.state()},
            "tables": tables,
            "notes": model.notes,
        }
    )


def model_from_bytes(data: bytes, name: str) -> Model:
    try:
        return _model(container.unpack(data, name))
    except InputError:
        raise
    except _WRONG_CONTENT as error:
        problem = f"{type(error).__name__}: {error}"
        raise InputError(
            f"{name} is not a valid model, or needs a newer structlearn ({problem})"
        ) from None


def _model(content: dict[str, Any]) -> Model:
    """Kernels trust sizes and indices, so all that come from the file are checked here."""
    labels, arguments, state = list(content["labels"]), content["structure"], content["encoder"]
    if not all(isinstance(label, str | int) for label in labels):
        raise ValueError("a label is neither a string nor an integer")
    if not 0 < len(set(labels)) == len(labels) == arguments["n_labels"] <= MAX_LABELS:
        raise ValueError("the labels do not fit the structure")
    structure = STRUCTURES[arguments.pop("name")](**arguments)
    encoder = ENCODERS[state.pop("kind")](**state)
    tables, matrices = {}, {}
    for entry in content["tables"]:
        tables[entry["name"]], matrices[entry["name"]] = _table(entry, structure, encoder)
    layout = Layout(tables)
    weights = layout.from_matrices(matrices)
    if not (np.abs(weights) < 1e100).all():
        raise ValueError("a weight is not finite")
    return Model(encoder, structure, labels, layout, weights, dict(content["notes"]))


def _table(entry: dict[str, Any], structure: Structure, encoder: Encoder) -> tuple[Table, Any]:
    kind, group, stored = entry["kind"], structure.groups()[entry["group"]], entry["weights"]
    if (kind == TiedTable.kind) != (group.tied_rows is not None):
        raise ValueError("a table does not fit its group of parts")
    shape = (group.tied_rows or encoder.widths()[kind], structure.n_labels)
    stride, penalised = len(group.blank), bool(entry["penalised"])
    if kind != SparseTable.kind:
        if stored.shape != shape:
            raise ValueError("a table has the wrong shape")
        table_type = TiedTable if kind == TiedTable.kind else DenseTable
        return table_type(entry["group"], shape, stride, penalised), stored
    counts = stored["counts"]
    if (
        counts.dtype != np.int32
        or counts.min(initial=0) < 0
        or counts.sum() != len(stored["labels"])
    ):
        raise ValueError("a table's counts do not fit its weights")
    matrix = sparse.csr_array(
        (stored["values"], stored["labels"], np.append(0, counts.cumsum())), shape
    )
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format:
        raise ValueError("a table lists a pair twice or out of order")
    return SparseTable(entry["group"], matrix, stride, penalised), matrix
