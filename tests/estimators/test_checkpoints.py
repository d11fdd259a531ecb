import errno
import time

import numpy as np
import pytest

from structlearn import DependencyParser, LinearClassifier, SequenceTagger, load
from structlearn.solvers import SOLVERS
from structlearn.solvers import checkpoint as schedule
from structlearn.training import checkpointing
from tests.toy import tagged_words

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = tagged_words(40)
SMOOTH = ("sdca", "lbfgs", "sgd", "gis")


class Killed(Exception):
    pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


@pytest.fixture
def every_iteration(monkeypatch):
    monkeypatch.setattr(schedule, "_LEAST_SECONDS_BETWEEN", 0)
    monkeypatch.setattr(schedule, "_SHARE_OF_TIME", np.inf)


def outcome(estimator):
    history = [entry | {"seconds": 0} for entry in estimator.history_]
    voters = [(votes, own.tolist()) for votes, own in estimator._model.voters]
    return history, estimator.objective_, estimator._model.weights.tolist(), voters


def check_resumes(estimator, path, kills, data=(X, y), **given):
    """Killed after each of these numbers of iterations, it ends bit for bit as if it never was."""
    heard = []
    expected = outcome(estimator.set_params(verbose=heard.append).fit(*data, **given))
    n_iterations = len(heard)
    heard.clear()

    def listen(entry):
        heard.append(entry)
        if len(heard) in kills:
            raise Killed

    estimator.set_params(verbose=listen)
    for _ in kills:
        with pytest.raises(Killed):
            estimator.fit(*data, **given, checkpoint=path, resume=path.exists())
    assert outcome(estimator.fit(*data, **given, checkpoint=path, resume=True)) == expected
    assert len(heard) == n_iterations


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver(solver, path, every_iteration):
    loss = "log" if solver in SMOOTH else "hinge"
    check_resumes(SequenceTagger(loss, solver=solver, max_iter=12, tol=1e-9), path, [1, 4])


def test_sdca_after_lbfgs_has_taken_over(path, every_iteration, monkeypatch):
    monkeypatch.setattr("structlearn.solvers.sdca._STRETCH", 3)
    monkeypatch.setattr("structlearn.solvers.sdca._PASSES_WORTH_MAKING", 1)
    tagger = SequenceTagger(solver="sdca", l2=1e-4, tol=1e-9, max_iter=20)
    check_resumes(tagger, path, [15])
    assert "gap_estimate" not in tagger.history_[13]


def test_both_stages_of_a_loss_that_is_not_convex(path, every_iteration):
    heard = []
    tagger = SequenceTagger("risk", max_iter=6, verbose=heard.append).fit(X, y)
    n_convex = len(heard) - tagger.n_iter_
    check_resumes(tagger, path, [1, n_convex, n_convex + 2])


def test_the_best_weights_on_held_out_data(path, every_iteration):
    X_val, y_val = tagged_words(20, seed=1)
    tagger = SequenceTagger("perceptron", solver="perceptron", max_iter=50)
    n_iterations = tagger.fit(X, y, X_val=X_val, y_val=y_val).n_iter_
    check_resumes(tagger, path, [n_iterations - 1], X_val=X_val, y_val=y_val)


def test_a_classifier_with_centred_features_and_an_intercept(path, every_iteration):
    rows = np.random.default_rng(0).normal(3, size=(60, 4))
    data = rows, rows[:, :3].argmax(axis=1)
    check_resumes(LinearClassifier(solver="sdca", tol=1e-8), path, [2], data)


def test_a_parser(path, every_iteration):
    data = [[{"form": "Ann"}, {"form": "sings"}]], [[(2, "nsubj"), (0, "root")]]
    check_resumes(DependencyParser(solver="lbfgs", hash_bits=8, tol=1e-9), path, [1], data)


def test_a_finished_run_is_not_repeated_and_a_limit_can_be_raised(path):
    SequenceTagger(max_iter=3).fit(X, y, checkpoint=path)
    unbroken = SequenceTagger().fit(X, y)
    for n_left in (unbroken.n_iter_ - 3, 0):
        heard = []
        tagger = SequenceTagger(verbose=heard.append, random_state=None, n_jobs=2)
        assert outcome(tagger.fit(X, y, checkpoint=str(path), resume=True)) == outcome(unbroken)
        assert len(heard) == n_left


