"""One check of what was read, since almost any text can be split into words and labels."""

import itertools
import re
import warnings
from collections.abc import Sequence

from structlearn.data.cells import is_number
from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.base import Request, most
from structlearn.schemes import is_span_scheme

SENTENCES_TO_SAMPLE = 20

_NUMBERED = re.compile(r"(\D*)([0-9]{1,18})(?:\.0)?")
_WORD_WITH_TAG = re.compile(r".+/[^/]+")
_ENDS_A_SENTENCE = (".", "!", "?", "。")
# Fewer tokens than this may honestly have a new label each.
_ENOUGH_TOKENS = 50
_ENDLESS = 2000
_WITHOUT_BLANK_LINES = (
    " If it numbers the sentences, give it as `sentence_column=`, with tabs or commas between the "
    "cells. Spans that stand apart from their text must first become a tag for each token."
)
_ONE_A_LINE = "Write each token on a line of its own, with a blank line after each sentence"


def count_up(cells: Sequence[str]) -> bool:
    """Whether they are numbers that never fall, after one prefix at most, as ids and offsets do."""
    found = list(filter(None, map(_NUMBERED.fullmatch, cells)))
    if len(found) < len(cells) or len({match[1] for match in found}) > 1:
        return False
    numbers = [int(match[2]) for match in found]
    return numbers == sorted(numbers)


def check_reading(
    name: str, head: list[Document], request: Request, columns: Sequence[Sequence[str]] = ()
) -> None:
    """Refuse first sentences that are hardly words and labels, unless the caller chose them."""
    if request.template_columns is not None:
        return
    X = [document.tokens for document in head]
    words = list(itertools.chain.from_iterable(X))
    labels = [label for document in head for label in document.labels]
    if len(labels) != len(words):  # They are only partly known.
        labels = []
    problem = None
    if request.word_column is None:
        problem = _odd_words(name, X, columns)
    if labels and request.label_column is None:
        problem = problem or _odd_labels(name, words, labels, len(columns))
    if problem:
        raise InputError(problem)
    if labels and request.word_column != "0" and (problem := _odd_sentences(name, X, labels)):
        if request.word_column is None:
            raise InputError(f"{problem} If it is meant so, name the words with `word_column=`.")
        # The columns before the words may well hold the ids of sentences.
        warnings.warn(problem, stacklevel=2)


def _odd_words(name: str, X: list[list[str]], columns: Sequence[Sequence[str]]) -> str | None:
    longest = max(map(len, X))
    are_positions = all(words == [str(n + 1) for n in range(len(words))] for words in X)
    # With no other column to hold the words, numbers may be the tokens, as throws of a die are.
    n_numbers = sum(is_number(word) for words in X for word in words)
    are_numbers = n_numbers >= 0.8 * sum(map(len, X)) or all(map(count_up, X))
    are_ids = len(columns) > 2 and longest > 1 and are_numbers
    if not (are_ids or (are_positions and longest > 2)):
        return None
    later = list(enumerate(map(set, columns)))[1:]
    word = next((at for at, cells in later if not all(map(str.isdecimal, cells))), 1)
    tagged = (at for at, cells in later if at > word and is_span_scheme(cells))
    return (
        f"the first column of {name} numbers the tokens, as in {X[0][0][:40]!r}. Say where the "
        f"words and the labels are, counting from 0, as in `word_column={word}` "
        f"`label_column={next(tagged, max(len(columns) - 1, 2))}`."
        + _WITHOUT_BLANK_LINES
        * (len(X) == 1)
    )


def _odd_labels(name: str, words: list[str], labels: list[str], n_columns: int) -> str | None:
    shown = f"the word {words[0][:40]!r} would have the label {labels[0][:40]!r}"
    pairs = zip(words, labels, strict=True)
    if (
        most(word.count(" ") == label.count(" ") > 0 for word, label in pairs)
        or all(map(_WORD_WITH_TAG.fullmatch, words + labels))
        or (n_columns > 2 and all(label.endswith(_ENDS_A_SENTENCE) for label in labels))
    ):
        return (
            f"{name} seems to have a sentence a line: {shown}. {_ONE_A_LINE}. If it has that "
            "layout already, give `label_column=-1`."
        )
    vocabulary, label_set = set(words), set(labels)
    starts_with_tags = max(map(len, vocabulary)) > 2 and is_span_scheme(vocabulary)
    if (starts_with_tags and not is_span_scheme(label_set)) or (
        len(labels) >= _ENOUGH_TOKENS
        and len(label_set) >= max(0.9 * len(vocabulary), 0.4 * len(labels))
    ):
        return (
            f"the labels of {name} look like words: {shown}. If the labels come first, give "
            "`word_column=1` `label_column=0`; if they are right, `label_column=-1`."
        )
    return None


def _odd_sentences(name: str, X: list[list[str]], labels: list[str]) -> str | None:
    if len(X) == 1 and len(labels) > _ENDLESS and 100 * X[0].count(".") > len(labels):
        found = f"is one sentence of {len(labels):,} tokens, with many full stops"
    elif len(X) == len(labels) >= SENTENCES_TO_SAMPLE and _continue_spans(set(labels)):
        found = "has a sentence for each token, even within spans"
    else:
        return None
    return (
        f"{name} {found}. {_ONE_A_LINE}, or name a column of sentences' ids with "
        "`sentence_column=`."
    )


def _continue_spans(labels: set[str]) -> bool:
    return is_span_scheme(labels) and {"B", "I"} <= {label[0] for label in labels}
