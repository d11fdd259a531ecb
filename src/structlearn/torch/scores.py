"""What the scores of every structure share: a copy to the host, the losses, and the decoders."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray

from structlearn import arguments
from structlearn._arrays import Floats, Ints, Longs
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.limits import MAX_LABELS
from structlearn.linear.layout import Layout
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.losses.cost import Cost
from structlearn.model import Model
from structlearn.objective.given import GivenScores, LogPartition
from structlearn.objective.team import Team
from structlearn.tasks.costs import check_cost, cost_matrix

Gold = tuple[Ints, NDArray[np.bool_] | None]
"""The codes of all sites and, if some stand for sets, the labels that each code allows."""
_Function = TypeVar("_Function", bound=Callable[..., Any])
_WORTH_THREADS = 2_000_000
_REDUCTIONS = ("none", "sum", "mean", "token_mean")


def eager(function: _Function) -> _Function:
    """`torch.compile` calls it as it is."""
    return cast(_Function, torch.compiler.disable(function))


def on_host(values: Any) -> NDArray[Any]:
    if not isinstance(values, torch.Tensor):
        try:
            return np.asarray(values)
        except ValueError:
            raise InputError(f"pad the rows to one length, in {describe(values)}") from None
    return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)


def shape_of(name: str, scores: Any, *axes: str | int) -> Sequence[int]:
    """`axes` gives a name for each size that is free."""
    if not (isinstance(scores, torch.Tensor) and scores.is_floating_point()):
        found = scores.dtype if isinstance(scores, torch.Tensor) else describe(scores)
        raise InputError(f"{name} must be a tensor of floats, not {found}")
    check_shape(name, scores.shape, *axes)
    return scores.shape


def check_shape(name: str, shape: Sequence[int], *axes: str | int) -> None:
    if len(shape) != len(axes) or any(
        size != axis for size, axis in zip(shape, axes, strict=True) if not isinstance(axis, str)
    ):
        wanted = ", ".join(map(str, axes))
        raise InputError(f"{name} must have the shape ({wanted}), not {tuple(shape)}")


def integers(name: str, values: Any, *axes: str | int) -> Longs:
    array = on_host(values)
    check_shape(name, array.shape, *axes)
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(f"{name} must hold integers, not {array.dtype}")
    return array.astype(np.int64)


def read_lengths(lengths: Any, n_examples: int, longest: int) -> Longs:
    if lengths is None:
        return np.full(n_examples, longest, np.int64)
    lengths = integers("lengths", lengths, n_examples)
    if ((lengths < 0) | (lengths > longest)).any():
        raise InputError(f"lengths must be from 0 to {longest}, not {describe(lengths.tolist())}")
    return lengths


def chain_tensors(scores: torch.Tensor, transitions: Any, start: Any, end: Any) -> list[Any]:
    """In their order in theta, with zeros for those that are not given."""
    n = scores.shape[-1]
    if not 0 < n <= MAX_LABELS:
        raise InputError(f"there are {n:,} labels, and there must be from 1 to {MAX_LABELS:,}")
    tensors = []
    for name, given, shape in (
        ("transitions", transitions, (n, n)),
        ("start", start, (n,)),
        ("end", end, (n,)),
    ):
        tensors.append(torch.zeros(shape, dtype=scores.dtype) if given is None else given)
        shape_of(name, tensors[-1], *shape)
    return [*tensors, scores]


class Scores:
    """A batch. Its methods read the tensors when they are called."""

    tensors: list[torch.Tensor]
    """The last one has the examples' own scores, and the others are shared."""
    data: GivenScores
    labels: list[Any]

    def gold(self, gold: Any) -> tuple["Scores", Gold]:
        """Checked. It may leave some sites out of the batch."""
        raise NotImplementedError

    def shown(self, output: Any) -> Any:
        return output

    @eager
    def log_partition(self) -> torch.Tensor:
        """For each example, the log of the sum over all outputs of exp(score)."""
        return self.losses(_without_cost(LogPartition), np.zeros(0, np.int32))

    @eager
    def marginals(self) -> torch.Tensor:
        """The probability of each part, in the shape of its scores. It carries no gradient."""
        deltas = self.evaluate(_without_cost(LogPartition), np.zeros(0, np.int32))[1]
        return self.result(self.gradients(deltas, np.ones(len(self.data.n_sites)))[-1])

    @eager
    def decode(self) -> list[Any]:
        """The best output of each example."""
        data = self.data
        outputs = np.full(data.site_starts[-1], -1, np.int32)
        self._share_out(data.decode, data.examples, self._sound_weights(), np.zeros(0), outputs)
        return list(
            map(self.shown, data.structure.to_outputs(outputs, data.site_starts, self.labels))
        )

    @eager
    def nbest(self, n: int) -> list[list[tuple[Any, float]]]:
        """The n best outputs of each example, with their scores."""
        data, weights = self.data, self._sound_weights()
        model = Model(Encoder(), data.structure, self.labels, Layout({}), weights)
        found = model.nbest(data, arguments.count("n", n), torch.get_num_threads())
        return [[(self.shown(output), score) for output, score in own] for own in found]

    def losses(self, loss: Loss, gold: Ints, scale: float = 1.0, summed: bool = False) -> Any:
        """Scaled and summed here, since each operation on a tensor costs as much as an example."""
        return _Losses.apply((self, loss, gold, scale, summed), *self.tensors)

    def evaluate(self, loss: Loss, gold: Ints) -> tuple[Floats, Floats]:
        """Both the values and their gradients in theta are NaN where a score overflowed."""
        data, (weights, spoilt) = self.data, self._weights()
        values, deltas = np.zeros(len(data.n_sites)), np.empty(data.part_starts[-1])
        examples = data.examples
        if len(spoilt):
            values[spoilt], deltas[:], examples = np.nan, np.nan, np.setdiff1d(examples, spoilt)
        self._share_out(data.losses, examples, weights, loss, gold, values, deltas)
        # Where there is no output, the risk is any number, and the other losses are NaN.
        if not len(spoilt) and (isinstance(loss, LOSSES["risk"]) or np.isnan(values).any()):
            self._require_outputs(weights)
        return values, deltas

    def gradients(self, deltas: Floats, scales: Floats) -> list[Floats]:
        flat, gradients = np.zeros(sum(tensor.numel() for tensor in self.tensors)), []
        self.data.add_gradients(deltas, scales, flat)
        for tensor in self.tensors:
            gradients.append(flat[: tensor.numel()].reshape(tensor.shape))
            flat = flat[tensor.numel() :]
        return gradients

    def result(self, values: Floats) -> torch.Tensor:
        """A loss summed in half precision would overflow, so single is the least."""
        kind = functools.reduce(torch.promote_types, (x.dtype for x in self.tensors), torch.float32)
        return _as_tensor(values, kind, self.tensors[-1].device)

    def _weights(self) -> tuple[Floats, Longs]:
        """All the scores end to end, and the examples that have NaN or plus infinity among them."""
        weights = np.concatenate([on_host(x) for x in self.tensors], None, dtype=np.float64)
        if weights.max(initial=0) < np.inf:
            return weights, self.data.examples[:0]
        picking = self.data.picking
        is_bad = ~(weights.reshape(-1, picking.n_labels).max(axis=1) < np.inf)
        if is_bad[: picking.n_shared].any():
            return weights, self.data.examples
        places = np.flatnonzero(is_bad[picking.n_shared :][picking.rows])
        return weights, np.unique(picking.row_starts.searchsorted(places, "right") - 1)

    def _sound_weights(self) -> Floats:
        weights, spoilt = self._weights()
        if len(spoilt):
            raise InputError(f"the scores of example {spoilt[0]} hold NaN or plus infinity")
        self._require_outputs(weights)
        return weights

    def _share_out(self, kernel: Callable[..., Any], examples: Longs, *rest: Any) -> None:
        if self.data.operations.sum() < _WORTH_THREADS:
            kernel(examples, self.data.small_workspace(), *rest)
        else:
            with Team(self.data, examples, torch.get_num_threads()) as team:
                team.share_out(kernel, *rest)

    def _require_outputs(self, weights: Floats) -> None:
        data, has_bars = self.data, weights.min(initial=0) == -np.inf
        if has_bars and (example := data.first_impossible(data.workspace(), weights)) >= 0:
            raise InputError(f"every output of example {example} is barred")


