"""Keeps an encoder's vectors in temporary files, so that further fits need not compute them.

Prediction keeps nothing, unless it is a part of training or tuning.
"""

import contextlib
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from structlearn.features.embeddings.source import Vectors

_WANTED = ContextVar("keeps_vectors", default=False)
_SHARED: ContextVar["Recent | None"] = ContextVar("shared_vectors", default=None)
_N_RECENT = 4
_SHARE_OF_DISK = 4


@contextlib.contextmanager
def keeping_vectors() -> Iterator[None]:
    token = _WANTED.set(True)
    try:
        yield
    finally:
        _WANTED.reset(token)


@contextlib.contextmanager
def sharing_vectors() -> Iterator[None]:
    """Models that predict for the same words within it run their encoder once, and keep nothing."""
    token = _SHARED.set(Recent())
    try:
        yield
    finally:
        _SHARED.reset(token)


def shared() -> "Recent | None":
    return _SHARED.get()


def is_wanted() -> bool:
    return _WANTED.get()


class Spool:
    """Blocks of raw vectors by key. It stops growing at a quarter of the disk that was free."""

    def __init__(self, width: int) -> None:
        self._width, self._lock, self._process = width, threading.Lock(), 0
        self._places: dict[bytes, tuple[int, int]] = {}

    def read(self, key: bytes) -> Vectors | None:
        # A forked process would share the file's position with its parent.
        if key not in self._places or self._process != os.getpid():
            return None
        offset, n_rows = self._places[key]
        vectors = np.empty((n_rows, self._width), np.float32)
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(vectors.data)
        return vectors

    def write(self, key: bytes, vectors: Vectors) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._process != os.getpid():
                self._file: Any = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                self._room = shutil.disk_usage(tempfile.gettempdir()).free // _SHARE_OF_DISK
                self._places, self._process = {}, os.getpid()
            offset = self._file.seek(0, os.SEEK_END)
            if offset < self._room and self._file.write(vectors.data) == vectors.nbytes:
                self._places[key] = offset, len(vectors)


class Recent:
    """The last few finished results, such as a corpus's reduced vectors and its held-out part's."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Any]) -> Any:
        result = self._results.get(key)
        result = make() if result is None else result
        with self._lock:
            others = [item for item in self._results.items() if item[0] != key]
            self._results = dict([*others[1 - _N_RECENT :], (key, result)])
        return result
