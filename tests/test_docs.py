import re
from pathlib import Path

import pytest

from docs import make_tables

ROOT = Path(__file__).parent.parent
# The examples of these pages read the user's own files.
NOT_RUN = {"tuning.md"}
PAGES = [
    str(path.relative_to(ROOT))
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if "```python" in path.read_text("utf-8") and path.name not in NOT_RUN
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
