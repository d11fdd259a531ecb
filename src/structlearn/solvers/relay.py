"""Visits examples on several threads, with a result that does not depend on their timing.

A visit has three legs: `score` reads the weights, `judge` does inference, and `update` writes them.
One thread runs all the first and last legs, in a fixed order, so the weights stay in its cache and
need no lock. It scores a few examples ahead of the one that it updates. Any thread may judge.

Where scoring takes most of the time, the threads instead score and judge a few examples together,
in a round, at the end of which one thread makes their updates.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from structlearn._arrays import Longs
from structlearn._kernels.atomics import advance, observe, publish, relax
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.records import Record
from structlearn.objective.objective import Objective
from structlearn.solvers.dual import DualSolver
from structlearn.structures.workspace import Workspace

_LAG, _ROUND = 2, 4
"""The updates that an example's scores have missed. So few cost no passes."""
_FEWEST_OPERATIONS, _FEWEST_EXAMPLES = 1500, 300
"""A shorter visit is over before another core has its scores. Among fewer, a lag would tell."""
_ALIKE = 16
"""So many visits are sorted by size, so that the threads seldom wait for each other."""
_LINE = 16
_READY, _CLAIMED, _ENDED, _JUDGED = range(0, 4 * _LINE, _LINE)
"""Counters, each in a cache line of its own. There is one of the last for each workspace."""
_FAIR_SHARE = 0.75
"""A thread that had less of the time than this has no core to itself."""


class RelayedSolver(DualSolver):
    @kernel
    def score(self, example: int, space: Workspace) -> None:
        raise NotImplementedError

    @kernel
    def judge(self, example: int, space: Workspace) -> None:
        """It may change only the workspace, and what belongs to the example."""
        raise NotImplementedError

    @kernel
    def update(self, example: int, space: Workspace) -> None:
        raise NotImplementedError


class Relay(Record):
    spaces: list[Workspace]
    """One for each example that is under way."""
    counters: Longs
    order: Longs
    in_rounds: int

    def __init__(self, objective: Objective, in_rounds: bool) -> None:
        operations, team = objective.data.operations[objective.examples], objective.team
        lags = len(operations) >= _FEWEST_EXAMPLES and operations.mean() >= _FEWEST_OPERATIONS
        n_more = (_ROUND - 1 if in_rounds else _LAG) if lags else 0
        spaces = team.spaces[: n_more + 1]
        spaces += [objective.data.workspace() for _ in range(n_more + 1 - len(spaces))]
        super().__init__(
            in_rounds=in_rounds, counters=np.zeros(_JUDGED + _LINE * len(spaces), np.int64)
        )
        self._team, self._spaces, self._operations = team, spaces, objective.data.operations
        self._passes_alone, self._patience = 0, 2

    def run(self, solver: RelayedSolver, order: Longs, *, lags: bool) -> None:
        """While other programs keep the cores busy, ever more passes are made on one thread."""
        self.spaces = self._spaces if lags else self._spaces[:1]
        self.order, self.counters[:] = self._arranged(order), 0
        helpers = [] if self._passes_alone else self._team.spaces[1 : len(self.spaces)]
        calls = [
            (self.lead_rounds if self.in_rounds else self.lead, solver, self._team.spaces[0]),
            *((self.help, solver, x) for x in helpers),
        ]
        shares = self._team.run(self._share_of_time, calls)
        self._passes_alone = max(self._passes_alone - 1, 0)
        if helpers and min(shares) < _FAIR_SHARE:
            self._passes_alone, self._patience = self._patience, 4 * self._patience

    def _share_of_time(self, task: Callable[..., None], *arguments: Any) -> float:
        started, used = time.perf_counter(), time.thread_time()
        try:
            task(*arguments)
        finally:
            self.counters[_ENDED] = 1
        return (time.thread_time() - used + 1e-3) / (time.perf_counter() - started + 1e-3)

    def _arranged(self, order: Longs) -> Longs:
        """An example must not be under way twice at once, so a close repeat is dropped."""
        if len(self.spaces) == 1:
            return order
        blocks = order[: len(order) // _ALIKE * _ALIKE].reshape(-1, _ALIKE)
        sizes = self._operations[blocks]
        sizes[1::2] *= -1
        blocks[:] = np.take_along_axis(blocks, sizes.argsort(kind="stable"), 1)
        lags = range(1, len(self.spaces))
        while len(repeats := np.hstack([np.flatnonzero(order[x:] == order[:-x]) for x in lags])):
            order = np.delete(order, repeats)
        return order

    @kernel
    def lead(self, solver: RelayedSolver, own: Workspace) -> None:
        order, spaces, counters = self.order, self.spaces, self.counters
        for visit in range(len(order) + len(spaces) - 1):
            if visit < len(order):
                solver.score(order[visit], spaces[visit % len(spaces)])
                publish(counters, _READY, visit + 1)
            oldest = visit + 1 - len(spaces)
            if oldest >= 0:
                while observe(counters, _JUDGED + oldest % len(spaces) * _LINE) <= oldest:
                    if not _judge_next(self, solver, own):
                        return
                solver.update(order[oldest], spaces[oldest % len(spaces)])
            if own.cancelled:
                return

    @kernel
    def lead_rounds(self, solver: RelayedSolver, own: Workspace) -> None:
        order, spaces, counters = self.order, self.spaces, self.counters
        for first in range(0, len(order), len(spaces)):
            size = min(len(spaces), len(order) - first)
            publish(counters, _READY, first + size)
            for place in range(size):
                while observe(counters, _JUDGED + place * _LINE) <= first + place:
                    if not _judge_next(self, solver, own):
                        return
            for place in range(size):
                solver.update(order[first + place], spaces[place])

    @kernel
    def help(self, solver: RelayedSolver, own: Workspace) -> None:
        while _judge_next(self, solver, own):
            pass


@inlined
def _judge_next(relay: Relay, solver: RelayedSolver, own: Workspace) -> bool:
    """If any example waits for it. Returns whether the pass goes on."""
    counters, visit = relay.counters, observe(relay.counters, _CLAIMED)
    if visit < observe(counters, _READY) and advance(counters, _CLAIMED, visit):
        place = visit % len(relay.spaces)
        if relay.in_rounds:
            solver.score(relay.order[visit], relay.spaces[place])
        solver.judge(relay.order[visit], relay.spaces[place])
        publish(counters, _JUDGED + place * _LINE, visit + 1)
    else:
        relax()
    return not (observe(counters, _ENDED) or own.cancelled)
