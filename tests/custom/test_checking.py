"""`check_structure` passes right structures, and catches a fault planted in any operation."""

import ast
import itertools

import numpy as np
import pytest

from structlearn.errors import InputError
from structlearn.structures.custom.operations import SIGNATURES
from structlearn.testing import check_structure
from tests.custom import users
from tests.custom.users import COSTS, Classes, NamedClasses, SparseClasses, Tags, changed

X = users.rows(3)[0]
RIGHT = Classes()
_calls = itertools.count()


@pytest.mark.parametrize(
    ("structure", "inputs"),
    [
        (Classes(), X),
        (Classes(1e4), X * 1e6),
        (Classes(), np.zeros((1, 2))),
        (SparseClasses(), X[:1]),
        (NamedClasses(), [{"a": 1.0}, {"b": 2.0, "a": -1.0}, {}]),
        (Tags(), users.sequences(4)[0]),
    ],
)
def test_right_structures_pass(structure, inputs):
    due = [name for name in SIGNATURES if hasattr(structure, name)]
    assert check_structure(structure, inputs, structure.outputs) == due


def naive_sums(self, x, w):
    with np.errstate(all="ignore"):
        masses = np.exp(self.scores(x, w))
        return np.log(masses.sum()), np.outer(masses / masses.sum(), x).ravel()


def scaling_x(self, x, w):
    x *= 2
    return RIGHT.argmax(x, w)


def reusing_its_output(self, x, w, output=np.zeros((), int)):  # noqa: B008
    output[...] = RIGHT.argmax(x, w)
    return output


FAULTS = [
    ("features", lambda s, x, y: RIGHT.features(x, y) + next(_calls), "an earlier call"),
    ("features", lambda s, x, y: RIGHT.features(x, y)[y:], "length 11"),
    ("features", lambda s, x, y: RIGHT.features(x, y) * np.nan, "nan"),
    ("argmax", lambda s, x, w: s.scores(x, w).argmin(), "whose score is"),
    ("argmax", lambda s, x, w: s.scores(x, w)[:2].argmax(), "but 2 has"),
    ("argmax", lambda s, x, w: (w.reshape(3, -1)[:, 1:] @ x[1:]).argmax(), "whose score is"),
    ("argmax", lambda s, x, w: RIGHT.argmax(x, w) if w.any() else None, "None, which is not among"),
    ("argmax", scaling_x, "changed x"),
    ("argmax", reusing_its_output, "an output that it gave before"),
    ("cost", lambda s, x, gold, y: float(gold == y), "gold output itself costs 1"),
    ("cost", lambda s, x, gold, y: -COSTS[gold, y], "0 or more"),
    ("argmax_with_cost", lambda s, x, w, gold: s.argmax(x, w), "score plus cost"),
    ("argmax_with_cost", lambda s, x, w, g: (s.scores(x, w) - COSTS[g]).argmax(), "plus cost"),
    ("argmax_with_cost", lambda s, x, w, g: (s.scores(x, w) + COSTS[:, g]).argmax(), "plus cost"),
    ("marginals", lambda s, x, w: s.sums(x, s.scores(x, w) + 1e-3), "log Z is"),
    ("marginals", lambda s, x, w: s.sums(x * 1.001, s.scores(x, w)), "the feature \\d+ is"),
    ("marginals", naive_sums, "inf for log Z"),
    ("marginals_with_cost", lambda s, x, w, g, scale: s.marginals(x, w), "log Z is"),
    ("marginals_with_cost", lambda s, x, w, g, _: RIGHT.marginals_with_cost(x, w, g, 1), "= -0.5"),
    ("nbest", lambda s, x, w, n: RIGHT.nbest(x, w, n)[::-1], "at index 0"),
    ("nbest", lambda s, x, w, n: RIGHT.nbest(x, w, 3)[[0, 2, 1]], "at index 1"),
    ("nbest", lambda s, x, w, n: [s.argmax(x, w)] * n, "more than once"),
    ("nbest", lambda s, x, w, n: RIGHT.nbest(x, w, min(n, 2)), "2 outputs, but 3 exist"),
    ("sample", lambda s, x, w, rng: s.argmax(x, w), "times in 1000"),
    ("sample", lambda s, x, w, rng: rng.integers(3), "times in 1000"),
    ("sample", lambda s, x, w, rng: RIGHT.sample(x, 1.5 * w, rng), "times in 1000"),
    ("sample", lambda s, x, w, rng: next(_calls) % 3, "from rng"),
]


def test_every_operation_has_a_planted_fault():
    assert {name for name, *_ in FAULTS} == set(SIGNATURES)


@pytest.mark.parametrize(("name", "faulty", "message"), FAULTS)
def test_a_planted_fault_is_caught(name, faulty, message):
    with pytest.raises(AssertionError, match=rf"(?s)^{name} is wrong on X\[\d\]: .*{message}"):
        check_structure(changed(**{name: faulty}), X.copy(), RIGHT.outputs)


def test_the_message_is_enough_to_repeat_the_fault():
    def blind_to_b(self, x, w):
        return NamedClasses().argmax({"a": x["a"]}, w)

    structure, inputs = changed(NamedClasses, argmax=blind_to_b), [{"a": 1}, {"a": 1, "b": 1}]
    with pytest.raises(AssertionError, match=r"argmax is wrong on X\[1\]") as caught:
        check_structure(structure, inputs, RIGHT.outputs)
    x, w = map(ast.literal_eval, str(caught.value).split("\nx = ")[1].split("\nw = "))
    assert structure.argmax(x, w) != NamedClasses().argmax(x, w)


def test_an_approximate_search_need_only_give_outputs():
    assert check_structure(changed(exact=False, argmax=lambda *_: 0), X[:1], RIGHT.outputs)
    with pytest.raises(AssertionError, match="not among"):
        check_structure(changed(exact=False, argmax=lambda *_: 3), X[:1], RIGHT.outputs)


def test_an_exception_comes_with_the_arguments():
    with pytest.raises(ZeroDivisionError, match=r"(?s)nbest.* on X\[0\].*w = \[.*n = 2"):
        check_structure(
            changed(nbest=lambda s, x, w, n: [s.argmax(x, w) + 0 // (2 - n)]), X, RIGHT.outputs
        )


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        ([], RIGHT.outputs, "must list some inputs"),
        (X, [0, 1, 2], "be a function"),
        (X, lambda x: [], "no outputs"),
        (X, lambda x: [0, 1, 1], "1 twice"),
        (X, lambda x: itertools.count(), "more than 100,000"),
    ],
)
def test_bad_arguments(inputs, outputs, message):
    with pytest.raises(InputError, match=message):
        check_structure(RIGHT, inputs, outputs)
