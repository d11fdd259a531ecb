import numpy as np
import pytest

from structlearn.features.views import VIEWS, seen
from tests.features import plain_views

AWKWARD = "aAbB7 .'-ΣΣσςΑİIıßẞǅͅʰ\u0301\u00ad\0\n中😀\udc80\U00010400"


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_is_what_python_makes_of_the_cell(view):
    rng = np.random.default_rng(0)
    draws = [rng.integers(len(AWKWARD), size=n) for n in rng.integers(9, size=3000)]
    cells = ["".join(AWKWARD[at] for at in draw) for draw in draws] + ["x" * 5000, "AAAAAAa11111"]
    cells += [f"A{chr(code)}Σ" for code in [*range(0x500), *rng.integers(0x110000, size=500)]]
    assert seen(view, cells) == list(map(plain_views.VIEWS[view], cells))
