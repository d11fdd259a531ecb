"""Numbers as the terminal and the report both show them."""

from structlearn.selection.results import Comparison, Params
from structlearn.selection.scoring import METRIC_NAMES

# Longer names would not fit a table of 80 columns.
_SHORT = {"max_iter": "epochs", "min_samples_leaf": "leaf"}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def describe_params(params: Params) -> str:
    shown = {name: value for name, value in params.items() if value or name != "l1"}
    return " ".join(f"{_SHORT.get(name, name)}={value:g}" for name, value in shown.items())


def table_rows(comparison: Comparison) -> dict[str, dict[str, str]]:
    """For each family, its cells. An error is 100 minus the score."""
    return {
        name: {
            "setting": describe_params(result.tuning.params),
            "tuning error": percent(1 - result.tuning.score),
            "train error": percent(1 - result.train_score),
            "test error": percent(1 - result.test_score),
            "95% interval": "-".join(f"{100 * (1 - end):.1f}" for end in result.interval[::-1]),
            "p": _p_value(result.p_value),
            "time": _time(result.seconds),
            "size": _size(result.model_bytes),
        }
        for name, result in comparison.families.items()
    }


def verdict(comparison: Comparison, tuned_on: str) -> str:
    best, metric = comparison.families[comparison.best], METRIC_NAMES[comparison.metric]
    low, high = map(percent, best.interval)
    text = (
        f"Best on {tuned_on}: {comparison.best}, with {describe_params(best.tuning.params)}. "
        f"Its test {metric} is {percent(best.test_score)} (95% interval {low} to {high})."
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
