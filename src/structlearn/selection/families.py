"""The families that `compare` trains, each made from the user's one estimator."""

import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.access import check_arguments, generative_twin
from structlearn.losses import LOSSES
from structlearn.selection.examples import Examples
from structlearn.selection.search import Search, copy_with, plan_search
from structlearn.selection.tree import FeatureTree
from structlearn.selection.tuning import check_estimator
from structlearn.storage.model_file import model_to_bytes
from structlearn.tasks import costs
from structlearn.tasks.base import Task

GENERATIVE, TREE = "generative", "tree"


def plan_families(
    estimator: Any, names: Iterable[str] | None, train: Examples | None = None
) -> dict[str, Search]:
    """Checks every family's arguments, so that none fails after others have trained.

    Without `train` the searches serve only as that check, since class weights need the labels.
    """
    check_estimator(estimator)
    if not hasattr(estimator, "loss"):
        raise InputError(
            "compare needs an estimator with a loss, such as SequenceTagger or LinearClassifier. "
            f"It makes the {type(estimator).__name__} from that."
        )
    check_arguments(estimator)
    task = estimator.__structlearn_task__()
    trees = [TREE] if task.reads_rows and not task.has_sites else []
    if names is None:
        names = [name for name in (GENERATIVE, *task.losses, *trees) if _suits(estimator, name)]
    valid = [GENERATIVE, *dict.fromkeys([*LOSSES, *task.losses]), *trees]
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not listed:
        raise InputError(f"families must name at least one of {', '.join(valid)}")
    return {
        name: _search(estimator, name, train)
        for name in (arguments.choice("a family", x, valid) for x in listed)
    }


def model_bytes(estimator: Any) -> int:
    if isinstance(estimator, FeatureTree):
        return estimator.n_bytes()
    return len(model_to_bytes(estimator.__structlearn_model__()))


def _search(estimator: Any, family: str, train: Examples | None) -> Search:
    if family == GENERATIVE:
        task, twin = (
            estimator.__structlearn_task__(),
            generative_twin(copy_with(estimator, constraints=None)),
        )
        if task.decode != "map" or _has_uneven_costs(task):
            twin.set_params(decode="min_cost", cost=_weighted_cost(task, train))
        return plan_search(twin)
    if family == TREE:
        features = _with_loss(estimator, "perceptron").set_params(max_iter=1)
        return plan_search(FeatureTree(features, cost=estimator.cost))
    member = _with_loss(estimator, family)
    return plan_search(member, l1=member.l1)


def _suits(estimator: Any, family: str) -> bool:
    try:
        _search(estimator, family, None)
    except InputError:
        return False
    return True


def _has_uneven_costs(task: Task) -> bool:
    return task.class_weight is not None or not isinstance(task.cost, str)


def _weighted_cost(task: Task, train: Examples | None) -> Any:
    """For a model that takes no class weights."""
    if task.class_weight is None or train is None:
        return task.cost
    matrix = costs.cost_matrix(task.cost, train.labels)
    weights = costs.class_weights(task.class_weight, train.labels, train.gold().totals)
    return (1 - np.eye(len(weights)) if matrix is None else matrix) * weights[:, None]


def _with_loss(estimator: Any, loss: str) -> Any:
    """A copy that keeps the shared arguments as far as they mean something to this loss."""
    member = copy_with(estimator, loss=loss, l2="auto", warm_start=False, verbose=False)
    if loss != estimator.__structlearn_task__().loss_class().name:
        member.set_params(solver="auto", solver_options=None)
    if loss == "perceptron":
        member.set_params(l1=0.0)
    task = member.__structlearn_task__()
    if not task.metrics:  # It is judged by its own `score`, which follows its cost.
        return member
    if not task.gives_probabilities():
        member = copy_with(member, decode="map")
    # Estimators refuse a cost or class weights that would have no effect. A family is judged by
    # them all the same, so one that cannot train with them decodes by them if it can.
    decoding = {"decode": "min_cost"} if _has_uneven_costs(task) else {}
    plain = {"cost": type(task).cost, "class_weight": None}
    for changes in ({}, decoding, {"cost": plain["cost"]}, {"class_weight": None}):
        with contextlib.suppress(InputError):
            check_arguments(candidate := copy_with(member, **changes))
            return candidate
    return copy_with(member, **plain)
