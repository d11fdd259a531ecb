"""Scores of chains, and a layer that learns the transitions."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

from structlearn import arguments
from structlearn.data.codes import LABEL_MASK
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.losses.contrast import LogLoss
from structlearn.objective.given import GivenScores
from structlearn.structures.chain import EDGE, Chain
from structlearn.tasks.constraints import barred_pairs, read_constraints, warn_of_lost_labels
from structlearn.torch.scores import (
    Gold,
    Scores,
    chain_tensors,
    check_shape,
    eager,
    integers,
    on_host,
    reduced,
    shape_of,
)

IGNORED = -100
_chain = functools.lru_cache(Chain)


class ChainScores(Scores):
    """A label for each token.

    Gold outputs are labels' numbers (batch, length), where -100 leaves a position out of the chain.
    They may also be booleans (batch, length, labels) that say which labels are possible.

    Parameters
    ----------
    emissions : tensor (batch, length, labels)
    transitions : tensor (labels, labels) or None, default=None
        From a label to the next.
    start, end : tensor (labels,) or None, default=None
    mask : tensor (batch, length) or None, default=None
        Positions at which it is 0 are left out, wherever they are, and their neighbours meet.
    """

    @eager
    def __init__(
        self,
        emissions: torch.Tensor,
        transitions: torch.Tensor | None = None,
        start: torch.Tensor | None = None,
        end: torch.Tensor | None = None,
        mask: Any = None,
    ) -> None:
        *shape, n_labels = shape_of("emissions", emissions, "batch", "length", "labels")
        self.tensors = chain_tensors(emissions, transitions, start, end)
        self.mask = np.ones(shape, bool) if mask is None else on_host(mask) != 0
        check_shape("mask", self.mask.shape, *shape)
        self.labels, lengths, rows = (
            list(range(n_labels)),
            self.mask.sum(1),
            np.flatnonzero(self.mask),
        )
        self.data = GivenScores(_chain(n_labels), lengths, n_labels + 2, rows, lengths)

    def gold(self, gold: Any) -> tuple[Scores, Gold]:
        tags, n_labels = on_host(gold), len(self.labels)
        if tags.ndim == 3:
            return self, self._sets(tags)
        tags = integers("tags", tags, *self.mask.shape)
        codes = tags[self.mask]
        if codes.min(initial=0) >= 0 and codes.max(initial=0) < n_labels:
            return self, (codes.astype(np.int32), None)
        counted = self.mask & (tags != IGNORED)
        if len(wrong := np.argwhere(counted & ((tags < 0) | (tags >= n_labels)))):
            example, position = wrong[0]
            raise InputError(
                f"example {example} has the tag {tags[example, position]} at position {position}. "
                f"Tags are from 0 to {n_labels - 1}, or {IGNORED} to leave a position out."
            )
        *shared, emissions = self.tensors
        return ChainScores(emissions, shared[0], shared[1], shared[2], counted).gold(tags)

    def _sets(self, tags: Any) -> Gold:
        check_shape("tags", tags.shape, *self.tensors[-1].shape)
        sets, n_labels = tags[self.mask], len(self.labels)
        if ((sets != 0) & (sets != 1)).any():
            raise InputError("tags with an axis of labels must be booleans: which are possible")
        if not (sizes := np.count_nonzero(sets, axis=1)).all():
            example, position = np.argwhere(self.mask)[sizes.argmin()]
            raise InputError(f"example {example} has no possible tag at position {position}")
        distinct, numbers = np.unique(sets[sizes > 1] != 0, axis=0, return_inverse=True)
        if n_labels + len(distinct) > LABEL_MASK:
            raise InputError(f"a batch may have at most {LABEL_MASK:,} tags and sets of them")
        codes = sets.argmax(axis=1).astype(np.int32)
        codes[sizes > 1] = n_labels + numbers.ravel()
        return codes, np.vstack([np.eye(n_labels, dtype=bool), distinct]) if len(distinct) else None


def _in_order(labels: Any) -> list[Any]:
    if isinstance(labels, Mapping) and labels.keys() == set(range(len(labels))):
        return [labels[number] for number in range(len(labels))]
    if isinstance(labels, Mapping | set | frozenset) or not isinstance(labels, Iterable):
        raise InputError(
            "labels must list the tags' names in order, or map each number from 0 to its name, "
            f"not {describe(labels)}"
        )
    return labels.tolist() if isinstance(labels, torch.Tensor) else list(labels)


class CRF(torch.nn.Module):
    """A chain's transitions as a layer, with the arguments and parameters of `torchcrf.CRF`.

    Parameters
    ----------
    num_tags : int
    batch_first : bool, default=False
        Whether tensors are (batch, length, ...), and not (length, batch, ...).
    constraints : str, list or None, default=None
        As for `SequenceTagger`: a scheme such as "IOB2", or pairs of tags that must not occur.
    labels : list, dict or None, default=None
        The name of each tag, in which the constraints are given. Tags may share a name, so one
        for padding can be called "O".
    """

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = False,
        *,
        constraints: Any = None,
        labels: Iterable[Any] | None = None,
    ) -> None:
        super().__init__()
        self.num_tags, self.batch_first = arguments.count("num_tags", num_tags), batch_first
        if labels is None and read_constraints(constraints)[0]:
            raise InputError("a scheme needs `labels=`, the name of each tag in order")
        names = _in_order(range(num_tags) if labels is None else labels)
        if len(names) != num_tags:
            raise InputError(f"there are {len(names)} labels, but num_tags is {num_tags}")
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        warn_of_lost_labels(constraints, list(numbers))
        by_name = np.zeros((len(numbers) + 1,) * 2, bool)
        for pair in barred_pairs(constraints, list(numbers)):
            by_name[pair] = True
        places = [*map(numbers.__getitem__, names), EDGE]
        barred = torch.from_numpy(by_name[np.ix_(places, places)])
        # Not a buffer, which checkpoints would lack and some loaders leave unset.
        self._barred = barred if barred.any() else None
        self.start_transitions = torch.nn.Parameter(torch.empty(num_tags))
        self.end_transitions = torch.nn.Parameter(torch.empty(num_tags))
        self.transitions = torch.nn.Parameter(torch.empty(num_tags, num_tags))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            torch.nn.init.uniform_(parameter, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    @eager
    def forward(
        self, emissions: torch.Tensor, tags: Any, mask: Any = None, reduction: str = "sum"
    ) -> torch.Tensor:
        """The log-likelihood, so minus the loss. `tags` are as `ChainScores` describes them."""
        scores = self.scores(emissions, mask)
        return reduced(scores, self._by_example(on_host(tags)), LogLoss, "hamming", reduction, -1.0)

    def decode(self, emissions: torch.Tensor, mask: Any = None) -> list[list[int]]:
        """The best tags of each example, for the positions that the mask keeps."""
        return self.scores(emissions, mask).decode()

    def nbest(self, emissions: torch.Tensor, n: int, mask: Any = None) -> list[list[Any]]:
        """For each example, its n best lists of tags, each with its score."""
        return self.scores(emissions, mask).nbest(n)

    def marginals(self, emissions: torch.Tensor, mask: Any = None) -> torch.Tensor:
        """Each tag's probability, shaped like `emissions`. Masked positions have zeros."""
        return self._by_example(self.scores(emissions, mask).marginals())

    @eager
    def scores(self, emissions: torch.Tensor, mask: Any = None) -> ChainScores:
        """For `structured_loss`, whose gold tags always have the batch first."""
        axes = ("batch", "length") if self.batch_first else ("length", "batch")
        shape = shape_of("emissions", emissions, *axes, self.num_tags)
        if mask is not None:
            check_shape("mask", (mask := on_host(mask)).shape, *shape[:2])
            mask = self._by_example(mask)
        shared: list[Any] = [self.transitions, self.start_transitions, self.end_transitions]
        if self._barred is not None:
            barred = self._barred.to(self.transitions.device)
            bars = barred[:EDGE, :EDGE], barred[EDGE, :EDGE], barred[:EDGE, EDGE]
            shared = [x.masked_fill(y, -np.inf) for x, y in zip(shared, bars, strict=True)]
        return ChainScores(self._by_example(emissions), shared[0], shared[1], shared[2], mask)

    def _by_example(self, values: Any) -> Any:
        return values if self.batch_first or values.ndim < 2 else values.swapaxes(0, 1)
