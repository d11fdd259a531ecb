"""XML as parserator and usaddress keep it: a root, an element for each text, and spans within."""

import itertools
import re
from collections.abc import Iterator
from xml.parsers import expat

from structlearn.data.documents import Document
from structlearn.formats.annotations.base import Export, Writer
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import Marked

_EXACT = "exact"
"""An attribute of the root, which says that its elements and its spacing are as they are meant."""
_LABEL_ATTRIBUTES = ("label", "type", "TYPE")
_NAME = re.compile(r"(?!(?i:xml))[A-Za-z_][A-Za-z0-9_.-]*")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_QUOTES = _ESCAPES | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


class XmlFile(Export):
    name = "xml"

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return source.has_suffix(".xml") or source.start.lstrip("\ufeff").startswith("<?xml")

    def read(self, *, labelled: bool) -> Iterator[Document]:
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._add, self._refuse_dtd
        self._opened: list[tuple[str, int]] = []
        self._done: list[tuple[int, str, list[Marked]]] = []
        for chunk in itertools.chain(self.source.chunks(), [None]):
            try:
                parser.Parse(chunk or "", chunk is None)
            except expat.ExpatError as error:
                problem = f"this is not XML ({expat.ErrorString(error.code)})."
                raise self.error(f"line {error.lineno}", problem) from None
            done, self._done = self._done, []
            for line, text, marked in done:
                if not self._is_exact and _is_all_tokens(text, marked):
                    text, marked = self._from_tokens(text, marked, f"line {line}")
                document = Document(line, [], [], {"line": line}, text=text)
                yield from self.annotated(document, marked if labelled else [], f"line {line}")

    @property
    def _where(self) -> str:
        return f"line {self._parser.CurrentLineNumber}"

    def _refuse_dtd(self, *declaration: object) -> None:
        problem = "a DOCTYPE could define entities, which are never expanded. Delete it."
        raise self.error(self._where, problem)

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        if not self._opened:
            self._is_exact, self._length = attributes.get(_EXACT) == "true", 0
        elif len(self._opened) == 1:
            self._line, self._length = self._parser.CurrentLineNumber, 0
            self._pieces: list[str] = []
            self._marked: list[Marked] = []
        elif key := next((key for key in _LABEL_ATTRIBUTES if attributes.get(key)), None):
            name = attributes.pop(key)
        self.tally.add("left out attributes", self._where, len(attributes) if self._opened else 0)
        self._opened.append((name, self._length))

    def _add(self, text: str) -> None:
        if len(self._opened) > 1:
            self._pieces.append(text)
            self._length += len(text)
        elif text.strip():
            problem = "there is text directly in the root. Each text needs an element of its own."
            raise self.error(self._where, problem)

    def _close(self, name: str) -> None:
        label, start = self._opened.pop()
        if len(self._opened) > 1:
            self._marked.append(Marked(start, self._length, label))
        elif self._opened:
            self._done.append((self._line, "".join(self._pieces), self._marked))

    def _from_tokens(self, text: str, tokens: list[Marked], where: str) -> tuple[str, list[Marked]]:
        """Neighbours with one label are one span, and an indented line stands for a space."""
        spans: list[Marked] = []
        joined, previous = "", tokens[0].start
        for start, stop, label, _ in tokens:
            gap = text[previous:start]
            joined += " " if "\n" in gap else gap
            first = spans.pop().start if spans and spans[-1].label == label else len(joined)
            joined, previous = joined + text[start:stop], stop
            spans.append(Marked(first, len(joined), label))
        what = "joined words to the span before them, which has their label"
        self.tally.add(what, where, len(tokens) - len(spans))
        return joined, spans


def _is_all_tokens(text: str, marked: list[Marked]) -> bool:
    """Whether, as parserator writes, each word is an element."""
    ends = [0, *(at for span in marked for at in span[:2]), len(text)]
    if not marked or ends != sorted(ends):
        return False
    pieces = [text[start:stop] for start, stop in itertools.pairwise(ends)]
    return not "".join(pieces[::2]).strip() and all(len(x.split()) == 1 for x in pieces[1::2])


class XmlWriter(Writer):
    name, suffixes = XmlFile.name, (".xml",)
    opening = f'<?xml version="1.0" encoding="UTF-8"?>\n<Texts {_EXACT}="true">\n'
    closing = "</Texts>\n"

    def text(self, document: Document) -> str:
        text, n_replaced = _FORBIDDEN.subn(" ", document.text)
        self.note("wrote a space for control characters", n_replaced)
        marks: list[tuple[int, str]] = []
        opened = [(len(text), "</Text>\n")]
        for start, stop, label, *_ in document.spans:
            while opened[-1][0] <= start:
                marks.append(opened.pop())
            if stop > opened[-1][0]:
                self.note("left out spans that cross an earlier one")
                continue
            quoted = _FORBIDDEN.sub(" ", label).translate(_IN_QUOTES)
            name, rest = (label, "") if _NAME.fullmatch(label) else ("span", f' label="{quoted}"')
            marks.append((start, f"<{name}{rest}>"))
            opened.append((stop, f"</{name}>"))
        pairs = itertools.pairwise([(0, ""), *marks, *reversed(opened)])
        return "  <Text>" + "".join(text[a:b].translate(_ESCAPES) + x for (a, _), (b, x) in pairs)
