"""Our `pycrfsuite` module beside python-crfsuite, and the time of one short call."""

import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pycrfsuite
import usaddress

from benchmarks.crfsuite import lists, test_f1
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


def train(module, X, y, params, path):
    """The final objective, and the time from the first `append` to the saved model."""
    trainer, started = module.Trainer("lbfgs", params, verbose=False), time.perf_counter()
    for tokens, labels in zip(X, y, strict=True):
        trainer.append(tokens, labels)
    trainer.train(str(path))
    return trainer.logparser, time.perf_counter() - started


def compat_lbfgs(n_sequences=None):
    X, y = (part[:n_sequences] for part in lists("train"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        for params in ({"c2": 1.0}, {"c1": 0.1, "c2": 1.0}, {"c1": 1.0, "c2": 0.1}):
            train(compat, X[:400], y[:400], params, path)  # Loads the kernels.
            logs, seconds, scores = [], [], []
            for module in (compat, pycrfsuite):
                log, elapsed = train(module, X, y, params, path)
                logs.append(log.last_iteration)
                seconds.append(elapsed)
                scores.append(test_f1(map(opened(pycrfsuite, path).tag, lists("test")[0])))
            note = (
                f"objective {logs[0]['loss'] / logs[1]['loss'] - 1:+.4%}, iterations "
                f"{logs[0]['num']} and {logs[1]['num']}, F1 {scores[0]} and {scores[1]}"
            )
            report_ratio(f"Trainer, lbfgs, {params}", *seconds, note)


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