def _as_tensor(values: Any, kind: torch.dtype, device: torch.device) -> torch.Tensor:
    """NumPy converts, since PyTorch's threads would then spin beside the next batch's."""
    tensor = torch.from_numpy(
        np.asarray(values, np.float64 if kind == torch.float64 else np.float32)
    )
    return tensor if (tensor.dtype, tensor.device) == (kind, device) else tensor.to(device, kind)


class _Losses(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, problem: tuple[Any, ...], *tensors: torch.Tensor) -> Any:
        ctx.scores, loss, gold, ctx.scale, summed = problem
        values, ctx.deltas = ctx.scores.evaluate(loss, gold)
        if np.inf in values:
            raise InputError(
                f"the gold output of example {(values == np.inf).argmax()} is barred, by the "
                "constraints or by a score of minus infinity"
            )
        return ctx.scores.result(ctx.scale * (values.sum() if summed else values))

    @staticmethod
    @eager
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: torch.Tensor) -> Any:
        scales = np.full(len(ctx.scores.data.n_sites), ctx.scale) * on_host(upstream)
        pairs = zip(ctx.scores.gradients(ctx.deltas, scales), ctx.scores.tensors, strict=True)
        return None, *(_as_tensor(values, like.dtype, like.device) for values, like in pairs)


