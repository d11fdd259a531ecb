"""What is true of a pair of words, rather than of either: bit fields, one number for each arc."""

import numpy as np

from structlearn._arrays import Ints, Longs
from structlearn._kernels.compiling import inlined, kernel
from structlearn.features.arcs.attributes import UPOS, Words
from structlearn.linear.hashed import LENGTH_BITS, SIDE_BITS

_COMPARED = ("Case", "Number", "Gender", "Person", "xpos", "lemma")
_COUNTED = ("VERB", "PUNCT", "CCONJ", "NOUN")
_WIDTHS = {
    "side": SIDE_BITS,
    "length": LENGTH_BITS,
    **{f"same_{name}": 2 for name in _COMPARED},  # Or different, or not both given.
    **{f"n_{tag}": 2 for tag in _COUNTED},  # Between the two, up to 3.
    "rival": 1,  # Whether a word with the head's tag comes between.
    "sibling": 1,  # Likewise with the dependent's tag,
    "case_mate": 1,  # and with its case.
}
_SHIFTS = np.cumsum([0, *_WIDTHS.values()]).tolist()
MASKS = {name: (1 << _WIDTHS[name]) - 1 << at for name, at in zip(_WIDTHS, _SHIFTS, strict=False)}
"""The fields of the lower half. The upper half has a bit for each tag that comes between."""

_N_COMPARED, _COUNTED_TAGS = len(_COMPARED), tuple(map(UPOS.index, _COUNTED))
_AGREEMENT_AT, _COUNTS_AT, _RIVAL_AT = _SHIFTS[2], _SHIFTS[2 + _N_COMPARED], _SHIFTS[-4]
_ROOT = 3


def arc_contexts(words: Words, starts: Longs, arc_starts: Longs) -> Longs:
    """For each sentence, a matrix [dependent, head] with the root on its diagonal."""
    compared = np.stack(list(map(words.attribute, _COMPARED)), axis=1).view(np.int32)
    contexts = np.empty(arc_starts[-1], np.int64)
    _fill(starts, arc_starts, words.tag_numbers(), compared.ravel(), contexts)
    return contexts


@kernel
def _fill(starts: Longs, arc_starts: Longs, tags: Ints, compared: Ints, contexts: Longs) -> None:
    for example in range(len(starts) - 1):
        first, end = starts[example], starts[example + 1]
        for word in range(first, end):
            row = contexts[arc_starts[example] + (word - first) * (end - first) :]
            row[word - first] = _ROOT | _ROOT << SIDE_BITS
            dependent = compared[word * _N_COMPARED :]
            for step in (-1, 1):
                between = passed = 0
                for head in range(word + step, end if step > 0 else first - 1, step):
                    other, tag = compared[head * _N_COMPARED :], tags[head]
                    context = _placement(head - word) | _agreement(dependent, other) | passed
                    row[head - first] = context | (between >> tag & 1) << _RIVAL_AT | between << 32
                    between |= 1 << tag
                    passed = _counted(passed, tag) | int(tag == tags[word]) << _RIVAL_AT + 1
                    passed |= int(dependent[0] != 0 and dependent[0] == other[0]) << _RIVAL_AT + 2


@inlined
def _placement(offset: int) -> int:
    distance, after = abs(offset), int(offset > 0)
    grade = min(distance, 4) - 1 + (distance > 5) + (distance > 10)
    return 1 + after | 4 + 2 * grade + after << SIDE_BITS


@inlined
def _agreement(dependent: Ints, other: Ints) -> int:
    fields = 0
    for at in range(_N_COMPARED):
        if dependent[at] and other[at]:
            fields |= 1 + (dependent[at] == other[at]) << _AGREEMENT_AT + 2 * at
    return fields


@inlined
def _counted(passed: int, tag: int) -> int:
    for at in range(len(_COUNTED_TAGS)):
        if tag == _COUNTED_TAGS[at] and passed >> _COUNTS_AT + 2 * at & 3 < 3:
            passed += 1 << _COUNTS_AT + 2 * at
    return passed
