"""What an HMM makes of its tokens: words, symbols, measurements or counted features."""

from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label, distinct_labels, number_labels, sort_labels
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.choice import choose_encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.templates import Templates
from structlearn.generative.back_off import BACK_OFF_TEMPLATES
from structlearn.generative.emissions import Emissions, choose_emissions
from structlearn.tasks.tagging import are_bare, as_rows


def _are_symbols(inputs: Sequences, *, bare: bool) -> bool:
    """True for bare integers, and for a column of integers from 0 or 1 up with few gaps."""
    try:
        columns = [np.asarray(block) for _, block in inputs.blocks()]
    except ValueError:  # Rows of different lengths, which the encoder will report.
        return False
    if not all(column.dtype.kind in "biu" for column in columns):
        return False
    values = [] if bare else np.unique(np.concatenate(columns, axis=None)).tolist()
    return bare or (values[0] in (0, 1) and values[-1] < 2 * len(values))


def read_emissions(
    distribution: str,
    features: str | Templates,
    inputs: Sequences,
    gold: Ints,
    site_weights: Floats,
    n_symbols: int = 0,
) -> Emissions:
    """If fewer than `n_symbols` integers occur, the symbols are those from 0 up to it."""
    bare, inputs = are_bare(inputs), as_rows(inputs)
    encoder: Encoder = choose_encoder(features, inputs)
    if isinstance(encoder, TemplateEncoder) and encoder.words_only:
        if distribution == "gaussian":
            raise InputError('distribution="gaussian" needs numbers, but X has words')
        plain = distribution == "categorical"
        encoder = SymbolEncoder() if plain else TemplateEncoder(BACK_OFF_TEMPLATES, words_only=True)
        return Emissions("categorical", encoder, encoder.encode(inputs, learn=True))
    if isinstance(encoder, TableEncoder):
        encoder.text_length = 0.0  # Words are counted, not scaled.
    if distribution == "categorical" and isinstance(encoder, TableEncoder) and not encoder.numeric:
        distribution = "auto"
    elif distribution == "categorical" or (
        distribution == "auto"
        and encoder.widths() == {"dense": 1}
        and _are_symbols(inputs, bare=bare)
    ):
        return _symbols(inputs, n_symbols)
    rows = encoder.encode(inputs, learn=True)
    return choose_emissions(distribution, encoder, rows, gold, site_weights)


def _symbols(inputs: Sequences, n_symbols: int) -> Emissions:
    encoder = SymbolEncoder()
    rows = encoder.encode(inputs, learn=True)
    if len(encoder.symbols) < n_symbols:
        encoder = SymbolEncoder(range(n_symbols))
        rows = encoder.encode(inputs, learn=True)
    return Emissions("categorical", encoder, rows)


def read_labels(
    inputs: Sequences, y: Any, sample_weight: Any, n_states: int | None
) -> tuple[list[Label], Ints, Floats]:
    """The labels, each token's label number (-1 if unknown), and the sequences' weights."""
    if y is None and len(inputs) and all(map(_is_pair, inputs.items)):
        raise InputError("X holds pairs (x, y), but an HMM takes no source: call fit(X, y)")
    data = Labelled(inputs, inputs if y is None else _with_unknown_labels(y, inputs))
    labels = [] if y is None else distinct_labels(data.outputs, allow_unknown=True)
    if not labels and n_states is None:
        raise InputError("y has no labels, so n_states must say how many states there are")
    if labels and n_states not in (None, len(labels)):
        raise InputError(f"n_states is {n_states}, but y has {len(labels)} labels")
    gold = np.full(inputs.starts[-1], -1, np.int32)
    if labels:
        gold += number_labels(data.outputs.tokens, [None, *labels])
    return labels or sort_labels(range(n_states or 0)), gold, data.sample_weights(sample_weight)


def _with_unknown_labels(y: Any, inputs: Sequences) -> Sequences:
    lengths = np.diff(inputs.starts).tolist()
    if np.iterable(y) and not isinstance(y, str):
        y = [
            [None] * lengths[i] if labels is None and i < len(lengths) else labels
            for i, labels in enumerate(y)
        ]
    return Sequences(y, "y")


def _is_pair(item: Any) -> bool:
    """Whether it looks like tokens and their labels, which must not be read as two tokens."""
    if not (isinstance(item, tuple) and len(item) in (2, 3)):
        return False
    return isinstance(item[0], list) and isinstance(item[1], list) and len(item[0]) == len(item[1])
