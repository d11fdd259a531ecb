"""From raw text to a full treebank analysis."""

import functools
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, NamedTuple, Self

import numpy as np

from structlearn._arrays import Longs, split
from structlearn.data.documents import ANALYSES, Document, as_treebank, joined
from structlearn.errors import InputError
from structlearn.estimators.base import ModelEstimator, with_arguments
from structlearn.estimators.classifier import LinearClassifier
from structlearn.estimators.parser import DependencyParser
from structlearn.estimators.tagger import SequenceTagger
from structlearn.explaining.tables import require_named_weights
from structlearn.features.embeddings.keeping import keeping_vectors
from structlearn.features.spelling import hashed_matrix
from structlearn.metrics.treebank import treebank_scores
from structlearn.model import Model
from structlearn.tasks import text_parsing as stages
from structlearn.tasks.text_parsing import Stages, TextParsing
from structlearn.tasks.text_parsing.checking import LEMMAS, SENTENCES, TAGS, TREES, WORDS
from structlearn.tasks.text_parsing.lemmas import train_lemmas
from structlearn.tasks.text_parsing.sentences import train_sentences
from structlearn.tasks.text_parsing.tags import Bundles, find_tags
from structlearn.tasks.text_parsing.tokens import train_tokens
from structlearn.tasks.text_parsing.words import train_words
from structlearn.tasks.text_parsing.writing import as_written, straight

_N_FOLDS = 4
_TOL, _FOLD_TOL = 0.02, 0.1
_L2 = {"tokens": 0.3, "sentences": 0.5, "words": 0.1, "lemmas": 0.3}


class _Words(NamedTuple):
    sentences: list[list[str]]
    starts: Longs
    forms: list[str]
    tags: list[Any]
    lemmas: list[str]


