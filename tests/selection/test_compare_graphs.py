import numpy as np
import pytest

from structlearn import Graph, GraphLabeler, compare
from structlearn.graphs import grid_edges

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def data():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [12, 4])
    X = [Graph(rng.normal(labels)[:, None], *grid_edges((4, 4))) for _ in range(8)]
    return X[:5], [labels] * 5, X[5:], [labels] * 3


@pytest.mark.parametrize("given", [{"class_weight": "balanced"}, {"cost": {(1, 0): 4}}])
def test_a_family_that_cannot_decode_by_cost_on_loops_is_skipped(data, given):
    result = compare(GraphLabeler(max_iter=2, **given), *data, families=["marginal", "log"])
    assert list(result.families) == ["marginal"]
    assert "without loops" in result.skipped["log"]


def test_the_solver_goes_to_the_loss_that_auto_means(data, tmp_path):
    labeler, page = GraphLabeler(solver="sgd", max_iter=2), tmp_path / "report.html"
    result = compare(labeler, *data, families=["marginal", "log"], report=page)
    solvers = [family.tuning.estimator.solver for family in result.families.values()]
    assert solvers == ["sgd", "auto"]
    assert "Test nodes under" in page.read_text("utf-8")
