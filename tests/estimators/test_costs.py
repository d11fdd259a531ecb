import numpy as np
import pandas as pd
import pytest

from structlearn import HMM, LinearClassifier, NaiveBayes, SequenceTagger, load
from structlearn.data.inputs import Sequences
from structlearn.features import Templates
from structlearn.metrics import tagging_scores
from structlearn.storage.model_file import load_model
from tests.toy import tagged_words

X, y = tagged_words(300, noise=0.5)
WORD = Templates("U:%x[0,0]\nB")
MATRIX = np.random.default_rng(0).random((4, 4)) * 5 - 1


@pytest.mark.parametrize("loss", ["hinge", "softmax_margin", "risk", "ramp"])
def test_a_cost_trades_precision_for_recall(loss):
    def counts(**arguments):
        tagger = SequenceTagger(loss, features=WORD, **arguments).fit(X, y)
        return tagging_scores(y, tagger.predict(X)).by_type["L0"]

    plain, eager = counts(), counts(cost={("L0", other): 6 for other in ("L1", "L2", "L3")})
    assert eager.recall > plain.recall
    assert eager.predicted > 1.1 * plain.predicted
    assert eager.precision < plain.precision
    assert counts(class_weight={"L0": 6}) == eager


@pytest.mark.parametrize("tagger", [SequenceTagger(features=WORD), HMM()])
def test_a_chain_predicts_the_least_expected_cost(tagger, tmp_path):
    most_likely = tagger.fit(X, y).predict(X)
    tagger.set_params(decode="min_cost", cost=MATRIX).save(tmp_path / "model")
    expected = [
        tagger.classes_[(p @ MATRIX).argmin(axis=1)].tolist() for p in tagger.predict_proba(X)
    ]
    assert tagger.predict(X) == expected != most_likely
    assert load(tmp_path / "model").predict(X) == expected
    assert load_model(tmp_path / "model").predict(Sequences(X)) == expected
    assert tagger.set_params(cost="zero_one").predict(X) == most_likely


@pytest.mark.parametrize("kind", [LinearClassifier, NaiveBayes])
def test_a_classifier_predicts_the_least_expected_cost(kind):
    texts, labels = [words[0] for words in X], [labels[0] for labels in y]
    classifier = kind(decode="min_cost", cost=MATRIX).fit(texts, labels)
    expected = (classifier.predict_proba(texts) @ MATRIX).argmin(axis=1)
    np.testing.assert_array_equal(classifier.predict(texts), classifier.classes_[expected])
    if kind is LinearClassifier:
        np.testing.assert_array_equal(classifier.decision_function(texts).argmax(axis=1), expected)


def test_a_misspelt_label_is_pointed_out():
    with pytest.warns(UserWarning, match=r"class_weight names labels .* \['l0'\]"):
        SequenceTagger("softmax_margin", class_weight={"l0": 2}).fit(X, y)


def test_arguments_survive_saving(tmp_path):
    arguments = {
        "cost": {("L0", "L1"): 2.0},
        "class_weight": {"L2": 3},
        "solver_options": {"average": False},
    }
    tagger = SequenceTagger("hinge", solver="mira", **arguments).fit(X, y)
    tagger.save(tmp_path / "model")
    assert SequenceTagger.load(tmp_path / "model").get_params() == tagger.get_params()
    with pytest.raises(ValueError, match="holds a SequenceTagger, not a HMM"):
        HMM.load(tmp_path / "model")


def test_voters_vote_on_whole_outputs():
    tagger = SequenceTagger("perceptron", solver="voted_perceptron", features=WORD).fit(X, y)
    model = tagger._model
    ballots = model.ballots(model.dataset(Sequences(X)), 1)
    starts = Sequences(X).starts
    for labels, start, end in zip(tagger.predict(X), starts, starts[1:], strict=False):
        tally = {}
        for (votes, _), ballot in zip(model.voters, ballots[:, start:end], strict=True):
            key = tuple(tagger.classes_[ballot])
            tally[key] = tally.get(key, 0) + votes
        assert tally[tuple(labels)] == max(tally.values())


def test_a_data_frame_of_costs_is_read_by_its_labels(tmp_path):
    labels, costs = ["L0", "L1", "L2", "L3"], np.abs(MATRIX)
    tagger = SequenceTagger(features=WORD, decode="min_cost", cost=costs).fit(X, y)
    expected = tagger.predict(X)
    tagger.set_params(cost=pd.DataFrame(costs, labels, labels).iloc[::-1, [2, 0, 1, 3]]).save(
        tmp_path / "model"
    )
    assert tagger.predict(X) == load(tmp_path / "model").predict(X) == expected


def test_class_weights_can_be_set_after_fitting():
    arguments = {"decode": "min_cost", "class_weight": {"L0": 9}}
    before = SequenceTagger(features=WORD, **arguments).fit(X, y)
    assert SequenceTagger(features=WORD).fit(X, y).set_params(**arguments).predict(
        X
    ) == before.predict(X)
