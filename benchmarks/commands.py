"""What the command line costs as a process: compilation, memory and starting up."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import usaddress

from benchmarks import corpora
from benchmarks.timing import report, report_ratio

_SENTENCE = "He PRP\nreckons VBZ\nthe DT\ndeficit NN\nwill MD\nnarrow VB\n"


def commands():
    with tempfile.TemporaryDirectory() as folder:
        model, sentence = Path(folder, "model"), Path(folder, "sentence")
        sentence.write_text(_SENTENCE)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        (cold, cold_bytes), (warm, warm_bytes) = (
            _run(_training(model), environment) for _ in range(2)
        )
        report("train on CoNLL-2000", f"{warm:.1f} s, peak {warm_bytes / 1e6:.0f} MB")
        report("the first train", f"{cold - warm:.1f} s more, peak {cold_bytes / 1e6:.0f} MB")
        for arguments in (["predict", model, sentence], ["--help"]):
            first, *later = (
                _run(["-m", "structlearn", *arguments], environment)[0] for _ in range(8)
            )
            report(arguments[0], f"{statistics.median(later):.2f} s, the first {first:.2f} s")


def starting():
    """Beside an earlier release, whose `src` folder STRUCTLEARN_EARLIER names. They take turns."""
    if "STRUCTLEARN_EARLIER" not in os.environ:
        return report("starting", "skipped: set STRUCTLEARN_EARLIER")
    environments = os.environ, os.environ | {"PYTHONPATH": os.environ["STRUCTLEARN_EARLIER"]}
    with tempfile.TemporaryDirectory() as folder:
        model, sentence = Path(folder, "model"), Path(folder, "sentence")
        sentence.write_text(_SENTENCE)
        _run(_training(model), environments[1])
        tag = f"t = Tagger(); t.open({str(usaddress.MODEL_PATH)!r}); t.tag([{{'word': 'main'}}])"
        cases = {
            "predict": ["-m", "structlearn", "predict", model, sentence],
            "Tagger's first call": [
                "-c",
                f"from structlearn.compat.pycrfsuite import Tagger; {tag}",
            ],
        }
        for name, arguments in cases.items():
            _, *turns = ([_run(arguments, own)[0] for own in environments] for _ in range(12))
            report_ratio(name, *map(statistics.median, zip(*turns, strict=True)))
        for name, environment in zip(("now", "earlier"), environments, strict=True):
            fresh = environment | {"NUMBA_CACHE_DIR": str(Path(folder, name))}
            cold, warm = (_run(_training(model), fresh)[0] for _ in range(2))
            report(f"the first train, {name}", f"{cold - warm:.1f} s more than {warm:.1f} s")
    return None


def _training(model):
    corpus, template = (
        corpora.data_path(f"conll2000/{x}") for x in ("train.txt.gz", "chunking.template")
    )
    return ["-m", "structlearn", "train", corpus, "-o", model, "--template", template]


def _run(arguments, environment):
    """Its seconds, and its peak memory in bytes."""
    started = time.perf_counter()
    # A child's peak starts from its parent's memory, so a small process must stand between.
    measure = (
        "import resource, subprocess as s, sys;"
        "s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", measure, sys.executable, *arguments]
    kibibytes = int(subprocess.check_output(command, env=environment))
    return time.perf_counter() - started, 1024 * kibibytes
