import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.svm import SVC

from structlearn import (
    Graph,
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    SequenceTagger,
    load,
)
from structlearn.features import Kernel, kernel

X, y = make_circles(240, noise=0.12, factor=0.4, random_state=0)
FAR = np.array([0, 1.7e9])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["poly", "rbf"])
def test_an_exact_kernel_gives_libsvms_machine(kind, form, tmp_path):
    train = np.r_[:100, :10]  # Repeated rows make the kernel matrix singular.
    features = Kernel(kind, gamma=1.5)
    LinearClassifier("hinge", features=features, tol=1e-7).fit(form(X[train]), y[train]).save(
        tmp_path / "model"
    )
    ours, theirs = (
        load(tmp_path / "model"),
        SVC(kernel=kind, gamma=1.5, coef0=1, tol=1e-8).fit(X[train], y[train]),
    )
    np.testing.assert_allclose(
        ours.decision_function(form(X)), theirs.decision_function(X), atol=1e-2
    )
    assert ours.features == features
    assert not hasattr(ours, "coef_")


CASES = {
    LinearClassifier: ([{"a": a, "b": b} for a, b in X], y),
    SequenceTagger: (X.reshape(-1, 4, 2), y.reshape(-1, 4)),
    GraphLabeler: ([Graph(nodes, [[0, 1]]) for nodes in X.reshape(-1, 4, 2)], y.reshape(-1, 4)),
    MultilabelClassifier: (X, np.column_stack([y, 1 - y])),
}


@pytest.mark.parametrize("solver", ["averaged_perceptron", "voted_perceptron"])
@pytest.mark.parametrize("kind", CASES)
def test_every_estimator_takes_a_kernel(kind, solver, tmp_path):
    (inputs, outputs), half = CASES[kind], len(CASES[kind][1]) // 2
    fitted = kind("perceptron", solver=solver, features=Kernel("rbf"), warm_start=True)
    for _ in range(2):
        fitted.fit(inputs[:half], outputs[:half], X_val=inputs[half:], y_val=outputs[half:])
    fitted.save(tmp_path / "model")
    assert load(tmp_path / "model").score(inputs[half:], outputs[half:]) > 0.9


def test_landmarks_take_over_on_many_rows(monkeypatch):
    monkeypatch.setattr(kernel, "MAX_EXACT_ROWS", 100)
    monkeypatch.setattr(kernel, "_DEFAULT_LANDMARKS", 20)
    fitted = LinearClassifier(features=Kernel("rbf")).fit(X, y)
    assert fitted._model.encoder.landmarks.shape == (20, 2)
    assert fitted.score(X, y) > 0.95
    assert clone(fitted).set_params(features__n_landmarks=7).fit(
        X, y
    )._model.encoder.landmarks.shape == (7, 2)


@pytest.mark.parametrize(
    "features", [Kernel("cubic"), Kernel("poly", degree=0), Kernel("rbf", gamma=-1)]
)
def test_bad_kernels(features):
    with pytest.raises(ValueError, match="a Kernel's"):
        LinearClassifier(features=features).fit(X, y)


def test_a_gaussian_kernel_ignores_a_shift_and_names_the_large_column():
    with pytest.warns(UserWarning, match="Feature 'x1' has values as large"):
        LinearClassifier(features=Kernel("rbf", gamma=1)).fit(X + FAR, y)
    assert LinearClassifier(features=Kernel("rbf")).fit(X + FAR, y).score(X + FAR, y) > 0.95


def test_one_outlying_row_costs_no_dimensions():
    fitted = LinearClassifier("perceptron", features=Kernel("poly", gamma=1)).fit(
        np.vstack([[100, 100], X]), [0, *y]
    )
    assert len(fitted._model.encoder.landmarks) == 10
    assert not hasattr(fitted, "partial_fit")
    assert not hasattr(fitted, "feature_names_")
