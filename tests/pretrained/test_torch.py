import itertools
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torchcrf

from structlearn.errors import InputError
from structlearn.losses import LOSSES
from structlearn.torch import CRF, ChainScores, SegmentScores, TreeScores, structured_loss
from tests.structures.test_tree import all_heads
from tests.toy_spans import nestings

pytestmark = pytest.mark.filterwarnings("ignore:where received a uint8")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
@pytest.mark.parametrize(("n", "length", "n_tags"), [(5, 7, 3), (1, 1, 1), (24, 120, 37)])
def test_the_layer_equals_pytorch_crf(batch_first, reduction, n, length, n_tags):
    ours, theirs = CRF(n_tags, batch_first).double(), torchcrf.CRF(n_tags, batch_first).double()
    ours.load_state_dict(theirs.state_dict())
    mask = torch.arange(length) < torch.randint(1, length + 1, (n, 1))
    given = random(n, length, n_tags), torch.randint(n_tags, (n, length)), mask
    emissions, tags, mask = (x if batch_first else x.transpose(0, 1) for x in given)
    results = []
    for layer in ours, theirs:
        value = layer(emissions, tags, mask, reduction=reduction)
        uneven = (value * torch.arange(1, value.numel() + 1)).sum()
        results.append(
            [
                value,
                *torch.autograd.grad(
                    uneven, [emissions, *layer.parameters()], materialize_grads=True
                ),
            ]
        )
    torch.testing.assert_close(*results)
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)
    assert ours.decode(emissions) == theirs.decode(emissions)


def test_a_seed_gives_the_parameters_of_pytorch_crf():
    ours, _, theirs = CRF(4), torch.manual_seed(0), torchcrf.CRF(4)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def chain(**options):
    tensors = random(2, 4, 3), random(3, 3), random(3), random(3)

    def score(y):
        pairs = sum(tensors[1][pair] for pair in itertools.pairwise(y))
        return tensors[0][0, range(3), y].sum() + pairs + tensors[2][y[0]] + tensors[3][y[-1]]

    mask, outputs = (
        torch.tensor([[1, 1, 1, 0], [1, 0, 1, 1]]),
        itertools.product(range(3), repeat=3),
    )
    gold = torch.tensor([[0, 2, 1, 0], [1, 1, 1, 0]])
    return tensors, lambda *x: ChainScores(*x, mask), gold, list(map(list, outputs)), score


def segments(nested):
    tensors = random(2, 4, 3, 3), random(3, 3)

    def outermost(y):
        return [x for x in y if not any(x != z and z[0] <= x[0] and x[1] <= z[1] for z in y)]

    def score(y):
        bare = [(t, t + 1, 0) for t in range(3) if not any(x[0] <= t < x[1] for x in y)]
        labels = [label for *_, label in sorted(outermost(y) + bare)]
        total = sum(
            tensors[0][0, start, stop - start - 1, label] for start, stop, label in y + bare
        )
        return total + sum(tensors[1][pair] for pair in itertools.pairwise(labels))

    def scores(*x):
        return SegmentScores(*x, lengths=[3, 4], outside=0, nested=nested)

    outputs = [y for y in nestings(3, [1, 2], 3) if nested or outermost(y) == y]
    return tensors, scores, [[(0, 2, 1), *[(1, 2, 2)] * nested], [(1, 4, 2)]], outputs, score


def trees(projective, labelled):
    arcs = random(2, 4, 5, 2) if labelled else random(2, 4, 5)
    gold, outputs = (
        torch.tensor([[2, 0, 2, -1], [0, 1, 4, 2]]),
        list(map(list, all_heads(3, projective))),
    )
    if labelled:
        gold = torch.stack([gold, gold % 2], -1)
        relations = list(itertools.product(range(2), repeat=3))
        outputs = [list(zip(y, own, strict=True)) for y in outputs for own in relations]

    def score(y):
        return sum(arcs[0, word][part] for word, part in enumerate(y))

    return (arcs,), lambda x: TreeScores(x, [3, 4], projective=projective), gold, outputs, score


