"""A new structure with its estimator: new classes, and an entry in each of three registries."""

import dataclasses

import pytest

import structlearn
from structlearn.estimators.base import with_arguments
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.structures import STRUCTURES
from structlearn.tasks.registry import TASKS
from structlearn.tasks.tagging import Tagging
from tests.estimators import suite
from tests.estimators import test_suite as built_in
from tests.toy_structure import TRIPLES, SecondOrderChain


class SecondOrderTagging(Tagging):
    estimator = "SecondOrderTagger"
    structures = (SecondOrderChain.name,)

    def new_structure(self, summary, previous, plan):
        return SecondOrderChain(len(summary.labels))

    def weight_choice(self, n_labels):
        choice = super().weight_choice(n_labels)
        return dataclasses.replace(choice, tied=(*choice.tied, TRIPLES))


@with_arguments
class SecondOrderTagger(StructuredEstimator, TrainedEstimator):
    _task_class = SecondOrderTagging

    n_jobs: int | None = None


@pytest.fixture(scope="module", autouse=True)
def _registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(STRUCTURES, SecondOrderChain.name, SecondOrderChain)
        patch.setitem(TASKS, SecondOrderTagging.estimator, SecondOrderTagging)
        patch.setattr(structlearn, SecondOrderTagging.estimator, SecondOrderTagger, raising=False)
        yield


class TestSecondOrderTagger(
    suite.EstimatorSuite, suite.Explains, suite.WarmStarts, suite.TakesAllowed, suite.FindsEntities
):
    new, spans = staticmethod(SecondOrderTagger), staticmethod(built_in.Tags.spans)
    X, y, x = built_in.Tags.X, built_in.Tags.y, built_in.Tags.x
    with_new_label = built_in.Tags.with_new_label

    def outputs(self):
        return built_in.TAGGINGS

    def test_it_has_weights_for_triples(self, model):
        assert any(len(weight.labels) == 3 for weight in model.inspect().transitions)
