"""The work of `convert` on a corpus."""

import itertools
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from structlearn.cli.messages import counted, say
from structlearn.cli.tasks import Reading, read_template
from structlearn.cli.tasks.token_files import TokenFiles
from structlearn.cli.training import check_output
from structlearn.errors import InputError
from structlearn.features.specification import specification
from structlearn.features.templates import Templates
from structlearn.formats.atomic import write_atomically
from structlearn.formats.detection import check_format, format_by_suffix
from structlearn.formats.examples import Example, SequenceFile, label_texts
from structlearn.formats.named_values import named_values
from structlearn.formats.numbering import Numbering
from structlearn.formats.text import line_error
from structlearn.formats.writers import WRITERS, Relabelling, SvmHmmWriter, Writer
from structlearn.schemes import require_scheme
from structlearn.schemes.recognition import closest_spelling
from structlearn.schemes.spelling import SCHEMES, Spelling

_SENTENCES_AT_ONCE = 1000
_GZIP = 16 + zlib.MAX_WBITS
_TARGET_SUFFIXES = {
    **dict.fromkeys((".conll", ".tsv"), "columns"),
    **dict.fromkeys((".crfsuite", ".crfsuite.txt"), "crfsuite"),
}


@dataclass(frozen=True)
class Conversion:
    reading: Reading
    to: str
    scheme: str | None
    template: Path | None
    numbering: Path | None


def convert_corpus(source: str, target: str, wanted: Conversion, *, quiet: bool) -> None:
    to = _target_format(target, wanted)
    inputs = [source, wanted.template]
    output = None if target == "-" else check_output(target, [*inputs, wanted.numbering])
    if wanted.numbering is not None:
        check_output(wanted.numbering, inputs)
        if output is not None and output.resolve() == wanted.numbering.resolve():
            raise InputError("--numbering needs a file of its own")
    converter = _Converter(wanted)
    with converter.files.open(source, labelled=None) as file:
        pieces = converter.pieces(file, to or file.file_format)
        if output is None:
            for piece in pieces:
                print(piece, end="", flush=True)
        else:
            data = map(str.encode, pieces)
            write_atomically(output, _gzipped(data) if output.suffix.lower() == ".gz" else data)
    if not quiet:
        sizes = map(counted, (converter.n_sentences, converter.n_tokens), ("sentence", "token"))
        say(f"Wrote {', '.join(sizes)}, from {file.file_format} to {to or file.file_format}.")


def _target_format(target: str, wanted: Conversion) -> str | None:
    """None is the source's own."""
    check_format(wanted.to, "--to")
    to = format_by_suffix(target, _TARGET_SUFFIXES) if wanted.to == "auto" else wanted.to
    if to is None and wanted.numbering is not None:
        to = "svm-hmm"
    if to is None and wanted.template is not None:
        to = "crfsuite"
    if to is None and wanted.scheme is None and wanted.reading.label_names is None:
        raise InputError(f"say what to write, with --to ({', '.join(WRITERS)}) or --scheme")
    if wanted.template is not None and to in ("columns", "conllu"):
        raise InputError(f"--template makes features, which the format {to} cannot hold")
    if wanted.numbering is not None and to != "svm-hmm":
        raise InputError("--numbering applies only with --to svm-hmm")
    return to


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=_GZIP)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


