import contextlib
import dataclasses
from pathlib import Path

import numpy as np
import pycrfsuite
import pytest
import usaddress
from hypothesis import given, settings
from hypothesis import strategies as st

from structlearn import LinearClassifier, SequenceTagger, load
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features import Templates
from structlearn.storage import crfsuite_model_chunks as chunks
from structlearn.storage.crfsuite_model import model_from_crfsuite, model_to_crfsuite
from structlearn.storage.model_file import is_model
from structlearn.structures.chain import Chain
from tests.toy import as_lists, tagged_words

WORDS, Y = tagged_words(30)
X = as_lists(WORDS)
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def train_peer(path, X, y):
    trainer = pycrfsuite.Trainer(verbose=False)
    for tokens, labels in zip(X, y, strict=True):
        trainer.append(tokens, labels)
    trainer.train(str(path))
    return path


def peer_labels(path, X):
    tagger = pycrfsuite.Tagger()
    with tagger.open(str(path)):
        return list(map(tagger.tag, X))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return train_peer(tmp_path_factory.mktemp("peer") / "model", X, Y)


def test_what_crfsuite_wrote_is_written_again_byte_for_byte(path, tmp_path):
    names = [[["é" * (n // 2) + "x" * (n % 2)], ["a b:\t\n"]] for n in range(40)]
    odd = train_peer(tmp_path / "odd", names, [["", "名"]] * len(names))
    bare = train_peer(tmp_path / "bare", [[[]]], [["A"]])
    for source in (path, odd, bare, Path(usaddress.MODEL_PATH)):
        data = source.read_bytes()
        assert model_to_crfsuite(model_from_crfsuite(data, "model")) == data


def test_load_opens_it_as_a_tagger_that_breaks_ties_alike(path, tmp_path):
    inputs = [*X, [["unknown"]]]
    load(path).save(tmp_path / "ours.model")
    load(tmp_path / "ours.model").save(tmp_path / "back.crfsuite")
    sources = (path, tmp_path / "ours.model", __file__, tmp_path)
    assert list(map(is_model, sources)) == [True, True, False, False]
    assert (tmp_path / "back.crfsuite").read_bytes() == path.read_bytes()
    for tagger in (load(path), SequenceTagger.load(tmp_path / "ours.model")):
        assert list(tagger.classes_) != sorted(tagger.classes_)
        assert tagger.predict(inputs) == peer_labels(path, inputs)


def test_training_goes_on_from_it(path):
    tagger = load(path).set_params(decode="min_cost", class_weight={"L0": 1e6})
    assert set(tagger.predict(X[:1])[0]) == {"L0"}
    tagger = load(path)
    before = tagger.predict_proba(X[:1])[0][:, np.argsort(tagger.classes_)]
    tagger.set_params(solver="sgd", solver_options={"rate": 1e-9}).partial_fit(X, Y)
    np.testing.assert_allclose(tagger.predict_proba(X[:1])[0], before, atol=1e-5)


@pytest.mark.parametrize("arguments", [{}, {"l1": 1.0}, {"l1": 1e4}, {"all_pairs": True}])
def test_an_exported_model_gives_the_same_labels(arguments, tmp_path):
    inputs = [[{"w": word, "v": len(words) - 4.5} for word in words] for words in WORDS]
    tagger = SequenceTagger(boundaries=False, **arguments).fit(inputs, Y)
    tagger.save(tmp_path / "by suffix.CRFsuite")
    tagger.save(tmp_path / "by format", format="crfsuite")
    for path in tmp_path.iterdir():
        assert peer_labels(path, inputs) == tagger.predict(inputs) == load(path).predict(inputs)


@pytest.mark.parametrize(
    ("arguments", "inputs", "y", "reason"),
    [
        ({"boundaries": True}, X, Y, "boundaries=False"),
        ({}, WORDS, Y, "makes its own features"),
        ({}, [[{"e": [1.0, 0.0]}, {"e": [0.0, 1.0]}]], [["A", "B"]], "vectors"),
        ({}, [[["a"], ["b"]]], [[0, 1]], "not all strings"),
        ({}, [[["a\0"], ["b"]]], [["A", "B"]], "NUL"),
        ({}, [[["a"], ["b"]]], [["A\0", "B"]], "NUL"),
        ({"features": Templates("U:%x[0,0]\nB:%x[0,0]")}, WORDS, Y, "depend on the input"),
        ({"hash_bits": 10}, X, Y, "by their hashes"),
        (
            {"boundaries": True, "constraints": [(None, "B")]},
            [["a", "b"]],
            [["A", "B"]],
            "without constraints.*makes its own features.*boundaries=False",
        ),
        ({"decode": "min_cost"}, X, Y, "least expected cost"),
        ({"loss": "perceptron", "solver": "voted_perceptron"}, X, Y, "vote"),
    ],
)
def test_export_says_why_it_refuses(arguments, inputs, y, reason, tmp_path):
    tagger = SequenceTagger(**{"boundaries": False} | arguments).fit(inputs, y)
    with pytest.raises(InputError, match=reason):
        tagger.save(tmp_path / "model.crfsuite")
    assert not list(tmp_path.iterdir())


def test_other_structures_and_formats_are_refused(path, tmp_path):
    with pytest.raises(InputError, match="bars some"):
        load(path).set_params(constraints=[("L0", "L0")]).save(tmp_path / "m.crfsuite")
    with pytest.raises(InputError, match="only tags sequences"):
        LinearClassifier().fit([{"a": 1}, {"b": 1}], ["A", "B"]).save(tmp_path / "m.crfsuite")
    with pytest.raises(InputError, match="format must be"):
        load(path).save(tmp_path / "model", format="wapiti")


@pytest.mark.parametrize("name", ["chain", "another chain"])
def test_a_subclass_of_the_chain_is_refused_as_that(name, path):
    model = load(path)._model
    structure = type("Skipping", (Chain,), {"name": name})(len(model.labels))
    with pytest.raises(InputError, match=r"model: its structure is Skipping, [^.]*chain.$"):
        model_to_crfsuite(dataclasses.replace(model, structure=structure))


def test_unusable_files(tmp_path):
    with pytest.raises(InputError, match="no labels"):
        load(train_peer(tmp_path / "empty", [], []))
    with pytest.raises(InputError, match="not UTF-8"):
        load(train_peer(tmp_path / "latin", [[[b"\xe9"], [b"\xff"]]], [["A", "B"]]))


@SEEDED
@given(st.data())
def test_a_file_of_the_wrong_length_is_refused(path, data):
    whole = path.read_bytes()
    start, removed = data.draw(st.integers(0, len(whole) - 1)), data.draw(st.integers(1, 9000))
    damaged = bytearray(whole[:start] + whole[start + removed :])
    if len(damaged) >= 8 and data.draw(st.booleans()):
        damaged[4:8] = len(damaged).to_bytes(4, "little")
    with pytest.raises(InputError):
        model_from_crfsuite(bytes(damaged), "model")


@SEEDED
@given(st.data())
def test_an_altered_file_is_refused_or_still_tags(path, data):
    damaged = bytearray(path.read_bytes())
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(damaged) - 4))
        number = data.draw(st.sampled_from([0, 1, 2**31, 2**32 - 1]) | st.integers(0, 9000))
        damaged[at : at + 4] = number.to_bytes(4, "little")
    with contextlib.suppress(InputError):
        model = model_from_crfsuite(bytes(damaged), "model")
        assert set(model.predict(Sequences(X[:1]))[0]) <= set(model.labels)


def test_damage_to_any_size_offset_or_name_is_noticed(tmp_path):
    whole = train_peer(tmp_path / "model", [[["a"], ["bb"]]], [["A", "B"]]).read_bytes()
    header = chunks.read_header(whole)
    features = range(header.off_features + 12, header.off_labels)
    weights = {at for at in features if (at - features.start) % 20 >= 12}
    padding = range(header.off_labelrefs - 3, header.off_labelrefs)
    for at in range(len(whole)):
        # Runs of zeros are empty tables and slots, of which a few stand for all.
        if at not in {*weights, *padding} and any(whole[max(at - 3, 0) : at + 1]):
            damaged = whole[:at] + bytes([whole[at] ^ 0x40]) + whole[at + 1 :]
            with pytest.raises(InputError):
                model_from_crfsuite(damaged, "model")
