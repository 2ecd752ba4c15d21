"""The transformer in float32, for a device that takes many texts at once."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from adserver.errors import UserError
from adserver.matching.gpu.arithmetic import ArrayArithmetic
from adserver.matching.gpu.failure import failure
from adserver.matching.sentence_encoder import SentenceEncoder
from adserver.matching.transformer.layers import run_layers
from taxonomy.vectors import Floats, unit

MAX_TEXTS = 256  # in a batch
_LOWEST_COSINE = 0.95
# Of unlike lengths, so that padding is checked too.
_SAMPLE_TEXTS = (
    "Trail running shoes",
    "How to repot a fiddle-leaf fig without damaging its roots",
    "Fixed or variable? What this year's mortgage rates mean for first-time buyers",
    "Cast iron skillet, 26 cm. Seasoned with flaxseed oil, safe in the oven and on induction hobs, with two "
    "pouring lips and a handle that stays cool. Wash it by hand and dry it at once.",
)
_SAMPLE_TOKENS = 64


class BatchEncoder:
    """Trusted only once it agrees with the CPU's encoder, whose tokens it takes."""

    def __init__(self, arrays: str, reference: SentenceEncoder) -> None:
        """`arrays` names the module that it computes with."""
        from adserver.matching.transformer.weights import pop_values, read_weights  # slow to import

        weights = read_weights(reference.files.graph)
        for name in [name for name in weights if f"{name}.scale" in weights]:
            weights[name] = pop_values(weights, name)
        try:
            self._arrays = import_module(arrays)
            self._weights = {name: self._arrays.asarray(array) for name, array in weights.items()}
        except Exception as error:  # CuPy's errors have no common base
            raise failure(error) from None
        samples = [reference.tokens(text, _SAMPLE_TOKENS) for text in _SAMPLE_TEXTS]
        self.encode(samples[:1])  # a lone text has kernels of its own, and no request should wait for them
        found = self.encode(samples)
        expected = np.stack([reference.encode(text, _SAMPLE_TOKENS) for text in _SAMPLE_TEXTS])
        if found.shape != expected.shape or not (found * expected).sum(axis=1).min() >= _LOWEST_COSINE:
            raise UserError("its vectors differ from those of the CPU's encoder")

    def encode(self, texts: Sequence[Sequence[int]]) -> Floats:
        """Each text is its tokens. Like lengths go together, so that little of a batch is padding."""
        order = np.argsort([len(tokens) for tokens in texts], kind="stable")
        batches = (order[start : start + MAX_TEXTS] for start in range(0, len(order), MAX_TEXTS))
        vectors = np.concatenate([self._encode_batch([texts[row] for row in rows]) for rows in batches])
        return vectors[np.argsort(order)]

    def _encode_batch(self, texts: Sequence[Sequence[int]]) -> Floats:
        lengths = np.array([len(tokens) for tokens in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(texts)
        arrays, weights = self._arrays, self._weights
        try:
            padding = arrays.asarray(np.where(mask, np.float32(0), np.float32("-inf")))
            tokens = weights["tokens"].take(arrays.asarray(ids), axis=0)
            positions = weights["positions"][: lengths.max()]
            states = run_layers(ArrayArithmetic(arrays, weights, padding), tokens, positions)
            sums = (states * arrays.exp(padding)[..., None]).sum(axis=1)
            return unit(np.frombuffer(sums.tobytes(), np.float32).reshape(sums.shape))
        except Exception as error:
            raise failure(error) from None
