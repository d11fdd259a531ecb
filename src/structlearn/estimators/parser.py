"""A head and a relation for every word of a sentence."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn.errors import InputError
from structlearn.estimators.base import is_probabilistic, with_arguments
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.tasks.parsing import Parsing


@with_arguments
class DependencyParser(StructuredEstimator, TrainedEstimator):
    """A labelled, arc-factored dependency parser, whose trees have exactly one root.

    One x is a list of words, each a mapping with CoNLL-U's field names. The parser reads "form"
    and, where they are given, "lemma", "upos", "xpos" and "feats". One y is a list of
    ``(head, relation)``. Heads count from 1, and the root is 0.

    The root gets a relation that it had in training, and a relation that only roots had goes
    nowhere else. Words that lack a field which training had are refused.

    Parameters
    ----------
    loss, solver, solver_options, l1, l2, max_iter, warm_start, n_jobs, random_state, verbose
        As for `SequenceTagger`.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        What mistakes cost: 1 for each word with a wrong head or relation, or 1 for a tree with
        any. A matrix or a dict prices relations under the right head, and a wrong head then costs
        as much as the gold relation's dearest mistake.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the cost of missing each relation.
    decode : {"map", "min_cost"}, default="map"
        Predict the tree with the best score, or the one of least expected cost.
    features : "auto" or list, default="auto"
        The built-in features, or a list of `Words()`, which stands for them, and any `Embeddings`,
        `Lexicon`, `Templates` and functions of a sentence. Those score each word's relations to
        its head and its dependents, and vectors also score pairs of words as arcs. Templates
        number the columns as CoNLL-U does, from 1 for the form to 5 for feats.
    projective : bool or "auto", default="auto"
        Whether to forbid crossing arcs. "auto" does if at most 1% of the training arcs cross.
    hash_bits : int or "auto", default="auto"
        Features share about ``2 ** (hash_bits + 1)`` weights. "auto" grows with the training
        data, from 14 to 22.
    tol : float or None, default=None
        Stop when the objective is estimated to be within this fraction of its optimum.
        None is 0.1, or 0.02 if the loss is not convex.

    Attributes
    ----------
    classes_ : ndarray
        The relations, sorted.
    projective_ : bool
    objective_, n_iter_, history_, solver_, l2_
        As for `SequenceTagger`.

    Notes
    -----
    With Universal Dependencies, the rule for roots puts "root" on the root and on no other word. A
    treebank may have several relations on its roots, and use them elsewhere too. Other trees have
    probability 0, in training and in every method. `partial_fit` and warm starts add what their
    trees show.

    "feats" is a string such as ``Case=Nom|Number=Sing``, or a dict. "_", "" and None mean no value.
    Since a word may rightly have none, a missing field is judged by how often words with the same
    "upos" had a value in training. Sentences with no value at all are refused if they have this
    many words of a kind that always had one: 1 for "upos" and "xpos", 2 for "lemma", and 4 for
    "feats", or 3 if no word has that key. So "Yes !" and a pair of links need no "feats". In a
    batch, up to a fifth of the values may be lacking, beyond the share that training lacked.

    The built-in features combine the two words' forms, lemmas, tags and morphology with their
    neighbours, the nearest function words, agreement, the tags between them, and the arc's
    direction and length. Some rely on the names of Universal Dependencies, but any tag set works.

    Further features score a word's relations as a dependent and as a head, to either side. A sparse
    one has weights for the relations that it was seen with. Vectors also score each arc, as the
    dependent's vector times a matrix times the head's, with one matrix for each side. That product
    reads the first 128 numbers, shared among all `Embeddings` and all functions that return arrays
    of 16 numbers or more.

    For projective trees, n-best lists, samples and confidences take time cubic in the words. Where
    arcs may cross, each of the n best is cubic, and each sample takes the fourth power.

    The fastest solver, "sdca", keeps only the likely arcs of each sentence, in under a kilobyte a
    word. With a `tol` below 0.05, or a warm start, it keeps 4 bytes for each pair of words and
    relation: over 1 GB for a treebank of 200,000 words. ``solver="auto"`` then takes it only if
    that is at most an eighth of the memory.

    Examples
    --------
    >>> words = [{"form": "Dogs", "upos": "NOUN"}, {"form": "bark", "upos": "VERB"}]
    >>> parser = DependencyParser().fit([words], [[(2, "nsubj"), (0, "root")]])
    >>> parser.predict([[{"form": "Cats", "upos": "NOUN"}, {"form": "purr", "upos": "VERB"}]])
    [[(2, 'nsubj'), (0, 'root')]]
    """

    _task_class = Parsing

    loss: str = "log"
    _: KW_ONLY
    cost: Any = "hamming"
    class_weight: Any = None
    decode: str = "map"
    features: Any = "auto"
    projective: bool | str = "auto"
    hash_bits: int | str = "auto"
    n_jobs: int | None = None

    @property
    def projective_(self) -> bool:
        return self._model.structure.arguments()["projective"]

    @available_if(is_probabilistic)
    def predict_confidence(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each word, the probability that `predict` gives it the right head and relation."""
        model, data = self._dataset(X, allowed)
        codes = model.decode(data, self.n_jobs)
        return self.__structlearn_task__().confidences(model, data, codes, self.n_jobs)

    def _generative_twin(self) -> Any:
        raise InputError("a dependency parser has no joint loss. Use log, the default.")
