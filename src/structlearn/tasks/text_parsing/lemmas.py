"""Lemmas: those that training had for the same form and tags, and else the likeliest edit's."""

import zlib
from collections import Counter
from typing import Any

import numpy as np

from structlearn.model import Model
from structlearn.tasks.text_parsing.choices import Classify
from structlearn.tasks.text_parsing.edits import Affixes, edit_between, ranked_results, train_edits
from structlearn.tasks.text_parsing.writing import straight

Analysis = tuple[str, str, str, str]
"""A form, its UPOS, its XPOS and its features."""
_KNOWN_LEMMA = 8.0
"""Added to the score of an edit that gives a lemma which training had."""


def train_lemmas(words: list[Analysis], lemmas: list[str], classify: Classify) -> Model:
    counts = Counter(zip(words, lemmas, strict=True))
    pairs = [pair for pair, _ in counts.most_common() if pair[1] != "_"] or list(counts)
    edits = [edit_between(word[0], lemma) for word, lemma in pairs]
    model = train_edits(_features([word for word, _ in pairs]), edits, classify)
    seen: dict[str, str] = {}
    for word, lemma in pairs:
        if seen.setdefault(_keys(word)[1], lemma) != lemma:
            seen.setdefault(_keys(word)[0], lemma)
        else:
            seen.setdefault(_keys(word)[0], "")
    model.notes = {"lemmas": {key: lemma for key, lemma in seen.items() if lemma}}
    return model


def find_lemmas(model: Model, words: list[Analysis], n_jobs: int | None) -> list[str]:
    seen = model.notes["lemmas"]
    found = {word: next(filter(None, map(seen.get, _keys(word))), "") for word in set(words)}
    if new := [word for word, lemma in found.items() if not lemma]:
        known = set(seen.values())
        ranked = ranked_results(model, [word[0] for word in new], _features(new), n_jobs)
        for word, edits in zip(new, ranked, strict=True):
            near = (pair for pair in edits if pair[0] > edits[0][0] - _KNOWN_LEMMA)
            results = [text for _, edit in near if (text := edit.applied(word[0]).strip())]
            found[word] = next(filter(known.__contains__, results), (results or word)[0])
    return list(map(found.__getitem__, words))


def _keys(word: Analysis) -> tuple[str, str]:
    return straight("\t".join(word)), straight("\t".join(word[:2]))


def _features(words: list[Analysis]) -> list[Any]:
    parts = Affixes([straight(word[0]) for word in words])
    upos, tags = (
        np.array([zlib.crc32(ascii(word[1:stop]).encode()) for word in words]) for stop in (2, 4)
    )
    return [
        *((x,) for x in (upos, tags, parts.whole, *parts.tails[:5])),
        *((upos, x) for x in (parts.shape, parts.whole, *parts.heads[:3], *parts.tails[:6])),
        *((tags, x) for x in (parts.shape, parts.lengths, *parts.tails[:4])),
    ]
