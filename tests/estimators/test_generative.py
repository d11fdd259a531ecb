import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB

from structlearn import HMM, NaiveBayes, load
from structlearn.features import Templates
from tests.toy import tagged_words

RNG = np.random.default_rng(0)
COUNTS, CLASSES, WEIGHTS = RNG.integers(0, 4, (60, 5)), RNG.integers(0, 3, 60), RNG.random(60)
WORD = Templates("U%x[0,0]")


@pytest.mark.parametrize("alpha", [1.0, 0.01])
@pytest.mark.parametrize(
    ("distribution", "peer", "form"),
    [
        ("categorical", CategoricalNB, np.asarray),
        *(("bernoulli", BernoulliNB, form) for form in (np.asarray, sparse.csr_array)),
        *(("multinomial", MultinomialNB, form) for form in (np.asarray, sparse.csr_array)),
    ],
)
def test_naive_bayes_equals_scikit_learns(distribution, peer, form, alpha, tmp_path):
    NaiveBayes(distribution, alpha=alpha).fit(form(COUNTS), CLASSES, WEIGHTS).save(
        tmp_path / "model"
    )
    ours, theirs = load(tmp_path / "model"), peer(alpha=alpha).fit(COUNTS, CLASSES, WEIGHTS)
    np.testing.assert_allclose(
        ours.predict_proba(form(COUNTS)), theirs.predict_proba(COUNTS), atol=1e-12
    )
    joint = theirs.predict_joint_log_proba(COUNTS)[np.arange(60), CLASSES]
    assert ours.objective_ == pytest.approx(-WEIGHTS @ joint)


def test_maximum_likelihood_gives_exact_zeros_and_no_nan():
    table = {
        "sky": ["sun", "sun", "rain"],
        "wind": ["weak", "strong", "strong"],
        "day": ["a", "a", "b"],
    }
    bayes = NaiveBayes(alpha=0).fit(table, ["out", "out", "in"])
    new = {
        "sky": ["sun", "rain", "snow"],
        "wind": ["strong", "weak", "strong"],
        "day": ["a", "b", "c"],
    }
    # The second is impossible under both classes, but less so under "in".
    np.testing.assert_allclose(bayes.predict_proba(new), [[0, 1], [1, 0], [0.5, 0.5]], atol=1e-10)


def test_negative_counts_are_refused():
    with pytest.raises(ValueError, match="Negative values"):
        HMM(distribution="multinomial").fit([[{"a": -1.0}]], [["A"]])


def textbook_estimates(sequences, posterior, alpha, n_states=2, n_words=3):
    """Starts, transitions with a last column for the end, and emissions, from weighted outputs."""
    starts, moves, emissions = (
        np.full(shape, float(alpha))
        for shape in (n_states, (n_states, n_states + 1), (n_states, n_words))
    )
    for words, outputs in zip(sequences, posterior, strict=True):
        for states, share in outputs.items():
            starts[states[0]] += share
            np.add.at(moves, (states, (*states[1:], n_states)), share)
            np.add.at(emissions, (states, words), share)
    return [table / table.sum(axis=-1, keepdims=True) for table in (starts, moves, emissions)]


def joint(estimates, words, known):
    starts, moves, emissions = estimates
    allowed = [range(2) if label is None else [label] for label in known]
    return {
        states: starts[states[0]]
        * moves[states, (*states[1:], 2)].prod()
        * emissions[states, words].prod()
        for states in itertools.product(*allowed)
    }


SEQUENCES = [[0, 1, 2], [0, 0, 1, 2], [2, 1], [1], [2, 2, 0]]
TOKENS = [list(map(str, words)) for words in SEQUENCES]
STATES = [(0, 0, 1), (0, 0, 1, 1), (1, 0), (0,), (1, 1, 0)]


def test_a_supervised_hmm_is_the_textbooks():
    hmm = HMM(alpha=0.5, features=WORD).fit(TOKENS, STATES)
    estimates = textbook_estimates(SEQUENCES, [{states: 1} for states in STATES], 0.5)
    likelihoods = [joint(estimates, *pair)[pair[1]] for pair in zip(SEQUENCES, STATES, strict=True)]
    assert hmm.objective_ == pytest.approx(-np.log(likelihoods).sum())
    outputs = joint(estimates, [2, 0, 1], [None] * 3)
    expected = np.array(list(outputs.values())) @ np.array(list(outputs)) / sum(outputs.values())
    np.testing.assert_allclose(hmm.predict_proba([["2", "0", "1"]])[0][:, 1], expected)


def test_baum_welch_ends_at_a_fixed_point_of_enumerated_em():
    known = [(0, 0, 1), (0, None, None, 1), (1, 0), (None,), (None, None, None)]
    hmm = HMM(alpha=0.5, features=WORD, tol=1e-13).fit(TOKENS, [*known[:4], None])
    estimates = textbook_estimates(SEQUENCES, [{states: 1} for states in STATES], 0.5)
    for _ in range(100):
        joints = [joint(estimates, *pair) for pair in zip(SEQUENCES, known, strict=True)]
        posterior = [{states: p / sum(own.values()) for states, p in own.items()} for own in joints]
        estimates = textbook_estimates(SEQUENCES, posterior, 0.5)
    assert hmm.objective_ == pytest.approx(-sum(np.log(sum(own.values())) for own in joints))


@pytest.mark.parametrize(
    "arguments", [{}, {"features": WORD}, {"features": WORD, "distribution": "bernoulli"}]
)
def test_baum_welch_without_labels_never_loses_likelihood(arguments):
    X, _ = tagged_words(200, noise=0)
    hmm = HMM(4, alpha=0, max_iter=1000, **arguments).fit(X)
    values = [entry["objective"] for entry in hmm.history_]
    assert (np.diff(values) <= 1e-8).all()
    assert values[-1] < 0.97 * values[0]
    assert hmm.classes_.tolist() == [0, 1, 2, 3]


def test_unlabelled_sequences_help():
    (X, y), held_out = tagged_words(400, noise=0.05), tagged_words(200, noise=0.05, seed=1)
    few = HMM(features=WORD).fit(X[:5], y[:5]).score(*held_out)
    assert HMM(features=WORD).fit(X, y[:5] + [None] * 395).score(*held_out) > few + 0.05


def test_unknown_words_are_tagged_by_their_ending_and_shape():
    words = {
        "VERB": ["walked", "jumped"],
        "ADV": ["slowly", "badly"],
        "NAME": ["Ann", "Oslo"],
        "NUM": ["12", "7"],
    }
    X, y = zip(*(([word], [label]) for label in words for word in words[label]), strict=True)
    predicted = HMM().fit(X, y).predict([["talked"], ["oddly"], ["Zed"], ["345"]])
    assert predicted == [["VERB"], ["ADV"], ["NAME"], ["NUM"]]


def test_states_must_be_known():
    with pytest.raises(ValueError, match="n_states must say"):
        HMM().fit(TOKENS)
    with pytest.raises(ValueError, match="n_states is 3, but y has 2"):
        HMM(3).fit(TOKENS, STATES)


def test_pairs_are_not_taken_for_unlabelled_sequences():
    with pytest.raises(ValueError, match="takes no source"):
        HMM(2).fit([(["a", "b"], ["X", "Y"])] * 3)
    assert len(HMM(2).fit([(["a", "b"], ["c"])] * 3).classes_) == 2
