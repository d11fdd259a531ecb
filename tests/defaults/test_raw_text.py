"""The estimators that read raw text, with no arguments, beside a lookup of what training had."""

import re
import statistics
from collections import Counter

from structlearn import EntityExtractor, TextParser
from structlearn.formats import read_annotations, read_documents
from structlearn.metrics import treebank_scores
from structlearn.metrics.entities import entity_scores


def test_entities(data_dir, recwarn):
    texts, spans = read_annotations(data_dir / "science_museum/label_studio.json.gz")
    pairs = zip(texts[:200], spans[:200], strict=True)
    known = {text[a:b]: label for text, own in pairs for a, b, label in own}
    find = re.compile("|".join(map(re.escape, sorted(known, key=len, reverse=True)))).finditer
    looked_up = [[(*x.span(), known[x[0]]) for x in find(text)] for text in texts[200:]]
    score = EntityExtractor().fit(texts[:200], spans[:200]).score(texts[200:], spans[200:])
    assert score > entity_scores(spans[200:], looked_up).overall.f1 + 0.2


def test_a_treebank(data_dir):
    train, test = read_documents(data_dir / "ud_latin_perseus/la_perseus-ud-train.conllu.gz")[:2]
    scores = treebank_scores([test], TextParser().fit([train]).predict([test.text]))
    assert scores["words"].f1 > 0.98
    for name, column in ("upos", "upos"), ("feats", "feats"), ("lemmas", "lemma"):
        pairs = Counter(zip(train.tokens, train.columns[column], strict=True)).most_common()
        known, usual = dict(pair for pair, _ in pairs[::-1]), statistics.mode(train.columns[column])
        found = [known.get(word, word if column == "lemma" else usual) for word in test.tokens]
        assert scores[name].f1 > sum(map(str.__eq__, found, test.columns[column])) / len(found)
