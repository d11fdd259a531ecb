"""Where a `CRF` keeps its model."""

import contextlib
import os
import tempfile
import weakref
from pathlib import Path
from typing import Any


class ModelFile:
    """The model's bytes, which a pickle carries, and a file of them for those who ask its name."""

    def __init__(self, filename: Any, keep: bool, data: bytes | None = None) -> None:
        self.filename, self.keep, self.data = filename, keep, data
        self._temporary: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.filename, self.keep, self.data)

    def on_disk(self) -> bytes | None:
        """What the named file holds, if there is one."""
        if self.filename is not None:
            with contextlib.suppress(OSError):
                return Path(os.fsdecode(self.filename)).read_bytes()
        return None

    @property
    def name(self) -> Any:
        if self.filename is not None or self.data is None:
            return self.filename
        if self._temporary is None:
            handle, self._temporary = tempfile.mkstemp(".crfsuite", "model")
            if not self.keep:
                weakref.finalize(self, _remove, Path(self._temporary), os.getpid())
            with os.fdopen(handle, "wb") as file:
                file.write(self.data)
        return self._temporary


class FileResource(ModelFile):
    """What a pickle of sklearn-crfsuite's own `CRF` has in this place."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        data = state.get("__FILE_RESOURCE_DATA__")
        ModelFile.__init__(self, state["name"], state["keep_tempfiles"], data)


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's file alone.
        path.unlink(missing_ok=True)
