"""The transformer's arithmetic in float32, on CuPy's arrays or, alike, on NumPy's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from adserver.matching.transformer.layers import HEADS, NORM_EPSILON

_GELU_LINEAR = (2 / math.pi) ** 0.5
_GELU_CUBIC = 0.044715 * _GELU_LINEAR

Array = Any  # of `arrays`


@dataclass(frozen=True, slots=True)
class ArrayArithmetic:
    """States have the shape (texts, tokens, dimensions)."""

    arrays: ModuleType
    weights: Mapping[str, Array]
    padding: Array  # (texts, tokens): 0 at a token, and minus infinity past a text's end

    def linear(self, states: Array, name: str) -> Array:
        product = states.reshape(-1, states.shape[-1]).dot(self.weights[name])
        product += self.weights[f"{name}.bias"]
        return product.reshape(*states.shape[:-1], -1)

    def attend(self, states: Array, name: str) -> Array:
        parts = self.linear(states, name).reshape(*states.shape[:2], 3, HEADS, -1)
        queries, keys, values = parts.transpose(2, 0, 3, 1, 4).copy()
        scores = queries @ keys.swapaxes(2, 3) * keys.shape[-1] ** -0.5 + self.padding[:, None, None]
        shares = self.arrays.exp(scores - scores.max(axis=-1, keepdims=True))
        return (shares @ values / shares.sum(axis=-1, keepdims=True)).swapaxes(1, 2).reshape(states.shape)

    def activate(self, states: Array) -> Array:
        steepness = states * states
        steepness *= _GELU_CUBIC
        steepness += _GELU_LINEAR
        return (self.arrays.tanh(steepness * states) + 1) * states / 2

    def add_and_norm(self, states: Array, other: Array, name: str) -> Array:
        added = states + other
        added -= added.mean(axis=-1, keepdims=True)
        added /= self.arrays.sqrt((added * added).mean(axis=-1, keepdims=True) + NORM_EPSILON)
        return added * self.weights[name] + self.weights[f"{name}.bias"]
