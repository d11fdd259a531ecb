"""What every estimator must do. A subclass gives a small problem, and lists one input's outputs."""

import json
import pickle

import dask
import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone

from structlearn import compare, load, tune
from tests.hard_inputs.problems import plain


class EstimatorSuite:
    X: list
    y: list
    x: object
    """An input with so few outputs that they can be listed."""
    with_new_label: tuple
    """An X and a y with a label that sorts before the others."""
    metric = "accuracy"
    """The name of what `score` gives."""

    def new(self):
        raise NotImplementedError

    def outputs(self):
        """All those of `x`."""
        raise NotImplementedError

    def sites(self, output):
        """The label that an output gives to each row of `predict_proba`."""
        return list(output)

    def scores(self, model):
        return np.array([model.explain(self.x, output).score for output in self.outputs()])

    def load(self, path):
        return load(path)

    def expected_probabilities(self, model, chances):
        sites = np.array(list(map(self.sites, self.outputs())), object)
        return np.einsum("o,osl->sl", chances, sites[..., None] == model.classes_)

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return cls().new().fit(cls.X, cls.y)

    def test_copies_predict_the_same(self, model, tmp_path):
        model.save(tmp_path / "model")
        copies = self.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))
        for copy in (*copies, clone(model).fit(self.X, self.y)):
            assert plain(copy.predict(self.X)) == plain(model.predict(self.X))
            assert copy.score(self.X, self.y) == model.score(self.X, self.y)
            np.testing.assert_allclose(self.scores(copy), self.scores(model), atol=1e-9)

    def test_dask_keeps_its_weights_and_tells_it_from_another_with_its_arguments(self, model):
        is_fitted = dask.delayed(lambda each: each.__sklearn_is_fitted__(), pure=True)
        *fitted, copy = dask.compute(
            is_fitted(model), is_fitted(clone(model)), model, scheduler="sync"
        )
        assert fitted == [True, False]
        assert plain(copy.predict(self.X)) == plain(model.predict(self.X))

    def test_the_prediction_is_the_best_output(self, model):
        best = self.outputs()[self.scores(model).argmax()]
        assert plain(model.predict([self.x])) == plain([best])

    def test_confidences_equal_enumeration(self, model):
        chances = softmax(self.scores(model))
        assert chances.max() < 0.999
        if hasattr(model, "predict_proba"):
            found = np.squeeze(model.predict_proba([self.x]))
            expected = np.squeeze(self.expected_probabilities(model, chances))
            np.testing.assert_allclose(found, expected, atol=1e-9)
        if hasattr(model, "log_probability"):
            found = model.log_probability([self.x] * len(chances), self.outputs())
            np.testing.assert_allclose(np.exp(found), chances, atol=1e-9)

    def test_few_classes_stand_behind_it(self):
        ours = [cls for cls in type(self.new()).__mro__ if cls.__module__.startswith("structlearn")]
        assert 2 <= len(ours) <= 4

    @pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
    def test_tuning_scores_its_folds_as_score_does(self):
        half, estimator = len(self.y) // 2, self.new()
        train, held_out = (self.X[:half], self.y[:half]), (self.X[half:], self.y[half:])
        values = {"l1": 0.0, "l2": 0.3} if hasattr(estimator, "l2") else {}
        fold = [(range(half), range(half, len(self.y)))]
        tuning = tune(estimator, self.X, self.y, cv=fold, scoring=self.metric, **values)
        alone = clone(estimator).set_params(**tuning.params)
        assert tuning.score == pytest.approx(alone.fit(*train).score(*held_out), abs=0.02)
        assert plain(tuning.estimator.predict(self.X)) == plain(
            alone.fit(self.X, self.y).predict(self.X)
        )


class Compares:
    families = ("log", "perceptron")

    @pytest.mark.filterwarnings("ignore::UserWarning")
    def test_compare_scores_the_test_set_as_score_does(self, tmp_path):
        cut, page = 2 * len(self.y) // 3, tmp_path / "report.html"
        X, y, test = self.X[:cut], self.y[:cut], (self.X[cut:], self.y[cut:])
        result = compare(
            self.new(), X, y, *test, scoring=self.metric, families=self.families, report=page
        )
        assert tuple(result.families) == self.families
        for family in result.families.values():
            assert family.test_score == pytest.approx(family.tuning.estimator.score(*test))
        assert "Worst errors" in page.read_text("utf-8")


