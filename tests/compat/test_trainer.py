"""The same calls on python-crfsuite and on our module."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pycrfsuite
import pytest

from structlearn.compat import pycrfsuite as compat
from structlearn.errors import InputError
from tests.toy import as_lists, tagged_words

ALGORITHMS = ["lbfgs", "l2sgd", "ap", "pa", "arow"]


@pytest.fixture
def both(tmp_path):
    """Our log and model, then theirs. Theirs reads both files."""

    def train(module, X, y, algorithm="lbfgs", params=None, holdout=-1):
        trainer, tagger = module.Trainer(algorithm, params, verbose=False), pycrfsuite.Tagger()
        for index, (tokens, labels) in enumerate(zip(X, y, strict=True)):
            trainer.append(tokens, labels, index % 4)
        trainer.train(str(tmp_path / "model"), holdout)
        tagger.open(str(tmp_path / "model"))
        return trainer.logparser, tagger.info()

    return lambda *given, **named: (
        *train(compat, *given, **named),
        *train(pycrfsuite, *given, **named),
    )


def assert_same_weights(ours, theirs, tolerance):
    assert ours.labels == theirs.labels
    for part in ("transitions", "state_features"):
        found, other = getattr(ours, part), getattr(theirs, part)
        assert (
            max((abs(found.get(k, 0) - other.get(k, 0)) for k in found | other), default=0)
            < tolerance
        )


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"c1": 0.3, "c2": 0.2},
        {"feature.minfreq": 2.5, "num_memories": 2},
        {"feature.possible_states": True, "feature.possible_transitions": True},
        {"feature.possible_states": 1, "feature.possible_transitions": 1, "feature.minfreq": 1},
    ],
)
@pytest.mark.parametrize("holdout", [-1, 1])
def test_lbfgs_has_the_same_features_and_optimum(both, corpus, params, holdout):
    log, model, their_log, their_model = both(
        *corpus, params=params | {"delta": 1e-9}, holdout=holdout
    )
    assert log.featgen_num_features == their_log.featgen_num_features
    last, their_last = log.last_iteration, their_log.last_iteration
    assert last.keys() == their_last.keys()
    assert last["loss"] == pytest.approx(their_last["loss"], rel=1e-6)
    assert_same_weights(model, their_model, 5e-3)
    for key in last.keys() & {"scores", "avg_f1", "item_accuracy", "instance_accuracy"}:
        assert last[key] == their_last[key]


@pytest.mark.parametrize("c1", [0, 0.5])
def test_many_sequences_reach_the_optimum_by_dual_passes(both, c1):
    words, y = tagged_words(400)
    log, _, their_log, _ = both(as_lists(words), y, params={"c1": c1})
    losses = [iteration["loss"] for iteration in log.iterations]
    assert log.last_iteration["linesearch_trials"] == 0
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] == pytest.approx(their_log.last_iteration["loss"], rel=1e-4)


def test_l2sgd_comes_near_the_optimum(both, corpus):
    log, model, their_log, their_model = both(*corpus, "l2sgd")
    assert log.last_iteration["loss"] == pytest.approx(their_log.last_iteration["loss"], rel=0.02)
    assert_same_weights(model, their_model, 0.1)


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("pa", {"type": 0, "averaging": False}),
        ("pa", {"type": 1, "c": 0.01, "averaging": False}),
        ("pa", {"type": 2, "c": 0.1, "error_sensitive": False, "averaging": False}),
        ("arow", {"variance": 0.3, "gamma": 2.0}),
    ],
)
def test_updates_are_the_same_where_order_cannot_matter(both, algorithm, params):
    X = [[{"a": 1.1, "b": 0.53}, {"a": 0.71}, {"b": 1.3, "c": 0.37}, {"a": 2.9, "c": 0.23}]]
    log, model, their_log, their_model = both(
        X, [list("PQRQ")], algorithm, params | {"max_iterations": 4}
    )
    for entry, other in zip(log.iterations, their_log.iterations, strict=False):
        assert entry["loss"] == pytest.approx(other["loss"], abs=1e-5)
    assert_same_weights(model, their_model, 1e-5)


@pytest.mark.parametrize("algorithm", ["ap", "pa", "arow"])
def test_update_rules_learn_as_well(both, corpus, algorithm):
    log, _, their_log, _ = both(*corpus, algorithm, {"max_iterations": 20}, holdout=0)
    assert log.last_iteration.keys() == their_log.last_iteration.keys()
    assert log.iterations[0]["loss"] == pytest.approx(their_log.iterations[0]["loss"], rel=0.4)
    assert log.last_iteration["item_accuracy"] > their_log.last_iteration["item_accuracy"] - 0.15


def test_stopping_parameters_keep_their_meaning(both, corpus):
    def figures(key, algorithm="lbfgs", **params):
        return [entry[key] for entry in both(*corpus, algorithm, params)[0].iterations]

    assert figures("num", max_iterations=3) == [1, 2, 3]
    losses = np.array(figures("loss", period=2, delta=0.01))
    assert np.flatnonzero(losses[:-2] - losses[2:] < 0.01 * losses[2:]).tolist() == [
        len(losses) - 3
    ]
    ratios = np.divide(figures("error_norm", epsilon=0.1), figures("feature_norm", epsilon=0.1))
    assert ratios[-1] <= 0.1 < ratios[:-1].min()
    *earlier, last = figures("loss", "ap", epsilon=0.05)
    assert last < 0.05 * len(corpus[0]) <= min(earlier)


@pytest.mark.parametrize("all_states", [False, True])
def test_negative_sums_are_kept_unless_minfreq_is_set(both, all_states):
    X, y = [[{"v": -1.0, "b": 1}, {"v": 2.0}, {"below": -3.0}]] * 3, [["A", "B", "A"]] * 3
    params = {"feature.possible_states": all_states, "delta": 1e-9}
    kept = both(X, y, params=params)[1]
    assert kept.state_features["v", "A"] < 0
    assert_same_weights(kept, both(X, y, params=params | {"feature.minfreq": -1e9})[3], 5e-3)
    _, model, _, their_model = both(X, y, params=params | {"feature.minfreq": 0})
    assert model.state_features.keys() == their_model.state_features.keys()
    assert ("v", "A") not in model.state_features


@pytest.mark.parametrize(
    ("tokens", "labels", "message"),
    [
        ({"word": "He", "title": True}, "NN", "token 0: expected a list of tokens"),
        (["word=He", "title"], "NN", "token 0: expected a list of labels, not str 'NN'"),
        ("He", "NN", "token 0: expected a list of labels"),
        ([["a"]], 1, "token 0: expected a list of labels"),
        ([["a"], ["b"]], ["NN", None], "token 1: a label must be a string"),
        ([["a"], ["b"]], ["NN", 1], "token 1: a label must be a string"),
        ([["a"], "word"], ["NN", "VB"], "token 1: a token must be a list"),
        ([["a"], {"b": np.nan}], ["NN", "VB"], "token 1: feature 'b'"),
    ],
)
def test_a_bad_sequence_is_named(tokens, labels, message):
    trainer = compat.Trainer()
    trainer.append([["a"], ["b"]], "BI")
    with pytest.raises(InputError, match=f"sequence 1, {message}"):
        trainer.append(tokens, labels)


def test_parameters_that_are_read_and_set_again_keep_negative_sums(tmp_path):
    trainer, tagger = compat.Trainer(verbose=False), compat.Tagger()
    trainer.set_params(trainer.get_params() | {"c2": 0.1})
    trainer.append([{"v": -1.0}, "", {"below": -3.0}], ["A", "B", "A"])
    trainer.train(tmp_path / "model")
    tagger.open(tmp_path / "model")
    assert tagger.info().state_features["v", "A"] < 0
    assert tagger.tag([["v"], ""]) == tagger.tag([["v"], []])


def test_strings_are_tokens_only_for_a_model_of_characters(tmp_path):
    path, ours, theirs = str(tmp_path / "model"), compat.Tagger(), pycrfsuite.Tagger()
    for tokens in (["w=ab"], ["w=cd"]), ("ab", "cd"):
        trainer = pycrfsuite.Trainer(verbose=False)
        trainer.append(tokens, ["A", "B"])
        trainer.train(path)
        ours.open(path)
        if tokens[0] != "ab":
            with pytest.raises(InputError, match="token 0: a token must be a list"):
                ours.tag(["cd", "ab"])
    theirs.open(path)
    assert ours.tag(["cd", "ab"]) == theirs.tag(["cd", "ab"])


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "Passive-Aggressive"])
def test_parameters_have_the_same_names_defaults_and_types(algorithm):
    ours, theirs = compat.Trainer(algorithm), pycrfsuite.Trainer(algorithm)
    assert ours.params() == theirs.params()
    assert all(map(ours.help, ours.params()))
    for changes in (
        {},
        {"max_iterations": "7", "feature.minfreq": 2, "feature.possible_states": 1},
    ):
        ours.set_params(changes)
        theirs.set_params(changes)
        assert repr(ours.get_params()) == repr(theirs.get_params())


@pytest.mark.parametrize(
    "call",
    [
        lambda trainer: trainer.select("newton"),
        lambda trainer: trainer.set("gamma", 1),
        lambda trainer: trainer.get("gamma"),
        lambda trainer: trainer.help("gamma"),
        lambda trainer: trainer.append([["a"]], ["A", "B"]),
        lambda trainer: trainer.append([["a"]], [1]),
        lambda trainer: trainer.append([[1]], ["A"]),
        lambda trainer: trainer.append([{"a": None}], ["A"]),
        lambda trainer: trainer.append([{"a": [0.5, 1.0]}], ["A"]),
        lambda trainer: trainer.append([{"a": np.ones(2)}], ["A"]),
        lambda trainer: trainer.append([3], ["A"]),
        lambda trainer: trainer.append([["\ud800"]], ["A"]),
    ],
)
def test_the_same_exceptions(call):
    with pytest.raises((TypeError, ValueError)) as theirs:
        call(pycrfsuite.Trainer())
    with pytest.raises(theirs.type):
        call(compat.Trainer())


def test_what_crfsuite_passes_over_in_silence_is_refused(tmp_path):
    trainer = compat.Trainer(verbose=False)
    for name, value in [("c1", "much"), ("c2", -1), ("period", 2.5), ("linesearch", "exact")]:
        with pytest.raises(InputError, match=name):
            trainer.set(name, value)
    with pytest.raises(InputError, match="finite"):
        trainer.append([{"a": np.nan}], ["A"])
    with pytest.raises(InputError, match="nothing to learn"):
        trainer.train(tmp_path / "model")
    trainer.append([["word"]], ["A"])
    with pytest.raises(InputError, match="does not exist"):
        trainer.train(tmp_path / "absent" / "model")
    for tokens, labels in (([["a\0b"]], ["A"]), ([["a"]], ["A\0"])):
        trainer = compat.Trainer(verbose=False)
        trainer.append(tokens, labels)
        with pytest.raises(InputError, match="NUL"):
            trainer.train(tmp_path / "model")
        assert not trainer.logparser.iterations
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[[]]], [["A"]]),
        ([[], [[], []], []], [[], ["A", "B"], []]),
        ([[["a" * 100_000], ["b"]] * 100], [["A", "B"] * 100]),
    ],
)
def test_odd_data(algorithm, X, y, tmp_path):
    trainer, tagger = compat.Trainer(algorithm, {"max_iterations": 5}, False), compat.Tagger()
    for tokens, labels in zip(X, y, strict=True):
        trainer.append(iter(tokens), tuple(labels))
    trainer.train(tmp_path / "model")
    tagger.open(tmp_path / "model")
    assert list(map(tagger.tag, X)) == y


def test_append_takes_a_copy_and_clear_forgets(tmp_path):
    trainer, tagger, tokens = compat.Trainer(verbose=False), compat.Tagger(), [["old"]]
    trainer.append([["gone"]], ["Z"])
    trainer.clear()
    trainer.append(tokens, ["A"])
    tokens[0][0] = "new"
    trainer.append(compat.ItemSequence(tokens), [b"B"])
    trainer.train(tmp_path / "model")
    tagger.open(tmp_path / "model")
    assert list(tagger.info().state_features) == [("old", "A"), ("new", "B")]


def test_threads_may_append_to_one_trainer():
    trainer = compat.Trainer("ap", {"max_iterations": 1}, verbose=False)
    X = [[[f"{sequence}/{name}" for name in range(200)]] for sequence in range(200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(trainer.append, X, [["A"]] * len(X)))
    trainer.train("")
    assert trainer.logparser.featgen_num_features == 200 * 200


def test_hooks_are_called_in_the_same_order(corpus, tmp_path, capsys):
    def run(module):
        calls = []
        hooks = {
            name: lambda self, log, *more, name=name: calls.append((name, len(more)))
            for name in dir(pycrfsuite.Trainer)
            if name.startswith("on_")
        }
        trainer = type("Hooked", (module.Trainer,), hooks)(params={"max_iterations": 2})
        for tokens, labels in zip(*corpus, strict=True):
            trainer.append(tokens, labels)
        trainer.train(str(tmp_path / "model"))
        return calls, trainer.logparser

    (calls, log), (their_calls, their_log) = run(compat), run(pycrfsuite)
    assert calls == their_calls
    assert not capsys.readouterr().out
    for parser, source in ((type(log)(), their_log), (type(their_log)(), log)):
        for line in source.log:
            parser.feed(line)
        parser.storing_seconds = source.storing_seconds  # Theirs reads 0.000 as None.
        assert vars(parser) == vars(source)


def test_a_parameter_may_be_named_in_bytes():
    trainer = compat.Trainer("lbfgs")
    trainer.set(b"c1", 0.5)
    assert trainer.get(b"c1") == trainer.get_params()["c1"] == 0.5
