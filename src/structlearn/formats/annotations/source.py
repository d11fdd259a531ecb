"""A file, folder or archive whose start can be looked at before it is read once."""

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from structlearn.errors import InputError
from structlearn.formats.annotations.json_values import JsonValues
from structlearn.formats.text import STANDARD_INPUT, display_name, read_verbatim

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_RECORDS_TO_SAMPLE, _CHARACTERS_TO_SAMPLE = 200, 1_000_000
_STARTS_AS_JSON = re.compile(r'\ufeff?\s*(\{\s*"|\[\s*[\[{"])')


class Source:
    def __init__(
        self,
        path: str | Path,
        encoding: str = "utf-8",
        text_key: str | None = None,
        spans_key: str | None = None,
    ) -> None:
        """The keys are those that the caller named."""
        self.path, self.name, self.encoding = Path(path), display_name(path), encoding
        self.text_key, self.spans_key = text_key, spans_key
        self.trained_key: str | None = None
        """The key of the texts in a model's training file."""
        self.is_one_text = False
        """If it is plain text. Otherwise each line is one."""
        is_input = str(path) == STANDARD_INPUT
        self.is_folder = not is_input and self.path.is_dir()
        self.has_files = self.is_folder or self.name.lower().endswith(_ARCHIVES)
        self.can_reopen = self.is_folder or (not is_input and self.path.is_file())
        self._chunks = read_verbatim(path, encoding)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._chunks.close()

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().removesuffix(".gz").endswith(suffixes)

    @functools.cached_property
    def start(self) -> str:
        return "" if self.has_files else next(self._chunks, "")

    def chunks(self) -> Iterator[str]:
        """All its text, with line endings as they are."""
        return itertools.chain([self.start], self._chunks)

    @property
    def starts_as_json(self) -> bool:
        return _STARTS_AS_JSON.match(self.start) is not None

    @property
    def head(self) -> list[Any]:
        """Its first JSON records, up to any that is broken."""
        return [record for _, record in self._sampled[0]]

    def records(self) -> Iterator[tuple[int, Any]]:
        """Each with its line."""
        head, error, rest = self._sampled
        yield from head
        if error:
            raise error
        yield from rest

    @functools.cached_property
    def _sampled(self) -> tuple[list[tuple[int, Any]], InputError | None, Iterator[Any]]:
        values, head = JsonValues(self.name, self.chunks()), []
        rest = iter(values)
        try:
            for pair in itertools.islice(rest, _RECORDS_TO_SAMPLE):
                head.append(pair)
                if values.n_read > _CHARACTERS_TO_SAMPLE:
                    break
        except InputError as error:
            return head, error, rest
        return head, None, rest
