"""Each estimator with no arguments must beat the constant model, and come near scikit-learn."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from structlearn import (
    HMM,
    DependencyParser,
    Graph,
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    NaiveBayes,
    Segmenter,
    SequenceTagger,
    StructuredPredictor,
)
from structlearn.cli.demo import read_ingredients
from structlearn.schemes import runs_to_spans
from tests.custom.users import Classes
from tests.toy_trees import clauses

UNITS = np.array([1e-4, 1, 1e4]), np.array([0, 293, 1.7e9])


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def unbalanced():
    X, y = datasets.make_classification(
        1500, 6, n_informative=4, weights=[0.93], class_sep=2, random_state=0
    )
    return X * np.geomspace(1e-3, 1e3, 6), y


def heavy_tails():
    X, y = datasets.make_blobs(600, 4, centers=3, cluster_std=3, random_state=0)
    return np.exp(X / 5) * 1000, y


TABLES = {
    "iris, sorted by label": functools.partial(datasets.load_iris, return_X_y=True),
    "wine": functools.partial(datasets.load_wine, return_X_y=True),
    "wine in tiny units": lambda: (datasets.load_wine().data * 1e-5, datasets.load_wine().target),
    "tumours": functools.partial(datasets.load_breast_cancer, return_X_y=True),
    "unbalanced": unbalanced,
    "heavy tails": heavy_tails,
}
CLASSIFIERS = {
    "log": (LinearClassifier, logistic),
    "hinge": (functools.partial(LinearClassifier, "hinge"), logistic),
    "perceptron": (functools.partial(LinearClassifier, "perceptron"), logistic),
    "bayes": (NaiveBayes, lambda: make_pipeline(StandardScaler(), GaussianNB())),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers(name, table):
    X, y = TABLES[table]()
    ours, theirs = (
        balanced_accuracy_score(y[1::2], make().fit(X[::2], y[::2]).predict(X[1::2]))
        for make in CLASSIFIERS[name]
    )
    assert ours > max(theirs - 0.05, 1 / len(set(y)) + 0.1)


def test_a_users_structure():
    X, y = datasets.load_iris(return_X_y=True)
    wrong = -StructuredPredictor(Classes()).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    constant = min(np.mean([Classes().cost(None, own, guess) for own in y]) for guess in range(3))
    assert wrong < constant / 4


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_sets_of_labels(unit):
    X, y = datasets.make_multilabel_classification(600, n_classes=4, length=100, random_state=0)
    ours, theirs = (
        f1_score(
            y[400:], model.fit(unit * X[:400], y[:400]).predict(unit * X[400:]), average="micro"
        )
        for model in (MultilabelClassifier(), OneVsRestClassifier(logistic()))
    )
    assert ours > max(theirs - 0.03, f1_score(y[400:], np.ones_like(y[400:]), average="micro"))


def sensors(seed, shares):
    """Three states that last a while, read in three units: 12 sequences of 100."""
    rng = np.random.default_rng(seed)
    states = np.repeat(rng.choice(3, 120, p=shares), 10)
    readings = (1.5 * np.eye(3)[states] + rng.normal(size=(1200, 3))) * UNITS[0] + UNITS[1]
    return list(readings.reshape(12, 100, 3)), states.reshape(12, 100).tolist()


def as_paths(X):
    return [Graph(x, np.column_stack([np.arange(len(x) - 1), np.arange(1, len(x))])) for x in X]


FORMS = {
    "arrays": list,
    "frames": lambda X: [pd.DataFrame(x, columns=list("abc")) for x in X],
    "dicts": lambda X: [[dict(zip("abc", row, strict=True)) for row in x.tolist()] for x in X],
}
SEQUENCE_MODELS = {
    "crf": (SequenceTagger, list),
    "perceptron": (functools.partial(SequenceTagger, "perceptron"), list),
    "hmm": (HMM, list),
    "graph": (GraphLabeler, as_paths),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", ["balanced", "unbalanced", "partly labelled"])
@pytest.mark.parametrize("name", SEQUENCE_MODELS)
def test_sensors(name, case, form):
    shares = [0.8, 0.1, 0.1] if case == "unbalanced" else None
    (X, y), (X_test, y_test) = sensors(0, shares), sensors(1, shares)
    known = np.arange(100) % 5 == 0 if case == "partly labelled" else np.ones(100, bool)
    alone = logistic().fit(np.vstack([x[known] for x in X]), np.array(y)[:, known].ravel())
    (make, wrap), y = SEQUENCE_MODELS[name], np.where(known, y, None).tolist()
    found = make().fit(wrap(FORMS[form](X)), y).predict(wrap(FORMS[form](X_test)))
    ours, theirs = (
        balanced_accuracy_score(np.ravel(y_test), np.ravel(own))
        for own in (found, alone.predict(np.vstack(X_test)))
    )
    assert ours > theirs > 0.5


def test_segments_of_sensors():
    (X, y), (X_test, y_test) = sensors(0, None), sensors(1, None)
    segmenter = Segmenter().fit(X, list(map(runs_to_spans, y)))
    found = [label for own in segmenter.predict(X_test) for a, b, label in own for _ in range(a, b)]
    alone = logistic().fit(np.vstack(X), np.ravel(y)).score(np.vstack(X_test), np.ravel(y_test))
    assert np.mean(np.ravel(y_test) == found) > alone > 0.5


@pytest.mark.parametrize("hidden", [0, 0.7])
@pytest.mark.parametrize("make", [SequenceTagger, HMM])
def test_words(make, hidden):
    (X, y), rng = zip(*read_ingredients(), strict=True), np.random.default_rng(0)
    given = [[None if rng.random() < hidden else label for label in own] for own in y[::2]]
    words, labels = np.hstack(X[::2]), np.hstack([np.array(own, object) for own in given])
    known = np.not_equal(labels, None)
    alone = make_pipeline(DictVectorizer(), LogisticRegression(max_iter=1000))
    lightly = {"logisticregression__sample_weight": np.full(known.sum(), 10.0)}
    alone.fit([{"word": word.lower()} for word in words[known]], labels[known], **lightly)
    baseline = alone.score(
        [{"word": word.lower()} for word in np.hstack(X[1::2])], np.hstack(y[1::2])
    )
    assert make().fit(X[::2], given).score(X[1::2], y[1::2]) > baseline - 0.02 > 0.5


def test_trees():
    X, y = clauses(120)
    found = DependencyParser().fit(X[:40], y[:40]).predict(X[40:])
    gold, heads = (np.array([head for tree in own for head, _ in tree]) for own in (y[40:], found))
    positions = np.hstack([np.arange(1, len(tree) + 1) for tree in y[40:]])
    neighbours = max(np.mean(gold == positions + step) for step in (-1, 1))
    assert np.mean(gold == heads) > neighbours + 0.2
