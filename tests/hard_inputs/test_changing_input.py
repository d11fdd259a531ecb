"""Another thread changes the input during a call. That may raise, but must not crash."""

import contextlib
import sys
import threading

import pytest

from structlearn import SequenceTagger
from structlearn.compat import pycrfsuite
from structlearn.data.inputs import Items, Sequences
from structlearn.features import Templates

TOKENS = {
    "lists": lambda word: [f"word={word}", f"again={word}"],
    "dicts": lambda word: {"word": f"{word}!", "more": [f"{word}?"], "inner": {f"{word}.": 1.5}},
    "columns": lambda word: [f"{word}!", f"{word}?"],
}


@contextlib.contextmanager
def meddling(sentence, token):
    """Resizes the sentence, and refills its first token with new objects that mean the same."""
    done, interval = threading.Event(), sys.getswitchinterval()

    def meddle():
        while not done.is_set():
            sentence.extend(token("a") for _ in range(200))
            first = sentence[0]
            if isinstance(first, dict):
                first["more"][:] = token("a")["more"]
                first.update(token("a") | dict.fromkeys(map(str, range(40)), 0))
                for key in map(str, range(40)):
                    del first[key]
            else:
                first[:] = token("a") * 9
                first[:] = token("a")
            del sentence[3:]

    thread = threading.Thread(target=meddle)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize("n_sentences", [1, 30])
def test_predict_answers_for_the_sentence_as_it_was_at_some_moment(kind, n_sentences):
    token, features = (
        TOKENS[kind],
        Templates("U0:%x[0,0]\nU1:%x[0,1]") if kind == "columns" else "auto",
    )
    X, y = [[token("a")] * 3, [token("b")] * 3], [["A"] * 3, ["B"] * 3]
    tagger, sentence = SequenceTagger(features=features).fit(X, y), [token("a") for _ in range(3)]
    with meddling(sentence, token):
        for _ in range(2000 // n_sentences):
            for labels in tagger.predict([sentence] * n_sentences):
                assert labels == ["A"] * max(len(labels), 3)


def test_fit_learns_or_says_that_the_lengths_differ():
    token = TOKENS["dicts"]
    sentence = [token("a") for _ in range(3)]
    with meddling(sentence, token):
        for _ in range(50):
            with contextlib.suppress(ValueError):
                pycrfsuite.Trainer(verbose=False).append(sentence, "AAA")
            with contextlib.suppress(ValueError):
                tagger = SequenceTagger().fit([sentence, [token("b")]], [["A"] * 3, ["B"]])
                assert tagger.predict([[token("a")] * 3]) == [["A"] * 3]


def test_inputs_keep_the_lengths_that_they_were_checked_with():
    sentence = ["a", "b"]
    sequences, items = Sequences([sentence]), Items(sentence)
    sentence.clear()
    assert sequences.tokens == items.tokens == ["a", "b"]
