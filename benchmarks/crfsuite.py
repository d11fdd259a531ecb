"""Us beside python-crfsuite on CoNLL-2000: the same features, weights and objective."""

import functools
import itertools
import tempfile
import time
import warnings
from pathlib import Path

import pycrfsuite
from sklearn.exceptions import ConvergenceWarning

from benchmarks import corpora
from benchmarks.timing import report, report_ratio, timed
from structlearn import SequenceTagger
from structlearn.features import Templates
from structlearn.metrics import tagging_scores

THREADS = (1, 2)


class Peer(pycrfsuite.Trainer):
    """Trains, and notes the time at which it reached each objective."""

    def run(self, X, y, algorithm, **parameters):
        self.select(algorithm)
        self.set_params({"feature.possible_transitions": True, **parameters})
        self.trace, self.started = [], time.perf_counter()
        for tokens, labels in zip(X, y, strict=True):
            self.append(tokens, labels)
        with tempfile.TemporaryDirectory() as folder:
            self.train(f"{folder}/model")
            self.seconds = time.perf_counter() - self.started
            self.model = Path(folder, "model").read_bytes()
        self.objective = self.trace[-1][0]
        return self

    def message(self, message):
        if self.logparser.feed(message) == "iteration":
            loss = self.logparser.last_iteration["loss"]
            self.trace.append((loss, time.perf_counter() - self.started))

    def seconds_to_reach(self, objective):
        return next((seconds for loss, seconds in self.trace if loss <= objective), self.seconds)

    def tagger(self):
        tagger = pycrfsuite.Tagger()
        tagger.open_inmemory(self.model)
        return tagger


@functools.cache
def lists(part):
    X, y = corpora.chunking(part)
    return corpora.feature_lists(X), y


def ours(**arguments):
    """A tagger whose kernels are already loaded."""
    X, y = lists("train")
    tagger = SequenceTagger(boundaries=False, **arguments)
    tagger.fit(X[:400], y[:400]).predict(X[:5])
    return tagger


def test_f1(predicted):
    return f"{100 * tagging_scores(lists('test')[1], predicted).overall.f1:.2f}"


def crf():
    X, y = lists("train")
    peer = Peer().run(X, y, "lbfgs", c2=1.0)
    report(
        "CRFsuite, c2=1",
        f"objective {peer.objective:.2f}, {len(peer.trace)} iterations, {peer.seconds:.1f} s",
    )
    for solver in ("lbfgs", "auto"):
        for n_jobs in THREADS:
            seconds, tagger = timed(ours(l2=1.0, solver=solver, n_jobs=n_jobs).fit, X, y, repeats=3)
            note = (
                f"objective {tagger.objective_ / peer.objective - 1:+.4%}, "
                f"{tagger.n_iter_} iterations"
            )
            report_ratio(
                f"fit, {tagger.solver_}, n_jobs={n_jobs}",
                seconds,
                peer.seconds_to_reach(tagger.objective_),
                note,
            )

    X_test, their_tagger = lists("test")[0], peer.tagger()
    theirs, their_labels = timed(lambda: [their_tagger.tag(x) for x in X_test], repeats=7)
    for n_jobs in THREADS:
        seconds, labels = timed(tagger.set_params(n_jobs=n_jobs).predict, X_test, repeats=7)
        note = f"F1 {test_f1(labels)}, peer {test_f1(their_labels)}"
        report_ratio(f"tag feature lists, n_jobs={n_jobs}", seconds, theirs, note)


def elastic_net():
    X, y = lists("train")
    peer = Peer().run(X, y, "lbfgs", c1=0.1, c2=0.1, max_iterations=100)
    report("CRFsuite, c1=c2=0.1", f"objective {peer.objective:.2f} after 100 iterations")
    for n_jobs in THREADS:
        seconds, tagger = timed(ours(l1=0.1, l2=0.1, n_jobs=n_jobs).fit, X, y)
        note = f"objective {tagger.objective_ / peer.objective - 1:+.4%}"
        report_ratio(f"fit to the optimum, n_jobs={n_jobs}", seconds, peer.seconds, note)
        # An online solver's history only estimates the objective, so find the pass by trial.
        for max_iter in itertools.count(5):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                seconds, _ = timed(tagger.set_params(max_iter=max_iter).fit, X, y)
            if tagger.objective_ <= peer.objective:
                break
        note = f"objective {tagger.objective_ / peer.objective - 1:+.4%}, {max_iter} passes"
        report_ratio(f"fit to the peer's objective, n_jobs={n_jobs}", seconds, peer.seconds, note)


def templates():
    """The peer's model comes from a short run: its weights are as many, whatever their values."""
    (X, y), X_test = corpora.chunking("train"), corpora.chunking("test")[0]
    peer = Peer().run(*lists("train"), "lbfgs", max_iterations=5)  # Its tagger borrows its bytes.
    their_tagger = peer.tagger()
    tagger = SequenceTagger(features=Templates(corpora.chunking_template()), l2=1.0).fit(X, y)
    theirs, _ = timed(lambda: list(map(their_tagger.tag, corpora.feature_lists(X_test))), repeats=5)
    for n_jobs in THREADS:
        seconds, labels = timed(tagger.set_params(n_jobs=n_jobs).predict, X_test, repeats=15)
        report_ratio(f"tag raw tokens, n_jobs={n_jobs}", seconds, theirs, f"F1 {test_f1(labels)}")


def perceptron():
    X, y = lists("train")
    peer = Peer().run(X, y, "ap", max_iterations=10)
    X_test = lists("test")[0]
    theirs = test_f1(map(peer.tagger().tag, X_test))
    for n_jobs in THREADS:
        tagger = ours(loss="perceptron", max_iter=10, n_jobs=n_jobs)
        seconds, _ = timed(tagger.fit, X, y, repeats=3)
        note = f"F1 {test_f1(tagger.predict(X_test))}, peer {theirs}"
        report_ratio(
            f"ten averaged-perceptron epochs, n_jobs={n_jobs}", seconds, peer.seconds, note
        )
