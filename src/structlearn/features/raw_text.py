"""The built-in features of tokens that were cut from raw text.

Beside those of words, they have what only the text shows: spaces, how else a word is written,
and which words are used as it is.
"""

import functools
import unicodedata
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from structlearn._arrays import Bytes, starts_of
from structlearn.data.inputs import Inputs
from structlearn.data.passages import Passages
from structlearn.features.clusters import SIZES, word_clusters
from structlearn.features.columns import Column
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.phrases import Text, number_names
from structlearn.features.templates import Cell, Template
from structlearn.features.vocabulary import Vocabulary
from structlearn.features.words import WORD_TEMPLATES
from structlearn.limits import MAX_VALUE
from structlearn.linear.base import Term
from structlearn.linear.rows import Rows, SparseRows, side_by_side

_WORD, _SPACE, _SCRIPT, _USAGE = range(4)
_CLUSTERS = range(4, 4 + len(SIZES))
_COLUMN_NAMES = ("shape", "space", "script", "usage", *(f"cluster{size}" for size in SIZES))
_CLUSTER_NAMES = ["rare", *map(str, range(1, 256))]
_LEVELS, _LEVEL_NAMES = (1, 3, 10), ("never", "seldom", "at times", "often")
_USAGES = [
    *(f"capital, {level} lower" for level in _LEVEL_NAMES),
    *(f"{own} lower, {other} capital" for own in _LEVEL_NAMES for other in _LEVEL_NAMES),
    "no case",
]
_PIECE, _LONGEST_CUT = 4, 24


def _feature(*cells: tuple[int, int]) -> Template:
    name = "|".join(f"{_COLUMN_NAMES[column]}[{offset}]" for column, offset in cells)
    pieces: Template = [f"{name}="]
    for column, offset in cells:
        pieces += [Cell(offset, column, "shape" if column == _WORD else "text"), "|"]
    return pieces[:-1]


_TEMPLATES: list[Template] = [
    *WORD_TEMPLATES,
    _feature((_SPACE, 0), (_WORD, 0), (_SPACE, 1)),
    _feature((_WORD, -1), (_SPACE, 0), (_WORD, 0)),
    _feature((_WORD, 0), (_SPACE, 1), (_WORD, 1)),
    _feature((_SCRIPT, -1), (_SCRIPT, 0)),
    _feature((_SCRIPT, 0), (_SCRIPT, 1)),
    *(_feature((_USAGE, offset)) for offset in (-1, 0, 1)),
    _feature((_WORD, -1), (_USAGE, 0)),
    *(_feature((column, offset)) for column in _CLUSTERS for offset in (-1, 0, 1)),
]
_VALUES = {"text": 2.0, "lower[0]=": 2.0} | dict.fromkeys(
    ("bias", "cluster", "long_shape", "script", "shape", "space"), 0.5
)
"""By the start of the name. Coarse features are many and alike, and would outvote the word."""


