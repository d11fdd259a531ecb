"""A process that only predicts spends most of its time on imports, so these put some off."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Iterator
from typing import Any


class _Sparse:
    """Stands for `scipy.sparse`, which is imported when it is first needed."""

    def issparse(self, value: Any) -> bool:
        return "scipy.sparse" in sys.modules and self._is_sparse(value)

    def __getattr__(self, name: str) -> Any:
        module = importlib.import_module("scipy.sparse")
        vars(self)[name] = value = getattr(module, "issparse" if name == "_is_sparse" else name)
        return value


sparse = _Sparse()


@contextlib.contextmanager
def without_collections() -> Iterator[None]:
    """Imports make many objects and no garbage, so searching them for any is a waste."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled and not gc.get_freeze_count():  # Which makes them all old, unsearched.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
