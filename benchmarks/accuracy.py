"""Test-set scores. Settings are fixed, or chosen on a part of the training set."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import corpora
from benchmarks.timing import report, timed
from structlearn import HMM, SequenceTagger, tune
from structlearn.features import Templates
from structlearn.metrics import tagging_scores

HELD_OUT = 1500
"""The last sentences of CoNLL-2000's training set, on which settings are chosen."""


def _f1(tagger, X, y):
    return 100 * tagging_scores(y, tagger.predict(X)).overall.f1


def accuracy():
    train, test = (corpora.treebank(corpora.EWT, part) for part in ("train", "test"))
    for tagger in (SequenceTagger(), HMM()):
        seconds, _ = timed(tagger.fit, *train)
        score = 100 * tagger.score(*test)
        report(
            f"English EWT, UPOS from word forms, {tagger}",
            f"accuracy {score:.2f}, fit {seconds:.1f} s",
        )

    tuning = tune(SequenceTagger("hinge"), *corpora.letters(training=True), l1=0)
    score = 100 * tuning.estimator.score(*corpora.letters(training=False))
    report(f"OCR letters, hinge, {tuning.params}", f"accuracy {score:.2f}")


def hashing():
    features, test = Templates(corpora.chunking_template()), corpora.chunking("test")
    for bits in (None, 20, 18, 16):
        tagger = SequenceTagger(features=features, hash_bits=bits).fit(*corpora.chunking("train"))
        with tempfile.TemporaryDirectory() as folder:
            tagger.save(path := Path(folder, "model"))
            size = path.stat().st_size / 1e6
        report(f"CoNLL-2000, hash_bits={bits}", f"F1 {_f1(tagger, *test):.2f}, {size:.1f} MB")


def losses():
    """Each loss with its defaults, then the best of a few settings on held-out sentences."""
    features, (X, y), test = (
        Templates(corpora.chunking_template()),
        corpora.chunking("train"),
        corpora.chunking("test"),
    )
    defaults = [
        {"loss": loss} for loss in ("log", "perceptron", "hinge", "softmax_margin", "risk", "ramp")
    ]
    for tagger in [
        *(SequenceTagger(features=features, **own) for own in defaults),
        HMM(features=features),
    ]:
        seconds, _ = timed(tagger.fit, X, y)
        report(
            f"CoNLL-2000, {getattr(tagger, 'loss', 'joint')}",
            f"F1 {_f1(tagger, *test):.2f}, fit {seconds:.1f} s",
        )

    labels = {label for own in y for label in own}
    tripled = {(gold, other): 3.0 for gold in labels for other in labels - {gold}}
    candidates = {
        "log, l2=0.1": {"l2": 0.1},
        "softmax_margin": {"loss": "softmax_margin"},
        "softmax_margin, cost 3, all_pairs": {
            "loss": "softmax_margin",
            "cost": tripled,
            "all_pairs": True,
        },
        "hinge": {"loss": "hinge"},
        "hinge, l2=3, all_pairs": {"loss": "hinge", "l2": 3.0, "all_pairs": True},
        "perceptron, all_pairs": {"loss": "perceptron", "all_pairs": True},
    }
    scores = []
    for name, arguments in candidates.items():
        tagger = SequenceTagger(features=features, **arguments).fit(X[:-HELD_OUT], y[:-HELD_OUT])
        scores.append(_f1(tagger, X[-HELD_OUT:], y[-HELD_OUT:]))
        report(f"  held out: {name}", f"F1 {scores[-1]:.2f}")
    name = list(candidates)[np.argmax(scores)]
    tagger = SequenceTagger(features=features, **candidates[name]).fit(X, y)
    report(f"CoNLL-2000, chosen: {name}", f"F1 {_f1(tagger, *test):.2f}")
