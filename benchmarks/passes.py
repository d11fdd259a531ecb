"""One pass over the data, beside python-crfsuite's: with many labels, and with dense features."""

import statistics
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from benchmarks import corpora
from benchmarks.crfsuite import THREADS, Peer
from benchmarks.timing import report_ratio
from structlearn import SequenceTagger


def passes():
    words, tags = corpora.treebank(corpora.LATIN, "train", label_column=4)
    X = [corpora.word_features(sentence) for sentence in words]
    _compare("Latin XPOS", X, X, tags, n_iterations=4)

    X, y = all_letters()
    y, all_pairs = [list(map(str, word)) for word in y], {"feature.possible_states": True}
    # The peer is spared the pixels that are zero, which is most of them.
    lit = [[list(map(str, np.flatnonzero(letter))) for letter in word] for word in X]
    _compare("OCR, pixels 0 or 1", X, lit, y, n_iterations=20, **all_pairs)
    X, names = [2 * word - 1 for word in X], list(map(str, range(X[0].shape[1])))
    dicts = ([dict(zip(names, row, strict=True)) for row in word.tolist()] for word in X)
    all_pairs["feature.minfreq"] = -1e9  # Or it would drop the features that are mostly negative.
    _compare("OCR, pixels -1 or 1", X, dicts, y, n_iterations=20, **all_pairs)


def all_letters():
    (X, y), (X_rest, y_rest) = corpora.letters(training=True), corpora.letters(training=False)
    return X + X_rest, y + y_rest


def _compare(name, X, their_features, y, n_iterations, **parameters):
    """The median time from one L-BFGS iteration to the next, which leaves out setting up."""
    peer = Peer().run(their_features, y, "lbfgs", c2=1.0, max_iterations=n_iterations, **parameters)
    theirs = statistics.median(np.diff([seconds for _, seconds in peer.trace]))
    for n_jobs in THREADS:
        tagger = SequenceTagger(
            l2=1.0, solver="lbfgs", boundaries=False, max_iter=5 * n_iterations, n_jobs=n_jobs
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            history = tagger.fit(X, y).history_
        ours = statistics.median(np.diff([step["seconds"] for step in history]))
        report_ratio(f"{name}, one pass, n_jobs={n_jobs}", ours, theirs)
