import numpy as np
import pytest

from tests.toy import tagged_words


@pytest.fixture(scope="session")
def corpus():
    """Dicts with every kind of value, zeros too, and labels with pairs that never occur."""
    words, y = tagged_words(80)
    rng = np.random.default_rng(0)

    def features(word):
        return {
            "word": word,
            "is": word[-1] == "0",
            "size": float(rng.random()),
            "more": {"end": word[-1], "parts": ["é", word[:2]], "count": int(word[1]) // 3},
        }

    return [list(map(features, sequence)) for sequence in words], y
