"""The task "tag": a label for each token of a sequence."""

import functools
import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from structlearn._text import counted
from structlearn.data.documents import Document
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features.named import NamedEncoder
from structlearn.files.base import Examples, Stretch, innermost
from structlearn.files.labels import members, require_known
from structlearn.files.strays import check_strays
from structlearn.files.tokens import TokenFiles
from structlearn.formats.base import Format
from structlearn.formats.batches import in_groups
from structlearn.formats.text import display_name, line_error
from structlearn.metrics.partial import has_unknown_labels, known_tokens
from structlearn.metrics.tagging import Scoring, TaggingScores
from structlearn.schemes import require_scheme
from structlearn.tasks.base import Task
from structlearn.tasks.repairs import within_constraints
from structlearn.tasks.tagging import Tagging

_SENTENCES_TO_SAMPLE = 50


class InFile(Sequences):
    """Tokens or labels, about which a message names the line."""

    def __init__(self, items: list[list[Any]], name: str, file: str, lines: list[int]) -> None:
        super().__init__(items, name)
        self.file, self.lines = file, lines

    def locate(self, row: int) -> str:
        example = int(self.starts.searchsorted(row, side="right")) - 1
        token = row - self.starts[example] + 1
        return f"{self.file}, token {token} of the sentence at line {self.lines[example]}"


