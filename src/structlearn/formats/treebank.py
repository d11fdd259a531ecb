"""Dependency trees in CoNLL-U files."""

import operator
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from structlearn._arrays import starts_of
from structlearn.data.trees import first_fault, too_long
from structlearn.errors import InputError
from structlearn.formats.batches import in_groups
from structlearn.formats.column_layout import Sentence
from structlearn.formats.conllu import ConlluFile
from structlearn.formats.conllu_layout import FIELDS
from structlearn.formats.corpus import Corpus
from structlearn.formats.sequences import open_corpus
from structlearn.formats.text import line_error
from structlearn.limits import MAX_SENTENCE_WORDS

Words = list[dict[str, str]]
Tree = list[tuple[int, str]]

_HEAD, _RELATION = FIELDS.index("head"), FIELDS.index("deprel")


def read_treebank(path: str | Path, *, encoding: str = "utf-8") -> tuple[list[Words], list[Tree]]:
    """The X and y of a `DependencyParser`, from a CoNLL-U file. `-` is standard input.

    Words have the fields from form to feats. A sentence that is no tree is an error.
    """
    batches = list(treebank_batches(path, encoding))
    return [x for X, _ in batches for x in X], [tree for _, y in batches for tree in y]


def open_treebank(path: str | Path, encoding: str) -> Corpus:
    corpus = open_corpus(path, encoding=encoding, file_format=ConlluFile.name)
    if corpus.column_names[: _RELATION + 1] != (needed := FIELDS[: _RELATION + 1]):
        corpus.close()
        raise InputError(f"To parse, the fields of {corpus.name} must start {' '.join(needed)}.")
    return corpus


def treebank_batches(path: str | Path, encoding: str) -> Iterator[tuple[list[Words], list[Tree]]]:
    is_empty = True
    with open_treebank(path, encoding) as corpus:
        for group in in_groups(filter(operator.attrgetter("rows"), corpus), lambda s: len(s.rows)):
            is_empty = False
            yield [words_of(block, corpus.name) for block in group], trees_of(group, corpus.name)
    if is_empty:
        raise InputError(f"{corpus.name} holds no words")


def trees_of(sentences: list[Sentence], name: str) -> list[Tree]:
    y = [_tree_of(sentence, name) for sentence in sentences]
    starts = starts_of(list(map(len, y)))
    if fault := first_fault(np.array([head for tree in y for head, _ in tree]), starts):
        at = int(starts.searchsorted(fault[0], side="right")) - 1
        line = _line_of(sentences[at], int(fault[0] - starts[at]))
        raise line_error(name, line, f"{fault[1]}.")
    return y


def words_of(sentence: Sentence, name: str) -> Words:
    if len(sentence.rows) > MAX_SENTENCE_WORDS:
        raise line_error(name, sentence.line, too_long(len(sentence.rows)))
    return [
        {"form": form, "lemma": lemma, "upos": upos, "xpos": xpos, "feats": feats}
        for _, form, lemma, upos, xpos, feats, *_ in sentence.rows
    ]


def render_tree(sentence: Sentence, tree: Sequence[tuple[int, str]]) -> str:
    """The sentence's lines again, with these heads and relations, and a blank line after them."""
    return sentence.join(
        "\t".join([*cells[:_HEAD], str(head), relation, *cells[_RELATION + 1 :]])
        for cells, (head, relation) in zip(sentence.rows, tree, strict=True)
    )


def _tree_of(sentence: Sentence, name: str) -> Tree:
    for word, cells in enumerate(sentence.rows):
        if not (cells[_HEAD].isdecimal() and len(cells[_HEAD]) < 10):
            raise line_error(
                name,
                _line_of(sentence, word),
                f"the head is {cells[_HEAD][:40]!r}. To train or to evaluate, each word needs the "
                "ID of its head, or 0 for the root.",
            )
    return [(int(cells[_HEAD]), cells[_RELATION]) for cells in sentence.rows]


def _line_of(sentence: Sentence, word: int) -> int:
    return sentence.line + word + sum(n_before <= word for n_before, _ in sentence.other_lines)
