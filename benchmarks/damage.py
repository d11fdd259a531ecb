"""Damaged model files and corpora, tried in a child process under caps on memory and time."""

import multiprocessing
import resource
import tempfile
import traceback
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.timing import report
from tests.hard_inputs.damaged_corpora import (
    CRFSUITE_DATA,
    SAMPLES,
    prepare,
    try_commands_model,
    try_corpus,
    try_crfsuite_model,
)
from tests.hard_inputs.damaged_models import MODELS, try_model

MEMORY, SECONDS, SECONDS_TO_COMPILE = 4 * 2**30, 20, 600
FAULTS = ("failed", "crashed", "hung")
KINDS = {
    "saved models": (try_model, MODELS, 900),
    "CRFsuite models": (try_crfsuite_model, [CRFSUITE_DATA], 200),
    "models, through the commands": (try_commands_model, list(SAMPLES), 300),
    "corpora, through the commands": (try_corpus, list(SAMPLES), 600),
}
TRIALS = [
    (kind, attempt, samples[seed % len(samples)], seed)
    for kind, (attempt, samples, count) in KINDS.items()
    for seed in range(count)
]


def _child(first, folder, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    for name in SAMPLES:
        prepare(name, folder)
    pipe.send("ready")
    for _, attempt, sample, seed in TRIALS[first:]:
        try:
            pipe.send(attempt(sample, seed, folder))
        except Exception:
            traceback.print_exc()
            pipe.send("failed")


def _outcomes(first, folder):
    """Those of the trials from `first` on, until the child ends or hangs."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(first, folder, theirs))
    child.start()
    theirs.close()
    try:
        if not ours.poll(SECONDS_TO_COMPILE) or ours.recv() != "ready":
            raise TimeoutError("the undamaged files took too long")
        for _ in TRIALS[first:]:
            if not ours.poll(SECONDS):
                yield "hung"
                return
            try:
                yield ours.recv()
            except EOFError:
                yield "crashed"
                return
    finally:
        child.kill()
        child.join()


def damage():
    """A trial has "failed" if it gave a traceback, ill-formed output or a misread model."""
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        while len(outcomes) < len(TRIALS):
            outcomes += _outcomes(len(outcomes), Path(folder))
    counts = defaultdict(Counter)
    for (kind, _, sample, seed), outcome in zip(TRIALS, outcomes, strict=True):
        counts[kind][outcome] += 1
        if outcome in FAULTS:
            report(f"{Path(sample).name}, seed {seed}", f"{outcome} ({kind})")
    for kind, own in counts.items():
        names = dict.fromkeys(["refused", "read", *own, *FAULTS])
        report(f"{own.total():,} damaged {kind}", ", ".join(f"{own[n]} {n}" for n in names))
    if not set(FAULTS).isdisjoint(outcomes):
        raise SystemExit("Some damaged files were not handled.")
