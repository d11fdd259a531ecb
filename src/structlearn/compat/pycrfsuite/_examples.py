"""A trainer's sequences, and the features that CRFsuite would generate from them."""

import math
import threading
from typing import Any

import numpy as np

from structlearn._arrays import Ints, Longs, aligned_zeros, starts_of
from structlearn._importing import sparse
from structlearn.compat.pycrfsuite._items import ItemSequence, SequenceError, as_labels, as_list
from structlearn.data.labels import sort_labels
from structlearn.errors import InputError
from structlearn.features.named import NamedEncoder
from structlearn.features.names import Names
from structlearn.features.values import warn_of_large_values
from structlearn.features.walker import DONE, FULL, Walker
from structlearn.linear.layout import Layout
from structlearn.linear.masked import MaskedTable
from structlearn.linear.patterns import choose_pairs
from structlearn.linear.rows import Rows, SparseRows
from structlearn.linear.sparse import SparseTable
from structlearn.model import Model
from structlearn.objective.objective import TrainingSet
from structlearn.structures.base import LABELS
from structlearn.structures.chain import TRANSITIONS, Chain


class Examples:
    """Numbers features as they are appended, so the caller may then free or change its data."""

    def __init__(self) -> None:
        self.encoder = NamedEncoder()
        self.labels: dict[str, int] = {}
        self.groups: list[int] = []
        self._gold: list[int] = []
        self._lengths: list[Longs] = []
        self._columns: list[Ints] = []
        self._values: dict[int, Any] = {}
        """The feature values of each sequence that has any other than 1."""
        self._lock = threading.Lock()
        """Keeps two threads from adding names at once, and makes copying a trainer an error."""
        self._make_room(64, 1 << 16)

    def _make_room(self, n_tokens: int, n_bytes: int) -> None:
        self._walker, self._names = Walker([None] * n_tokens), Names(n_bytes)
        self._walker.prefix = np.empty(n_bytes, np.uint8)
        # To CRFsuite, an attribute has been seen with a label even if its value there was 0.
        self._walker.keeps_zeros = True

    def append(self, xseq: Any, yseq: Any, group: int) -> None:
        with self._lock:
            try:
                tokens = as_list(xseq)[:]  # Another thread may resize the caller's list.
                self._add(tokens, as_labels(yseq, tokens), group)
            except SequenceError as error:
                raise error.within(f"sequence {len(self.groups)}") from None

    def _add(self, tokens: list[Any], labels: list[str], group: int) -> None:
        if len(tokens) != len(labels):
            raise SequenceError(
                f"The numbers of items and labels differ: |x| = {len(tokens)}, |y| = {len(labels)}"
            )
        lengths = np.zeros(len(tokens), np.int64)
        if not self._read(tokens, lengths):
            self._read(as_list(ItemSequence(tokens)), lengths)
        names = self._names
        columns, has_values = self.encoder.vocabulary.number(names, grow=True)
        self._columns.append(columns)
        if has_values:
            self._values[len(self.groups)] = names.values[: len(columns)].copy()
        self._lengths.append(lengths)
        for label in () if self.labels.keys() >= set(labels) else labels:
            self.labels.setdefault(label, len(self.labels))
        self._gold += map(self.labels.__getitem__, labels)
        self.groups.append(group)

    def _read(self, tokens: list[Any], lengths: Longs) -> bool:
        """Fill the buffer of names, unless a token is unusual."""
        if len(tokens) > len(self._walker.n_vectors):
            self._make_room(2 * len(tokens), len(self._names.text))
        while True:
            walker, names = self._walker, self._names
            walker.tokens_address, names.count = id(tokens), 0
            walker.vectors.clear()
            walker.read_tokens(0, names, lengths)
            if walker.status != FULL:
                return walker.status == DONE and not walker.vectors
            self._make_room(len(walker.n_vectors), 4 * len(names.text))

    def training_set(self, holdout: int) -> TrainingSet:
        """All the sequences. Those that are held out have the weight 0."""
        n_tokens = np.array(list(map(len, self._lengths)), np.int64)
        trained = (np.array(self.groups) != holdout) | (holdout < 0)
        if not n_tokens[trained].any():
            raise InputError("there is nothing to learn from: no token is left for training")
        if not self.encoder.vocabulary.packed().all() or "\0" in "".join(self.labels):
            raise InputError("a label or a feature's name holds NUL, which a model file cannot")
        values = np.ones(sum(map(len, self._columns)) if self._values else 0)
        starts = starts_of(list(map(len, self._columns)))
        for at, own in self._values.items():
            values[starts[at] : starts[at + 1]] = own
        entries = SparseRows(
            starts_of(np.concatenate(self._lengths)),
            np.concatenate(self._columns),
            values,
            self.encoder.vocabulary.size,
        )
        rows = Rows(starts_of(n_tokens), entries)
        warn_of_large_values(self.encoder, rows)
        return TrainingSet(rows, np.array(self._gold, np.int32), trained.astype(float))

    def new_model(self, training: TrainingSet, params: dict[str, Any]) -> tuple[Model, int]:
        """A model with zero weights, and its number of features."""
        labels: list[Any] = list(self.labels)
        sort_labels(labels)  # It refuses too many.
        chain, rows, least = Chain(len(labels)), training.rows, params["feature.minfreq"]
        assert rows.sparse is not None
        gold = np.where(np.repeat(training.sample_weight, rows.lengths) > 0, training.gold, -1)
        pairs = _states(rows.sparse, gold, len(labels), params["feature.possible_states"], least)

        follows = gold >= 0
        follows[rows.example_starts[:-1][rows.lengths > 0]] = False
        counts = np.zeros((len(labels), len(labels)), np.int32)
        np.add.at(counts, (gold[np.flatnonzero(follows) - 1], gold[follows]), 1)
        present = (counts >= least) & ((counts > 0) | params["feature.possible_transitions"])
        layout = Layout(
            {
                "sparse": SparseTable(LABELS, pairs, chain.stride, counts=rows.sparse.counts),
                TRANSITIONS: MaskedTable(TRANSITIONS, present, chain.stride),
            }
        )
        model = Model(self.encoder, chain, labels, layout, aligned_zeros(layout.size))
        return model, pairs.nnz + int(present.sum())


def _states(rows: SparseRows, gold: Ints, n_labels: int, all_pairs: bool, least: float) -> Any:
    """The (attribute, label) pairs whose values have a signed sum of at least `least`."""
    pairs = choose_pairs(rows, gold, np.arange(n_labels), all_pairs=False, min_count=1)
    if all_pairs and least <= 0:
        every = choose_pairs(rows, gold, np.arange(n_labels), all_pairs=True, min_count=1)
        pairs = sparse.diags_array(np.diff(pairs.indptr) > 0, dtype=bool) @ every
    if least > 0 or (least > -math.inf and rows.values.min(initial=0) < 0):
        trained = np.flatnonzero(gold >= 0)
        indicators = (np.ones(len(trained)), (trained, gold[trained]))
        sums = (rows.to_matrix().T @ sparse.csr_array(indicators, (len(gold), n_labels))).tocsr()
        pairs = sums >= least if least > 0 else pairs > (sums < least)
    return sparse.csr_array(pairs).sorted_indices()
