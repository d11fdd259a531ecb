"""UPOS, XPOS and morphology. A word's three together are a bundle.

A chain over hundreds of bundles would be slow, and would learn each from few words. So a few small
chains each predict some attributes, and a word gets the known bundle that they agree on most.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from structlearn._arrays import Longs, split
from structlearn.data.inputs import Sequences
from structlearn.model import Model
from structlearn.tasks.text_parsing.choices import Tag

Bundle = tuple[str, str, str]

_MOST_LABELS, _MOST_JOINED = 60, 28
"""In a chain for one attribute, and in one for several."""
_PRIOR = 0.1
"""The weight of the log of a bundle's count. It settles what no chain predicts."""
_CELLS_AT_ONCE = 1 << 22


class Bundles:
    """Those of a treebank, and for each chain the label of each."""

    def __init__(self, tags: list[Bundle], starts: Longs) -> None:
        self._counts = dict(Counter(tags).most_common())
        numbers = {bundle: at for at, bundle in enumerate(self._counts)}
        self._numbers, self._starts = np.array(list(map(numbers.__getitem__, tags))), starts
        self._chains: list[Longs] = []
        for values in _attributes(list(self._counts)):
            options = [_numbered(zip(chain, values, strict=True)) for chain in self._chains]
            growth = [
                (new.max() + 1) / (old.max() + 1)
                if new.max() < _MOST_JOINED or new.max() == old.max()
                else np.inf
                for old, new in zip(self._chains, options, strict=True)
            ]
            if min(growth, default=np.inf) < np.inf:
                best = int(np.argmin(growth))
                self._chains[best] = options[best]
            else:
                self._chains.append(np.minimum(_numbered(values), _MOST_LABELS - 1))

    def train(self, tag: Tag) -> list[Model]:
        models = [tag(split(chain[self._numbers].tolist(), self._starts)) for chain in self._chains]
        for model, chain in zip(models, self._chains, strict=True):
            model.notes = {"labels_of_bundles": chain.tolist()}
        models[0].notes["bundles"] = [[*bundle, count] for bundle, count in self._counts.items()]
        return models


def find_tags(models: list[Model], sentences: list[list[str]], n_jobs: int | None) -> list[Bundle]:
    bundles, inputs, tables, members = models[0].notes["bundles"], Sequences(sentences), [], []
    for model in models:
        chances = model.label_table(model.dataset(inputs), n_jobs, marginals=True)
        # A bundle whose label the chain lacks then scores as if its chance were nil.
        tables.append(np.log1p(chances * 1e6).astype(np.float32))
        members.append(np.equal.outer(model.labels, model.notes["labels_of_bundles"]))
    logs, membership = np.hstack(tables), np.vstack(members).astype(np.float32)
    prior = _PRIOR * np.log([count for *_, count in bundles]).astype(np.float32)
    pieces = np.array_split(logs, len(logs) * len(bundles) // _CELLS_AT_ONCE + 1)
    with threadpool_limits(1, "blas"):  # Its threads would go on spinning beside the parser's.
        best = np.concatenate([(piece @ membership + prior).argmax(axis=1) for piece in pieces])
    return list(map([tuple(bundle[:3]) for bundle in bundles].__getitem__, best.tolist()))


def _numbered(values: Any) -> Longs:
    """In the order in which they come, so the values of common bundles first."""
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


def _attributes(bundles: list[Bundle]) -> Iterator[list[Any]]:
    """For each, its value in each bundle."""
    upos, xpos, feats = map(list, zip(*bundles, strict=True))
    yield upos
    pairs = [dict(pair.partition("=")[::2] for pair in x.split("|") if x != "_") for x in feats]
    if len(set(xpos)) <= _MOST_LABELS:
        yield xpos
    for name, _ in Counter(name for own in pairs for name in own).most_common():
        yield [own.get(name) for own in pairs]
    if len(set(xpos)) > _MOST_LABELS:
        # Large sets are written as a letter for each attribute, or as pieces such as NNG+JKS.
        is_positional = len(set(map(len, xpos))) == 1
        pieces = [list(tag) if is_positional else re.findall(r"\w+", tag) or [tag] for tag in xpos]
        for at in range(len(xpos[0])) if is_positional else (0, -1, 1):
            yield [own[at] if at < len(own) else None for own in pieces]
