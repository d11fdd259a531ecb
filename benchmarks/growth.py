"""How time grows with the size of one input, and how soon a long call stops or is refused."""

import contextlib
import functools
import signal
import tempfile
import threading
import time
import timeit
from pathlib import Path

import numpy as np

from benchmarks.timing import report
from structlearn import DependencyParser, Graph, GraphLabeler, Segmenter, SequenceTagger
from structlearn.files import read_table
from structlearn.graphs import grid_edges

_SECONDS_BEFORE_SIGNAL = (0.5, 2.0)


def growth():
    _alternatives()
    _projective()
    _columns()
    _interrupts()
    _refusal()


def _cpu_seconds(call):
    """The least of three, with no garbage collection. The first call may compile."""
    return min(timeit.repeat(call, timer=time.process_time, repeat=3, number=1))


def _compare(case, call_of, small, large, expected):
    first, second = _cpu_seconds(call_of(small)), _cpu_seconds(call_of(large))
    law = expected(large) / expected(small)
    report(
        f"{case}, {small:,} and {large:,}",
        f"{first:.4f} s  {second:.4f} s  {second / first:6.1f}x  (by the law, {law:.0f}x)",
    )


def _words(n):
    return [f"w{number}" for number in np.random.default_rng(0).integers(20, size=n)]


def _sentence(n):
    return [{"form": word, "upos": word[-1]} for word in _words(n)]


@functools.cache
def _parser(projective):
    trees = [[(2, "a"), (0, "root"), (2, "b"), (3, "c")]] * 5
    sentences = [_sentence(20)[start : start + 4] for start in range(5)]
    return DependencyParser(projective=projective).fit(sentences, trees)


def _tagger(n_labels):
    tokens, labels = [[word] for word in _words(n_labels)], list(range(n_labels))
    return SequenceTagger("perceptron", max_iter=1).fit([tokens], [labels])


def _segmenter(length):
    return Segmenter().fit([_words(length + 9)], [[(0, 2, "a"), (5, 5 + length, "b")]])


def _alternatives():
    tagger = SequenceTagger().fit([_words(40)], [[number % 10 for number in range(40)]])
    for name, model, example in (
        ("chain", tagger, _words(20)),
        ("segments", _segmenter(4), _words(20)),
        ("projective tree", _parser(True), _sentence(10)),
        ("crossing tree", _parser(False), _sentence(10)),
    ):
        call_of = functools.partial(functools.partial, model.predict_nbest, [example])
        _compare(f"n-best, {name}", call_of, 10_000, 100_000, lambda n: n * np.log(n))


def _projective():
    parser = _parser(True)
    for name, method in (
        ("5-best", parser.predict_nbest),
        ("a sample", parser.sample),
        ("confidences", parser.predict_confidence),
    ):

        def call_of(n, method=method):
            return functools.partial(method, [_sentence(n)])

        _compare(f"projective, {name}, words", call_of, 100, 1_000, lambda n: n**3)


def _columns():
    with tempfile.TemporaryDirectory() as folder:

        def call_of(n):
            path = Path(folder, f"{n}.csv")
            header = ",".join([*(f"x{column}" for column in range(n)), "label"])
            cells = np.random.default_rng(0).integers(100, size=(20, n + 1))
            np.savetxt(path, cells, "%d", ",", header=header, comments="")
            return functools.partial(read_table, path)

        _compare("CSV, columns", call_of, 1_000, 10_000, lambda n: n)


def _grid(side):
    features = np.random.default_rng(0).normal(size=(side * side, 3))
    return Graph(features, *grid_edges((side, side)))


def _interrupts():
    def graph_model(n_labels, **arguments):
        labels = np.arange(36) * n_labels // 36
        return GraphLabeler("hinge", max_iter=2, **arguments).fit([_grid(6)], [labels])

    tagger, tokens = _tagger(1_000), [[word] for word in _words(20_000)]
    for name, method, example in (
        ("chain", tagger.predict, tokens),
        ("segments", functools.partial(_segmenter(200).sample, n=1000), _words(5_000)),
        ("projective tree", _parser(True).predict_confidence, _sentence(1_000)),
        ("crossing tree", _parser(False).sample, _sentence(1_000)),
        ("graph", graph_model(12, inference="max_product").predict, _grid(400)),
        ("LP relaxation", graph_model(6, inference="lp").predict, _grid(50)),
    ):
        method([_grid(3) if isinstance(example, Graph) else example[:150]])
        waits = [_wait(method, example, delay) for delay in _SECONDS_BEFORE_SIGNAL]
        heard = [wait for wait in waits if wait is not None]
        figure = f"heard within {max(heard):.2f} s" if heard else "finished first"
        report(f"Ctrl-C in one example, {name}", figure)


def _wait(method, example, delay):
    """From the signal to the exception. None if the call ended before the signal."""
    main = threading.main_thread().ident
    timer = threading.Timer(delay, signal.pthread_kill, (main, signal.SIGINT))
    previous, due = signal.signal(signal.SIGINT, signal.default_int_handler), time.monotonic()
    try:
        timer.start()
        method([example])
        timer.cancel()
    except KeyboardInterrupt:
        return time.monotonic() - due - delay
    finally:
        signal.signal(signal.SIGINT, previous)
    return None


def _refusal():
    X, y = [[["a"]] * 300_000], [[number % 9_000 for number in range(300_000)]]
    started = time.process_time()
    with contextlib.suppress(ValueError):
        SequenceTagger().fit(X, y)
        raise AssertionError("it was not refused")
    report("300,000 tokens of 9,000 labels", f"refused in {time.process_time() - started:.2f} s")
