import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB

from structlearn import NaiveBayes, load

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=300)
SIZES = RNG.normal(Y, 1 + Y) - 5


def test_measurements_are_scikit_learns_gaussians():
    X, y = datasets.load_wine(return_X_y=True)
    weights = RNG.random(len(y)) + 0.5
    ours, theirs = NaiveBayes().fit(X, y, weights), GaussianNB(var_smoothing=0).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    joint = theirs.predict_joint_log_proba(X)[np.arange(len(y)), y]
    assert ours.objective_ == pytest.approx(-weights @ joint)


@pytest.mark.parametrize("name", ["iris", "breast_cancer", "digits"])
def test_it_is_near_the_better_of_scikit_learns(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, *theirs = (
        cross_val_score(kind(), X, y).mean() for kind in (NaiveBayes, GaussianNB, MultinomialNB)
    )
    assert ours > max(theirs) - 0.015


def test_each_column_of_a_table_has_its_own_distribution(tmp_path):
    colours, floors = (Y + RNG.integers(2, size=300)) % 3, RNG.integers(2 + Y)
    words = np.array(["red", "sea", "old", "new", "cat", "dog", "sky", "oak", "ink", "fog", "sun"])
    notes = [" ".join(words[RNG.integers(label, 9 + label, size=9)]) for label in Y]
    table = {
        "size": SIZES,
        "colour": np.array(list("rgb"))[colours],
        "floor": floors,
        "note": notes,
    }
    NaiveBayes().fit(table, Y).save(tmp_path / "model")
    parts = [
        (GaussianNB(var_smoothing=0), SIZES[:, None]),
        (CategoricalNB(), np.column_stack([colours, floors])),
        (MultinomialNB(), CountVectorizer().fit_transform(notes)),
    ]
    joint = sum(peer.fit(X, Y).predict_joint_log_proba(X) for peer, X in parts)
    expected = softmax(joint - 2 * np.log(np.bincount(Y)), axis=1)
    np.testing.assert_allclose(load(tmp_path / "model").predict_proba(table), expected, atol=1e-9)


@pytest.mark.parametrize(
    "X",
    [
        1.7e9 + SIZES[:, None],
        np.column_stack([SIZES, np.full(300, 7.0)]),
        sparse.csr_array(SIZES[:, None]),
        [{"size": size} for size in SIZES],
    ],
    ids=["offset", "constant", "sparse", "dicts"],
)
def test_the_form_of_a_measurement_changes_nothing(X):
    expected = NaiveBayes().fit(SIZES[:, None], Y).predict_proba(SIZES[:, None])
    np.testing.assert_allclose(NaiveBayes().fit(X, Y).predict_proba(X), expected, atol=1e-6)


def test_whole_numbers_are_counts_or_measurements_as_the_labels_show():
    shares = RNG.dirichlet(np.full(8, 20), 3)
    counts = RNG.multinomial(RNG.integers(20, 500, 300), shares[Y])
    lengths = RNG.normal(100 + 20 * Y[:, None], 5, (300, 3)).round()
    assert NaiveBayes().fit(counts, Y).distribution_ == "multinomial"
    assert NaiveBayes().fit(lengths, Y).distribution_ == "gaussian"


def test_a_measurement_among_many_indicators_or_words():
    prices, towns = 1e5 * RNG.normal(20 + 8 * Y).round(1).round(), RNG.integers(80, size=300)
    bags = [{f"town {t}": 1 + t % 2, "price": p} for t, p in zip(towns, prices, strict=True)]
    for X in (np.column_stack([np.eye(80)[towns], prices]), bags):
        assert NaiveBayes().fit(X[:200], Y[:200]).score(X[200:], Y[200:]) > 0.97


def test_a_class_of_one_example_borrows_a_variance():
    bayes = NaiveBayes().fit([[0.1], [1.2], [-0.9], [0.4], [10.0]], list("aaaab"))
    assert bayes.predict([[8.0], [2.0]]).tolist() == ["b", "a"]


def test_insurance(data_dir):
    X = pd.read_csv(data_dir / "insurance/insurance.csv.gz")
    y = X.pop("smoker")
    assert cross_val_score(NaiveBayes(), X, y).mean() >= 0.88
