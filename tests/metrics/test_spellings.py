import random
import re
import string

import pytest
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2

from structlearn.errors import InputError
from structlearn.metrics import TaggingScorer, tagging_scores
from structlearn.metrics.counts import Counts
from structlearn.schemes import (
    SCHEMES,
    detect_scheme,
    is_span_scheme,
    roles,
    spans_to_tags,
    tags_to_spans,
)
from tests.metrics.test_schemes import SAME_SPANS
from tests.metrics.test_strict import Echo
from tests.spellings import SPELLINGS, respelt


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("types", [("per", "loc"), ("work-of_art", "a.b"), ("e", "s"), ("1", "2")])
def test_every_spelling_is_read_and_written_in_every_scheme(name, types):
    spans = [(0, 3, types[0]), (3, 4, types[0]), (5, 6, types[1]), (6, 8, types[0])]
    for scheme in SCHEMES:
        if "b" not in SAME_SPANS[scheme].lower() and types[0] == "e":
            continue  # e-i and e-e can be read from either end.
        [tags] = respelt([spans_to_tags(spans, 8, scheme)], name)
        assert is_span_scheme(tags)
        assert tags_to_spans(tags) == spans
        assert detect_scheme([tags]) == scheme
        assert spans_to_tags(spans, 8, scheme, like=tags) == tags
        assert roles(tags) == roles(spans_to_tags(spans, 8, scheme))


@pytest.mark.parametrize("name", SPELLINGS)
def test_scores_are_seqevals_of_the_usual_spelling(name):
    rng, tags = random.Random(0), ["O", "O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    gold = [spans_to_tags(tags_to_spans(rng.choices(tags, k=6)), 6) for _ in range(40)]
    found = [[tag if rng.random() < 0.7 else rng.choice(tags) for tag in row] for row in gold]
    for strict, mode in ((False, None), (True, "strict")):
        f1 = TaggingScorer(strict=strict)(Echo(), respelt(found, name), respelt(gold, name))
        assert f1 == pytest.approx(seqeval.f1_score(gold, found, mode=mode, scheme=IOB2))


@pytest.mark.parametrize(
    ("tags", "n_spans"),
    [("B-ORG M-ORG E-ORG", 1), ("B M M E S B E", 3), ("b m e s", 2), ("B I 0 B", 2), ("I_X O", 1)],
)
def test_middle_marks_and_bare_tags(tags, n_spans):
    scores = tagging_scores([tags.split()], [tags.split()])
    assert (scores.unit, scores.overall.gold) == ("span", n_spans)


@pytest.mark.parametrize(
    "labels",
    [
        "NOUN VERB INTJ SYM X",
        "-LRB- -RRB- NN IN LS UH . : PRP$",
        "NN-TL NP-HL FW-IN BE BEZ * -- .-HL",
        "S S-TPC S-NOM NP-SBJ VP",
        "S/S S/NP N/N NP",
        "S M L",
        "S M L XL",
        "shirt-S shirt-M shirt-L",
        "B M",
        "B M S",
        "tumour_B tumour_M",
        "B S",
        "B E",
        "S E I R",
        "H B E G I T S",
        "0 1",
        "0",
        "E-mail name phone O",
        "E-mail O",
        "B-cell T-cell O",
        "S_1 S_2 S_3",
        "S-1 S-2",
        "S_0 S_1 O",
        "E_1 E_2 I_1 I_2",
        "B E M_1 I_1 D_1 M_2 I_2 D_2",
        "STAGE_I STAGE_II",
        "CLASS_A CLASS_B O",
        "A:maj B:maj B:min C:maj E:maj E:min N",
        "A B AB O",
        "b e i l m n o s u v w",
        " ".join(string.ascii_uppercase),
    ],
)
def test_labels_that_only_look_like_tags_are_plain(labels):
    labels = labels.split()
    assert not is_span_scheme(labels)
    assert all(
        role in ((label, False, False), (None, False, False))
        for label, role in zip(labels, roles(labels), strict=True)
    )
    scores = tagging_scores([labels], [labels])
    assert scores.unit == "token"
    assert set(labels) - set(scores.by_type) <= {"O"}


@pytest.mark.parametrize(
    ("labels", "odd"),
    [
        ("B-PER I-PER O 0", "0"),
        ("B-PER I-PER O o", "o"),
        ("B-PER I-PER B-LOC I_LOC O", "I_LOC"),
        ("B-PER I-PER B\u2212LOC O", "B\u2212LOC"),
        ("B-PER I-PER LOC-B O", "LOC-B"),
        ("B-PER I-PER b-loc O", "b-loc"),
        ("B-PER I-PER O LOC MISC ORG PAD", "LOC"),
        ("B-PER I-PER OUT", "OUT"),
        ("B-PER O NOUN", "NOUN"),
        ("I-PER I-LOC O MISC", "MISC"),
        ("B-X M-X E-X O Q-X", "Q-X"),
        ("B I O X", "X"),
    ],
)
def test_a_mix_is_an_error_that_names_the_odd_labels(labels, odd):
    labels, shown = labels.split(), re.escape(repr(odd))
    assert not is_span_scheme(labels)
    with pytest.raises(InputError, match=f"{shown} at example 0, token {labels.index(odd)}"):
        tagging_scores([labels], [labels])
    for read in (roles, tags_to_spans, lambda tags: tagging_scores([tags], [tags], strict=True)):
        with pytest.raises(InputError, match=shown):
            read(labels)
    assert TaggingScorer("accuracy")(Echo(), [labels], [labels]) == 1


@pytest.mark.parametrize("outside", ["O", "o", "0"])
def test_no_f1_counts_the_outside_of_plain_labels(outside):
    gold, found = [["PER", "LOC", *[outside] * 8]], [["PER", *[outside] * 9]]
    scores = tagging_scores(gold, found)
    assert (scores.accuracy, scores.overall) == (0.9, Counts(1, 1, 2))
    assert TaggingScorer(average="macro")(Echo(), found, gold) == 0.5


def test_a_letter_of_an_alphabet_is_not_outside():
    letters = [list(string.ascii_uppercase)]
    assert tagging_scores(letters, letters).overall.gold == 26


def test_a_models_labels_show_what_a_fold_does_not():
    model = Echo()
    model.classes_ = ["0", "B-PER", "I-PER"]
    assert TaggingScorer()(model, [["0"]], [["0"]]) == 0
