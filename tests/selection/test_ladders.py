import math

import pytest

from structlearn.selection.ladders import PENALTY, Measure, given_ladder, walk


def tried(curve, ladder=PENALTY, noise=0.001):
    values = []

    def measure(value):
        values.append(value)
        return Measure(curve(value), noise)

    walk(ladder, measure)
    return values


def peak_at(best):
    return lambda value: 0.9 - 0.02 * abs(math.log10(value / best))


def test_it_stops_after_two_clear_falls():
    assert tried(peak_at(1)) == [10, 3, 1, 0.3, 0.1]


def test_falls_within_the_noise_do_not_stop_it():
    assert tried(peak_at(1), noise=0.1) == list(PENALTY.values)


@pytest.mark.parametrize(("best", "last"), [(1e-3, 3e-4), (300, 1000)])
def test_it_goes_past_an_end_until_the_best_is_inside(best, last):
    assert tried(peak_at(best))[-2:] == [best, last]


def test_it_crosses_a_plateau_of_flattened_models():
    assert 1e-4 in tried(lambda value: 0.5 if value > 5e-4 else peak_at(1e-4)(value))


def test_a_worse_fit_that_did_not_converge_ends_it():
    values = []
    walk(PENALTY, lambda x: values.append(x) or Measure(peak_at(1)(x), 0.1, converged=x > 1))
    assert values == [10, 3, 1, 0.3]


def test_a_perfect_score_ends_it():
    assert tried(lambda value: 1.0 if value <= 3 else 0.9) == [10, 3]


def test_given_values_are_all_tried_from_strong_to_weak_and_no_others():
    assert tried(peak_at(100), given_ladder("l2", [0.1, 5, 1, 0.01, 1])) == [5, 1, 0.1, 0.01]
