"""Estimators that commit 66ef37e pickled, each with its training data and its answers."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest

from structlearn import Graph, GraphLabeler

PICKLES = sorted((Path(__file__).parent.parent / "saved_models" / "pickles").glob("*.gz"))

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.name.partition(".")[0])
def test_it_answers_the_same_and_goes_on_training(path):
    recorded = pickle.loads(gzip.decompress(path.read_bytes()))
    model, X, y = recorded["model"], recorded["X"], recorded["y"]
    X = [Graph(**graph) for graph in X] if isinstance(model, GraphLabeler) else X
    assert [np.asarray(own, object).tolist() for own in model.predict(X)] == recorded["labels"]
    found = np.concatenate([np.ravel(own) for own in model.predict_proba(X)])
    np.testing.assert_allclose(found, recorded["probabilities"], atol=1e-7)

    before = model.score(X, y)
    if "partial" in path.name:
        model.partial_fit(X, y)
    if hasattr(model, "warm_start"):
        assert model.set_params(warm_start=True).fit(X, y).score(X, y) >= before
