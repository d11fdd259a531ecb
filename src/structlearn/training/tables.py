"""Which weights a new model has, and which of them remain after training."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, Longs, aligned_zeros, starts_of
from structlearn._importing import sparse
from structlearn.data.labels import Label
from structlearn.features.base import Encoder
from structlearn.linear.base import Table
from structlearn.linear.bilinear import BilinearTable, VectorRows, n_bilinear_rows
from structlearn.linear.dense import DenseTable
from structlearn.linear.hashed import HashedRows, HashedTable
from structlearn.linear.layout import Layout
from structlearn.linear.patterns import check_number_of_weights, choose_pairs
from structlearn.linear.pooled import PooledTable
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.model import Model, table_name
from structlearn.objective.dataset import check_room
from structlearn.structures.base import LABELS, Structure
from structlearn.structures.chain import TRANSITIONS
from structlearn.structures.graph.parts import PAIRS, PairParts
from structlearn.tasks.base import WeightChoice
from structlearn.training.carrying import earlier_pairs

INTERCEPT, AGREEMENT = "intercept", "agreement"
_AGREEMENT_GAIN = 3.0
"""So the one weight that rewards every label alike for agreeing has a ninth of the penalty."""


@dataclass(frozen=True)
class Usage:
    """Of the sparse features of one group of parts. Those of batches add up."""

    n_rows: int
    counts: Longs
    pairs: Any = None
    """[attribute, column], stored where they were seen together. None if all have a weight."""

    def __add__(self, other: "Usage") -> "Usage":
        pairs = None if self.pairs is None else self.pairs + other.pairs
        return Usage(self.n_rows + other.n_rows, self.counts + other.counts, pairs)


def usage_of(
    structure: Structure, rows: Rows, seen: Ints | None = None, min_count: int = 1
) -> dict[str, Usage]:
    """For each group with sparse features.

    `seen` has the codes of the sites, or -1, and may hold several labellings as rows of a matrix.
    """
    site_starts, usage = rows.example_starts * structure.sites_per_row, {}
    for group, grouped in ({LABELS: rows} | rows.others).items():
        if (entries := grouped.sparse) is None:
            continue
        pairs = None
        if seen is not None:
            gold = [structure.gold_columns(group, one, site_starts) for one in np.atleast_2d(seen)]
            columns = np.arange(structure.groups_and_views()[group].width)
            pairs = choose_pairs(
                entries, np.vstack(gold), columns, all_pairs=False, min_count=min_count
            )
        usage[group] = Usage(len(entries.starts) - 1, entries.counts, pairs)
    return usage


def new_model(
    choice: WeightChoice,
    structure: Structure,
    encoder: Encoder,
    labels: list[Label],
    rows: Rows,
    usage: dict[str, Usage] | None = None,
    previous: Model | None = None,
) -> Model:
    """A model with zero weights, and with a place for each of those of `previous`.

    `rows` may be any part of the corpus whose `usage` is given. Without it, all pairs have weights.
    """
    check_room(structure, rows)
    # Labels and transitions number their features together, and each has only those that it uses.
    # Without `usage`, which of them will use a feature is yet to be seen.
    least = choice.min_count if choice.min_count > 1 else int(TRANSITIONS in (usage or ()))
    groups, usage = structure.groups_and_views(), usage or usage_of(structure, rows)
    earlier = {} if previous is None else previous.layout.tables
    tables: dict[str, Table] = {}
    for group, grouped in ({LABELS: rows} | rows.others).items():
        if group not in groups:
            continue
        width, stride = groups[group].width, len(groups[group].blank)
        if isinstance(grouped, HashedRows):
            name = table_name(group, HashedTable.kind)
            tables[name] = HashedTable(group, (grouped.n_rows, width), stride)
        if isinstance(grouped, VectorRows):
            shape = (n_bilinear_rows(grouped.vectors.shape[1]), width)
            tables[table_name(group, BilinearTable.kind)] = BilinearTable(group, shape, stride)
        if grouped.sparse is not None:
            name, parts = table_name(group, "sparse"), np.flatnonzero(groups[group].blank == 0)
            pairs = _chosen_pairs(group, usage[group], parts, least)
            if previous is not None and name in earlier:
                pairs = pairs + earlier_pairs(previous, name, structure, labels, pairs.shape)
            tables[name] = SparseTable(group, pairs, stride, counts=usage[group].counts)
        if grouped.dense is not None:
            table = DenseTable(group, (grouped.dense.shape[1], width), stride)
            table.non_negative = group == PAIRS and choice.non_negative_edges
            tables[table_name(group, "dense")] = table
    if choice.pooled_agreement:
        graph, of_states = structure.of_states, np.repeat(range(len(labels)), structure.sublabels)
        assert isinstance(graph, PairParts)
        agreeing = graph.pair_parts[np.equal.outer(of_states, of_states).ravel()]
        pattern = np.zeros(graph.n_pair_parts)
        pattern[agreeing[agreeing >= 0]] = _AGREEMENT_GAIN
        tables[AGREEMENT] = PooledTable(tables[PAIRS], pattern)
    for name, tied in groups.items():
        if tied.tied_rows and name in choice.tied:
            tables[name] = TiedTable(name, (tied.tied_rows, tied.width), len(tied.blank))
    if choice.intercept or (choice.intercept is None and INTERCEPT in earlier):
        shape, stride = (1, groups[LABELS].width), len(groups[LABELS].blank)
        tables[INTERCEPT] = TiedTable(LABELS, shape, stride, penalised=False)
    layout = Layout(tables)
    check_number_of_weights(layout.size)
    return Model(encoder, structure, labels, layout, aligned_zeros(layout.size))


def _chosen_pairs(group: str, usage: Usage, parts: Longs, least: int) -> Any:
    kept = usage.counts >= least
    if usage.pairs is None:
        pairs = _all_pairs(kept, parts)
    else:
        pairs = usage.pairs if kept.all() else usage.pairs.multiply(kept[:, None]).tocsr()
        pairs.eliminate_zeros()
    if group != TRANSITIONS:
        return pairs
    # A feature that every pair of tokens has gets all its weights, as tied transitions do.
    return pairs + _all_pairs(usage.counts >= max(usage.n_rows, 1), parts)


def _all_pairs(attributes: NDArray[np.bool_], parts: Longs) -> Any:
    check_number_of_weights(int(attributes.sum()) * len(parts))
    columns = np.tile(parts.astype(np.int32), attributes.sum())
    return sparse.csr_array(
        (np.ones(len(columns), bool), columns, starts_of(attributes * len(parts))),
        (len(attributes), parts[-1] + 1),
    )


def intercepts(model: Model) -> Floats:
    """One for each column of the labels' group: zeros if the model has none."""
    if table := model.layout.tables.get(INTERCEPT):
        return table.to_matrix(model.weights[model.layout.slices[INTERCEPT]])[0]
    return np.zeros(model.structure.groups()[LABELS].width)


