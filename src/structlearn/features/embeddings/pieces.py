"""A pretrained model's configuration, and the pieces into which its tokeniser cuts text."""

import itertools
import json
import math
import operator
from pathlib import Path
from typing import Any

import numpy as np

from structlearn._arrays import Longs, starts_of
from structlearn.errors import InputError
from structlearn.features.embeddings.locating import imported

_LAYER_KEYS = ("num_hidden_layers", "n_layers", "n_layer", "encoder_layers", "num_layers")
_MULTILINGUAL_PIECES = 100_000


def layers_of(folder: Path) -> tuple[int, int]:
    """How many a model has, and which suits tokens best: in a multilingual model a later one."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        count = next((int(config[key]) for key in _LAYER_KEYS if key in config), 0)
        share = 2 / 3 if config.get("vocab_size", 0) > _MULTILINGUAL_PIECES else 1 / 2
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{folder / 'config.json'} is not valid: {error}") from None
    return count, math.ceil(count * share)


class Tokeniser:
    def __init__(self, folder: Path) -> None:
        path, tokenizers = folder / "tokenizer.json", imported("tokenizers", "embeddings")
        automatic = (
            None if path.exists() else imported("transformers", "transformers").AutoTokenizer
        )
        try:
            self._tokeniser: Any = (
                automatic.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
                if automatic
                else tokenizers.Tokenizer.from_file(str(path))
            )
        except Exception as error:  # Tokenizers raises nothing narrower.
            raise InputError(f"the tokeniser in {folder} cannot be read: {error}") from None
        tokeniser = self._tokeniser
        tokeniser.no_padding()
        tokeniser.no_truncation()
        tokeniser.encode_special_tokens = True  # A user's "[SEP]" is text like any other.

        # Some tokenisers mark the start of a word only after a space.
        apart, together = self._ids(["a", "a a"])
        self._space = " " * (apart * 2 != together)
        framed = tokeniser.encode("a")
        first = framed.special_tokens_mask.index(0)
        self.opening, self.closing = framed.ids[:first], framed.ids[first + len(apart) :]
        """The special pieces around every input."""
        self._blank = self._ids([f"{self._space}_"])[0][:1] or [0]

    def _ids(self, texts: list[str]) -> list[list[int]]:
        found = self._tokeniser.encode_batch_fast(texts, add_special_tokens=False)
        return list(map(operator.attrgetter("ids"), found))

    def pieces(self, units: list[str], of_texts: bool) -> tuple[Longs, Longs]:
        """Of all the words or texts end to end, and where each one's start. None is empty."""
        space = "" if of_texts else self._space
        texts = [(space + unit).encode(errors="replace").decode() for unit in units]
        ids = [found or self._blank for found in self._ids(texts)]
        flat = np.fromiter(itertools.chain.from_iterable(ids), np.int64)
        return flat, starts_of(list(map(len, ids)))
