"""The parser's argument `features`: which lists it takes, and their encoders."""

from typing import Any

from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.features import word_features
from structlearn.features.arcs.additions import BuiltInEncoder, FieldsEncoder
from structlearn.features.arcs.attributes import FIELDS, Words
from structlearn.features.base import Auto, Encoder, Specification
from structlearn.features.choice import token_encoder
from structlearn.features.joined import Joined, JoinedEncoder
from structlearn.features.specification import specification
from structlearn.features.templates import Templates, columns_of, parse_templates

_PAIRED_WIDTH = 128
"""So many numbers score arcs, shared among all vectors. The cost grows as its square."""


def for_parser(features: Any) -> Specification:
    """Checks the argument. A list that adds nothing is "auto"."""
    found = specification(features)
    for part in found.parts:
        _check(part)
    added = [part for part in found.parts if not _is_built_in(part)]
    if len(added) == len(found.parts):
        raise InputError(
            "a parser cannot do without its built-in features, so `features=` must be a list "
            "with Words() in it, such as [Words(), Embeddings(source)]"
        )
    return found if added else Auto()


def _is_built_in(part: Specification) -> bool:
    return isinstance(part, Auto | word_features.Words)


def _check(part: Specification) -> None:
    if isinstance(part, word_features.Words) and part != word_features.Words():
        raise InputError("a parser's Words() reads CoNLL-U's fields, so it takes no arguments")
    if not isinstance(getattr(part, "column", None), str | None):
        raise InputError('a column of a parser\'s words goes by its name, such as "lemma"')
    if part.has_pair_features:
        raise InputError("a parser has no transitions, so its Templates can have only U lines")
    if isinstance(part, Templates) and max(columns_of(parse_templates(part.text)[0])) > len(FIELDS):
        columns = ", ".join(f"{at} {name}" for at, name in enumerate(("id", *FIELDS)))
        raise InputError(f"a parser's Templates can read only these columns: {columns}")


def further_features(found: Specification, inputs: Inputs) -> dict[str, Any]:
    """The arguments that a new `ArcEncoder` needs for them."""
    if not isinstance(found, Joined):
        return {}
    Words(inputs)  # Which says best what is wrong with a word.
    inner = JoinedEncoder([_encoder(part, inputs) for part in found.parts], found.origin())
    vectors = [columns.tolist() for _, columns in inner.dense_vectors()]
    share = max(_PAIRED_WIDTH // max(len(vectors), 1), 1)
    return {"inner": inner, "paired": [columns[:share] for columns in vectors]}


def _encoder(part: Specification, inputs: Inputs) -> Encoder:
    if _is_built_in(part):
        return BuiltInEncoder()
    encoder = part.new_encoder(inputs, None, token_encoder)
    return FieldsEncoder(encoder) if isinstance(part, Templates) else encoder
