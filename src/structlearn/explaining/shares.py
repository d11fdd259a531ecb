"""An output's score as a sum of shares.

The score is theta . mu, and each part of theta is a row of features times a column of weights.
So a share is a part's entry of mu, times one feature's value, times one weight.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Floats, Ints, aligned_zeros
from structlearn._importing import sparse
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError
from structlearn.explaining.results import Explanation, Share
from structlearn.explaining.tables import NamedTable, named_tables
from structlearn.model import Model
from structlearn.objective.dataset import Dataset, rows_by_group


class Explainer:
    """Explains outputs of any of these examples, which it encodes once."""

    def __init__(self, model: Model, inputs: Inputs) -> None:
        self._model, self._inputs, self._tables = model, inputs, named_tables(model)
        rows = model.encoder.encode(inputs)
        self._data, self._edges = Dataset(model.structure, model.layout, rows), rows.edges
        self._work = self._data.workspace().work
        self._row_starts = rows.example_starts
        self._rows = rows_by_group(model.structure, rows)
        self._sparse = {
            group: rows.sparse.to_matrix() for group, rows in self._rows.items() if rows.sparse
        }

    @functools.cached_property
    def _predictions(self) -> Ints:
        return self._model.decode(self._data, 1)

    @functools.cached_property
    def _words(self) -> list[str]:
        """Ready-made features come with no text."""
        token_text = self._model.encoder.token_text
        return token_text(self._inputs) if token_text else []

    def explain(
        self, example: int, top: int, output: Ints | None = None, against: Ints | None = None
    ) -> Explanation:
        """The outputs are codes. By default, the prediction is explained."""
        sites = slice(*self._data.site_starts[example : example + 2])
        output = self._predictions[sites] if output is None else output
        theta, mu = (aligned_zeros(int(self._data.linear_map.sizes[example])) for _ in range(2))
        self._data.linear_map.scores(example, self._model.weights, 1.0, 0.0, theta)
        score = self._add_parts(example, output, theta, 1.0, mu)
        if against is not None:
            score -= self._add_parts(example, against, theta, -1.0, mu)
        parts = self._by_group(example, mu)
        shares = [
            share
            for table in self._tables
            for share in self._shares(table, example, parts[table.group])
        ]
        if self._model.structure.arguments().get("sums"):  # A sum over states exceeds their mean.
            rest = score - sum(share.share for share in shares)
            shares.append(
                Share("hidden states", (), "(entropy of the states)", (), rest, 1.0, rest)
            )
        return Explanation(
            output=self._as_given(output),
            against=None if against is None else self._as_given(against),
            score=score,
            shares=sorted(shares, key=lambda share: -abs(share.share)),
            words=self._words[slice(*self._row_starts[example : example + 2])],
            top=top,
        )

    def _add_parts(
        self, example: int, output: Ints, theta: Floats, scale: float, mu: Floats
    ) -> float:
        if not len(output):
            return 0.0
        shape = self._data.shapes[slice(*self._data.shape_starts[example : example + 2])]
        score = self._model.structure.add_output(shape, output, theta, scale, mu, self._work)
        if score == -math.inf:
            raise InputError(
                f"the model can never give {self._as_given(output)!r}, so it has no score"
            )
        return score

    def _as_given(self, output: Ints) -> Any:
        starts = np.array([0, len(output)])
        return self._model.structure.to_outputs(output, starts, self._model.labels)[0]

    def _by_group(self, example: int, mu: Floats) -> dict[str, NDArray[np.float64]]:
        """Matrices [row, column]."""
        groups = self._model.structure.groups()
        offsets = self._data.linear_map.offsets.reshape(-1, len(groups) + 1)[example]
        pieces = np.split(mu, offsets[1:-1])
        return {
            name: parts.reshape(-1, len(group.blank))[:, : group.width]
            for (name, group), parts in zip(groups.items(), pieces, strict=True)
        }

    def _shares(self, table: NamedTable, example: int, mu: NDArray[np.float64]) -> Iterator[Share]:
        mu = mu.sum(axis=0, keepdims=True) if table.is_intercept else mu
        rows, columns = mu.nonzero()
        if table.kind == "tied":
            values = mu * table.parts.columns.divisors()
            for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
                value, weight = float(values[row, column]), float(table.matrix[row, column])
                if weight:
                    name, labels = table.name(row, column)
                    yield Share(table.group, (), name, labels, value, weight, value * weight)
            return
        encoded = self._rows[table.group]
        matrix: Any = self._sparse[table.group] if table.kind == "sparse" else encoded.dense
        first_row = encoded.example_starts[example]
        block, amounts = matrix[first_row + rows], mu[rows, columns]
        edges = None if self._edges is None else self._edges[2 * first_row :]
        sites = [table.parts.rows.sites(row, edges) for row in rows.tolist()]
        labels_of = [table.name(0, column).labels for column in columns.tolist()]
        for name, own in table.vectors():
            shares = amounts * np.einsum("rf,fr->r", block[:, own], table.matrix[own][:, columns])
            lengths, block[:, own] = amounts * np.linalg.norm(block[:, own], axis=1), 0
            for at in np.flatnonzero(shares).tolist():
                length, share = float(lengths[at]), float(shares[at])
                yield Share(
                    table.group, sites[at], name, labels_of[at], length, share / length, share
                )
        entries = sparse.coo_array(block)
        if not entries.nnz:
            return
        weights = table.matrix[entries.col, columns[entries.row]]
        kept, values = weights != 0, entries.data * amounts[entries.row]
        names = table.features(entries.col[kept].tolist())
        found = (array[kept].tolist() for array in (entries.row, values, weights))
        for name, at, value, weight in zip(names, *found, strict=True):
            yield Share(table.group, sites[at], name, labels_of[at], value, weight, value * weight)
