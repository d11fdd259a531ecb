"""A user's subclass with an `__init__` of its own."""

import pickle

from sklearn.base import clone

from structlearn import SequenceTagger, load

X, y = [["a", "b"]], [["O", "NAME"]]


class Eager(SequenceTagger):
    def __init__(self, price=500):
        super().__init__(decode="min_cost", cost={("NAME", "O"): price})
        self.price = price


def test_arguments_that_it_fixes_are_saved(tmp_path):
    tagger, path = Eager(price=900).fit(X, y), tmp_path / "model"
    tagger.save(path)
    pickled = pickle.loads(pickle.dumps(tagger))
    for copy in (tagger, clone(tagger).fit(X, y), pickled, load(path), Eager.load(path)):
        assert copy.predict(X) == [["NAME", "NAME"]]
        assert copy.cost == {("NAME", "O"): 900}
    assert repr(Eager.load(path)) == "Eager(price=900)"
