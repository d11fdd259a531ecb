import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
import sklearn_crfsuite as peer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn_crfsuite import metrics as their_metrics

from structlearn.compat.sklearn_crfsuite import CRF, metrics, scorers, utils

ATTRIBUTES = ["classes_", "size_", "num_attributes_", "attributes_"]


def test_the_same_arguments_attributes_and_predictions(corpus):
    X, y = corpus
    ours, theirs = (kind(c2=0.5, all_possible_transitions=True) for kind in (CRF, peer.CRF))
    assert ours.get_params() == theirs.get_params()
    for name in [*ATTRIBUTES, "state_features_", "transition_features_", "tagger_"]:
        assert getattr(ours, name) is None
    for crf in (ours, theirs):
        crf.fit(X[:60], y[:60], X[60:], y[60:])
    for name in ATTRIBUTES:
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.state_features_ == pytest.approx(theirs.state_features_, abs=5e-3)
    assert ours.transition_features_ == pytest.approx(theirs.transition_features_, abs=5e-3)
    assert (
        ours.training_log_.last_iteration["scores"] == theirs.training_log_.last_iteration["scores"]
    )
    same_model = peer.CRF(model_filename=ours.modelfile.name)
    assert vars(ours.tagger_.info()) == vars(same_model.tagger_.info())
    assert ours.score(X, y) == theirs.score(X, y)
    for inputs in (X, X[:1], []):
        np.testing.assert_array_equal(ours.predict(inputs), theirs.predict(inputs), strict=True)
        found, other = (utils.flatten(crf.predict_marginals(inputs)) for crf in (ours, theirs))
        assert found == [pytest.approx(row, abs=2e-3) for row in other]


@pytest.mark.parametrize(
    "arguments",
    [
        {"algorithm": "l2sgd", "calibration_eta": 0.5, "calibration_max_trials": 3},
        {"algorithm": "pa", "pa_type": 2, "c": 0.5, "min_freq": 1, "all_possible_states": True},
    ],
)
def test_arguments_reach_the_trainer(arguments):
    ours, theirs = (kind(**arguments)._get_trainer() for kind in (CRF, peer.CRF))
    assert ours.get_params() == theirs.get_params()


def test_files_and_pickles(corpus, tmp_path):
    X, y = corpus
    crf = CRF(max_iterations=10).fit(X, y)
    expected, temporary, pickled = crf.predict(X).tolist(), crf.modelfile.name, pickle.dumps(crf)
    assert peer.CRF(model_filename=temporary).predict(X).tolist() == expected
    del crf
    gc.collect()
    assert not Path(temporary).exists()
    assert pickle.loads(pickled).predict(X).tolist() == expected
    CRF(max_iterations=10, model_filename=tmp_path / "model").fit(X, y)
    assert CRF(model_filename=tmp_path / "model").predict(X).tolist() == expected


def test_a_search_and_a_verbose_fit(corpus, capsys):
    X, y = corpus
    grid = {"c2": [1e4, 0.5]}
    search = GridSearchCV(CRF(), grid, scoring=scorers.sequence_accuracy, cv=2).fit(X, y)
    assert search.best_params_ == {"c2": 0.5}
    assert scorers.flat_accuracy(search.best_estimator_, X, y) == search.best_estimator_.score(X, y)
    CRF(verbose=True, max_iterations=2).fit(X, y, X, y)
    printed = capsys.readouterr().out
    assert "Iter 2 " in printed
    assert "Support" in printed


def test_mistakes(corpus):
    X, y = corpus
    with pytest.raises(NotFittedError):
        CRF().predict(X)
    with pytest.raises(ValueError, match="together"):
        CRF().fit(X, y, X_dev=X)
    with pytest.raises(ValueError, match="X has 80 sequences, but y has 79"):
        CRF().fit(X, y[1:])
    with pytest.raises(ValueError, match="lengths"):
        metrics.flat_accuracy_score([["A"], ["A", "B"]], [["A", "A"], ["B"]])


def test_the_sign_of_a_feature_is_learnt(tmp_path):
    X, y = [[{"v": -1.0, "w": 1.0}], [{"v": -3.0, "w": 1.0}]] * 20, [["near"], ["far"]] * 20
    path = str(tmp_path / "model")
    assert CRF(model_filename=path).fit(X, y).score(X, y) == 1
    assert peer.CRF(model_filename=path).score(X, y) == 1
    assert CRF(min_freq=0).fit(X, y).score(X, y) == 0.5


def test_flat_sequences_and_bad_labels_are_named():
    tokens, labels = [{"word": "He", "title": True}, {"word": "is", "title": False}], ["NN", "VB"]
    crf = CRF().fit([tokens], [labels])
    for call, message in [
        (lambda: CRF().fit(tokens, labels), "^sequence 0, token 0: .* flat"),
        (lambda: CRF().fit([tokens] * 2, [labels, ["NN", None]]), "^sequence 1, token 1"),
        (lambda: CRF().fit([tokens], [labels], tokens, labels), "dev sequence 0, token 0"),
        (lambda: CRF().fit([tokens], [labels], [tokens], [["NN", 1]]), "dev sequence 0, token 1"),
        (lambda: crf.predict(tokens), "sequence 0, token 0: .* flat"),
        (lambda: crf.predict(["He", "is"]), "sequence 0, token 0: .* flat"),
        (lambda: crf.predict_marginals([tokens, [{}, 3]]), "sequence 1, token 1"),
        (lambda: crf.score([tokens], [["NN", 1]]), "y_true, sequence 0, token 1"),
        (lambda: metrics.flat_f1_score(labels, labels), "y_true, sequence 0, token 0: .* flat"),
        (lambda: metrics.flat_accuracy_score([0, 1], [0, 1]), "y_true, sequence 0, token 0"),
        (lambda: metrics.sequence_accuracy_score([[0]], [[None]]), "y_pred, sequence 0, token 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert metrics.flat_accuracy_score(["BI"], [["B", "O"]]) == 0.5
    assert metrics.flat_accuracy_score([[0, 1]], [[0, 2]]) == 0.5


def test_metrics():
    gold, predicted = [["A", "B"], ["B"], ["A", "A"]], [["A", "A"], ["B"], ["A", "A"]]
    for name, arguments in {
        "flat_accuracy_score": {},
        "flat_precision_score": {"average": "macro"},
        "flat_recall_score": {"average": "weighted"},
        "flat_f1_score": {"average": "micro", "labels": ["B"]},
        "flat_fbeta_score": {"average": "macro", "beta": 2},
        "flat_classification_report": {"labels": ["B", "A"], "digits": 3},
        "sequence_accuracy_score": {},
    }.items():
        metric, other = getattr(metrics, name), getattr(their_metrics, name)
        assert metric(gold, predicted, **arguments) == other(gold, predicted, **arguments)
    assert metrics.sequence_accuracy_score(gold[::2], predicted[::2]) == 0.5
