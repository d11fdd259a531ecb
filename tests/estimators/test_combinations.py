"""Every structure with every loss, penalty, cost and solver: it learns, or is refused at once."""

import itertools
import pickle
import warnings

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from structlearn import LinearClassifier, SequenceTagger, load
from structlearn.losses import LOSSES
from structlearn.solvers import SOLVERS
from structlearn.training.preparing import plan_of
from tests.toy import as_lists, tagged_words

PENALTIES = [(0.0, 0.0), (0.0, 0.3), (0.1, 0.0), (0.1, 0.3)]
SOLVER_NAMES = ["auto", *SOLVERS]


def sequences():
    words, y = tagged_words(160, noise=0.05)
    return as_lists(words), y


def points():
    X, y = make_blobs(160, centers=[[0, 0], [4, 0], [0, 4]], cluster_std=0.8, random_state=0)
    return (X - X.min()) / 2, y


PROBLEMS = {SequenceTagger: sequences(), LinearClassifier: points()}


def is_valid(estimator):
    try:
        plan_of(estimator)
    except ValueError:
        return False
    return True


def valid_estimators(kind, loss, solver):
    settings = itertools.product(PENALTIES, ["hamming", "zero_one"])
    made = (
        kind(loss, solver=solver, l1=l1, l2=l2, cost=cost, tol=1e-2) for (l1, l2), cost in settings
    )
    return list(filter(is_valid, made))


@pytest.mark.parametrize(
    ("kind", "loss", "solver"),
    [case for case in itertools.product(PROBLEMS, LOSSES, SOLVER_NAMES) if valid_estimators(*case)],
)
def test_it_learns(kind, loss, solver, tmp_path):
    X, y = PROBLEMS[kind]
    for estimator in valid_estimators(kind, loss, solver):
        if plan_of(estimator).solvers[0].name in ("gis", "sgd"):
            # Slow by nature, and without a penalty there is no optimum.
            warnings.simplefilter("ignore", ConvergenceWarning)
            estimator.set_params(max_iter=500)
        assert estimator.fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.85, estimator
    estimator.save(tmp_path / "model")
    assert list(load(tmp_path / "model").predict(X)) == list(estimator.predict(X))


@pytest.mark.parametrize("loss", LOSSES)
def test_auto_takes_whatever_any_solver_takes(loss):
    def settings(solver):
        return {(e.l1, e.l2) for e in valid_estimators(SequenceTagger, loss, solver)}

    assert settings("auto") == set().union(*map(settings, SOLVERS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"loss": "hinge", "solver": "lbfgs"},
            "smooth loss.*valid solvers are: frank_wolfe, cutting_plane, sgd",
        ),
        ({"solver": "sdca", "l2": 0}, "needs l1 > 0 or l2 > 0.*valid solvers are: lbfgs, sgd, gis"),
        ({"loss": "hinge", "solver": "mira", "l2": 1}, "takes no penalty"),
        ({"solver": "sgd", "solver_options": {"step": 1}}, "options of sgd are: rate, average"),
        ({"solver": "sgd", "solver_options": {"rate": 0}}, "rate must be a number above 0"),
        ({"cost": "f1"}, "cost must be"),
        ({"cost": "zero_one"}, "no effect with loss='log'"),
        ({"class_weight": "balanced"}, "no effect with loss='log'"),
        ({"loss": "hinge", "decode": "min_cost"}, "needs probabilities"),
        ({"loss": "hinge", "cost": np.ones((3, 3))}, "3 rows, but there are 4 labels"),
        ({"loss": "hinge", "cost": np.eye(4)}, "cheaper than the right one"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        SequenceTagger(**arguments).fit(*PROBLEMS[SequenceTagger])


def test_iterative_scaling_refuses_negative_features():
    with pytest.raises(ValueError, match="never negative"):
        LinearClassifier(solver="gis").fit([[1.0], [-1.0]], [0, 1])


@pytest.mark.parametrize(("loss", "convex"), [("risk", "log"), ("ramp", "hinge")])
def test_a_non_convex_loss_improves_on_its_convex_start(loss, convex):
    X, y = tagged_words(200, noise=0.3)
    tagger = SequenceTagger(convex, l2=1.0, warm_start=True).fit(X, y)
    frozen = {"solver": "sgd", "solver_options": {"rate": 1e-12}, "l2": 1.0}
    at_start = tagger.set_params(loss=loss, **frozen).fit(X, y).objective_
    assert SequenceTagger(loss, l2=1.0).fit(X, y).objective_ < 0.995 * at_start


@pytest.mark.parametrize(
    ("loss", "solver"),
    [("log", "sdca"), ("log", "lbfgs"), ("log", "sgd"), ("hinge", "frank_wolfe")],
)
def test_l1_gives_exact_zeros(loss, solver):
    X, y = points()
    noise = np.random.default_rng(0).normal(size=(len(X), 20)) / 10
    coef = LinearClassifier(loss, solver=solver, l1=2.0).fit(np.hstack([X, noise]), y).coef_
    assert coef[:, :2].any()
    assert not coef[:, 2:].any()


def test_a_warm_start_takes_new_features_and_labels_and_keeps_the_old():
    old, new = ([["b", "d"]], [["B", "D"]]), ([["a", "c"]], [["A", "C"]])
    tagger = SequenceTagger(l2=0.01, warm_start=True).fit(*old)
    tagger.set_params(solver="sgd", solver_options={"rate": 1e-12}).fit(*new)
    assert tagger.classes_.tolist() == list("ABCD")
    assert tagger.predict(old[0]) == old[1]
    tagger.set_params(solver="auto", solver_options=None).fit(old[0] + new[0], old[1] + new[1])
    cold = SequenceTagger(l2=0.01).fit(old[0] + new[0], old[1] + new[1])
    assert tagger.objective_ == pytest.approx(cold.objective_, rel=1e-3)


@pytest.mark.parametrize(
    ("loss", "solver"),
    [
        ("log", "auto"),
        ("hinge", "auto"),
        ("perceptron", "auto"),
        ("perceptron", "mira"),
        ("hinge", "arow"),
    ],
)
def test_partial_fit_learns_from_a_stream_with_new_labels(loss, solver):
    X, y = sequences()
    tagger = SequenceTagger(loss, solver=solver).partial_fit([[["word=hm"]]], [["L2"]])
    for at in range(0, 100, 10):
        copy = pickle.loads(pickle.dumps(tagger))
        for each in (tagger, copy):
            each.partial_fit(X[at : at + 10], y[at : at + 10])
    assert tagger.classes_.tolist() == ["L0", "L1", "L2", "L3"]
    assert tagger.score(X[100:], y[100:]) > 0.85
    np.testing.assert_array_equal(copy._model.weights, tagger._model.weights)


@pytest.mark.parametrize("loss", ["log", "perceptron"])
def test_a_small_batch_does_not_undo_a_saved_model(loss, tmp_path):
    X, y = sequences()
    SequenceTagger(loss).fit(X[:100], y[:100]).save(tmp_path / "model")
    tagger = load(tmp_path / "model").partial_fit([[["bias", "word=new"]] * 2], [["NEW", "NEW"]])
    assert tagger.score(X[100:], y[100:]) > 0.9


def test_an_arrays_width_stays_fixed():
    tagger = SequenceTagger().partial_fit([np.eye(2)], [[0, 1]])
    with pytest.raises(ValueError, match="2 columns"):
        tagger.partial_fit([np.eye(3)], [[0, 1, 2]])
    assert tagger.classes_.tolist() == [0, 1]
    assert not hasattr(SequenceTagger(solver="lbfgs"), "partial_fit")
