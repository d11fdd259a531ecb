import pickle

import numpy as np
import pytest

from structlearn import (
    Graph,
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    Segmenter,
    SequenceTagger,
    load,
)
from structlearn.features import Templates
from structlearn.features.hashing import HashedVocabulary
from structlearn.features.phrases import number_names
from tests.toy import as_lists, tagged_words

X, y = tagged_words(30)
TEXTS, FIRSTS = list(map(" ".join, X)), [labels[0] for labels in y]


def bucket(name, bits):
    """As docs/model-format.md describes it."""

    def scramble(value):
        high, low = divmod(value * 0x9E3779B97F4A7C15, 2**64)
        return high ^ low

    padded, code = name.encode() + b"\xff" * (8 - len(name.encode()) % 8), 0x2545F4914F6CDD1D
    for at in range(0, len(padded), 8):
        code = scramble(code ^ int.from_bytes(padded[at : at + 8], "little"))
    return f"#{scramble(code) % 2**bits:07x}"


@pytest.mark.parametrize("bits", [1, 9, 28])
def test_the_hash_is_the_documented_one(bits):
    names = ["", "Jalapeño", *("x" * n for n in range(1, 30)), *map(str, range(40_000))]
    vocabulary = HashedVocabulary(bits)
    numbers = number_names(vocabulary, names, grow=True)
    for at in [*range(40), *range(40, len(names), 97)]:
        assert vocabulary.name(numbers[at]) == bucket(names[at], bits)
    assert min(2**bits, 39_990) <= vocabulary.size <= 2**bits


def test_it_is_training_on_the_names_of_the_buckets():
    lists = as_lists(X)
    renamed = [[[bucket(name, 4) for name in token] for token in tokens] for tokens in lists]
    hashed, plain = SequenceTagger(hash_bits=4).fit(lists, y), SequenceTagger().fit(renamed, y)
    assert hashed.objective_ == plain.objective_
    assert hashed.predict(lists) == plain.predict(renamed)


@pytest.mark.parametrize(
    ("estimator", "inputs", "outputs"),
    [
        (SequenceTagger(l1=0.1), X, y),
        (SequenceTagger(features=Templates("U:%x[0,0]\nB:%x[0,0]")), X, y),
        (Segmenter(lexicon=[X[0][0]]), X, [[(0, 1, label)] for label in FIRSTS]),
        (LinearClassifier(), TEXTS, FIRSTS),
        (MultilabelClassifier(), TEXTS, [["L0" in tags, "L1" in tags] for tags in y]),
        (
            GraphLabeler("log"),
            [Graph(tokens, [(0, 1)][: len(tokens) - 1]) for tokens in as_lists(X)],
            y,
        ),
    ],
    ids=["words", "templates", "segmenter", "texts", "multilabel", "graphs"],
)
def test_every_estimator(estimator, inputs, outputs, tmp_path):
    plain = estimator.fit(inputs, outputs).objective_
    assert estimator.set_params(hash_bits=28).fit(inputs, outputs).objective_ == plain
    assert estimator.set_params(hash_bits=3).fit(inputs, outputs).objective_ != plain
    assert estimator._model.encoder.widths()["sparse"] <= 8 * (1 + isinstance(estimator, Segmenter))
    estimator.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(estimator))):
        assert copy.hash_bits == 3
        np.testing.assert_allclose(
            np.vstack(copy.predict_proba(inputs)), np.vstack(estimator.predict_proba(inputs))
        )
        for call in (copy.inspect, lambda copy=copy: copy.explain(inputs[0])):
            with pytest.raises(ValueError, match="hashed, so their names are not kept"):
                call()


def test_a_stream_of_new_names_does_not_grow_the_model():
    classifier = LinearClassifier(hash_bits=np.int64(5))
    for batch in range(4):
        classifier.partial_fit([{f"{batch}.{i}"} for i in range(300)], np.arange(300) % 2)
    assert sorted(classifier.feature_names_) == [f"#{number:07x}" for number in range(32)]


def test_a_warm_start_does_not_keep_another_hashing():
    tagger = SequenceTagger(warm_start=True, hash_bits=3).fit(X, y)
    for bits in (5, None):
        expected = SequenceTagger(hash_bits=bits).fit(X, y).objective_
        assert tagger.set_params(hash_bits=bits).fit(X, y).objective_ == expected


@pytest.mark.parametrize("bits", [0, 29, 2**18, 4.0, True, "auto"])
def test_a_bad_number_of_bits(bits):
    with pytest.raises(ValueError, match="hash_bits must be None or an integer from 1 to 28"):
        SequenceTagger(hash_bits=bits).fit(X, y)


@pytest.mark.parametrize("rows", [np.eye(2), {"colour": ["red", "blue"]}])
def test_columns_are_not_hashed(rows):
    with pytest.raises(ValueError, match="hash_bits applies to words"):
        LinearClassifier(hash_bits=8).fit(rows, [0, 1])
