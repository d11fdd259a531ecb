"""These need PyTorch and a download: make test-pretrained."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from structlearn import LinearClassifier, SequenceTagger, compare, load, tune
from structlearn.cli.demo import read_ingredients
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features import Embeddings, Words
from structlearn.features.choice import choose_encoder
from structlearn.features.embeddings import locating, opening
from structlearn.features.embeddings.network import Network

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
X, y = map(list, zip(*read_ingredients()[::8], strict=True))
WORDS = [["Unbelievably", "small", "eggs", ",", "peeled"], [], ["[SEP]", "naïve"], ["2"]]


def encoder_of(source, X, **settings):
    return choose_encoder(Embeddings(source, **settings), Sequences(X)).parts[0]


def by_transformers(folder, words, layer):
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
    given = tokeniser(words, is_split_into_words=True, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(folder).eval()
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    with torch.no_grad():
        states = (
            model(given["input_ids"], output_hidden_states=True).hidden_states[layer][0].numpy()
        )
    owners = np.array(given.word_ids())
    return np.array([states[owners == word].mean(axis=0) for word in range(len(words))])


@pytest.fixture(scope="module")
def small():
    return locating.locate(SMALL, None)[1].place


@pytest.fixture
def pieces_run(monkeypatch):
    opening._opened.cache_clear()
    counts, run = [], Network.__call__
    monkeypatch.setattr(
        Network, "__call__", lambda self, x: counts.extend(map(len, x)) or run(self, x)
    )
    return counts


def test_vectors_are_the_means_of_a_middle_layer_of_transformers(small):
    encoder = encoder_of(SMALL, X)
    expected = np.vstack([by_transformers(small, words, 3) for words in WORDS if words])
    found = encoder.encode(Sequences(WORDS)).dense
    np.testing.assert_allclose(found, encoder.reduction.applied(expected), atol=1e-4)
    rows = encoder.encode(Sequences(X)).dense
    assert abs(rows.mean(axis=0)).max() < 1e-4
    assert (rows**2).sum(axis=1).mean() == pytest.approx(9, rel=1e-3)


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("distilbert", {"dim": 16, "n_heads": 2, "hidden_dim": 16, "n_layers": 3}),
        (
            "roberta",
            {
                "hidden_size": 16,
                "num_attention_heads": 2,
                "intermediate_size": 16,
                "num_hidden_layers": 3,
            },
        ),
        ("bart", {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 16}),
    ],
)
def test_other_architectures_in_a_folder(small, tmp_path, kind, sizes):
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=30_522, max_position_embeddings=40, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(small).save_pretrained(tmp_path)
    encoder = encoder_of(tmp_path, X)
    expected = encoder.reduction.applied(by_transformers(tmp_path, WORDS[0], 2))
    np.testing.assert_allclose(encoder.encode(Sequences(WORDS)).dense[:5], expected, atol=1e-3)
    assert np.isfinite(encoder.encode(Sequences([["egg"] * 100])).dense).all()


def test_a_long_sequence_is_read_in_windows(pieces_run):
    words = [word for sentence in X * 3 for word in sentence][:1200]
    words[700] = "a-" * 400
    encoder = encoder_of(SMALL, X)
    found = encoder.encode(Sequences([words])).dense
    assert max(pieces_run) == 510
    alone = np.vstack(
        [encoder.encode(Sequences([words[at : at + 100]])).dense for at in (400, 1100)]
    )
    whole = np.vstack([found[400:500], found[1100:]])
    cosines = (
        (alone * whole).sum(axis=1) / np.linalg.norm(alone, axis=1) / np.linalg.norm(whole, axis=1)
    )
    assert cosines.min() > 0.4
    assert 0 < np.linalg.norm(found[700]) < 8


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_vectors_are_computed_once_for_tuning_and_comparing_and_prediction_keeps_none(pieces_run):
    tagger = SequenceTagger(features=[Words(), Embeddings(SMALL)])
    tuning = tune(tagger, X[:40], y[:40], cv=2, X_val=None, l1=0.0, l2=[1.0, 0.1])
    compare(tagger, X[:40], y[:40], X[40:], y[40:], families=["log", "perceptron"])
    assert len(pieces_run) <= len(set(map(tuple, X)))
    pieces_run.clear()
    for _ in range(2):
        tuning.estimator.predict([["never", "seen"]])
    assert len(pieces_run) == 2


def test_texts_are_classified_by_meaning():
    texts = [
        "a dog barks",
        "my cat sleeps",
        "the horse runs",
        "a red car",
        "my bus is late",
        "the train",
    ]
    model = LinearClassifier(features=[Words(), Embeddings(SMALL)]).fit(texts, [0, 0, 0, 1, 1, 1])
    long = "The kitten purrs, and the puppy plays with the goats. " * 70
    assert model.predict(["sheep", "truck", long, "subway"]).tolist() == [0, 1, 0, 1]
    assert model.predict([""]).shape == (1,)


@pytest.mark.parametrize("layer", [0, 2])
def test_a_saved_model_pins_its_source_and_works_offline(tmp_path, small, layer):
    tagger = SequenceTagger(features=[Words(), Embeddings(SMALL, layer)]).fit(X, y)
    tagger.save(tmp_path / "model")
    assert load(tmp_path / "model")._model.encoder.parts[1].pin.revision == small.name
    code = (
        f"import json, sys, structlearn; found = structlearn.load(sys.argv[1]).predict({X[:5]});"
        "print(json.dumps([found, 'torch' in sys.modules]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "model"],
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout) == [tagger.predict(X[:5]), layer > 0]
    assert not done.stderr


def test_code_in_a_folder_never_runs_and_missing_weights_are_refused(small, tmp_path):
    folder = shutil.copytree(small, tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    for change, message in [
        (own, "without remote code"),
        ({"num_hidden_layers": 16}, "lacks some"),
    ]:
        (folder / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(InputError, match=message):
            encoder_of(folder, X)
    assert not (tmp_path / "ran").exists()
