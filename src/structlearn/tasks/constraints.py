"""From the argument `constraints` to the pairs of labels that a chain bars."""

import itertools
import reprlib
import warnings
from collections.abc import Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.data.labels import Label
from structlearn.data.partial import PartlyKnown
from structlearn.errors import InputError
from structlearn.objective.dataset import first_impossible
from structlearn.objective.objective import TrainingSet
from structlearn.schemes import SCHEMES, ill_formed_pairs, scheme_named
from structlearn.structures.base import Structure
from structlearn.structures.chain import EDGE


def read_constraints(constraints: Any) -> tuple[list[str], list[tuple[Any, Any]]]:
    """The schemes, and the pairs."""
    if constraints is None:
        return [], []
    given = constraints.tolist() if isinstance(constraints, np.ndarray) else constraints
    items = list(given) if isinstance(given, list | tuple | Set) else [given]
    schemes = [name for item in items if (name := scheme_named(item))]
    pairs = [(item[0], item[1]) for item in items if _is_pair(item)]
    if len(schemes) + len(pairs) < len(items):
        raise InputError(
            f"constraints must be one of {', '.join(SCHEMES)}, or a list of such names and of "
            f'barred pairs, as in ["IOB2", ("B-LOC", "B-LOC")]; not {constraints!r}'
        )
    return schemes, pairs


def barred_pairs(
    constraints: Any, labels: Sequence[Label], *, warn: bool = True
) -> list[tuple[int, int]]:
    schemes, pairs = read_constraints(constraints)
    numbers: dict[Any, int] = {None: EDGE} | {label: i for i, label in enumerate(labels)}
    # A label that is absent may just be missing from one fold.
    if warn and (unknown := sorted(set(itertools.chain(*pairs)) - numbers.keys(), key=repr)):
        warnings.warn(f"constraints names labels that the model lacks: {unknown}", stacklevel=2)
    pairs += [pair for scheme in schemes for pair in ill_formed_pairs(labels, scheme)]
    return sorted({(numbers[a], numbers[b]) for a, b in pairs if a in numbers and b in numbers})


def warn_of_lost_labels(constraints: Any, labels: Sequence[Label]) -> None:
    """IOB2's tags are all BIOES's too, yet under BIOES they can close no span."""
    for scheme in read_constraints(constraints)[0]:
        follows = np.ones((len(labels) + 1,) * 2, bool)
        follows[tuple(np.array(barred_pairs(scheme, labels), int).reshape(-1, 2).T)] = False
        usable = _reached_from_edge(follows) & _reached_from_edge(follows.T)
        if lost := list(itertools.compress(labels, ~usable)):
            warnings.warn(
                f"No sequence of the model's labels that is well-formed in {scheme} has "
                f"{reprlib.repr(lost)}, so they are never predicted. Was it trained in another "
                "scheme?",
                stacklevel=2,
            )


def _reached_from_edge(follows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    reached = follows[EDGE]
    while ((further := reached | follows[reached].any(axis=0)) != reached).any():
        reached = further
    return reached


def refuse_impossible_gold(chain: Structure, training: TrainingSet) -> None:
    """Partly known labels may admit no output, although no two known neighbours are barred."""
    if not chain.of_states.arguments()["barred"] or training.possible is None:
        return
    example = first_impossible(chain, training.rows, PartlyKnown(training.gold, training.possible))
    if example is not None:
        raise InputError(
            f"the constraints allow no output that agrees with example {example}'s labels"
        )


def _is_pair(item: Any) -> bool:
    return (
        isinstance(item, list | tuple)
        and len(item) == 2
        and all(isinstance(label, str | int | np.integer | None) for label in item)
        and tuple(item) != (None, None)
    )
