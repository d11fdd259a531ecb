"""A tagger gives the same entities, confidences and constraints however its tags are spelt."""

import functools

import pytest
from seqeval.metrics import f1_score

from structlearn import SequenceTagger
from structlearn.errors import InputError
from structlearn.formats import read_sequences
from structlearn.metrics import tagging_scores
from structlearn.schemes import spans_to_tags
from tests.spellings import SPELLINGS, respelt
from tests.toy_spans import segmented_words

X, SPANS = segmented_words(60)


def tagged(scheme):
    return [spans_to_tags(own, len(words), scheme) for words, own in zip(X, SPANS, strict=True)]


def entities(y, scheme):
    tagger = SequenceTagger(constraints=scheme, l2=3, solver="lbfgs", tol=1e-9).fit(X, y)
    found = [entity for own in tagger.predict_entities(X) for entity in own]
    return [(*span[:2], span[2].lower()) for span in found], [span[3] for span in found]


@functools.cache
def usual(scheme):
    return entities(tagged(scheme), scheme)


@pytest.mark.parametrize("name", ["B_PER", "minus", "per_b, 0"])
@pytest.mark.parametrize(("scheme", "twin"), [("IOB2", "IOB2"), ("BMES", "BIOES")])
def test_entities_and_their_probabilities(name, scheme, twin):
    spans, chances = entities(respelt(tagged(scheme), name), scheme)
    assert spans == usual(twin)[0]
    assert chances == pytest.approx(usual(twin)[1], abs=1e-3)


def test_slips_are_repaired_as_spelt():
    y = respelt([*tagged("IOB2"), ["O", "I-NEW"]], "per_b, 0")
    with pytest.warns(UserWarning, match="Repaired the tags of 1 of 61"):
        tagger = SequenceTagger(constraints="IOB2").fit([*X, ["a", "b"]], y)
    assert set(tagger.classes_) == set().union(*y[:-1], ["new_b"])


def test_a_mix_has_no_entities_and_no_constraints():
    words, y = [list("abcd")], [["B-X", "I-X", "O", "B_X"]]
    with pytest.raises(InputError, match=r"token 3: the label 'B_X'.*others are spelt as B-PER"):
        SequenceTagger(constraints="IOB2").fit(words, y)
    tagger = SequenceTagger().fit(words, y)
    assert tagger.predict(words) == y
    with pytest.raises(InputError, match=r"no tag scheme.*'B_X'"):
        tagger.predict_entities(words)


def test_danish_entities_have_one_f1_in_every_spelling(data_dir):
    path = data_dir / "uner_danish" / "da_ddt-ud-dev.iob2.gz"
    words, y = read_sequences(path, word_column=1, label_column=2)
    gold, found = y[300:], SequenceTagger().fit(words[:300], y[:300]).predict(words[300:])
    expected = f1_score(gold, found)
    assert 0.3 < expected < 0.7
    for name in SPELLINGS:
        scores = tagging_scores(respelt(gold, name), respelt(found, name))
        assert scores.overall.f1 == pytest.approx(expected)
