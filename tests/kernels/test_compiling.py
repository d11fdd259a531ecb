import pickle
import signal

import numpy as np
import pytest

from structlearn._arrays import LANES, Floats
from structlearn._kernels.compiling import kernel
from structlearn._kernels.interrupts import deferred_interrupt
from structlearn._kernels.lanes import exp, load, store
from structlearn._kernels.random import Random
from structlearn._kernels.records import Record
from structlearn.linear.layout import LinearMap
from structlearn.objective.dataset import Dataset
from structlearn.structures import Multiclass, Structure


@kernel
def exponentiate(values: Floats) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, exp(load(values, at)))


def test_the_vector_exponential_is_accurate():
    values = np.linspace(-700, 700, 80_000)
    expected = np.exp(values)
    exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=2e-13)


@pytest.mark.parametrize(
    "wrong", [np.zeros(8, np.float32), np.zeros(16)[::2], np.zeros((1, 8)), [0.0] * 8]
)
def test_a_wrong_array_never_reaches_a_kernel(wrong):
    with pytest.raises(TypeError, match="contiguous vector of float64"):
        exponentiate(wrong)


def test_a_record_of_the_wrong_class_never_reaches_a_kernel():
    one, wrong = np.ones(1, np.int32), Random(np.random.default_rng(0))
    with pytest.raises(TypeError, match="class Random, not Multiclass"):
        Multiclass(2).sample(one, np.zeros(8), Multiclass(2), one, np.zeros(1), np.zeros(8))
    with pytest.raises(TypeError, match="class Structure, not Random"):
        Record.__init__(object.__new__(Dataset), structure=wrong)
    with pytest.raises(TypeError, match="class Term, not Random"):
        Record.__init__(object.__new__(LinearMap), terms=[wrong])


def test_a_record_survives_pickling():
    copy = pickle.loads(pickle.dumps(Multiclass(11)))
    output = np.zeros(1, np.int32)
    assert copy.argmax(output + 1, np.arange(16.0), output, np.zeros(0)) == 10


def test_a_missing_operation_raises():
    one = np.ones(1, np.int32)
    with pytest.raises(NotImplementedError):
        Structure(2).argmax(one, np.zeros(8), one, np.zeros(0))


def test_ctrl_c_waits_for_the_compiler_and_is_not_lost():
    steps = []

    def compile_and_be_interrupted():
        with deferred_interrupt():
            signal.raise_signal(signal.SIGINT)
            steps.append("finished")

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        compile_and_be_interrupted()
    signal.signal(signal.SIGINT, handler)
    assert steps == ["finished"]
