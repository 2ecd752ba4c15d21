"""Whether the extra that runs the encoder on a GPU is there, found without importing it."""

import os
from importlib.util import find_spec

CUPY = "cupy"


def installed_arrays() -> str:
    """The module of GPU arrays. Empty unless the operator has installed it and left a GPU visible to it."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == ""
    return CUPY if not hidden and find_spec(CUPY) else ""
