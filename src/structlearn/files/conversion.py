"""Write a corpus in another format or tag scheme, or a model in another format."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from structlearn._text import counted
from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.features.templates import Templates
from structlearn.files.base import Reading
from structlearn.files.feature_values import Numbering, named_values
from structlearn.files.labels import label_texts, require_known
from structlearn.files.outputs import check_output, write_model, write_pieces
from structlearn.files.registry import read_template
from structlearn.files.text_conversion import convert_texts, involves_texts
from structlearn.files.tokens import TokenFiles
from structlearn.formats.base import UNSPECIFIED, Format
from structlearn.formats.registry import FORMATS, format_by_suffix, format_named
from structlearn.formats.text import line_error
from structlearn.schemes import require_scheme
from structlearn.schemes.recognition import closest_spelling
from structlearn.schemes.spelling import SCHEMES, Spelling
from structlearn.storage import model_file

_SENTENCES_AT_ONCE = 1000


def convert(
    source: str | Path,
    target: str | Path,
    *,
    to: str = "auto",
    scheme: str | None = None,
    template: str | Path | None = None,
    numbering: str | Path | None = None,
    **reading: Any,
) -> str:
    r"""Write a corpus in another format or tag scheme, or a model in another format.

    The arguments are those of `structlearn convert`, and `-` is standard input or output. A warning
    names whatever the new file cannot hold. It returns a sentence that says what was written.

    The target is UTF-8, gzipped if its name ends in .gz, and written whole or not at all. Its
    format is that of `to`, or else of its suffix: .conll, .tsv, .conllu, .crfsuite, .crfsuite.txt,
    .jsonl, .ndjson or .json. Failing those, it is svm-hmm with `numbering`, crfsuite with
    `template`, and the source's own with `scheme` or `label_names`.

    - The source's own format gets everything, with only the labels changed.
    - columns gets the word, the source's other columns and the label, separated by tabs.
    - conllu gets words in `form` and labels in `upos`.
    - jsonl gets `tokens`, `labels`, ``@weight``, and a key for each other column, such as `lemma`
      or `column1`.
    - crfsuite gets features and weights. A vector `v` becomes ``v[0]``, ``v[1]`` and so on.
    - svm-hmm gets the same features, numbered. The `numbering` file lists labels and features in
      order, and grows with each use.

    Comments, columns, keys, weights and empty sequences may be lost. A token, label or feature that
    cannot be written is an error with its line. A source with no labels gets _ in conllu and
    crfsuite, and 1 in svm-hmm.

    A text with spans becomes one sentence of the extractor's tokens, cut also at the ends of spans.
    In columns, each row has the token, its spacing and its tag. Spacing is _ for one space,
    ``SpaceAfter=No``, or as in ``SpacesAfter=\r\n`` and ``SpacesBefore=\s``. ``SpanBefore=1`` or
    ``SpanAfter=1`` says that a span takes in one character of it. CoNLL-U has all this in `misc`,
    and the tag in `upos`.

    A source that holds a model is converted as one, whatever its name. `to` is then "crfsuite" or
    "structlearn", by default the first if the target ends in .crfsuite.
    """
    source, target, options = str(source), str(target), Reading(**reading)
    if source != "-" and (model_file.is_model(source) or to == "structlearn"):
        given = {"scheme": scheme, "template": template, "numbering": numbering} | vars(options)
        others = [name for name, value in given.items() if value != getattr(Reading, name, None)]
        if others:
            raise InputError(f"{source} is a model, and `{others[0]}=` applies only to a corpus")
        return _convert_model(source, target, to)
    if options.unknown is not None:
        raise InputError("convert takes no partly known labels, so `unknown=` does not apply")
    if involves_texts(source, target, to, options):
        if template is not None or numbering is not None:
            raise InputError("`template=` and `numbering=` need tokens. Convert to columns first.")
        return convert_texts(source, target, to, scheme, options)
    kind = _target_format(target, to, template, numbering)
    if kind is None and scheme is None and options.label_names is None:
        raise InputError(f"say what to write, with `to=` ({_writable()}) or `scheme=`")
    output = (
        None if target == "-" else check_output(target, [source, template, numbering], "corpus")
    )
    numbers = None if numbering is None else check_output(numbering, [source, template], None)
    if output and numbers and output.resolve() == numbers.resolve():
        raise InputError("`numbering=` needs a file of its own")
    files = TokenFiles(options, read_template(template, options.encoding))
    retagger = None if scheme is None else _Retagger(scheme)
    with files.open(source, labelled=None) as file:
        kind = kind or type(file)
        if not kind.is_writable:
            raise InputError(
                f"the format {kind.name} is only read. Give `to=` one of {_writable()}."
            )
        converter = _Converter(files, file, kind, retagger, Numbering(numbers))
        write_pieces(converter.pieces(), output)
    sizes = map(counted, (converter.n_sentences, converter.n_tokens), ("sentence", "token"))
    return f"Wrote {', '.join(sizes)}, from {file.name} to {converter.target.name}."


def _writable() -> str:
    return ", ".join(name for name, kind in FORMATS.items() if kind.is_writable)


def _convert_model(source: str, target: str, to: str) -> str:
    if to not in ("auto", *model_file.FORMATS):
        choices = " or ".join(model_file.FORMATS)
        raise InputError(f"{source} is a model, so `to=` must be {choices}, not {to!r}")
    if target == "-":
        raise InputError(f"{source} is a model, which is not text. Name a file to write.")
    if target.lower().endswith(".gz"):
        raise InputError(f"{source} is a model, and a gzipped one could not be opened")
    is_text = format_by_suffix(target) or target.lower().endswith((".conll", ".tsv", ".txt"))
    if to == "auto" and is_text:
        raise InputError(
            f"{source} is a model, but {target} is named like a corpus. `structlearn inspect` "
            "shows weights as text."
        )
    output = check_output(target, [source])
    to = model_file.format_by_name(output) if to == "auto" else to
    write_model(model_file.load_model(source), output, to)
    return f"Wrote the model to {output}, in the format {to}."


def _target_format(target: str, to: str, template: Any, numbering: Any) -> type[Format] | None:
    """None is the source's own."""
    kind = format_named(to, "to") or format_by_suffix(target, to_write=True)
    numbered = [kind for kind in FORMATS.values() if kind.is_numbered]
    if numbering is not None:
        kind = kind or numbered[0]
        if not kind.is_numbered:
            raise InputError(f"`numbering=` applies only with `to={numbered[0].name!r}`")
    if template is not None:
        kind = kind or next(kind for kind in FORMATS.values() if kind.holds_features)
        if not kind.holds_features:
            raise InputError(
                f"`template=` makes features, which the format {kind.name} cannot hold"
            )
    return kind


