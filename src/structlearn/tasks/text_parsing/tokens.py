"""The first stage: whether a token ends after each character."""

import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Longs
from structlearn.data import tokenising
from structlearn.features.spelling import Spelling
from structlearn.model import Model
from structlearn.tasks.text_parsing.choices import Classify, log_odds

LONGEST_TOKEN = 1000
"""In characters."""
_REACH = 12
_SPACES = [code for code in range(0x3001) if chr(code).isspace()]
_INNER_SPACES = 0x20, 0xA0, 0x2009, 0x202F
"""Those that a token may hold: a typeset 10 000 has a thin or no-break one."""
_LATE_JAMO = 0x1160, 0x11FF
_EMOJI = (0x2600, 0x27C0), (0xFE0F, 0xFE10), (0x1F000, 0x1FB00)
_URL = re.compile(r"https?://[\w.~:/?#@!$&*+=%-]*[\w/=]", re.ASCII)
_AT_DASH = re.compile(r"\w(?=—)|—(?=\w)")


class _Characters:
    """Those of a text that are no spaces. `squeezed` has one space for each run of them."""

    def __init__(self, text: str) -> None:
        codes = tokenising.code_points(text + " ")
        is_space = np.isin(codes, _SPACES, kind="table")
        self.places = places = np.flatnonzero(~is_space)
        self.gaps = np.diff(places, append=len(codes) + 2) - 1
        self.is_one_space = (self.gaps == 1) & np.isin(codes[places + 1], _INNER_SPACES)
        is_kept = ~(is_space & np.roll(is_space, 1))
        self.codes = np.where(is_space, ord(" "), codes)[is_kept].astype(np.uint32)
        self.squeezed = self.codes.tobytes().decode("utf-32-le", "surrogatepass")
        self.at = np.flatnonzero(self.codes != ord(" "))
        atoms = tokenising.Tokens([self.squeezed])
        self.ends_atom = np.isin(self.at + 1, atoms.stops, kind="table")
        following, kinds = self.codes[self.at + 1], atoms.kinds
        # A letter with its marks, an emoji and a flag each stay whole.
        is_joined = np.isin(kinds[self.at], (tokenising.MARK, tokenising.FLAG)) & ~self.ends_atom
        self.holds_on = (
            (kinds[self.at + 1] == tokenising.MARK)
            | (is_joined & (kinds[self.at + 1] >= tokenising.ALONE))
            | ((following >= _LATE_JAMO[0]) & (following <= _LATE_JAMO[1]))
        )

    def undecided(self, has_spaces: bool) -> NDArray[np.bool_]:
        return ((self.gaps == 0) | (self.is_one_space & has_spaces)) & ~self.holds_on

    def features(self, chosen: NDArray[np.bool_]) -> list[Any]:
        """Of the place after each chosen character."""
        spelling, cut = Spelling(self.squeezed), self.at[chosen] + 1
        is_space = self.codes == ord(" ")
        is_sign = ~(is_space | np.strings.isalnum(self.codes.view("U1")))
        chunks = np.flatnonzero(is_space | np.roll(is_space, 1))
        runs = np.flatnonzero(is_space | is_sign | np.roll(is_space | is_sign, 1))
        (first, stop), (run_first, run_stop) = (_around(x, cut) for x in (chunks, runs))
        text, lower, shape = spelling.text, spelling.lower, spelling.shape
        left, right, pair = lower(first, cut), lower(cut, stop), shape(cut - 1, cut + 1)
        left_run, right_run = lower(run_first, cut), lower(cut, run_stop)
        # Which signs a chunk has tells an address or a number from a word.
        bits = np.where(is_sign, 1 << self.codes.astype(np.int64) % 61, 0)
        signs = np.bitwise_or.reduceat(bits, chunks)[chunks.searchsorted(cut - 1, "right") - 1]
        windows = (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3), (2, 2)
        return [
            *(lower(cut - before, cut + after) for before, after in (*windows, (3, 1), (1, 3))),
            *(shape(cut - a, cut + b) for a, b in ((1, 1), (2, 1), (1, 2), (2, 2), (3, 2), (2, 3))),
            *((x, pair) for x in (left, right, left_run, right_run, signs)),
            (left, right),
            (left_run, right_run),
            (text(first, cut), lower(cut, cut + 1)),
            (shape(first, cut), shape(cut, stop)),
            (shape(first, cut), lower(cut, stop)),
            (right, shape(stop + 1, stop + 2), shape(first, first + 1)),
            (left_run, lower(cut, _around(runs, cut + 1)[1].clip(cut + 1))),
        ]


def _around(edges: Longs, cuts: Longs) -> tuple[Longs, Longs]:
    """The nearest edge before each cut, and the nearest after, but within reach."""
    edges = np.concatenate([[0], edges, edges[-1:] + 2])
    before, after = edges[edges.searchsorted(cuts) - 1], edges[edges.searchsorted(cuts, "right")]
    return np.maximum(before, cuts - _REACH), np.minimum(after, cuts + _REACH)


def train_tokens(text: str, stops: Longs, classify: Classify) -> Model:
    characters = _Characters(text)
    ends = np.isin(characters.places + 1, stops)
    has_spaces = bool((~ends & (characters.gaps > 0)).any())
    chosen = characters.undecided(has_spaces)
    chosen[-1] |= not chosen.any()
    model = classify(characters.features(chosen), ends[chosen].astype(int))
    # If no two tokens touch, the treebank does not show where to cut.
    model.notes = {"spaces": has_spaces, "by_rule": not (ends & (characters.gaps == 0)).any()}
    touching = characters.at[characters.gaps == 0]
    model.notes["signs"] = _signs(characters.codes[np.append(touching, touching + 1)])
    return model


def _signs(codes: NDArray[np.uint32]) -> str:
    distinct = map(chr, np.unique(codes).tolist())
    return "".join(x for x in distinct if unicodedata.category(x)[0] in "PS")


def find_tokens(model: Model, text: str, n_jobs: int | None) -> tuple[Longs, Longs]:
    """Where each starts and stops."""
    characters = _Characters(text)
    ends, chosen = characters.gaps > 0, characters.undecided(model.notes["spaces"])
    if chosen.any():
        ends[chosen] = log_odds(model, characters.features(chosen), n_jobs) > 0
    # Few treebanks have emoji to learn from.
    is_emoji = np.any([(characters.codes >= a) & (characters.codes < b) for a, b in _EMOJI], axis=0)
    # Nor is anything known of a sign that touched nothing in training.
    signs = _signs(characters.codes)
    new = set(signs).difference(model.notes.get("signs", signs))
    is_apart = is_emoji | np.isin(characters.codes, list(map(ord, new)))
    by_rule = model.notes["by_rule"] | is_apart[characters.at] | is_apart[characters.at + 1]
    ends |= by_rule & characters.ends_atom & ~characters.holds_on
    # Treebanks have too few of these to learn that a dash parts words, and that a URL is one.
    dashes = [found.start() for found in _AT_DASH.finditer(characters.squeezed)]
    ends |= np.isin(characters.at, dashes) & ~characters.holds_on
    for url in _URL.finditer(characters.squeezed):
        first, stop = characters.at.searchsorted(url.span())
        ends[first : stop - 1] = False
    order = np.arange(len(ends))
    lengths = order - np.maximum.accumulate(np.where(np.roll(ends, 1), order, 0)) + 1
    ends |= (lengths % LONGEST_TOKEN == 0) & ~characters.holds_on
    return characters.places[np.roll(ends, 1)], characters.places[ends] + 1
