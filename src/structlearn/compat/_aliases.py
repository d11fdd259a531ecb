"""The compatible modules under the names of those that they stand for."""

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_PACKAGES = ("pycrfsuite", "sklearn_crfsuite")
_ELSEWHERE = {
    "pycrfsuite._pycrfsuite": "pycrfsuite",
    "sklearn_crfsuite._fileresource": "sklearn_crfsuite._model_file",
    "sklearn_crfsuite.compat": "sklearn_crfsuite.estimator",
}


def install() -> None:
    """Make `pycrfsuite` and `sklearn_crfsuite` import as the compatible modules, in this process.

    Call it before importing a package that uses them, or opening a pickle of their `CRF`.
    """
    if _ALIASES not in sys.meta_path:
        for name in list(filter(_is_replaced, sys.modules)):
            del sys.modules[name]
        sys.meta_path.insert(0, _ALIASES)


def _is_replaced(name: str) -> bool:
    return name.partition(".")[0] in _PACKAGES


def _stand_in(name: str) -> str:
    return f"structlearn.compat.{_ELSEWHERE.get(name, name)}"


class _Aliases(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports on demand, so that those who only tag do not wait for scikit-learn."""

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if _is_replaced(fullname) and importlib.util.find_spec(_stand_in(fullname)):
            return ModuleSpec(fullname, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(_stand_in(module.__name__))


_ALIASES = _Aliases()
