"""Ways to write one text that the stages must not tell apart."""

import itertools
import re

import numpy as np

from structlearn._arrays import Longs, starts_of
from structlearn.data.words import UNSPACED

_CLOSES = re.compile(r"[.,;:!?%)\]}…]+|'[^\W\d]+|n't", re.IGNORECASE).fullmatch
_OPENS = re.compile(r"[(\[{¿¡]|[^\W\d]+'").fullmatch
_QUOTES = set('"“”„«»')
_IS_UNSPACED = re.compile(f"[{UNSPACED}\u3001-\u303f\uff01-\uff20]").match


def straight(text: str) -> str:
    """With one kind of apostrophe: treebanks mostly have the one, and typeset texts the other."""
    return text.replace("\u2019", "'")


def as_written(text: str, firsts: Longs, stops: Longs) -> tuple[str, Longs, Longs]:
    """If a space follows every token, the text and its tokens with the spacing that is usual."""
    if (firsts[1:] == stops[:-1]).any():
        return text, firsts, stops
    tokens = list(map(text.__getitem__, map(slice, firsts, stops)))
    gaps = list(map(text.__getitem__, map(slice, stops, [*firsts[1:], len(text)])))
    is_quoting = False
    for at, (left, right) in enumerate(itertools.pairwise(tokens)):
        if left in _QUOTES:
            is_quoting = not (is_quoting or _CLOSES(right))
        is_quote = is_quoting and (left in _QUOTES or right in _QUOTES)
        is_unspaced = _IS_UNSPACED(left[-1]) or _IS_UNSPACED(right)
        if gaps[at] == " " and (_OPENS(left) or _CLOSES(right) or is_quote or is_unspaced):
            gaps[at] = ""
    pieces = list(map(str.__add__, tokens, gaps))
    starts = starts_of(list(map(len, pieces)))[:-1]
    return "".join(pieces), starts, starts + np.subtract(stops, firsts)
