"""The `structlearn` command. Data goes to standard output, all else to standard error."""

import atexit
import gc
import io
import re
import signal
import sys
import warnings
from typing import Annotated, Any

import typer

import structlearn
from structlearn.cli.compile import compile
from structlearn.cli.file_commands import convert, evaluate, explain, inspect, predict
from structlearn.cli.messages import say
from structlearn.cli.review import review
from structlearn.cli.streams import discard, expendable_messages
from structlearn.cli.training_commands import compare, demo, train, tune
from structlearn.errors import InputError

_ARGUMENT = re.compile(r"`(\w+)=(?:True|['\"]?([^`]*?)['\"]?)`")

app = typer.Typer(
    help="Train and run linear models for structured prediction.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    train,
    predict,
    evaluate,
    demo,
    inspect,
    explain,
    tune,
    compare,
    review,
    convert,
    compile,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"structlearn {structlearn.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # A command makes many objects and few cycles, so the collector would only hold it up.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with expendable_messages():
        _run()


def _run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    warnings.showwarning = lambda message, *_: say(f"warning: {_with_options(str(message))}")
    try:
        app(prog_name="structlearn")
    except BrokenPipeError:
        discard(sys.stdout)  # The reader, such as `head`, has had enough.
        sys.exit(1)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory. Use fewer features, or --min-count.")


def _fail(message: str) -> None:
    say(f"error: {_with_options(message)}")
    sys.exit(2)


def _with_options(message: str) -> str:
    """Spells the arguments in a message as options: `task='tag'` becomes --task tag."""
    group: Any = typer.main.get_command(app)
    options = {
        option.name: option.opts[0]
        for command in group.commands.values()
        for option in command.params
    }

    def spelt(match: re.Match[str]) -> str:
        option = options.get(match[1], "")
        return f"{option} {match[2] or ''}".strip() if option.startswith("--") else match[0]

    return _ARGUMENT.sub(spelt, message)