def test_with_no_checkpoint_yet_it_starts_afresh(path):
    with pytest.warns(UserWarning, match="no checkpoint .* yet: training starts afresh"):
        SequenceTagger().fit(X, y, checkpoint=path, resume=True)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        ({"l2": 2}, {}, "l2 0.1, not 2.0"),
        ({"l1": 1}, {}, "l1 0.0, not 1.0"),
        ({"loss": "risk"}, {}, "loss 'log', not 'risk'"),
        ({"solver": "sgd"}, {}, "solver 'lbfgs', not 'sgd'"),
        ({"tol": 0.5}, {}, "tol 0.0001, not 0.5"),
        ({"hash_bits": 20}, {}, "other features"),
        ({"all_pairs": True}, {}, "other features"),
        ({"constraints": [("L0", "L0")]}, {}, "other costs, constraints"),
        ({}, {"y": [[label.lower() for label in own] for own in y]}, "other labels"),
        ({}, {"X": X[:-1], "y": y[:-1]}, "training data"),
        ({}, {"sample_weight": np.arange(40)}, "training data"),
        ({}, {"X_val": X, "y_val": y}, "other held-out data"),
    ],
)
def test_another_problem_is_refused_and_the_file_kept(path, arguments, given, cause):
    SequenceTagger(max_iter=2).fit(X, y, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"cannot resume: .*{cause}"):
        SequenceTagger(**arguments).fit(**{"X": X, "y": y} | given, checkpoint=path, resume=True)
    assert path.read_bytes() == before


def test_another_cost_is_refused(path):
    SequenceTagger("softmax_margin", max_iter=2).fit(X, y, checkpoint=path)
    with pytest.raises(ValueError, match="other costs"):
        SequenceTagger("softmax_margin", cost={("L0", "L1"): 1.01}).fit(
            X, y, checkpoint=path, resume=True
        )


def test_the_same_examples_in_another_order_are_refused(path):
    rows, labels = np.eye(4), [0, 0, 1, 1]
    LinearClassifier(solver="sdca").fit(rows, labels, checkpoint=path)
    with pytest.raises(ValueError, match="other training data"):
        LinearClassifier(solver="sdca").fit(
            rows[[1, 0, 2, 3]], labels, checkpoint=path, resume=True
        )


def test_files_that_are_not_this_checkpoint(path):
    tagger = SequenceTagger(max_iter=2).fit(X, y, checkpoint=path)
    with pytest.raises(ValueError, match="is a checkpoint, not a model"):
        load(path)
    with pytest.raises(ValueError, match="already exists"):
        tagger.fit(X, y, checkpoint=path)
    whole = path.read_bytes()
    tagger.save(path)
    for data, message in [
        (path.read_bytes(), "is a model, not a checkpoint"),
        (whole[:-100], "is damaged"),
        (whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:], "is damaged"),
        (b"", "not a structlearn checkpoint"),
        (b"Ann B-PER\n", "not a structlearn checkpoint"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=message):
            tagger.fit(X, y, checkpoint=path, resume=True)
        assert path.read_bytes() == data


def test_a_full_disk_does_not_end_training(path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(checkpointing, "save_checkpoint", fail)
    with pytest.warns(UserWarning, match="not written: .*No space left"):
        tagger = SequenceTagger().fit(X, y, checkpoint=path)
    assert outcome(tagger) == outcome(SequenceTagger().fit(X, y))


def test_slow_writes_become_rare(path, monkeypatch):
    """On a clock by which an iteration takes 1 second, and a write 2."""
    seconds, written = [], []
    monkeypatch.setattr(time, "monotonic", lambda: sum(seconds))
    monkeypatch.setattr(
        checkpointing,
        "save_checkpoint",
        lambda *_: (written.append(seconds.count(1) + 1), seconds.append(2)),
    )
    tagger = SequenceTagger("perceptron", max_iter=100, verbose=lambda _: seconds.append(1))
    tagger.fit(X, y, checkpoint=path)
    assert written == [1, 41, 81, 100]
