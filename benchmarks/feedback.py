"""Handwritten words, learnt from the number of wrong letters in each of the model's guesses."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks import corpora
from benchmarks.timing import report, timed
from structlearn import SequenceTagger
from structlearn.feedback import FeedbackLearner

EPOCHS = 1000
CHART = Path(__file__).parent.parent / "docs" / "images" / "feedback.svg"


def feedback():
    """Also draws the chart of docs/feedback.md."""
    (X, y), test = corpora.letters(training=True), corpora.letters(training=False)
    supervised = SequenceTagger().fit(X, y)
    reference = [np.sum(own != gold) for own, gold in zip(supervised.predict(X), y, strict=True)]
    learner = FeedbackLearner(SequenceTagger(), classes=range(26))
    checks = set((len(X) * np.geomspace(1, EPOCHS, 25)).astype(int))
    regrets, curve = [], []

    def wrong_letters(word, output):
        cost = np.count_nonzero(output != y[word])
        regrets.append(cost - reference[word])
        if len(regrets) in checks:
            curve.append((len(regrets), 100 * learner.estimator_.score(*test)))
        return cost

    seconds, _ = timed(learner.fit, X, wrong_letters, EPOCHS)
    target = 100 * supervised.score(*test)
    report("OCR letters, supervised", f"accuracy {target:.2f}")
    report(
        f"OCR letters, {len(regrets):,} rounds of feedback",
        f"accuracy {100 * learner.estimator_.score(*test):.2f}, {seconds:.0f} s; regret a round "
        f"{np.mean(regrets[: len(X)]):.2f} in the first epoch, {np.mean(regrets[-len(X) :]):.2f} "
        "in the last",
    )
    _draw(np.array(curve), target, np.cumsum(regrets))


def _draw(curve, target, regret):
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    learning, regretting = figure.subplots(1, 2)
    learning.semilogx(*curve.T, label="from costs")
    learning.axhline(target, color="grey", linestyle="--", label="supervised")
    learning.set(xlabel="Rounds", ylabel="Test accuracy (%)", ylim=(0, 100))
    learning.legend(loc="lower right", frameon=False)
    rounds = np.linspace(0, len(regret) - 1, 100).astype(int)
    regretting.plot(rounds / 1000, regret[rounds] / 1000)
    regretting.set(xlabel="Rounds (thousands)", ylabel="Regret (thousands of letters)")
    CHART.parent.mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "structlearn"}):
        figure.savefig(CHART, metadata={"Date": None})
