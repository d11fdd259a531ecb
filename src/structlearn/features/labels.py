"""Labels as users give them, and as the numbers that structures use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from structlearn._kernels.arrays import Ints
from structlearn.errors import InputError
from structlearn.features.inputs import Sequences, describe
from structlearn.limits import MAX_LABELS

Label = str | int


def check_lengths(inputs: Sequences, outputs: Sequences) -> None:
    if len(inputs) != len(outputs):
        raise InputError(f"X has {len(inputs)} examples, but y has {len(outputs)}")
    n_tokens, n_labels = np.diff(inputs.starts), np.diff(outputs.starts)
    for example in np.flatnonzero(n_tokens != n_labels)[:1]:
        raise InputError(
            f"example {example} has {n_tokens[example]} tokens, but {n_labels[example]} labels"
        )


def distinct_labels(outputs: Sequences) -> list[Label]:
    """In sorted order, integers first."""
    kinds = set(map(type, outputs.tokens))
    if not all(issubclass(kind, str | int | np.integer | np.bool_) for kind in kinds):
        for row, label in enumerate(outputs.tokens):
            if not isinstance(label, str | int | np.integer | np.bool_):
                problem = f"a label must be a string or an integer, not {describe(label)}"
                raise InputError(f"{outputs.locate(row)}: {problem}")
    return sort_labels([x.item() if isinstance(x, np.generic) else x for x in set(outputs.tokens)])


def sort_labels(labels: Sequence[Label]) -> list[Label]:
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"there are {len(labels):,} distinct labels, and the limit is {MAX_LABELS:,}. "
            "Are the inputs and the labels the right way round?"
        )
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def number_labels(given: Sequence[Any], labels: Sequence[Label]) -> Ints:
    numbers = {label: number for number, label in enumerate(labels)}
    return np.fromiter(map(numbers.__getitem__, given), np.int32, len(given))
