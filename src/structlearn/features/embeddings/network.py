"""The lower layers of a model of Transformers. Only this module uses PyTorch."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from structlearn._arrays import Longs
from structlearn.errors import InputError
from structlearn.features.embeddings.locating import imported
from structlearn.features.embeddings.source import Vectors

_MOST_PIECES = 512
_SPARE_POSITIONS = 2
"""RoBERTa's first two are never used."""


class Network:
    def __init__(self, folder: Path, layer: int) -> None:
        self._torch = torch = imported("torch", "transformers")
        model = _lower_layers(folder, layer, torch.float32)
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._model, config = model.to(self._device).eval(), model.config
        self._padding = getattr(config, "pad_token_id", None) or 0
        self.width: int = config.hidden_size
        positions = getattr(config, "max_position_embeddings", 0)
        positions = positions - _SPARE_POSITIONS if positions > 0 else _MOST_PIECES
        self.max_pieces: int = min(positions, _MOST_PIECES)
        self.pieces_at_once = 2048 if self._device == "cpu" else 16_384

    def __call__(self, inputs: list[Longs]) -> Vectors:
        """The vectors [input, piece, number], with padding after the shorter inputs."""
        torch, lengths = self._torch, np.array(list(map(len, inputs)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self._padding, np.int64)
        ids[mask] = np.concatenate(inputs)
        given = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        with torch.inference_mode():
            tensors = {name: torch.from_numpy(x).to(self._device) for name, x in given.items()}
            return self._model(**tensors).last_hidden_state.float().cpu().numpy()


def _lower_layers(folder: Path, layer: int, dtype: Any) -> Any:
    transformers = imported("transformers", "transformers")
    local = {"trust_remote_code": False, "local_files_only": True}
    try:
        with _quiet(transformers.logging):
            config = transformers.AutoConfig.from_pretrained(folder, **local)
            config.num_hidden_layers, config.use_cache = layer, False
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layer]
            model, report = transformers.AutoModel.from_pretrained(
                folder, config=config, dtype=dtype, output_loading_info=True, **local
            )
    except Exception as error:  # Each kind of file has a library with errors of its own.
        cause = next(filter(None, str(error).splitlines()), type(error).__name__)
        raise InputError(
            f"Transformers cannot run {folder}, without remote code: {cause}"
        ) from None
    # Transformers would fill them with random numbers.
    if missing := [key for key in report["missing_keys"] if not _is_unused(key)]:
        raise InputError(f"{folder} lacks some of its weights, such as {min(missing)}")
    return model.get_encoder() if config.is_encoder_decoder else model


def _is_unused(key: str) -> bool:
    return key.startswith(("pooler.", "decoder."))


@contextlib.contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """It would report the upper layers' weights as unexpected."""
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()
