"""Treebanks as running text with its analysis, to and from CoNLL-U."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from structlearn.data.documents import ANALYSES, Document, joined
from structlearn.errors import InputError
from structlearn.formats.column_layout import Sentence
from structlearn.formats.conllu_layout import FIELDS
from structlearn.formats.spacing import NO_SPACE, after_item, before_item
from structlearn.formats.text import line_error
from structlearn.formats.treebank import open_treebank, trees_of

_OPENS = re.compile(r"#\s*new(par|doc)\b").match
_TEXT = re.compile(r"#\s*text\s*=(.*)").match
_RANGE = re.compile(r"([0-9]+)-([0-9]+)\t([^\t]+)").match
_BLANK_LINE = re.compile(r"\n\s*\n|\r\s*\r").search


def read_documents(path: str | Path, *, encoding: str = "utf-8") -> list[Document]:
    """The paragraphs of a CoNLL-U file, each with its text, for a `TextParser`.

    `# newpar` or `# newdoc` begins one. A column that has only _ is left out.
    """
    with open_treebank(path, encoding) as corpus:
        blocks, name = list(corpus), corpus.name
    sentences = [block for block in blocks if block.rows]
    if all(row[1] == "_" for sentence in sentences for row in sentence.rows):
        raise InputError(f"{name} holds no words")
    columns = [
        column
        for column in ANALYSES
        if any(row[FIELDS.index(column)] != "_" for own in sentences for row in own.rows)
    ]
    trees = iter(trees_of(sentences, name) if "head" in columns else ())
    columns = [x for x in columns if x != "deprel"] + ["deprel"] * ("head" in columns)
    paragraphs: list[list[Document]] = [[]]
    for block in blocks:
        if any(_OPENS(line) for _, line in block.other_lines):
            paragraphs.append([])
        if block.rows:
            paragraphs[-1].append(document := _with_text(block, name))
            cells = dict(zip(FIELDS, zip(*block.rows, strict=True), strict=False))
            document.columns = {column: list(cells[column]) for column in columns}
            if "head" in columns:
                document.columns["head"] = [head for head, _ in next(trees)]
    documents = [joined(own, "") for own in paragraphs if own]
    for document, own in zip(documents, filter(None, paragraphs), strict=True):
        document.line, document.text = own[0].line, document.text.rstrip()
    return documents


def _with_text(sentence: Sentence, name: str) -> Document:
    """Its spaces are those of its `# text` if that fits its tokens, and else those of MISC."""
    rows, lines = sentence.rows, [line for _, line in sentence.other_lines]
    ranges = {int(found[1]): found for found in map(_RANGE, lines) if found}
    tokens, at = [], 0
    while at < len(rows):
        form, stop, misc = rows[at][1], at + 1, rows[at][-1]
        if found := ranges.get(at + 1):
            form, stop, misc = found[3], int(found[2]), found.string.rpartition("\t")[2]
        if not (at < stop <= len(rows) and form.strip()):
            raise line_error(name, sentence.line, f"token {at + 1} is blank, or has a wrong range.")
        tokens.append((form.strip(), stop - at, NO_SPACE not in misc.split("|")))
        at = stop
    written = next((found[1].strip() for found in map(_TEXT, lines) if found), "")
    offsets = _offsets(tokens, written)
    if not offsets:
        written = "".join(form + " " * is_spaced for form, _, is_spaced in tokens).rstrip()
        offsets = _offsets(tokens, written)
    words, text = [row[1] for row in rows], written + " " * tokens[-1][2]
    return Document(
        sentence.line, words, [], text=text, offsets=offsets, sentences=[(0, len(rows))]
    )


def _offsets(tokens: list[tuple[str, int, bool]], text: str) -> list[tuple[int, int]]:
    """Of each word. Empty if the text has anything but these tokens and spaces."""
    offsets, stop = [], 0
    for form, n_words, _ in tokens:
        first = text.find(form, stop)
        if first < 0 or text[stop:first].strip():
            return []
        offsets += [(first, stop := first + len(form))] * n_words
    return offsets if stop == len(text) else []


def as_conllu(documents: Iterable[Document]) -> str:
    """The documents of a `TextParser` as CoNLL-U, with a `# newdoc` for each."""
    if isinstance(documents, Document):
        documents = [documents]
    numbers = itertools.count(1)
    return "".join(
        block for document in documents for block in conllu_pieces([document], numbers, "newdoc")
    )


def conllu_pieces(
    pieces: Iterable[Document], numbers: Iterator[int], opening: str = "newpar"
) -> Iterator[str]:
    """The text of each piece of one running text. MISC keeps any spaces but a single one."""
    comment, may_go_on = f"# {opening}\n", opening != "newdoc"
    for piece in pieces:
        text, offsets, blocks = piece.text, piece.offsets, []
        blank = ["_"] * len(offsets)
        columns = [map(str, piece.columns.get(name, blank)) for name in ANALYSES]
        cells = list(map("\t".join, zip(piece.tokens, *columns, strict=True)))
        for first, stop in piece.sentences:
            lines, shown, at = [], [], first
            for (start, end), words in itertools.groupby(offsets[first:stop]):
                n_words, number = len(list(words)), at - first + 1
                is_last = at + n_words == len(offsets)
                gap = text[end : len(text) if is_last else offsets[at + n_words][0]]
                gap = gap or " " * (is_last and not may_go_on)
                misc = _misc(text[:start] if not at else "", gap)
                if n_words > 1:
                    last, empty = number + n_words - 1, "\t_" * 7
                    lines.append(f"{number}-{last}\t{text[start:end]}{empty}\t{misc}")
                for word in range(n_words):
                    own = misc if n_words == 1 else "_"
                    lines.append(f"{number + word}\t{cells[at + word]}\t_\t{own}")
                shown.append(text[start:end] + " " * bool(gap))
                at += n_words
            head = f"{comment}# sent_id = {next(numbers)}\n# text = {''.join(shown).rstrip()}"
            blocks.append("\n".join([head, *lines, "", ""]))
            comment = "# newpar\n" if _BLANK_LINE(gap) else ""
        yield unicodedata.normalize("NFC", "".join(blocks))


def _misc(before: str, after: str) -> str:
    items = [before_item(before)] if before else []
    if after != " ":
        items.insert(0, after_item(after))
    return "|".join(items) or "_"
