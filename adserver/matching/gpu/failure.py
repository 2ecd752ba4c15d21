"""A library's error as the reason that an operator reads."""

import re

from adserver.errors import UserError

_NO_MEMORY = re.compile("out of memory|ALLOC_FAILED")  # FAISS and cuBLAS have no type for it


def failure(error: Exception) -> UserError:
    text = " ".join(str(error).split()) or type(error).__name__
    return UserError(
        "it is out of memory" if isinstance(error, MemoryError) or _NO_MEMORY.search(text) else text
    )
