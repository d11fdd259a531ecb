import numpy as np

from structlearn.structures import Multiclass
from tests.structures.suite import StructureSuite, label_row


class TestMulticlass(StructureSuite):
    def example(self, rng):
        structure = Multiclass(int(rng.integers(1, 20)))
        outputs = [[label] for label in range(structure.n_labels)]
        return structure, np.ones(1, np.int32), label_row(structure), outputs

    def counts(self, structure, shape, output):
        return np.eye(structure.stride)[output[0]]
