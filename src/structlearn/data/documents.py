"""What a file or a model says about one piece of text, whichever its format."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from structlearn.data.inputs import describe
from structlearn.errors import InputError

ANALYSES = ("lemma", "upos", "xpos", "feats", "head", "deprel")
"""The columns of a treebank's words."""


@dataclass(slots=True)
class Document:
    """A sequence of tokens with their labels, or a text with its analysis."""

    line: int
    """The number of its first line in the file, counting from 1."""
    tokens: list[Any]
    """Words, rows of cells or ready-made features. Empty if the block has only comments."""
    labels: list[Any]
    """One for each token, or none if they were not asked for."""
    source: Any = None
    """What its format needs to write it again."""
    weight: float = 1.0
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """The tokens' other cells, by the name of their column."""
    text: str = ""
    spans: list[Any] = field(default_factory=list)
    """An annotation tool's export has these two in place of tokens and labels."""
    offsets: list[tuple[int, int]] = field(default_factory=list)
    """Where each word is in the text. Those of a multiword token all have that token's."""
    sentences: list[tuple[int, int]] = field(default_factory=list)
    """The first word of each, and the one after its last."""


def joined(documents: Sequence[Document], between: str) -> Document:
    """As one. A column that some lack is filled with _, and trees must be in all or in none."""
    whole = Document(1, [], [], text=between.join(document.text for document in documents))
    names = [name for name in ANALYSES if any(name in x.columns for x in documents)]
    whole.columns, shift = {name: [] for name in names}, 0
    for document in documents:
        if document.tokens and "head" in names and "head" not in document.columns:
            raise InputError(f"the document from line {document.line} has no trees, as others do")
        whole.offsets += _shifted(document.offsets, shift)
        whole.sentences += _shifted(document.sentences, len(whole.tokens))
        whole.tokens += document.tokens
        for name, cells in whole.columns.items():
            cells += document.columns.get(name, ["_"] * len(document.tokens))
        shift += len(document.text) + len(between)
    return whole


def parted(whole: Document, texts: list[str], between: str) -> list[Document]:
    """The reverse, without the columns. No sentence may reach across two texts."""
    shifts = list(itertools.accumulate((len(text) + len(between) for text in texts), initial=0))
    words = [bisect.bisect_left(whole.offsets, (shift,)) for shift in shifts]
    sentences = [bisect.bisect_left(whole.sentences, (word,)) for word in words]
    return [
        Document(
            1,
            whole.tokens[words[at] : words[at + 1]],
            [],
            text=text,
            offsets=_shifted(whole.offsets[words[at] : words[at + 1]], -shifts[at]),
            sentences=_shifted(whole.sentences[sentences[at] : sentences[at + 1]], -words[at]),
        )
        for at, text in enumerate(texts)
    ]


def _shifted(pairs: list[tuple[int, int]], shift: int) -> list[tuple[int, int]]:
    return [(first + shift, stop + shift) for first, stop in pairs]


def of_words(x: Any, example: int) -> Document:
    """From one sentence's words, or from a document, without its columns."""
    if isinstance(x, Document) and x.sentences:
        own = {"text": x.text, "offsets": x.offsets[:], "sentences": x.sentences[:]}
        return Document(x.line, x.tokens[:], [], **own)  # type: ignore[arg-type]
    words = x.tokens if isinstance(x, Document) else x.tolist() if hasattr(x, "tolist") else x
    if not isinstance(words, list | tuple) or not all(
        isinstance(word, str) and word and " ".join(word.split()) == word for word in words
    ):
        raise InputError(
            f"example {example} must be a text, or a list of words with no line end or tab in them "
            f"and no space around them, not {describe(x)}"
        )
    starts = itertools.accumulate((len(word) + 1 for word in words), initial=0)
    offsets = [(first, stop - 1) for first, stop in itertools.pairwise(starts)]
    sentences = [(0, len(words))] if words else []
    return Document(1, list(words), [], text=" ".join(words), offsets=offsets, sentences=sentences)


def as_treebank(X: Any) -> list[Document]:
    documents = [] if isinstance(X, str) or not hasattr(X, "__iter__") else list(X)
    are_whole = all(isinstance(x, Document) and len(x.offsets) == len(x.tokens) for x in documents)
    if not (are_whole and any(document.sentences for document in documents)):
        raise InputError(
            "X must be documents with words, as structlearn.formats.read_documents gives them, "
            f"not {describe(X)}"
        )
    return documents
