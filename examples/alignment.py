"""Learn edit costs: which letters of English words stand for which sounds, and which are silent."""

from collections import Counter

from structlearn import StructuredPredictor


class Alignment:
    """x is a pair of strings. y lists pairs of their characters, with "-" for a gap."""

    def features(self, x, y):
        return Counter(y)

    def cost(self, x, gold, y):
        return len(steps(y) - steps(gold))

    def argmax(self, x, w):
        return align(*x, lambda i, j, pair: w[pair])

    def argmax_with_cost(self, x, w, gold):
        right = steps(gold)
        return align(*x, lambda i, j, pair: w[pair] + ((i, j, pair) not in right))


def steps(y):
    """Each pair, with the numbers of characters before it in the two strings."""
    found, i, j = set(), 0, 0
    for pair in y:
        found.add((i, j, pair))
        i, j = i + (pair[0] != "-"), j + (pair[1] != "-")
    return found


def align(a, b, score):
    """The dynamic programme of edit distance. best[i, j] aligns a[i:] with b[j:]."""
    best = {}
    for i in range(len(a), -1, -1):
        for j in range(len(b), -1, -1):
            options = []
            for di, dj in (1, 1), (1, 0), (0, 1):
                if (i + di, j + dj) in best:
                    pair = (a[i] if di else "-", b[j] if dj else "-")
                    total, rest = best[i + di, j + dj]
                    options.append((total + score(i, j, pair), [pair, *rest]))
            best[i, j] = max(options, key=lambda option: option[0], default=(0.0, []))
    return best[0, 0][1]


ALIGNED = "knee/-ni- phone/f-on- knot/-not cat/kat lamb/lam- night/ni--t tax-/taks comb/kom-"
rows = [word.split("/") for word in ALIGNED.split()]
X = [(spelling.replace("-", ""), sounds.replace("-", "")) for spelling, sounds in rows]
y = [list(zip(spelling, sounds, strict=True)) for spelling, sounds in rows]
model = StructuredPredictor(Alignment(), "hinge", l2=0.1).fit(X, y)
for found in model.predict([("knight", "nit"), ("climb", "klim")]):
    print(*map("".join, zip(*found, strict=True)))
