"""The numbers that stand for features and labels in SVM-hmm's files."""

import json
from pathlib import Path

from structlearn.errors import InputError
from structlearn.formats.atomic import write_atomically
from structlearn.formats.svm_hmm import is_numbered


class Numbering:
    """Kept in a file, so that training and test data agree. With none, names must be numbers."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._numbers: dict[str, dict[str, int]] = {"labels": {}, "features": {}}
        if path is not None and path.exists():
            self._numbers = {kind: _numbers(path, kind) for kind in self._numbers}

    def number(self, kind: str, name: str) -> int:
        if self.path is not None:
            return self._numbers[kind].setdefault(name, len(self._numbers[kind]) + 1)
        if not is_numbered(name):
            raise InputError(
                f"SVM-hmm's {kind} are numbers from 1, unlike {name[:80]!r}. --numbering FILE "
                "numbers them and keeps the list; use the same file for training and test data."
            )
        return int(name)

    def save(self) -> None:
        if self.path is not None:
            lists = {kind: list(numbers) for kind, numbers in self._numbers.items()}
            write_atomically(self.path, json.dumps(lists, ensure_ascii=False, indent=0).encode())


def _numbers(path: Path, kind: str) -> dict[str, int]:
    try:
        names = json.loads(path.read_bytes())[kind]
        numbers = {name: number for number, name in enumerate(names, start=1)}
        if isinstance(names, list) and len(numbers) == len(names):
            return numbers
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise InputError(f"{path} is not a file that --numbering wrote. Give a new file's name.")
