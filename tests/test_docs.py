import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs import make_api, make_tables
from structlearn.cli import options
from structlearn.cli.demo import read_ingredients
from structlearn.losses import LOSSES
from structlearn.solvers import SOLVERS

ROOT = Path(__file__).parent.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


_, *RELEASED = re.split(
    r"(?m)^=== (.*)\n", (ROOT / "tests/manual_at_66ef37e.txt").read_text("utf-8")
)
WITH_RELEASED = PAGES | {
    f"released {x}": y for x, y in zip(RELEASED[::2], RELEASED[1::2], strict=True)
}


def blocks(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", WITH_RELEASED[page], re.DOTALL))


def run_commands(script):
    define = f'structlearn() {{ "{sys.executable}" -m structlearn "$@"; }}\n'
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    environment = os.environ | {"PYTHONPATH": paths}
    subprocess.run(["sh", "-ec", define + script], env=environment, check=True)


@pytest.mark.parametrize("maker", [make_api, make_tables], ids=lambda maker: maker.__name__)
def test_what_is_generated_is_current(maker):
    assert maker.page() == maker.PAGE.read_text("utf-8"), f"run python -m {maker.__name__}"


@pytest.mark.parametrize("page", [page for page in WITH_RELEASED if blocks(page, "python")])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {}
    if page.endswith("tutorial.md"):
        run_commands(blocks(page, "sh"))
    if page.endswith("tuning.md"):
        X, y = zip(*read_ingredients()[::4], strict=True)
        given = {"X": X[20:], "y": y[20:], "X_test": X[:20], "y_test": y[:20]}
    exec(blocks(page, "python"), given)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings]
            assert anchor in anchors, name


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"({page})" not in PAGES["README.md"]] == ["README.md"]


@pytest.mark.parametrize(("option", "names"), [(options.Loss, LOSSES), (options.Solver, SOLVERS)])
def test_the_help_names_every_loss_and_solver(option, names):
    assert set(names) <= set(re.findall(r"\w+", option.__metadata__[0].help))
