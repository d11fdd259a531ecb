import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest

from structlearn import EntityExtractor, Graph, GraphLabeler, SequenceTagger, TextParser, load
from structlearn.features import Embeddings, Templates
from structlearn.formats import as_conllu
from structlearn.storage import container
from tests.toy import tagged_words

X, y = tagged_words(30)
SAVED = Path(__file__).parent.parent / "saved_models"


@pytest.fixture
def path(tmp_path):
    SequenceTagger(features=Templates("U:%x[0,0]\nB")).fit(X, y).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("features", ["auto", Templates("U:%x[0,0]/%x[-1,0]")])
def test_a_loaded_model_is_the_saved_one(tmp_path, features):
    tagger = SequenceTagger(l1=0.1, l2=np.float32(0.5), features=features).fit(X, y)
    tagger.save(str(tmp_path / "model"))
    loaded = load(str(tmp_path / "model"))
    assert loaded.get_params() == tagger.get_params()
    assert (loaded.objective_, loaded.history_) == (tagger.objective_, tagger.history_)
    np.testing.assert_allclose(
        np.vstack(loaded.predict_proba(X)), np.vstack(tagger.predict_proba(X))
    )
    assert [file.name for file in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize("expected", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_models_of_every_format_version_still_open(expected):
    model, recorded = load(expected.with_suffix(".model")), json.loads(expected.read_text("utf-8"))
    if isinstance(model, GraphLabeler):
        recorded["X"] = [Graph(**graph) for graph in recorded["X"]]
    if isinstance(model, TextParser):
        assert as_conllu(model.predict(recorded["X"])) == recorded["conllu"]
        return
    predicted = [np.asarray(output, object).tolist() for output in model.predict(recorded["X"])]
    assert predicted == recorded["labels"]
    if isinstance(model, EntityExtractor):
        found = [entity[3] for own in model.predict_entities(recorded["X"]) for entity in own]
        np.testing.assert_allclose(found, recorded["confidences"], atol=1e-9)
    if "probabilities" in recorded:
        found = np.vstack(model.predict_proba(recorded["X"]))
        np.testing.assert_allclose(found, recorded["probabilities"], atol=1e-9)


def test_a_model_with_pretrained_vectors_still_opens(tmp_path):
    recorded = json.loads((SAVED / "embeddings" / "v1-vectors.json").read_text("utf-8"))
    (tmp_path / "vectors.txt").write_bytes(recorded["vectors"].encode())
    source = Embeddings(tmp_path / "vectors.txt")
    model = load(SAVED / "embeddings" / "v1-vectors.model", features=source)
    assert model.predict(recorded["X"]) == recorded["labels"]
    found = np.vstack(model.predict_proba(recorded["X"]))
    np.testing.assert_allclose(found, recorded["probabilities"], atol=1e-5)


def test_there_is_a_saved_model_of_this_version():
    assert list(SAVED.glob(f"v{container.VERSION}-*.json"))


def test_l1_makes_the_file_smaller(tmp_path):
    sizes = []
    for l1 in (0.0, 1.0):
        SequenceTagger(l1=l1).fit(*tagged_words(300)).save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] < sizes[0] / 3


@pytest.mark.parametrize(
    ("data", "message"), [(b"", "is empty"), (b"PK\3\4....", "not a structlearn model")]
)
def test_a_foreign_file(path, data, message):
    path.write_bytes(data)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_any_cut_or_changed_byte_is_noticed(path):
    data = path.read_bytes()
    for at in range(len(container.MAGIC), len(data), 37):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match="is damaged"):
                load(path)


def test_a_newer_version(path):
    body = bytearray(path.read_bytes()[:-32])
    body[len(container.MAGIC)] = 99
    path.write_bytes(body + hashlib.sha256(body).digest())
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        load(path)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model["tables"][0]["labels"].fill(4),
        lambda model: model["tables"][0]["labels"].fill(-1),
        lambda model: model["tables"][0]["counts"].fill(3),
        lambda model: model["tables"][0]["weights"].fill(np.nan),
        lambda model: model["tables"][0].update(group="transitions"),
        lambda model: model["tables"][1].update(weights=np.zeros((1, 9, 4))),
        lambda model: model["tables"][1].update(group="labels"),
        lambda model: model["structure"].update(n_labels=400),
        lambda model: model["structure"].update(name="multiclass"),
        lambda model: model["encoder"].update(names=model["encoder"]["names"][:-8]),
        lambda model: model["encoder"].update(names=model["encoder"]["names"][:-3]),
        lambda model: model["encoder"].update(templates=[[[2**40, 0, "text"]]]),
        lambda model: model["labels"].pop(),
        lambda model: model.update(votes=[1.0]),
        lambda model: model.update(cost=np.ones((2, 2))),
        lambda model: model["notes"].clear(),
    ],
)
def test_wrong_content_under_a_right_checksum_never_reaches_a_kernel(path, spoil):
    content = container.unpack(path.read_bytes(), "model")
    spoil(content)
    path.write_bytes(container.pack(content))
    with pytest.raises(ValueError, match="not a valid model"):
        load(path)


def test_a_full_disk_leaves_the_previous_model_whole(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before, other = path.read_bytes(), SequenceTagger().fit(X, y)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        other.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
