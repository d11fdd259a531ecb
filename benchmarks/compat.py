"""Our `pycrfsuite` module beside python-crfsuite, and the time of one short call."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pycrfsuite
import usaddress

from benchmarks.crfsuite import THREADS, Peer, lists, test_f1
from benchmarks.timing import report, report_ratio, timed
from structlearn import SequenceTagger
from structlearn.compat import pycrfsuite as compat
from tests.toy_addresses import addresses


def opened(module, path):
    tagger = module.Tagger()
    tagger.open(str(path))
    return tagger


def report_calls(case, ours, theirs, inputs):
    """The two take turns, so that both meet the same noise."""
    rounds = [
        [timed(lambda call=call: [call(x) for x in inputs])[0] for call in (ours, theirs)]
        for _ in range(9)
    ]
    own, peer = np.median(rounds, axis=0) / len(inputs) * 1e6
    report(case, f"{own:8.1f} µs peer {peer:8.1f} µs {peer / own:6.1f}x")


def address_parsing():
    texts = addresses(1000)
    features = [usaddress.tokens2features(usaddress.tokenize(text)) for text in texts]
    ours, theirs = (opened(module, usaddress.MODEL_PATH) for module in (compat, pycrfsuite))
    n_same, error = 0, 0.0
    for tokens in features:
        n_same += ours.tag(tokens) == theirs.tag(tokens)
        for cell in ((label, at) for label in theirs.labels() for at in range(len(tokens))):
            error = max(error, abs(ours.marginal(*cell) - theirs.marginal(*cell)))
    report("usaddress, identical labels", f"{n_same} of {len(texts)}")
    report("usaddress, largest difference of marginals", f"{error:.1e}")
    report_calls("usaddress, Tagger.tag", ours.tag, theirs.tag, features)

    def parser(tagger):
        def parse(text):
            usaddress.TAGGER = tagger
            return usaddress.parse(text)

        return parse

    with mock.patch.object(usaddress, "TAGGER"):
        report_calls("usaddress.parse", parser(ours), parser(theirs), texts)


def train(X, y, params, path):
    trainer = compat.Trainer("lbfgs", params, verbose=False)
    for tokens, labels in zip(X, y, strict=True):
        trainer.append(tokens, labels)
    trainer.train(path)
    return trainer.logparser.last_iteration


def report_training(params, n_sequences=None):
    """Our time is all of it, from the first `append` to the saved model."""
    X, y = (part[:n_sequences] for part in lists("train"))
    X_test, params = lists("test")[0], params | {"feature.possible_transitions": False}
    peer = Peer().run(X, y, "lbfgs", **params)
    report(
        f"CRFsuite, c1={params['c1']}, c2={params['c2']}",
        f"objective {peer.objective:.2f}, {len(peer.trace)} iterations, {peer.seconds:.1f} s, "
        f"F1 {test_f1(map(peer.tagger().tag, X_test))}",
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        train(X[:400], y[:400], params, path)  # Loads the kernels.
        for n_threads in THREADS:
            with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(n_threads)):
                seconds, last = timed(train, X, y, params, path)
            note = (
                f"objective {last['loss'] / peer.objective - 1:+.4%}, {last['num']} iterations, "
                f"F1 {test_f1(map(opened(pycrfsuite, path).tag, X_test))}"
            )
            case = f"Trainer, lbfgs, threads={n_threads}"
            report_ratio(case, seconds, peer.seconds_to_reach(last["loss"]), note)


def compat_lbfgs():
    report_training({"c1": 0.0, "c2": 1.0})


def compat_lbfgs_c1():
    report_training({"c1": 1.0, "c2": 1.0})


def compat_lbfgs_light():
    """The penalties of sklearn-crfsuite's tutorial, under which both converge slowly."""
    report_training({"c1": 0.1, "c2": 0.1})


def latency(n_sequences=None):
    X, y = (part[:n_sequences] for part in lists("train"))
    tagger = SequenceTagger(boundaries=False).fit(X, y)
    short = [tokens[:8] for tokens in lists("test")[0] if len(tokens) >= 8]
    with tempfile.TemporaryDirectory() as folder:
        tagger.save(path := Path(folder, "model.crfsuite"))
        ours, theirs = opened(compat, path), opened(pycrfsuite, path)
    n_same = sum(tagger.predict([tokens]) == [theirs.tag(tokens)] for tokens in short)
    report("exported model, identical labels", f"{n_same} of {len(short)}")
    report_calls(
        "8 tokens, SequenceTagger.predict", lambda x: tagger.predict([x]), theirs.tag, short
    )
    report_calls("8 tokens, Tagger.tag", ours.tag, theirs.tag, short)
