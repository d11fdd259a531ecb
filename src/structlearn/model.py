"""Features, a structure and weights: all that prediction needs. It imports no scikit-learn."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Spares, aligned_copy, split, starts_of
from structlearn._kernels.random import Random
from structlearn.data.inputs import Inputs, Sequences
from structlearn.data.labels import Label
from structlearn.data.partial import read_allowed
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.joined import joined_in
from structlearn.limits import MAX_ALTERNATIVES, require_memory
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows
from structlearn.losses.cost import Cost
from structlearn.objective.dataset import Dataset, first_impossible
from structlearn.objective.team import Team, check_jobs, count_threads, share_out
from structlearn.structures.base import LABELS, Structure
from structlearn.structures.graph.parts import PAIRS


class NoOutputError(InputError):
    """Every output of an example is barred."""

    example: int


_NO_COST = np.zeros(1)[:0]
_TOKENS_WORTH_HALVING = 10_000
_QUICK_DECODING = 2_000_000_000
"""Operations, about a second's worth. Ctrl-C has to wait for the other half."""


@dataclass
class Model:
    encoder: Encoder
    structure: Structure
    labels: list[Label]
    layout: Layout
    weights: Floats
    voters: tuple[tuple[float, Floats], ...] = ()
    """Numbers of votes, and weights that cast them for whole outputs, in place of `weights`."""
    cost: NDArray[np.float64] | None = None
    """With a matrix [gold, predicted], the output is the one of least expected cost."""
    notes: dict[str, Any] = field(default_factory=dict)
    """JSON values that are saved with it, such as the estimator's arguments."""
    stages: "dict[str, list[Model]]" = field(default_factory=dict)
    """Further models that it is used with, and saved with."""
    spares: Spares = field(default_factory=Spares, compare=False, repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        weights = aligned_copy(state["weights"])
        vars(self).update({"stages": {}} | state, weights=weights, spares=Spares())

    def with_stages(self) -> list["Model"]:
        return [self, *(model for models in self.stages.values() for model in models)]

    def encoders(self) -> list[Encoder]:
        """Those that the argument `features` made."""
        found = [model.encoder for model in self.with_stages() if joined_in(model.encoder)]
        return found or [self.encoder]

    def dataset(self, inputs: Inputs, allowed: Any = None) -> Dataset:
        """Use it in a `with` block, and the next single example need not build another."""
        if len(inputs.starts) != 2 or allowed is not None:
            return self._new_dataset(inputs, self.encoder.encode(inputs), allowed)
        data = self.spares.pop(n_tokens := inputs.starts.item(1), None)
        is_ours = (
            data is not None and data.structure is self.structure and data.layout is self.layout
        )
        if not (is_ours and self.encoder.refill(inputs, data.linear_map.terms[0])):
            rows = self.encoder.encode(inputs)
            if not (is_ours and data.take(rows)):
                data = self._new_dataset(inputs, rows, None)
        data.leave_to(self.spares, n_tokens)
        return data

    def _new_dataset(self, inputs: Inputs, rows: Rows, allowed: Any) -> Dataset:
        limits = None if allowed is None else read_allowed(allowed, inputs, self.labels)
        if (example := first_impossible(self.structure, rows, limits)) is not None:
            cause = "the constraints allow" if limits is None else "the model and `allowed` permit"
            error = NoOutputError(f"{cause} no output for example {example} of {inputs.name}")
            error.example = example
            raise error
        return Dataset(self.structure, self.layout, rows, limits)

    def predict(self, inputs: Inputs, n_jobs: int | None = None, allowed: Any = None) -> list[Any]:
        if allowed is None and self._suits_halves(inputs, n_jobs):
            # An error is raised again below, with its position in the whole.
            with contextlib.suppress(InputError):
                return self._predict_halves(inputs, count_threads(n_jobs) // 2)
        return self._predict(inputs, n_jobs, allowed)

    def _predict(self, inputs: Inputs, n_jobs: int | None, allowed: Any = None) -> list[Any]:
        with self.dataset(inputs, allowed) as data:
            outputs = self.decode(data, n_jobs)
        return self.structure.to_outputs(outputs, data.site_starts, self.labels)

    def _suits_halves(self, inputs: Inputs, n_jobs: int | None) -> bool:
        n_tokens = inputs.starts.item(-1)
        return bool(
            type(inputs) is Sequences
            and n_tokens > _TOKENS_WORTH_HALVING
            and n_tokens * len(self.labels) ** 2 < _QUICK_DECODING
            and self.encoder.reads_in_parts
            and count_threads(check_jobs(n_jobs)) > 1
        )

    def _predict_halves(self, inputs: Any, n_jobs: int) -> list[Any]:
        """Making features takes longer than decoding, so one half's overlaps the other's."""
        middle = int(inputs.starts.searchsorted(inputs.starts[-1] // 2))
        with ThreadPoolExecutor(1) as pool:
            later = pool.submit(self._predict, Sequences(inputs.items[middle:]), n_jobs)
            return self._predict(Sequences(inputs.items[:middle]), n_jobs) + later.result()

    def decode(self, data: Dataset, n_jobs: int | None) -> Ints:
        """The outputs of all the examples, end to end."""
        if not self.voters:
            return self._best_outputs(data, self.weights, n_jobs)
        ballots = self.ballots(data, n_jobs)
        votes = np.array([votes for votes, _ in self.voters])
        starts = data.site_starts[:-1][data.n_sites > 0]
        support = [
            votes @ np.logical_and.reduceat(ballots == cast, starts, axis=1) for cast in ballots
        ]
        winners = np.repeat(np.argmax(support, axis=0), data.n_sites[data.n_sites > 0])
        return ballots[winners, np.arange(len(winners))]

    def ballots(self, data: Dataset, n_jobs: int | None) -> NDArray[np.int32]:
        """The outputs [voter, site]."""
        return np.array([self._best_outputs(data, weights, n_jobs) for _, weights in self.voters])

    def _best_outputs(self, data: Dataset, weights: Floats, n_jobs: int | None) -> Ints:
        if self.cost is not None:
            data.require_probabilities()
        outputs = np.empty(data.site_starts.item(-1), np.int32)
        outputs.fill(-1)
        cost = _NO_COST if self.cost is None else Cost(self.cost).matrix
        share_out(data, n_jobs, data.decode, weights, cost, outputs)
        return outputs

    def nbest(self, data: Dataset, n: int, n_jobs: int | None) -> list[list[tuple[Any, float]]]:
        """For each example, its best outputs with their scores."""
        outputs, scores = _room_for(data, "nbest", n)
        scores[data.n_sites == 0, 1:] = -np.inf
        with Team(data, data.examples, n_jobs, max(n, 2)) as team:
            team.share_out(data.nbest, self.weights, outputs, scores.ravel())
        return self._pairs(data, outputs, scores)

    def sample(
        self, data: Dataset, n: int, rng: np.random.Generator
    ) -> list[list[tuple[Any, float]]]:
        """For each example, random outputs with their log-probabilities."""
        outputs, scores = _room_for(data, "sample", n)
        with Team(data, data.examples, 1) as team:
            team.share_out(data.sample, self.weights, Random(rng), outputs, scores.ravel())
        return self._pairs(data, outputs, scores)

    def _pairs(
        self, data: Dataset, outputs: Ints, scores: NDArray[np.float64]
    ) -> list[list[tuple[Any, float]]]:
        exists, n_sites = scores > -np.inf, np.repeat(data.n_sites, scores.shape[1])
        found = self.structure.to_outputs(
            outputs[np.repeat(exists.ravel(), n_sites)],
            starts_of(n_sites[exists.ravel()]),
            self.labels,
        )
        return split(
            list(zip(found, scores[exists].tolist(), strict=True)), starts_of(exists.sum(1))
        )

    def log_probability(self, data: Dataset, outputs: Ints, n_jobs: int | None) -> Floats:
        """Minus infinity for an output that the model cannot give."""
        faults = starts_of(self.structure.impossible_sites(outputs, data.site_starts))
        values = np.where(np.diff(faults[data.site_starts]) > 0, -np.inf, 0.0)
        if not faults[-1]:
            share_out(data, n_jobs, data.log_probability, self.weights, outputs, values)
            return values
        with Team(data, np.flatnonzero((data.n_sites > 0) & (values == 0)), n_jobs) as team:
            team.share_out(data.log_probability, self.weights, outputs, values)
        return values

    def label_table(
        self, data: Dataset, n_jobs: int | None, *, marginals: bool
    ) -> NDArray[np.float64]:
        """The probability, or else the score, of each label at each site of all the examples."""
        n_states = self.structure.sublabels
        shape = data.site_starts.item(-1), len(self.labels) * n_states
        subject = f"A table of {shape[0]:,} rows and {shape[1]:,} labels"
        require_memory(8 * shape[0] * shape[1], subject, "Give fewer examples at once.")
        table = np.empty(shape)
        share_out(data, n_jobs, data.label_table, self.weights, marginals, table.ravel())
        if n_states == 1:
            return table
        states = table.reshape(len(table), len(self.labels), n_states)
        if marginals:
            return np.minimum(states.sum(axis=2), 1.0)
        return (np.logaddexp if self.structure.arguments()["sums"] else np.maximum).reduce(
            states, 2
        )


def table_name(group: str, half: str) -> str:
    """Of the weights for the "sparse" or "dense" half of a group's rows."""
    return {LABELS: half, PAIRS: PAIRS}.get(group, f"{group} {half}")


def _room_for(data: Dataset, operation: str, n: int) -> tuple[Ints, NDArray[np.float64]]:
    """For n outputs of each example, and their scores."""
    if not data.structure.provides(operation):
        raise InputError(f"the structure {data.structure.name!r} has no {operation}")
    if n > MAX_ALTERNATIVES:
        raise InputError(f"n is {n:,}, and the limit is {MAX_ALTERNATIVES:,}")
    size = n * int(data.site_starts[-1])
    require_memory(30 * size, f"{n:,} outputs for each example", "Give fewer examples at once.")
    return np.zeros(size, np.int32), np.zeros((len(data.n_sites), n))
