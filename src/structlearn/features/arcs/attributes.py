"""What the parser knows of each word, as numbers. Python runs once for each distinct value."""

import functools
import operator
import zlib
from collections.abc import Callable, Collection, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.data.inputs import Inputs, describe
from structlearn.errors import InputError
from structlearn.features.columns import Column

Codes = NDArray[np.uint32]

FIELDS = ("form", "lemma", "upos", "xpos", "feats")
MORPHOLOGY = ("Case", "Number", "Gender", "Person", "VerbForm", "Mood", "Voice", "PronType")
_NEIGHBOURS = {
    # The nearest earlier word with one of the first tags, unless one of the second comes between.
    "marker": ("ADP", "NOUN PROPN PRON VERB AUX SCONJ CCONJ"),
    "opener": ("SCONJ CCONJ PART PUNCT WH", "VERB"),
    "clause": ("SCONJ WH", "VERB"),
    "auxiliary": ("AUX", "VERB PUNCT SCONJ CCONJ"),
    "joiner": ("CCONJ PUNCT", "NOUN PROPN VERB"),
}
ATTRIBUTES = (*FIELDS, *MORPHOLOGY, *_NEIGHBOURS, "suffix", "shape", "verbs")
"""Their meanings are part of the model format: a new meaning needs a new name."""
UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
N_TAGS, UNTAGGED = 31, len(UPOS)
_ABSENT = "_"
_EXAMPLE = '{"form": "dogs", "upos": "NOUN"}'


def code(text: str) -> int:
    """0 for a value that is absent."""
    return 0 if text in (_ABSENT, "") else zlib.crc32(text.encode(errors="surrogatepass"), 1)


class Words:
    def __init__(self, inputs: Inputs, ignored: Collection[str] = ()) -> None:
        _check_words(inputs)
        self._fields = {name: _field(inputs, name) for name in FIELDS}
        lengths = np.diff(inputs.starts)
        self._first = np.repeat(inputs.starts[:-1], lengths)
        self._end = np.repeat(inputs.starts[1:], lengths)
        self._positions = np.arange(len(self._first))
        self._fields |= dict.fromkeys(
            ignored, Column([_ABSENT], np.zeros(len(self._first), np.int32))
        )
        self._known: dict[str, Codes] = {}

    def has(self, field: str) -> NDArray[np.bool_]:
        """Whether each word has a value."""
        return self._mapped(field, lambda value: value not in (_ABSENT, "")) > 0

    def cells(self) -> list[tuple[str, ...]]:
        """Each word's first six columns in CoNLL-U."""
        columns = [np.array(values, object)[numbers] for values, numbers in self._fields.values()]
        ids = map(str, (self._positions - self._first + 1).tolist())
        return list(zip(ids, *columns, strict=True))

    def attribute(self, name: str, offset: int = 0) -> Codes:
        """Of each word's neighbour at that offset; 1 past the ends of its sentence."""
        if name not in self._known:
            self._known[name] = self._find(name).astype(np.uint32)
        if not offset:
            return self._known[name]
        at = self._positions + offset
        inside = (at >= self._first) & (at < self._end)
        return np.where(inside, self._known[name].take(at, mode="clip"), np.uint32(1))

    def tag_numbers(self) -> NDArray[np.int32]:
        """Places in UPOS. Other tags share the numbers after those, up to 30."""
        spare = N_TAGS - len(UPOS)
        return self._mapped(
            "upos", lambda tag: UPOS.index(tag) if tag in UPOS else len(UPOS) + code(tag) % spare
        ).astype(np.int32)

    def _find(self, name: str) -> NDArray[Any]:
        if name in MORPHOLOGY:
            return self._mapped("feats", lambda feats: code(_parsed(feats).get(name, _ABSENT)))
        if name in _NEIGHBOURS:
            wanted, barriers = (self._last_before(tags.split()) for tags in _NEIGHBOURS[name])
            found = (wanted >= self._first) & (wanted >= barriers)
            return np.where(found, self.attribute("lemma")[wanted], 0)
        match name:
            case "form":
                return self._mapped("form", lambda form: code(form.lower()))
            case "lemma":
                lemmas = self._mapped("lemma", lambda lemma: code(lemma.lower()))
                return np.where(lemmas, lemmas, self.attribute("form"))
            case "suffix":
                return self._mapped("form", lambda form: code(form.lower()[-2:]))
            case "shape":
                return self._mapped("form", lambda form: form[:1].isupper() + 2 * form.isalpha())
            case "verbs":
                seen = np.append(0, np.cumsum(self._is(["VERB"])))
                before, after = seen[:-1] - seen[self._first], seen[self._end] - seen[1:]
                return 3 * np.minimum(before, 2) + np.minimum(after, 2)
        return self._mapped(name, code)

    def _mapped(self, field: str, function: Callable[[str], int]) -> NDArray[np.int64]:
        values, numbers = self._fields[field]
        return np.array(list(map(function, values)), np.int64)[numbers]

    def _is(self, tags: list[str]) -> NDArray[np.bool_]:
        """WH stands for relative and interrogative words."""
        found = self._mapped("upos", tags.__contains__) > 0
        if "WH" in tags:
            found |= np.isin(self.attribute("PronType"), list(map(code, ("Rel", "Int", "Int,Rel"))))
        return found

    def _last_before(self, tags: list[str]) -> NDArray[np.int64]:
        places = np.where(self._is(tags), self._positions, -1)
        return np.maximum.accumulate(np.append(-1, places))[:-1]


@functools.lru_cache(4096)
def _parsed(feats: str) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in feats.split("|"))


def _check_words(inputs: Inputs) -> None:
    words = inputs.tokens
    are_mappings = all(issubclass(kind, Mapping) for kind in set(map(type, words)))
    if not (are_mappings and all(map(operator.methodcaller("__contains__", "form"), words))):
        row = next(i for i, w in enumerate(words) if not isinstance(w, Mapping) or "form" not in w)
        raise InputError(
            f"{inputs.locate(row)}: a word is a mapping with CoNLL-U's field names in lower case, "
            f'at least "form", such as {_EXAMPLE}, not {describe(words[row])}'
        )
    ids = list(map(operator.methodcaller("get", "id"), words))
    if not set(map(type, ids)) <= {int, type(None)}:
        for row, given in enumerate(ids):
            if isinstance(given, tuple) or (
                isinstance(given, str) and ("-" in given or "." in given)
            ):
                raise InputError(
                    f"{inputs.locate(row)}: the id {given!r} is that of a multiword token or an "
                    "empty node. Leave those out, since they are no part of the tree."
                )


def _field(inputs: Inputs, name: str) -> Column:
    values = list(map(operator.methodcaller("get", name, _ABSENT), inputs.tokens))
    if not set(map(type, values)) <= {str}:
        values = [_as_text(inputs, row, name, value) for row, value in enumerate(values)]
    return Column.of_cells(values)


def _joined(value: Any) -> Any:
    """Some readers of CoNLL-U give a feature's values as a set."""
    return ",".join(sorted(map(str, value))) if isinstance(value, Set | list | tuple) else value


def _as_text(inputs: Inputs, row: int, name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None and name != "form":
        return _ABSENT
    if name == "feats" and isinstance(value, Mapping):
        pairs = sorted(value.items(), key=lambda pair: str(pair[0]).lower())
        return "|".join(f"{key}={_joined(item)}" for key, item in pairs)
    raise InputError(f"{inputs.locate(row)}: {name} must be a string, not {describe(value)}")
