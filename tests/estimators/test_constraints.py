"""Constraints, limits at prediction, and the probabilities of entities, against enumeration."""

import itertools
import pickle

import numpy as np
import pytest

from structlearn import HMM, Graph, GraphLabeler, Segmenter, SequenceTagger, load
from structlearn.features import Templates
from structlearn.schemes import (
    SCHEMES,
    ill_formed_pairs,
    runs_to_spans,
    spans_to_tags,
    tags_to_spans,
)
from tests.toy import tagged_words
from tests.toy_spans import segmented_words

WORDS, SPANS = segmented_words(30)
STRANGE = [["a1", "b2", "o0", "a2"], ["b1"], ["a0", "a0", "x"]]
VARYING = Templates("U:%x[0,0]\nB:%x[0,0]\nB")


def tags(scheme):
    return [spans_to_tags(spans, len(x), scheme) for x, spans in zip(WORDS, SPANS, strict=True)]


def is_well_formed(labels, scheme):
    return spans_to_tags(tags_to_spans(labels), len(labels), scheme) == list(labels)


def distribution(tagger, x):
    outputs = list(itertools.product(tagger.classes_, repeat=len(x)))
    return outputs, np.exp(tagger.log_probability([x] * len(outputs), outputs))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_scheme_bars_exactly_the_ill_formed_sequences(scheme):
    labels = sorted({label for own in tags(scheme) for label in own})
    barred = set(ill_formed_pairs(labels, scheme))
    for length in range(1, 5):
        for own in itertools.product(labels, repeat=length):
            allowed = barred.isdisjoint(itertools.pairwise([None, *own, None]))
            assert allowed == is_well_formed(own, scheme)


@pytest.mark.parametrize("features", ["auto", VARYING])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_output_is_well_formed(scheme, features):
    tagger = SequenceTagger(constraints=scheme, features=features, l2=3).fit(WORDS, tags(scheme))
    outputs = [
        *tagger.predict(STRANGE),
        *(output for own in tagger.predict_nbest(STRANGE, 50) for output, _ in own),
        *(output for own in tagger.sample(STRANGE, 50, 0) for output in own),
        *tagger.set_params(decode="min_cost").predict(STRANGE),
    ]
    assert all(is_well_formed(output, scheme) for output in outputs)


@pytest.mark.parametrize("loss", ["softmax_margin", "perceptron", "hinge", "ramp", "risk"])
@pytest.mark.parametrize("features", ["auto", VARYING])
def test_every_loss_trains_under_constraints(loss, features):
    tagger = SequenceTagger(loss, constraints="BILOU", features=features)
    assert tagger.fit(WORDS, tags("BILOU")).score(WORDS, tags("BILOU")) > 0.9
    assert all(is_well_formed(output, "BILOU") for output in tagger.predict(STRANGE))


