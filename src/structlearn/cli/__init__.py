"""The `structlearn` command. Data goes to standard output, all else to standard error."""

import io
import os
import sys
import warnings

from structlearn.cli import compare, convert, explain, tune
from structlearn.cli.app import app
from structlearn.cli.messages import say
from structlearn.errors import InputError

app.command()(explain.inspect)
app.command()(explain.explain)
app.command()(tune.tune)
app.command()(compare.compare)
app.command()(convert.convert)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.showwarning = lambda message, *_: say(f"warning: {message}")
    try:
        app(prog_name="structlearn")
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Keep Python from flushing to it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory. Use fewer features, or --min-count.")


def _fail(message: str) -> None:
    say(f"error: {message}")
    sys.exit(2)