class _Converter:
    """Writes the documents of one file, and counts what the new format cannot hold."""

    def __init__(
        self,
        files: TokenFiles,
        file: Format,
        target: type[Format],
        retagger: "_Retagger | None",
        numbering: Numbering,
    ) -> None:
        self._files, self._file, self.target = files, file, target
        self._retagger, self._numbering = retagger, numbering
        self._templates = None if files.template is None else Templates(files.template)
        renumbers = target.is_numbered and (numbering.path or files.label_names)
        is_same = target is type(file) and file.has_labels()
        self._relabels = is_same and not (self._templates or renumbers)
        """Whether only the labels change, so that nothing is lost."""
        self._lost: Counter[str] = Counter()
        self.n_sentences = self.n_tokens = 0

    def pieces(self) -> Iterator[str]:
        file = self._file
        if self._retagger and not file.has_labels():
            raise InputError(f"{file.file_name} has no labels, so `scheme=` has nothing to change")
        documents = file.read(labelled=file.has_labels())
        while batch := list(itertools.islice(documents, _SENTENCES_AT_ONCE)):
            if filled := [document for document in batch if document.tokens]:
                self._prepare(filled)
            yield "".join(map(self._text, batch))
        if not self.n_sentences:
            raise InputError(f"{file.file_name} holds no tokens")
        self._numbering.save()
        self._warn()

    def _prepare(self, batch: list[Document]) -> None:
        files, file = self._files, self._file
        if not self.n_sentences:
            files.check_head(file, batch, for_model=False)
        if self._retagger or not self.target.holds_integers or self.target.is_numbered:
            for document in batch:
                purpose = "only JSON Lines can hold that, and without `scheme=`"
                require_known(document.labels, file.file_name, document.line, purpose)
        if files.label_names or self._retagger:
            for document in batch:
                document.labels = label_texts(file, document, files.label_names)
        if self._retagger:
            self._retagger.retag(file, batch)
        if self._templates or not (self._relabels or self.target.holds_words):
            values = named_values(file.file_name, batch, self._templates or "auto")
            for document, tokens in zip(batch, values, strict=True):
                document.tokens = tokens

    def _text(self, document: Document) -> str:
        self.n_sentences += bool(document.tokens)
        self.n_tokens += len(document.tokens)
        try:
            if self._relabels:
                return self._file.relabel(document, document.labels)
            self._lost += self._file.remarks(document)
            if not document.tokens:
                return ""
            self._fit_to_target(document)
            return self.target.write(document, self.n_sentences)
        except InputError as error:
            raise line_error(self._file.file_name, document.line, str(error)) from None

    def _fit_to_target(self, document: Document) -> None:
        target = self.target
        if self._templates is None:  # Templates have read the columns, and stand for them.
            document.columns = self._file.other_columns(document)
        if self._file.has_rows and not target.holds_features:
            document.tokens, *others = map(list, zip(*document.tokens, strict=True))
            document.columns |= {f"column{at}": cells for at, cells in enumerate(others, 1)}
        if not (target.holds_features or isinstance(document.tokens[0], str)):
            choices = ", ".join(
                name for name, kind in FORMATS.items() if kind.holds_features and kind.is_writable
            )
            raise InputError(
                f"the format {target.name} holds words, not features. Give `to=` one of {choices}."
            )
        if target.is_numbered:
            self._numbering.apply(document)
        if document.weight != 1 and not target.holds_weights:
            self._lost["weights"] += 1
        if not target.holds_columns:
            columns = document.columns.items()
            self._lost.update(name for name, cells in columns if set(cells) != {UNSPECIFIED})

    def _warn(self) -> None:
        lost = ", ".join(f"{what} ({count:,})" for what, count in self._lost.items())
        messages = [f"Left out of the {self.target.name} file: {lost}." if lost else None]
        messages.append(self._retagger.repairs() if self._retagger else None)
        if self._templates and not self._templates.transitions:
            messages.append("The templates have no B line, but features cannot bar transitions.")
        for message in filter(None, messages):
            warnings.warn(message, stacklevel=2)


