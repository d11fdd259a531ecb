"""The `CRF` estimator."""

import os
from collections.abc import Callable, Iterable, Sized
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from structlearn.compat.pycrfsuite import Tagger
from structlearn.compat.pycrfsuite._dumpparser import ParsedDump
from structlearn.compat.pycrfsuite._items import SequenceError
from structlearn.compat.sklearn_crfsuite._model_file import ModelFile
from structlearn.compat.sklearn_crfsuite.metrics import flat_accuracy_score
from structlearn.compat.sklearn_crfsuite.trainer import LinePerIterationTrainer
from structlearn.errors import InputError

_RENAMED = {
    "min_freq": "feature.minfreq",
    "all_possible_states": "feature.possible_states",
    "all_possible_transitions": "feature.possible_transitions",
    "pa_type": "type",
}
_NOT_PARAMETERS = ("algorithm", "verbose", "model_filename", "keep_tempfiles", "trainer_cls")
"""The arguments that are not parameters of the trainer."""


class CRF(BaseEstimator):
    """A linear-chain CRF with sklearn-crfsuite's arguments, where None is CRFsuite's default.

    `model_filename` names the file that `fit` writes or, without `fit`, the model to use.
    The fitted attributes are None while there is no model.
    """

    training_log_: Any = None
    _file: ModelFile | None = None
    _tagger: Tagger | None = None
    _dump: ParsedDump | None = None

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: Any = None,
        keep_tempfiles: bool = False,
        trainer_cls: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.num_memories = num_memories
        self.epsilon = epsilon
        self.period = period
        self.delta = delta
        self.linesearch = linesearch
        self.max_linesearch = max_linesearch
        self.calibration_eta = calibration_eta
        self.calibration_rate = calibration_rate
        self.calibration_samples = calibration_samples
        self.calibration_candidates = calibration_candidates
        self.calibration_max_trials = calibration_max_trials
        self.pa_type = pa_type
        self.c = c
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.variance = variance
        self.gamma = gamma
        self.verbose = verbose
        self.model_filename = model_filename
        self.keep_tempfiles = keep_tempfiles
        self.trainer_cls = trainer_cls

    def __sklearn_is_fitted__(self) -> bool:
        return self._file is not None or self.model_filename is not None

    def __getstate__(self) -> dict[str, Any]:
        file = self._file
        if file is None:
            data = self._tagger._data if self._tagger else self.modelfile.on_disk()
            file = ModelFile(self.model_filename, self.keep_tempfiles, data) if data else None
        return dict(super().__getstate__()) | {"_file": file, "_tagger": None, "_dump": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Also that of sklearn-crfsuite's own class, whose older releases keep fewer arguments."""
        state = vars(CRF()) | state
        state.pop("_info_cached", None)
        if theirs := state.pop("modelfile", None):
            state |= {"model_filename": theirs.filename, "keep_tempfiles": theirs.keep}
            state["_file"] = theirs if theirs.data else None
        super().__setstate__(state)
        if self._file and self._file.on_disk() != self._file.data:  # As on another machine.
            self._file = ModelFile(None, self.keep_tempfiles, self._file.data)

    def fit(self, X: Any, y: Any, X_dev: Any = None, y_dev: Any = None) -> Self:
        """Train. `X_dev` and `y_dev` are scored in `training_log_`, and do not stop training."""
        if (X_dev is None) != (y_dev is None):
            raise InputError("X_dev and y_dev must be given together")
        trainer = self._get_trainer()
        _each(lambda pair: trainer.append(*pair), _pairs(X, y, ""))
        if X_dev is not None:
            _each(lambda pair: trainer.append(*pair, 1), _pairs(X_dev, y_dev, "_dev"), "dev ")
        file = ModelFile(self.model_filename, self.keep_tempfiles, b"")
        trainer.train(file.name, holdout=-1 if X_dev is None else 1)
        file.data = Path(os.fsdecode(file.name)).read_bytes()
        self._file, self._tagger, self._dump = file, None, None
        self.training_log_ = trainer.logparser
        return self

    def _get_trainer(self) -> Any:
        params = {
            _RENAMED.get(name, name.replace("calibration_", "calibration.")): value
            for name in CRF._get_param_names()
            if name not in _NOT_PARAMETERS and (value := getattr(self, name)) is not None
        }
        kind = self.trainer_cls or LinePerIterationTrainer
        return kind(algorithm=self.algorithm, params=params, verbose=self.verbose)

    def predict(self, X: Any) -> NDArray[np.object_]:
        """An array of lists of labels, which is a matrix if all have one length."""
        return np.array(_each(self.predict_single, X), object)

    def predict_single(self, xseq: Any) -> list[str]:
        return self._fitted_tagger().tag(xseq)

    def predict_marginals(self, X: Any) -> NDArray[np.object_]:
        """Like `predict`, with a dict of probabilities in place of each label."""
        return np.array(_each(self.predict_marginals_single, X), object)

    def predict_marginals_single(self, xseq: Any) -> list[dict[str, float]]:
        tagger = self._fitted_tagger()
        tagger.set(xseq)
        labels = tagger.labels()
        return [dict(zip(labels, row, strict=True)) for row in tagger._marginals()]

    def score(self, X: Any, y: Any) -> float:
        """The share of tokens that are labelled correctly."""
        return flat_accuracy_score(y, self.predict(X))

    def _fitted_tagger(self) -> Tagger:
        if (tagger := self.tagger_) is None:
            raise NotFittedError("This CRF has no model: call fit, or give a model_filename")
        return tagger

    @property
    def modelfile(self) -> ModelFile:
        """Its `name` is that of a .crfsuite file with the model."""
        return self._file or ModelFile(self.model_filename, self.keep_tempfiles)

    @property
    def tagger_(self) -> Tagger | None:
        if self._tagger is None and self.__sklearn_is_fitted__():
            tagger, file = Tagger(), self.modelfile
            if file.data is None:
                tagger.open(file.name)
            else:
                tagger.open_inmemory(file.data)
            self._tagger = tagger
        return self._tagger

    @property
    def _info(self) -> Any:
        if self._dump is None and self.tagger_ is not None:
            self._dump = self.tagger_.info()
        return self._dump

    @property
    def classes_(self) -> list[str] | None:
        """The labels, in the order of their first appearance."""
        return None if self.tagger_ is None else self.tagger_.labels()

    @property
    def size_(self) -> int | None:
        """The size of the model's file, in bytes."""
        return self._info and int(self._info.header["size"])

    @property
    def num_attributes_(self) -> int | None:
        return self._info and len(self._info.attributes)

    @property
    def attributes_(self) -> list[str] | None:
        """The attributes that have a weight other than zero."""
        return self._info and list(self._info.attributes)

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """{(attribute, label): weight}."""
        return self._info and self._info.state_features

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """{(label, next label): weight}."""
        return self._info and self._info.transitions


def _each(function: Callable[[Any], Any], sequences: Iterable[Any], kind: str = "") -> list[Any]:
    results = []
    for sequence in sequences:
        try:
            results.append(function(sequence))
        except SequenceError as error:
            raise error.within(f"{kind}sequence {len(results)}") from None
    return results


def _pairs(X: Any, y: Any, suffix: str) -> Iterable[tuple[Any, Any]]:
    """Either may be a generator, so that not all features are in memory at once."""
    if isinstance(X, Sized) and isinstance(y, Sized) and len(X) != len(y):
        raise InputError(f"X{suffix} has {len(X)} sequences, but y{suffix} has {len(y)}")
    return zip(X, y, strict=True)
