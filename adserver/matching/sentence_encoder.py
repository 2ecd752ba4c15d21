"""The transformer on the CPU, in int8 on ONNX Runtime."""

import numpy as np
from tokenizers import Tokenizer

from adserver.errors import UserError
from adserver.matching.models import MODEL_NAME, ModelFiles
from adserver.matching.transformer.session import open_session
from taxonomy.vectors import Floats, unit

_CHARACTERS_A_TOKEN = 12  # generous: it only spares the tokenizer text that would be cut anyway


class SentenceEncoder:
    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        try:
            self._session = open_session(files)
            tokenizer = Tokenizer.from_file(str(files.tokenizer))
        except Exception as error:  # neither library has a common base for its errors
            folder = files.tokenizer.parent
            raise UserError(f"The model in {folder} is damaged, or is not {MODEL_NAME}: {error}") from None
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]

    def tokens(self, text: str, max_tokens: int) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text[: max_tokens * _CHARACTERS_A_TOKEN]).ids
        return tokens[:-1][: max_tokens - 1] + tokens[-1:]

    def encode(self, text: str, max_tokens: int) -> Floats:
        """One text a run: the int8 scales are set for each run, so neighbours would change its vector."""
        ids = np.array([self.tokens(text, max_tokens)], np.int64)
        return unit(self._session.run(None, {"ids": ids})[0][0].sum(axis=0))
