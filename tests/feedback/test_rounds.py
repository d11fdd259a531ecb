import pickle

import numpy as np
import pytest

from structlearn import (
    HMM,
    DependencyParser,
    Graph,
    GraphLabeler,
    LinearClassifier,
    Segmenter,
    SequenceTagger,
    load,
)
from structlearn.features import Kernel
from structlearn.feedback import FeedbackLearner
from tests.toy import tagged_words
from tests.toy_spans import segmented_words
from tests.toy_trees import clauses

X, Y = tagged_words(noise=0)
LABELS = sorted({label for labels in Y for label in labels})


def mistakes(output, gold):
    return sum(own != right for own, right in zip(output, gold, strict=True))


def tagger_learner(**arguments):
    return FeedbackLearner(SequenceTagger(), classes=LABELS, **arguments)


def test_a_tagger_learns_from_counts_of_mistakes(tmp_path):
    learner = tagger_learner().fit(X, lambda i, output: mistakes(output, Y[i]), n_epochs=40)
    assert learner.costs_.shape == (40 * len(X),)
    assert learner.costs_[-60:].mean() < learner.costs_[:60].mean() / 4
    learner.estimator_.save(tmp_path / "model")
    assert load(tmp_path / "model").score(*tagged_words(seed=1, noise=0)) > 0.95


def test_a_segmenter_learns_from_span_f1():
    words, spans = segmented_words(40)

    def lost_f1(i, output):
        return 1 - (2 * len({*output} & {*spans[i]}) + 1e-9) / (len(output) + len(spans[i]) + 1e-9)

    learner = FeedbackLearner(Segmenter(max_length=3), classes=["A", "B"]).fit(words, lost_f1, 80)
    assert learner.estimator_.score(words, spans) > 0.9


@pytest.mark.parametrize("projective", [True, False])
def test_a_parser_learns_from_counts_of_wrong_arcs(projective):
    words, trees = clauses(20)
    parser = DependencyParser(projective=projective)
    learner = FeedbackLearner(parser, classes=["amod", "nsubj", "obj", "root"])
    learner.fit(words, lambda i, tree: mistakes(tree, trees[i]), n_epochs=60)
    assert learner.estimator_.score(words, trees) > 0.9


def test_a_classifier_learns_one_round_at_a_time():
    rows = np.random.default_rng(0).normal(size=(600, 3))
    learner = FeedbackLearner(LinearClassifier(), classes=[0, 1, 2])
    for row in rows:
        proposal = learner.propose(row)
        learner.learn(proposal, proposal.output != row.argmax())
    assert learner.estimator_.score(rows, rows.argmax(axis=1)) > 0.85


def test_features_may_arrive_between_a_proposal_and_its_cost():
    learner = tagger_learner()
    for _ in range(15):
        proposals = [learner.propose(words) for words in X]
        for proposal, gold in zip(proposals, Y, strict=True):
            learner.learn(proposal, mistakes(proposal.output, gold))
    assert learner.estimator_.score(X, Y) > 0.85


def test_a_propensity_is_the_probability_of_the_output():
    tagger = SequenceTagger(l2=5).fit(X, Y)
    learner = FeedbackLearner(tagger)
    for words in X[:5]:
        proposal = learner.propose(words)
        expected = tagger.log_probability([words], [proposal.output])[0]
        assert proposal.log_propensity == pytest.approx(expected)
        assert proposal.propensity == pytest.approx(np.exp(expected))


def test_the_unit_of_the_cost_does_not_matter():
    plain, scaled = (
        tagger_learner().fit(X, lambda i, output, k=k: k * mistakes(output, Y[i]), 2)
        for k in (1, 1024)
    )
    assert np.array_equal(1024 * plain.costs_, scaled.costs_)


