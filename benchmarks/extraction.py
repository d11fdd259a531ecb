"""EntityExtractor with its defaults, scored on exact offsets of characters."""

import random
import time

import numpy as np
import spacy
from spacy.training import Example

from benchmarks.corpora import data_path
from benchmarks.timing import report, report_ratio, timed
from structlearn import EntityExtractor, files, review
from structlearn.features import Embeddings, Words
from structlearn.formats import read_annotations
from structlearn.metrics.entities import entity_scores

_MOST_EPOCHS, _PATIENCE = 20, 3


def fashion(part):
    return read_annotations(data_path(f"fashion_brands/{part}.jsonl.gz"))


def danish(part):
    path = data_path(f"uner_danish/da_ddt-ud-{part}.iob2.gz")
    return files.read(path, task="extract", word_column=1, label_column=2)


def litbank(part):
    """Every fifth file by name, from the first, is the test set."""
    columns = read_annotations(data_path("litbank/brat.tar.gz"))
    return [[x for at, x in enumerate(own) if (at % 5 == 0) == (part == "test")] for own in columns]


def calibration_error(found, expected):
    """Over ten bins of equal width."""
    pairs = zip(found, expected, strict=True)
    chances, right = np.array([(x[3], x[:3] in spans) for own, spans in pairs for x in own]).T
    bins = np.minimum(10 * chances, 9).astype(int)
    return abs(np.bincount(bins, chances - right)).sum() / len(chances)


def _accuracy(read, features, note=""):
    X, y = read("test")
    seconds, model = timed(EntityExtractor(features=features).fit, *read("train"))
    error = calibration_error(model.predict_entities(X), y)
    figures = f"F1 {100 * model.score(X, y):.2f}, calibration error {error:.3f}, {seconds:.1f} s"
    report(f"{read.__name__}{note}", figures)


def extraction():
    for read in (fashion, danish, litbank):
        _accuracy(read, "auto")


def extraction_pretrained():
    for read in (fashion, litbank):
        _accuracy(read, [Words(), Embeddings("FacebookAI/roberta-base")], ", RoBERTa")


def reviewing():
    X, y = fashion("train")
    places = [(at, span) for at, own in enumerate(y) for span in own]
    for seed in range(3):
        removed = random.Random(seed).sample(places, 50)
        spoilt = [[x for x in own if (at, x) not in removed] for at, own in enumerate(y)]
        top = {finding.example for finding in review(EntityExtractor(), X, spoilt)[:100]}
        texts = {at for at, _ in removed}
        report(
            f"50 entities removed, seed {seed}", f"{len(top & texts)} of {len(texts)} texts found"
        )


def against_spacy():
    """Its blank model trains until three epochs bring no gain on dev, and is timed to its best."""
    train, dev, (X, y) = map(danish, ("train", "dev", "test"))
    model = EntityExtractor().fit(*dev)  # Loads the kernels.
    ours = timed(model.fit, *train, repeats=3)[0]
    theirs, epoch, nlp = _train_spacy(train, dev)
    scores = f"F1 {100 * model.score(X, y):.2f}; peer {100 * _f1(nlp, X, y):.2f}, epoch {epoch}"
    report_ratio("Danish, training", ours, theirs, scores)
    ours = timed(model.predict, X, repeats=5)[0]
    report_ratio("Danish, predicting", ours, timed(_entities, nlp, X, repeats=5)[0])


def _train_spacy(train, dev):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("da")
    nlp.add_pipe("ner")
    examples = [
        Example.from_dict(nlp.make_doc(text), {"entities": spans})
        for text, spans in zip(*train, strict=True)
    ]
    optimiser, seconds, best = nlp.initialize(lambda: examples), 0.0, (-1.0, 0, 0.0, b"")
    for epoch in range(1, _MOST_EPOCHS + 1):
        started = time.perf_counter()
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 32):
            nlp.update(batch, drop=0.1, sgd=optimiser)
        seconds += time.perf_counter() - started
        best = max(best, (_f1(nlp, *dev), epoch, seconds, nlp.to_bytes()))
        if epoch - best[1] == _PATIENCE:
            break
    return best[2], best[1], nlp.from_bytes(best[3])


def _entities(nlp, X):
    return [[(x.start_char, x.end_char, x.label_) for x in doc.ents] for doc in nlp.pipe(X)]


def _f1(nlp, X, y):
    return entity_scores(y, _entities(nlp, X)).overall.f1
