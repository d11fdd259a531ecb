"""Sequences and graphs whose tokens are the rows of data frames."""

import pickle

import numpy as np
import pandas as pd
import pytest

from structlearn import HMM, Graph, GraphLabeler, Segmenter, SequenceTagger, load
from structlearn.features import Kernel, Templates

rng = np.random.default_rng(0)
y = [rng.choice(["A", "B"], 6).tolist() for _ in range(12)]
NUMBERS = [
    pd.DataFrame({"a": [label == "A" for label in tags], "b": [label == "B" for label in tags]})
    + rng.random((6, 2)) / 4
    for tags in y
]
# The two columns share their values, so only a column's name tells what a value means.
STRINGS = [
    pd.DataFrame({"a": tags, "b": [{"A": "B", "B": "A"}[label] for label in tags]}) for tags in y
]
MIXED = [frame.assign(c=rng.random(6), d=True) for frame in STRINGS]


def flipped(frames, step=1):
    return [frame.iloc[:, ::-1] if at % step == 0 else frame for at, frame in enumerate(frames)]


def as_graphs(frames):
    return [Graph(frame, [[at, at + 1] for at in range(5)]) for frame in frames]


@pytest.mark.parametrize(
    ("estimator", "frames"),
    [
        (SequenceTagger(), NUMBERS),
        (SequenceTagger(), STRINGS),
        (SequenceTagger(), MIXED),
        (SequenceTagger(features=Kernel("rbf")), NUMBERS),
        (SequenceTagger(features=Templates("U:%x[0,0]\nB")), STRINGS),
        (HMM(), NUMBERS),
        (HMM(), STRINGS),
        (GraphLabeler(), NUMBERS),
        (GraphLabeler(), MIXED),
    ],
)
def test_columns_go_by_name(estimator, frames, tmp_path):
    wrap = as_graphs if isinstance(estimator, GraphLabeler) else list
    estimator.fit(wrap(flipped(frames, step=2)), y).save(tmp_path / "model")
    for fitted in (estimator, load(tmp_path / "model")):
        for given in (frames, flipped(frames), [frame.assign(extra="?") for frame in frames]):
            assert list(map(list, fitted.predict(wrap(given)))) == y
        with pytest.raises(ValueError, match=r"lacks the model's column 'b'"):
            fitted.predict(wrap([frames[0].rename(columns={"b": "z"})]))


@pytest.mark.parametrize(
    ("features", "frames"), [("auto", NUMBERS), ("auto", MIXED), (Templates("U:%x[0,0]"), STRINGS)]
)
def test_a_segmenter(features, frames):
    spans = [[(at, at + 1, "A") for at, label in enumerate(tags) if label == "A"] for tags in y]
    fitted = Segmenter(features=features).fit(frames, spans)
    assert fitted.predict(flipped(frames)) == spans
    assert fitted.score(flipped(frames), spans) == 1


@pytest.mark.parametrize("frames", [NUMBERS, MIXED])
def test_every_way_in_gives_the_same_model(frames):
    def probabilities(other):
        validated = SequenceTagger().fit(frames, y, X_val=other, y_val=y)
        warm = SequenceTagger(warm_start=True).fit(frames, y).fit(other, y)
        stepped = SequenceTagger().partial_fit(frames, y).partial_fit(other, y)
        streamed = SequenceTagger().fit(list(zip(frames + other, y + y, strict=True)))
        models = (validated, warm, pickle.loads(pickle.dumps(stepped)), streamed)
        found = [np.vstack(model.predict_proba(other)).ravel() for model in models]
        return np.concatenate([*found, warm.log_probability(other, y)])

    np.testing.assert_allclose(probabilities(flipped(frames)), probabilities(frames))


def test_the_names_are_shown():
    frames = [frame.set_axis(["height", "width"], axis=1) for frame in NUMBERS]
    tagger = SequenceTagger().fit(frames, y)
    assert "height" in str(tagger.inspect())
    assert str(tagger.explain(flipped(frames)[0])) == str(tagger.explain(frames[0]))
    with pytest.raises(ValueError, match="example 0, token 0, column 'width': the value is nan"):
        tagger.predict([frames[0].assign(width=np.nan)])


@pytest.mark.parametrize("frames", [NUMBERS, MIXED])
def test_rows_without_names_go_in_the_order_of_training(frames):
    tagger = SequenceTagger().fit(frames, y)
    assert tagger.predict([frame.to_numpy() for frame in frames] + [frames[0][:0]]) == [*y, []]


def test_frames_and_dicts_stand_for_each_other():
    dicts = [frame.to_dict("records") for frame in STRINGS]
    assert SequenceTagger().fit(dicts, y).predict(flipped(STRINGS)) == y
    assert SequenceTagger().fit(STRINGS, y).predict(dicts) == y
    names = [frame[["a"]] for frame in STRINGS]
    assert SequenceTagger().fit([frame.values.tolist() for frame in names], y).predict(names) == y


def test_a_tokens_strings_keep_their_meaning():
    years = [[{"word": "1984"}, {"word": "2001"}]]
    assert "word:1984" in str(SequenceTagger().fit(years, [["A", "B"]]).inspect())
    codes = pd.DataFrame({"code": [7, 9]}, dtype="category")
    assert "code:7" in str(SequenceTagger().fit([codes], [["A", "B"]]).inspect())


@pytest.mark.parametrize("frames", [NUMBERS, MIXED])
def test_training_frames_must_agree(frames):
    with pytest.raises(ValueError, match="does not have 'z' of example 1"):
        SequenceTagger().fit([frames[0], frames[1].assign(z=1.0)], y[:2])
    with pytest.raises(ValueError, match=r"X\[0\] has two columns of the same name"):
        SequenceTagger().fit([frames[0][["a", "a"]]], y[:1])


def test_edge_features_go_by_name(tmp_path):
    def graphs(step):
        same = [np.array(tags[1:]) == tags[:-1] for tags in y]
        edges = flipped([pd.DataFrame({"same": equal, "differ": ~equal}) for equal in same], step)
        nodes = [frame.mul([1, 0, 0, 0, 0, 0], axis=0) for frame in NUMBERS]
        chain = [[at, at + 1] for at in range(5)]
        return [Graph(rows, chain, features) for rows, features in zip(nodes, edges, strict=True)]

    GraphLabeler().fit(graphs(2), y).save(tmp_path / "model")
    plain = [
        Graph(graph.nodes, graph.edges, graph.edge_features[["differ", "same"]].to_numpy())
        for graph in graphs(1)
    ]
    expected = np.array(GraphLabeler().fit(plain, y).predict(plain))
    assert (expected == y).mean() > 0.8
    np.testing.assert_array_equal(load(tmp_path / "model").predict(graphs(3)), expected)
    assert "edge feature same" in str(load(tmp_path / "model").inspect())
