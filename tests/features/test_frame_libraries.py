"""Polars and PyArrow give what pandas gives."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from structlearn import (
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    NaiveBayes,
    SequenceTagger,
    compare,
    tune,
)
from structlearn.errors import InputError
from structlearn.features import Templates
from structlearn.features.graphs import Graph
from structlearn.metrics import token_accuracy
from structlearn.selection.examples import checked_examples
from structlearn.selection.overlap import is_drawn_from
from structlearn.selection.report.mistakes import worst_rows
from tests.toy import tagged_words

RNG = np.random.default_rng(0)
SIZES, CODES = RNG.normal(size=90), RNG.integers(3, size=90)
LABELS = np.where(SIZES + (CODES == 1) + RNG.normal(size=90) > 0.3, "yes", "no")
TABLE = pd.DataFrame(
    {
        "size": SIZES,
        "count": RNG.integers(5, size=90),
        "flag": RNG.random(90) > 0.5,
        "code": pd.Categorical(CODES.astype(str)),
        "text": [
            f"it was {label} number {at % 7} of them" for at, label in enumerate(LABELS[::-1])
        ],
        "label": LABELS,
    }
)
FEATURES = ["size", "count", "flag", "code", "text"]


def arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


@pytest.fixture(params=[pl.from_pandas, arrow], ids=["polars", "pyarrow"])
def convert(request):
    return request.param


def pair(convert, columns, rows=slice(None)):
    table = TABLE[rows]
    X = convert(table)[columns] if isinstance(columns, str) else convert(table[columns])
    return X, convert(table)["label"]


def same(frame):
    return frame


@pytest.mark.parametrize("kind", [LinearClassifier, NaiveBayes])
@pytest.mark.parametrize("columns", [FEATURES, ["size", "count"], "text"], ids=str)
def test_classifying(kind, columns, convert):
    (X, y), (pandas_X, pandas_y) = pair(convert, columns), pair(same, columns)
    model, expected = kind().fit(X, y), kind().fit(pandas_X, pandas_y)
    assert model.feature_names_ == expected.feature_names_
    assert ("code:1" in model.feature_names_) == ("code" in columns)
    for fitted in (model, expected):
        np.testing.assert_array_equal(fitted.predict_proba(X), expected.predict_proba(pandas_X))
        assert fitted.score(X, y) == expected.score(pandas_X, pandas_y)
    if columns != "text":
        assert str(model.explain(X[3:4])) == str(expected.explain(pandas_X.iloc[3]))


def test_dicts_of_series_lazy_frames_and_label_sets(convert):
    X, y = pair(convert, FEATURES)
    expected = LinearClassifier().fit(TABLE[FEATURES], LABELS).coef_
    for other in ({name: X[name] for name in FEATURES}, pl.from_pandas(TABLE[FEATURES]).lazy()):
        np.testing.assert_array_equal(LinearClassifier().fit(other, y).coef_, expected)
    sets = pd.DataFrame({"a": LABELS == "yes", "b": CODES == 1})
    score = MultilabelClassifier().fit(TABLE[FEATURES], sets).score(TABLE[FEATURES], sets)
    assert MultilabelClassifier().fit(X, convert(sets)).score(X, convert(sets)) == score


@pytest.mark.parametrize("columns", [FEATURES, "text"], ids=str)
def test_selection_and_the_worst_errors(columns, convert):
    def results(convert):
        train, test = pair(convert, columns, slice(60)), pair(convert, columns, slice(60, None))
        groups = convert(TABLE[:60])["count"]
        tuned = tune(LinearClassifier(), *train, cv=2, groups=groups)
        compared = compare(LinearClassifier(), *train, *test, families=["log", "tree"])
        scores = {name: (of.tuning.path, of.test_score) for name, of in compared.families.items()}
        model = LinearClassifier().fit(*train)
        train, test = (checked_examples(model.__structlearn_task__(), *xy) for xy in (train, test))
        assert columns == "text" or is_drawn_from(train, train.take(np.arange(30)))
        worst = worst_rows(model, test, model.predict(test.X).tolist())
        assert worst
        return tuned.path, scores, worst

    assert results(convert) == results(same)


@pytest.mark.parametrize("features", ["auto", Templates("U:%x[0,0]\nB")], ids=["auto", "templates"])
def test_frames_of_tokens(features, convert):
    def results(convert):
        parts = [TABLE[at : at + 6] for at in range(0, 90, 6)]
        X = [convert(part[["code", "size", "flag", "count"]]) for part in parts]
        y = [convert(part)["label"] for part in parts]
        tagger = SequenceTagger(features=features).fit(X, y)
        reordered = [convert(part[FEATURES]) for part in parts]
        scores = tagger.score(reordered, y), token_accuracy(y, tagger.predict(X))
        return scores, str(tagger.explain(X[0])), tune(tagger, X, y, cv=2).score

    assert results(convert) == results(same)


def test_a_series_of_sequences(convert):
    X, y = tagged_words(20)
    table = convert(pd.DataFrame({"words": X, "tags": y}))
    tagger = SequenceTagger().fit(table["words"], table["tags"])
    assert tagger.predict(table["words"]) == SequenceTagger().fit(X, y).predict(X)
    assert token_accuracy(table["tags"], y) == 1
    with pytest.raises(InputError, match=r"must be a list of sequences.*(DataFrame|Table)"):
        tagger.predict(table)


def test_frames_of_nodes_and_edges(convert):
    def results(convert):
        edges = pd.DataFrame({"from": range(89), "to": range(1, 90)})
        along = pd.DataFrame({"near": SIZES[1:] > 0, "length": np.abs(np.diff(SIZES))})
        graph = Graph(*map(convert, (TABLE[["size", "flag"]], edges, along)))
        model = GraphLabeler().fit([graph], [convert(TABLE)["label"]])
        turned = Graph(graph.nodes, graph.edges, convert(along[["length", "near"]]))
        found = model.predict([turned, graph.subgraph(CODES > 0)])
        return list(map(list, found)), str(model.inspect())

    assert results(convert) == results(same)


def test_costs_name_the_gold_labels_in_their_first_column(convert):
    def fitted(cost):
        return LinearClassifier("softmax_margin", cost=cost).fit(SIZES[:, None], CODES % 2)

    costs = pd.DataFrame({"gold": [1, 0], "0": [5.0, 0], "1": [0, 1.0]})
    np.testing.assert_array_equal(fitted(convert(costs)).coef_, fitted({(1, 0): 5}).coef_)
    with pytest.raises(InputError, match="gold labels in its first column"):
        fitted(convert(costs[["0", "1"]]))


@pytest.mark.parametrize(
    "column",
    [
        pd.array([1, None, 3], "Int64"),
        pd.array([True, None, False], "boolean"),
        pd.Categorical(["a", None, "b"]),
    ],
    ids=["number", "truth", "category"],
)
def test_a_gap_is_located(column, convert):
    for frame in (pd.DataFrame({"c": column}), convert(pd.DataFrame({"c": column}))):
        with pytest.raises(InputError, match="example 1, column 'c'"):
            LinearClassifier().fit(frame, ["x", "y", "x"])
        with pytest.raises(InputError, match="token 1, column 'c'"):
            SequenceTagger().fit([frame], [["x", "y", "x"]])


def test_narwhals_waits_for_a_frame():
    script = (
        "import sys, numpy; from structlearn.data.inputs import Sequences; "
        "Sequences([numpy.ones((2, 2)), ('a',)]); assert 'narwhals' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
