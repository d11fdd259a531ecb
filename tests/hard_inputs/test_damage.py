"""A few seeds of each kind of damage. `python -m benchmarks damage` tries 2,000."""

import numpy as np
import pytest

from structlearn import load
from structlearn.storage import container
from tests.hard_inputs.damaged_corpora import (
    CRFSUITE_DATA,
    SAMPLES,
    prepare,
    try_commands_model,
    try_corpus,
    try_crfsuite_model,
)
from tests.hard_inputs.damaged_models import MODELS, try_model


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_damaged_model_is_refused_or_well_formed(path, tmp_path):
    assert "refused" in [try_model(path, seed, tmp_path) for seed in range(20)]


@pytest.mark.parametrize("name", SAMPLES)
def test_commands_read_or_refuse_a_damaged_file_and_its_damaged_model(name, tmp_path):
    prepare(name, tmp_path)
    for seed in range(5):
        try_corpus(name, seed, tmp_path)
        try_commands_model(name, seed, tmp_path)


def test_a_damaged_crfsuite_model_is_refused_or_differs_only_in_a_weight(tmp_path):
    prepare(CRFSUITE_DATA, tmp_path)
    assert "refused" in [try_crfsuite_model(CRFSUITE_DATA, seed, tmp_path) for seed in range(30)]


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("graph-directed", lambda model: model["tables"].append(tied(model, "pairs"))),
        ("arrays", lambda model: model["tables"].append(model["tables"][0])),
        ("arrays", lambda model: model["encoder"].update(half="hashed")),
        ("arrays", lambda model: model["notes"]["estimator"].update({"class": "Segmenter"})),
        ("arrays", lambda model: model["notes"].update(estimator=np.ones(2))),
        ("kernel", lambda model: model["encoder"]["projection"].fill(np.nan)),
        ("multilabel", lambda model: attributes(model).update(n_features_in_="2")),
        ("kernel", lambda model: model["encoder"].pop("landmarks")),
        ("multilabel", lambda model: model["structure"].update(n_nodes=2**31)),
        ("table", lambda model: model["encoder"].update(categorical=["?"])),
        ("voters", lambda model: model.update(votes=[np.nan] * len(model["votes"]))),
    ],
)
def test_parts_of_a_model_that_disagree_under_a_right_checksum(name, spoil, tmp_path):
    path = next(path for path in MODELS if path.stem == f"v1-{name}")
    content = container.unpack(path.read_bytes(), name)
    spoil(content)
    (tmp_path / "model").write_bytes(container.pack(content))
    with pytest.raises(ValueError, match="not a valid model"):
        load(tmp_path / "model")


def attributes(model):
    return model["notes"]["estimator"]["attributes"]


def tied(model, group):
    """A row of weights for a group in which some examples have no row."""
    table = next(table for table in model["tables"] if table["group"] == group)
    return table | {"name": "other", "kind": "tied", "weights": table["weights"][:, :1]}
