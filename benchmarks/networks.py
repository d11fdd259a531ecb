"""The PyTorch layer beside pytorch-crf and torch-struct, and higher orders and hidden states."""

import warnings

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score

from benchmarks import corpora
from benchmarks.timing import report, timed
from structlearn import LinearClassifier, SequenceTagger
from structlearn.features import Templates
from structlearn.metrics import tagging_scores


def _compare(case, ours, theirs, note=""):
    """In turns, so that both meet the same noise."""
    rounds = [[timed(f, repeats=5, collect=False)[0] for f in (ours, theirs)] for _ in range(7)]
    mine, peer = np.median(rounds, axis=0)
    report(case, f"{1e3 * mine:8.2f} ms  peer {1e3 * peer:8.2f} ms  {peer / mine:6.1f}x  {note}")


def pytorch():
    import torch

    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    for shape in (32, 40, 9), (32, 100, 17), (8, 512, 37):
        _layers(*shape)
    for projective in True, False:
        _trees(32, 40, projective)
    _segments(4, 30, 4, 6)


def _layers(n, length, n_tags):
    import torch
    import torchcrf

    from structlearn.torch import CRF

    ours, theirs = CRF(n_tags, True), torchcrf.CRF(n_tags, True)
    emissions = torch.randn(n, length, n_tags, requires_grad=True)
    tags, mask = torch.randint(n_tags, (n, length)), torch.ones(n, length, dtype=torch.bool)
    steps = [lambda x=x: x(emissions, tags, mask).backward() for x in (ours, theirs)]
    _compare(f"{n, length, n_tags}, forward and backward", *steps)
    with torch.no_grad():
        decodings = [lambda x=x: x.decode(emissions, mask) for x in (ours, theirs)]
        _compare(f"{n, length, n_tags}, decoding", *decodings)


def _partitions(case, ours, theirs):
    note = f"log Z differs by {((ours() - theirs()) / ours()).abs().max():.0e} of itself"
    _compare(case, lambda: ours().sum().backward(), lambda: theirs().sum().backward(), note)


def _trees(n, length, projective):
    import torch
    import torch_struct

    from structlearn.torch import TreeScores

    by_head = torch.randn(n, length, length, requires_grad=True)  # The root is on the diagonal.
    roots = by_head.diagonal(dim1=1, dim2=2)[..., None]
    arcs = torch.cat([roots, by_head.mT], 2).detach().requires_grad_()
    kind = torch_struct.DependencyCRF if projective else torch_struct.NonProjectiveDependencyCRF
    _partitions(
        f"{n} trees of {length} words, projective={projective}",
        lambda: TreeScores(arcs, projective=projective).log_partition(),
        lambda: kind(by_head, multiroot=False).partition,
    )


def _segments(n, length, longest, n_labels):
    import torch
    import torch_struct

    from structlearn.torch import SegmentScores

    spans = torch.randn(n, length, longest, n_labels, requires_grad=True)
    transitions = torch.randn(n_labels, n_labels)
    # The peer's parts are [start, length from 0, label, the label before], which is free at first.
    edges = torch.nn.functional.pad(
        spans[..., None] + transitions.T, (0, 0, 0, 0, 1, 0), value=-1e9
    )
    edges = edges.detach().requires_grad_()
    _partitions(
        f"{n} sequences of {length}, spans of {longest}, {n_labels} labels",
        lambda: SegmentScores(spans, transitions, transitions.logsumexp(0)).log_partition(),
        lambda: torch_struct.SemiMarkovCRF(edges).partition,
    )


def orders():
    train, test = corpora.letters(training=True), corpora.letters(training=False)
    for order in 1, 2, 4:
        seconds, model = timed(SequenceTagger(order=order).fit, *train)
        report(f"OCR letters, order={order}", f"{100 * model.score(*test):.2f}  {seconds:.1f} s")
    X, digits = load_digits(return_X_y=True)
    for n in 1, 5:
        scores = cross_val_score(LinearClassifier(sublabels=n), X, digits % 2)
        report(f"digits, odd against even, sublabels={n}", f"{scores.mean():.3f}")


def chunking_orders(candidates=((1, 1), (2, 1), (1, 2))):
    """The order and the states are chosen on the last 1,500 training sentences."""
    (X, y), features = corpora.chunking("train"), Templates(corpora.chunking_template())

    def f1(order, sublabels, train, test):
        model = SequenceTagger(
            "softmax_margin", features=features, all_pairs=True, l2=0.5, tol=0.01
        )
        model.set_params(order=order, sublabels=sublabels).fit(*train)
        score = tagging_scores(test[1], model.predict(test[0])).overall.f1
        report(f"order={order}, sublabels={sublabels}, {len(train[0])} sentences", f"{score:.2%}")
        return score

    split = (X[:-1500], y[:-1500]), (X[-1500:], y[-1500:])
    f1(*max(candidates, key=lambda pair: f1(*pair, *split)), (X, y), corpora.chunking("test"))
    passes = []
    for order in 1, 2:
        history = (
            SequenceTagger(features=features, order=order, tol=0.02, n_jobs=1).fit(X, y).history_
        )
        passes.append(np.median(np.diff([entry["seconds"] for entry in history])))
    report("a pass at order=2", f"{passes[1]:.2f} s, {passes[1] / passes[0]:.1f} times the first's")
