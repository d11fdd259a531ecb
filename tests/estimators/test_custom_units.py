import pickle

import numpy as np
import pytest

from structlearn import StructuredPredictor, load

rng = np.random.default_rng(0)
X = [{"signal": rng.normal(), "noise": rng.normal(0, 1000)} for _ in range(60)]
y = [1 if x["signal"] > 0 else -1 for x in X]


class Sign:
    def features(self, x, y):
        return {name: y * value for name, value in x.items()}

    def argmax(self, x, w, gold=0):
        return 1 if 2 * sum(w[name] * value for name, value in x.items()) > gold else -1

    argmax_with_cost = argmax

    def cost(self, x, gold, y):
        return float(gold != y)


@pytest.mark.parametrize("loss", ["hinge", "perceptron"])
def test_a_large_feature_does_not_drown_the_others(loss, tmp_path):
    model = StructuredPredictor(Sign(), loss).fit(X, y)
    assert model.score(X, y) > -0.05
    assert model.predict(X) == [Sign().argmax(x, model.coef_) for x in X]
    shares = {share.feature: (share.value, share.weight) for share in model.explain(X[0], 1).shares}
    assert shares["noise"] == pytest.approx((X[0]["noise"], model.coef_["noise"]))

    model.save(tmp_path / "model")
    for again in load(tmp_path / "model", Sign()), pickle.loads(pickle.dumps(model)):
        assert dict(again.coef_) == pytest.approx(dict(model.coef_))
        again.partial_fit([x | {"new": 1.0} for x in X], y)
        assert again.score(X, y) > -0.1
