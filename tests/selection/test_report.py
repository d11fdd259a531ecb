import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import confusion_matrix

from structlearn import LinearClassifier, SequenceTagger, StructuredPredictor
from structlearn.errors import InputError
from structlearn.features import Templates
from structlearn.selection import compare
from structlearn.selection.examples import Examples
from structlearn.selection.families import plan_families
from structlearn.selection.report.confusion import confusion
from structlearn.selection.report.curves import learning_curves
from structlearn.selection.report.mistakes import worst_rows, worst_sequences
from structlearn.selection.scoring import choose_judge
from structlearn.selection.splits import Split
from structlearn.tasks.classification import Classification
from structlearn.tasks.custom import CustomTask
from structlearn.tasks.tagging import Tagging
from tests.toy import tagged_words


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_users_text_stays_text(tmp_path):
    names = {"L0": "<script>x</script>", "L1": "$x^$", "L2": "a\0\x1b\u202e", "L3": "{{ 7*7 }}&lt;"}
    data = []
    for X, y in (tagged_words(60), tagged_words(40, seed=1)):
        data += [[[f"<img src={word}>" for word in words] for words in X]]
        data += [[[names[label] for label in labels] for labels in y]]
    path = tmp_path / "report.html"
    result = compare(SequenceTagger(), *data, families=["log", "perceptron"], report=path)
    page = Page(path)
    assert not {"script", "img", "link"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert page.tags.count("svg") == 4
    for text in ("<script>x</script>", "$x^$", r"a\x00\x1b\u202e", "{{ 7*7 }}&lt;", "<img src=w"):
        assert text in page.text
    assert f"{100 * result.families['log'].test_score:.2f}" in page.text


@pytest.mark.parametrize("n_labels", [1, 2, 400])
def test_the_page_stays_small_with_any_number_of_labels(n_labels, tmp_path):
    y = list(range(n_labels)) * (800 // n_labels)
    X, path = [f"word{label}" for label in y], tmp_path / "report.html"
    compare(LinearClassifier(), X, y, X[1:], y[:-1], families=["generative"], report=path)
    assert path.stat().st_size < 150_000
    assert ("Of 400 labels" in Page(path).text) == (n_labels == 400)
    assert ("made no errors" in Page(path).text) == (n_labels == 1)


def test_a_missing_extra_is_an_error_before_any_fit(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    monkeypatch.setattr(SequenceTagger, "fit", None)
    with pytest.raises(InputError, match=r"needs jinja2: pip install 'structlearn\[report\]'"):
        compare(SequenceTagger(), *tagged_words(), *tagged_words(seed=1), report=tmp_path / "page")


def test_learning_curves_end_at_the_tuning_score():
    train, dev, test = (tagged_words(64, seed=seed) for seed in range(3))
    tagger, names = SequenceTagger(), ["perceptron"]
    result = compare(tagger, *train, *test, X_val=dev[0], y_val=dev[1], families=names)
    split = Split(Examples(Tagging(), *train), Examples(Tagging(), *dev))
    judge = choose_judge(tagger, None, split.train, [split])
    points = learning_curves(result, plan_families(tagger, names), split.train, split, judge)[
        "perceptron"
    ]
    family = result.families["perceptron"]
    assert [point.n_examples for point in points] == [4, 8, 16, 32, 64]
    assert points[-1] == (64, family.train_score, family.tuning.score)


def test_the_matrix_is_scikit_learns_and_pooling_loses_nothing():
    gold, predicted = np.random.default_rng(0).integers(60, size=(2, 1, 900))
    few = confusion((gold % 5).tolist(), (predicted % 5).tolist())
    assert few.counts == confusion_matrix(gold[0] % 5, predicted[0] % 5).tolist()
    many = confusion(gold.tolist(), predicted.tolist())
    assert (np.shape(many.counts), np.sum(many.counts), many.labels[-1]) == ((25, 25), 900, None)


def test_a_long_sequence_is_shown_around_its_errors_by_its_words():
    tokens = [[str(n % 3), f"word{n}"] for n in range(5000)]
    task = Tagging(features=Templates("U0:%x[0,0]\nU1:%x[0,1]"))
    test = Examples(task, [tokens[:2], tokens], [["A"] * 2, ["A"] * 5000])
    predicted = [["A", "B"], ["A"] * 3000 + ["B"] * 4 + ["A"] * 1996]
    long, short = worst_sequences(test, predicted)
    assert (long.position, long.size, len(long.tokens), short.position) == (1, 4, 60, 0)
    assert ("word3000", "A", "B") in long.tokens[20:40]


@pytest.mark.parametrize(
    ("form", "text"),
    [
        (np.array, "0=9"),
        (sparse.csr_array, "0=9"),
        (lambda rows: pd.DataFrame(rows, columns=["size"]), "size=9"),
        (lambda rows: {"size": [row[0] for row in rows]}, "size=9"),
        (lambda rows: [{"size": row[0]} for row in rows], "size=9"),
    ],
)
def test_flat_errors_come_surest_first(form, text):
    model = LinearClassifier().fit(form([[-1.0], [1.0]]), ["a", "b"])
    test = Examples(Classification(), form([[2.0], [9.0], [-3.0]]), ["a", "a", "a"])
    mistakes = worst_rows(model, test, model.predict(test.X))
    assert [mistake.position for mistake in mistakes] == [1, 0]
    assert mistakes[0].tokens == [(text, "a", "b")]


class Signs:
    def features(self, x, y):
        return {"agreement": float(np.dot(x, y))}

    def argmax(self, x, w):
        return tuple(1 if w["agreement"] * value > 0 else -1 for value in x)


def test_a_users_outputs_are_compared_by_content(tmp_path):
    X = list(np.random.default_rng(0).normal(size=(30, 2)))
    y, path = list(np.sign(X)), tmp_path / "report.html"
    result = compare(
        StructuredPredictor(Signs(), "perceptron"), X[:20], y[:20], X[20:], y[20:], report=path
    )
    assert result.families["perceptron"].test_score == 0
    assert "made no errors" in Page(path).text


def test_a_users_outputs_that_print_alike_may_differ():
    gold, found = np.zeros(2000), np.eye(1, 2000, 1000)[0]
    assert repr(gold) == repr(found)
    mistakes = worst_sequences(Examples(CustomTask(), ["a", "b"], [gold, gold]), [gold, found])
    assert [mistake.position for mistake in mistakes] == [1]