class Explains:
    def test_shares_add_up_and_are_made_of_the_weights_that_inspect_lists(self, model):
        explanation, inspection = model.explain(self.x), model.inspect(top=10_000)
        assert explanation.score == pytest.approx(self.scores(model).max())
        assert sum(each.share for each in explanation.shares) == pytest.approx(explanation.score)
        listed = {
            (w.group, w.feature, w.labels): w.weight
            for w in (*inspection.features, *inspection.transitions)
        }
        for each in () if inspection.centred else explanation.shares:
            if each.group == "hidden states":
                assert each.share > 0
                continue
            weight = listed[each.group, each.feature, each.labels]
            if str(each.feature).startswith("vector "):  # Listed by the length of its weights.
                assert abs(each.weight) < weight
            else:
                assert weight == pytest.approx(each.weight)
        assert str(explanation.shares[0].feature) in str(explanation)
        assert str(inspection.features[0].feature) in str(inspection)


class WarmStarts:
    def test_a_new_label_leaves_the_old_scores(self, model):
        frozen = {"solver": "sgd", "solver_options": {"rate": 1e-13}}
        warm = pickle.loads(pickle.dumps(model)).set_params(warm_start=True, **frozen)
        before, after = self.scores(model), self.scores(warm.fit(*self.with_new_label))
        assert len(warm.classes_) == len(model.classes_) + 1
        np.testing.assert_allclose(after - after[0], before - before[0], atol=1e-7)


class TakesAllowed:
    def test_allowed_is_obeyed(self, model):
        outputs, scores = self.outputs(), self.scores(model)
        sites = np.array(list(map(self.sites, outputs)), object)
        for site, labels in enumerate(sites.T):
            for label in set(labels):
                best = outputs[np.where(labels == label, scores, -np.inf).argmax()]
                assert plain(model.predict([self.x], allowed=[{site: label}])) == plain([best])


class FindsEntities:
    def spans(self, output):
        raise NotImplementedError

    def test_the_probabilities_of_entities_equal_enumeration(self, model):
        chances, (entities,) = softmax(self.scores(model)), model.predict_entities([self.x])
        assert [entity[:3] for entity in entities] == self.spans(model.predict([self.x])[0]) != []
        for *span, chance in entities:
            has_it = [tuple(span) in self.spans(output) for output in self.outputs()]
            assert chance == pytest.approx(chances @ has_it)


class HasCommands:
    options = reading = ""
    file = "corpus.txt"
    score_key = "accuracy"

    def text(self, X, y):
        raise NotImplementedError

    def written(self, output):
        """The outputs in what `predict` prints."""
        raise NotImplementedError

    def test_the_commands_answer_as_python_does(self, model, run, tmp_path):
        (tmp_path / self.file).write_text(self.text(self.X, self.y))
        run(f"train {self.file} -o trained.model {self.options}")
        np.testing.assert_allclose(
            self.scores(load("trained.model")), self.scores(model), atol=1e-6
        )
        model.save("saved.model")
        for name in ("trained.model", "saved.model"):
            assert plain(
                self.written(run(f"predict {name} {self.file} {self.reading}").out)
            ) == plain(model.predict(self.X))
            figures = json.loads(run(f"evaluate {name} {self.file} --json {self.reading}").out)
            assert figures[self.score_key] == pytest.approx(model.score(self.X, self.y))


class HasCommandsForSequences(HasCommands):
    def impossible_outputs(self):
        return []

    def test_the_commands_give_pythons_probabilities(self, model, run, tmp_path):
        outputs = [*self.outputs(), *self.impossible_outputs()]
        X = [self.x] * len(outputs)
        (tmp_path / self.file).write_text(self.text(X, outputs))
        model.save("model")
        records = list(
            map(json.loads, run(f"predict model {self.file} --given --nbest 2").out.splitlines())
        )
        given = np.array([record["given_log_probability"] for record in records], float)
        np.testing.assert_allclose(
            np.nan_to_num(given, nan=-np.inf), model.log_probability(X, outputs)
        )
        scores = [score for _, score in model.predict_nbest([self.x], 2)[0]]
        assert [each["score"] for each in records[0]["nbest"]] == pytest.approx(scores)
