"""Extreme scores, sizes and settings, for every estimator that can meet them."""

import copy

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from structlearn import (
    HMM,
    DependencyParser,
    Graph,
    GraphLabeler,
    MultilabelClassifier,
    StructuredPredictor,
)
from structlearn.objective import team
from tests.hard_inputs.problems import (
    COUNTING,
    FLAT,
    LABELS,
    TOKENS,
    Choice,
    every_estimator,
    fitted,
    plain,
    predicts,
    tokens_of,
)


@every_estimator()
@pytest.mark.parametrize("size", [720, 5000, 800_000])
def test_huge_scores_give_probabilities_that_sum_to_one(form, size):
    estimator, X = copy.deepcopy(fitted(form)), form.X(TOKENS)
    estimator._model.weights *= size / np.abs(estimator._model.weights).max()
    if hasattr(estimator, "log_probability"):
        wrong = form.y([["A"] * len(own) for own in LABELS])
        for y in (form.y(LABELS), wrong):
            assert (np.nan_to_num(estimator.log_probability(X, y), neginf=1, nan=1) <= 0).all()
    for table in estimator.predict_proba(X) if hasattr(estimator, "predict_proba") else ():
        assert ((table >= 0) & (table <= 1)).all()
        if form.name != "MultilabelClassifier":
            np.testing.assert_allclose(table.sum(axis=-1), 1, atol=1e-6)


@every_estimator(*FLAT, "DependencyParser")
def test_a_sequence_of_100_000_tokens_is_labelled(form):
    labels = [["A", "B", "B", "A"] * 25_000]
    assert predicts(fitted(form), form, tokens_of(labels), labels)


@every_estimator(
    "SequenceTagger", "HMM", "MultilabelClassifier", "StructuredPredictor", "GraphLabeler"
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_2000_labels_are_learnt(form):
    """test_tagger.py has the case of a chain."""
    labels = [[f"L{number}"] for number in range(2000)]
    # Chains take labels squared a token, whatever their length, so most examples sit this out.
    X, y, weights = form.X(tokens_of(labels)), form.y(labels), np.arange(2000) < 5
    estimator = form.new() if form.name in COUNTING else form.new(max_iter=1, solver="lbfgs")
    assert len(estimator.fit(X, y, weights).classes_) >= 2000
    assert plain(estimator.predict(X[:5])) == plain(y[:5])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_2000_labels_of_nodes_or_columns_are_learnt():
    graph, y = Graph(np.eye(2000, 5), [(0, 1)]), np.eye(5, 2000)
    labeler = GraphLabeler(associative=True, max_iter=1).fit([graph], [range(2000)])
    assert len(labeler.classes_) == len(labeler.predict([graph])[0]) == 2000
    multilabel = MultilabelClassifier(l2=1e-3, max_iter=20).fit(np.eye(5), y)
    np.testing.assert_array_equal(multilabel.predict(np.eye(5)), y)


@every_estimator()
def test_mixed_lengths_in_one_batch_equal_one_at_a_time(form):
    estimator, X = fitted(form), form.X(TOKENS[:6])
    for method in filter(None, (getattr(estimator, n, None) for n in ("predict", "predict_proba"))):
        assert plain(method(X)) == plain(method([x])[0] for x in X)


N_OUTPUTS = {
    "SequenceTagger": 4,
    "HMM": 4,
    "Segmenter": 4,
    "DependencyParser": 8,
    "StructuredPredictor": 2,
}


@every_estimator("NaiveBayes", "GraphLabeler", "LinearClassifier", "MultilabelClassifier")
def test_more_n_best_outputs_than_exist_gives_all_in_order(form):
    outputs, scores = zip(*fitted(form).predict_nbest(form.X(TOKENS[:1]), n=50)[0], strict=True)
    assert len(set(map(repr, outputs))) == len(outputs) == N_OUTPUTS[form.name]
    assert list(scores) == sorted(scores, reverse=True)


def test_a_one_word_sentence_has_one_tree_and_a_cycle_or_two_roots_are_named():
    words = [{"form": "a"}, {"form": "b"}, {"form": "c"}]
    parser = DependencyParser().fit([words[:1]], [[(0, "r")]])
    assert [tree for tree, _ in parser.predict_nbest([words[:1]], n=3)[0]] == [[(0, "r")]]
    for heads, fault in (((0, 3, 2), "cycle"), ((0, 0, 1), "root")):
        with pytest.raises(ValueError, match=f"example 1.*{fault}"):
            parser.fit([words[:1], words], [[(0, "r")], [(head, "r") for head in heads]])


@pytest.fixture
def threads_for_any_work(monkeypatch):
    monkeypatch.setattr(team, "_OPERATIONS_PER_THREAD", 1)


@every_estimator("NaiveBayes", "StructuredPredictor")
@pytest.mark.usefixtures("threads_for_any_work")
def test_the_same_seed_and_n_jobs_give_the_same_weights(form):
    first, second = (form.fit(TOKENS, LABELS, n_jobs=2, random_state=3) for _ in range(2))
    np.testing.assert_array_equal(first._model.weights, second._model.weights)


@every_estimator(*COUNTING, "StructuredPredictor")
@pytest.mark.usefixtures("threads_for_any_work")
def test_another_n_jobs_gives_the_same_optimum(form):
    first, second = (form.fit(TOKENS, LABELS, n_jobs=n, tol=1e-6, solver="lbfgs") for n in (1, 3))
    assert first.objective_ == pytest.approx(second.objective_, rel=1e-6)


@every_estimator(*COUNTING)
def test_the_iteration_limit_warns_and_says_what_to_change(form):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        form.fit(TOKENS, LABELS, max_iter=1, tol=1e-12, solver="lbfgs")


def test_a_failed_line_search_warns_and_says_what_to_change():
    class Uphill(Choice):
        def marginals(self, x, w):
            log_z, expected = super().marginals(x, w)
            return log_z, {name: value + 9 for name, value in expected.items()}

    with pytest.warns(ConvergenceWarning, match="line search of lbfgs failed. Scale"):
        StructuredPredictor(Uphill("AB"), "log", solver="lbfgs").fit(TOKENS[0], LABELS[0])


def test_the_iteration_limit_of_baum_welch_warns():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        HMM(2, max_iter=1, tol=0).fit(TOKENS)
