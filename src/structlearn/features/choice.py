"""Which encoder "auto" stands for, by the form of the inputs."""

import numbers
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.inputs import Inputs, Items, describe
from structlearn.errors import InputError
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.base import Encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.specification import specification
from structlearn.features.table import TableEncoder
from structlearn.features.table_columns import columns_of_frames, has_strings, rows_as_columns
from structlearn.features.text import TextEncoder
from structlearn.features.words import WORD_TEMPLATES


def choose_encoder(features: Any, inputs: Inputs, hash_bits: int | None = None) -> Encoder:
    """A new encoder of tokens, by the argument `features`."""
    return specification(features).new_encoder(inputs, hash_bits, token_encoder)


def token_encoder(inputs: Inputs, hash_bits: int | None) -> Encoder:
    return (_table(inputs, hash_bits) or _by_first_token(inputs)).hashed(hash_bits, inputs)


def row_encoder(inputs: Inputs, hash_bits: int | None) -> Encoder:
    """For a classifier with a penalty, under which texts are scaled to one length."""
    if table := _table(inputs, hash_bits):
        table.hashed(hash_bits, inputs).scale_texts()
        return NamedEncoder() if _are_plain_dicts(inputs, table) else table
    encoder = _by_first_token(inputs).hashed(hash_bits, inputs)
    return RescaledEncoder(encoder, "unit") if encoder.kind == TextEncoder.kind else encoder


def _table(inputs: Inputs, hash_bits: int | None) -> TableEncoder | None:
    if (frame := inputs.first_frame) is not None:
        if frame.holds_only_numbers:
            return None
        table = TableEncoder.for_columns(columns_of_frames(inputs, frame), inputs)
        table.scale_texts()
        return table
    _, block = next(inputs.blocks())
    if isinstance(block, Mapping):
        return TableEncoder.for_columns(block)
    if isinstance(inputs, Items) and hash_bits is None and (columns := rows_as_columns(block)):
        return TableEncoder.for_columns(columns)
    return None


def _are_plain_dicts(inputs: Inputs, table: TableEncoder) -> bool:
    """Whether names would give the table's own features, and leave later rows free to differ."""
    _, rows = next(inputs.blocks())
    return not (
        isinstance(rows, Mapping)
        or table.texts
        or any(has_strings(map(operator.itemgetter(name), rows)) for name in table.numeric)
    )


def _by_first_token(inputs: Inputs) -> Encoder:
    if (frame := inputs.first_frame) is not None:
        return ArrayEncoder("dense", len(frame.names), frame.names)
    _, block = next(inputs.blocks())
    if sparse.issparse(block):
        return ArrayEncoder("sparse", block.shape[-1])
    token = block[0]
    if isinstance(token, str) and isinstance(inputs, Items):
        return TextEncoder(splits_unspaced=True)
    if isinstance(token, str):
        return TemplateEncoder(WORD_TEMPLATES, words_only=True)
    if isinstance(token, bytes) or not np.iterable(token):
        raise InputError(
            f"{inputs.locate(0)}: a token is a word, a list of feature names, a dict or a row of "
            f"numbers, not {describe(token)}. Put a single sequence in a list."
        )
    return ArrayEncoder("dense", len(list(token))) if _starts_with_number(token) else NamedEncoder()


def _starts_with_number(token: Any) -> bool:
    if not isinstance(token, list | tuple | np.ndarray) or not len(token):
        return False
    return isinstance(token[0], numbers.Real | np.bool_ | None)
