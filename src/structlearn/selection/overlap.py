"""Whether data that should be new was drawn from the training set."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.frames import as_columns, is_frame, unwrapped
from structlearn.selection.examples import Examples

_EXCESS, _LEAST_COPIES = 0.2, 10


def is_drawn_from(train: Examples, other: Examples) -> bool:
    """Short sentences and categories repeat by nature, so copies count only in excess of the
    share of training examples that have a copy themselves."""
    if other.same_as(train):
        return True
    counts = Counter(_keys(train))
    natural = sum(n for n in counts.values() if n > 1) / len(train)
    excess = sum(key in counts for key in _keys(other)) - natural * len(other)
    return excess >= max(_EXCESS * len(other), _LEAST_COPIES)


def _keys(data: Examples) -> Iterable[int]:
    X = unwrapped(data.X)
    if sparse.issparse(X):
        X = zip(*(np.split(half, X.indptr[1:-1]) for half in (X.indices, X.data)), strict=True)
    elif isinstance(X, Mapping) or is_frame(X):
        X = zip(*as_columns(X).values(), strict=True)
    return map(_key, zip(X, data.y, strict=True))


def _key(value: Any) -> int:
    if isinstance(value, tuple):
        return hash(tuple(map(_key, value)))
    if sparse.issparse(value):
        return _key(sparse.find(value))
    return hash(value.tobytes() if isinstance(value, np.ndarray) else repr(value))
