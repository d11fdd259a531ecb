"""A pretrained model's table of input vectors, which needs no PyTorch."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from structlearn._arrays import Longs
from structlearn.errors import InputError
from structlearn.features.embeddings.pieces import Tokeniser
from structlearn.features.embeddings.source import Vectors
from structlearn.features.embeddings.static import Static

_TABLE = re.compile(
    r"(.*\.)?(word_embeddings?|tok_embeddings|embed_tokens|wte|shared|embedding)\.weight|embeddings"
)
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "F64": "<f8"}


class InputTable(Static):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._tokeniser = Tokeniser(folder)
        tables = (_table_in(path) for path in sorted(folder.glob("model*.safetensors")))
        if (table := next((table for table in tables if table is not None), None)) is None:
            raise InputError(
                f"{folder} has no table of input vectors in a .safetensors file. Choose a layer "
                "above 0, or another model."
            )
        self._table = table

    def pieces(self, units: list[str], of_texts: bool) -> tuple[Longs, Longs]:
        return self._tokeniser.pieces(units, of_texts)

    def rows(self, numbers: Longs) -> Vectors:
        if numbers.max(initial=0) >= len(self._table):
            raise InputError("the embeddings' tokeniser has more pieces than their table has rows")
        rows = self._table[numbers]
        if rows.dtype.kind == "u":  # bfloat16 is the upper half of a float32.
            return (rows.astype(np.uint32) << 16).view(np.float32)
        return rows.astype(np.float32, copy=False)


def _table_in(path: Path) -> Any:
    """Mapped, so that only the rows in use are read, of what may be a gigabyte."""
    try:
        with path.open("rb") as file:
            size = min(int.from_bytes(file.read(8), "little"), path.stat().st_size)
            tensors = json.loads(file.read(size))
        for name, tensor in tensors.items():
            if _TABLE.fullmatch(name) and len(tensor["shape"]) == 2:
                start, shape = 8 + size + tensor["data_offsets"][0], tuple(tensor["shape"])
                return np.asarray(np.memmap(path, _TYPES[tensor["dtype"]], "r", start, shape))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or its table is quantised ({error!r})") from None
    return None
