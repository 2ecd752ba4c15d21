"""Static embeddings: a text is the sum of its tokens' WordLlama vectors."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.metadata import distribution
from itertools import chain

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from adserver.matching.quantised import QuantisedRows
from taxonomy.vectors import Floats, unit

# Only the package's data is used. Importing it would load an HTTP client and more into every worker.
_TABLE = "wordllama/weights/l2_supercat_256.safetensors"
_TOKENIZER = "wordllama/tokenizers/l2_supercat_tokenizer_config.json"
_MAX_CHARACTERS = 1000
_CACHED_WORDS = 8192


class StaticEncoder:
    def __init__(self) -> None:
        package = distribution("wordllama")
        self._tokenizer = Tokenizer.from_file(str(package.locate_file(_TOKENIZER))).compile()
        with safe_open(str(package.locate_file(_TABLE)), "numpy") as tensors:
            self._table = QuantisedRows.of(tensors.get_tensor("embedding.weight"))
        self.dimensions: int = self._table.codes.shape[1]
        self._word_tokens = lru_cache(_CACHED_WORDS)(self._tokens)

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for row, text in enumerate(texts):
            vectors[row] = self._table[np.array(self._tokens(text[:_MAX_CHARACTERS]), np.int64)].sum(axis=0)
        return unit(vectors)

    def encode_weighted(self, words: Mapping[str, float]) -> Floats:
        pieces = list(map(self._word_tokens, words))
        weights = np.fromiter(words.values(), np.float32).repeat(list(map(len, pieces)))
        return unit(self._table.weighted_sum(np.fromiter(chain.from_iterable(pieces), np.int64), weights))

    def _tokens(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)
