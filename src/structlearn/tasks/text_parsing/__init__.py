"""From raw text to tokens, sentences, words, tags, lemmas and trees: a model for each, in a row."""

import functools
import itertools
import operator
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn._arrays import split, starts_of
from structlearn.data.documents import ANALYSES, Document, joined, of_words, parted
from structlearn.data.inputs import describe
from structlearn.data.trees import TrainingSentences
from structlearn.errors import InputError
from structlearn.features import Embeddings, Lexicon, Words
from structlearn.features.base import Auto, Specification
from structlearn.features.embeddings.keeping import sharing_vectors
from structlearn.model import Model
from structlearn.tasks.base import Task
from structlearn.tasks.parsing import Parsing
from structlearn.tasks.text_parsing.checking import LEMMAS, SENTENCES, TAGS, TREES, WORDS, are_sound
from structlearn.tasks.text_parsing.lemmas import find_lemmas
from structlearn.tasks.text_parsing.sentences import find_ends
from structlearn.tasks.text_parsing.tags import find_tags
from structlearn.tasks.text_parsing.tokens import find_tokens
from structlearn.tasks.text_parsing.words import find_words
from structlearn.tasks.text_parsing.writing import straight

Stages = dict[str, list[Model]]

_CHARACTERS_AT_ONCE, _WORDS_AT_ONCE = 200_000, 30_000
_CONTEXT = 6
"""So many tokens at the end of what has been read may change with what comes next."""
_FIELDS = ("form", "lemma", "upos", "xpos", "feats")


@dataclass(frozen=True, eq=False, kw_only=True)
class TextParsing(Task):
    estimator = "TextParser"
    has_stages = True

    projective: Any = "auto"

    @classmethod
    def fits(cls, model: Model) -> bool:
        return are_sound(model)

    def specification(self) -> Specification:
        return Parsing(features=self.features).specification()

    def check(self) -> None:
        Parsing(features=self.features, projective=self.projective).check()
        for part in self.specification().parts:
            is_taken = isinstance(part, Auto | Words | Embeddings | Lexicon)
            if not is_taken or getattr(part, "column", None) is not None:
                raise InputError(
                    "a TextParser's `features=` can add only Embeddings and Lexicon, of the words"
                )

    def deciding(self, model: Model) -> Model:
        return model


def analyse(model: Model, X: Any, by_line: bool, n_jobs: int | None) -> list[Document]:
    """Each x is a text, one sentence's words, or a document that has its words."""
    if isinstance(X, str | bytes | dict | Document) or not np.iterable(X):
        raise InputError(f"X must be a list of texts, not {describe(X)}. Put one text in a list.")
    X = list(X)
    texts = [x for x in X if isinstance(x, str)]
    # A byte order mark is no token, but offsets count it.
    unmarked = (" " + x[1:] if x.startswith("\ufeff") else x for x in texts)
    pieces = list(cut(model, ["\n\n".join(unmarked)], by_line, n_jobs))
    found = iter(parted(joined(pieces, ""), texts, "\n\n"))
    documents = [next(found) if isinstance(x, str) else of_words(x, at) for at, x in enumerate(X)]
    annotate(model.stages, documents, n_jobs)
    return documents


def cut(
    model: Model, chunks: Iterable[str], by_line: bool, n_jobs: int | None
) -> Iterator[Document]:
    """A text of any length in pieces of whole sentences, each with its words."""
    waiting: list[str] = []
    n_waiting, n_wanted = 0, _CHARACTERS_AT_ONCE
    for chunk in chunks:
        while n_waiting + len(chunk) > n_wanted:
            head, chunk = chunk[: n_wanted - n_waiting], chunk[n_wanted - n_waiting :]
            text = "".join([*waiting, head])
            piece = _first_sentences(model, text, by_line, _CONTEXT, n_jobs)
            waiting = [text[len(piece.text) :]]
            n_waiting = len(waiting[0])
            n_wanted = 2 * n_waiting + _CHARACTERS_AT_ONCE
            yield piece
        waiting.append(chunk)
        n_waiting += len(chunk)
    yield _first_sentences(model, "".join(waiting), by_line, 0, n_jobs)