class _Converter:
    def __init__(self, wanted: Conversion) -> None:
        text = read_template(wanted.template, wanted.reading.encoding)
        self.files = TokenFiles.for_training(wanted.reading, text)
        self._templates = None if text is None else Templates(text)
        self._retagger = None if wanted.scheme is None else _Retagger(wanted.scheme)
        self._numbering = Numbering(wanted.numbering)
        self.n_sentences = self.n_tokens = 0

    def pieces(self, file: SequenceFile, to: str) -> Iterator[str]:
        labelled = file.has_labels()
        if self._retagger and not labelled:
            raise InputError(f"{file.name} has no labels, so --scheme has nothing to change")
        writer = self._writer(file, to, labelled)
        examples = file.examples(labelled=labelled)
        while batch := list(itertools.islice(examples, _SENTENCES_AT_ONCE)):
            self._prepare(file, [example for example in batch if example.tokens], writer)
            yield "".join(_written(file, example, writer) for example in batch)
        if not self.n_sentences:
            raise InputError(f"{file.name} holds no tokens")
        self._numbering.save()
        self._warn(to, writer)

    def _writer(self, file: SequenceFile, to: str, labelled: bool) -> Writer:
        changes_numbers = to == "svm-hmm" and (self._numbering.path or self.files.label_names)
        if to == file.file_format and labelled and not (self._templates or changes_numbers):
            return Relabelling(file)
        return SvmHmmWriter(file, self._numbering) if to == "svm-hmm" else WRITERS[to](file)

    def _prepare(self, file: SequenceFile, batch: list[Example], writer: Writer) -> None:
        if not batch:
            return
        if not self.n_sentences:
            self.files.check_head(file, batch, for_model=False)
        self.n_sentences += len(batch)
        self.n_tokens += sum(len(example.tokens) for example in batch)
        for example in batch:
            if self.files.label_names or self._retagger:
                example.labels = label_texts(file, example, self.files.label_names)
        if self._retagger:
            self._retagger.retag(file, batch)
        if writer.needs_values or self._templates:
            values = named_values(file.name, batch, self._templates or "auto")
            for example, tokens in zip(batch, values, strict=True):
                example.tokens = tokens
            writer.keeps_cells = self._templates is None

    def _warn(self, to: str, writer: Writer) -> None:
        lost = ", ".join(f"{what} ({count:,})" for what, count in writer.lost.items())
        messages = [f"Left out of the {to} file: {lost}." if lost else None]
        messages.append(self._retagger.repairs() if self._retagger else None)
        if self._templates and not specification(self._templates).transitions:
            messages.append("The templates have no B line, but features cannot bar transitions.")
        for message in filter(None, messages):
            warnings.warn(message, stacklevel=2)


def _written(file: SequenceFile, example: Example, writer: Writer) -> str:
    try:
        return writer.write(example)
    except InputError as error:
        raise line_error(file.name, example.line, str(error)) from None


class _Retagger:
    """Writes spans in one scheme, and counts the sentences that were ill-formed in their own."""

    def __init__(self, scheme: str) -> None:
        self._scheme = require_scheme(scheme, "--scheme")
        self._n_misfits: Counter[str] = Counter()
        self._first_misfit: dict[str, int] = {}
        self._labels: set[str] = set()

    def retag(self, file: SequenceFile, batch: list[Example]) -> None:
        self._labels.update(*(example.labels for example in batch))
        spelling = closest_spelling(self._labels)
        for example in batch:
            example.labels = self._tags(file, example, spelling)
        for label in sorted(label for label in self._labels if not spelling.has(label)):
            raise InputError(
                f"{file.name} has {label!r}, and later span tags such as {spelling.examples()}."
            )

    def _tags(self, file: SequenceFile, example: Example, spelling: Spelling) -> list[str]:
        try:
            spans = spelling.spans(example.labels)
        except InputError as error:
            remedy = "--label-column chooses other labels, and --label-names names numbers."
            raise line_error(file.name, example.line, f"{error} {remedy}") from None
        tags = {scheme: spelling.tags(spans, len(example.labels), scheme) for scheme in SCHEMES}
        for scheme in tags:
            if tags[scheme] != example.labels:
                self._n_misfits[scheme] += 1
                self._first_misfit.setdefault(scheme, example.line)
        return tags[self._scheme]

    def repairs(self) -> str | None:
        scheme = min(SCHEMES, key=self._n_misfits.__getitem__)
        if not self._n_misfits[scheme]:
            return None
        return (
            f"Repaired {counted(self._n_misfits[scheme], 'sentence')} with tags that are "
            f"ill-formed in {scheme}, the first at line {self._first_misfit[scheme]}."
        )
