"""Finds the encoder's files: in a folder that the user names, or on the Hugging Face Hub."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from adserver.errors import UserError

MODEL_NAME = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")


@dataclass(frozen=True)
class ModelFiles:
    graph: Path
    tokenizer: Path
    cache_folder: Path  # for what is made of them

    @cached_property
    def digest(self) -> str:
        """Changes whenever the vectors would."""
        return hashlib.sha256(self.graph.read_bytes() + self.tokenizer.read_bytes()).hexdigest()[:16]


def find_model(cache_folder: Path) -> ModelFiles:
    graph, tokenizer = map(_find, _FILES)
    return ModelFiles(graph, tokenizer, cache_folder)


def _find(name: str) -> Path:
    folder = os.environ.get("ADSERVER_MODEL_DIR")
    return _from_folder(Path(folder), name) if folder else _from_hub(name)


def _from_folder(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise UserError(
            f"ADSERVER_MODEL_DIR has no {name}. Copy that file of {MODEL_NAME} to {folder / name}"
        )
    return folder / name


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Once the file is here, starting needs no network, and a new upload can't change the vectors.
    if isinstance(cached := try_to_load_from_cache(MODEL_NAME, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(MODEL_NAME, name))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise UserError(
            f"Can't download the model {MODEL_NAME} from huggingface.co ({type(error).__name__}). Connect "
            f"and try again, or copy its files {' and '.join(_FILES)} into a folder "
            "and set ADSERVER_MODEL_DIR to that folder."
        ) from None
