"""Tags one sequence of ready-made features in one kernel call, with buffers that it reuses.

The general path builds rows, a linear map and a team, which take far longer than a short sequence.
"""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, aligned_zeros
from structlearn._kernels import cpython as py
from structlearn._kernels.compiling import kernel, kernel_with_gil
from structlearn._kernels.memory import prefetch
from structlearn._kernels.records import Record
from structlearn._kernels.rows import copy
from structlearn.data.inputs import Sequences
from structlearn.features.named import NamedEncoder
from structlearn.features.names import Names
from structlearn.features.vocabulary import Vocabulary
from structlearn.features.walker import DONE, FULL, UNUSUAL, Walker
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.structures.base import Structure
from structlearn.structures.chain import Chain

_FIRST_TOKENS, _FIRST_BYTES = 64, 1 << 15
_SHORT = 256
"""Tokens, and labels. With more, a call would hold the GIL for long, and gain little."""


def predict_single(model: Model | None, X: Any) -> list[Any] | None:
    """The best output of `X`'s only sequence, in a list. None if it takes the general path."""
    if model is None or model.cost is not None or type(X) is not list or len(X) != 1:
        return None
    tokens = X[0]
    if type(tokens) is not list or len(tokens) > _SHORT:
        return None
    single = vars(model).get("_single")
    if single is None or not single.is_of(model):
        if not _is_simple(model):
            return None
        single = vars(model)["_single"] = SingleTagger(model)
    labels = single.tag(tokens)
    return None if labels is None else [labels]


def _is_simple(model: Model) -> bool:
    return (
        type(model.encoder) is NamedEncoder
        and type(model.encoder.vocabulary) is Vocabulary
        and not model.encoder.vectors
        and type(model.structure) is Chain
        and len(model.labels) <= _SHORT
        and not model.voters
    )


class SingleTagger:
    """For a chain with named sparse features. Each thread has its own current sequence."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.encoder, NamedEncoder)
        self.weights, self.structure, self.labels = model.weights, model.structure, model.labels
        self.vocabulary = model.encoder.vocabulary
        states = model.layout.tables["sparse"].to_matrix(
            self.weights[model.layout.slices["sparse"]]
        )
        self.states = {
            "pair_starts": states.indptr.astype(np.int32),
            "pair_labels": states.indices.astype(np.int32),
            "pair_weights": states.data,
        }
        # The scores of a token with no features hold all that does not depend on the input.
        blank = Dataset(model.structure, model.layout, model.encoder.encode(Sequences([[[]]])))
        self.blank = blank.workspace().theta
        blank.linear_map.scores(0, self.weights, 1.0, 0.0, self.blank)
        self._threads = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a model makes its own, when it needs one."""
        return type(None), ()

    def is_of(self, model: Model) -> bool:
        return self.weights is model.weights and self.structure is model.structure

    def current(self) -> "Buffers":
        try:
            return self._threads.buffers
        except AttributeError:
            self._threads.buffers = Buffers(self, _FIRST_TOKENS, _FIRST_BYTES)
            return self._threads.buffers

    def tag(self, tokens: list[Any]) -> list[Any] | None:
        """The best labels. None if a token is of an unusual type, or if no output is allowed."""
        tokens = tokens[:]  # Another thread may resize the caller's list.
        buffers, labels = self.current(), list[Any]()
        while (status := buffers.tag(id(tokens), id(labels))) == FULL:
            n_tokens, n_bytes = len(buffers.output), len(buffers.names.text)
            size = (2 * len(tokens), n_bytes) if len(tokens) > n_tokens else (n_tokens, 4 * n_bytes)
            buffers = self._threads.buffers = Buffers(self, *size)
        if status == DONE:
            return labels
        buffers.walker.vectors.clear()
        return None


