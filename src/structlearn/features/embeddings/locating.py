"""Finds the files of pretrained vectors, and pins them by revision and digest."""

import contextlib
import functools
import hashlib
import importlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from structlearn.errors import InputError

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".txt", ".vec", ".gz", ".bz2", ".zip", ".bin", ".tsv", ".csv", ".model", ".kv")
_CONFIG = ["config.json"]
_TOKENIZERS = (["tokenizer.json"], ["vocab.*", "merges.txt", "*.model", "tokenizer_config.json"])
_WEIGHTS = (["model*.safetensors*"], ["pytorch_model*.bin*"])
"""The second of each pair is read only where the first is absent."""
_MOVED = (
    "If it has moved, give its new place: load(path, features=Embeddings(...)) or --embeddings."
)


class Stamp(NamedTuple):
    path: Path
    inode: int
    size: int
    written: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(path, status.st_ino, status.st_size, status.st_mtime_ns)

    def is_overwritten(self) -> bool:
        try:
            now = Stamp.of(self.path)
        except OSError:
            return False
        return now.inode == self.inode and now != self


class Files(NamedTuple):
    place: Path
    """A file of word vectors, or a model's folder."""
    digest: str
    stamps: tuple[Stamp, ...]

    def are_overwritten(self) -> bool:
        """An open source maps its files, so it outlasts their removal, but not a write to them."""
        return any(stamp.is_overwritten() for stamp in self.stamps)


class Pin(NamedTuple):
    name: str
    """On Hugging Face, or an absolute path."""
    revision: str
    """Empty for a path."""
    digest: str

    @property
    def label(self) -> str:
        return re.split(r"[/\\]", self.name)[-1]

    def require_same(self, found: "Pin") -> None:
        if found.digest != self.digest:
            raise InputError(
                f"{found.name} is not what the model was trained with: its digest is "
                f"{found.digest[:12]}, not {self.digest[:12]}. Restore it, or train again."
            )


def locate(source: str | os.PathLike[str], revision: str | None) -> tuple[Pin, Files]:
    """Only a name that cannot be meant as a path is looked for on Hugging Face."""
    path = Path(source).expanduser()
    if path.exists():
        files = _pinned(path.absolute())
        return Pin(
            str(path.resolve() if path.name in ("", "..") else files.place), "", files.digest
        ), files
    is_path = str(source).lower().endswith(_FILE_SUFFIXES) or (
        path.parent.name and path.parent.is_dir()
    )
    if is_path or not (isinstance(source, str) and _HUB_NAME.fullmatch(source)):
        raise InputError(f"there is no file or folder of embeddings at {source}")
    return _from_hub(source, revision)


def located(pin: Pin) -> Files:
    """The files that a model was trained with."""
    if pin.revision:
        found, files = _from_hub(pin.name, pin.revision)
    elif Path(pin.name).exists():
        found, files = locate(Path(pin.name), None)
    else:
        raise InputError(f"the model needs its embeddings, and {pin.name} is missing. {_MOVED}")
    pin.require_same(found)
    return files


def imported(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"these embeddings need the package {error.name}: install structlearn with its extra "
            f"'{extra}', as in pip install '.[{extra}]'"
        ) from None


def _from_hub(name: str, revision: str | None) -> tuple[Pin, Files]:
    hub = imported("huggingface_hub", "embeddings")
    fetch = functools.partial(hub.snapshot_download, name, revision=revision)
    folder, wanted = None, [*_CONFIG, *_TOKENIZERS[0], *_WEIGHTS[0]]
    with contextlib.suppress(OSError):
        folder = Path(fetch(allow_patterns=wanted, local_files_only=True))
    try:
        if folder is None or not all(_chosen(folder)):
            folder = Path(fetch(allow_patterns=wanted))
            _, tokenizer, weights = _chosen(folder)
            if others := _TOKENIZERS[1] * (not tokenizer) + _WEIGHTS[1] * (not weights):
                folder = Path(fetch(allow_patterns=others))
    except Exception as error:  # What the client raises depends on its version.
        cause = next(filter(None, str(error).splitlines()), type(error).__name__)
        raise InputError(
            f"{name} is no file or folder, is not cached, and could not be fetched from Hugging "
            f"Face: {cause}"
        ) from None
    files = _pinned(folder, name)
    return Pin(name, folder.name, files.digest), files


def _chosen(folder: Path) -> list[list[Path]]:
    """The files of the configuration, of the tokeniser and of the weights."""

    def matching(patterns: list[str]) -> list[Path]:
        return sorted({path for pattern in patterns for path in folder.glob(pattern)})

    return [matching(_CONFIG), *(matching(a) or matching(b) for a, b in (_TOKENIZERS, _WEIGHTS))]


def _pinned(place: Path, name: str | None = None) -> Files:
    groups = _chosen(place) if place.is_dir() else [[place]]
    for group, part in zip(groups, ("config.json", "tokeniser", "weights"), strict=False):
        if not group:
            raise InputError(f"{name or place} is no model of Transformers: it has no {part}")
    stamps = tuple(Stamp.of(path) for group in groups for path in group)
    digests = (_digest(stamp, stamp.path.stat().st_ctime_ns) for stamp in stamps)
    return Files(place, hashlib.sha256(b"".join(digests)).hexdigest(), stamps)


@functools.lru_cache(64)
def _digest(stamp: Stamp, changed: int) -> bytes:
    with stamp.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
