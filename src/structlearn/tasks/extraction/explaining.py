"""The explanation of a whole text, from those of its passages."""

from typing import Any

from structlearn.explaining.results import Explanation
from structlearn.explaining.shares import Explainer
from structlearn.model import Model
from structlearn.tasks.extraction import Extraction


def explain_text(
    task: Extraction, model: Model, text: str, top: int, y: Any = None, against: Any = None
) -> Explanation:
    """Its sites count the tokens of the text. Its outputs are spans of characters."""
    passages = task.inputs([text])
    explainer, starts = Explainer(model, passages), passages.starts.tolist()
    y = task.extract(model, [text], 1)[0] if y is None else y
    outputs = [None if x is None else task.codes_in(passages, model, x) for x in (y, against)]
    parts = [
        explainer.explain(at, top, *(x if x is None else x[at] for x in outputs))
        for at in range(len(passages))
    ]
    shares = [
        share._replace(sites=tuple(start + site for site in share.sites))
        for start, part in zip(starts, parts, strict=False)
        for share in part.shares
    ]
    return Explanation(
        output=y,
        against=against,
        score=sum(part.score for part in parts),
        shares=sorted(shares, key=lambda share: -abs(share.share)),
        words=passages.tokens,
        top=top,
    )