def _first_sentences(
    model: Model, text: str, by_line: bool, n_spared: int, n_jobs: int | None
) -> Document:
    """Those that leave so many tokens, with the spaces after them."""
    if not text or text.isspace():
        return Document(1, [], [], text="" if n_spared else text)
    plain = straight(text)
    firsts, stops = find_tokens(model, plain, n_jobs)
    ends = find_ends(model.stages[SENTENCES][0], plain, firsts, stops, by_line, n_jobs)
    cuts = np.append(0, np.flatnonzero(ends[: max(len(ends) - n_spared, 0)]) + 1)
    text = text[: firsts[cuts[-1]] if cuts[-1] else 0] if n_spared else text
    offsets = list(zip(firsts[: cuts[-1]].tolist(), stops[: cuts[-1]].tolist(), strict=True))
    tokens, parts = [text[first:stop] for first, stop in offsets], {}
    if WORDS in model.stages and tokens:
        parts = find_words(model.stages[WORDS][0], composed(tokens), n_jobs)
    counts = np.ones(len(tokens), int)
    counts[list(parts)] = list(map(len, parts.values()))
    words = [word for at, token in enumerate(tokens) for word in parts.get(at, (token,))]
    offsets = list(itertools.chain.from_iterable(map(itertools.repeat, offsets, counts.tolist())))
    sentences = list(itertools.pairwise(starts_of(counts)[cuts].tolist()))
    return Document(1, words, [], text=text, offsets=offsets, sentences=sentences)


def composed(words: list[str]) -> list[str]:
    """In the normal form that treebanks have."""
    return list(map(functools.partial(unicodedata.normalize, "NFC"), words))


def straightened(sentences: list[list[str]]) -> list[list[str]]:
    return [list(map(straight, words)) for words in sentences]


def annotate(stages: Stages, documents: list[Document], n_jobs: int | None) -> None:
    """Give each the columns that there are stages for."""
    sentences = [composed(x.tokens[first:stop]) for x in documents for first, stop in x.sentences]
    batches = np.cumsum(list(map(len, sentences))) // _WORDS_AT_ONCE
    columns: dict[str, list[Any]] = {name: [] for name in ANALYSES}
    for batch in split(sentences, np.flatnonzero(np.diff(batches, prepend=-1, append=-1))):
        with sharing_vectors():
            found = tagged(stages, batch, n_jobs)
            if TREES in stages:
                trees = stages[TREES][0].predict(
                    TrainingSentences(for_parser(batch, found)), n_jobs
                )
                found["head"], found["deprel"] = zip(*itertools.chain(*trees), strict=True)
        for name, cells in found.items():
            columns[name] += cells
    starts = starts_of([len(document.tokens) for document in documents])
    shares = {name: split(columns[name], starts) for name in learnt_columns(stages)}
    for at, document in enumerate(documents):
        document.columns = {name: cells[at] for name, cells in shares.items()}


def learnt_columns(stages: Stages) -> list[str]:
    bundles = stages[TAGS][0].notes["bundles"] if TAGS in stages else []
    has_tags = [any(bundle[at] != "_" for bundle in bundles) for at in range(3)]
    return list(itertools.compress(ANALYSES, [LEMMAS in stages, *has_tags, *[TREES in stages] * 2]))


def tagged(stages: Stages, sentences: list[list[str]], n_jobs: int | None) -> dict[str, Any]:
    forms = list(itertools.chain.from_iterable(sentences))
    tags = (
        find_tags(stages[TAGS], straightened(sentences), n_jobs)
        if TAGS in stages
        else [("_",) * 3] * len(forms)
    )
    return with_lemmas(stages, forms, tags, n_jobs)


def with_lemmas(
    stages: Stages, forms: list[str], tags: list[Any], n_jobs: int | None
) -> dict[str, Any]:
    columns: dict[str, Any] = dict(zip(_FIELDS[2:], zip(*tags, strict=True), strict=True))
    lemmas = ["_"] * len(forms)
    if LEMMAS in stages:
        words = list(zip(forms, *columns.values(), strict=True))
        lemmas = find_lemmas(stages[LEMMAS][0], words, n_jobs)
    return columns | {"lemma": lemmas}


def for_parser(sentences: list[list[str]], columns: dict[str, Any]) -> list[Any]:
    forms = map(straight, itertools.chain.from_iterable(sentences))
    cells = zip(forms, *operator.itemgetter(*_FIELDS[1:])(columns), strict=True)
    words = list(map(dict, map(zip, itertools.repeat(_FIELDS), cells)))
    return split(words, starts_of(list(map(len, sentences))))
