"""The disk cache of compiled kernels.

An entry's name follows from all that decides its machine code, so it never changes meaning. It is
written atomically, and begins with a checksum of its name and content.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba import config
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from structlearn._kernels.fingerprints import digest, fingerprint

_V2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}
BASELINES = {"x86-64-v4": _V4, "x86-64-v3": _V3, "x86-64-v2": _V2, "generic": set()}
"""The processors that a cache can be filled for, best first, and the features that each needs."""

FOLDER = "structlearn-kernels"
_KEPT_SECONDS = 30 * 24 * 3600
"""Until then another version's entry for the same kernel stays, as it may share the folder."""


def roots() -> list[Path]:
    """Entries are read from any, and written to the first that allows it."""
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR)]
    paths = [
        Path(__file__).parent.parent / "__pycache__",
        Path(user_cache_dir("structlearn", False)),
    ]
    return [path for path in paths if path.is_absolute()]  # A user may have no home.


class KernelCache(NullCache):
    """In the place of Numba's own, for one kernel."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Unlike Numba's, it does not load the compiler, which would take longer than all else."""
        if payload := next(self.intact_entries(context), None):
            return CompileResult._rebuild(context, *pickle.loads(payload))
        _announce("compiling for this machine; this happens once and takes some seconds")
        return None

    def intact_entries(self, context: Any) -> Iterator[bytes]:
        for name in (self._entry(target) for target in _targets(context.codegen().magic_tuple())):
            for root in roots():
                with contextlib.suppress(OSError):
                    data = (root / FOLDER / name).read_bytes()
                    if data[:32] == _checksum(name, data[32:]):
                        yield data[32:]

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from structlearn.formats.atomic import write_atomically

        if compiled.library.has_dynamic_globals:  # Addresses that hold in this process alone.
            return
        name, payload = self._entry(compiled.codegen.magic_tuple()), dumps(compiled._reduce())
        for folder in (root / FOLDER for root in roots()):
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / name, _checksum(name, payload) + payload)
                self._remove_outdated(folder)
                return
        _announce("cannot keep the compiled code; set NUMBA_CACHE_DIR to a writable folder")

    def _entry(self, target: Any) -> str:
        return f"{self._prefix()}{fingerprint(self._kernel)}-{digest(target)[:8]}"

    def _prefix(self) -> str:
        function = self._kernel.function
        return f"{function.__name__}-{digest(function.__module__, function.__qualname__)[:8]}-"

    def _remove_outdated(self, folder: Path) -> None:
        for path in folder.glob(f"{self._prefix()}*"):
            is_other_code = fingerprint(self._kernel) not in path.name
            if is_other_code and time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink(missing_ok=True)


@functools.cache
def _targets(host: tuple[str, str, str]) -> list[tuple[str, str, str]]:
    """This processor, and then the baselines that it can run, unless the user has named one."""
    system, _, features = host
    has = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    able = [name for name, needs in BASELINES.items() if needs <= has and not config.CPU_NAME]
    return [host, *((system, name, "") for name in able)]


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


@functools.cache
def _announce(message: str) -> None:
    with contextlib.suppress(OSError):
        print(f"structlearn: {message}.", file=sys.stderr, flush=True)
