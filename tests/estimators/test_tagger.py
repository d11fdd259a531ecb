import copy
import doctest
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from structlearn import SequenceTagger, load
from structlearn.estimators import tagger as tagger_module
from structlearn.features import Templates
from tests.toy import as_lists, tagged_words

X, y = tagged_words(150)
X_new, y_new = tagged_words(60, seed=1)


@pytest.fixture(scope="module")
def tagger():
    return SequenceTagger().fit(X, y)


@pytest.fixture(scope="module")
def large():
    """Enough work for threads."""
    return tagged_words(1200, n_labels=30)


def test_the_docstring_example():
    assert doctest.testmod(tagger_module) == (0, 2)


@pytest.mark.parametrize("loss", ["log", "perceptron"])
def test_transitions_beat_the_words_alone(loss):
    scores = [
        SequenceTagger(loss, features=Templates(text)).fit(X, y).score(X_new, y_new)
        for text in ("U:%x[0,0]", "U:%x[0,0]\nB")
    ]
    assert 0.8 < scores[0] < scores[1]


def test_probabilities_have_a_row_for_each_token(tagger):
    assert tagger.classes_.tolist() == ["L0", "L1", "L2", "L3"]
    for words, table in zip(X_new, tagger.predict_proba(X_new), strict=True):
        assert table.shape == (len(words), 4)
        np.testing.assert_allclose(table.sum(axis=1), 1)


def test_only_probabilistic_losses_have_probabilities():
    assert not hasattr(SequenceTagger("perceptron"), "predict_proba")


def test_an_unfitted_tagger_says_so(tmp_path):
    with pytest.raises(NotFittedError):
        SequenceTagger().predict(X)
    with pytest.raises(NotFittedError):
        SequenceTagger().save(tmp_path / "model")


def test_search_over_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(as_lists), SequenceTagger())
    search = GridSearchCV(pipeline, {"sequencetagger__l2": [1.0, 1e5]}, cv=3).fit(X, y)
    assert search.best_params_ == {"sequencetagger__l2": 1.0}
    assert search.score(X_new, y_new) > 0.85
    assert len(search.predict_proba(X_new)) == len(X_new)


def test_templates_are_parameters_too():
    original = SequenceTagger(features=Templates("U:%x[0,0]"))
    changed = clone(original).set_params(features__text="U:%x[1,0]\nB")
    assert changed.features == Templates("U:%x[1,0]\nB")
    assert original.features == Templates("U:%x[0,0]")


def test_sequences_of_equal_length_behave_like_ragged_ones():
    pairs = [(words[:3], labels[:3]) for words, labels in zip(X, y, strict=True) if len(words) >= 3]
    words, labels = map(list, zip(*pairs, strict=True))
    scores = cross_val_score(SequenceTagger(), words, labels, cv=5)
    assert (
        scores.tolist()
        == cross_val_score(SequenceTagger(), np.array(words), np.array(labels), cv=5).tolist()
    )
    assert scores.mean() > 0.8
    predicted = SequenceTagger().fit(np.array(words), np.array(labels)).predict(np.array(words[:1]))
    assert [type(value) for value in (predicted, predicted[0], predicted[0][0])] == [
        list,
        list,
        str,
    ]


@pytest.mark.parametrize("container", [tuple, iter, pd.Series, lambda items: map(np.array, items)])
def test_any_container_of_examples_works(tagger, container):
    other = SequenceTagger().fit(container(X), container(y))
    assert other.objective_ == tagger.objective_
    assert other.score(container(X_new), container(y_new)) == tagger.score(X_new, y_new)


@pytest.mark.parametrize(
    "labels", [[7, -2, 2**70, 0], ["a\n", "a\0", "a", "🙂:\t"], [1, "1", 2, "b"]]
)
def test_labels_come_back_as_they_went_in(labels, tmp_path):
    words = [["p", "q"], ["r", "s"]]
    SequenceTagger().fit(words, [labels[:2], labels[2:]]).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.predict(words) == [labels[:2], labels[2:]]
    assert set(loaded.classes_) == set(labels)


def test_a_batch_equals_one_at_a_time(tagger):
    batch = [[], *X_new, []]
    assert tagger.predict(batch) == [tagger.predict([words])[0] for words in batch]
    for words, table in zip(batch, tagger.predict_proba(batch), strict=True):
        np.testing.assert_array_equal(table, tagger.predict_proba([words])[0])
    assert tagger.predict([]) == []


def test_empty_sequences_are_skipped_in_training(tagger):
    assert SequenceTagger().fit([[], *X, []], [[], *y, []]).objective_ == pytest.approx(
        tagger.objective_, rel=1e-4
    )


@pytest.mark.parametrize("loss", ["log", "perceptron"])
def test_one_label_gives_a_constant_model(loss):
    assert SequenceTagger(loss).fit([["a", "b"]], [["O", "O"]]).predict([["c"]]) == [["O"]]


