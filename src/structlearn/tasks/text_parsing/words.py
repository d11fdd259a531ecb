"""The third stage: the words of multiword tokens, as an edit that puts tabs between them."""

import itertools
from typing import Any

import numpy as np

from structlearn.model import Model
from structlearn.tasks.text_parsing.choices import Classify
from structlearn.tasks.text_parsing.edits import (
    SAME,
    Affixes,
    Edits,
    edit_between,
    ranked_results,
    train_edits,
)
from structlearn.tasks.text_parsing.writing import straight


def train_words(tokens: list[str], split: dict[int, list[str]], classify: Classify) -> Model:
    """`split` has the words of some tokens, by their places."""
    tokens, labels = list(map(straight, tokens)), np.full(len(tokens), SAME, object)
    for at, words in split.items():
        labels[at] = edit_between(tokens[at].lower(), straight("\t".join(words)).lower())
    chosen = np.union1d(_candidates(tokens, list(set(labels))), list(split))
    return train_edits(_features(tokens, chosen), labels[chosen].tolist(), classify)


def find_words(model: Model, tokens: list[str], n_jobs: int | None) -> dict[int, list[str]]:
    written, tokens = tokens, list(map(straight, tokens))
    chosen, split = _candidates(tokens, model.labels), {}
    own = [tokens[at] for at in chosen.tolist()]
    ranked = ranked_results(model, own, _features(tokens, chosen), n_jobs)
    for at, token, edits in zip(chosen.tolist(), own, ranked, strict=True):
        words = edits[0][1].applied(token).split("\t")
        if (
            len(words) > 1
            and all(word and word == word.strip() for word in words)
            and len(token.split()) == 1
        ):
            split[at] = _cased(words, written[at])
    return split


def _cased(words: list[str], token: str) -> list[str]:
    if "".join(words) == straight(token).lower() and len(token.lower()) == len(token):
        cuts = itertools.accumulate(map(len, words), initial=0)
        return [token[start:stop] for start, stop in itertools.pairwise(cuts)]
    if token.isupper() and len(token) > 1:
        return list(map(str.upper, words))
    return [words[0].capitalize() if token[0].isupper() else words[0], *words[1:]]


def _candidates(tokens: list[str], labels: list[Any]) -> Any:
    """The places of the tokens that some edit could split."""
    fitting = Edits([label for label in labels if label != SAME]).fitting
    possible = set(filter(fitting, set(tokens)))
    return np.flatnonzero(list(map(possible.__contains__, tokens)))


def _features(tokens: list[str], at: Any) -> list[Any]:
    parts = Affixes(tokens)
    whole, end, start = np.pad(parts.whole, 1), np.pad(parts.tails[1], 1), np.pad(parts.shape, 1)
    return [
        *((x[at],) for x in (parts.whole, parts.lengths, *parts.heads, *parts.tails)),
        (parts.shape[at], parts.tails[0][at]),
        *(
            (own[at], other[at + step])
            for own in (parts.whole, parts.tails[0])
            for other in (whole, end, start)
            for step in (0, 2)
        ),
    ]
