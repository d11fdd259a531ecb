import pytest

from structlearn.solvers.update_rule import AveragedPerceptron, UpdateRule


@pytest.fixture(autouse=True)
def same_units(monkeypatch):
    """A user's structure has no columns to standardise, so its built-in peer must not either."""
    for rule in (UpdateRule, AveragedPerceptron):
        monkeypatch.setattr(rule, "units", "given")