def compacted(model: Model) -> Model:
    """The same scores, without the tables that only training needs."""
    return _absorbed(_unpooled(model))


def _unpooled(model: Model) -> Model:
    tables = dict(model.layout.tables)
    if not isinstance(pooled := tables.pop(AGREEMENT, None), PooledTable):
        return model
    layout, matrices = Layout(tables), model.layout.to_matrices(model.weights)
    matrices[PAIRS] += pooled.spread(matrices.pop(AGREEMENT))
    return dataclasses.replace(model, layout=layout, weights=layout.from_matrices(matrices))


def _absorbed(model: Model) -> Model:
    """If the encoder absorbs the dense weights, a model that reads their scores."""
    table = model.layout.tables.get("dense")
    if table is None:
        return model
    vectors = [model.weights, *(weights for _, weights in model.voters)]
    matrices = list(map(model.layout.to_matrices, vectors))
    if not model.encoder.absorb(np.hstack([each["dense"] for each in matrices])):
        return model
    selectors = np.eye(len(vectors) * table.shape[1])
    layout = Layout(
        model.layout.tables
        | {"dense": DenseTable(LABELS, (len(selectors), table.shape[1]), table.stride)}
    )
    weights, *voters = (
        layout.from_matrices(each | {"dense": selector})
        for each, selector in zip(matrices, np.hsplit(selectors, len(vectors)), strict=True)
    )
    votes = [votes for votes, _ in model.voters]
    return dataclasses.replace(
        model, layout=layout, weights=weights, voters=tuple(zip(votes, voters, strict=True))
    )
