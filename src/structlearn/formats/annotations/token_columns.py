"""Between a text with spans and its tokens with tags. Spacing is written as in CoNLL-U's MISC."""

import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from structlearn.data.documents import Document
from structlearn.data.tokenising import Tokens
from structlearn.formats.annotations.base import Writer
from structlearn.formats.annotations.spans import Span
from structlearn.formats.base import UNSPECIFIED
from structlearn.formats.column_layout import Sentence
from structlearn.formats.columns import ColumnFile, tab_separated
from structlearn.formats.conllu import ConlluFile
from structlearn.formats.spacing import after_item, before_item, unescaped
from structlearn.schemes.spelling import Spelling

_SPACING = re.compile(
    r"(?:^|[|\t])(SpaceAfter|SpacesAfter|SpacesBefore|SpanAfter|SpanBefore)=([^|\t]*)"
)
_TEXT = re.compile(r"#\s*text\s*= ?(.*)")
_MULTIWORD = re.compile(r"([0-9]{1,9})-([0-9]{1,9})\t([^\t]+)")


class _Surface(NamedTuple):
    """A token as the text has it, which in CoNLL-U may stand for several words."""

    form: str
    words: list[str]
    spacing: dict[str, str]


def text_of(document: Document) -> tuple[str, list[tuple[int, int]]]:
    """The text of a document of tokens, and for each token where a span of it starts and stops."""
    tokens, stated = list(_surfaces(document)), _stated_text(document)
    is_exact = any(key.startswith("Spaces") for token in tokens for key in token.spacing)
    if stated is not None and not is_exact and (starts := _starts_in(stated, tokens)):
        text = stated
    else:
        text, starts = _spaced(tokens)
    places = []
    for start, (form, words, spacing) in zip(starts, tokens, strict=True):
        if "".join(words) != form:  # As "du" stands for "de le".
            places += [(start, start + len(form))] * len(words)
            continue
        before, after = (_margin(spacing.get(key, "")) for key in ("SpanBefore", "SpanAfter"))
        for word in words:
            stop = start + len(word)
            places.append((max(start - before, 0), min(stop + after, len(text))))
            start = stop
    return text, places


def _margin(cell: str) -> int:
    return int(cell) if cell.isdecimal() and len(cell) < 10 else 0


def _surfaces(document: Document) -> Iterator[_Surface]:
    words, sentence, multiwords = document.tokens, document.source, {}
    rows = [""] * len(words)
    if isinstance(sentence, Sentence):
        rows = list(map("\t".join, sentence.rows))
        multiwords = {at: x for at, line in sentence.other_lines if (x := _MULTIWORD.match(line))}
    at = 0
    while at < len(words):
        form, row, size = words[at], rows[at], 1
        if found := multiwords.get(at):
            form, row, size = found[3], found.string, max(int(found[2]) - int(found[1]), 0) + 1
        yield _Surface(form, words[at : at + size], dict(_SPACING.findall(row)))
        at += size


def _stated_text(document: Document) -> str | None:
    if isinstance(document.source, Sentence):
        lines = (_TEXT.match(line) for _, line in document.source.other_lines)
        return next((found[1] for found in lines if found), None)
    text = document.source.get("text") if isinstance(document.source, dict) else None
    return text if isinstance(text, str) else None


def _starts_in(text: str, tokens: list[_Surface]) -> list[int] | None:
    """None if the text is not these tokens and spacing."""
    starts, at = [], 0
    for token in tokens:
        start = text.find(token.form, at)
        if start < 0 or text[at:start].strip():
            return None
        starts.append(start)
        at = start + len(token.form)
    return None if text[at:].strip() else starts


def _spaced(tokens: list[_Surface]) -> tuple[str, list[int]]:
    pieces, starts, length = [], [], 0
    for number, (form, _, spacing) in enumerate(tokens, 1):
        usual = "" if "SpaceAfter" in spacing or number == len(tokens) else " "
        before = unescaped(spacing.get("SpacesBefore", ""))
        pieces.append(before + form + unescaped(spacing.get("SpacesAfter", usual)))
        starts.append(length + len(before))
        length += len(pieces[-1])
    return "".join(pieces), starts


class ColumnWriter(Writer):
    """The token, its spacing and its tag. Each text is one sentence."""

    name = ColumnFile.name
    suffixes: ClassVar[tuple[str, ...]] = ColumnFile.output_suffixes
    scheme = "IOB2"

    def text(self, document: Document) -> str:
        text, tokens = document.text, Tokens([document.text])
        if not len(tokens.firsts):
            self.note("left out texts with no token")
            return ""
        cuts = np.unique(np.array([span[:2] for span in document.spans], np.int64))
        is_within = tokens.firsts.searchsorted(cuts) > tokens.stops.searchsorted(cuts, "right")
        firsts, stops = (np.union1d(x, cuts[is_within]) for x in (tokens.firsts, tokens.stops))
        words = [text[a:b] for a, b in zip(firsts.tolist(), stops.tolist(), strict=True)]
        gaps = [text[a:b] for a, b in zip([0, *stops], [*firsts, len(text)], strict=True)]
        cells = _spacing(gaps)
        spans = self._in_tokens(document.spans, firsts, stops, cells)
        spacing = ["|".join(items) or UNSPECIFIED for items in cells]
        tags = Spelling().tags(spans, len(words), self.scheme)
        return self._block(text, list(zip(words, spacing, tags, strict=True)))

    def _in_tokens(
        self, spans: list[Span], firsts: np.ndarray, stops: np.ndarray, cells: list[list[str]]
    ) -> list[Span]:
        """Where a span takes in spacing beside its tokens, their cells say how much."""
        kept: list[Span] = []
        for start, stop, label, *_ in spans:
            first, last = int(firsts.searchsorted(start)), int(stops.searchsorted(stop, "right"))
            if first >= last:
                self.note("left out spans with no token")
            elif kept and first < kept[-1][1]:
                self.note("left out spans that lie within or cross an earlier one")
            else:
                kept.append((first, last, label))
                if before := firsts[first] - start:
                    cells[first].append(f"SpanBefore={before}")
                if after := stop - stops[last - 1]:
                    cells[last - 1].append(f"SpanAfter={after}")
        return kept

    def _block(self, text: str, rows: list[tuple[str, str, str]]) -> str:
        return tab_separated(list(map(list, rows)))


def _spacing(gaps: list[str]) -> list[list[str]]:
    """For each token, from what comes before the first and after each."""
    cells: list[list[str]] = []
    for number, gap in enumerate(gaps[1:], 2):
        items = [before_item(gaps[0])] if gaps[0] and not cells else []
        if gap != ("" if number == len(gaps) else " "):
            items.append(after_item(gap))
        cells.append(items)
    return cells


class ConlluWriter(ColumnWriter):
    """Tags go in upos, where reading looks for them."""

    name, suffixes = ConlluFile.name, (".conllu",)

    def _block(self, text: str, rows: list[tuple[str, str, str]]) -> str:
        fields = [
            [str(number), word, UNSPECIFIED, tag, *[UNSPECIFIED] * 5, spacing]
            for number, (word, spacing, tag) in enumerate(rows, 1)
        ]
        line = " ".join(text.replace("\0", " ").split())
        return f"# text = {line}\n{tab_separated(fields)}"
