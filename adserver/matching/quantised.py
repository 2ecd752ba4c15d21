"""Vectors at a byte a dimension."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taxonomy.vectors import Floats

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class QuantisedRows:
    codes: NDArray[np.int8]
    scales: Floats

    @classmethod
    def of(cls, vectors: NDArray[np.floating]) -> "QuantisedRows":
        rows = cls(np.empty(vectors.shape, np.int8), np.empty(len(vectors), np.float32))
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            block = vectors[part].astype(np.float32)
            rows.scales[part] = np.maximum(np.abs(block).max(axis=1), 1e-12) / 127
            rows.codes[part] = np.rint(block / rows.scales[part, None])
        return rows

    def __getitem__(self, rows: NDArray[np.int64] | slice) -> Floats:
        vectors: Floats = self.codes[rows].astype(np.float32)
        vectors *= self.scales[rows, None]
        return vectors

    def weighted_sum(self, rows: NDArray[np.int64], weights: Floats) -> Floats:
        total: Floats = (weights * self.scales.take(rows)) @ self.codes.take(rows, axis=0).astype(np.float32)
        return total

    def products(self, rows: NDArray[np.int64], vector: Floats) -> Floats:
        products: Floats = (self.codes.take(rows, axis=0).astype(np.float32) @ vector) * self.scales.take(
            rows
        )
        return products
