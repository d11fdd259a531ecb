"""The log that `CRF(verbose=True)` prints."""

from typing import Any

from structlearn.compat.pycrfsuite import Trainer

_COLUMNS = {
    "num": "Iter {:<3}",
    "time": "time={:<5.2f}",
    "loss": "loss={:<8.2f}",
    "active_features": "active={:<5}",
    "avg_precision": "precision={:.3f} ",
    "avg_recall": "recall={:.3f} ",
    "avg_f1": "F1={:.3f} ",
    "item_accuracy_float": "Acc(item/seq)={:.3f}",
    "instance_accuracy_float": "{:.3f} ",
    "feature_norm": "feature_norm={:.2f}",
}


class LinePerIterationTrainer(Trainer):
    """Prints a line for each iteration, and at the end each label's held-out scores."""

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        cells = [form.format(info[key]) for key, form in _COLUMNS.items() if key in info]
        print(" ".join(cells).rstrip())

    def on_optimization_end(self, log: str) -> None:
        if scores := (self.logparser.last_iteration or {}).get("scores"):
            width = max(map(len, [*scores, "Label"]))
            print(f"{'Label':<{width}}  Precision     Recall         F1    Support")
            for label, score in sorted(scores.items()):
                ratios = "".join(f"{ratio or 0:11.3f}" for ratio in score[3:])
                print(f"{label:<{width}}{ratios}{score.ref:11}")
        super().on_optimization_end(log)
