"""What the command line costs as a process: compilation, memory and starting up."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import corpora
from benchmarks.timing import report


def commands():
    with tempfile.TemporaryDirectory() as folder:
        model, sentence = Path(folder, "model"), Path(folder, "sentence")
        sentence.write_text("He PRP\nreckons VBZ\nthe DT\ndeficit NN\nwill MD\nnarrow VB\n")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        train = ["train", corpora.data_path("conll2000/train.txt.gz"), "-o", model, "--template"]
        train.append(corpora.data_path("conll2000/chunking.template"))

        (cold, cold_bytes), (warm, warm_bytes) = (_run(train, environment) for _ in range(2))
        report("train on CoNLL-2000", f"{warm:.1f} s, peak {warm_bytes / 1e6:.0f} MB")
        report("the first train", f"{cold - warm:.1f} s more, peak {cold_bytes / 1e6:.0f} MB")
        for arguments in (["predict", model, sentence], ["--help"]):
            first, *later = (_run(arguments, environment)[0] for _ in range(8))
            report(arguments[0], f"{statistics.median(later):.2f} s, the first {first:.2f} s")


def _run(arguments, environment):
    """Its seconds, and its peak memory in bytes."""
    started = time.perf_counter()
    # A child's peak starts from its parent's memory, so a small process must stand between.
    measure = (
        "import resource, subprocess as s, sys;"
        "s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", measure, sys.executable, "-m", "structlearn", *arguments]
    kibibytes = int(subprocess.check_output(command, env=environment))
    return time.perf_counter() - started, 1024 * kibibytes
