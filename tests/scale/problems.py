"""A small problem for every structure and encoder. Parts of each differ in what they hold."""

import numpy as np
from scipy import sparse

from structlearn import (
    DependencyParser,
    Graph,
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    Segmenter,
    SequenceTagger,
    StructuredPredictor,
)
from structlearn.features import Templates
from tests.custom.users import Classes
from tests.toy import tagged_words
from tests.toy_spans import segmented_words
from tests.toy_trees import clauses


def words():
    X, y = tagged_words(40)
    return [*X, [], ["late", "word"]], [*y, [], ["A", "L0"]]


def _partly_labelled():
    X, y = words()
    y[-3][0], y[-4][0] = None, {"L1", "L2"}
    return X, y


def _dicts():
    X, y = words()
    X = [[{"word": word, "length": len(word) / 4} for word in own] for own in X]
    X[-1][0]["vector"] = [0.5, 1.0]
    return X, y


def _spans():
    X, y = segmented_words(30)
    # Only the last part has a span this long, or this text as a span. The first has the text.
    return [["c", "d", "e", "f"], *X, ["c", "d", "e", "f"]], [[], *y, [(0, 4, "C")]]


def _trees():
    (X, y), (crossing, trees) = clauses(25), clauses(25, scrambled=True)
    return X + crossing, y + trees


def _numbers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 4))
    X = X[np.argsort(X[:, 0])]
    return X, (X + rng.normal(size=X.shape))[:, :3]


def _rows():
    X, scores = _numbers()
    return X + 20, scores.argmax(axis=1)


def _own():
    X, scores = _numbers()
    return X[:40], scores[:40].argmax(axis=1)


def _sparse_rows():
    X, scores = _numbers()
    return sparse.csr_matrix(np.maximum(X, 0)), scores.argmax(axis=1)


def _indicators():
    X, scores = _numbers()
    return X, np.column_stack([scores > 0, scores[:, 1] > 0.5]).astype(int)


def _table():
    X, scores = _numbers()
    return [[row[1], f"c{round(row[0])}"] for row in X], scores.argmax(axis=1)


def _texts():
    X, y = tagged_words(60)
    return list(map(" ".join, X)), [labels[0] for labels in y]


def _graphs():
    X, y = tagged_words(30)
    star = [[(0, node) for node in range(1, len(own))] for own in X]
    return [Graph([[word] for word in own], edges) for own, edges in zip(X, star, strict=True)], y


PAIR_TEMPLATES = Templates("U0:%x[0,0]\nB\nB1:%x[0,0]")
PROBLEMS = {
    "words": (SequenceTagger(l2=1), words),
    "min_count": (SequenceTagger(l1=0.1, l2=1, min_count=6, all_pairs=True), words),
    "hashed": (SequenceTagger(l2=1, hash_bits=7), words),
    "pair templates": (SequenceTagger(features=PAIR_TEMPLATES), words),
    "balanced": (SequenceTagger("softmax_margin", class_weight="balanced"), words),
    "partial labels": (SequenceTagger(l2=1), _partly_labelled),
    "dicts": (SequenceTagger(), _dicts),
    "spans": (Segmenter(l2=1), _spans),
    "hashed spans": (Segmenter(l2=1, hash_bits=6), _spans),
    "trees": (DependencyParser(), _trees),
    "rows": (LinearClassifier(), _rows),
    "sparse rows": (LinearClassifier(class_weight="balanced"), _sparse_rows),
    "table": (LinearClassifier(), _table),
    "texts": (LinearClassifier(l2=0.5), _texts),
    "indicators": (MultilabelClassifier(), _indicators),
    "graphs": (GraphLabeler("log", associative=True), _graphs),
    "a user's structure": (StructuredPredictor(Classes(), "softmax_margin"), _own),
}


def assert_same_model(found, expected, X):
    assert abs(found.objective_ / expected.objective_ - 1) < 1e-6
    if isinstance(found, StructuredPredictor):
        np.testing.assert_allclose(found.coef_, expected.coef_, atol=2e-3)
        return
    assert found.classes_.tolist() == expected.classes_.tolist()
    assert found._model.encoder.widths() == expected._model.encoder.widths()
    for own, other in zip(found.predict_proba(X), expected.predict_proba(X), strict=True):
        np.testing.assert_allclose(own, other, atol=2e-3)
