import pickle
import subprocess
import sys

import joblib
import pytest
import sklearn_crfsuite as peer

from structlearn.compat.sklearn_crfsuite import CRF, utils

OPEN_WITHOUT_THE_PEERS = """
import pickle, sys, joblib
sys.modules["pycrfsuite"] = sys.modules["sklearn_crfsuite"] = None  # Importing them now fails.
import structlearn.compat
structlearn.compat.install()
structlearn.compat.install()

import pycrfsuite._logparser, pycrfsuite._dumpparser
from pycrfsuite._pycrfsuite import Tagger
assert "sklearn" not in sys.modules

X, answers = joblib.load("X"), []
with open("plain", "rb") as file:
    models = [pickle.load(file), *map(joblib.load, ["packed", "older", "named"])]
for crf in models:
    assert type(crf) is structlearn.compat.sklearn_crfsuite.CRF and type(crf.tagger_) is Tagger
    crf = pickle.loads(pickle.dumps(crf))
    log = crf.training_log_.last_iteration
    scores = {label: tuple(score) for label, score in log["scores"].items()}
    answers.append((crf.predict(X).tolist(), crf.predict_marginals(X), crf.get_params(), scores))
joblib.dump(answers, "answers")
assert joblib.load("unfitted").classes_ is None

from sklearn_crfsuite.metrics import flat_f1_score
assert flat_f1_score is structlearn.compat.sklearn_crfsuite.metrics.flat_f1_score
"""


def test_pickles_of_sklearn_crfsuite_open_without_it(corpus, tmp_path):
    X, y = corpus
    theirs = peer.CRF(c1=0.1, max_iterations=20).fit(X, y, X, y)
    named = peer.CRF(max_iterations=3, model_filename=str(tmp_path / "model")).fit(X, y, X, y)
    params = theirs.get_params()
    (tmp_path / "plain").write_bytes(pickle.dumps(theirs, protocol=2))
    joblib.dump(theirs, tmp_path / "packed", compress=3)
    del theirs.model_filename, theirs.keep_tempfiles  # Release 0.3.6 does not keep them.
    for name, value in {"older": theirs, "named": named, "unfitted": peer.CRF(), "X": X}.items():
        joblib.dump(value, tmp_path / name)
    subprocess.run([sys.executable, "-c", OPEN_WITHOUT_THE_PEERS], cwd=tmp_path, check=True)
    expected = [(theirs, params)] * 3 + [(named, named.get_params())]
    for (crf, params), answer in zip(expected, joblib.load(tmp_path / "answers"), strict=True):
        labels, marginals, found_params, scores = answer
        assert labels == crf.predict(X).tolist()
        rows = utils.flatten(crf.predict_marginals(X))
        assert utils.flatten(marginals) == [pytest.approx(row, abs=1e-12) for row in rows]
        assert found_params == params
        assert scores == crf.training_log_.last_iteration["scores"]


@pytest.mark.parametrize("use", ["fitted", "named", "opened"])
def test_a_pickle_holds_the_model_of_a_named_file(use, corpus, tmp_path):
    X, y = corpus
    path = tmp_path / "model"
    assert pickle.loads(pickle.dumps(CRF(model_filename=path))).model_filename == path
    fitted = CRF(max_iterations=5, model_filename=path).fit(X, y)
    crf = fitted if use == "fitted" else CRF(model_filename=path)
    assert pickle.loads(pickle.dumps(crf)).modelfile.name == path
    if use == "opened":
        crf.predict(X)
        path.write_bytes(b"something else")
    pickled = pickle.dumps(crf)
    path.unlink()
    moved, expected = pickle.loads(pickled), fitted.predict(X).tolist()
    assert moved.predict(X).tolist() == expected
    assert peer.CRF(model_filename=moved.modelfile.name).predict(X).tolist() == expected
