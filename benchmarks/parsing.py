"""Dependency parsing with gold tags and default settings, and UDPipe's time to train."""

import resource
import tempfile
from pathlib import Path

from benchmarks import corpora
from benchmarks.timing import report, report_ratio, timed
from structlearn import DependencyParser
from structlearn.formats.text import read_lines
from structlearn.formats.treebank import read_treebank
from structlearn.metrics import attachment_scores


def _path(name, part):
    return corpora.data_path(f"{name}-ud-{part}.conllu.gz")


def _scores(gold, predicted):
    scores = attachment_scores(gold, predicted)
    return f"UAS {100 * scores.uas:.2f}, LAS {100 * scores.las:.2f}"


def _fit(name):
    """A first, small fit keeps compilation out of the time."""
    X, y = read_treebank(_path(name, "train"))
    DependencyParser().fit(X[:1000:3], y[:1000:3]).predict(X[:10])
    return timed(DependencyParser().fit, X, y)


def parsing():
    for title, name in (("Latin Perseus", corpora.LATIN), ("English EWT", corpora.EWT)):
        (X, y), (seconds, parser) = read_treebank(_path(name, "test")), _fit(name)
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        parsing_seconds, predicted = timed(parser.predict, X, repeats=3)
        report(
            f"{title}, projective={parser.projective_}",
            f"{_scores(y, predicted)}, fit {seconds:.1f} s, process peak {gigabytes:.2f} GB, "
            f"{sum(map(len, X)) / parsing_seconds:,.0f} words a second",
        )


def udpipe():
    """UDPipe's parser alone, with the swap system and otherwise its defaults."""
    from ufal import udpipe as peer

    (X, y), (ours, parser) = read_treebank(_path(corpora.LATIN, "test")), _fit(corpora.LATIN)
    report("Latin Perseus", f"{_scores(y, parser.predict(X))}, fit {ours:.1f} s")
    error, options = peer.ProcessingError(), "transition_system=swap;use_gold_tags=1"
    arguments = (_udpipe_sentences(peer, "train"), peer.Sentences(), "none", "none", options, error)
    theirs, trained = timed(peer.Trainer.train, "morphodita_parsito", *arguments)
    if error.occurred():
        raise SystemExit(error.message)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(trained)
        model = peer.Model.load(str(Path(folder, "model")))
    predicted = [_udpipe_tree(model, sentence) for sentence in _udpipe_sentences(peer, "test")]
    report_ratio(
        "Latin Perseus, training, against UDPipe", ours, theirs, f"peer {_scores(y, predicted)}"
    )


def _udpipe_sentences(peer, part):
    reader, sentences = peer.InputFormat.newConlluInputFormat(), peer.Sentences()
    reader.setText("\n".join(read_lines(_path(corpora.LATIN, part))) + "\n")
    while reader.nextSentence(sentence := peer.Sentence()):
        sentences.append(sentence)
    return sentences


def _udpipe_tree(model, sentence):
    sentence.unlinkAllNodes()
    model.parse(sentence, model.DEFAULT)
    return [(word.head, word.deprel) for word in sentence.words][1:]
