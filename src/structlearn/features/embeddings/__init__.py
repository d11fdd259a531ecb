"""Pretrained vectors of words and texts, as features."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn.data.inputs import Inputs, Items
from structlearn.errors import InputError
from structlearn.features.base import Automatic, Encoder, Specification
from structlearn.features.cells import TextColumn, check_column
from structlearn.features.embeddings.locating import Files, Pin, locate, located
from structlearn.features.embeddings.opening import open_source
from structlearn.features.embeddings.source import Passages, Reduction, Source
from structlearn.linear.rows import Rows

_LENGTH = 3.0
"""Of a typical row, which suits the sparse features beside it. A text alone has the length 1."""


@dataclasses.dataclass
class Embeddings(Specification):
    """Pretrained vectors, for a list in the argument `features`.

    They are pooled, centred, reduced and scaled by themselves. A saved model names their source
    and holds its digest, so the source must still be there when the model is used.

    Parameters
    ----------
    source : str or Path
        A model's name on Hugging Face, its folder, or a text file of word2vec, GloVe or fastText.
    layer : int or "auto", default="auto"
        The model stops after this layer. 0 is its input table alone, which is a hundred times as
        fast and needs no PyTorch. "auto" is a middle layer, or for whole texts the last.
    column : int, str or None, default=None
        As for `Words`. In a classifier's table, the column of texts.
    width : int or "auto", default="auto"
        How many principal components are kept. "auto" is 128 for static vectors of tokens, and
        otherwise 384.
    revision : str or None, default=None
        A branch, tag or commit on Hugging Face. None is the cached one, or else the latest.

    Notes
    -----
    ``layer="auto"`` stops halfway, or at two thirds if the model is multilingual. Later layers are
    slower, and usually worse for tagging. A classifier's text gets the mean of its vectors. The
    estimator's default `tol` becomes 0.01, and ``l2="auto"`` suits the vectors. Their centre, scale
    and components are learnt from the training data, and saved in the model.

    Sequences are batched by length, and one past the model's limit is read in overlapping windows.
    A GPU is used if PyTorch sees one; that path is untested. ``OMP_NUM_THREADS`` sets its threads.

    An encoder runs once for each training sentence in a process, however many fits follow, as in
    `tune` and `compare`. Its vectors wait in temporary files, which take up to a quarter of the
    free space in ``TMPDIR``, and go when the process ends. Prediction keeps none. A matrix of
    vectors above 256 MB lies in such a file too, so it need not fit in memory. Static vectors of
    about 30,000 recent words stay in memory.

    A saved model checks its source at the first prediction. A source that is overwritten later is
    an error too.
    """

    name, usage, joins, has_pretrained = "embeddings", "Embeddings(source)", True, True

    source: str | os.PathLike[str]
    layer: int | str = "auto"
    _: dataclasses.KW_ONLY
    column: int | str | None = None
    width: int | str = "auto"
    revision: str | None = None

    def check(self) -> None:
        if not (isinstance(self.source, str | os.PathLike) and os.fspath(self.source)):
            raise InputError(
                f"Embeddings takes a model's name, a folder or a file, not {self.source!r}"
            )
        is_number = isinstance(self.layer, int | np.integer) and not isinstance(self.layer, bool)
        if self.layer != "auto" and not (is_number and int(self.layer) >= 0):
            raise InputError(f'`layer=` must be "auto" or an integer from 0, not {self.layer!r}')
        if self.width != "auto":
            arguments.count("width", self.width, ', or "auto"')
        check_column("Embeddings", self.column)

    def origin(self) -> list[Any]:
        return list(map(str, self.get_params().values()))

    def to_saved(self) -> Any:
        return self.get_params() | {"source": os.fspath(self.source)}

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        column, of_texts = TextColumn.chosen(self.column, inputs), isinstance(inputs, Items)
        passages = Passages(column.distinct(inputs), inputs.starts, of_texts)
        pin, files = locate(self.source, self.revision)
        source = open_source(files, None if self.layer == "auto" else int(self.layer), of_texts)
        reduction = source.reduction(passages, None if self.width == "auto" else int(self.width))
        alone = of_texts and automatic(inputs, None).has_only_texts
        length = np.float32(1.0 if alone else _LENGTH)
        reduction = reduction._replace(axes=reduction.axes * length)
        return EmbeddingsEncoder(pin, source.layer, column, of_texts, reduction, alone)


class EmbeddingsEncoder(Encoder):
    """It opens its source when it is first used, so a model can be inspected without."""

    kind = "embeddings"
    saved = ("pin", "layer", "column", "of_texts", "reduction", "alone")

    def __init__(
        self, pin: Any, layer: int, column: Any, of_texts: bool, reduction: Any, alone: bool
    ) -> None:
        self.pin, self.layer = Pin(*map(str, pin)), range(1 << 16).index(layer)
        self.column, self.of_texts = TextColumn.restored(column), bool(of_texts)
        self.reduction = Reduction(*reduction).checked()
        self.alone = bool(alone)
        """Whether the examples are texts with no other columns."""
        self._open: tuple[Files, Source] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_open": None}

    @property
    def source(self) -> Source:
        if self._open is None or self._open[0].are_overwritten():
            files = located(self.pin)
            self._open = files, open_source(files, self.layer, self.of_texts)
        return self._open[1]

    def relocate(self, given: Embeddings) -> None:
        pin, _ = locate(given.source, given.revision or self.pin.revision or None)
        self.pin.require_same(pin)
        self.pin = pin

    @property
    def reads_in_parts(self) -> bool:  # An encoder has its own threads.
        return self.layer == 0

    @property
    def has_only_texts(self) -> bool:
        return self.alone

    @property
    def token_columns(self) -> list[int]:
        return self.column.as_token_columns()

    @property
    def token_text(self) -> Callable[[Inputs], list[str]] | None:
        return None if self.of_texts else self.column.texts

    def widths(self) -> dict[str, int]:
        return {"dense": self.reduction.width}

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        return [f"{self.pin.label}[{at}]" for at in columns]

    def dense_vectors(self) -> list[tuple[str, Any]]:
        return [(self.pin.label, np.arange(self.reduction.width))]

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        passages = Passages(self.column.distinct(inputs), inputs.starts, self.of_texts)
        dense = self.source.features(passages, self.reduction, keep=learn)
        return Rows(inputs.starts, dense=dense, is_standard=True)
