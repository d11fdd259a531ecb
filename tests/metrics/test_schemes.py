import pytest

from structlearn.errors import InputError
from structlearn.schemes import is_span_scheme, tags_to_spans

SAME_SPANS = {
    "IOB1": "I-X I-X I-X B-X O I-Y I-X I-X",
    "IOB2": "B-X I-X I-X B-X O B-Y B-X I-X",
    "IOE1": "I-X I-X E-X I-X O I-Y I-X I-X",
    "IOE2": "I-X I-X E-X E-X O E-Y I-X E-X",
    "BIOES": "B-X I-X E-X S-X O S-Y B-X E-X",
    "BILOU": "B-X I-X L-X U-X O U-Y B-X L-X",
    "BMES": "B-X M-X E-X S-X O S-Y B-X E-X",
    "BMEWO": "B-X M-X E-X W-X O W-Y B-X E-X",
}


@pytest.mark.parametrize("scheme", SAME_SPANS)
def test_every_scheme_gives_the_same_spans(scheme):
    tags = SAME_SPANS[scheme].split()
    assert is_span_scheme(tags)
    assert tags_to_spans(tags) == [(0, 3, "X"), (3, 4, "X"), (5, 6, "Y"), (6, 8, "X")]


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("", []),
        ("O I-X I-X", [(1, 3, "X")]),
        ("B-X I-Y", [(0, 1, "X"), (1, 2, "Y")]),
        ("U-X U-X", [(0, 1, "X"), (1, 2, "X")]),
        ("B-work-of-art I-work-of-art", [(0, 2, "work-of-art")]),
        ("B-B B-I", [(0, 1, "B"), (1, 2, "I")]),
        ("L-B L-I", [(0, 2, "L")]),
        ("B I B O I", [(0, 2, "_"), (2, 3, "_"), (4, 5, "_")]),
    ],
)
def test_repairs_and_odd_types(tags, spans):
    assert tags_to_spans(tags.split()) == spans


@pytest.mark.parametrize("labels", [["O"], ["B", "I", "O"], ["O", "S-PER"]])
def test_small_span_schemes(labels):
    assert is_span_scheme(labels)


@pytest.mark.parametrize(
    "labels",
    [[], ["NOUN"], ["INTJ", "SYM"], ["-LRB-"], [0, 1], ["O", "PER"], ["B-X", "IN"], ["S", "L"]],
)
def test_other_label_sets(labels):
    assert not is_span_scheme(labels)


def test_no_letter_is_cut_off_another_kind_of_tag():
    with pytest.raises(InputError, match="'INTJ' is not a span tag"):
        tags_to_spans(["INTJ"])
