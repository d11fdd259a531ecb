"""Us beside scikit-learn on Reuters R8, with sublinear tf-idf features."""

import functools
import warnings

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from benchmarks import corpora
from benchmarks.timing import report_ratio, timed
from structlearn import LinearClassifier


def _hinge(model, X, y):
    scores = model.decision_function(X)
    gold = y[:, None] == np.arange(scores.shape[1])
    return ((scores + ~gold).max(axis=1) - scores[gold]).sum()


def _log_loss(model, X, y):
    return -model.predict_log_proba(X)[np.arange(len(y)), y].sum()


def classifiers():
    """Our time is that of the loosest `tol`, in half decades, that ends as low as the peer."""
    # liblinear stops at its default limit of iterations here; its objective is taken as it is.
    warnings.filterwarnings("ignore", "Liblinear failed to converge")
    texts, topics = corpora.news("train")
    X = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    y = np.unique(topics, return_inverse=True)[1]
    # liblinear penalises its intercept, so neither side has one there.
    svm = LinearSVC(multi_class="crammer_singer", C=1, fit_intercept=False, random_state=0)
    cases = [
        ("Crammer-Singer SVM, C=1", svm, "hinge", _hinge),
        *(
            (f"logistic regression, C={C}", LogisticRegression(C=C), "log", _log_loss)
            for C in (1, 100)
        ),
    ]
    for name, peer, loss, losses in cases:
        l2 = 1 / (2 * peer.C)
        ours = functools.partial(LinearClassifier, loss, l2=l2, fit_intercept=peer.fit_intercept)

        def objective(model, l2=l2, losses=losses):
            return losses(model, X, y) + l2 * (model.coef_**2).sum()

        theirs, _ = timed(peer.fit, X, y, repeats=5)
        tols = 10.0 ** np.arange(-3, -9, -0.5)
        tol = next(tol for tol in tols if objective(ours(tol=tol).fit(X, y)) <= objective(peer))
        seconds, fitted = timed(ours(tol=tol).fit, X, y, repeats=5)
        note = f"objective {objective(fitted):.4f} at tol={tol:.0e}, peer {objective(peer):.4f}"
        report_ratio(f"R8, {name}", seconds, theirs, note)