class TagFiles(TokenFiles):
    name = "tag"
    task_class: ClassVar[type[Task]] = Tagging
    takes: ClassVar[tuple[str, ...]] = (
        *("template", "label_names", "unknown", "constraints"),
        *("strict", "scheme", "tokens", "sentence_column", "lexicon", "feature_columns"),
    )

    def describe(self, y: list[Any]) -> str:
        counts = Counter(itertools.chain.from_iterable(y))
        sizes = (len(y), counts.total(), len(set().union(*map(members, counts))))
        text = ", ".join(map(counted, sizes, ("sentence", "token", "label")))
        if self.reading.unknown is None and None not in counts:
            return text
        n_sets = sum(count for label, count in counts.items() if isinstance(label, frozenset))
        return f"{text}; {counted(counts[None], 'token')} with no label, {n_sets:,} with a set"

    def _read(self, path: str) -> Examples:
        return self._examples(self.labelled(path), path)[0]

    def _stream(self, path: str) -> Iterator[Examples]:
        return (examples for examples, _ in self._groups(path))

    def _groups(self, path: str) -> Iterator[tuple[Examples, list[int]]]:
        groups = in_groups(self.labelled(path), lambda document: len(document.tokens))
        return (self._examples(group, path) for group in groups)

    def _examples(self, documents: Iterable[Document], path: str) -> tuple[Examples, list[int]]:
        """With the line at which each starts."""
        found = ((item.tokens, item.labels, item.weight, item.line) for item in documents)
        X, labels, weights, lines = map(list, zip(*found, strict=True))
        if not self._model_labels:
            check_strays(labels, display_name(path), lines, self.odd_labels)
        y = self._outputs(labels, display_name(path), lines)
        return (X, y, None if set(weights) == {1} else weights), lines

    def _outputs(self, labels: list[list[str]], name: str, lines: list[int]) -> list[list[Any]]:
        """y, from the labels of the sentences that start at these lines of a file."""
        if constraints := self.arguments.get("constraints"):
            self.arguments = {}  # The estimator checks later files itself, and held-out ones never.
            return within_constraints(constraints, InFile(labels, "y", name, lines))
        return labels

    def _in_python(self, y: list[Any]) -> list[Any]:
        changed = {}
        if self.has_integers or any(text != label for text, label in self._model_labels.items()):
            for text in set(itertools.chain.from_iterable(y)):
                is_set = isinstance(text, frozenset)
                changed[text] = frozenset(map(self.label, text)) if is_set else self.label(text)
        return [list(map(changed.__getitem__, labels)) for labels in y] if changed else y

    def stretches(
        self, path: str, size: int, *, as_json: bool = False, labelled: bool = False
    ) -> Iterator[Stretch]:
        keeps_labels = self.reading.unknown is not None
        if labelled and keeps_labels:
            raise InputError("`given=` needs every label, so it does not go with `unknown=`")
        with self.open(path, labelled=labelled or keeps_labels) as file:
            rest, is_first = file.read(labelled=labelled or keeps_labels), True
            record = functools.partial(file.record, with_tokens=bool(self.request.reads_text))
            if as_json:
                rest = (document for document in rest if record(document) is not None)
            else:
                file.check_labels(map(str, self.as_written(file, self._file_labels())))
            while documents := list(itertools.islice(rest, size)):
                X, lines = [item.tokens for item in documents], [item.line for item in documents]
                if is_first:
                    self._warn_of_foreign_features(X, path)
                    is_first = False
                yield Stretch(
                    X,
                    functools.partial(self._annotated, file, documents),
                    lines,
                    [self._kept(file, item) for item in documents] if keeps_labels else None,
                    self._given(file, documents, lines) if labelled else None,
                    list(map(record, documents)) if as_json else (),
                    functools.partial(self._shown, file),
                )

    def _shown(self, file: Format, output: Any, n_tokens: int) -> list[Any]:
        return self.as_written(file, self._tags(output, n_tokens))

    def _annotated(self, file: Format, documents: list[Document], outputs: list[Any]) -> str:
        return "".join(
            file.annotate(document, self._shown(file, output, len(document.tokens)))
            for document, output in zip(documents, outputs, strict=True)
        )

    def _given(self, file: Format, documents: list[Document], lines: list[int]) -> list[Any]:
        if head := [document for document in documents if document.tokens]:
            self.check_head(file, head)
        labels = [self.labels_in(file, document) for document in documents]
        for tags, line in zip(labels, lines, strict=True):
            require_known(tags, file.file_name, line, "`given=` needs every label")
        return self._outputs(labels, file.file_name, lines)

    def _kept(self, file: Format, document: Document) -> list[Any]:
        labels = self.labels_in(file, document)
        if strays := set().union(*map(members, labels)).difference(self.model.labels):
            raise line_error(
                file.file_name,
                document.line,
                f"this sentence has {min(strays)!r}, which is neither one of the model's labels "
                f"nor the mark {self.reading.unknown!r} of `unknown=`.",
            )
        return labels

    def evaluate(
        self,
        path: str,
        n_jobs: int | None,
        *,
        strict: bool = False,
        scheme: str | None = None,
        tokens: bool = False,
    ) -> TaggingScores:
        scheme = scheme and require_scheme(scheme, "`scheme=`")
        if tokens and (strict or scheme):
            raise InputError(
                "`strict=` and `scheme=` count spans, so they do not go with `tokens=`"
            )
        gold: list[Any] = []
        predicted: list[list[str]] = []
        all_lines: list[int] = []
        for (X, y, _), lines in self._groups(path):
            outputs = self.predict(path, X, n_jobs, lines)
            if not gold:
                self._warn_of_foreign_features(X, path)
            gold += y
            predicted += map(self._tags, outputs, map(len, X))
            all_lines += lines
        names = (display_name(path), "the model's output")
        scoring = Scoring(strict, scheme, self.model.labels, names, all_lines, "`tokens=True`")
        return self._scores(gold, predicted, scoring, tokens)

    def _scores(
        self, y: list[Any], predicted: list[list[str]], scoring: Scoring, by_token: bool
    ) -> TaggingScores:
        if not has_unknown_labels(y):
            return (scoring.of_tokens if by_token else scoring.scores)(y, predicted)
        if scoring.strict or scoring.scheme:
            raise InputError("`strict=` and `scheme=` count spans, which need every label")
        return scoring.of_tokens(*known_tokens(y, predicted))

    def _warn_of_foreign_features(self, X: list[list[Any]], path: str) -> None:
        """Any names will do for such a model, so nothing else shows that a file is wrong."""
        encoder, sample = innermost(self.model.encoder), X[:_SENTENCES_TO_SAMPLE]
        if isinstance(encoder, NamedEncoder) and not encoder.vectors and any(map(any, sample)):
            rows = encoder.encode(Sequences(sample)).sparse
            if rows is not None and not (rows.columns >= 0).any():
                warnings.warn(
                    f"The model knows none of the features at the start of {display_name(path)}. "
                    "Were they made as in training?",
                    stacklevel=2,
                )

    def _file_labels(self) -> list[Any]:
        """Labels like all those that `_tags` may give."""
        return self.model.labels

    def _tags(self, output: list[Any], n_tokens: int) -> list[str]:
        """The label to write beside each token."""
        return output
