"""What the argument `features` means."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from structlearn.data.inputs import Inputs
from structlearn.features.base import Encoder
from structlearn.features.choice import check_features, check_kernel, choose_encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.hashing import hash_bits_of
from structlearn.features.kernel import Kernel, KernelEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.table_columns import has_strings
from structlearn.features.templates import Templates, parse_templates

Automatic = Callable[[Inputs, int | None], Encoder]
"""Makes the encoder that "auto" stands for, from the first inputs and `hash_bits`."""


def token_encoder(inputs: Inputs, hash_bits: int | None) -> Encoder:
    return choose_encoder("auto", inputs, hash_bits)


def row_encoder(inputs: Inputs, hash_bits: int | None) -> Encoder:
    encoder = choose_encoder("auto", inputs, hash_bits)
    if isinstance(encoder, TableEncoder):
        encoder.scale_texts()
        encoder = NamedEncoder() if _are_plain_dicts(inputs, encoder) else encoder
    return RescaledEncoder(encoder, "unit") if encoder.kind == "text" else encoder


def _are_plain_dicts(inputs: Inputs, table: TableEncoder) -> bool:
    """Whether names would give the table's own features, and leave later rows free to differ."""
    _, rows = next(inputs.blocks())
    return not (
        isinstance(rows, Mapping)
        or table.texts
        or any(has_strings(map(operator.itemgetter(name), rows)) for name in table.numeric)
    )


@dataclass(frozen=True)
class Specification:
    given: Any

    @property
    def needs_all_examples(self) -> bool:
        return isinstance(self.given, Kernel)

    @property
    def transitions(self) -> bool:
        return check_features(self.given)

    @property
    def has_pair_features(self) -> bool:
        given = self.given
        return isinstance(given, Templates) and parse_templates(given.text).n_pair_templates > 0

    def new_encoder(self, inputs: Inputs, hash_bits: int | None, automatic: Automatic) -> Encoder:
        if isinstance(self.given, Templates):
            return choose_encoder(self.given, inputs, hash_bits)
        encoder = automatic(inputs, hash_bits)
        return (
            KernelEncoder(encoder, self.given.get_params()) if self.needs_all_examples else encoder
        )

    def made(self, encoder: Encoder, hash_bits: int | None) -> bool:
        """Whether training can go on with that encoder, under these arguments."""
        used = None
        if isinstance(encoder, TemplateEncoder) and not encoder.words_only:
            used = encoder.templates
        wanted = parse_templates(self.given.text)[0] if isinstance(self.given, Templates) else None
        same_hashing = hash_bits_of(encoder) == hash_bits
        return (
            used == wanted and same_hashing and not (encoder.has_kernel or self.needs_all_examples)
        )


def specification(features: Any, *, tokens: bool = True) -> Specification:
    """Checks the argument. Without `tokens`, the inputs are rows or nodes, not sequences."""
    (check_features if tokens else check_kernel)(features)
    return Specification(features)


def to_saved(value: Any) -> dict[str, Any] | None:
    """A specification as `{name: arguments}`. None for any other value."""
    if isinstance(value, Templates):
        return {"templates": value.text}
    return {"kernel": value.get_params()} if isinstance(value, Kernel) else None


def from_saved(name: str, arguments: Any) -> Any:
    return Templates(arguments) if name == "templates" else Kernel(**arguments)