@with_arguments
class TextParser(ModelEstimator):
    """Finds sentences, tokens, words, tags, morphology, lemmas and dependency trees in raw text.

    It learns from the documents that `formats.read_documents` gives. A stage whose column is empty
    in them is left out.

    Parameters
    ----------
    features : "auto" or list, default="auto"
        A list of `Words()` and any `Embeddings` and `Lexicon`, for the taggers and the parser.
    projective : bool or "auto", default="auto"
        As for `DependencyParser`.
    n_jobs, random_state
        As for `SequenceTagger`.
    verbose : bool or callable, default=False
        Print the name of each stage as its training begins, or pass ``{"stage": name}`` on.

    Attributes
    ----------
    columns_ : list of str
        Those that it predicts, of "lemma", "upos", "xpos", "feats", "head" and "deprel".
    """

    _task_class = TextParsing

    _: KW_ONLY
    features: Any = "auto"
    projective: bool | str = "auto"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: Any = False

    @keeping_vectors()
    def fit(self, X: Any, y: None = None) -> Self:
        """The documents `X` hold their own analyses."""
        self._check_arguments()
        if y is not None:
            raise InputError("a TextParser takes no y: its documents hold their analyses")
        whole = joined(as_treebank(X), "\n\n")
        forms, columns = stages.composed(whole.tokens), whole.columns
        starts = np.array([0, *(stop for _, stop in whole.sentences)])
        model = self._train_cutting(whole, forms, starts)
        sentences = stages.straightened(split(forms, starts))
        lemmas, *tags = (columns.get(name, ["_"] * len(forms)) for name in ANALYSES[:4])
        words = _Words(sentences, starts, forms, list(zip(*tags, strict=True)), lemmas)
        model.stages |= self._train_words(words, 0, 0)
        if "head" in columns:
            X = stages.for_parser(sentences, self._cross_validated(words))
            trees = split(list(zip(columns["head"], columns["deprel"], strict=True)), starts)
            self._report("trees")
            parser = DependencyParser(projective=self.projective, features=self.features)
            model.stages[TREES] = [self._trained(parser, X, trees)]
        self._adopt(model)
        return self

    def predict(self, X: Any, *, split_sentences: bool = True) -> list[Document]:
        """A document for each x, with offsets into its text.

        An x is a text, in which a blank line always ends a sentence. With `split_sentences=False`
        each of its lines is one sentence. An x may also be a list of one sentence's words, or a
        document, whose words and sentences are kept.
        """
        return stages.analyse(self._fitted_model(), X, not split_sentences, self.n_jobs)

    def score(self, X: Any, y: None = None) -> float:
        """From the raw text of some documents: LAS or, with no trees, the last stage's F1."""
        gold = as_treebank(X)
        scores = treebank_scores(gold, self.predict([document.text for document in gold]))
        return next(scores[x].f1 for x in ("las", "lemmas", "all_tags", "words") if x in scores)

    def explain(self, *_: Any, **__: Any) -> Any:
        """Like `inspect`, it is refused."""
        require_named_weights(self._fitted_model())

    def _adopt(self, model: Model) -> None:
        self._model, self.columns_ = model, stages.learnt_columns(model.stages)

    def _train_cutting(self, whole: Document, forms: list[str], starts: Longs) -> Model:
        offsets = np.array(whole.offsets)
        cuts = np.flatnonzero(np.diff(offsets[:, 0], prepend=-1, append=-1))
        text, firsts, stops = as_written(straight(whole.text), *offsets[cuts[:-1]].T)
        self._report("tokens")
        model = train_tokens(text, stops, self._classifier("tokens"))
        self._report("sentences")
        ends, classify = np.isin(cuts[1:], starts), self._classifier("sentences")
        model.stages[SENTENCES] = [train_sentences(text, firsts, stops, ends, classify)]
        if several := np.flatnonzero(np.diff(cuts) > 1).tolist():
            self._report("multiword tokens")
            tokens = stages.composed(list(map(text.__getitem__, map(slice, firsts, stops))))
            parts = {at: forms[cuts[at] : cuts[at + 1]] for at in several}
            model.stages[WORDS] = [train_words(tokens, parts, self._classifier("words"))]
        return model

    def _train_words(self, words: _Words, first: int, stop: int) -> Stages:
        """The stages of tags and lemmas, without the sentences from `first` to `stop`."""
        trained, (a, b) = {}, words.starts[[first, stop]]
        without = f" without sentences {first + 1} to {stop}" * (stop > 0)
        if set(words.tags) != {("_", "_", "_")}:
            self._report(f"tags{without}")
            weights = 1.0 - np.isin(np.arange(len(words.sentences)), range(first, stop))
            tag = functools.partial(self._tag, words.sentences, weights)
            trained[TAGS] = Bundles(words.tags, words.starts).train(tag)
        if set(words.lemmas) != {"_"}:
            self._report(f"lemmas{without}")
            analyses = list(map(operator.add, zip(words.forms), words.tags))
            given = analyses[:a] + analyses[b:], words.lemmas[:a] + words.lemmas[b:]
            trained[LEMMAS] = [train_lemmas(*given, self._classifier("lemmas"))]
        return trained

    def _cross_validated(self, words: _Words) -> dict[str, Any]:
        """The parser learns from the mistakes that it will meet: those on unseen text."""
        n_sentences = len(words.sentences)
        met: dict[str, list[str]] = defaultdict(list)
        if n_sentences < 4 * _N_FOLDS:
            return stages.with_lemmas({}, words.forms, words.tags, None) | {"lemma": words.lemmas}
        cuts = np.linspace(0, n_sentences, _N_FOLDS + 1).astype(int).tolist()
        for first, stop in itertools.pairwise(cuts):
            fold, own = self._train_words(words, first, stop), slice(*words.starts[[first, stop]])
            tags = words.tags[own]
            if TAGS in fold:
                tags = find_tags(fold[TAGS], words.sentences[first:stop], self.n_jobs)
            for name, cells in stages.with_lemmas(
                fold, words.forms[own], tags, self.n_jobs
            ).items():
                met[name] += cells
        return met

    def _classifier(self, stage: str) -> Any:
        def classify(features: Sequence[Any], labels: Any) -> Model:
            width = 1 << np.clip((len(labels) * len(features)).bit_length(), 12, 21)
            classifier = LinearClassifier(
                l2=_L2[stage], tol=_TOL, solver="sdca", all_pairs=False, fit_intercept=False
            )
            return self._trained(classifier, hashed_matrix(features, int(width)), labels)

        return classify

    def _tag(self, sentences: list[list[str]], weights: Any, labels: list[list[int]]) -> Model:
        tagger = SequenceTagger(features=self.features, tol=_TOL if weights.all() else _FOLD_TOL)
        return self._trained(tagger, sentences, labels, weights)

    def _trained(self, estimator: Any, *data: Any) -> Model:
        estimator.set_params(n_jobs=self.n_jobs, random_state=self.random_state)
        return estimator.fit(*data)._model

    def _report(self, stage: str) -> None:
        if callable(self.verbose):
            self.verbose({"stage": stage})
        elif self.verbose:
            print(f"training {stage}", file=sys.stderr)
