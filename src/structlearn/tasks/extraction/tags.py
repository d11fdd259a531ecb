"""Entities that do not nest, as IOB2 tags."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, Longs, split
from structlearn.data.inputs import Sequences
from structlearn.data.passages import Passages
from structlearn.data.tokenising import Tokens
from structlearn.objective.dataset import Dataset
from structlearn.objective.entities import Entity, find_entities
from structlearn.schemes import OUTSIDE
from structlearn.tasks.extraction.aligning import Aligned


def _tags(aligned: Aligned, n_tokens: int) -> list[str]:
    tags = [OUTSIDE] * n_tokens
    for first, stop, label in zip(
        aligned.firsts.tolist(), aligned.stops.tolist(), aligned.labels, strict=True
    ):
        tags[first:stop] = [f"B-{label}", *[f"I-{label}"] * (stop - first - 1)]
    return tags


def tagged(aligned: Aligned, passages: Passages) -> Sequences:
    tags = _tags(aligned, len(passages.tokens))
    return Sequences(split(tags, passages.starts), aligned.given.name)


def by_text(aligned: Aligned, tokens: Tokens) -> list[list[str]]:
    return split(_tags(aligned, len(tokens.firsts)), tokens.starts)


def with_all_kinds(tags: Iterable[str]) -> list[str]:
    """A model has both tags of each type, so that any entity may be longer than in training."""
    return sorted(
        {OUTSIDE, *(f"{kind}-{tag[2:]}" for tag in tags if tag != OUTSIDE for kind in "BI")}
    )


def plain(tags: list[Any]) -> list[str]:
    """With each type's rank for its name, which might itself look like a tag or a number."""
    ranks = {name: at for at, name in enumerate(sorted({x[2:] for x in tags if x != OUTSIDE}))}
    return [tag if tag == OUTSIDE else f"{tag[:2]}T{ranks[tag[2:]]}" for tag in tags]


def spans_of(codes: Ints, starts: Longs, tags: list[Any]) -> list[list[tuple[int, int, str]]]:
    """For each sequence of well-formed tags."""
    opens, goes_on = (np.array([tag[:2] == kind for tag in tags])[codes] for kind in ("B-", "I-"))
    firsts, breaks = np.flatnonzero(opens), np.append(np.flatnonzero(~goes_on), len(codes))
    cuts = firsts.searchsorted(starts)
    offsets = np.repeat(starts[:-1], np.diff(cuts))
    ends = firsts - offsets, breaks[breaks.searchsorted(firsts, "right")] - offsets
    types = [tags[code][2:] for code in codes[firsts].tolist()]
    return split(list(zip(*(end.tolist() for end in ends), types, strict=True)), cuts)


def with_probabilities(
    data: Dataset, weights: Floats, tags: list[Any], codes: Ints, n_jobs: int | None
) -> list[list[Entity]]:
    stand_ins = plain(tags)
    types = {stand_in[2:]: tag[2:] for stand_in, tag in zip(stand_ins, tags, strict=True)}
    found = find_entities(data, weights, stand_ins, codes, n_jobs)
    return [[(start, stop, types[kind], p) for start, stop, kind, p in own] for own in found]
