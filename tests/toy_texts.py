"""Seeded texts with people, towns, and institutes that hold a town's name."""

import numpy as np

PEOPLE, TOWNS = ["Ann Lee", "Bo Chen", "Zoë O'Neil", "Carl"], ["Oslo", "New York", "Århus", "Lima"]
FRAMES = ["{} flew to {}.", "Ask {} (of {})!", "😀 {} left  {} today", "we met {},\tin {}"]


def labelled_texts(n, seed=0, nested=False):
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(n):
        person, town, frame = (str(rng.choice(x)) for x in (PEOPLE, TOWNS, FRAMES))
        place = f"Bank of {town}" if nested and rng.random() < 0.5 else town
        text = frame.format(person, place)
        marked = [(person, "PER"), *[(place, "ORG")] * (place != town), (town, "LOC")]
        X.append(text)
        y.append([(text.index(name), text.index(name) + len(name), kind) for name, kind in marked])
    return X, y


def joined(X, y, gap):
    starts = np.cumsum([0, *(len(text + gap) for text in X)]).tolist()
    return gap.join(X), [
        (a + at, b + at, kind) for own, at in zip(y, starts, strict=False) for a, b, kind in own
    ]
