import numpy as np
import pytest

from structlearn.metrics import tagging_scores
from structlearn.schemes.spelling import SCHEMES, marks_of
from structlearn.tasks.tallies import Gold, score, tag_f1


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_f1_of_coded_tags_is_the_public_metric(scheme):
    """Random tags are often ill-formed, so both must also repair spans alike."""
    rng = np.random.default_rng(0)
    labels = ["O", *(f"{mark}-{kind}" for mark in marks_of(scheme) for kind in "XY")]
    starts = np.append(0, rng.integers(0, 9, 200).cumsum())
    gold, noise = rng.integers(len(labels), size=(2, starts[-1]), dtype=np.int32)
    found, weights = np.where(rng.random(len(gold)) < 0.3, noise, gold), rng.random(200)

    y_true, y_pred = (np.split(np.array(labels)[codes], starts[1:-1]) for codes in (gold, found))
    expected = tagging_scores(y_true, y_pred, sample_weight=weights)
    tallies = tag_f1(Gold(labels, len(labels), gold, starts, weights), found)
    assert expected.unit == "span"
    assert score(tallies) == pytest.approx(expected.overall.f1, rel=1e-12)
