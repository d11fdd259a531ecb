import pytest

from structlearn.errors import InputError
from structlearn.metrics import attachment_scores
from structlearn.metrics.counts import Counts

GOLD = [[(2, "nmod:poss"), (3, "nsubj"), (0, "root"), (3, "punct")], [], [(0, "root")]]
FOUND = [[(2, "nmod"), (3, "obj"), (0, "root"), (2, "punct")], [], [(0, "root")]]


def test_subtypes_are_ignored_and_punctuation_counts():
    scores = attachment_scores(GOLD, FOUND)
    assert (scores.uas, scores.las, scores.n_words, scores.n_sentences) == (0.8, 0.6, 5, 3)
    assert scores.by_relation["nmod"] == Counts(1, 1, 1)
    assert scores.by_relation["obj"] == Counts(0, 1, 0)
    assert scores.by_relation["punct"] == Counts(0, 1, 1)


def test_weights():
    scores = attachment_scores(GOLD, FOUND, [1, 5, 4])
    assert (scores.uas, scores.las) == (7 / 8, 6 / 8)


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (FOUND[:2], "3 trees but y_pred has 2"),
        (FOUND[::-1], "Example 0 has 4 words in y_true but 1"),
        (FOUND[0], "list of trees.*example 0"),
        ([[("2", "nmod")]], "list of trees.*example 0"),
        ([[(head, 1) for head, _ in tree] for tree in FOUND], "strings but those of y_pred"),
    ],
)
def test_bad_input(found, message):
    with pytest.raises(InputError, match=message):
        attachment_scores(GOLD, found)
