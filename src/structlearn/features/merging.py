"""Joins encoders that began alike, and have each learnt from another part of a corpus."""

import numpy as np

from structlearn.features.arcs import ArcEncoder
from structlearn.features.base import Encoder, NamingEncoder
from structlearn.features.graphs import GraphEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.names import Names
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.segments import SegmentEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.vocabulary import Vocabulary


def merge(encoder: Encoder, other: Encoder) -> None:
    """Teach `encoder` what `other` knows. Its own columns keep their numbers."""
    assert isinstance(other, type(encoder))
    theirs = vars(other)
    if isinstance(encoder, GraphEncoder | RescaledEncoder | SegmentEncoder):
        merge(encoder.inner, theirs["inner"])
    if isinstance(encoder, NamingEncoder | SegmentEncoder):
        _add_names(encoder.vocabulary, theirs["vocabulary"])
    match encoder:
        case NamedEncoder():
            for key, width in theirs["vectors"].items():
                encoder.vectors.setdefault(key, width)
        case TableEncoder():
            for pair in theirs["pairs"]:
                encoder.pairs.setdefault(pair, len(encoder.pairs))
        case SegmentEncoder():
            encoder.max_length = max(encoder.max_length, theirs["max_length"])
            added = np.repeat([False, True], encoder._numbers_of_new_columns())
            encoder.of_spans = np.append(encoder.of_spans, added)
        case ArcEncoder():
            assert isinstance(other, ArcEncoder)
            encoder.merge(other)


def _add_names(vocabulary: Vocabulary, other: Vocabulary) -> None:
    names = Names(0)
    names.text, names.starts, names.count = other.text, other.starts, other.size
    names.hashes = np.empty(other.size, np.int64)
    Vocabulary.number(vocabulary, names, grow=True)  # As they are stored, even if hashed.
