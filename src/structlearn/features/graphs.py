"""Graphs as users give them, and their features."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import starts_of
from structlearn._importing import sparse
from structlearn.data.frames import column_names, column_order, rows_at
from structlearn.data.inputs import Inputs, Sequences, describe
from structlearn.errors import InputError
from structlearn.features.base import Encoder, WrappingEncoder
from structlearn.features.values import VALID_VALUES, first_invalid
from structlearn.linear.rows import Rows, stacked
from structlearn.structures.graph.parts import PAIRS


@dataclasses.dataclass(eq=False)
class Graph:
    """One example for `GraphLabeler`.

    Parameters
    ----------
    nodes : array or sparse matrix [node, feature], or a list of dicts or of lists of names
    edges : array [edge, 2] of node numbers, counting from 0
        List each edge once. Its order matters only to directed edge weights.
    edge_features : array [edge, feature] or None
        None is one feature that is always 1.
    """

    nodes: Any
    edges: Any
    edge_features: Any = None

    def subgraph(self, chosen: Any) -> "Graph":
        """The nodes that a boolean mask chooses, with the edges between them."""
        checked = Graphs([self])
        chosen, edges = np.asarray(chosen), checked.edges[0]
        if chosen.dtype != bool or chosen.shape != (checked.starts[-1],):
            raise InputError("subgraph takes a boolean mask, with one entry for each node")
        inside = chosen[edges].all(axis=1)
        features = None if self.edge_features is None else _rows(self.edge_features, inside)
        return Graph(_rows(self.nodes, chosen), (chosen.cumsum() - 1)[edges[inside]], features)


def _rows(table: Any, chosen: NDArray[np.bool_]) -> Any:
    if isinstance(table, list | tuple):
        return [row for row, wanted in zip(table, chosen, strict=True) if wanted]
    return rows_at(table.tocsr() if sparse.issparse(table) else table, np.flatnonzero(chosen))


class Graphs(Sequences):
    """The nodes of each graph as a sequence, and its checked edges."""

    def __init__(self, examples: Any, name: str = "X") -> None:
        graphs: list[Any] = list(examples) if isinstance(examples, Iterable) else [None]
        for graph in graphs:
            if not isinstance(graph, Graph):
                found = describe(graph if isinstance(examples, Iterable) else examples)
                raise InputError(
                    f"{name} must be a list of Graph(nodes, edges), even for one graph, not {found}"
                )
        for example, graph in enumerate(graphs):
            if (
                isinstance(graph.nodes, np.ndarray)
                and graph.nodes.dtype.kind in "biuf"
                and graph.nodes.ndim != 2
                and graph.nodes.size
            ):
                raise InputError(
                    f"example {example}: nodes must have a row for each node, not shape "
                    f"{graph.nodes.shape}. Reshape them to (nodes, features)."
                )
        super().__init__([graph.nodes for graph in graphs], name)
        self.edges = [
            _edges(graph.edges, n, i)
            for i, (graph, n) in enumerate(zip(graphs, np.diff(self.starts), strict=True))
        ]
        self.edge_columns = [column_names(graph.edge_features) for graph in graphs]
        self.edge_features = [
            _edge_features(graph.edge_features, len(edges), i)
            for i, (graph, edges) in enumerate(zip(graphs, self.edges, strict=True))
        ]

    def refuse_repeated_edges(self) -> None:
        """For weights with no direction, where listing both directions is a common slip."""
        for example, edges in enumerate(self.edges):
            keys = edges.min(axis=1).astype(np.int64) << 32 | edges.max(axis=1)
            order = keys.argsort(kind="stable")
            if len(repeated := order[1:][np.diff(keys[order]) == 0]):
                edge = repeated[0]
                raise InputError(
                    f"example {example}, edge {edge}: {edges[edge].tolist()} joins two nodes that "
                    "an earlier edge joins. List each edge once, or use directed=True."
                )

    def locate(self, row: int) -> str:
        return super().locate(row).replace("token", "node")


def _edges(given: Any, n_nodes: int, example: int) -> NDArray[np.int32]:
    try:
        edges = np.asarray(given)
    except ValueError:
        edges = np.asarray(None)
    if edges.size == 0:
        return np.zeros((0, 2), np.int32)
    if (
        edges.shape[1:] != (2,)
        or edges.dtype.kind not in "iuf"
        or not (edges == edges.round()).all()
    ):
        raise InputError(
            f"example {example}: edges must be pairs of node numbers, in shape (edges, 2), not "
            f"{describe(given)}"
        )
    for is_wrong, problem in (
        ((edges < 0) | (edges >= n_nodes), f"is out of range; the nodes are 0 to {n_nodes - 1}"),
        (edges[:, :1] == edges[:, 1:], "joins a node to itself"),
    ):
        if is_wrong.any():
            edge = is_wrong.any(axis=1).argmax()
            raise InputError(f"example {example}, edge {edge}: {edges[edge].tolist()} {problem}")
    return edges.astype(np.int32)


def _edge_features(given: Any, n_edges: int, example: int) -> NDArray[np.float64]:
    if given is None:
        return np.ones((n_edges, 1))
    try:
        features = np.asarray(given.toarray() if sparse.issparse(given) else given, np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"example {example}: edge_features must be a matrix of numbers, not {describe(given)}"
        ) from None
    features = features[:, None] if features.ndim == 1 else features
    if features.ndim != 2 or len(features) != n_edges or (n_edges and not features.size):
        raise InputError(
            f"example {example} has {n_edges} edges, but edge_features has shape {features.shape}"
        )
    if (entry := first_invalid(features.ravel())) is not None:
        edge, column = divmod(entry, features.shape[1])
        raise InputError(
            f"example {example}, edge {edge}, column {column}: the value is "
            f"{features[edge, column]}, and {VALID_VALUES}"
        )
    return features


class GraphEncoder(WrappingEncoder):
    """The features of nodes come from another encoder. Those of edges are dense."""

    kind = "graph"
    saved = ("inner", "edge_width", "non_negative", "edge_columns")
    edge_columns: Sequence[str] = ()
    """The names by which a data frame's columns go, if training had any."""

    def __init__(
        self, inner: Encoder, edge_width: int, non_negative: bool, edge_columns: Sequence[str] = ()
    ) -> None:
        self.edge_columns = list(map(str, edge_columns))
        if len(self.edge_columns) not in (0, edge_width):
            raise ValueError("the names of the edge features do not fit them")
        self.inner, self.edge_width = inner, int(edge_width)
        self.non_negative = bool(non_negative)

    def other_halves(self) -> dict[str, list[str]]:
        return {PAIRS: [PAIRS]}

    def widths(self) -> dict[str, int]:
        return self.inner.widths() | {PAIRS: self.edge_width}

    def n_features(self, group: str, table_kind: str) -> int | None:
        is_of_edges = (group, table_kind) == (PAIRS, "dense")
        return super().n_features(group, PAIRS if is_of_edges else table_kind)

    def names_at(self, half: str, columns: list[int]) -> list[str]:
        if half == PAIRS:
            names = self.edge_columns or range(self.edge_width)
            return [f"edge feature {names[at]}" for at in columns]
        return self.inner.names_at(half, columns)

    def without_unused(self, used: NDArray[np.bool_]) -> tuple[Self, NDArray[np.bool_]]:
        inner, kept = self.inner.without_unused(used)
        return self.replaced(inner=inner), kept

    def absorb(self, weights: Any) -> bool:
        return self.inner.absorb(weights)

    def encode(self, inputs: Inputs, *, learn: bool = False) -> Rows:
        assert isinstance(inputs, Graphs)
        wanted = self.edge_columns or next(filter(None, inputs.edge_columns), [])
        blocks = []
        for at, features in enumerate(inputs.edge_features):
            if len(features):
                where = f"edge_features of example {at}"
                order = column_order(inputs.edge_columns[at], wanted, where, exact=learn)
                blocks.append(self._checked(features[:, order], at))
        edge_rows = Rows(
            starts_of(list(map(len, inputs.edges))), dense=stacked(blocks, self.edge_width)
        )
        edges = np.vstack([np.zeros((0, 2), np.int32), *inputs.edges]).ravel()
        return dataclasses.replace(
            self.inner.encode(inputs, learn=learn), edges=edges, others={PAIRS: edge_rows}
        )

    def _checked(self, features: NDArray[np.float64], example: int) -> NDArray[np.float64]:
        if features.shape[1] != self.edge_width:
            raise InputError(
                f"example {example} has {features.shape[1]} edge features, but the model has "
                f"{self.edge_width}"
            )
        if self.non_negative and features.min() < 0:
            edge, column = np.argwhere(features < 0)[0]
            raise InputError(
                f"example {example}, edge {edge}, column {column}: the value is "
                f"{features[edge, column]}, "
                "but an associative model's edge features must not be negative"
            )
        return features
