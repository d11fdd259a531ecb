import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import train_test_split

from structlearn import LinearClassifier, load
from structlearn.features import Kernel
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.kernel import KernelEncoder, standard_units

X, X_test, y, y_test = train_test_split(*load_wine(return_X_y=True), test_size=0.4, random_state=0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["rbf", "poly"])
def test_unscaled_columns_give_the_model_of_standardised_ones(kind, form, tmp_path):
    LinearClassifier(features=Kernel(kind), tol=1e-9).fit(form(X), y).save(tmp_path / "model")
    found = load(tmp_path / "model").predict_proba(form(X_test))
    scaled, scaled_test = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, X_test))
    expected = LinearClassifier(features=Kernel(kind), tol=1e-9).fit(scaled, y)
    np.testing.assert_allclose(found, expected.predict_proba(scaled_test), atol=1e-3)
    assert np.mean(found.argmax(axis=1) == y_test) > 0.97


def test_a_polynomial_kernel_learns_from_columns_far_from_zero():
    points = np.random.default_rng(0).normal(size=(100, 2))
    rows, labels = points + 2000, points.prod(axis=1) > 0
    assert LinearClassifier(features=Kernel("poly")).fit(rows, labels).score(rows, labels) > 0.9


def test_pixels_and_counts_stay_as_they_are():
    assert standard_units(load_digits().data, origin_matters=False) is None
    assert (
        standard_units(sparse.csr_array(np.eye(5) * np.arange(1, 50, 10)), origin_matters=True)
        is None
    )


@pytest.mark.parametrize("units", [[[0], [1]], [[0, 0], [1, 0]], [[0, np.nan], [1, 1]]])
def test_saved_units_are_checked(units):
    with pytest.raises(ValueError, match="do not fit"):
        KernelEncoder(ArrayEncoder("dense", 2), {"kind": "rbf"}, units=units)
