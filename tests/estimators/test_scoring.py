import pickle

import numpy as np
import pytest
from seqeval.metrics import f1_score as span_f1
from sklearn import metrics
from sklearn.datasets import make_classification, make_multilabel_classification

from structlearn import (
    DependencyParser,
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    Segmenter,
    SequenceTagger,
    StructuredPredictor,
    load,
)
from structlearn.data.inputs import Items, Sequences
from structlearn.data.trees import Trees
from structlearn.errors import InputError
from structlearn.metrics import TaggingScorer, attachment_scores
from structlearn.schemes import tags_to_spans
from structlearn.tasks.tallies import score
from structlearn.training.scoring import choose_scoring
from tests.toy import tagged_words

ROWS, CLASSES = make_classification(300, 6, n_informative=3, weights=[0.75], random_state=0)
NAMES = {"L0": "B-A", "L1": "I-A", "L2": "O", "L3": "B-B"}
WORDS, LABELS = tagged_words(80)
TAGS = [[NAMES[label] for label in row] for row in LABELS]


def scored(estimator, name, labels, gold, found, weights=None):
    weights = np.ones(len(gold)) if weights is None else weights
    task = estimator.__structlearn_task__()
    gold = task.gold(gold, labels, weights)
    metric = choose_scoring(task, name, labels, gold.totals[: len(labels)], partial=False)
    return score(metric.tally(gold, task.codes(found, gold.labels)))


def validated(estimator, X, y):
    half = len(y) // 2
    return estimator.fit(X[:half], y[:half], X_val=X[half:], y_val=y[half:]), X[half:], y[half:]


@pytest.mark.parametrize(
    ("estimator", "totals", "name"),
    [
        (SequenceTagger(), {"B-A": 1, "O": 99}, "f1"),
        (SequenceTagger(), {"NOUN": 1, "O": 2}, "accuracy"),
        (SequenceTagger(), {"O": 5}, "accuracy"),
        (SequenceTagger(), {"O": 99, "PER": 1}, "rare_f1"),
        (SequenceTagger(cost="zero_one"), {"A": 1, "B": 1}, "exact_match"),
        (SequenceTagger(class_weight={"B-A": 3}), {"B-A": 1, "O": 9}, "cost"),
        (SequenceTagger(cost=3 - 3 * np.eye(2), class_weight={"O": 1}), {"B-A": 1, "O": 9}, "f1"),
        (Segmenter(), {"O": 1, "PER": 1}, "f1"),
        (DependencyParser(), {"dep": 99, "root": 1}, "las"),
        (GraphLabeler(), {0: 97, 1: 3}, "rare_f1"),
        (GraphLabeler(class_weight="balanced"), {0: 97, 1: 3}, "balanced_accuracy"),
        (MultilabelClassifier(), {0: 2, 1: 1}, "f1"),
        (MultilabelClassifier(cost={(1, 0): 3}), {0: 2, 1: 1}, "cost"),
        (LinearClassifier(), {"B": 1, "I": 1, "O": 1}, "accuracy"),
        (LinearClassifier(cost="zero_one"), {0: 80, 1: 20}, "accuracy"),
        (LinearClassifier(), {0: 5, 1: 95}, "rare_f1"),
    ],
)
def test_the_default_follows_the_costs_the_task_and_the_labels(estimator, totals, name):
    counts = np.array(list(totals.values()))
    assert (
        choose_scoring(
            estimator.__structlearn_task__(), None, list(totals), counts, partial=False
        ).name
        == name
    )


def test_flat_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    y, found = rng.choice(4, 200, p=[0.6, 0.2, 0.1, 0.1]), rng.choice(3, 200)
    weights, by_class = rng.random(200), np.array([1, 5, 0.5, 1])
    expected = {
        "accuracy": metrics.accuracy_score(y, found, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, found, sample_weight=weights),
        "cost": metrics.accuracy_score(y, found, sample_weight=weights * by_class[y]),
        "rare_f1": metrics.f1_score(
            y, found, labels=[1, 2, 3], average="micro", sample_weight=weights
        ),
    }
    model, pair = LinearClassifier(class_weight={1: 5, 2: 0.5}), (y.tolist(), found.tolist())
    for name, value in expected.items():
        assert scored(model, name, [0, 1, 2], *map(Items, pair), weights) == pytest.approx(value)


def test_the_cost_is_taken_as_a_share_of_the_worst():
    model = LinearClassifier(cost={("a", "b"): 4, ("b", "c"): 0.5}, class_weight={"b": 2})
    found = scored(model, None, list("abc"), Items(list("aabc")), Items(list("cacc")))
    assert found == pytest.approx(1 - (1 + 0 + 2 * 0.5 + 0) / (4 + 4 + 2 * 1 + 1))


