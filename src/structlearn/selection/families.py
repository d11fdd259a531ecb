"""The families that `compare` trains, each made from the user's one estimator."""

import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.segmenter import Segmenter
from structlearn.losses import LOSSES
from structlearn.selection.examples import Examples
from structlearn.selection.scoring import training_gold
from structlearn.selection.search import Search, plan_search
from structlearn.selection.tree import FeatureTree
from structlearn.selection.tuning import check_estimator
from structlearn.storage.model_file import model_to_bytes
from structlearn.tasks import costs

GENERATIVE, TREE = "generative", "tree"
_USUAL_LOSSES = ("log", "perceptron", "hinge", "softmax_margin", "risk")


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
    estimator._plan()
    trees = [TREE] if is_classifier(estimator) else []
    if names is None:
        names = [
            *([] if isinstance(estimator, Segmenter) else [GENERATIVE]),
            *_USUAL_LOSSES,
            *trees,
        ]
    valid = [GENERATIVE, *LOSSES, *trees]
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
    return len(model_to_bytes(estimator._model))


def _search(estimator: Any, family: str, train: Examples | None) -> Search:
    if family == GENERATIVE:
        free = {"constraints": None} if hasattr(estimator, "constraints") else {}
        twin = clone(estimator).set_params(**free)._generative_twin()
        if estimator.decode != "map" or _has_uneven_costs(estimator):
            twin.set_params(decode="min_cost", cost=_weighted_cost(estimator, train))
        return plan_search(twin)
    if family == TREE:
        features = _with_loss(estimator, "perceptron").set_params(max_iter=1)
        return plan_search(FeatureTree(features, cost=estimator.cost))
    member = _with_loss(estimator, family)
    return plan_search(member, l1=member.l1)


def _has_uneven_costs(estimator: Any) -> bool:
    return estimator.class_weight is not None or not isinstance(estimator.cost, str)


def _weighted_cost(estimator: Any, train: Examples | None) -> Any:
    """For a model that takes no class weights."""
    if estimator.class_weight is None or train is None:
        return estimator.cost
    gold = training_gold(estimator, train)
    matrix = costs.cost_matrix(estimator.cost, gold.labels)
    weights = costs.class_weights(estimator.class_weight, gold.labels, gold.totals)
    return (1 - np.eye(len(weights)) if matrix is None else matrix) * weights[:, None]


def _with_loss(estimator: Any, loss: str) -> Any:
    """A copy that keeps the shared arguments as far as they mean something to this loss."""
    member = clone(estimator).set_params(loss=loss, l2="auto", warm_start=False, verbose=False)
    if loss != estimator.loss:
        member.set_params(solver="auto", solver_options=None)
    if not LOSSES[loss].smooth:
        member.set_params(decode="map")
    if loss == "perceptron":
        member.set_params(l1=0.0)
    # Estimators refuse a cost or class weights that would have no effect. A family is judged by
    # them all the same, so one that cannot train with them decodes by them if it can.
    decoding = {"decode": "min_cost"} if _has_uneven_costs(estimator) else {}
    for changes in ({}, decoding, {"cost": "hamming"}, {"class_weight": None}):
        with contextlib.suppress(InputError):
            candidate = clone(member).set_params(**changes)
            candidate._plan()
            return candidate
    return member.set_params(cost="hamming", class_weight=None)
