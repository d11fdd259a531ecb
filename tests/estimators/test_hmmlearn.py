import numpy as np
import pytest

from benchmarks.generative import fit_ours, fit_theirs, problem
from structlearn import HMM, load

KINDS = [("categorical", 1), ("diag", 1), ("diag", 3), ("full", 3), ("tied", 3)]


@pytest.mark.parametrize(("kind", "width"), KINDS)
@pytest.mark.parametrize("cuts", [[], [1, 50, 400]], ids=["one sequence", "several"])
def test_the_same_start_gives_hmmlearns_model(kind, width, cuts):
    tokens, start = problem(kind, width, 3, 900)
    sequences, new = np.split(tokens, cuts), tokens[::-1][:200]
    ours, theirs = (fit(kind, sequences, start, 10) for fit in (fit_ours, fit_theirs))
    history = [-entry["objective"] for entry in ours.history_]
    np.testing.assert_allclose(history, theirs.monitor_.history, rtol=0, atol=1e-6)
    likelihoods = list(map(theirs.score, sequences))
    assert -ours.objective_ == pytest.approx(sum(likelihoods), abs=1e-6)
    np.testing.assert_allclose(ours.log_likelihood(sequences), likelihoods, rtol=0, atol=1e-6)
    assert ours.score([new]) == pytest.approx(theirs.score(new), abs=1e-6)
    for name in start:
        np.testing.assert_allclose(
            getattr(ours, f"{name}_"), getattr(theirs, f"{name}_"), atol=1e-8
        )
    assert ours.predict_nbest([new], 1)[0][0][1] == pytest.approx(theirs.decode(new)[0])
    np.testing.assert_allclose(ours.predict_proba([new])[0], theirs.predict_proba(new), atol=1e-8)


@pytest.mark.parametrize(("kind", "width"), KINDS)
def test_a_model_of_hmmlearns_can_be_taken_over(kind, width):
    tokens, start = problem(kind, width, 3, 300)
    theirs = fit_theirs(kind, [tokens], start, 3)
    ours = HMM(init={f"{name}_": getattr(theirs, f"{name}_") for name in start}, max_iter=0)
    assert ours.fit([tokens]).score([tokens]) == pytest.approx(theirs.score(tokens), abs=1e-6)


def test_one_matrix_starts_tied_covariances_and_is_saved(tmp_path):
    tokens, start = problem("tied", 3, 3, 300)
    init = start | {"covars": np.eye(3) + 0.5}
    HMM(init=init, covariance_type="tied", max_iter=0).fit([tokens]).save(tmp_path / "model")
    for hmm in (load(tmp_path / "model"), load(tmp_path / "model").fit([tokens])):
        np.testing.assert_allclose(hmm.covars_, [init["covars"]] * 3)


def test_a_left_to_right_model_stays_one():
    rng = np.random.default_rng(0)
    X = [np.repeat([0.0, 4, 8], 30) + rng.normal(size=90) for _ in range(5)]
    transmat = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    hmm = HMM(init={"startprob": [1, 0, 0], "transmat": transmat}).fit(X)
    assert hmm.startprob_.tolist() == [1, 0, 0]
    np.testing.assert_array_equal(hmm.transmat_ > 0, transmat > 0)
    np.testing.assert_allclose(hmm.means_.ravel(), [0, 4, 8], atol=0.2)


@pytest.mark.parametrize("ends", [False, True])
def test_states_that_were_never_left_keep_their_barred_moves(ends):
    transmat = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    init = {"startprob": [1, 0, 0], "transmat": transmat}
    hmm = HMM(init=init, alpha=0, ends=ends).fit([[0.1, 4.2], [-0.2, 3.9]], None, [1, 2])
    np.testing.assert_allclose(hmm.transmat_[1:], transmat[1:])


def test_a_state_that_was_never_left_goes_on_as_transmat_says():
    hmm = HMM(alpha=0).fit([[0, 1]], [["a", "b"]])
    np.testing.assert_allclose(hmm.transmat_, [[0, 1], [0.5, 0.5]])
    assert hmm.score([[0, 1, 1]]) == pytest.approx(np.log(0.5))


def test_a_tied_matrix_does_not_say_how_many_states_there_are():
    init = {"covars": [[2.0]], "means": [0, 5]}
    hmm = HMM(init=init, covariance_type="tied", max_iter=0).fit([[0.5, 4.5, 5.2]])
    np.testing.assert_allclose(hmm.covars_, [[[2]], [[2]]])


@pytest.mark.parametrize(
    ("init", "message"),
    [
        ([0.5, 0.5], "None or a dict"),
        ({"mean": [0, 1]}, "the key 'mean'"),
        ({"means": [0, np.nan]}, "array of numbers"),
        ({"means": [0, 1, 2]}, r"shape \(2, 1\)"),
        ({"covars": [1, 0]}, "positive definite"),
        ({"transmat": [[1, 1], [0, 1]]}, "sum to 1"),
        ({"emissionprob": [[1, 0], [0, 1]]}, "example 0, token 0: a symbol is an integer"),
    ],
)
def test_a_wrong_start_is_named(init, message):
    with pytest.raises(ValueError, match=message):
        HMM(2, init=init).fit([[0.5, 1.5, 2.0]])
