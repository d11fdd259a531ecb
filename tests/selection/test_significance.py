import numpy as np
import pytest
from scipy import stats
from seqeval.metrics import f1_score

from structlearn import SequenceTagger
from structlearn.errors import InputError
from structlearn.selection.examples import Examples
from structlearn.selection.scoring import choose_judge
from structlearn.selection.significance import (
    bootstrap_interval,
    jackknife_interval,
    jackknife_p_value,
    jackknife_samples,
    paired_p_value,
)
from structlearn.tasks.tagging import Tagging
from structlearn.tasks.tallies import score

TAGS = np.array(["O", "B-A", "I-A", "B-B", "I-B"])


def rng(seed=0):
    return np.random.default_rng(seed)


def span_tallies(data, predicted):
    trained = Examples(Tagging(), [], [TAGS.tolist()])
    return choose_judge(SequenceTagger(), "f1", trained, []).tally(data, predicted)


def noisy_tags(n, *rates):
    random = rng()
    gold = [random.choice(TAGS, random.integers(1, 15)) for _ in range(n)]
    copies = [
        [np.where(random.random(len(x)) < rate, random.choice(TAGS, len(x)), x) for x in gold]
        for rate in rates
    ]
    gold, *copies = ([tags.tolist() for tags in corpus] for corpus in (gold, *copies))
    return Examples(Tagging(), gold, gold), *copies


def test_tallies_add_up_to_the_span_f1_of_seqeval():
    data, predicted = noisy_tags(80, 0.2)
    assert score(span_tallies(data, predicted)) == pytest.approx(f1_score(data.y, predicted))


def test_a_gold_label_that_is_no_span_tag_is_refused():
    data = Examples(Tagging(), [], [["B-A", "MISC"]])
    with pytest.raises(InputError, match="'MISC'"):
        span_tallies(data, [["B-A", "O"]])


def test_the_interval_is_that_of_scipys_bootstrap():
    tallies = span_tallies(*noisy_tags(120, 0.2))
    expected = stats.bootstrap(
        tallies.T,
        lambda right, total, axis: right.sum(axis) / total.sum(axis),
        paired=True,
        method="percentile",
        random_state=rng(1),
    ).confidence_interval
    assert bootstrap_interval(tallies, rng()) == pytest.approx(tuple(expected), abs=0.003)
    assert bootstrap_interval(tallies, rng()) == bootstrap_interval(tallies, rng())


def test_whole_sequences_are_resampled_not_tokens():
    all_or_nothing = np.array([[50, 50]] * 30 + [[0, 50]] * 10)
    expected = stats.binom.ppf([0.025, 0.975], 40, 0.75) / 40
    assert bootstrap_interval(all_or_nothing, rng()) == pytest.approx(expected, abs=0.026)


@pytest.mark.parametrize(("wins", "losses"), [(15, 6), (9, 10), (3, 0), (40, 2)])
def test_on_flat_data_the_paired_test_is_mcnemars_exact_test(wins, losses):
    outcomes = np.array([(1, 0)] * wins + [(0, 1)] * losses + [(1, 1)] * 70 + [(0, 0)] * 9)
    first, second = (np.column_stack([x, np.ones_like(x)]) for x in outcomes.T)
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert 0 < paired_p_value(first, second, rng()) == pytest.approx(expected, abs=0.012)


def test_on_spans_the_paired_test_agrees_with_trying_every_swap():
    data, *outputs = noisy_tags(10, 0.15, 0.35)
    first, second = (span_tallies(data, predicted) for predicted in outputs)
    both = np.concatenate([first, second])
    expected = stats.permutation_test(
        (np.arange(10), np.arange(10, 20)),
        lambda a, b: score(both[a.astype(int)]) - score(both[b.astype(int)]),
        permutation_type="samples",
    ).pvalue
    assert 0.005 < expected < 0.9
    assert paired_p_value(first, second, rng()) == pytest.approx(expected, abs=0.012)
    assert paired_p_value(first, first, rng()) == 1


def test_the_jackknife_of_a_mean_is_students_t():
    values = rng().normal(0.4, 1, 20)
    means = np.array([values[rows].mean() for rows in jackknife_samples(20, rng())])
    expected = stats.ttest_1samp(values, 0)
    assert jackknife_interval(values.mean(), means) == pytest.approx(expected.confidence_interval())
    assert jackknife_p_value(values.mean(), means) == pytest.approx(expected.pvalue)
    assert jackknife_p_value(0, np.zeros(20)) == 1
