"""What `inspect` and `explain` return."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from structlearn.explaining.display import Displayed, Section
from structlearn.structures.base import LABELS
from structlearn.structures.chain import BOUNDARIES

_Item = TypeVar("_Item")


class Weight(NamedTuple):
    group: str
    """The kind of part that it scores, such as "labels" or "transitions"."""
    feature: Any
    labels: tuple[Any, ...]
    weight: float


class Share(NamedTuple):
    """`share` is `value * weight`."""

    group: str
    sites: tuple[int, ...]
    """The positions of its tokens or nodes. Empty if it belongs to the whole example."""
    feature: Any
    labels: tuple[Any, ...]
    value: float
    weight: float
    share: float


@dataclass(frozen=True, repr=False)
class Inspection(Displayed):
    """A model's highest and lowest weights."""

    features: list[Weight]
    """Label by label, in falling order."""
    transitions: list[Weight]
    n_weights: int
    """How many of all the model's weights are not zero."""
    centred: bool
    """Whether each feature's mean over the labels has been taken from its weights."""

    def to_dict(self) -> dict[str, Any]:
        """The same in lists and dicts, as for JSON."""
        return vars(self) | {
            name: [weight._asdict() for weight in getattr(self, name)]
            for name in ("features", "transitions")
        }

    def _summary(self) -> list[str]:
        shown = len(self.features) + len(self.transitions)
        centred = ["These are log-probabilities, less their mean over the labels."] * self.centred
        return [f"{shown:,} of {self.n_weights:,} weights that are not zero", *centred]

    def _sections(self) -> Iterator[Section]:
        by_title = _grouped(
            self.features, lambda w: f"label {w.labels[0]}" if len(w.labels) == 1 else w.group
        )
        for title, weights in by_title.items():
            rows = [(w.weight, _feature(w), _labels(w) * (len(w.labels) > 1)) for w in weights]
            yield Section(title, ("weight", "feature", "labels"), rows)
        for group, weights in _grouped(self.transitions, lambda w: w.group).items():
            rows = [(w.weight, str(w.feature), _labels(w)) for w in weights]
            yield Section(group, ("weight", "feature", "labels"), rows)


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """The score of one output, as a sum of shares.

    A share's `sites` are the positions of a token, of a span's tokens or of an edge's ends. A
    transition belongs to the whole example, and its value is how often it occurs. Values are
    negative for the parts of `against`. The display has the `top` largest shares at each place, and
    the sum of the rest. The groups, here and in an `Inspection`, depend on the estimator:

    - A tagger and an HMM have labels, transitions and boundaries. Each element of a dict's vector
      is a feature, such as ``embedding[3]``. An HMM's shares are not centred.
    - A segmenter also has spans, first and last, since a token's feature has other weights where it
      starts or ends a span.
    - A classifier has labels, and takes a table's row as a dict. With two classes, `coef_` is the
      second's weights less the first's.
    - A multilabel classifier has labels and pairs. The label "3=1" means that column 3 of y is 1.
    - A graph labeler has labels and pairs. Unless it is directed, a pair is in sorted order.
    - A structure of your own has the group features, with no sites or labels.
    """

    output: Any
    against: Any
    """Another output, or None."""
    score: float
    """That of `output`, less that of `against`."""
    shares: list[Share]
    """All that are not zero, the largest in size first."""
    words: list[str]
    """The text of each token, if the model reads any."""
    top: int
    """How many shares are displayed for each token or other part."""

    def by_feature(self) -> dict[Any, float]:
        """Each feature's shares, summed over the example. The largest in size come first."""
        groups = _grouped(self.shares, lambda share: share.feature)
        totals = {feature: _total(shares) for feature, shares in groups.items()}
        return dict(sorted(totals.items(), key=lambda item: -abs(item[1])))

    def to_dict(self) -> dict[str, Any]:
        """The same in lists and dicts, as for JSON."""
        fields = {name: value for name, value in vars(self).items() if name != "top"}
        return fields | {"shares": [share._asdict() for share in self.shares]}

    def _summary(self) -> list[str]:
        if self.against is None:
            return [f"output {self.output!r}", f"score {self.score:+.3f}"]
        return [f"output {self.output!r}", f"against {self.against!r}", f"lead {self.score:+.3f}"]

    def _sections(self) -> Iterator[Section]:
        by_sites = _grouped(self.shares, lambda share: share.sites)
        for sites in sorted(by_sites, key=lambda sites: (not sites, sites)):
            shares = by_sites[sites]
            rows: list[tuple[Any, ...]] = [
                (s.share, _feature(s), _labels(s), f"{s.value:.4g}", f"{s.weight:+.4g}")
                for s in shares[: self.top]
            ]
            if rest := shares[self.top :]:
                rows.append((_total(rest), f"({len(rest):,} more)", "", "", ""))
            title = f"{self._place(sites)}: {_total(shares):+.3f}"
            yield Section(title, ("share", "feature", "labels", "value", "weight"), rows)

    def _place(self, sites: tuple[int, ...]) -> str:
        if not sites:
            return "whole example"
        place = ", ".join(map(str, sites)) if len(sites) < 3 else f"{sites[0]} to {sites[-1]}"
        words = [self.words[site] for site in sites] if self.words else []
        return " ".join(["at", place, *words])


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Any]) -> dict[Any, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _total(shares: list[Share]) -> float:
    return math.fsum(share.share for share in shares)


def _feature(item: Weight | Share) -> str:
    """A token's feature may have weights in several groups, as it has in a segmenter."""
    is_plain = item.group in (LABELS, BOUNDARIES) or len(item.labels) != 1
    return str(item.feature) if is_plain else f"{item.feature} [{item.group}]"


def _labels(item: Weight | Share) -> str:
    return " > ".join(map(str, item.labels))
