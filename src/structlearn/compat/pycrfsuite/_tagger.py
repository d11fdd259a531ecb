"""Prediction. It imports no scikit-learn."""

import contextlib
import math
import operator
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from structlearn.compat.pycrfsuite._dumpparser import ParsedDump, dump_lines, read_dump
from structlearn.compat.pycrfsuite._items import (
    ItemSequence,
    SequenceError,
    as_labels,
    as_list,
    as_text,
    not_features,
)
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features.named import NamedEncoder
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.storage.crfsuite_model import model_from_crfsuite
from structlearn.storage.crfsuite_model_chunks import MAGIC

_CLOSED = "The tagger is not opened"


class _Current(threading.local):
    """The last sequence that a thread has tagged."""

    data: Dataset | None = None
    labels: Sequence[Any] = ()
    marginals: Any = None


class Tagger:
    """Tags with a CRFsuite model. Threads may share it: each has its own current sequence."""

    _model: Model | None = None
    _data = b""

    def open(self, name: Any) -> contextlib.closing[Self]:
        """Open a model file. The result may be used in a `with` block, which closes it."""
        path = Path(os.fsdecode(name))
        with path.open("rb") as file:
            start = file.read(len(MAGIC))  # Before reading what may be a huge corpus.
            return self._open(start + file.read() if start == MAGIC else start, str(path))

    def open_inmemory(self, value: bytes) -> contextlib.closing[Self]:
        """Like `open`, for the content of such a file."""
        return self._open(bytes(memoryview(value)), "the value")

    def _open(self, data: bytes, name: str) -> contextlib.closing[Self]:
        model = model_from_crfsuite(data, name)
        self._numbers = {label: number for number, label in enumerate(model.labels)}
        self._data, self._model, self._current = data, model, _Current()
        return contextlib.closing(self)

    def close(self) -> None:
        self._data, self._model = b"", None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None, "_current": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._data:
            self._open(self._data, "the pickled model")

    def _opened(self) -> Model:
        if self._model is None:
            raise ValueError(_CLOSED)
        return self._model

    def labels(self) -> list[str]:
        """In the order of their first appearance in training."""
        return list(map(str, self._opened().labels))

    def tag(self, xseq: Any = None) -> list[str]:
        """The best labels of `xseq`, which becomes the current sequence, or of the current one."""
        model, current = self._opened(), self._current
        if xseq is not None:
            tokens = as_list(xseq)
            try:
                data = model.dataset(Sequences([tokens]))
            except InputError:  # CRFsuite has other rules for unusual tokens, and other errors.
                flat = as_list(ItemSequence(self._without_strings(tokens)))
                data = model.dataset(Sequences([flat]))
            earlier, names = current.data, model.labels
            current.data, current.marginals = data, None
            current.labels = [names[code] for code in model.decode(data, 1).tolist()]
            if earlier is not None:
                earlier.__exit__()  # Which leaves it to a later sequence of its length.
        return list(current.labels)

    def _without_strings(self, tokens: list[Any]) -> list[Any]:
        """CRFsuite reads a string as its characters, which suits only a model trained that way."""
        places = [at for at, token in enumerate(tokens) if isinstance(token, str) and token]
        encoder = self._opened().encoder
        assert isinstance(encoder, NamedEncoder)
        names = encoder.vocabulary
        if places and any(len(names.name(at)) > 1 for at in range(names.size)):
            raise SequenceError(not_features(tokens[places[0]]), places[0])
        return [list(token) if isinstance(token, str) else token for token in tokens]

    def set(self, xseq: Any) -> None:
        """Make `xseq` the current sequence."""
        self.tag(as_list(xseq))

    def probability(self, yseq: Any) -> float:
        """The probability of these labels for the current sequence."""
        model, data = self._opened(), self._current.data
        output = np.array(list(map(self._number, as_labels(yseq))), np.int32)
        n_tokens = len(self._current.labels)
        if data is None or not n_tokens:
            return 0.0
        if len(output) != n_tokens:
            raise ValueError(f"There are {len(output)} labels for {n_tokens} tokens")
        return math.exp(model.log_probability(data, output, 1)[0])

    def marginal(self, y: str, pos: int) -> float:
        """The probability of label `y` at position `pos` of the current sequence."""
        marginals = self._marginals()
        if not len(marginals):
            return 0.0
        if not 0 <= operator.index(pos) < len(marginals):
            raise ValueError(f"Position {pos} is outside a sequence of {len(marginals)} tokens")
        return marginals[pos][self._number(y)]

    def _marginals(self) -> list[list[float]]:
        model, current = self._opened(), self._current
        if current.marginals is None and current.data is not None:
            current.marginals = model.label_table(current.data, 1, marginals=True).tolist()
        return current.marginals or []

    def _number(self, label: Any) -> int:
        number = self._numbers.get(label if type(label) is str else as_text(label, "a label"))
        if number is None:
            raise RuntimeError(f"The model has no label {label!r}")
        return number

    def info(self) -> ParsedDump:
        """The header, labels, attributes, transitions and state features of the model."""
        if self._model is None:
            raise RuntimeError(_CLOSED)
        return read_dump(self._data)

    def dump(self, filename: Any = None) -> None:
        """Write the model as text, to a file or to standard output."""
        from structlearn.formats.atomic import write_atomically  # Tagging needs no formats.

        lines = dump_lines(self.info())
        if filename is None:
            sys.stdout.writelines(lines)
        else:
            write_atomically(Path(os.fsdecode(filename)), "".join(lines).encode())
