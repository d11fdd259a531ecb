"""Opens the source that some files hold. Folds, threads and models share it."""

import functools
import threading

from structlearn.errors import InputError
from structlearn.features.embeddings.contextual import Contextual
from structlearn.features.embeddings.input_table import InputTable
from structlearn.features.embeddings.locating import Files
from structlearn.features.embeddings.pieces import layers_of
from structlearn.features.embeddings.source import Source
from structlearn.features.embeddings.word_file import WordFile

_OPENING = threading.Lock()


def open_source(files: Files, layer: int | None, of_texts: bool) -> Source:
    """None is the default layer."""
    n_layers, middle = layers_of(files.place) if files.place.is_dir() else (0, 0)
    if layer is None:
        layer = n_layers if of_texts else middle
    elif layer > n_layers:
        raise InputError(
            f"`layer=` is {layer}, but those embeddings have {n_layers or 'no'} layers"
        )
    with _OPENING:
        return _opened(files, layer)


@functools.lru_cache(3)
def _opened(files: Files, layer: int) -> Source:
    if not files.place.is_dir():
        return WordFile(files.place)
    return Contextual(files.place, layer) if layer else InputTable(files.place)
