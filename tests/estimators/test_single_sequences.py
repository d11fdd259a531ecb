"""One short example reuses what an earlier one has left, and must answer as in a batch."""

import copy
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from structlearn import SequenceTagger, load
from structlearn.errors import InputError
from structlearn.features import Lexicon, Templates, Words
from structlearn.objective.dataset import Dataset
from structlearn.objective.team import Team
from tests.toy import as_lists, tagged_words

WORDS, Y = tagged_words(n_labels=11)
X = as_lists(WORDS)


def one_by_one(tagger, inputs):
    return [tagger.predict([tokens])[0] for tokens in inputs]


@pytest.mark.parametrize("arguments", [{}, {"boundaries": False, "l1": 0.5}])
def test_it_gives_the_same_labels(arguments):
    inputs = [[{"w": word, "n": {"v": int(word[1]) - 2.5}} for word in words] for words in WORDS]
    tagger = SequenceTagger(**arguments).fit(inputs, [[int(own[1:]) for own in y] for y in Y])
    inputs += [[], [{}], [["w:w1_1", "unknown"]], inputs[0] * 20, [{"w": "x" * 100_000}]]
    assert one_by_one(tagger, inputs * 2) == tagger.predict(inputs * 2)


def test_the_unusual_takes_the_general_path():
    tagger = SequenceTagger().fit(X, Y)
    unusual = [[set(token) for token in X[0]], X[0] * 300]
    assert one_by_one(tagger, unusual * 2) == tagger.predict(unusual * 2)
    for token, problem in (({"v": np.nan}, "finite"), ({"v": [1.0]}, "vector"), ("word", "a dict")):
        tagger.predict([X[0][:1] * 2])
        with pytest.raises(InputError, match=f"example 0, token 1.*{problem}"):
            tagger.predict([[X[0][0], token]])
    assert one_by_one(tagger, X) == tagger.predict(X)
    best = tagger.predict(X)
    tagger.set_params(decode="min_cost", cost={("L0", f"L{n}"): 50 for n in range(1, 11)})
    assert one_by_one(tagger, X) == tagger.predict(X) != best


def test_it_follows_further_training_copies_and_threads():
    tagger = SequenceTagger().partial_fit(X[:5], Y[:5])
    before = one_by_one(tagger, X)
    expected = tagger.partial_fit(X, Y).predict(X)
    assert one_by_one(tagger, X) == expected != before
    for twin in (pickle.loads(pickle.dumps(tagger)), copy.deepcopy(tagger)):
        assert one_by_one(twin, X) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one_by_one, [tagger] * 40, [X] * 40)) == [expected] * 40


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_after_a_fork():
    tagger = SequenceTagger().fit(X, Y)
    expected = one_by_one(tagger, X)
    if not (child := os.fork()):
        same = False
        try:
            same = one_by_one(tagger, X) == expected
        finally:
            os._exit(not same)
    assert os.waitpid(child, 0)[1] == 0


def test_it_keeps_to_constraints_and_limits():
    tagger = SequenceTagger().fit(X, Y)
    free = one_by_one(tagger, X)
    assert tagger.predict(X[:1], allowed=[{0: "L9"}])[0][0] == "L9" != free[0][0]
    tagger.set_params(constraints=[("L0", "L1"), (None, "L2"), ("L3", None)])
    assert one_by_one(tagger, X) == tagger.predict(X) != free

    pairs = SequenceTagger(constraints=[("A", "A"), ("B", "B"), ("A", None), (None, "B")])
    pairs.fit([[["a"], ["b"]]], [["A", "B"]])
    assert pairs.predict([[["b"], ["a"]] * 2]) == [["A", "B"] * 2]
    with pytest.raises(InputError, match="no output"):
        pairs.predict([[["a"]]])


@pytest.mark.parametrize("seed", range(12))
def test_random_bars_give_the_same_labels_and_the_same_refusals(seed, tmp_path):
    rng, ends = np.random.default_rng(seed), [None, "L0", "L1", "L2"]
    words, y = tagged_words(20, n_labels=3)
    barred = [(a, b) for a in ends for b in ends if (a or b) and rng.random() < 0.45]
    tagger = SequenceTagger(boundaries=bool(seed % 2)).fit(inputs := as_lists(words), y)
    tagger.set_params(constraints=barred).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    for tokens in inputs:
        try:
            expected = tagger.predict([tokens, tokens])[:1]
        except InputError:
            with pytest.raises(InputError, match="no output for example 0"):
                loaded.predict([tokens])
        else:
            assert loaded.predict([tokens]) == tagger.predict([tokens]) == expected


ODD_WORDS = [["ΟΔΟΣ", "İzmir", "", "😀"], ["\udc80", "a" * 70_000, "b", "c"], ["w1_1"] * 4]
FEATURES = {
    "words": ({}, WORDS + ODD_WORDS),
    "hashed": ({"hash_bits": 8}, WORDS),
    "columns": ({"features": Templates("U:%x[0,0]/%x[-1,1]\nB")}, X),
    "Wapiti": ({"features": Templates('u:%m[0,0,"^.?.?"]/%X[@1,0]\nb')}, WORDS),
    "transitions": ({"features": Templates("U:%x[0,0]\nB:%x[0,1]")}, X),
    "further columns": ({"features": Words()}, X),
    "list": ({"features": [Words(), Lexicon(["w1_1"])]}, WORDS),
    "rows": ({}, [[[len(word), int(word[1]) + 100.0] for word in words] for words in WORDS]),
    "values": (
        {},
        [[{"w": x, "n": 1 + len(words) % 3 * (x < "w2")} for x in words] for words in WORDS],
    ),
}


@pytest.mark.parametrize("kind", FEATURES)
def test_every_method_answers_as_in_a_batch(kind):
    arguments, inputs = FEATURES[kind]
    tagger = SequenceTagger(**arguments).fit(inputs[: len(Y)], Y)
    assert one_by_one(tagger, inputs * 2) == tagger.predict(inputs * 2)
    batches = tagger.predict_proba(inputs), tagger.predict_entities(inputs)
    singles = [(tagger.predict_proba([x])[0], tagger.predict_entities([x])[0]) for x in inputs]
    for (table, entities), *expected in zip(singles, *batches, strict=True):
        np.testing.assert_allclose(table, expected[0], atol=1e-12)
        assert entities == [(*own[:3], pytest.approx(own[3])) for own in expected[1]]


@pytest.mark.parametrize("inputs", [WORDS, X])
def test_the_second_call_builds_nothing(inputs, monkeypatch):
    tagger = SequenceTagger().fit(inputs, Y)
    expected = one_by_one(tagger, inputs * 2)
    for cls, name in (
        (Dataset, "__init__"),
        (Team, "__init__"),
        (type(tagger._model.encoder), "encode"),
    ):
        monkeypatch.delattr(cls, name)
    assert one_by_one(tagger, inputs * 2) == expected


def test_a_token_that_is_no_word_is_still_refused():
    tagger = SequenceTagger().fit(WORDS, Y)
    tagger.predict([["a", "b"]])
    with pytest.raises(InputError, match="example 0, token 1: expected a word"):
        tagger.predict([["a", 7]])
