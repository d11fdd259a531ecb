"""The text files of word2vec, GloVe and fastText: a word and its numbers on each line."""

import codecs
import gzip
import itertools
import mmap
import shutil
import tempfile
import unicodedata
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from structlearn._arrays import Longs, starts_of
from structlearn.data.words import words_of
from structlearn.errors import InputError
from structlearn.features.embeddings.source import Vectors
from structlearn.features.embeddings.static import Static

_EXPECTED = (
    "Each line must be a word and its numbers, with spaces between them. A binary file, such as a "
    ".bin or a .zip, must first be saved as text."
)


class WordFile(Static):
    """Only the words are held in memory. A vector is read from the file when it is wanted."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._name, self._width = str(path), 0
        self._offsets: dict[bytes, int] = {}
        with _unpacked(path) as file:
            self._index(file)
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _index(self, file: IO[bytes]) -> None:
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        offset, promised, n_words = file.tell(), 0, 0
        for number, line in enumerate(file, 1):
            offset, cells = offset + len(line), line.rstrip().replace(b"\t", b" ")
            if not cells:
                continue
            if not self._width:
                fields = cells.split()
                if len(fields) == 2 and all(map(bytes.isdigit, fields)):
                    promised, self._width = map(int, fields)
                    continue
                self._width = max(len(list(itertools.takewhile(_is_number, fields[:0:-1]))), 1)
            word = cells.partition(b" ")[0]
            if cells.count(b" ") != self._width:  # A phrase, or wider gaps.
                word, *values = cells.rsplit(None, self._width)
                if len(values) < self._width:
                    raise self._error(f"line {number} has fewer than {self._width} numbers")
            self._offsets.setdefault(word, offset - len(line))
            n_words += 1
        if n_words < max(promised, 1):
            raise self._error(
                f"it has {n_words:,} vectors" + f", not {promised:,}" * bool(promised)
            )

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._name} is no whole file of word vectors: {problem}. {_EXPECTED}")

    def pieces(self, units: list[str], of_texts: bool) -> tuple[Longs, Longs]:
        words = words_of(units) if of_texts else [[unit] for unit in units]
        flat = list(itertools.chain.from_iterable(words))
        offsets = {word: self._offset(word) for word in set(flat)}
        found = np.fromiter(map(offsets.__getitem__, flat), np.int64, len(flat))
        return found[found >= 0], starts_of(found >= 0)[starts_of(list(map(len, words)))]

    def _offset(self, word: str) -> int:
        """Of the word as it is spelt, or else in another case. -1 if there is none."""
        composed = unicodedata.normalize("NFC", word)
        for form in (word, composed, composed.lower(), composed.capitalize()):
            if (offset := self._offsets.get(form.encode(errors="replace"))) is not None:
                return offset
        return -1

    def rows(self, numbers: Longs) -> Vectors:
        vectors, text = np.empty((len(numbers), self._width), np.float32), self._text
        for vector, start in zip(vectors, numbers.tolist(), strict=True):
            end = text.find(b"\n", start)
            cells = text[start : end if end >= 0 else None].split()
            try:
                vector[:] = list(map(float, cells[-self._width :]))
            except ValueError:
                vector[:] = np.nan
            if not np.isfinite(vector).all():
                word = cells[0].decode(errors="replace")[:40]
                raise self._error(f"the line of {word!r} has something other than finite numbers")
        return vectors


def _unpacked(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".gz":
        return path.open("rb")
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with gzip.open(path) as packed:
            shutil.copyfileobj(packed, file)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        file.close()
        raise InputError(f"{path} is damaged, or is not gzipped: {error}") from None
    file.seek(0)
    return file


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
