"""The fits that people really run: small corpora, weak penalties and L1."""

import os
import statistics
from unittest import mock

import sklearn_crfsuite

from benchmarks import corpora
from benchmarks.crfsuite import THREADS
from benchmarks.timing import report, report_ratio, timed
from structlearn import SequenceTagger
from structlearn.compat.sklearn_crfsuite import CRF
from structlearn.features import Templates

TUTORIAL = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}
CORPORA = {
    "Danish": lambda: corpora.danish("train"),
    "EWT UPOS": lambda: corpora.treebank(corpora.EWT, "train"),
    "Latin UPOS": lambda: corpora.treebank(corpora.LATIN, "train"),
    "citations": corpora.citations,
    "200 sentences of EWT": lambda: [x[:200] for x in corpora.treebank(corpora.EWT, "train")],
}


def everyday():
    """Whole `fit` against whole `fit`, with the settings of sklearn-crfsuite's tutorial."""
    ratios = {n_threads: [] for n_threads in THREADS}
    for name, read in CORPORA.items():
        words, y = read()
        X = list(map(corpora.word_dicts, words))
        theirs, peer = timed(sklearn_crfsuite.CRF(**TUTORIAL).fit, X, y)
        reached = peer.training_log_.last_iteration["loss"]
        for n_threads, own in ratios.items():
            with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(n_threads)):
                ours, crf = timed(CRF(**TUTORIAL).fit, X, y, repeats=5)
            last = crf.training_log_.last_iteration
            note = f"objective {last['loss'] / reached - 1:+.3%}, {last['num']} iterations"
            report_ratio(f"{name}, threads={n_threads}", ours, theirs, note)
            own.append(theirs / ours)
    for n_threads, own in ratios.items():
        figures = f"geometric mean {statistics.geometric_mean(own):.1f}x, slowest {min(own):.1f}x"
        report(f"threads={n_threads}", figures)


def weak_penalties():
    """Wapiti's default penalties beside the tutorial's, on 1,000 chunking sentences."""
    X, y = (part[:1000] for part in corpora.chunking("train"))
    features = Templates(corpora.chunking_template())
    for n_jobs in THREADS:
        (ours, tagger), (usual, _) = (
            timed(
                SequenceTagger(features=features, l1=l1, l2=l2, n_jobs=n_jobs).fit, X, y, repeats=5
            )
            for l1, l2 in ((0.5, 0.00005), (0.1, 0.1))
        )
        note = f"peer: ourselves at l1=l2=0.1; objective {tagger.objective_:.2f}"
        report_ratio(f"l1=0.5, l2=0.00005, n_jobs={n_jobs}", ours, usual, note)
