"""Checkpoints to and from files, in the container of model files."""

import zlib
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.atomic import check_writable, write_atomically
from structlearn.limits import MAX_MODEL_BYTES
from structlearn.storage import container


def check_checkpoint(path: Path, *, resume: bool) -> None:
    """What can be refused before any data is read."""
    check_writable(path)
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} cannot hold a checkpoint: it is not a regular file")
    if not resume:
        raise InputError(
            f"{path} already exists. Resume from it, delete it, or name another checkpoint."
        )
    with path.open("rb") as file:
        if file.read(len(container.MAGIC)) != container.MAGIC:
            raise InputError(f"{path} is not a structlearn checkpoint")


def save_checkpoint(content: dict[str, Any], path: Path) -> None:
    # A solver's vectors hardly compress, and trying would take most of the time.
    data = container.pack({"checkpoint": content}, level=0)
    if len(data) > MAX_MODEL_BYTES:
        raise InputError(f"it has {len(data):,} bytes, and the limit is {MAX_MODEL_BYTES:,}")
    write_atomically(path, data)


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        return dict(container.unpack(path.read_bytes(), str(path))["checkpoint"])
    except InputError:
        raise
    except KeyError:
        raise InputError(f"{path} is a model, not a checkpoint") from None
    except (TypeError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is not a valid checkpoint ({error})") from None