@pytest.mark.parametrize("prefixes", ["BI", "IE", "BIES"])
def test_span_f1_is_seqevals_also_on_ill_formed_tags(prefixes):
    rng, tags = np.random.default_rng(0), [f"{x}-{kind}" for x in prefixes for kind in "AB"] + ["O"]
    lengths = rng.integers(0, 6, 400)
    y, found = ([rng.choice(tags, n).tolist() for n in lengths] for _ in range(2))
    own = scored(SequenceTagger(), "f1", tags, Sequences(y), Sequences(found))
    assert own == pytest.approx(span_f1(y, found))


def test_f1_of_plain_tags_leaves_out_the_outside_label_even_if_it_is_rare():
    y, found = Sequences([["PER", "PER", "LOC", "O"]]), Sequences([["PER", "O", "O", "O"]])
    assert scored(SequenceTagger(), "f1", ["LOC", "O", "PER"], y, found) == 0.5


def test_only_what_is_known_is_scored():
    y = Sequences([["B-A", "O", "B-A", None], [{"B-A", "O"}, "O", "B-A"], [None]])
    found = Sequences([["B-A", "O", "O", "B-A"], ["O", "O", "O"], ["B-A"]])
    expected = {"accuracy": 4 / 6, "f1": 2 / 3, "exact_match": 0, "balanced_accuracy": 2 / 3}
    for name, value in expected.items():
        assert scored(SequenceTagger(), name, ["B-A", "I-A", "O"], y, found) == pytest.approx(value)


def test_attachment_scores_ignore_subtypes():
    y, found = (
        [[(2, "nmod:poss"), (0, "root"), (2, "obj")]],
        [[(2, "nmod"), (0, "obj"), (1, "obj")]],
    )
    labels, expected = ["nmod", "nmod:poss", "obj", "root"], attachment_scores(y, found)
    for name in ("las", "uas"):
        own = scored(DependencyParser(), name, labels, Trees(y), Trees(found))
        assert own == getattr(expected, name)


@pytest.mark.parametrize("name", ["f1", "roc_auc", "neg_log_loss", "f1_macro"])
def test_validation_takes_scikit_learns_names_and_leaves_score_alone(name):
    model, X, y = validated(LinearClassifier(scoring=name), ROWS + 5, CLASSES)
    assert model.scoring_ == name
    assert model.validation_score_ == pytest.approx(metrics.get_scorer(name)(model, X, y))
    assert model.score(X, y) == np.mean(model.predict(X) == y)


@pytest.mark.parametrize("name", ["f1", "recall", "average_precision"])
def test_of_two_named_labels_the_rarer_is_positive(name):
    named = np.array(["well", "ill"])[CLASSES]
    models = [validated(LinearClassifier(scoring=name), ROWS, y)[0] for y in (CLASSES, named)]
    assert models[0].validation_score_ == pytest.approx(models[1].validation_score_)


def test_spans_and_label_sets_are_validated_by_f1():
    model, X, y = validated(SequenceTagger(), WORDS, TAGS)
    assert model.validation_score_ == pytest.approx(span_f1(y, model.predict(X)))
    model, X, y = validated(Segmenter(), WORDS, list(map(tags_to_spans, TAGS)))
    assert model.validation_score_ == pytest.approx(model.score(X, y))
    sets = make_multilabel_classification(random_state=0)
    model, X, y = validated(MultilabelClassifier(), *sets)
    expected = metrics.f1_score(y, model.predict(X), average="micro")
    assert model.validation_score_ == pytest.approx(expected)
    model, X, y = validated(MultilabelClassifier(scoring="accuracy"), *sets)
    assert model.validation_score_ == pytest.approx(model.score(X, y))


def test_a_model_with_a_function_as_its_scoring_is_saved_and_loaded(tmp_path):
    scorer = TaggingScorer("recall", label="B")
    model = SequenceTagger(scoring=scorer)
    model.fit(WORDS[:40], TAGS[:40], X_val=iter(WORDS[40:]), y_val=iter(TAGS[40:]))
    assert model.validation_score_ == scorer(model, WORDS[40:], TAGS[40:])
    assert pickle.loads(pickle.dumps(model)).scoring == scorer
    model.set_params(scoring=lambda estimator, X, y: 0).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.scoring, loaded.predict(WORDS)) == (None, model.predict(WORDS))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LinearClassifier(scoring="las"), "scoring must be None, accuracy.*roc_auc"),
        (LinearClassifier(scoring=["f1"]), "scoring must be"),
        (SequenceTagger(scoring="roc_auc"), "scoring must be"),
        (SequenceTagger(scoring=TaggingScorer), "scoring must be"),
        (StructuredPredictor(None, scoring="f1"), "must be None or a scorer"),
        (LinearClassifier("hinge", scoring="neg_log_loss"), "predict_proba"),
        (LinearClassifier(scoring=lambda estimator, X, y: {}), "must return one number"),
    ],
)
def test_a_scoring_that_does_not_fit_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        validated(estimator, ROWS, CLASSES)
