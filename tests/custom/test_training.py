"""A user's structure must learn what the built-in estimator of the same model learns."""

import numpy as np
import pytest

from structlearn import LinearClassifier, SequenceTagger, StructuredPredictor
from structlearn.losses import LOSSES
from structlearn.objective.objective import Penalty
from structlearn.solvers import SOLVERS
from structlearn.structures.custom.examples import Examples
from structlearn.tasks import custom
from tests.custom import users
from tests.custom.users import COSTS, Classes, NamedClasses, SparseClasses, Tags, changed

X, y = users.rows()
WEIGHTS = np.linspace(0.0, 2.0, len(y))
PAIRS = [
    (loss, name)
    for loss in LOSSES
    for name, solver in SOLVERS.items()
    if solver.refusal(LOSSES[loss], Penalty(0, 0 if solver.update_rule else 1)) is None
    and name not in ("sdca", "gis")
]
TIGHT = {"lbfgs": 1e-9, "frank_wolfe": 1e-5, "cutting_plane": 1e-6}


def built_in(loss, solver="auto", cost=COSTS, **options):
    aware = LOSSES[loss].cost_aware or solver in ("mira", "arow")
    return LinearClassifier(
        loss, solver=solver, cost=cost if aware else "hamming", fit_intercept=False, **options
    )


@pytest.mark.parametrize("whole", [False, True], ids=["own cost", "zero_one"])
@pytest.mark.parametrize(("loss", "solver"), PAIRS)
def test_classes_under_every_loss_and_solver(loss, solver, whole):
    tol, cost = TIGHT.get(solver), "zero_one" if whole else "structure"
    peer = built_in(loss, solver, "zero_one" if whole else COSTS, tol=tol).fit(X, y, WEIGHTS)
    own = StructuredPredictor(Classes(), loss, solver=solver, cost=cost, tol=tol, l2=peer.l2_)
    own.fit(X, y, WEIGHTS)
    # Update rules take the very same steps. SGD stops early, and ramp starts from a rough solution.
    close = 1e-2 if solver == "sgd" else 2e-5
    assert own.objective_ == pytest.approx(peer.objective_, rel=close)
    if solver != "sgd":
        np.testing.assert_allclose(own.coef_.reshape(3, -1), peer.coef_, atol=2e-2)
        # The hinge's optimum can leave two classes tied, and then rounding decides.
        clear = np.diff(np.sort(peer.decision_function(X)))[:, -1] > 1e-3
        assert clear.mean() > 0.8
        assert own.predict(X[clear]) == peer.predict(X[clear]).tolist()


@pytest.mark.parametrize(
    ("loss", "solver", "l1"),
    [
        ("log", "lbfgs", 0.3),
        ("softmax_margin", "lbfgs", 0),
        ("risk", "lbfgs", 0),
        ("hinge", "frank_wolfe", 0),
        ("hinge", "frank_wolfe", 0.3),
        ("hinge", "cutting_plane", 0),
    ],
)
def test_a_chain(loss, solver, l1):
    data, options = users.sequences(), {"solver": solver, "l1": l1, "l2": 1.0, "tol": TIGHT[solver]}
    peer = SequenceTagger(loss, boundaries=False, all_pairs=True, **options).fit(*data)
    own = StructuredPredictor(Tags(), loss, **options).fit(*data)
    assert own.objective_ == pytest.approx(peer.objective_, rel=2e-5)


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_risk_with_costs_of_any_size(unit):
    options = {"l2": unit, "tol": 1e-9}
    own = StructuredPredictor(Classes(unit), "risk", **options).fit(X, y)
    peer = built_in("risk", cost=unit * COSTS, **options).fit(X, y)
    assert own.objective_ == pytest.approx(peer.objective_, rel=1e-6)


@pytest.mark.parametrize("loss", ["log", "risk"])
def test_auto_avoids_sdca_on_data_that_would_suit_it(loss):
    data = users.rows(300)
    own = StructuredPredictor(Classes(), loss).fit(*data)
    assert own.solver_ == "lbfgs"
    assert own.objective_ == pytest.approx(built_in(loss, l2=1).fit(*data).objective_, rel=1e-3)


