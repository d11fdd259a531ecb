import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone

from structlearn import LinearClassifier, Segmenter, SequenceTagger, load
from structlearn.data.inputs import Items, Sequences
from structlearn.errors import InputError
from structlearn.features import ENCODERS, SPECIFICATIONS, Kernel, Templates
from structlearn.features.choice import choose_encoder
from structlearn.features.segments import SegmentEncoder
from structlearn.features.specification import from_saved, specification, to_saved
from structlearn.features.table import TableEncoder
from structlearn.formats import batches
from structlearn.storage import container
from tests.features.toy_source import EndingEncoder, Endings

X = [["dogs", "barked"], ["walked", "cats"], ["slowly", "birds", "sang"], ["rang", "loudly"]]
y = [["N", "V"], ["V", "N"], ["A", "N", "V"], ["V", "A"]]
NEW, TAGS = [["frogs", "jumped", "madly"]], [["N", "V", "A"]]
WORD = Templates("U:%x[0,0]\nB")


@pytest.fixture
def registered(monkeypatch):
    """The one edit that a new source needs, to the tables in features/__init__.py."""
    monkeypatch.setitem(SPECIFICATIONS, Endings.name, Endings)
    monkeypatch.setitem(ENCODERS, EndingEncoder.kind, EndingEncoder)


def tagger(**arguments):
    return SequenceTagger(features=Endings(1), l2=0.01, tol=1e-9, **arguments)


@pytest.mark.parametrize("hash_bits", [None, 20])
def test_a_new_source_is_trained_saved_and_loaded(registered, tmp_path, hash_bits):
    trained = clone(tagger(hash_bits=hash_bits)).fit(X, y)
    trained.save(tmp_path / "model")
    for model in (trained, load(tmp_path / "model"), pickle.loads(pickle.dumps(trained))):
        assert model.features == Endings(1)
        assert model.predict(NEW) == TAGS
        np.testing.assert_allclose(model.predict_proba(NEW), trained.predict_proba(NEW))


def test_a_new_source_is_explained(registered):
    shares = tagger().fit(X, y).explain(NEW[0]).shares
    assert {"ending=s", "ending=d", "ending=y"} <= {share.feature for share in shares}


def test_a_new_source_is_trained_in_parts(registered, monkeypatch):
    monkeypatch.setattr(batches, "EXAMPLES_AT_ONCE", 2)
    in_parts = tagger(solver="lbfgs").fit(list(zip(X, y, strict=True)))
    assert in_parts.objective_ == pytest.approx(tagger().fit(X, y).objective_)
    assert in_parts.predict(NEW) == TAGS


@pytest.mark.parametrize(("length", "is_kept"), [(1, True), (2, False)])
def test_a_warm_start_keeps_the_features_of_an_unchanged_source(registered, length, is_kept):
    model = tagger(warm_start=True).fit(X, y)
    model.set_params(features__length=length).fit(X[:2], y[:2])
    names = model._model.encoder.column_names("sparse")
    assert ("ending=y" in names, "ending=ed" in names) == (is_kept, not is_kept)


def test_a_new_source_serves_a_segmenter(registered):
    spans = [[(at, at + 1, "N") for at, tag in enumerate(tags) if tag == "N"] for tags in y]
    assert Segmenter(features=Endings(), l2=0.01).fit(X, spans).predict(NEW) == [[(0, 1, "N")]]


def test_a_new_source_is_checked_and_offered(registered):
    with pytest.raises(InputError, match="at least one letter"):
        SequenceTagger(features=Endings(0)).fit(X, y)
    with pytest.raises(InputError, match=r"a Kernel, Endings\(length\), a function or"):
        SequenceTagger(features="endings").fit(X, y)
    with pytest.raises(InputError, match="a Kernel, a function or a list of such, not Endings"):
        LinearClassifier(features=Endings()).fit(["a", "b"], [0, 1])


def test_a_source_that_could_not_be_loaded_is_refused():
    with pytest.raises(InputError, match=r"a Kernel, a function or a list of such, not Endings"):
        tagger().fit(X, y)


@pytest.mark.parametrize("child", [{"kind": "custom"}, {"kind": "unknown"}, {}, 3])
def test_each_child_in_a_saved_list_is_checked(registered, tmp_path, child):
    path = tmp_path / "model"
    tagger().fit(X, y).save(path)
    content = container.unpack(path.read_bytes(), "model")
    content["encoder"]["parts"].append(child)
    path.write_bytes(container.pack(content))
    with pytest.raises(InputError, match="not a valid model"):
        load(path)


@pytest.mark.parametrize(
    ("value", "saved"),
    [(WORD, {"templates": WORD.text}), (Kernel("rbf"), {"kernel": vars(Kernel("rbf"))})],
)
def test_the_saved_forms_are_those_of_earlier_files(value, saved):
    assert to_saved(value) == saved
    assert from_saved(*saved.copy().popitem()) == value


@pytest.mark.parametrize("in_segments", [False, True])
def test_a_specification_knows_its_encoder_within_another(in_segments):
    settings = [("auto", None), ("auto", 8), (WORD, None), (Templates("U:%x[1,0]"), None)]
    for made_by in [*settings, (Kernel("rbf"), None)]:
        encoder = choose_encoder(made_by[0], Sequences(X), made_by[1])
        encoder = SegmentEncoder(encoder, 2) if in_segments else encoder
        assert encoder.reads_plain_words == (made_by[0] == "auto")
        for features, bits in settings:
            assert specification(features).made(encoder, bits) == ((features, bits) == made_by)
        assert not specification(Kernel("rbf")).made(encoder, None)


def test_a_table_keeps_the_decimal_mark_of_a_later_part():
    first = TableEncoder(["price"], [])
    second = copy.deepcopy(first)
    first.encode(Items({"price": ["2"]}), learn=True)
    second.encode(Items({"price": ["2,5"]}), learn=True)
    first.merge(second)
    assert first.encode(Items({"price": ["1,250"]})).dense.tolist() == [[1.25]]
