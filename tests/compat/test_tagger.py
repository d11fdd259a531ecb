import pickle
import subprocess
import sys
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pycrfsuite
import pytest
import usaddress

from structlearn.compat import pycrfsuite as compat
from tests.toy import tagged_words
from tests.toy_addresses import addresses

FEATURES = [usaddress.tokens2features(usaddress.tokenize(text)) for text in addresses(150)]


@pytest.fixture
def taggers():
    ours, theirs = compat.Tagger(), pycrfsuite.Tagger()
    with ours.open(usaddress.MODEL_PATH), theirs.open(usaddress.MODEL_PATH):
        yield ours, theirs


def test_the_same_labels_and_probabilities(taggers):
    ours, theirs = taggers
    assert ours.labels() == theirs.labels()
    long = [token for tokens in FEATURES for token in tokens]
    unusual = [{b"word": b"main", "next": OrderedDict(word={"st"}), "digits": np.float16(2)}]
    for tokens in [*FEATURES[:40], long[:300], [], [[]], unusual, tuple(FEATURES[0])]:
        labels = theirs.tag(tokens)
        assert ours.tag(tokens) == labels == ours.tag()
        assert ours.probability(labels) == pytest.approx(theirs.probability(labels), rel=1e-9)
        cells = [(label, at) for label in theirs.labels() for at in range(len(tokens))]
        found, other = ([tagger.marginal(*cell) for cell in cells] for tagger in taggers)
        np.testing.assert_allclose(found, other, atol=1e-9)


def test_usaddress_parses_a_thousand_addresses_alike(taggers, monkeypatch):
    def answers(tagger):
        monkeypatch.setattr(usaddress, "TAGGER", tagger)
        labels, parses, marginals = tagger.labels(), [], []
        for text in addresses(1000):
            parses.append(usaddress.parse(text))
            marginals += [tagger.marginal(y, at) for at in range(len(parses[-1])) for y in labels]
        return parses, marginals

    ours, theirs = map(answers, taggers)
    assert ours[0] == theirs[0]
    np.testing.assert_allclose(ours[1], theirs[1], rtol=0, atol=1e-9)


def test_the_same_dump(taggers, tmp_path):
    for name, tagger in zip("ab", taggers, strict=True):
        tagger.dump(str(tmp_path / name))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_item_sequences(taggers, corpus):
    for tokens in (FEATURES[0], corpus[0][0], [["a", b"b"], {"c": {"d", "e"}, "f": {}}], []):
        ours, theirs = compat.ItemSequence(tokens), pycrfsuite.ItemSequence(tokens)
        assert (ours.items(), len(ours), repr(ours)) == (theirs.items(), len(theirs), repr(theirs))
        assert taggers[0].tag(ours) == taggers[1].tag(theirs)


@pytest.mark.parametrize(
    "call",
    [
        lambda tagger: tagger.marginal("no such label", 0),
        lambda tagger: tagger.marginal("ZipCode", 1),
        lambda tagger: tagger.probability(["ZipCode"] * 2),
        lambda tagger: tagger.probability(["no such label"]),
        lambda tagger: tagger.marginal("ZipCode", -1),
        lambda tagger: tagger.open("no such file"),
        lambda tagger: tagger.open(__file__),
        lambda tagger: tagger.open_inmemory(b"lCRF"),
        lambda tagger: tagger.open_inmemory("text"),
        lambda tagger: (tagger.close(), tagger.labels()),
        lambda tagger: (tagger.close(), tagger.tag()),
        lambda tagger: (tagger.close(), tagger.info()),
    ],
)
def test_the_same_exceptions(taggers, call):
    for tagger in taggers:
        tagger.set([["a"]])
    with pytest.raises((OSError, RuntimeError, TypeError, ValueError)) as theirs:
        call(taggers[1])
    with pytest.raises(theirs.type):
        call(taggers[0])


@pytest.mark.parametrize("token", [{"a": None}, {"a": [1.0]}, {1: "a"}, [1], None])
def test_a_bad_token_is_a_type_error_and_leaves_the_current_sequence(taggers, token):
    ours = taggers[0]
    labels = ours.tag(FEATURES[0])
    with pytest.raises(TypeError):
        ours.tag([["a"], token])
    assert ours.tag() == labels == ours.tag(FEATURES[0])


def test_threads_and_pickles(taggers):
    def answer(tagger, tokens):
        tagger.set(tokens)
        return tagger.tag(), round(tagger.probability(tagger.tag()), 8)

    expected, ours = [answer(taggers[1], x) for x in FEATURES], pickle.dumps(taggers[0])
    with ThreadPoolExecutor(4) as pool:
        shared = [pickle.loads(ours)] * 5 * len(FEATURES)
        assert list(pool.map(answer, shared, 5 * FEATURES)) == 5 * expected


def test_usaddress_runs_on_our_module_without_scikit_learn():
    script = (
        "import sys; from structlearn.compat import pycrfsuite as ours;"
        "sys.modules['pycrfsuite'] = ours; import usaddress;"
        "assert type(usaddress.TAGGER) is ours.Tagger;"
        "print(usaddress.tag(sys.argv[1])); assert 'sklearn' not in sys.modules"
    )
    text = "123 N Main St. Suite 100, Chicago, IL 60601"
    run = subprocess.run([sys.executable, "-c", script, text], capture_output=True, check=True)
    assert run.stdout.decode().strip() == str(usaddress.tag(text))


def test_nltk_trains_and_tags(tmp_path, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    X, y = tagged_words()
    sentences = [list(zip(*pair, strict=True)) for pair in zip(X, y, strict=True)]
    tagged = []
    for module in (compat, pycrfsuite):
        monkeypatch.setattr(nltk.tag.crf, "pycrfsuite", module)
        tagger = nltk.tag.CRFTagger()
        tagger.train(sentences, str(tmp_path / module.__name__))
        tagged.append(tagger.tag_sents(X))
        assert tagger.accuracy(sentences) > 0.85
    assert tagged[0] == tagged[1]
