"""Write a file so that it is either whole or as it was."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from structlearn.errors import InputError


def check_writable(path: Path) -> None:
    """Fail now rather than after the work, by trying what `write_atomically` will do."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; give a file's name")
    probe = _neighbour(path.resolve())
    try:
        probe.touch(exist_ok=False)
    except FileNotFoundError:
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    probe.unlink()


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    pieces = [data] if isinstance(data, bytes) else data
    if path.exists() and not path.is_file():
        with path.open("wb") as file:  # A device or a pipe must not be replaced by a file.
            file.writelines(pieces)
        return
    target = path.resolve()
    temporary = _neighbour(target)
    try:
        with temporary.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def _neighbour(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.tmp")
