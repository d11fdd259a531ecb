import os
from pathlib import Path

import pytest
from hypothesis import settings

# No deadline: the first example of a test pays for compilation.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    if "STRUCTLEARN_DATA" not in os.environ:
        pytest.skip("STRUCTLEARN_DATA does not name the folder of corpora")
    return Path(os.environ["STRUCTLEARN_DATA"])
