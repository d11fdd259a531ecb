"""The trainers: data, parameters and hooks."""

import math
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from structlearn.compat.pycrfsuite import _parameters
from structlearn.compat.pycrfsuite._examples import Examples
from structlearn.compat.pycrfsuite._logparser import TrainLogParser
from structlearn.errors import InputError


class CRFSuiteError(Exception):
    """For `except` clauses. Faults are raised as errors that name their cause, never as codes."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


class BaseTrainer:
    """Collects sequences and trains on them.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default="lbfgs"
    params : dict or None, default=None
        See `params` and `help`.
    verbose : bool, default=True
        Print the log.

    Notes
    -----
    Training differs from python-crfsuite's in these ways:

    - lbfgs makes passes of dual coordinate ascent where that is faster: with 100 sequences or more,
      a penalty, room for 20 iterations, and `num_memories` and the line search left alone. For each
      hundred of `max_iterations`, and at least one hundred, it makes 12 to 20 passes, or 40 under a
      very weak `c2`. That ends nearer the optimum than CRFsuite does. It also stops within a tenth
      of `delta`, and if the passes slow down, L-BFGS takes over. The log has an entry for each
      pass. Its last objective and gradient norm are exact, and the others are estimates.
    - Every `linesearch` backtracks. One that fails gives a warning.
    - l2sgd averages the weights over each epoch, and its rate falls faster.
    - ap, pa and arow make CRFsuite's updates in another order, which is seeded.
    - Training uses the cores that the process is allowed.
    - Paths may be `Path` objects. A model file is replaced only once the new one is whole.
    - The default `feature.minfreq` that `get_params` gives does not count as set, so it keeps
      features whose values add up to less than 0.
    """

    verbose: Any = None

    def __new__(cls, *arguments: Any, **named: Any) -> Any:
        # As in python-crfsuite, a subclass works even if it never calls `__init__`.
        trainer = super().__new__(cls)
        BaseTrainer.select(trainer, "lbfgs")
        BaseTrainer.clear(trainer)
        return trainer

    def __init__(
        self,
        algorithm: str | None = None,
        params: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> None:
        if algorithm is not None:
            self.select(algorithm)
        if params is not None:
            self.set_params(params)
        self.verbose = verbose

    def message(self, message: str) -> None:
        """Receives each piece of the log."""
        if self.verbose:
            print(message, end="")

    def append(self, xseq: Any, yseq: Any, group: int = 0) -> None:
        """Add a sequence of tokens and its labels. `train` can hold out one group."""
        self.__examples.append(xseq, yseq, operator.index(group))

    def clear(self) -> None:
        """Forget all sequences."""
        self.__examples = Examples()

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Choose an algorithm, and set all parameters to its defaults."""
        name = _parameters.ALIASES.get(algorithm.lower(), algorithm.lower())
        if name not in _parameters.DEFAULTS or type != "crf1d":
            raise InputError(
                f"Bad arguments: algorithm={algorithm!r}, type={type!r}. The algorithms are "
                f"{', '.join(_parameters.DEFAULTS)}, and the only type is crf1d."
            )
        self.__algorithm, self.__params = name, dict(_parameters.DEFAULTS[name])

    def train(self, model: Any, holdout: int = -1) -> None:
        """Train, and write the file `model` unless that is "".

        Sequences of the group `holdout` are not trained on, but scored after each iteration.
        """
        # Tagging starts without the solvers and the formats.
        from structlearn.compat.pycrfsuite import _training
        from structlearn.formats.atomic import check_writable

        path = Path(name) if (name := os.fsdecode(model)) else None
        if path is not None and (path.is_file() or path.is_dir() or not path.exists()):
            check_writable(path)
        self._before_train()
        # CRFsuite's default, 0, would drop a feature for having negative values.
        params = dict(self.__params)
        if isinstance(params["feature.minfreq"], _parameters.Unset):
            params["feature.minfreq"] = -math.inf
        problem = (self.__examples, self.__algorithm, params, operator.index(holdout))
        _training.train(*problem, path, _training.Log(self.message))

    def _before_train(self) -> None:
        pass

    def params(self) -> list[str]:
        """The names of the chosen algorithm's parameters."""
        return list(self.__params)

    def get_params(self) -> dict[str, Any]:
        return dict(self.__params)

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def get(self, name: str) -> Any:
        return self.__params[self.__known(name)]

    def set(self, name: str, value: Any) -> None:
        name = self.__known(name)
        self.__params[name] = _parameters.parse(name, value, self.__params[name])

    def help(self, name: str) -> str:
        """What a parameter means."""
        return _parameters.HELP[self.__known(name)]

    def __known(self, name: str | bytes) -> str:
        name = name.decode() if isinstance(name, bytes) else name
        if name not in self.__params:
            raise InputError(
                f"Parameter not found: {name}. Those of {self.__algorithm} are: "
                f"{', '.join(self.__params)}"
            )
        return name


class Trainer(BaseTrainer):
    """A `BaseTrainer` that parses its log into `logparser` and, if verbose, calls its hooks.

    Each hook gets the text of one event, and by default prints it.
    """

    logparser: Any = None

    def _before_train(self) -> None:
        self.logparser = TrainLogParser()

    def message(self, message: str) -> None:
        parser = self.logparser
        if (event := parser.feed(message)) and self.verbose:
            extras = {
                "featgen_progress": [parser.featgen_percent],
                "iteration": [parser.last_iteration],
            }
            getattr(self, f"on_{event}")(parser.last_log, *extras.get(event, []))

    def _show(self, log: str) -> None:
        print(log, end="")

    on_start = on_featgen_end = on_prepared = on_prepare_error = _show
    on_optimization_end = on_end = _show

    def on_featgen_progress(self, log: str, percent: int) -> None:
        self._show(log)

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        self._show(log)