class _Retagger:
    """Writes spans in one scheme, and counts the sentences that were ill-formed in their own."""

    def __init__(self, scheme: str) -> None:
        self._scheme = require_scheme(scheme, "`scheme=`")
        self._n_misfits: Counter[str] = Counter()
        self._first_misfit: dict[str, int] = {}
        self._labels: set[str] = set()

    def retag(self, file: Format, batch: list[Document]) -> None:
        self._labels.update(*(document.labels for document in batch))
        spelling = closest_spelling(self._labels)
        for document in batch:
            document.labels = self._tags(file, document, spelling)
        if strays := [label for label in self._labels if not spelling.has(label)]:
            raise InputError(
                f"{file.file_name} has {min(strays)!r}, and later span tags such as "
                f"{spelling.examples()}."
            )

    def _tags(self, file: Format, document: Document, spelling: Spelling) -> list[str]:
        try:
            spans = spelling.spans(document.labels)
        except InputError as error:
            remedy = "`label_column=` chooses other labels, and `label_names=` names numbers."
            raise line_error(file.file_name, document.line, f"{error} {remedy}") from None
        tags = {scheme: spelling.tags(spans, len(document.labels), scheme) for scheme in SCHEMES}
        for scheme in tags:
            if tags[scheme] != document.labels:
                self._n_misfits[scheme] += 1
                self._first_misfit.setdefault(scheme, document.line)
        return tags[self._scheme]

    def repairs(self) -> str | None:
        scheme = min(SCHEMES, key=self._n_misfits.__getitem__)
        if not self._n_misfits[scheme]:
            return None
        return (
            f"Repaired {counted(self._n_misfits[scheme], 'sentence')} with tags that are "
            f"ill-formed in {scheme}, the first at line {self._first_misfit[scheme]}."
        )
