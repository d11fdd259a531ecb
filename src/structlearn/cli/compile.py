"""The command that fills the cache of kernels."""

from pathlib import Path
from typing import Annotated

import typer

import structlearn
from structlearn.cli.messages import say


def compile(
    models: Annotated[
        list[Path] | None,
        typer.Argument(help="Compile only for the structures of these. Default: for all."),
    ] = None,
    cpu: Annotated[
        str | None,
        typer.Option(
            help="Make code for any machine with x86-64-v2, x86-64-v3, x86-64-v4 or generic "
            "instructions. Default: for this one."
        ),
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="Processes. Default: all cores.")] = None,
) -> None:
    """Compile ahead of time, so that no later run waits for it."""
    say("Compiling; this takes a minute or two.")
    say(f"The compiled code is in {structlearn.compile(*models or (), cpu=cpu, n_jobs=jobs)}.")
