"""Vectors in tokens' dicts, against the same numbers as a 2-D array for each sequence."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from benchmarks.timing import report_ratio, timed
from structlearn import SequenceTagger
from structlearn.data.inputs import Sequences
from structlearn.features.choice import choose_encoder

N_SENTENCES, LENGTH, WIDTH, N_LABELS, N_WORDS, N_EPOCHS = 2000, 20, 300, 9, 5000, 10


def _encode(X):
    inputs = Sequences(X)
    return choose_encoder("auto", inputs).encode(inputs, learn=True)


def _seconds(X, y):
    tagger = SequenceTagger(solver="lbfgs", max_iter=N_EPOCHS, n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        tagger.fit(X[:50], y[:50]).predict(X[:50])  # Loads the kernels.
        return {
            "encode": timed(_encode, X, repeats=5)[0],
            "fit": timed(tagger.fit, X, y, repeats=3)[0],
            "predict": timed(tagger.predict, X, repeats=5)[0],
        }


def embeddings():
    """Synthetic. Each dict also has a word, which the arrays, as the peer, are spared."""
    rng = np.random.default_rng(0)
    words = rng.integers(N_WORDS, size=(N_SENTENCES, LENGTH))
    y = (words % N_LABELS).tolist()
    for dtype in ("float64", "float32"):
        table = (rng.normal(size=(N_WORDS, WIDTH)) / WIDTH**0.5).astype(dtype)
        arrays = [table[sentence] for sentence in words]
        dicts = [
            [{"word": str(word), "vector": row} for word, row in zip(*pair, strict=True)]
            for pair in zip(words, arrays, strict=True)
        ]
        ours, theirs = _seconds(dicts, y), _seconds(arrays, y)
        for step in ours:
            case = f"{words.size:,} tokens, {WIDTH} {dtype} in dicts, {step}"
            report_ratio(case, ours[step], theirs[step], "peer: 2-D arrays")
