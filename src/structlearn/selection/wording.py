"""Numbers as the terminal and the report both show them."""

from dataclasses import dataclass

from structlearn.selection.results import Comparison, Params
from structlearn.tasks.tallies import METRIC_NAMES

# Longer names would not fit a table of 80 columns.
_SHORT = {"max_iter": "epochs", "min_samples_leaf": "leaf"}


@dataclass(frozen=True)
class Scale:
    """The library's own scores are shown in percent, and in tables and charts as errors.

    A scorer's may have any range, so they are shown as they are.
    """

    metric: str

    @property
    def is_share(self) -> bool:
        return self.metric in METRIC_NAMES

    @property
    def name(self) -> str:
        return METRIC_NAMES.get(self.metric, f"{self.metric} score")

    @property
    def quantity(self) -> str:
        return "error" if self.is_share else "score"

    @property
    def axis(self) -> str:
        return "error, %" if self.is_share else "score"

    @property
    def legend(self) -> str:
        if self.is_share:
            return f"An error is 100 minus the {self.name}"
        return f"A higher {self.name} is better"

    def show(self, score: float) -> str:
        return f"{100 * score:.2f}" if self.is_share else f"{score:.4f}"

    def plotted(self, score: float) -> float:
        return 100 * (1 - score) if self.is_share else score

    def cell(self, score: float) -> str:
        return self.show(1 - score if self.is_share else score)

    def span(self, interval: tuple[float, float]) -> str:
        low, high = sorted(map(self.plotted, interval))
        return f"{low:.1f}-{high:.1f}" if self.is_share else f"{low:.3f},{high:.3f}"


def describe_params(params: Params) -> str:
    shown = {name: value for name, value in params.items() if value or name != "l1"}
    return " ".join(
        f"{_SHORT.get(name, name)}={show_value(value)}" for name, value in shown.items()
    )


def show_value(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def table_rows(comparison: Comparison) -> dict[str, dict[str, str]]:
    """For each family, its cells."""
    scale = Scale(comparison.metric)
    return {
        name: {
            "setting": describe_params(result.tuning.params),
            f"tuning {scale.quantity}": scale.cell(result.tuning.score),
            f"train {scale.quantity}": scale.cell(result.train_score),
            f"test {scale.quantity}": scale.cell(result.test_score),
            "95% interval": scale.span(result.interval),
            "p": _p_value(result.p_value),
            "time": _time(result.seconds),
            "size": _size(result.model_bytes),
        }
        for name, result in comparison.families.items()
    }


def verdict(comparison: Comparison, tuned_on: str) -> str:
    best, scale = comparison.families[comparison.best], Scale(comparison.metric)
    low, high = map(scale.show, best.interval)
    text = (
        f"Best on {tuned_on}: {comparison.best}, with {describe_params(best.tuning.params)}. "
        f"Its test {scale.name} is {scale.show(best.test_score)} (95% interval {low} to {high})."
    )
    tied = [
        name
        for name, other in comparison.families.items()
        if name != comparison.best and other.tuning.score == best.tuning.score
    ]
    if tied:
        text += f" In tuning it tied with {', '.join(tied)}."
    close = [name for name, other in comparison.families.items() if (other.p_value or 0) >= 0.05]
    if close:
        text += f" The test set cannot tell it from {', '.join(close)} (p of 0.05 or more)."
    better = [
        name
        for name, other in comparison.families.items()
        if other.test_score > best.test_score and name not in close
    ]
    if better:
        text += f" On the test set, {', '.join(better)} did better (p below 0.05)."
    return text


def _p_value(p: float | None) -> str:
    return "best" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _time(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds >= 0.1 else f"{max(1000 * seconds, 1):.0f}ms"


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:.1f}MB" if n_bytes >= 1e6 else f"{max(n_bytes / 1e3, 1):.0f}kB"
