import ast
import os
import pickle
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

from structlearn._arrays import LANES, Floats
from structlearn._kernels import cache
from structlearn._kernels.compiling import kernel
from structlearn._kernels.interrupts import deferred_interrupt
from structlearn._kernels.lanes import exp, load, store
from structlearn.structures import Multiclass, Structure

ARGMAX = """
import numpy as np
from structlearn.structures import Multiclass
one = np.ones(1, np.int32)
print(Multiclass(3).argmax(one, np.arange(8.0), one.copy(), np.zeros(0)))
"""


@kernel
def exponentiate(values: Floats) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, exp(load(values, at)))


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )


def test_the_vector_exponential_is_accurate():
    values = np.linspace(-700, 700, 80_000)
    expected = np.exp(values)
    exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=2e-13)


@pytest.mark.parametrize(
    "wrong", [np.zeros(8, np.float32), np.zeros(16)[::2], np.zeros((1, 8)), [0.0] * 8]
)
def test_a_wrong_array_never_reaches_a_kernel(wrong):
    with pytest.raises(TypeError, match="contiguous vector of float64"):
        exponentiate(wrong)


def test_a_record_survives_pickling():
    copy = pickle.loads(pickle.dumps(Multiclass(11)))
    output = np.zeros(1, np.int32)
    assert copy.argmax(output + 1, np.arange(16.0), output, np.zeros(0)) == 10


def test_a_missing_operation_raises():
    one = np.ones(1, np.int32)
    with pytest.raises(NotImplementedError):
        Structure(2).argmax(one, np.zeros(8), one, np.zeros(0))


def test_compilation_is_announced_once(tmp_path):
    first, second = (python(ARGMAX, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("compiling for this machine") == 1
    assert (second.stdout, second.stderr) == ("2.0\n", "")


def test_kernels_work_with_no_writable_folder():
    read_only = (
        "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse"
    )
    result = python(read_only + ARGMAX)
    assert result.stdout == "2.0\n"
    assert "set NUMBA_CACHE_DIR" in result.stderr


def test_a_change_in_an_imported_file_makes_the_cache_stale(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    (tmp_path / "caller.py").write_text("from structlearn.callee import helper")
    stamps = set()
    for source in ("helper = 1", "helper = 2"):
        (tmp_path / "callee.py").write_text(source)
        cache._stamp.cache_clear()
        stamps.add(cache._stamp(tmp_path / "caller.py"))
    assert len(stamps) == 2


def test_a_damaged_cache_is_replaced(tmp_path):
    python(ARGMAX, NUMBA_CACHE_DIR=str(tmp_path))
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    assert python(ARGMAX, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "2.0\n"
    assert python(ARGMAX, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""


def test_ctrl_c_waits_for_the_compiler_and_is_not_lost():
    steps = []

    def compile_and_be_interrupted():
        with deferred_interrupt():
            signal.raise_signal(signal.SIGINT)
            steps.append("finished")

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        compile_and_be_interrupted()
    signal.signal(signal.SIGINT, handler)
    assert steps == ["finished"]


def test_imports_that_go_round_or_name_a_module_are_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    (tmp_path / "package").mkdir()
    (tmp_path / "caller.py").write_text("from structlearn.package import callee")
    stamps = set()
    for value in (1, 2):
        source = f"from structlearn.caller import helper\nvalue = {value}"
        (tmp_path / "package" / "callee.py").write_text(source)
        cache._stamp.cache_clear()
        stamps.add(cache._stamp(tmp_path / "caller.py"))
    assert len(stamps) == 2


def test_every_import_of_a_kernels_file_is_followed():
    """The cache reads imports by a pattern, which would miss `from package import one, two`."""
    files = [
        path
        for path in cache._PACKAGE.rglob("*.py")
        if re.search(r"@(kernel|inlined|sweep)", path.read_text("utf-8"))
    ]
    assert files
    for path in files:
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("structlearn"):
                folder = cache._PACKAGE.parent.joinpath(*node.module.split("."))
                named = {folder / f"{alias.name}.py" for alias in node.names}
                assert named & set(folder.glob("*.py")) <= set(cache._imports(path)), path