@pytest.mark.parametrize(("loss", "tol"), [("log", 1e-9), ("hinge", 1e-4)])
def test_the_forms_of_features_agree(loss, tol):
    forms = [(Classes(), X[:9]), (SparseClasses(), X[:9]), (NamedClasses(), users.as_dicts(X[:9]))]
    dense, *others = (StructuredPredictor(s, loss, tol=tol).fit(own, y[:9]) for s, own in forms)
    for other in others:
        assert other.objective_ == pytest.approx(dense.objective_, rel=2 * tol)
    assert others[1].coef_["x2", 1] == pytest.approx(dense.coef_[6], abs=1e-2)
    assert others[1].coef_["never seen"] == 0


@pytest.mark.parametrize("spare", [0, 512])
@pytest.mark.parametrize(("loss", "solver"), [("log", "lbfgs"), ("hinge", "mira")])
def test_names_that_only_wrong_outputs_have_get_weights(monkeypatch, spare, loss, solver):
    monkeypatch.setattr(custom, "_SPARE_COLUMNS", spare)
    inputs = [{f"only {i}": 1.0 + i / 10} for i in range(len(y))]
    own = StructuredPredictor(NamedClasses(), loss, solver=solver, tol=1e-9).fit(inputs, y)
    peer = built_in(loss, solver, tol=1e-9, l2=own.l2_).fit(np.diag(1 + np.arange(24) / 10), y)
    found = [[own.coef_[f"only {i}", label] for i in range(len(y))] for label in range(3)]
    assert len(own.coef_) > 2 * len(y)
    np.testing.assert_allclose(found, peer.coef_, atol=1e-4)


def test_partial_fit_takes_the_built_in_steps():
    own = StructuredPredictor(NamedClasses(), "hinge", solver="mira")
    peer = built_in("hinge", "mira")
    for batch, shown in ((slice(12), 2), (slice(12, None), 4)):
        own.partial_fit(users.as_dicts(X[batch, :shown]), y[batch])
        peer.partial_fit(X[batch] * (np.arange(4) < shown), y[batch])
    found = [[own.coef_[f"x{i}", label] for i in range(4)] for label in range(3)]
    np.testing.assert_allclose(found, peer.coef_, atol=1e-9)


@pytest.mark.parametrize("loss", ["log", "hinge"])
def test_a_warm_start_reaches_the_same_optimum(loss):
    cold = StructuredPredictor(Classes(), loss, l2=0.5).fit(X, y)
    warm = StructuredPredictor(Classes(), loss, l2=0.6, warm_start=True).fit(X, y)
    warm.set_params(l2=0.5).fit(X, y)
    assert warm.objective_ == pytest.approx(cold.objective_, rel=2e-3)
    assert warm.history_[0]["objective"] < cold.history_[0]["objective"]


def test_outputs_do_not_pile_up(monkeypatch):
    """Here every search finds an output that was never seen before."""
    sizes, begin, serial = [], Examples.begin_search, iter(range(10**6))

    def counting(self, example):
        sizes.append(len(self.outputs))
        begin(self, example)

    monkeypatch.setattr(Examples, "begin_search", counting)
    structure = changed(
        features=lambda self, x, y: Classes().features(x, y[0]),
        argmax=lambda self, x, w: [Classes().argmax(x, w), next(serial)],
    )
    StructuredPredictor(structure, "perceptron", max_iter=40).fit(X, [[own] for own in y])
    assert len(sizes) > 40 * len(y)
    assert max(sizes) <= 6 * len(y)


def test_an_approximate_search_gives_no_negative_loss():
    worst = changed(exact=False, argmax_with_cost=lambda s, x, w, gold: s.scores(x, w).argmin())
    model = StructuredPredictor(Classes(), warm_start=True).fit(X, y)
    model.set_params(structure=worst, solver="perceptron", max_iter=1).fit(X, y)
    assert not model.exact_
    assert model.history_[0]["objective"] >= 0
    assert model.objective_ >= 0