def test_constraints_set_after_fitting_renormalise_and_are_saved(tmp_path):
    tagger = SequenceTagger(l2=3).fit(WORDS, tags("IOB2"))
    outputs, before = distribution(tagger, STRANGE[0])
    before *= [
        is_well_formed(own, "IOB2")
        and own[-1] != "O"
        and ("B-A", "B-B") not in itertools.pairwise(own)
        for own in outputs
    ]
    tagger.set_params(constraints=["iob2", ("O", None), ("B-A", "B-B")]).save(tmp_path / "model")
    for own in (tagger, load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        np.testing.assert_allclose(distribution(own, STRANGE[0])[1], before / before.sum())
    assert distribution(load(tmp_path / "model").set_params(constraints=None), ["a1"])[1].all()


@pytest.mark.parametrize(
    ("y", "scheme", "lost"),
    [
        (["B-A", "I-A", "O"], "BIOES", "'B-A', 'I-A'"),
        (["B-A", "I-A", "I-B"], "IOB2", "'I-B'"),
        (["I-A", "E-A", "I-B"], "IOE2", "'I-B'"),
    ],
)
def test_a_scheme_that_rules_labels_out_gives_a_warning(y, scheme, lost):
    tagger = SequenceTagger().fit([["a", "b", "c"]], [y]).set_params(constraints=scheme)
    with pytest.warns(UserWarning, match=rf"in {scheme} has \[{lost}\], so they are never"):
        tagger.predict([["a"]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_models_own_scheme_gives_none(scheme):
    SequenceTagger().fit(WORDS, tags(scheme)).set_params(constraints=scheme).predict(WORDS)


@pytest.mark.parametrize("features", ["auto", VARYING])
@pytest.mark.parametrize("scheme", [*SCHEMES, None])
def test_an_entity_has_the_mass_of_the_outputs_that_hold_it(scheme, features):
    y = tags(scheme) if scheme else [[tag[-1] for tag in own] for own in tags("IOB2")]
    spans_of = tags_to_spans if scheme else runs_to_spans
    tagger = SequenceTagger(features=features, l2=1).fit(WORDS, y)
    X = [["a0", "a1", "b0", "o0"], [], ["o0", "b0", "b1", "b2"], ["a0"]]
    entities = tagger.predict_entities(X)
    assert sum(map(len, entities)) >= 3
    for x, output, found in zip(X, tagger.predict(X), entities, strict=True):
        assert [entity[:3] for entity in found] == spans_of(output)
        outputs, chances = distribution(tagger, x)
        for *span, chance in found:
            holds = [tuple(span) in spans_of(own) for own in outputs]
            assert chance == pytest.approx(chances @ holds)


@pytest.mark.parametrize("estimator", [SequenceTagger(l2=3), HMM()])
def test_allowed_labels_condition_the_distribution(estimator):
    tagger, x = estimator.fit(*tagged_words()), ["w0_0", "w1_1", "w2_2"]
    found = tagger.predict_proba([x, x], allowed=[["L2", None, {"L0", "L1"}], None])
    np.testing.assert_allclose(found[1], tagger.predict_proba([x])[0])
    output = tagger.predict([[], x], allowed=[None, {0: "L2", 2: {"L0", "L1"}}])[1]
    assert output[0] == "L2"
    assert output[2] in ("L0", "L1")
    if isinstance(tagger, SequenceTagger):
        outputs, chances = distribution(tagger, x)
        chances *= [own[0] == "L2" and own[2] in ("L0", "L1") for own in outputs]
        assert output == list(outputs[chances.argmax()])
        expected = np.tensordot(chances, np.array(outputs, object)[..., None] == tagger.classes_, 1)
        np.testing.assert_allclose(found[0], expected / chances.sum(), atol=1e-12)


def test_spans_and_graphs_take_allowed_labels():
    segmenter = Segmenter().fit(WORDS, SPANS)
    assert segmenter.predict([["a0", "o0"]], allowed=[["O", "B"]]) == [[(1, 2, "B")]]
    graph = Graph(np.eye(3), [[0, 1], [1, 2], [2, 0]])
    labeler = GraphLabeler().fit([graph], [[0, 1, 2]])
    assert labeler.predict([graph], allowed=[{1: 2}])[0][1] == 2


def test_transitions_that_depend_on_the_input_learn_what_others_cannot(tmp_path):
    rng = np.random.default_rng(0)
    X = [["start", *rng.choice(["keep", "flip"], 6).tolist()] for _ in range(40)]
    y = [(np.cumsum(np.array(x) == "flip") % 2).tolist() for x in X]
    assert SequenceTagger(features=Templates("U:%x[0,0]\nB")).fit(X, y).score(X, y) < 0.9
    for all_pairs in (False, True):
        tagger = SequenceTagger(features=VARYING, all_pairs=all_pairs).fit(X, y)
        tagger.partial_fit([["start", "new"]], [[0, -1]]).save(tmp_path / "model")
        assert load(tmp_path / "model").score(X, y) == 1


@pytest.mark.parametrize("estimator", [HMM(features=VARYING), Segmenter(features=VARYING)])
def test_other_estimators_refuse_such_transitions(estimator):
    with pytest.raises(ValueError, match="cannot depend on the input"):
        estimator.fit([["a"]], [[]])


@pytest.mark.parametrize(
    ("constraints", "y", "message"),
    [
        ("IOB2", ["O", "I-A"], "example 1, token 1: the constraints bar 'I-A' after 'O'"),
        ("BIOES", ["O", "B-A"], "example 1, token 1: the constraints bar the end after 'B-A'"),
        ("IOB2", [{"I-A"}, None], "agrees with example 1"),
        ("IOB2", ["O", "S-A"], "token 1: the label 'S-A' is not a tag of .* another scheme"),
        ("IOB2", [None, {"O", "?"}], "example 1, token 1: the label '.' is not .* None in Python"),
        ("IOB2", ["O", 3], "the label 3 is not .* needs the tags' names"),
        ("IOB3", ["O", "O"], "constraints must be one of IOB2"),
        ([("a", "b", "c")], ["O", "O"], "constraints must be"),
    ],
)
def test_bad_constraints_are_refused(constraints, y, message):
    with pytest.raises(ValueError, match=message):
        SequenceTagger(constraints=constraints).fit([["a"], ["b", "c"]], [["O"], y])


@pytest.mark.parametrize(
    ("allowed", "message"),
    [
        ([None, ["O", "I-A"]], "no output for example 1"),
        ([None], "X has 2 examples, but allowed has 1"),
        ([None, ["O"]], "each of its 2 tokens"),
        ([None, {2: "O"}], "names token 2"),
        ([None, [set(), "O"]], "example 1, token 0: the set of labels is empty"),
        ([None, ["O", "PER"]], "labels that the model lacks"),
    ],
)
def test_bad_limits_are_refused(allowed, message):
    tagger = SequenceTagger(constraints="IOB2").fit(WORDS, tags("IOB2"))
    with pytest.raises(ValueError, match=message):
        tagger.predict([["a"], ["b", "c"]], allowed=allowed)


def test_constraints_that_allow_no_output_name_the_example():
    tagger = SequenceTagger(constraints=[("A", "A"), ("B", "B"), (None, "B"), ("A", None)])
    tagger.fit([["a", "b"]], [["A", "B"]])
    for method in (tagger.predict, tagger.predict_proba, tagger.sample):
        with pytest.raises(ValueError, match="allow no output for example 1"):
            method([["a", "b"], ["a", "b", "c"]])


@pytest.mark.parametrize(
    ("scheme", "slip", "repair"),
    [
        ("IOB2", ["O", "I-A", "I-A"], ["O", "B-A", "I-A"]),
        ("IOB2", ["I-A", "O", "I-B"], ["B-A", "O", "B-B"]),
        ("BIOES", ["O", "B-A", "I-A"], ["O", "B-A", "E-A"]),
        ("IOB2", [{"O", "B-B"}, "O", "I-A"], [{"O", "B-B"}, None, None]),
    ],
)
def test_a_rare_slip_in_the_training_tags_is_repaired(scheme, slip, repair):
    X, given = [[], *WORDS, ["o1", "a1", "a2"], []], [[], *tags(scheme), list(slip), []]
    with pytest.warns(UserWarning, match="example 31, token .*Repaired the tags of 1 of 33"):
        found = SequenceTagger(constraints=scheme).fit(X, given)
    due = SequenceTagger(constraints=scheme).fit(X, [[], *tags(scheme), repair, []])
    assert found.objective_ == due.objective_
    assert given[31] == slip


def test_a_barred_pair_in_training_is_never_repaired():
    with pytest.raises(ValueError, match="example 2, token 1: the constraints bar 2 after 1"):
        SequenceTagger(constraints=[(1, 2)]).fit([["a"], [], ["b", "c"]], [[1], [], [1, 2]])


def test_constraints_that_are_changed_back_hold_again():
    tagger = SequenceTagger(constraints="IOB2").fit(WORDS, tags("IOB2"))
    for constraints, is_barred in ((None, False), ("IOB2", True), (None, False)):
        tagger.set_params(constraints=constraints)
        assert np.isinf(tagger.log_probability([["a1"]], [["I-A"]])[0]) == is_barred


def test_an_hmm_has_alternatives_and_entities():
    hmm, x = HMM().fit(WORDS, tags("IOB2")), STRANGE[2]
    outputs, chances = distribution(hmm, x)
    assert chances.sum() == pytest.approx(1)
    best = hmm.predict_nbest([x], 3)[0]
    found = hmm.log_probability([x] * 3, [labels for labels, _ in best])
    assert np.exp(found) == pytest.approx(np.sort(chances)[:-4:-1])
    *span, chance = hmm.predict_entities([x])[0][0]
    assert chance == pytest.approx(chances @ [tuple(span) in tags_to_spans(own) for own in outputs])
