import numpy as np
import pytest
from scipy import sparse

from structlearn import SequenceTagger, limits
from structlearn.features import Templates

WORDS, LABELS = [["a", "b"], ["c"]], [["A", "B"], ["A"]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "no examples"),
        ([[], []], [[], []], "only empty sequences"),
        ([["a"]] * 40, [["A"]] * 5, "X has 40 examples, but y has 5"),
        (WORDS, [["A", "B"], ["A", "B"]], "example 1 has length 1 in X, but 2 in y"),
        (["a b", "c"], LABELS, r"list of sequences of tokens.*X\[0\] is str 'a b'"),
        ("a b", LABELS, "list of sequences of tokens"),
        ([{"a": 1}, {"b": 1}], LABELS, r"X\[0\] is dict"),
        (WORDS, ["AB", "A"], r"list of sequences of labels.*y\[0\]"),
        (WORDS, None, "y must be a list"),
        (np.ones((2, 2)), [["A", "B"]] * 2, "a token is a word.*single sequence"),
        (sparse.eye(2), LABELS, "not one dia"),
        (WORDS, [["A", 0.5], ["A"]], "example 0, token 1: a label must be a string or an integer"),
        (WORDS, [["A", "B"], [["A"]]], "example 1, token 0: a label must be"),
        ([["a", None], ["c"]], LABELS, "example 0, token 1: expected a word"),
        ([[["a"], ["b"]], ["c"]], LABELS, "example 1, token 0: expected a list of feature names"),
        (
            [[["a"], ["b", 3]], [["c"]]],
            LABELS,
            "example 0, token 1: a feature's name must be a string",
        ),
        ([[{"a": 1}, {2: 1}], [{}]], LABELS, "example 0, token 1: a feature's name"),
        ([[["a"], ["\ud800"]], [["c"]]], LABELS, "not valid Unicode"),
        ([np.ones((2, 3)), np.ones((1, 4))], LABELS, r"example 1: .*3 columns.*\(1, 4\)"),
        ([np.ones((2, 3)), ["word"]], LABELS, "example 1: expected a matrix"),
        ([[{"v": [1.0, 2.0]}, {"v": [1.0]}], [{}]], LABELS, "token 1, feature 'v'.*vector of 2"),
        ([["a"] * 10_001], [list(range(10_001))], "10,001 distinct labels"),
    ],
)
def test_bad_data(X, y, message):
    with pytest.raises(ValueError, match=message):
        SequenceTagger().fit(X, y)


FORMS = {
    "feature 'x'": lambda value: [{"x": 1.0}, {"x": value}],
    "feature 'x:y'": lambda value: [{"x": {"y": 1}}, {"x": {"y": value}}],
    r"feature 'x'\[1\]": lambda value: [{"x": [1.0, 2.0]}, {"x": [1.0, value]}],
    "column 1": lambda value: [[1.0, 2.0], [1.0, value]],
    "column 0": lambda value: sparse.csr_array(np.array([[1.0], [value]], float)),
}


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, None, 1e200])
@pytest.mark.parametrize("feature", FORMS)
def test_a_value_that_is_no_number_is_located(feature, value):
    X, y = [FORMS[feature](0.5), FORMS[feature](value)], [["A", "B"]] * 2
    message = f"example 1, token 1, {feature}: the value is"
    with pytest.raises(ValueError, match=message):
        SequenceTagger().fit(X, y)
    with pytest.raises(ValueError, match=message):
        SequenceTagger().fit(X[:1], y[:1]).predict(X)


def test_a_dict_that_holds_itself():
    token = {}
    token["again"] = token
    with pytest.raises(ValueError, match="nest more than 16 deep"):
        SequenceTagger().fit([[token]], [["A"]])


def untouchable():
    raise AssertionError("the data was read before the arguments were checked")
    yield


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"l2": "abc"}, 'l2 must be a number that is 0 or more, or "auto"'),
        ({"l2": -1}, "l2 must be"),
        ({"l1": np.nan}, "l1 must be"),
        ({"loss": "crf"}, "loss must be one of 'log', "),
        ({"solver": "newton"}, "solver must be one of 'auto', "),
        (
            {"loss": "perceptron", "solver": "lbfgs"},
            "needs a smooth loss.*valid solvers are: averaged_perceptron",
        ),
        ({"loss": "perceptron", "l2": 1.0}, "takes no penalty"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"min_count": 1.5}, "min_count must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"random_state": "x"}, "random_state must be"),
        ({"boundaries": "no"}, "boundaries must be True or False"),
        ({"features": "U:%x[0,0]"}, "features must be"),
        ({"features": Templates("chunking.template")}, "not a file"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, message):
    with pytest.raises(ValueError, match=message):
        SequenceTagger(**arguments).fit(untouchable(), untouchable())


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1], "2 examples"),
        ([1, -1], r"sample_weight\[1\]"),
        ([0, 0], "is zero"),
        ("ab", "one number"),
    ],
)
def test_bad_sample_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        SequenceTagger().fit(WORDS, LABELS, sample_weight=weights)


def test_a_failed_fit_leaves_the_last_model_whole():
    tagger = SequenceTagger().fit(WORDS, LABELS)
    with pytest.raises(ValueError, match="expected a word"):
        tagger.fit([["x", None]], [["X", "Y"]])
    assert tagger.predict(WORDS) == LABELS


def test_weights_past_memory_are_refused_with_an_estimate():
    wide = sparse.csr_array((np.ones(9000), (np.arange(9000), np.arange(9000))), (9000, 5_000_000))
    with pytest.raises(ValueError, match=r"45,000,000,000 weights would take about [\d,.]+ GB"):
        SequenceTagger(all_pairs=True).fit([wide], [range(9000)])


def test_templates_past_memory_are_refused_with_an_estimate():
    text = "\n".join(f"U{n}:%x[0,0]" for n in range(50_000))
    with pytest.raises(
        ValueError, match=r"50,000 templates over 3,000,000 tokens would take about"
    ):
        SequenceTagger(features=Templates(text)).fit([["a"] * 3_000_000], [["A"] * 3_000_000])


def test_held_out_data_is_named_in_its_errors():
    with pytest.raises(ValueError, match="X_val has 2 examples, but y_val has 1"):
        SequenceTagger().fit(WORDS, LABELS, X_val=WORDS, y_val=LABELS[:1])


def test_a_misspelt_or_missing_vector_is_noticed():
    tagger = SequenceTagger().fit([[{"e": [1.0, 2.0]}]], [["A"]])
    with pytest.raises(
        ValueError, match=r"token 1: 'emb' is a vector, but the model's are \['e'\]"
    ):
        tagger.predict([[{"e": [1.0, 2.0]}, {"emb": [1.0, 2.0]}]])
    with pytest.warns(UserWarning, match="No token has any of the model's vectors"):
        tagger.predict([[{"e": 3.0}]])


def test_transitions_count_towards_the_memory(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 50e6)
    with pytest.raises(ValueError, match="GB of memory"):
        SequenceTagger().fit([[["a"]] * 1500], [range(1500)])
