"""Models to and from CRFsuite's format. docs/migration.md says which models it can hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Bytes, starts_of
from structlearn._importing import sparse
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.named import NamedEncoder
from structlearn.linear.layout import Layout
from structlearn.linear.sparse import Compressed, SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.model import Model
from structlearn.storage import crfsuite_model_chunks as chunks
from structlearn.storage.crfsuite_model_chunks import FEATURE, STATE, TRANSITION, Contents
from structlearn.storage.crfsuite_model_strings import from_padded, to_padded
from structlearn.structures.base import LABELS
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS, Chain
from structlearn.structures.chain.varying import VaryingChain

SUFFIX = ".crfsuite"


class InexpressibleError(InputError):
    """A model with which CRFsuite would give other answers."""


def _refusal(reason: str) -> InexpressibleError:
    return InexpressibleError(f"CRFsuite's format cannot express this model: {reason}.")


def model_from_crfsuite(data: bytes, name: str) -> Model:
    """The labels keep the file's order, by which CRFsuite breaks ties."""
    contents = chunks.unpack(data, name)
    try:
        labels: list[Any] = strings(contents.labels)
        attributes = strings(contents.attributes)
    except UnicodeDecodeError:
        raise InputError(
            f"{name} has names that are not UTF-8. Train it again on data in that encoding."
        ) from None
    if len(set(labels)) < len(labels) or len(set(attributes)) < len(attributes):
        raise InputError(f"{name} is a damaged CRFsuite model: it lists a name twice")
    chain, n_labels = Chain(len(labels)), len(labels)
    states = _states(contents.features, (len(attributes), n_labels))
    transitions, pairs = (
        np.zeros((n_labels,) * 2),
        contents.features[contents.features["type"] == TRANSITION],
    )
    transitions[pairs["source"], pairs["label"]] = pairs["weight"]
    layout = Layout(
        {
            "sparse": SparseTable(LABELS, states, chain.stride),
            TRANSITIONS: TiedTable(TRANSITIONS, transitions.shape, chain.stride),
        }
    )
    # The file tells nothing of its training data.
    seen = {"_n_seen": 0, "_label_totals": {"array": [1.0] * n_labels, "objects": False}}
    estimator = {"class": "SequenceTagger", "arguments": {"boundaries": False}, "attributes": seen}
    return Model(
        NamedEncoder(to_padded(contents.attributes)),
        chain,
        labels,
        layout,
        layout.from_matrices({"sparse": states, TRANSITIONS: transitions}),
        notes={"estimator": estimator, "format": "crfsuite"},
    )


def strings(text: Bytes) -> list[str]:
    return text.tobytes().decode().split("\0")[:-1]


def _states(features: NDArray[np.void], shape: tuple[int, int]) -> Compressed:
    chosen = features[features["type"] == STATE]
    starts = starts_of(np.bincount(chosen["source"], minlength=shape[0]))
    return Compressed(chosen["weight"].copy(), chosen["label"].astype(np.int32), starts, shape)


def model_to_crfsuite(model: Model) -> bytes:
    """A file with which CRFsuite gives the same answers to the same input, or else an error."""
    matrices = model.layout.to_matrices(model.weights)
    if reasons := list(_obstacles(model, matrices)):
        raise _refusal(". Also, ".join(reasons))
    if others := matrices.keys() - {"sparse", TRANSITIONS, BOUNDARIES}:
        raise _refusal(f"it has weights for {', '.join(sorted(others))}")
    assert isinstance(model.encoder, NamedEncoder)
    states = matrices["sparse"]
    states.eliminate_zeros()
    used = np.diff(states.indptr) > 0
    names = model.encoder.vocabulary.subset(used).packed()
    labels = "".join(f"{label}\0" for label in model.labels)
    if not names.all() or labels.count("\0") > len(model.labels):
        raise _refusal("a label or a feature's name holds the character NUL")
    transitions = sparse.coo_array(matrices.get(TRANSITIONS, np.zeros((1, 1))))
    features = (_records(STATE, states[used].tocoo()), _records(TRANSITION, transitions))
    return chunks.pack(
        Contents(
            np.frombuffer(labels.encode(), np.uint8).copy(),
            from_padded(names),
            np.concatenate(features),
        )
    )


def _records(kind: int, matrix: Any) -> NDArray[np.void]:
    records = np.empty(matrix.nnz, FEATURE)
    records["type"], records["weight"] = kind, matrix.data
    records["source"], records["label"] = matrix.coords
    return records


def _obstacles(model: Model, matrices: dict[str, Any]) -> Iterator[str]:
    """All of them, since each may cost the user a training run."""
    structure, encoder = model.structure, model.encoder
    if model.stages:
        yield "it is several models"
        return
    if structure.sublabels > 1:
        yield "its labels have hidden states"
        return
    if not isinstance(structure, Chain):
        yield f"its structure is {structure.name!r}, and CRFsuite only tags sequences"
        return
    if isinstance(structure, VaryingChain):
        yield "its transitions depend on the input, and CRFsuite's do not"
    elif type(structure) is not Chain:
        yield (
            f"its structure is {type(structure).__name__}, which may score or decode otherwise "
            "than CRFsuite's first-order chain"
        )
    if len(structure.barred):
        yield "it bars some transitions, and CRFsuite allows all. Train it without constraints"
    yield from _obstacles_in_features(encoder)
    if not all(isinstance(label, str) for label in model.labels):
        yield "its labels are not all strings"
    if model.voters:
        yield "it predicts by a vote among several sets of weights. Use the averaged perceptron"
    if model.cost is not None:
        yield 'it predicts the output of least expected cost. Set decode="map"'
    if np.any(matrices.get(BOUNDARIES, 0)):
        yield (
            "it has scores for the first and the last label. Train a SequenceTagger with "
            "boundaries=False (or -o NAME.crfsuite), and mark the ends with features such as "
            '"__BOS__" and "__EOS__"'
        )


def _obstacles_in_features(encoder: Encoder) -> Iterator[str]:
    if type(encoder) is not NamedEncoder:
        yield (
            "it makes its own features from words, templates or numbers, and CRFsuite only takes "
            "ready-made ones. Train it on lists of feature names, on dicts, or on CRFsuite's data"
        )
        return
    if encoder.name_bits:
        yield "it knows features by their hashes, and CRFsuite needs their names"
    if encoder.vectors:
        yield f"{list(encoder.vectors)} are vectors. Give each of their numbers a key of its own"
