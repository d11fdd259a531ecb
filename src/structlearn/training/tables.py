"""Which weights a new model has, and how an earlier model's carry over to it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from structlearn._arrays import Floats, Ints, Longs, aligned_zeros, starts_of
from structlearn.data.labels import Label
from structlearn.features.base import Encoder
from structlearn.linear.base import Table
from structlearn.linear.dense import DenseTable
from structlearn.linear.hashed import HashedRows, HashedTable
from structlearn.linear.layout import Layout
from structlearn.linear.patterns import check_number_of_weights, choose_pairs
from structlearn.linear.pooled import PooledTable
from structlearn.linear.rows import Rows
from structlearn.linear.sparse import SparseTable
from structlearn.linear.tied import TiedTable
from structlearn.model import Model, table_name
from structlearn.structures.base import LABELS, Structure
from structlearn.structures.chain import TRANSITIONS
from structlearn.structures.graph.parts import PAIRS, PairParts
from structlearn.training.carrying import earlier_pairs

INTERCEPT, AGREEMENT = "intercept", "agreement"
_AGREEMENT_GAIN = 3.0
"""So the one weight that rewards every label alike for agreeing has a ninth of the penalty."""


@dataclass(frozen=True)
class Design:
    structure: Callable[[int], Structure]
    tied: tuple[str, ...] = ()
    """The tied groups of parts that have weights."""
    intercept: bool | None = False
    """None leaves it to the features, which need one if they lie far from zero."""
    all_pairs: bool = True
    min_count: int = 1
    non_negative_edges: bool = False
    pooled_agreement: bool = False
    """Let a few known labels show that neighbours agree, without showing it of each label."""
    mirrored: bool = False
    """Two labels have opposite weights, so a feature needs both."""


def new_model(
    design: Design,
    encoder: Encoder,
    labels: list[Label],
    rows: Rows,
    gold: Ints,
    previous: Model | None = None,
) -> Model:
    """A model with zero weights, and with a place for each of those of `previous`.

    Only the pairs of rows whose gold label is not -1 count as seen. `gold` may hold several
    labellings, as the rows of a matrix.
    """
    seen = seen_columns(design.structure(len(labels)), rows, gold)
    return model_for(design, encoder, labels, {LABELS: rows} | rows.others, seen, previous)


def seen_columns(structure: Structure, rows: Rows, gold: Ints) -> dict[str, Any]:
    """For each group with sparse features, the gold part's column [labelling, row], or -1."""
    site_starts, labellings = rows.example_starts * structure.sites_per_row, np.atleast_2d(gold)
    return {
        group: np.array([structure.gold_columns(group, one, site_starts) for one in labellings])
        for group, own in ({LABELS: rows} | rows.others).items()
        if own.sparse is not None
    }


def model_for(
    design: Design,
    encoder: Encoder,
    labels: list[Label],
    rows: dict[str, Rows],
    seen: dict[str, Any],
    previous: Model | None,
) -> Model:
    """The same, from each group's rows and `seen_columns`."""
    structure = design.structure(len(labels))
    groups, all_pairs = (
        structure.groups(),
        design.all_pairs or (design.mirrored and len(labels) == 2),
    )
    earlier = {} if previous is None else previous.layout.to_matrices(np.ones(previous.layout.size))
    tables: dict[str, Table] = {}
    for group, own in ((group, own) for group, own in rows.items() if group in groups):
        width, stride = groups[group].width, len(groups[group].blank)
        if isinstance(own, HashedRows):
            name = table_name(group, HashedTable.kind)
            tables[name] = HashedTable(group, (own.n_rows, width), stride)
        if own.sparse is not None:
            name = table_name(group, "sparse")
            parts = np.flatnonzero(groups[group].blank == 0)
            pairs = choose_pairs(
                own.sparse, seen[group], parts, all_pairs=all_pairs, min_count=design.min_count
            )
            if group == TRANSITIONS:
                pairs = pairs + _plain_transitions(own, parts)
            if previous is not None and name in earlier:
                pairs = pairs + earlier_pairs(previous, name, structure, labels, pairs.shape)
            tables[name] = SparseTable(group, pairs, stride, counts=own.sparse.counts)
        if own.dense is not None:
            table = DenseTable(group, (own.dense.shape[1], width), stride)
            table.non_negative = group == PAIRS and design.non_negative_edges
            tables[table_name(group, "dense")] = table
    if design.pooled_agreement:
        assert isinstance(structure, PairParts)
        pattern = np.zeros(structure.n_pair_parts)
        pattern[structure.pair_parts[:: len(labels) + 1]] = _AGREEMENT_GAIN
        tables[AGREEMENT] = PooledTable(tables[PAIRS], pattern)
    for name, tied in groups.items():
        if tied.tied_rows and name in design.tied:
            tables[name] = TiedTable(name, (tied.tied_rows, tied.width), len(tied.blank))
    if design.intercept or (design.intercept is None and INTERCEPT in earlier):
        shape, stride = (1, groups[LABELS].width), len(groups[LABELS].blank)
        tables[INTERCEPT] = TiedTable(LABELS, shape, stride, penalised=False)
    layout = Layout(tables)
    check_number_of_weights(layout.size)
    return Model(encoder, structure, labels, layout, aligned_zeros(layout.size))


def _plain_transitions(rows: Rows, parts: Longs) -> Any:
    """A feature that every pair of tokens has gets all its weights, as tied transitions do."""
    assert rows.sparse is not None
    everywhere = rows.sparse.counts >= max(rows.example_starts[-1], 1)
    columns, starts = np.tile(parts, everywhere.sum()), starts_of(everywhere * len(parts))
    return sparse.csr_array(
        (np.ones(len(columns), bool), columns, starts), (len(everywhere), parts[-1] + 1)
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
    if not model.encoder.absorb(np.hstack([own["dense"] for own in matrices])):
        return model
    selectors = np.eye(len(vectors) * table.shape[1])
    layout = Layout(
        model.layout.tables
        | {"dense": DenseTable(LABELS, (len(selectors), table.shape[1]), table.stride)}
    )
    weights, *voters = (
        layout.from_matrices(own | {"dense": selector})
        for own, selector in zip(matrices, np.hsplit(selectors, len(vectors)), strict=True)
    )
    votes = [votes for votes, _ in model.voters]
    return dataclasses.replace(
        model, layout=layout, weights=weights, voters=tuple(zip(votes, voters, strict=True))
    )
