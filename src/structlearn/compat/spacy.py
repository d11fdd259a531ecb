"""An EntityExtractor as a component of spaCy: `nlp.add_pipe("structlearn", config={"model": ...})`.

spaCy finds this module through an entry point.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import filter_spans, minibatch

from structlearn.errors import InputError
from structlearn.model import Model
from structlearn.storage.model_file import load_model, model_from_bytes, model_to_bytes, save_model
from structlearn.tasks.extraction import Extraction
from structlearn.tasks.registry import task_of


@Language.factory("structlearn", default_config={"model": None}, assigns=["doc.ents", "doc.spans"])
def make_component(nlp: Language, name: str, model: str | None) -> "Component":
    return Component(name, model)


class Component:
    """`doc.spans[name]` gets every entity, and `doc.ents` those that fit beside the ones it has.

    Spans are widened to spaCy's tokens. The group's attribute "entities" has the exact ones.
    """

    def __init__(self, name: str, path: str | None) -> None:
        self.name, self._path = name, path
        self._model: Model | None = None

    def model(self) -> Model:
        """Opened late, since a saved pipeline has its own copy, and the first may be gone.

        It is no property, since spaCy reads those before it loads that copy.
        """
        if self._model is None:
            if self._path is None:
                raise InputError('the component needs config={"model": path}')
            self._model = load_model(self._path)
        return self._model

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        if not isinstance(task := task_of(model := self.model()), Extraction):
            raise InputError(f"{self._path} holds a {task.estimator}, not an EntityExtractor")
        for batch in minibatch(docs, batch_size):
            texts = [doc.text for doc in batch]
            found = task.extract(model, texts, None, confidences=task.gives_probabilities())
            yield from map(self._annotated, batch, found)

    def _annotated(self, doc: Doc, entities: list[Any]) -> Doc:
        spans: Any = [doc.char_span(*entity[:3], alignment_mode="expand") for entity in entities]
        doc.spans[self.name] = SpanGroup(doc, spans=spans, attrs={"entities": entities})
        taken = {token.i for span in doc.ents for token in span}
        free = [span for span in spans if taken.isdisjoint(range(span.start, span.end))]
        doc.set_ents([*doc.ents, *filter_spans(free)])
        return doc

    def to_disk(self, path: str | Path, **_: Any) -> None:
        save_model(self.model(), path)

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        self._model = load_model(path)
        return self

    def to_bytes(self, **_: Any) -> bytes:
        return model_to_bytes(self.model())

    def from_bytes(self, data: bytes, **_: Any) -> Self:
        self._model = model_from_bytes(data, "the pipeline's model")
        return self
