"""One short sequence takes a path of its own, which must answer as the general one does."""

import copy
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from structlearn import SequenceTagger, load
from structlearn.errors import InputError
from structlearn.features import Templates
from structlearn.single import predict_single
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
    assert [predict_single(tagger._model, [x])[0] for x in inputs] == tagger.predict(inputs)


def test_the_unusual_takes_the_general_path():
    tagger = SequenceTagger().fit(X, Y)
    unusual = [[set(token) for token in X[0]], X[0] * 300]
    assert [predict_single(tagger._model, [tokens]) for tokens in unusual] == [None, None]
    assert one_by_one(tagger, unusual) == tagger.predict(unusual)
    for token, problem in (({"v": np.nan}, "finite"), ({"v": [1.0]}, "vector"), ("word", "a dict")):
        with pytest.raises(InputError, match=f"example 0, token 1.*{problem}"):
            tagger.predict([[X[0][0], token]])
    assert predict_single(tagger._model, X[:1]) == tagger.predict(X)[:1]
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
    assert predict_single(pairs._model, [[["b"], ["a"]] * 2]) == [["A", "B"] * 2]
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
            assert predict_single(loaded._model, [tokens]) == tagger.predict([tokens]) == expected


def test_transitions_that_depend_on_the_input_take_the_general_path():
    tagger = SequenceTagger(features=Templates("U:%x[0,0]\nB:%x[0,1]")).fit(X, Y)
    assert predict_single(tagger._model, X[:1]) is None
    assert one_by_one(tagger, X) == tagger.predict(X)