CASES = {
    "chain": chain,
    "segments": lambda: segments(False),
    "nested": lambda: segments(True),
    "tree": lambda: trees(False, False),
    "projective": lambda: trees(True, False),
    "relations": lambda: trees(False, True),
}


@pytest.mark.parametrize("case", CASES)
def test_inference_equals_enumeration(case):
    tensors, make, gold, outputs, score = CASES[case]()
    scores, due = make(*tensors), torch.stack(list(map(score, outputs)))
    log_partition = due.logsumexp(0)
    torch.testing.assert_close(scores.log_partition()[0], log_partition)
    marginals = torch.autograd.grad(log_partition, tensors[0])[0]
    torch.testing.assert_close(scores.marginals()[0], marginals[0])
    assert scores.decode()[0] == outputs[due.argmax()]
    ranked = due.argsort(descending=True)[:5]
    assert scores.nbest(5)[0] == [(outputs[at], pytest.approx(due[at].item())) for at in ranked]
    first = gold[0] if isinstance(gold, list) else gold[0, :3].tolist()
    right = score([tuple(x) if isinstance(x, list) else x for x in first])
    for loss, rivals in ("log", log_partition), ("perceptron", due.max()):
        found = structured_loss(scores, gold, loss, reduction="none")[0]
        torch.testing.assert_close(found, rivals - right)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("cost", ["hamming", "zero_one"])
def test_gradcheck(case, loss, cost):
    """The losses that are not smooth are so around random scores."""
    tensors, make, gold, *_ = CASES[case]()
    assert torch.autograd.gradcheck(
        lambda *x: structured_loss(make(*x), gold, loss, cost=cost, reduction="none"), tensors
    )


def test_holes_and_ignored_positions_are_left_out():
    layer, emissions, tags = CRF(3, True), torch.randn(2, 5, 3), torch.randint(3, (2, 5))
    kept = torch.tensor([False, True, False, True, True])
    due = layer(emissions[:, kept], tags[:, kept], reduction="token_mean")
    emissions[:, ~kept] = torch.nan
    torch.testing.assert_close(layer(emissions, tags, kept.expand(2, 5), "token_mean"), due)
    torch.testing.assert_close(layer(emissions, tags.where(kept, -100), None, "token_mean"), due)
    assert layer.decode(emissions, kept.expand(2, 5)) == layer.decode(emissions[:, kept])
    assert layer(emissions, torch.full((2, 5), -100), reduction="token_mean") == 0


def test_partial_labels_have_the_sum_of_their_probabilities():
    layer, emissions = CRF(3).double(), random(3, 1, 3)
    possible = torch.tensor([[[True, False, True]], [[False, True, False]], [[True, True, True]]])
    outputs = torch.tensor(list(itertools.product([0, 2], [1], range(3)))).T
    each = layer(emissions.expand(3, 6, 3), outputs, reduction="none")
    torch.testing.assert_close(layer(emissions, possible), each.logsumexp(0))
    assert torch.autograd.gradcheck(lambda x: layer(x, possible), emissions)


def test_constraints_hold_in_every_method():
    layer = CRF(3, True, constraints="IOB2", labels=["O", "B-X", "I-X"])
    emissions = torch.tensor([[[0.0, 1, 5], [9, 0, 0], [1, 0, 5]]])
    assert layer.decode(emissions) == [[1, 0, 0]]
    assert len(layer.nbest(emissions, 99)[0]) == 13
    assert layer.marginals(emissions)[0, 0, 2] == 0
    layer(emissions, torch.tensor([[1, 2, 0]])).backward()
    assert layer.transitions.grad.isfinite().all()
    assert layer.transitions.grad[0, 2] == 0
    assert layer.state_dict().keys() == torchcrf.CRF(3).state_dict().keys()
    with pytest.raises(InputError, match="example 0 is barred"):
        layer(emissions, torch.tensor([[0, 2, 0]]))


NAMES = ["O", "B-X", "I-X"]


@pytest.mark.parametrize(
    "labels", [dict(enumerate(NAMES)), dict.fromkeys(NAMES).keys(), np.array(NAMES)]
)
def test_labels_come_in_any_ordered_form(labels):
    layer = CRF(3, constraints="IOB2", labels=labels)
    assert layer.decode(torch.tensor([[[0.0, 1, 5]]])) == [[1]]


