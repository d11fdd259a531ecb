"""brat's standoff files: a text in NAME.txt, and its annotations in NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats.annotations.base import Export, Writer
from structlearn.formats.annotations.folders import text_files
from structlearn.formats.annotations.source import Source
from structlearn.formats.annotations.spans import CHARACTERS, Marked, MisquotedError, settled

_RANGE = "[0-9]{1,12} [0-9]{1,12}"
_TEXT_BOUND = re.compile(rf"T\S*\s+(\S+) ({_RANGE}(?:;{_RANGE})*)(?:[\t ](.*))?")
_OTHER = re.compile(r"(?:([REAMN#])\S*|(\*))\t")
_KINDS = {
    **{"R": "relations", "*": "relations", "E": "events", "A": "attributes", "M": "attributes"},
    **{"N": "normalisations", "#": "notes"},
}
_LINE = re.compile("[^\r\n]+")


class BratFile(Export):
    name = "brat"

    @classmethod
    def recognises(cls, source: Source) -> bool:
        if source.has_suffix(".txt") and not source.has_files:
            return source.path.with_suffix(".ann").is_file()
        return source.has_files or source.has_suffix(".ann")

    def read(self, *, labelled: bool) -> Iterator[Document]:
        with text_files(self.source) as files:
            standoffs = {name[:-4]: name for name in files if name.lower().endswith(".ann")}
            texts = {name[:-4]: name for name in files if name.lower().endswith(".txt")}
            if orphans := standoffs.keys() - texts.keys():
                raise self.error(standoffs[min(orphans)], "there is no .txt file beside it.")
            if not texts:
                raise InputError(
                    f"{self.source.name} has no .txt files. If it holds an export in JSON or XML, "
                    "give that file itself."
                )
            for stem, name in texts.items():
                document = Document(1, [], [], {"file": name}, text=files[name]())
                if not labelled:
                    yield document
                elif standoff := standoffs.get(stem):
                    yield from self._with_spans(document, standoff, files[standoff]())
                else:
                    self.tally.add("left out texts with no .ann file", name)

    def _with_spans(self, document: Document, name: str, standoff: str) -> Iterator[Document]:
        marked, fragments = [], []
        for number, line in enumerate(re.split("\r*\n|\r", standoff.lstrip("\ufeff")), 1):
            where = f"{name}, line {number}"
            if found := _TEXT_BOUND.fullmatch(line):
                ranges = [tuple(map(int, part.split())) for part in found[2].split(";")]
                parts = [Marked(start, stop, found[1]) for start, stop in ranges]
                marked += _quoted(parts, found[3] or None)
                fragments.append(len(parts))
            elif other := _OTHER.match(line):
                self.tally.add(f"left out {_KINDS[other[1] or other[2]]}", where)
            elif line.strip():
                example = "T1<tab>PER 0 3<tab>Ann"
                raise self.error(where, f"{line[:60]!r} is no annotation such as {example}.")
        if len(marked) > len(fragments):
            marked = self._joined(document.text, marked, fragments, name)
        return self.annotated(document, marked, name)

    def _joined(self, text: str, marked: list[Marked], sizes: list[int], name: str) -> list[Marked]:
        """brat cuts a span at each line's end, so fragments with only spacing between are one."""
        try:
            spans, unit = settled(text, marked, self.units)
        except MisquotedError:
            return marked  # Which `annotated` counts.
        except InputError as error:
            raise self.error(name, str(error)) from None
        self.tally.add(f"read texts whose offsets count {unit.name}", name, unit != CHARACTERS)
        rest, joined = iter(spans), []
        for size in sizes:
            own: list[Marked] = []
            for part in sorted(next(rest) for _ in range(size)):
                start = part.start
                if own and not text[own[-1].stop : start].strip():
                    start = own.pop().start
                own.append(Marked(start, part.stop, part.label))
            self.tally.add("made a span of each part of discontinuous spans", name, len(own) > 1)
            joined += own
        return joined


def _quoted(parts: list[Marked], quote: str | None) -> list[Marked]:
    """The text of a discontinuous span is that of its fragments, with a space between."""
    if quote is None or len(parts) == 1:
        return [part._replace(quote=quote) for part in parts]
    quoted, at = [], 0
    for part in parts:
        length = part.stop - part.start
        quoted.append(part._replace(quote=quote[at : at + length]))
        at += length + 1
    return quoted


class BratWriter(Writer):
    name, is_folder = BratFile.name, True

    def fill(self, folder: Path, documents: Iterable[Document]) -> None:
        for document in self.counting(documents):
            stem = f"{self.n_texts:07}"
            if isinstance(self.origin, BratFile):
                own = PurePosixPath(document.source["file"]).stem
                stem = f"{own}-{stem}" if (folder / f"{own}.txt").exists() else own
            lines = (self._line(document.text, *pair) for pair in enumerate(document.spans, 1))
            (folder / f"{stem}.txt").write_bytes(document.text.encode())
            (folder / f"{stem}.ann").write_bytes("".join(lines).encode())

    def _line(self, text: str, number: int, span: tuple[int, int, str]) -> str:
        parts, label = list(_LINE.finditer(text, *span[:2])), re.sub(r"\s", "_", span[2])
        if not parts:
            self.note("left out spans that hold only line breaks")
            return ""
        is_trimmed = (parts[0].start(), parts[-1].end()) != span[:2]
        self.note("took line breaks off the ends of spans", is_trimmed)
        self.note("wrote _ for the spaces in labels", label != span[2])
        ranges = ";".join(f"{part.start()} {part.end()}" for part in parts)
        return f"T{number}\t{label} {ranges}\t{' '.join(part[0] for part in parts)}\n"