@eager
def structured_loss(
    scores: Scores, gold: Any, loss: str = "log", *, cost: Any = "hamming", reduction: str = "mean"
) -> torch.Tensor:
    """Any of the estimators' losses, on a network's scores.

    Parameters
    ----------
    scores : ChainScores, SegmentScores or TreeScores
    gold : the right outputs, as the class of `scores` describes them
    loss : {"log", "softmax_margin", "perceptron", "hinge", "ramp", "risk"}, default="log"
    cost : "hamming", "zero_one" or a matrix [gold, predicted], default="hamming"
    reduction : {"none", "sum", "mean", "token_mean"}, default="mean"
        The mean is over examples, or else over their tokens.
    """
    kind = LOSSES[arguments.choice("loss", loss, LOSSES)]
    if not isinstance(scores, Scores):
        raise InputError(f"give ChainScores, SegmentScores or TreeScores, not {describe(scores)}")
    cost = on_host(cost) if torch.is_tensor(cost) else cost
    return reduced(scores, gold, kind, cost, reduction, 1.0)


def reduced(
    scores: Scores, gold: Any, kind: type[Loss], cost: Any, reduction: str, sign: float
) -> torch.Tensor:
    arguments.choice("reduction", reduction, _REDUCTIONS)
    scores, (codes, possible) = scores.gold(gold)
    if kind.cost_aware or possible is not None:
        matrix = cost_matrix(cost, range(len(scores.labels)))
        if matrix is None and possible is not None and kind.cost_aware:
            raise InputError('cost="zero_one" needs whole outputs, but some labels are unknown')
        loss = kind(Cost(matrix, possible))
    else:
        check_cost(cost)
        loss = _without_cost(cast(Any, kind))
    data = scores.data
    counts = {"mean": len(data.n_sites), "token_mean": len(codes) // data.structure.sites_per_row}
    return scores.losses(loss, codes, sign / max(counts.get(reduction, 1), 1), reduction != "none")


@functools.cache
def _without_cost(kind: type[Loss]) -> Loss:
    return kind(Cost(np.zeros((1, 1))))
