"""From raw text to a treebank's analysis, scored on the test sets, and beside UDPipe 1."""

import resource
import tempfile
from pathlib import Path

from benchmarks import corpora
from benchmarks.timing import report, report_ratio, timed
from structlearn import TextParser
from structlearn.features import Embeddings, Words
from structlearn.formats import read_documents
from structlearn.formats.text import read_lines
from structlearn.metrics import treebank_scores

_SHOWN = ("words", "sentences", "upos", "feats", "lemmas", "uas", "las")


def _path(name, part):
    return corpora.data_path(f"{name}-ud-{part}.conllu.gz")


def _scores(gold, found):
    scores = treebank_scores(gold, found)
    return ", ".join(f"{name} {100 * scores[name].f1:.2f}" for name in _SHOWN)


def _run(name, features="auto"):
    """The seconds to train and to annotate."""
    train, test = (read_documents(_path(name, part)) for part in ("train", "test"))
    seconds, parser = timed(TextParser(features=features).fit, train)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    texts = [document.text for document in test]
    annotating, found = timed(parser.predict, texts, repeats=3 if features == "auto" else 1)
    speed = sum(len(document.tokens) for document in test) / annotating
    report(
        name, f"{_scores(test, found)}; {seconds:.0f} s, {gigabytes:.2f} GB, {speed:,.0f} words/s"
    )
    return seconds, annotating


def raw_text():
    _run(corpora.EWT)


def raw_text_pretrained():
    _run(corpora.EWT, [Words(), Embeddings("intfloat/e5-small-v2")])


def raw_text_udpipe():
    """UDPipe has its defaults, and the swap system, since Latin's arcs cross."""
    from ufal import udpipe as peer

    reader, sentences = peer.InputFormat.newConlluInputFormat(), peer.Sentences()
    reader.setText("\n".join(read_lines(_path(corpora.LATIN, "train"))) + "\n")
    while reader.nextSentence(sentence := peer.Sentence()):
        sentences.append(sentence)
    options = "", "", "transition_system=swap", peer.ProcessingError()
    seconds, trained = timed(
        peer.Trainer.train, "morphodita_parsito", sentences, peer.Sentences(), *options
    )
    beside_udpipe(trained, seconds)


def beside_udpipe(trained, seconds):
    from ufal import udpipe as peer

    ours, test = _run(corpora.LATIN), read_documents(_path(corpora.LATIN, "test"))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file")).write_bytes(trained)
        model = peer.Model.load(str(path))
        pipeline = peer.Pipeline(model, "tokenize", "", "", "conllu")
        text = "\n\n".join(document.text for document in test)
        annotating, output = timed(pipeline.process, text, repeats=3)
        path.write_text(output, "utf-8")
        report("UDPipe", _scores(test, read_documents(path)))
    report_ratio("Latin, training", ours[0], seconds)
    report_ratio("Latin, annotating", ours[1], annotating)
