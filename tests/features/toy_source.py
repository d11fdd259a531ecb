"""A whole source of features, as one file: the endings of words."""

import dataclasses

from structlearn.data.inputs import Items
from structlearn.errors import InputError
from structlearn.features.base import Encoder, Specification
from structlearn.features.named import NamedEncoder
from structlearn.linear.rows import Rows


@dataclasses.dataclass
class Endings(Specification):
    name, usage = "endings", "Endings(length)"
    needs_tokens = True

    length: int = 1

    def check(self):
        if self.length < 1:
            raise InputError("an ending has at least one letter")

    def new_encoder(self, inputs, hash_bits, automatic):
        return EndingEncoder([NamedEncoder().hashed(hash_bits, inputs)], self.length)


class EndingEncoder(Encoder):
    kind = "endings"
    saved = ("parts", "length")

    def __init__(self, parts, length):
        self.parts, self.length = parts, int(length)

    @property
    def children(self):
        return self.parts

    def origin(self):
        return [Endings(self.length)]

    def widths(self):
        return self.parts[0].widths()

    def names_at(self, half, columns):
        return self.parts[0].names_at(half, columns)

    def encode(self, inputs, *, learn=False):
        names = Items([[f"ending={word[-self.length :]}"] for word in inputs.tokens])
        return Rows(inputs.starts, self.parts[0].encode(names, learn=learn).sparse)
