"""Whether solver="auto" reaches the optimum, and how it compares with our own L-BFGS."""

import functools

import numpy as np

from benchmarks import corpora
from benchmarks.timing import report_ratio, timed
from structlearn import LinearClassifier, SequenceTagger
from structlearn.features import Templates


def _problems():
    chunker = functools.partial(SequenceTagger, features=Templates(corpora.chunking_template()))
    yield "conll2000", chunker, corpora.chunking("train")
    yield "ud_english_ewt", SequenceTagger, corpora.treebank(corpora.EWT, "train")
    yield "ud_latin_perseus", SequenceTagger, corpora.treebank(corpora.LATIN, "train")
    yield "uner_danish", SequenceTagger, corpora.danish("train")
    yield "cora_citations", SequenceTagger, corpora.citations()
    yield "ocr_letters, fold 1", SequenceTagger, corpora.letters(training=True)
    yield "reuters_r8", LinearClassifier, corpora.news("train")
    yield "trec_questions", LinearClassifier, corpora.questions("train")
    yield "mushroom", LinearClassifier, corpora.mushrooms()
    for name in ("scene", "yeast"):
        X, y = getattr(corpora, name)()[0]
        yield f"{name}, first label", LinearClassifier, (X, y[:, 0])


def auto():
    """The peer is L-BFGS. The optimum is where it ends with a tolerance a hundred times tighter."""
    for name, estimator, (X, y) in _problems():
        for l2 in (100, 1, 0.01):
            # Going on from the first answer costs less than a second run, and loads the kernels.
            exact = estimator(l2=l2, warm_start=True)
            once, _ = timed(exact.fit, X, y)
            exact.set_params(solver="lbfgs", tol=1e-6, max_iter=20_000).fit(X, y)
            repeats = 1 if once > 2.5 else 3 if once > 0.2 else 9
            # In turns, so that both meet the same load.
            fitted, peer = estimator(l2=l2), estimator(l2=l2, solver="lbfgs")
            turns = [[timed(own.fit, X, y)[0] for own in (fitted, peer)] for _ in range(repeats)]
            ours, theirs = np.median(turns, axis=0)
            note = f"{fitted.solver_}, objective {fitted.objective_ / exact.objective_ - 1:+.4%}"
            report_ratio(f"{name}, l2={l2}", ours, theirs, note)
