"""Gives a model again what its file does not hold: functions, and vectors that have moved."""

import dataclasses
from typing import Any

from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.embeddings import Embeddings, EmbeddingsEncoder
from structlearn.features.embeddings.locating import located
from structlearn.features.functions import Function, FunctionEncoder
from structlearn.features.joined import fingerprint, joined_in


def functions_of(encoder: Encoder) -> list[Any]:
    return [part.function.call for _, part in _parts(encoder, FunctionEncoder) if part.function]


def fetch_sources(encoder: Encoder) -> None:
    for _, part in _parts(encoder, EmbeddingsEncoder):
        located(part.pin)


def attach(encoder: Encoder, given: Any, subject: object, saved: Any = None) -> dict[int, Any]:
    """`given` and `saved` are like the argument `features`. Only functions and Embeddings count.

    Returns those by their places in the model's list.
    """
    items, needing, placed = _listed(given), _parts(encoder, FunctionEncoder), {}
    labels, functions = (
        [part.label for _, part in needing],
        [Function(x) for x in items if callable(x)],
    )
    if len(functions) != len(needing):
        wanted = f"the functions {', '.join(labels)}" if labels else "no function"
        raise InputError(
            f"the features of {subject} need {wanted}, and {len(functions)} were given. A file "
            "holds no code: give the same functions again, with load(path, features=[...])."
        )
    if len(set(labels)) == len(labels) and set(labels) == {x.label for x in functions}:
        functions.sort(key=lambda function: labels.index(function.label))
    for (at, part), function in zip(needing, functions, strict=True):
        part.function, placed[at] = function, function.call

    sources, before = (
        [x for x in xs if isinstance(x, Embeddings)] for xs in (items, _listed(saved))
    )
    # Only the place is new. The layer, column and width must serve the next fit too.
    for at, (old, new) in enumerate(zip(before, sources, strict=False)):
        revision = new.revision or old.revision
        sources[at] = dataclasses.replace(old, source=new.source, revision=revision)
    return placed | relocate(encoder, sources, subject)


def relocate(encoder: Encoder, sources: list[Embeddings], subject: object) -> dict[int, Any]:
    """Each must have the digest of the vectors that the model was trained with."""
    joined, having, placed = joined_in(encoder), _parts(encoder, EmbeddingsEncoder), {}
    if sources and len(sources) != len(having):
        raise InputError(f"{subject} has {len(having)} embeddings, but {len(sources)} were given")
    for (at, part), source in zip(having, sources, strict=False):
        assert joined is not None
        source.check()
        part.relocate(source)
        joined.origins[at], placed[at] = fingerprint(source), source
    return placed


def _parts(encoder: Encoder, kind: type) -> list[tuple[int, Any]]:
    """With their places in the model's list."""
    parts = joined.parts if (joined := joined_in(encoder)) else []
    return [(at, part) for at, part in enumerate(parts) if isinstance(part, kind)]


def _listed(features: Any) -> list[Any]:
    if isinstance(features, list | tuple):
        return list(features)
    return [] if features is None else [features]
