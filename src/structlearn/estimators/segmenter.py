"""Labelled spans in a sequence."""

from dataclasses import KW_ONLY
from typing import Any

from structlearn.errors import InputError
from structlearn.estimators.base import with_arguments
from structlearn.estimators.structured import StructuredEstimator
from structlearn.estimators.trained import TrainedEstimator
from structlearn.tasks.segmentation import Segmentation


@with_arguments
class Segmenter(StructuredEstimator, TrainedEstimator):
    """A semi-Markov model, which scores whole spans: a semi-CRF with the default loss.

    One x is what `SequenceTagger` takes. One y is a list of ``(start, stop, label)``, where `stop`
    is the position after the last token. Tokens in no span are outside, and have the label "O".

    A span has the features of its tokens, those of its first and of its last token again with
    weights of their own, its length, its text, and the lists of `lexicon` that hold that text.

    Parameters
    ----------
    nested : bool, default=False
        Whether spans may lie within others. They may not cross, nor have the same two ends.
        `predict_proba` and `allowed` are then about the outermost span around each token.
    max_length : int or None, default=None
        The most tokens in a span. None is the length of the longest in the training data.
    lexicon : list of str, dict of such lists, or None, default=None
        Known words and phrases, which are matched without regard to case or spaces. Each list is
        one feature, and is saved in the model.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        As for `SequenceTagger`, over the labels of tokens. A token with the right label costs 1
        if it wrongly starts a span, or fails to. With `nested`, it is over spans: a missed one
        costs ``cost[label, "O"]``, and a false one ``cost["O", label]``.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted, with "O" if any training token is outside.
    max_length_ : int

    Notes
    -----
    A span labelled "O" is read as outside tokens. If training has no outside token, the model's
    spans cover every sequence.

    A span's length counts both as itself and rounded up to a power of two. It also has the label
    before it, and whether it is first or last in the sequence. Its text is a feature if a span in
    training had that text and it has at most 64 bytes.

    Texts and `lexicon` need words or templates. With templates, the text is the lowest-numbered
    column that they read. A phrase is a string or a list of tokens, and a word matches its
    characters. A changed `lexicon` takes effect at the next `fit`.

    With `nested`:

    - `predict_entities` counts a span at any depth, and ``classes_`` always has "O".
    - Only outermost spans have transitions and the sum of their tokens' features. With words or
      templates, every span also has pairs of its ends, such as its first and last words, or the
      words before and after it.
    - A mislabelled span costs ``cost[label, other]``. Each kind of mistake costs 1 by default, and
      `class_weight` multiplies the cost of missing or mislabelling a span of that label.
    - `scoring` is "f1", "exact_match" or a scorer.

    Examples
    --------
    >>> X = [["Ann", "Lee", "sings"], ["ask", "Bo", "Chen"]]
    >>> segmenter = Segmenter().fit(X, [[(0, 2, "PER")], [(1, 3, "PER")]])
    >>> segmenter.predict([["ask", "Ann", "Chen"]])
    [[(1, 3, 'PER')]]
    """

    _task_class = Segmentation

    loss: str = "log"
    _: KW_ONLY
    nested: bool = False
    max_length: int | None = None
    lexicon: Any = None
    cost: Any = "hamming"
    class_weight: Any = None
    decode: str = "map"
    features: Any = "auto"
    hash_bits: int | None = None
    all_pairs: bool = False
    min_count: int = 1
    boundaries: bool = True
    n_jobs: int | None = None

    @property
    def max_length_(self) -> int:
        return self._fitted_model().structure.arguments()["max_length"]

    def _generative_twin(self) -> Any:
        raise InputError("spans have no model with the joint loss; an HMM takes tags")
