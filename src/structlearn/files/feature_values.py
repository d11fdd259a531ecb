"""Tokens as features that a file can hold: spelt out by name, or numbered."""

import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.features.choice import choose_encoder
from structlearn.features.templates import Templates
from structlearn.files.tags import InFile
from structlearn.formats.atomic import write_atomically
from structlearn.linear.rows import SparseRows

_COUNTING_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


def named_values(
    name: str, documents: Sequence[Document], features: str | Templates
) -> list[list[dict[str, float]]]:
    """For each token of each document, the values that are not 0. No document may be empty."""
    inputs = InFile(
        [item.tokens for item in documents], "X", name, [item.line for item in documents]
    )
    encoder = choose_encoder(features, inputs)
    rows = encoder.encode(inputs, learn=True)
    if rows.others:
        raise InputError(
            "a file of tokens' features cannot hold features of transitions. Take the macros out "
            "of the templates' B lines, or give the templates to train."
        )
    halves = {"sparse": rows.sparse and _in_order(rows.sparse), "dense": rows.dense}
    blocks = {half: sparse.csr_array(block) for half, block in halves.items() if block is not None}
    names = [column for half in blocks for column in encoder.column_names(half)]
    matrix = sparse.hstack(list(blocks.values()), format="csr")
    matrix.eliminate_zeros()
    pairs = zip(map(names.__getitem__, matrix.indices.tolist()), matrix.data.tolist(), strict=True)
    tokens = (
        dict(itertools.islice(pairs, stop - start))
        for start, stop in itertools.pairwise(matrix.indptr.tolist())
    )
    return [list(itertools.islice(tokens, len(document.tokens))) for document in documents]


def _in_order(rows: SparseRows) -> Any:
    """Adding up repeated features sorts the rows. With none to add, they keep the user's order."""
    merged = rows.to_matrix()
    if merged.nnz < len(rows.columns):
        return merged
    values = rows.values if len(rows.values) else np.ones(len(rows.columns))
    return sparse.csr_array((values, rows.columns, rows.starts), merged.shape)


class Numbering:
    """Kept in a file, so that training and test data agree. With none, names must be numbers."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._numbers: dict[str, dict[str, int]] = {"labels": {}, "features": {}}
        if path is not None and path.exists():
            self._numbers = {kind: _numbers(path, kind) for kind in self._numbers}

    def apply(self, document: Document) -> None:
        document.labels = [self._number("labels", str(label)) for label in document.labels]
        document.tokens = [
            {self._number("features", name): value for name, value in token.items()}
            for token in document.tokens
        ]

    def _number(self, kind: str, name: str) -> int:
        if self.path is not None:
            return self._numbers[kind].setdefault(name, len(self._numbers[kind]) + 1)
        if not _COUNTING_NUMBER.fullmatch(name):
            raise InputError(
                f"this format's {kind} are numbers from 1, unlike {name[:80]!r}. `numbering=FILE` "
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
    raise InputError(f"{path} is not a file that `numbering=` wrote. Give a new file's name.")
