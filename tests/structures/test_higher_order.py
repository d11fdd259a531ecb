import itertools

import numpy as np

from structlearn.structures.chain import Chain
from structlearn.structures.higher_order import HigherOrderChain
from tests.structures import test_chain
from tests.structures.suite import StructureSuite, label_row


class TestHigherOrderChain(StructureSuite):
    def example(self, rng):
        n_labels, n_tokens = [(1, 4), (2, 1), (2, 2), (2, 7), (3, 5), (9, 3)][rng.integers(6)]
        lengths = rng.integers(3, 6, rng.integers(1, 14))
        runs = {tuple(rng.integers(n_labels, size=length).tolist()) for length in lengths}
        chain = HigherOrderChain(n_labels, (), sorted(runs, key=lambda run: (len(run), run)))
        blank = np.append(
            chain.groups()["runs"].blank, np.tile(label_row(chain), n_labels + 2 + n_tokens)
        )
        outputs = list(itertools.product(range(n_labels), repeat=n_tokens))
        return chain, np.array([n_tokens], np.int32), blank, outputs

    def counts(self, structure, shape, output):
        runs = np.zeros(structure.run_size)
        for at, run in enumerate(structure.runs):
            runs[at] = sum(tuple(output[i : i + len(run)]) == run for i in range(len(output)))
        first_order = test_chain.TestChain().counts(Chain(structure.n_labels), shape, output)
        return np.append(runs, first_order)
