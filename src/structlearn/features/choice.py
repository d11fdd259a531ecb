"""Which encoder reads a user's tokens."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from structlearn.data.frames import Frame, column_names
from structlearn.data.inputs import Inputs, Items, describe
from structlearn.errors import InputError
from structlearn.features.arcs import ArcEncoder
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.base import Encoder, NamingEncoder
from structlearn.features.custom import CustomEncoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.gaussian import GaussianEncoder
from structlearn.features.graphs import GraphEncoder
from structlearn.features.hashing import HashedVocabulary
from structlearn.features.kernel import Kernel, KernelEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.segments import SegmentEncoder
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.table_columns import columns_of_frames, rows_as_columns
from structlearn.features.templates import Templates, columns_of, parse_templates
from structlearn.features.text import TextEncoder
from structlearn.features.words import WORD_TEMPLATES

ENCODERS: dict[str, type[Encoder]] = {
    encoder.kind: encoder
    for encoder in (
        ArcEncoder,
        ArrayEncoder,
        CustomEncoder,
        GaussianEncoder,
        GraphEncoder,
        KernelEncoder,
        NamedEncoder,
        RescaledEncoder,
        SegmentEncoder,
        SymbolEncoder,
        TableEncoder,
        TemplateEncoder,
        TextEncoder,
    )
}


def check_features(features: Any) -> bool:
    """Check the `features` argument of a chain, and say whether it allows transitions."""
    if isinstance(features, Templates):
        return parse_templates(features.text).transitions
    check_kernel(features, ", Templates(text)")
    return True


def refuse_pair_templates(features: Any, estimator: str) -> None:
    if isinstance(features, Templates) and parse_templates(features.text).n_pair_templates:
        raise InputError(f"the transitions of {estimator} cannot depend on the input: use a bare B")


def check_kernel(features: Any, others: str = "") -> None:
    if isinstance(features, Kernel):
        features.check()
    elif not isinstance(features, str) or features != "auto":
        raise InputError(f'features must be "auto"{others} or a Kernel, not {features!r}')


def choose_encoder(
    features: str | Templates | Kernel, inputs: Inputs, hash_bits: int | None = None
) -> Encoder:
    """By the `features` argument or, where that is "auto", by the first token."""
    if isinstance(features, Kernel):
        return KernelEncoder(choose_encoder("auto", inputs, hash_bits), features.get_params())
    encoder = _reader(features, inputs, hash_bits is not None)
    if hash_bits is None:
        return encoder
    if not isinstance(encoder, NamingEncoder):
        raise InputError(
            "hash_bits applies to words, texts, templates, and lists or dicts of named features, "
            f"but {inputs.name} is {'a table' if encoder.reads_tables else 'numbered columns'}"
        )
    encoder.vocabulary = HashedVocabulary(int(hash_bits))
    return encoder


def _reader(features: str | Templates, inputs: Inputs, hashed: bool) -> Encoder:
    if isinstance(features, Templates):
        parsed = parse_templates(features.text)
        n_read = max(columns_of(parsed.templates), default=0) + 1
        columns = column_names(inputs.first_frame)[:n_read]
        return TemplateEncoder(
            parsed.templates, False, None, parsed.n_pair_templates, parsed.wapiti, columns
        )
    if inputs.first_frame is not None:
        return _frame_reader(inputs, inputs.first_frame)
    _, block = next(inputs.blocks())
    if isinstance(block, Mapping):
        return TableEncoder.for_columns(block)
    if isinstance(inputs, Items) and not hashed and (table := rows_as_columns(block)):
        return TableEncoder.for_columns(table)
    if sparse.issparse(block):
        return ArrayEncoder("sparse", block.shape[-1])
    token = block[0]
    if isinstance(token, str):
        return (
            TextEncoder(keeps_marks=True, splits_unspaced=True)
            if isinstance(inputs, Items)
            else TemplateEncoder(WORD_TEMPLATES, words_only=True)
        )
    if isinstance(token, bytes) or not np.iterable(token):
        raise InputError(
            f"{inputs.locate(0)}: a token is a word, a list of feature names, a dict or a row of "
            f"numbers, not {describe(token)}. Put a single sequence in a list."
        )
    if not isinstance(token, Mapping) and _starts_with_number(token):
        return ArrayEncoder("dense", len(list(token)))
    return NamedEncoder()


def _frame_reader(inputs: Inputs, first: Frame) -> Encoder:
    if first.holds_only_numbers:
        return ArrayEncoder("dense", len(first.names), first.names)
    encoder = TableEncoder.for_columns(columns_of_frames(inputs, first), inputs)
    encoder.scale_texts()
    return encoder


def _starts_with_number(token: Any) -> bool:
    if not isinstance(token, list | tuple | np.ndarray) or not len(token):
        return False
    return isinstance(token[0], numbers.Real | np.bool_ | None)
