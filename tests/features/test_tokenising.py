import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from structlearn.data.passages import Passages, Splitting
from structlearn.data.tokenising import Tokens


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't pay $5.50, nn07!", "Don ' t pay $ 5 . 50 , nn07 !"),
        ("cafe\u0301 नमस्ते दुनिया مَرْحَبًا", "cafe\u0301 नमस्ते दुनिया مَرْحَبًا"),
        ("我在Google工作2年", "我 在 Google 工 作 2 年"),
        ("ที่นี่ 서울에", "ที่ นี่ 서 울 에"),
        ("a👩🏽\u200d🚀b❤️🇩🇰🇳🇴", "a 👩🏽\u200d🚀 b ❤️ 🇩🇰 🇳🇴"),
        ("\ufeffa\u200bb\r\nc\xa0d\0 \u0301", "a b c d"),
        ("hy\u00adphen x\ud800", "hy\u00adphen x \ud800"),
    ],
)
def test_tokens(text, words):
    assert Tokens([text]).words == words.split(" ")


@given(st.lists(st.text("aB 1.\n我\u0301\u200d😀🇩!", max_size=12), max_size=4), st.booleans())
def test_offsets_index_each_text_and_a_text_is_cut_alike_in_any_company(texts, by_sentence):
    passages = Passages(Tokens(texts), Splitting(None, by_sentence))
    each = [[(at, at + 1, word) for at, word in enumerate(words)] for words in passages.items]
    for text, spans in zip(texts, passages.in_texts(each), strict=True):
        assert [text[start:stop] for start, stop, _ in spans] == [word for *_, word in spans]
        assert [word for *_, word in spans] == Tokens([text]).words
    alone = [
        x for text in texts for x in Passages(Tokens([text]), Splitting(None, by_sentence)).items
    ]
    assert passages.items == alone


@pytest.mark.parametrize(
    ("text", "firsts"),
    [
        ('He left. "Why?" She knew.', ["He", '"', "She"]),
        ("Prof. J. Smith of St. Louis paid 3.50 for it, e.g. today.", ["Prof"]),
        ("Title\r\nFirst line\n\nnext", ["Title", "First", "next"]),
        ("This line is long enough to have been wrapped, and ends in New\nYork city", ["This"]),
        ("你好。我在", ["你", "我"]),
    ],
)
def test_sentences(text, firsts):
    assert [words[0] for words in Passages(Tokens([text]), Splitting(None, True)).items] == firsts


def test_a_long_text_is_cut_at_the_best_places_and_never_in_a_kept_span():
    text = "One two three four five six seven. " * 200
    passages = Passages(Tokens([text]), Splitting())
    assert {words[0] for words in passages.items} == {"One"}
    assert 64 <= min(np.diff(passages.starts)) <= max(np.diff(passages.starts)) <= 256
    kept = np.array([60, 700]), np.array([600, 1600])
    cuts = Passages(Tokens([text]), Splitting(), kept).starts
    assert len(cuts) > 2
    assert not ((cuts[:, None] > kept[0]) & (cuts[:, None] < kept[1])).any()
