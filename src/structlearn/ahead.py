"""Fills the cache of kernels ahead of time. Run as a module, it compiles one share of them."""

import contextlib
import importlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from numba.core.registry import cpu_target

import structlearn
from structlearn import arguments
from structlearn._kernels.cache import BASELINES, FOLDER, KernelCache, roots
from structlearn._kernels.compiling import CACHED_KERNELS
from structlearn.errors import InputError
from structlearn.features.attaching import fetch_sources
from structlearn.files.registry import model_of
from structlearn.formats.atomic import check_writable
from structlearn.objective.team import check_jobs, count_threads
from structlearn.structures import STRUCTURES

_MOST_PROCESSES = 8


def compile(*models: Any, cpu: str | None = None, n_jobs: int | None = None) -> Path:
    """Compile now all that later processes would compile on first use. Returns the cache's folder.

    Parameters
    ----------
    *models : paths or fitted estimators
        Leave out the kinds of structure that none of these has. With none, compile everything.
        Their `Embeddings` are fetched, if they are not cached.
    cpu : {"x86-64-v2", "x86-64-v3", "x86-64-v4", "generic"} or None, default=None
        Make code that any processor with those instructions will use. None is for this one alone.
    n_jobs : int or None, default=None
        Processes. None uses the cores that the process is allowed.
    """
    system, processor, features = cpu_target.target_context.codegen().magic_tuple()
    if cpu is not None:
        valid = BASELINES if system.startswith("x86_64") else ["generic"]
        processor, features = arguments.choice("`cpu=`", cpu, valid), ""
    opened = [each for model in map(model_of, models) for each in model.with_stages()]
    for model in opened:
        fetch_sources(model.encoder)
    kinds = [
        type(each) for model in opened for each in (model.structure, model.structure.of_states)
    ]
    needed = {_package(cls) for kind in kinds for cls in kind.__mro__}
    unneeded = sorted(set(map(_package, STRUCTURES.values())) - needed) if models else []
    root, n_shares = _writable_root(), min(count_threads(check_jobs(n_jobs)), _MOST_PROCESSES)
    # Numba settles on its processor when it is imported, so the work needs new processes.
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(root),
        "NUMBA_CPU_NAME": processor,
        "NUMBA_CPU_FEATURES": features,
        # With -P they import what this process does, and nothing from the working folder.
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
    }
    with contextlib.ExitStack() as stack:
        processes = []
        for share in range(n_shares):
            command = [sys.executable, "-Pm", __name__, str(share), str(n_shares), *unneeded]
            process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in processes:
            last_lines = process.communicate()[1].splitlines()[-1:]
            if process.returncode:
                cause = "".join(last_lines) or f"exit status {process.returncode}"
                raise InputError(f"could not fill {root / FOLDER}: {cause}")
    return root / FOLDER


def _package(cls: type) -> str:
    """Of one kind of structure, such as structlearn.structures.chain."""
    return ".".join(cls.__module__.split(".")[:3])


def _writable_root() -> Path:
    for root in roots():
        with contextlib.suppress(OSError, InputError):
            (root / FOLDER).mkdir(parents=True, exist_ok=True)
            check_writable(root / FOLDER / "entry")
            return root
    raise InputError("there is no folder for the cache: set NUMBA_CACHE_DIR to a writable one")


def _compile_share(share: int, n_shares: int, unneeded: tuple[str, ...]) -> None:
    folder = Path(structlearn.__file__).parent
    for path in sorted(folder.rglob("*.py")):
        parts = path.relative_to(folder.parent).with_suffix("").parts
        if not {"__main__", "torch"}.intersection(parts):  # PyTorch is slow to import.
            with contextlib.suppress(ModuleNotFoundError):  # It needs an extra, and has no kernels.
                importlib.import_module(".".join(parts).removesuffix(".__init__"))
    kernels = [x for x in CACHED_KERNELS if not x.function.__module__.startswith(unneeded)]
    for kernel in kernels[share::n_shares]:
        if not any(KernelCache(kernel).intact_entries(kernel.dispatcher.targetctx)):
            sys.exit("an entry could not be written. Is the disk full?")


if __name__ == "__main__":
    _compile_share(int(sys.argv[1]), int(sys.argv[2]), tuple(sys.argv[3:]))
