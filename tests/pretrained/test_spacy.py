import pytest
import spacy

from structlearn import EntityExtractor
from tests.toy_texts import labelled_texts


@pytest.mark.parametrize("nested", [False, True])
def test_a_pipeline_has_the_extractors_entities_and_is_saved_whole(tmp_path, nested):
    X, y = labelled_texts(40, nested=nested)
    EntityExtractor().fit(X, y).save(path := tmp_path / "ner.model")
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "MINE", "pattern": "Carl"}])
    nlp.add_pipe("structlearn", config={"model": str(path)})
    nlp.to_disk(tmp_path / "pipeline")
    path.unlink()
    for doc, spans in zip(spacy.load(tmp_path / "pipeline").pipe(X), y, strict=True):
        group = doc.spans["structlearn"]
        assert [entity[:3] for entity in group.attrs["entities"]] == spans
        assert [(x.start_char, x.end_char, x.label_) for x in group] == spans
        first = "MINE" if "Carl" in doc.text else "PER"
        assert [x.label_ for x in doc.ents] == [first, spans[1][2]]