def test_tags_that_share_a_name_share_its_constraints():
    layer = CRF(4, constraints="IOB2", labels=["O", *NAMES])
    found = {tuple(tags) for tags, _ in layer.nbest(torch.zeros(2, 1, 4), 99)[0]}
    assert found == {*itertools.product(range(3), repeat=2), (2, 3)}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("cost", ["hamming", "zero_one"])
def test_an_example_with_no_output_has_no_loss(case, loss, cost):
    (own, *shared), make, gold, *_ = CASES[case]()
    scores = make(own.index_fill(0, torch.tensor(1), -torch.inf), *shared)
    assert scores.log_partition()[1] == -torch.inf
    with pytest.raises(InputError, match="example 1 is barred"):
        structured_loss(scores, gold, loss, cost=cost)


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_an_overflow_shows_in_its_examples_loss_and_gradient(value):
    layer, emissions = CRF(3, True), torch.randn(3, 4, 3)
    emissions[1, 2, 0] = value
    found = layer(emissions.requires_grad_(), torch.zeros(3, 4, dtype=int), reduction="none")
    found.sum().backward()
    assert found.isnan().tolist() == emissions.grad.isnan().any((1, 2)).tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="example 1 hold NaN"):
        layer.decode(emissions)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:The .grad attribute")
@pytest.mark.parametrize("way", ["bfloat16", "float16", "compiled"])
def test_under_autocast_and_compile(way):
    linear, layer = torch.nn.Linear(4, 3), CRF(3, True)
    x, tags = torch.randn(2, 6, 4), torch.randint(3, (2, 6))

    def loss():
        return -layer(linear(x), tags) + structured_loss(ChainScores(linear(x)), tags, "risk")

    if way == "compiled":
        found = torch.compile(loss, backend="aot_eager")()
    else:
        with torch.autocast("cpu", getattr(torch, way)):
            found = loss()
    results = [
        (y, *torch.autograd.grad(y, [linear.weight, layer.transitions])) for y in (found, loss())
    ]
    torch.testing.assert_close(*results, atol=0.05, rtol=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CRF(3)(random(2, 1, 4), np.zeros((2, 1), int)), r"\(length, batch, 3\)"),
        (lambda: CRF(3)(random(2, 1, 3), np.full((2, 1), 3)), "the tag 3 at position 0"),
        (lambda: CRF(3)(random(2, 1, 3), np.zeros((2, 1, 3), bool)), "no possible tag"),
        (lambda: CRF(3, constraints="IOB2"), "needs `labels=`"),
        (lambda: CRF(2, labels={"O": 0, "B-X": 1}), "names in order"),
        (lambda: CRF(2, labels={"O", "B-X"}), "names in order"),
        (lambda: CRF(3)(random(2, 2, 3), [[0, 1], [0]]), "pad the rows"),
        (lambda: structured_loss(TreeScores(random(1, 2, 3)), [[2, 1]]), "cycle"),
        (lambda: TreeScores(random(1, 2, 2)), r"\(1, 2, 3\)"),
        (lambda: TreeScores(random(1, 2, 3), [3]), "from 0 to 2"),
        (lambda: structured_loss(SegmentScores(random(1, 3, 2, 2)), [[(0, 2, 1)]]), "in no span"),
        (lambda: structured_loss(SegmentScores(random(1, 3, 2, 2)), [[(0, 3, 1)]]), "longer than"),
        (lambda: ChainScores(torch.full((1, 2, 2), -torch.inf)).decode(), "is barred"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_example_and_the_manuals_page(run, monkeypatch, capsys):
    root = Path(__file__).parents[2]
    run("demo --save-data .")
    monkeypatch.setattr(sys, "argv", ["", "train.txt", "test.txt"])
    runpy.run_path(str(root / "examples/network_tagger.py"), run_name="__main__")
    scores = dict(re.findall(r"(.+): F1 ([\d.]+)", capsys.readouterr().out))
    assert float(scores["with a CRF"]) > max(float(scores["the network alone"]), 70)
    page = (root / "docs/pytorch.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```py\n(.*?)```", page, re.DOTALL)), {})
