import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import model_selection as sk

from structlearn import LinearClassifier
from structlearn.errors import InputError
from structlearn.selection import compare
from structlearn.selection.examples import Examples, checked_examples
from structlearn.selection.overlap import is_drawn_from
from structlearn.selection.splits import make_splits
from structlearn.tasks.classification import Classification
from structlearn.tasks.tagging import Tagging

LABELS = np.random.default_rng(0).choice(list("cab"), 53, p=[0.2, 0.6, 0.2]).tolist()
GROUPS = [f"user {n * n % 13}" for n in range(53)]


def held_out(y, cv, groups=None, seed=0):
    data = Examples(
        Tagging() if isinstance(y[0], list) else Classification(), list(range(len(y))), y
    )
    splits = make_splits(data, None, None, cv, np.random.default_rng(seed), groups)
    assert all(set(split.train.X).isdisjoint(split.held_out.X) for split in splits)
    return [split.held_out.X for split in splits]


def of(splitter, groups=None):
    return [rows.tolist() for _, rows in splitter.split(LABELS, LABELS, groups)]


def test_default_folds_are_scikit_learns():
    assert held_out(LABELS, 4) == of(sk.StratifiedKFold(4))
    assert held_out([[label] for label in LABELS], 4) == of(sk.KFold(4))
    assert held_out(LABELS, 4, GROUPS) == of(sk.GroupKFold(4), GROUPS)


def test_a_share_is_the_end_of_each_class_of_the_sequences_or_of_the_groups():
    assert held_out(["a"] * 8 + ["b"] * 4, 0.25) == [[6, 7, 11]]
    assert held_out([["a"], ["b"]] * 4 + [[], [None]], 0.25) == [[6, 7]]
    assert held_out(list("abababab"), 0.25, groups=[9, 8, 7, 1, 9, 1, 8, 7]) == [[3, 5]]


def test_a_label_seen_once_is_no_trouble():
    folds = held_out(["a"] * 4 + ["b"] * 2 + ["c"], 2)
    assert folds == [[0, 1, 4, 6], [2, 3, 5]]


@pytest.mark.parametrize("cv", [0.2, 5])
def test_sequences_that_are_sorted_by_label_are_stratified(cv):
    y = [["B-PER", "O"]] * 10 + [["O", "O"]] * 40
    assert all(sum(row < 10 for row in rows) == 2 for rows in held_out(y, cv))


@pytest.mark.parametrize(
    ("splitter", "groups"),
    [
        (sk.TimeSeriesSplit(3), None),
        (sk.RepeatedStratifiedKFold(n_splits=2, random_state=1), None),
        (sk.PredefinedSplit([-1] * 50 + [0] * 3), None),
        (sk.LeaveOneGroupOut(), GROUPS),
        (sk.StratifiedGroupKFold(2), pd.Series(GROUPS, index=range(53, 0, -1))),
    ],
)
def test_splitters_and_their_splits_are_taken_as_they_are(splitter, groups):
    assert held_out(LABELS, splitter, groups) == of(splitter, groups)
    assert held_out(LABELS, splitter.split(LABELS, LABELS, groups)) == of(splitter, groups)


def test_a_splitter_with_no_seed_gets_one():
    splitter = sk.KFold(shuffle=True)
    first, again, other = (held_out(LABELS, splitter, seed=seed) for seed in (0, 0, 1))
    assert first == again != other
    assert splitter.random_state is None


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        ("5", None, "cv must be"),
        (sk.KFold, None, "cv must be"),
        ([], None, "no splits"),
        ([([0, 1], [53])], None, "split 0 of cv must be"),
        ([([0], [1]), ([0], [])], None, "split 1 of cv must be"),
        ([1, 2], None, "split 0 of cv must be"),
        ([([0, 1], [1, 2])], None, "example 1 on both sides"),
        ([([0], [1])], GROUPS, "groups would have no effect"),
        (sk.GroupKFold(), None, "groups"),
        (sk.StratifiedKFold(), None, "no one label to stratify by"),
        (2, GROUPS[:5], "each of 53 examples, not 5"),
        (2, "user", "each of 53 examples"),
        (8, GROUPS, "more than the 7 groups"),
    ],
)
def test_bad_splits_are_refused(cv, groups, message):
    with pytest.raises(InputError, match=message):
        held_out([[label] for label in LABELS], cv, groups)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, np.ndarray.tolist])
def test_copies_of_training_examples_are_noticed_unless_examples_repeat_by_nature(form):
    def drawn(rows, first):
        parts = (
            checked_examples(Classification(), form(x), [0] * len(x))
            for x in (rows[:60], rows[first:])
        )
        return is_drawn_from(*parts)

    rows = np.random.default_rng(0).normal(size=(100, 2))
    assert (drawn(rows, 40), drawn(rows, 60), drawn(np.sign(rows), 60)) == (True, False, False)


def test_neighbouring_readings_do_not_make_the_tree_look_best(data_dir):
    train, test = (
        pd.read_csv(data_dir / f"occupancy/{name}.txt.gz") for name in ("datatraining", "datatest2")
    )
    data = [
        x for own in (train, test) for x in (own[["Temperature", "Humidity", "CO2"]], own.Occupancy)
    ]
    result = compare(LinearClassifier(), *data, families=["log", "tree"])
    assert result.best == "log"
    assert result.families["log"].test_score > 0.75
    assert result.families["tree"].tuning.score < 0.8