def test_a_pickled_learner_goes_on_in_the_same_way():
    def play(learner):
        for words, gold in zip(X, Y, strict=True):
            proposal = learner.propose(words)
            learner.learn(proposal, mistakes(proposal.output, gold))
        return learner

    learner = play(tagger_learner())
    copy = pickle.loads(pickle.dumps(learner))
    assert np.array_equal(play(copy).costs_, play(learner).costs_)


def test_the_given_estimator_is_not_changed():
    tagger = SequenceTagger().fit(X, Y)
    before = tagger.predict_proba(X[:1])[0]
    FeedbackLearner(tagger).fit([["new", "words"]], lambda i, output: len(set(output)))
    assert np.array_equal(tagger.predict_proba(X[:1])[0], before)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (FeedbackLearner(SequenceTagger()), "needs classes"),
        (FeedbackLearner(SequenceTagger("hinge"), classes=LABELS), 'loss="log"'),
        (FeedbackLearner(SequenceTagger(features=Kernel("poly")), classes=LABELS), "Kernel"),
        (FeedbackLearner(HMM(), classes=LABELS), "has a loss"),
        (FeedbackLearner(Segmenter(), classes=LABELS), "needs max_length"),
        (tagger_learner(rate=0), "rate"),
        (tagger_learner(exploration=-1), "exploration"),
    ],
)
def test_a_bad_learner_is_refused(learner, message):
    with pytest.raises(ValueError, match=message):
        learner.propose(X[0])


def test_a_structure_that_cannot_sample_is_refused():
    with pytest.raises(ValueError, match="can sample"):
        FeedbackLearner(GraphLabeler("log"), classes=[0, 1]).propose(Graph(np.eye(2), [[0, 1]]))


@pytest.mark.parametrize("cost", [np.nan, np.inf, None, "1"])
def test_a_bad_cost_is_refused(cost):
    learner = tagger_learner()
    with pytest.raises(ValueError, match="round 0: a cost must be a finite number"):
        learner.learn(learner.propose(X[0]), cost)


def test_another_learners_proposal_is_refused():
    with pytest.raises(ValueError, match="what this learner proposed"):
        tagger_learner().learn(tagger_learner().propose(X[0]), 1)


def test_a_fit_on_bad_input_keeps_what_was_learnt():
    learner = tagger_learner().fit(X, lambda i, output: mistakes(output, Y[i]), 2)
    before = learner.estimator_.predict(X)
    with pytest.raises(ValueError, match="X must be"):
        learner.fit("a text", lambda i, output: 0)
    assert learner.estimator_.predict(X) == before


@pytest.mark.parametrize("estimator", [SequenceTagger(), Segmenter(max_length=2)])
@pytest.mark.parametrize("token", [{"a": 1}, {"a": 1, "v": [1.0, 2.0]}])
def test_a_cost_may_come_after_a_new_vector(estimator, token):
    chances = []
    for newer in (token, token | {"u": [3.0, 4.0]}):
        learner = FeedbackLearner(estimator, classes=["A", "B"])
        proposals = [learner.propose([token]) for _ in range(5)]
        learner.propose([newer])
        for cost, proposal in enumerate(proposals):
            learner.learn(proposal, cost)
        chances.append(
            learner.estimator_.predict_proba([[token | {"u": [0, 0]} if "u" in newer else token]])
        )
    assert np.ptp(chances[0]) > 0
    np.testing.assert_allclose(*chances)


@pytest.mark.parametrize("classes", ["QTY", 3])
def test_classes_must_be_a_list(classes):
    with pytest.raises(ValueError, match="classes must be a list of labels"):
        FeedbackLearner(SequenceTagger(), classes=classes).propose(X[0])


def test_a_cost_too_large_for_a_float():
    with pytest.raises(ValueError, match="a cost must be a finite number"):
        tagger_learner().fit(X, lambda i, output: 10**400)


def test_constraints_that_allow_no_output():
    learner = FeedbackLearner(SequenceTagger(constraints=[("A", "A")]), classes=["A"])
    with pytest.raises(ValueError, match="constraints allow no output"):
        learner.propose(["two", "words"])