class RawTextEncoder(TemplateEncoder):
    kind = "raw text"
    saved = ("templates", "values", "levels")
    reads_in_parts = False

    def __init__(
        self,
        templates: Sequence[Sequence[Any]],
        values: Sequence[float],
        words: Bytes,
        levels: Bytes,
        names: Any = None,
    ) -> None:
        """For each of the training `words`, `levels` has how often it was in lower case and with
        a capital, and then its clusters. A last row is for other words."""
        super().__init__(templates, True, names)
        self.words, self.levels = Vocabulary(words), levels
        self.values = list(map(float, values))
        has_shape = levels.shape == (self.words.size + 1, 2 + len(SIZES))
        if not has_shape or levels[:, :2].max() > len(_LEVELS):
            raise ValueError("the counts of words do not fit them")
        if len(values) != len(templates) or not all(0 < x < MAX_VALUE for x in self.values):
            raise ValueError("the templates' values do not fit them")

    @classmethod
    def for_passages(cls, passages: Inputs) -> Self:
        (distinct, numbers), words = Column.of_cells(passages.tokens), Vocabulary()
        lowered = number_names(words, list(map(str.lower, distinct)), grow=True)[numbers]
        cases = _cases(distinct)[numbers]
        # After a full stop, or at the start, a capital says nothing of the word.
        follows_word = np.roll(np.array(list(map(str.isalnum, distinct)))[numbers], 1)
        follows_word[passages.starts[:-1]] = False
        counts = [
            np.bincount(lowered[chosen], minlength=words.size + 1)
            for chosen in (cases == 0, (cases == 1) & follows_word)
        ]
        levels = np.digitize(np.column_stack(counts), _LEVELS).astype(np.uint8)
        levels = np.hstack([levels, word_clusters(lowered, len(levels))])
        values = [
            next((x for start, x in _VALUES.items() if str(own[0]).startswith(start)), 1.0)
            for own in _TEMPLATES
        ]
        return cls(_TEMPLATES, values, words.packed(), levels)

    def state(self) -> dict[str, Any]:
        return super().state() | {"words": self.words.packed()}

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        assert isinstance(inputs, Passages)
        words = self._column(inputs, _WORD)
        scripts = Column.of_cells([_script(word[0]) for word in words.distinct])
        known = number_names(self.words, list(map(str.lower, words.distinct)), grow=False)
        levels = self.levels[known].T.astype(np.int32)
        columns = {
            _WORD: words,
            _SPACE: Column(["no", "yes"], inputs.spaces()),
            _SCRIPT: Column(scripts.distinct, scripts.numbers[words.numbers]),
            _USAGE: Column(_USAGES, _usages(words.distinct, *levels[:2])[words.numbers]),
        }
        for column, clusters in zip(_CLUSTERS, levels[2:], strict=True):
            columns[column] = Column(_CLUSTER_NAMES, clusters[words.numbers])
        expanded = self._expanded(inputs, columns, learn).sparse
        assert expanded is not None
        return Rows(inputs.starts, side_by_side([self._pieces(words, learn), expanded]))

    def refill(self, inputs: Inputs, term: Term) -> bool:
        """Its pieces of words come from no template."""
        return False

    def _pieces(self, words: Column, learn: bool) -> SparseRows:
        """Each four neighbouring characters of a word, wherever they lie in it."""
        lowered = [word.lower()[:_LONGEST_CUT] for word in words.distinct]
        lengths = np.fromiter(map(len, lowered), np.int64, len(lowered))
        counts = np.maximum(lengths - _PIECE + 1, 0)
        firsts = _runs(starts_of(lengths)[:-1], counts)
        text = Text(list("".join(lowered)))
        found = text.look_up(
            self.vocabulary, (firsts, firsts + _PIECE), 4 * _PIECE, b"piece=", grow=learn
        )
        columns = found[_runs(starts_of(counts)[words.numbers], counts[words.numbers])]
        return SparseRows(
            starts_of(counts[words.numbers]), columns, np.zeros(0), self.vocabulary.size
        )


def _runs(firsts: Any, counts: Any) -> Any:
    """The numbers from each first on, end to end."""
    starts = starts_of(counts)
    return np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])


def _usages(words: list[str], lower: Any, capital: Any) -> Any:
    """Chiefly how a word is written elsewhere, so that training's own tokens are not special."""
    size = len(_LEVEL_NAMES)
    # In training, a word has always been seen at least once.
    options = size + size * np.maximum(lower, 1) + capital, lower, len(_USAGES) - 1
    return np.choose(_cases(words), options).astype(np.int32)


def _cases(words: list[str]) -> Any:
    """0 for a word in lower case, 1 for one with a capital, and 2 for one with no case."""
    is_lower = np.fromiter(map(str.islower, words), bool, len(words))
    has_capital = np.fromiter(map(str.__ne__, words, map(str.lower, words)), bool, len(words))
    return np.where(is_lower, 0, 2 - has_capital)


@functools.cache
def _script(character: str) -> str:
    """For a letter, the first word of its name in Unicode, such as LATIN or KATAKANA."""
    category = unicodedata.category(character)
    name = unicodedata.name(character, "").replace("HALFWIDTH ", "").replace("FULLWIDTH ", "")
    return name.replace("-", " ").partition(" ")[0] if category[0] == "L" else category[0]
