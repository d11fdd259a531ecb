"""The scores of the CoNLL 2018 shared task, for analyses whose tokens and words may differ."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from structlearn.data.documents import Document, joined
from structlearn.errors import InputError
from structlearn.metrics.counts import Counts

_FUNCTION_RELATIONS = {"aux", "case", "cc", "clf", "cop", "det", "mark"}
_CONTENT_RELATIONS = set(
    "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed "  # noqa: SIM905
    "flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative "
    "xcomp".split()
)
_UNIVERSAL_FEATURES = set(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person "  # noqa: SIM905
    "Polarity Polite Poss PronType Reflex Tense VerbForm Voice".split()
)
_ROOT, _UNALIGNED = -1, -2


class _Side:
    """Positions count the characters that are no spaces, and heads count over all the words."""

    def __init__(self, documents: Sequence[Document]) -> None:
        whole = joined(documents, " ")
        self.characters, n_words = "".join(whole.text.split()), len(whole.tokens)
        places = np.cumsum([0, *(not character.isspace() for character in whole.text)])
        self.spans = list(map(tuple, places[np.array(whole.offsets, int).reshape(-1, 2)].tolist()))
        self.forms = ["".join(word.lower().split()) for word in whole.tokens]
        sizes = [len(list(words)) for _, words in itertools.groupby(self.spans)]
        self.is_part = np.repeat(np.array(sizes, int) > 1, sizes).tolist()
        self.sentences = [(self.spans[a][0], self.spans[b - 1][1]) for a, b in whole.sentences]
        self.columns = whole.columns
        self.lemmas, self.upos, self.xpos, feats, relations = (
            self.columns.get(name, ["_"] * n_words)
            for name in ("lemma", "upos", "xpos", "feats", "deprel")
        )
        self.feats = list(map(functools.cache(_universal), feats))
        self.relations = [relation.partition(":")[0] for relation in relations]
        heads = self.columns.get("head", [0] * n_words)
        self.function_words: dict[int, list[int]] = {}
        self.heads = [
            first + head - 1 if head else _ROOT
            for first, stop in whole.sentences
            for head in heads[first:stop]
        ]
        for word, relation in enumerate(self.relations):
            if relation in _FUNCTION_RELATIONS:
                self.function_words.setdefault(self.heads[word], []).append(word)

    def lies_within(self, word: int, end: int) -> bool:
        """A multiword token counts if it starts before the end."""
        if word == len(self.spans):
            return False
        return self.spans[word][0] < end if self.is_part[word] else self.spans[word][1] <= end


def _universal(feats: str) -> list[str]:
    return sorted(x for x in feats.split("|") if x.partition("=")[0] in _UNIVERSAL_FEATURES)


def treebank_scores(gold: Sequence[Document], predicted: Sequence[Document]) -> dict[str, Counts]:
    """Each score's precision, recall and F1, for two analyses of the same text.

    The keys are tokens, sentences and words and, as far as both have the columns, upos, xpos,
    feats, all_tags, lemmas, uas, las, clas, mlas and blex.
    """
    right, found = _Side(gold), _Side(predicted)
    if right.characters != found.characters:
        raise InputError("the gold and the predicted documents must have the same text")
    pairs = list(_aligned(right, found))
    in_gold = {word: other for other, word in pairs} | {_ROOT: _ROOT}

    def counts(view: Callable[[_Side, int], Any], *, content: bool = False) -> Counts:
        chosen = [
            [not content or relation in _CONTENT_RELATIONS for relation in side.relations]
            for side in (found, right)
        ]
        n_right = sum(chosen[1][a] and view(right, a) == view(found, b) for a, b in pairs)
        return Counts(n_right, *map(sum, chosen))

    def place(side: _Side, word: int) -> int:
        return word if side is right else in_gold.get(word, _UNALIGNED)

    def lemma(side: _Side, word: int) -> str:
        return "_" if right.lemmas[place(side, word)] == "_" else side.lemmas[word]

    def arc(side: _Side, word: int) -> tuple[int, str]:
        return place(side, side.heads[word]), side.relations[word]

    def with_function_words(side: _Side, word: int) -> list[Any]:
        words = [word, *side.function_words.get(word, ())]
        return [(place(side, x), arc(side, x), side.upos[x], side.feats[x]) for x in words]

    scores = {
        name: Counts(len(set(ours) & set(theirs)), len(set(theirs)), len(set(ours)))
        for name, ours, theirs in (
            ("tokens", right.spans, found.spans),
            ("sentences", right.sentences, found.sentences),
        )
    }
    scores["words"] = counts(lambda side, word: None)
    shared = right.columns.keys() & found.columns.keys()
    for name in (name for name in ("upos", "xpos", "feats") if name in shared):
        scores[name] = counts(lambda side, word: getattr(side, name)[word])  # noqa: B023
    if shared & {"upos", "xpos", "feats"}:
        scores["all_tags"] = counts(lambda x, word: (x.upos[word], x.xpos[word], x.feats[word]))
    if "lemma" in shared:
        scores["lemmas"] = counts(lemma)
    if "head" in shared:
        scores |= {
            "uas": counts(lambda side, word: arc(side, word)[0]),
            "las": counts(arc),
            "clas": counts(arc, content=True),
            "mlas": counts(with_function_words, content=True),
            "blex": counts(lambda side, word: (arc(side, word), lemma(side, word)), content=True),
        }
    return scores


def _aligned(gold: _Side, found: _Side) -> Iterator[tuple[int, int]]:
    """Words match by their places or, around multiword tokens, by their forms."""
    sides, at = (gold, found), [0, 0]

    def earlier() -> int:
        starts = [
            x.spans[i][0] if i < len(x.spans) else np.inf for x, i in zip(sides, at, strict=True)
        ]
        return int(starts[0] > starts[1])

    while at[0] < len(gold.spans) and at[1] < len(found.spans):
        if not (gold.is_part[at[0]] or found.is_part[at[1]]):
            if gold.spans[at[0]] == found.spans[at[1]]:
                yield at[0], at[1]
                at[:] = at[0] + 1, at[1] + 1
            else:
                at[earlier()] += 1
            continue
        own = int(not gold.is_part[at[0]])
        (start, end), other = sides[own].spans[at[own]], sides[1 - own]
        at[1 - own] += not other.is_part[at[1 - own]] and other.spans[at[1 - own]][0] < start
        first = at[:]
        while gold.lies_within(at[0], end) or found.lies_within(at[1], end):
            side = earlier()
            if sides[side].is_part[at[side]]:
                end = max(end, sides[side].spans[at[side]][1])
            at[side] += 1
        for a, b in _common(gold.forms[first[0] : at[0]], found.forms[first[1] : at[1]]):
            yield first[0] + a, first[1] + b


def _common(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int]]:
    """The places of a longest common subsequence."""
    lengths = np.zeros((len(ours) + 1, len(theirs) + 1), int)
    for a, b in itertools.product(range(len(ours))[::-1], range(len(theirs))[::-1]):
        matched = (ours[a] == theirs[b]) + lengths[a + 1, b + 1]
        lengths[a, b] = max(matched, lengths[a + 1, b], lengths[a, b + 1])
    a = b = 0
    while a < len(ours) and b < len(theirs):
        if ours[a] == theirs[b]:
            yield a, b
            a, b = a + 1, b + 1
        elif lengths[a, b] == lengths[a + 1, b]:
            a += 1
        else:
            b += 1
