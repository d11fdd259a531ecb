import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numba
import numpy as np
import pytest

import structlearn
from structlearn._kernels.cache import FOLDER
from structlearn._kernels.compiling import LazyKernel
from structlearn._kernels.fingerprints import fingerprint
from structlearn.errors import InputError
from tests.toy_spans import segmented_words

COMPILING = "compiling for this machine"
ARGMAX = """
import numpy as np
from structlearn.structures import Multiclass
one = np.ones(1, np.int32)
print(Multiclass(3).argmax(one, np.arange(8.0), one.copy(), np.zeros(0)))
"""
SOURCE = """
from structlearn._kernels.compiling import inlined, kernel
from structlearn._kernels.records import Record
SCALE = 3

class Pair(Record):
    first: int
    second: int

    @kernel
    def sum(self) -> int:
        return self.first + self.second

@inlined
def scaled(value: int, offset: int) -> int:
    "A docstring."
    return SCALE * value - offset

@kernel
def answer(pair: Pair) -> int:
    return scaled(pair.second, 1) + pair.sum()
"""
ANSWER = "from example import *; print(answer(Pair(first=1, second=10)))"


def python(code, cache, check=True, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | environment
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=check)


def cubed(value: int) -> int:
    return value**3


def negated(value: int) -> int:
    return -value


def damaged(data, other, rng):
    at, size = rng.integers(len(data)), int(rng.choice([1, 8, 512, 4096]))
    flipped = bytes([data[at] ^ 1 << rng.integers(8)])
    return [
        data[:at] + flipped + data[at + 1 :],
        data[:at] + bytes(size) + data[at + size :],
        data[:at] + rng.bytes(size) + data[at + size :],
        data[:at] + data[at + size :],
        data[:at],
        data + rng.bytes(size),
        data[:at] + other[at:],
        other,
    ][rng.integers(8)]


def test_a_damaged_entry_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert (LazyKernel(cubed)(2), LazyKernel(negated)(2)) == (8, -2)
    (entry,), (other,) = (tmp_path.rglob(f"{name}-*") for name in ("cubed", "negated"))
    whole, rng = entry.read_bytes(), np.random.default_rng(0)
    for value in range(200):
        entry.write_bytes(data := damaged(whole, other.read_bytes(), rng))
        kernel = LazyKernel(cubed)
        assert kernel(value) == value**3
        assert bool(kernel.dispatcher.stats.cache_hits) == (data == whole)
    assert LazyKernel(cubed).dispatcher.stats.cache_hits


def fingerprint_of(source):
    names = {"__name__": __name__}
    exec(source, names)
    names["Pair"].compiled_type.cls = names["Pair"]  # Numba keeps the first type of each name.
    return fingerprint(names["answer"])


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("SCALE = 3", "SCALE = 4", True),
        ("- offset", "+ offset", True),
        ("value: int, offset: int", "offset: int, value: int", True),
        ("second, 1)", "second, 2)", True),
        ("    first: int\n    second: int", "    second: int\n    first: int", True),
        ("    @kernel", "    @kernel\n    def other(self) -> None: ...\n    @kernel", True),
        ("(self) -> int", "(self) -> float", True),
        ("SCALE = 3", "# A comment.\n\nSCALE = 3\ndef unrelated(): ...", False),
        ("A docstring.", "Other words.", False),
        ("    second: int", "    second: int\n    third: float", False),
        ("self.first + self.second", "self.first", False),
    ],
)
def test_only_an_edit_that_changes_the_code_changes_its_name(old, new, matters):
    assert old in SOURCE
    assert (fingerprint_of(SOURCE.replace(old, new)) != fingerprint_of(SOURCE)) == matters


@pytest.mark.skipif(os.name != "posix", reason="It limits the size of files.")
@pytest.mark.parametrize(
    "accident",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))",
        "import os; os.fsync = lambda file: os.kill(os.getpid(), 9)",
    ],
)
def test_old_code_never_runs_after_an_upgrade(tmp_path, accident):
    prefix = f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n"
    (tmp_path / "example.py").write_text(SOURCE)
    assert python(prefix + ANSWER, tmp_path).stdout == "40\n"
    (tmp_path / "example.py").write_text(SOURCE.replace("SCALE = 3", "SCALE = 5"))
    first = python(f"{prefix}{accident}\n{ANSWER}", tmp_path, check=False)
    assert (first.returncode, first.stdout) in [(0, "60\n"), (-9, "")]
    later = python(prefix + ANSWER, tmp_path)
    assert later.stdout == "60\n"
    assert COMPILING in later.stderr


def test_a_cache_that_cannot_be_written_is_used_if_it_is_full(tmp_path):
    refusing = (
        "import pathlib\ndef refuse(*_, **__): raise PermissionError\npathlib.Path.mkdir = refuse"
    )
    empty = python(refusing + ARGMAX, tmp_path)
    assert empty.stdout == "2.0\n"
    assert "set NUMBA_CACHE_DIR" in empty.stderr
    assert python(ARGMAX, tmp_path).stderr.count(COMPILING) == 1
    full = python(refusing + ARGMAX, tmp_path)
    assert (full.stdout, full.stderr) == ("2.0\n", "")


def test_it_runs_from_a_zip_without_sources(tmp_path):
    with zipfile.PyZipFile(tmp_path / "frozen.zip", "w") as archive:
        copy = tmp_path / "copy" / "structlearn"
        shutil.copytree(Path(structlearn.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
        archive.writepy(copy)
        assert all(name.endswith(".pyc") for name in archive.namelist())
    code = f"import structlearn; assert 'frozen.zip' in structlearn.__file__{ARGMAX}"
    runs = [python(code, tmp_path, PYTHONPATH=str(tmp_path / "frozen.zip")) for _ in range(2)]
    assert [(run.stdout, COMPILING in run.stderr) for run in runs] == [
        ("2.0\n", True),
        ("2.0\n", False),
    ]


def test_turning_the_compiler_off_is_named(tmp_path):
    model = Path(__file__).parent.parent / "saved_models" / "v1-words.model"
    code = f"import structlearn; structlearn.load({str(model)!r}).predict([['a']])"
    result = python(code, tmp_path, check=False, NUMBA_DISABLE_JIT="1")
    assert result.stderr.splitlines()[-1].endswith("unset NUMBA_DISABLE_JIT")


EVERY_METHOD = """
import structlearn
model, X = structlearn.load({path!r}), [["a0", "new", "b1"], ["b0"]]
y = model.predict(X)
model.predict(X[:1]), model.predict(X, allowed=[{{0: "O"}}, None]), model.score(X, y)
model.predict_proba(X), model.predict_entities(X), model.predict_nbest(X), model.sample(X)
model.log_probability(X, y), str(model.explain(X[0])), str(model.inspect())
model.set_params(decode="min_cost").predict(X), model.partial_fit(X, y)
print(y)
"""


def test_after_compiling_for_a_baseline_no_method_compiles(tmp_path, monkeypatch):
    model = structlearn.Segmenter().fit(*segmented_words(25))
    model.save(path := tmp_path / "model")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numba.py").write_text("raise SystemExit('a script of the working folder ran')")
    assert structlearn.compile(path, cpu="generic") == tmp_path / FOLDER
    (tmp_path / "numba.py").unlink()
    result = python(EVERY_METHOD.format(path=str(path)), tmp_path)
    assert (result.stdout, result.stderr) == (
        f"{model.predict([['a0', 'new', 'b1'], ['b0']])}\n",
        "",
    )
    with pytest.raises(InputError, match="must be one of"):
        structlearn.compile(cpu="pentium")
