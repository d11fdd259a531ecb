"""The disk cache of compiled kernels."""

import contextlib
import functools
import hashlib
import re
import sys
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache

_PACKAGE = Path(__file__).parent.parent
_PACKAGE_IMPORT = re.compile(r"^from structlearn\.([\w.]+) import (\w*)", re.MULTILINE)


def cache_for(function: Any) -> Any:
    try:
        return _KernelCache(function)
    except RuntimeError:  # Numba found no folder that it may write to.
        return _NoCache()


class _KernelCache(FunctionCache):
    """Numba's cache, but stale when any file that the kernel may have inlined has changed."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _stamp(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        if compiled is None:
            _announce("compiling for this machine; this happens once and takes some seconds")
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the next run time, and no more.
            super().save_overload(signature, compiled)


class _NoCache(NullCache):
    def load_overload(self, signature: Any, target_context: Any) -> None:
        _announce("compiling; set NUMBA_CACHE_DIR to a writable folder to do this only once")


@functools.cache
def _announce(message: str) -> None:
    print(f"structlearn: {message}.", file=sys.stderr, flush=True)


@functools.cache
def _stamp(path: Path) -> str:
    """A digest of a source file and of every file of this package that it imports."""
    files = [path]
    for file in files:
        files += [imported for imported in _imports(file) if imported not in files]
    sources = b"".join(map(Path.read_bytes, files))
    return hashlib.sha256(sources + f"{numba.config.BOUNDSCHECK}".encode()).hexdigest()


@functools.cache
def _imports(path: Path) -> list[Path]:
    files = []
    for module, name in _PACKAGE_IMPORT.findall(path.read_text("utf-8")):
        stem = _PACKAGE.joinpath(*module.split("."))
        choices = (stem.with_suffix(".py"), stem / f"{name}.py", stem / "__init__.py")
        files.append(next(filter(Path.is_file, choices)))
    return files
