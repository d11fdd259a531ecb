"""One tiny problem, in the form that each estimator takes."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import structlearn
from structlearn import Graph


class Choice:
    """A user's own structure: one of some labels for a dict."""

    def __init__(self, labels):
        self.labels = labels

    def features(self, x, y):
        return {(name, y): value for name, value in x.items()}

    def scores(self, x, w):
        return np.array([sum(w[name, y] * x[name] for name in x) for y in self.labels])

    def argmax(self, x, w):
        return self.labels[self.scores(x, w).argmax()]

    def marginals(self, x, w):
        scores = self.scores(x, w)
        log_z = np.logaddexp.reduce(scores)
        chances = dict(zip(self.labels, np.exp(scores - log_z), strict=True))
        return log_z, {(name, y): chances[y] * x[name] for name in x for y in self.labels}

    def nbest(self, x, w, n):
        return [self.labels[i] for i in np.argsort(-self.scores(x, w))[:n]]


def _each(convert):
    return lambda sequences: list(map(convert, sequences))


def _flat(sequences):
    return list(itertools.chain.from_iterable(sequences))


def _path(tokens):
    return Graph(tokens, [(i - 1, i) for i in range(1, len(tokens))])


def _words(tokens):
    return [{"form": next(iter(token))} for token in tokens]


def _spans(labels):
    return [(i, i + 1, label) for i, label in enumerate(labels)]


def _indicators(sequences):
    return [[label == "A", label == "B"] for label in _flat(sequences)]


class Form(NamedTuple):
    name: str
    X: Callable = list
    """From lists of dicts."""
    y: Callable = list
    """From lists of labels."""

    def new(self, labels=("A", "B"), **arguments):
        kind = getattr(structlearn, self.name)
        if self.name == "StructuredPredictor":
            return kind(Choice(labels), **{"loss": "log"} | arguments)
        return kind(**{"loss": "log"} | arguments if self.name == "GraphLabeler" else arguments)

    def fit(self, tokens, labels, **arguments):
        known = list(dict.fromkeys(_flat(labels)))
        return self.new(known, **arguments).fit(self.X(tokens), self.y(labels))


FORMS = [
    Form("SequenceTagger"),
    Form("HMM"),
    Form("Segmenter", y=_each(_spans)),
    Form("DependencyParser", _each(_words), _each(lambda labels: list(enumerate(labels)))),
    Form("GraphLabeler", _each(_path)),
    Form("LinearClassifier", _flat, _flat),
    Form("NaiveBayes", _flat, _flat),
    Form("MultilabelClassifier", _flat, _indicators),
    Form("StructuredPredictor", _flat, _flat),
]
FLAT = [form.name for form in FORMS if form.X is _flat]
COUNTING = ["HMM", "NaiveBayes"]


def every_estimator(*but):
    chosen = [form for form in FORMS if form.name not in but]
    return pytest.mark.parametrize("form", chosen, ids=lambda form: form.name)


LABELS = [["A", "B"], ["B", "A", "A"], ["A"], ["B", "B", "A"], ["B"], ["A", "B", "B"]] * 3


def tokens_of(labels, feature=lambda label: {f"is {label}": 1.0}):
    return [list(map(feature, own)) for own in labels]


TOKENS = tokens_of(LABELS)


def renamed(names):
    return [[names[label] for label in own] for own in LABELS]


@functools.cache
def fitted(form):
    return form.fit(TOKENS, LABELS)


def plain(outputs):
    """Any estimator's outputs as lists, so that they can be compared."""
    return [np.asarray(own, object).tolist() for own in outputs]


def predicts(estimator, form, tokens, labels):
    return plain(estimator.predict(form.X(tokens))) == plain(form.y(labels))
