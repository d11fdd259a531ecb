"""Gives a model again what its file does not hold: functions, and vectors that have moved."""

from typing import Any

from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.embeddings import Embeddings, EmbeddingsEncoder
from structlearn.features.embeddings.locating import located
from structlearn.features.functions import Function, FunctionEncoder
from structlearn.features.joined import fingerprint, joined_in


def functions_of(encoder: Encoder) -> list[Any]:
    parts = joined.parts if (joined := joined_in(encoder)) else []
    return [
        part.function.call for part in parts if isinstance(part, FunctionEncoder) and part.function
    ]


def fetch_sources(encoder: Encoder) -> None:
    for part in joined.parts if (joined := joined_in(encoder)) else []:
        if isinstance(part, EmbeddingsEncoder):
            located(part.pin)


def attach(encoder: Encoder, given: Any, subject: object) -> dict[int, Any]:
    """`given` is like the argument `features`, and only its functions and Embeddings count.

    Returns those by their places in the model's list.
    """
    items = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    joined, placed = joined_in(encoder), {}
    parts = list(enumerate(joined.parts)) if joined else []

    needing = [(at, part) for at, part in parts if isinstance(part, FunctionEncoder)]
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

    return placed | relocate(encoder, [x for x in items if isinstance(x, Embeddings)], subject)


def relocate(encoder: Encoder, sources: list[Embeddings], subject: object) -> dict[int, Any]:
    """Each must have the digest of the vectors that the model was trained with."""
    joined, placed = joined_in(encoder), {}
    parts = list(enumerate(joined.parts)) if joined else []
    having = [(at, part) for at, part in parts if isinstance(part, EmbeddingsEncoder)]
    if sources and len(sources) != len(having):
        raise InputError(f"{subject} has {len(having)} embeddings, but {len(sources)} were given")
    for (at, part), source in zip(having, sources, strict=False):
        assert joined is not None
        source.check()
        part.relocate(source)
        joined.origins[at], placed[at] = fingerprint(source), source
    return placed
