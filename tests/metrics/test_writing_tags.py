import pytest

from structlearn.errors import InputError
from structlearn.schemes import detect_scheme, runs_to_spans, spans_to_tags, tags_to_spans
from tests.metrics.test_schemes import SAME_SPANS
from tests.toy_spans import segmented_words


@pytest.mark.parametrize("scheme", SAME_SPANS)
def test_each_scheme_is_written_and_recognised(scheme):
    tags = SAME_SPANS[scheme].split()
    assert spans_to_tags([(6, 8, "X"), (0, 3, "X"), (3, 4, "X"), (5, 6, "Y")], 8, scheme) == tags
    assert detect_scheme([tags]) == scheme
    assert detect_scheme([tags] * 9 + [["O", "I-X", "S-X"]]) == scheme
    for words, spans in zip(*segmented_words(100), strict=True):
        assert tags_to_spans(spans_to_tags(spans, len(words), scheme)) == spans


def test_tags_that_several_schemes_share_get_the_commonest():
    assert detect_scheme([]) == detect_scheme([["O"]]) == "IOB2"
    assert detect_scheme([["I-X", "O"], ["I-X"]]) == "IOB1"


def test_bare_tags_and_runs():
    assert spans_to_tags(tags_to_spans("BIBO"), 4) == list("BIBO")
    assert runs_to_spans("aaOba") == [(0, 2, "a"), (3, 4, "b"), (4, 5, "a")]


@pytest.mark.parametrize(
    "spans", [[(0, 2, "X"), (1, 3, "X")], [(1, 1, "X")], [(-1, 1, "X")], [(2, 4, "X")]]
)
def test_spans_that_tags_cannot_mark(spans):
    with pytest.raises(InputError, match="the span"):
        spans_to_tags(spans, 3)
