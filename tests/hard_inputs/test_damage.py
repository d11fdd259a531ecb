"""A few seeds of each kind of damage. `python -m benchmarks damage` tries 2,000."""

import pytest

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
