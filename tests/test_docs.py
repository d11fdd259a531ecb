import re
from pathlib import Path

import pytest

from docs import make_tables

ROOT = Path(__file__).parent.parent
# The other pages' examples read the user's own files.
PAGES = [
    "README.md",
    *(
        f"docs/{name}.md"
        for name in (
            "tagging",
            "segments",
            "classifying",
            "training",
            "generative",
            "graphs",
            "kernels",
        )
    ),
]


def test_the_generated_tables_are_current():
    assert make_tables.page() == make_tables.PAGE.read_text("utf-8"), (
        "run python -m docs.make_tables"
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