def test_a_label_that_training_never_saw_counts_as_an_error():
    tagger = SequenceTagger().fit(
        [["a", "b"]], [["A", "B"]], X_val=[["a", "b"]], y_val=[["A", "C"]]
    )
    assert tagger.score([["a", "b"]], [["A", "C"]]) == tagger.history_[-1]["validation"] == 0.5


def test_a_sample_weight_of_two_equals_a_copy():
    weighted = SequenceTagger(tol=1e-10).fit(X, y, sample_weight=[2] * 10 + [1] * 140)
    assert weighted.objective_ == pytest.approx(
        SequenceTagger(tol=1e-10).fit(X + X[:10], y + y[:10]).objective_
    )


def test_validation_stops_training_and_keeps_the_best_weights():
    tagger = SequenceTagger(l2=1e-4, tol=0).fit(X, y, X_val=X_new, y_val=y_new)
    scores = [entry["validation"] for entry in tagger.history_]
    assert tagger.score(X_new, y_new) == max(scores) > scores[-1]


def test_reaching_the_iteration_limit_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=2.*Raise max_iter"):
        assert SequenceTagger(max_iter=2).fit(X, y).n_iter_ == 2


def test_separable_data_without_a_penalty_converges():
    tagger = SequenceTagger(l2=0).fit([["a", "b"], ["c"]], [["A", "B"], ["C"]])
    assert tagger.predict_proba([["a", "b"]])[0].max(axis=1) == pytest.approx(1, abs=1e-4)


def test_an_interrupt_keeps_the_weights_so_far():
    def interrupt(entry):
        if entry["iteration"] == 4:
            raise KeyboardInterrupt

    tagger = SequenceTagger(verbose=interrupt)
    with pytest.raises(KeyboardInterrupt):
        tagger.fit(X, y)
    assert tagger.n_iter_ == 4
    assert tagger.score(X_new, y_new) > 0.8


@pytest.mark.parametrize("loss", ["log", "perceptron"])
def test_the_same_seed_and_threads_give_the_same_weights(large, loss):
    first, second = (SequenceTagger(loss, n_jobs=2, tol=1e-2).fit(*large) for _ in range(2))
    np.testing.assert_array_equal(first._model.weights, second._model.weights)


def test_other_threads_give_the_same_optimum(large):
    one, three = (SequenceTagger(l2=1.0, n_jobs=n_jobs).fit(*large) for n_jobs in (1, 3))
    assert one.objective_ == pytest.approx(three.objective_, rel=1e-4)


def test_copies_and_threads_agree(large):
    tagger = SequenceTagger("perceptron", n_jobs=2).fit(*large)
    expected = tagger.predict(large[0])
    assert copy.deepcopy(tagger).predict(large[0]) == expected
    assert pickle.loads(pickle.dumps(tagger)).predict(large[0]) == expected
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(tagger.predict, [large[0]] * 4)) == [expected] * 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_another_process_agrees(large, method):
    tagger = SequenceTagger("perceptron", n_jobs=2).fit(*large)
    expected = tagger.predict(large[0])
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(tagger.predict, [large[0]]).get(120) == expected


def test_a_sequence_of_100_000_tokens():
    words, labels = ["a", "b"] * 50_000, ["A", "B"] * 50_000
    tagger = SequenceTagger(tol=1e-2).fit([words], [labels])
    assert tagger.predict([words]) == [labels]
    np.testing.assert_allclose(tagger.predict_proba([words])[0].sum(axis=1), 1)


def test_2000_labels():
    labels = np.arange(2000).reshape(-1, 4)
    words = [[[f"w{label}"] for label in sequence] for sequence in labels]
    tagger = SequenceTagger(tol=0.5).fit(words, labels, sample_weight=np.arange(500) >= 497)
    assert tagger.predict(words[-3:]) == labels[-3:].tolist()
    assert tagger.predict_proba(words[:1])[0].sum(axis=1) == pytest.approx(1)


def test_a_sequence_of_weight_zero_adds_no_weights():
    weighted = SequenceTagger(tol=1e-10).fit([*X, X[0]], [*y, ["L3"] * len(X[0])], [1] * 150 + [0])
    assert weighted.objective_ == pytest.approx(SequenceTagger(tol=1e-10).fit(X, y).objective_)


def test_only_a_perceptron_that_does_not_average_stops_at_its_last_mistake():
    data = [["a", "b"], ["b"]], [["A", "B"], ["B"]]
    assert SequenceTagger("perceptron", solver="perceptron").fit(*data).n_iter_ < 5
    assert SequenceTagger("perceptron", max_iter=30).fit(*data).n_iter_ == 30


@pytest.mark.parametrize("tokens", [list, as_lists], ids=["words", "lists"])
def test_a_large_batch_is_tagged_in_halves_as_it_is_whole(tokens):
    X, y = tagged_words(3000)
    X = tokens(X)
    tagger = SequenceTagger("perceptron", n_jobs=1).fit(X[:50], y[:50])
    assert sum(map(len, X)) > 10_000
    assert tagger.predict(X) == tagger.set_params(n_jobs=2).predict(X)
    with pytest.raises(ValueError, match="example 3000, token 0"):
        tagger.predict([*X, [None]])