class Buffers(Record):
    """The last sequence that one thread tagged."""

    walker: Walker
    names: Names
    lengths: Longs
    attributes: Ints
    vocabulary: Vocabulary
    pair_starts: Ints
    pair_labels: Ints
    pair_weights: Floats
    structure: Structure
    labels_address: int
    blank_row: Floats
    n_tied: int
    """The length of theta before the labels' rows. That part is written once."""
    shape: Ints
    theta: Floats
    mu: Floats
    work: Floats
    output: Ints
    log_partition: float
    has_marginals: int

    def __init__(self, tagger: SingleTagger, n_tokens: int, n_bytes: int) -> None:
        structure, names = tagger.structure, Names(n_bytes)
        n_tied = len(tagger.blank) - structure.stride
        size, self.labels = n_tied + n_tokens * structure.stride, tagger.labels
        super().__init__(
            walker=Walker([None] * n_tokens),
            names=names,
            lengths=np.zeros(n_tokens, np.int64),
            attributes=np.empty(len(names.values), np.int32),
            vocabulary=tagger.vocabulary,
            structure=structure,
            labels_address=id(self.labels),
            blank_row=tagger.blank[n_tied:],
            n_tied=n_tied,
            shape=np.zeros(1, np.int32),
            theta=aligned_zeros(size),
            mu=aligned_zeros(size),
            work=aligned_zeros(structure.work_size(n_tokens)),
            output=np.zeros(n_tokens, np.int32),
            **tagger.states,
        )
        self.walker.prefix = np.empty_like(names.text)
        self.theta[:n_tied] = tagger.blank[:n_tied]

    def marginals(self) -> NDArray[np.float64]:
        """A view [token, label], which the next sequence overwrites."""
        if not self.has_marginals:
            self.find_marginals()
            rows = self.mu[self.n_tied :].reshape(len(self.output), -1)
            self._marginals = rows[: self.shape[0], : len(self.labels)]
        return self._marginals

    @kernel_with_gil
    def tag(self, tokens: int, labels: int) -> int:
        """Append the best labels of one Python list to another. Returns the walker's status."""
        walker, names, shape, n_tokens = self.walker, self.names, self.shape, py.list_size(tokens)
        if n_tokens > len(self.output):
            return FULL
        walker.tokens_address, names.count = tokens, 0
        walker.read_tokens(0, names, self.lengths[:n_tokens])
        if py.list_size(walker.vectors_address):
            return UNUSUAL
        if walker.status != DONE:
            return walker.status
        shape[0], self.has_marginals = n_tokens, 0
        if n_tokens == 0:
            return DONE
        self.vocabulary.look_up(names, False, self.attributes)
        theta = self.theta[: self.score_labels()]
        if not self.structure.argmax(shape, theta, self.output[:n_tokens], self.work) > -math.inf:
            return UNUSUAL
        for token in range(n_tokens):
            py.list_append(labels, py.list_item(self.labels_address, self.output[token]))
        return DONE

    @kernel
    def score_labels(self) -> int:
        """Complete theta from the attributes, and return its length."""
        starts, labels, weights = self.pair_starts, self.pair_labels, self.pair_weights
        attributes, values, theta = self.attributes, self.names.values, self.theta
        for entry in range(self.names.count):
            first = starts[max(attributes[entry], 0)]
            prefetch(labels, first)
            prefetch(weights, first)
        row, end = self.n_tied, 0
        for token in range(self.shape[0]):
            copy(self.blank_row, theta[row:])
            start, end = end, end + self.lengths[token]
            for entry in range(start, end):
                attribute, value = attributes[entry], values[entry]
                if attribute >= 0:
                    for pair in range(starts[attribute], starts[attribute + 1]):
                        theta[row + labels[pair]] += value * weights[pair]
            row += len(self.blank_row)
        return row

    @kernel
    def find_marginals(self) -> None:
        size = self.n_tied + self.shape[0] * len(self.blank_row)
        if self.shape[0]:
            theta, mu = self.theta[:size], self.mu[:size]
            self.log_partition = self.structure.marginals(self.shape, theta, mu, self.work)
        self.has_marginals = 1

    @kernel
    def score(self, output: Ints) -> float:
        """Of an output as long as the sequence, which is not empty."""
        return self.structure.add_parts(self.shape, output, self.theta, 0.0, self.mu)
