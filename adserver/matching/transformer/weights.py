"""MiniLM's weights under our names, read from its int8 ONNX export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.numpy_helper import to_array

from adserver.matching.transformer.layers import LAYERS
from taxonomy.vectors import Floats

Weights = dict[str, NDArray[Any]]
_PARTS = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "mix_norm": ("attention.output.LayerNorm",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
    "narrow_norm": ("output.LayerNorm",),
}


@dataclass(frozen=True, slots=True)
class Table:
    """A vector for each token, or for each position."""

    codes: NDArray[np.uint8]
    zero: np.float32
    scale: np.float32

    def __getitem__(self, rows: list[int] | slice) -> Floats:
        vectors: Floats = (self.codes[rows] - self.zero) * self.scale
        return vectors


def read_weights(export: Path) -> tuple[Table, Floats, Weights]:
    """Those of tokens, positions and layers. A matrix is int8, with its columns' scales at `name.scale`."""
    graph = onnx.load(export).graph
    stored = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    # The export numbers its matrices, but names the nodes that use them.
    matrices = {
        node.name.split("/MatMul")[0].strip("/").replace("/", "."): node.input[1].removesuffix("_quantized")
        for node in graph.node
        if node.op_type == "MatMulInteger"
    }
    weights: Weights = {}

    def take(ours: str, *theirs: str) -> None:
        weights[f"{ours}.bias"] = np.hstack([stored[f"{one}.bias"] for one in theirs])
        if ours.endswith("norm"):
            weights[ours] = stored[f"{theirs[0]}.weight"]
        else:
            weights[ours] = np.hstack([stored[f"{matrices[one]}_quantized"] for one in theirs])
            weights[f"{ours}.scale"] = np.hstack([stored[f"{matrices[one]}_scale"] for one in theirs])

    def table(name: str) -> Table:
        codes, zero, scale = (
            stored[f"embeddings.{name}_embeddings.weight_{part}"]
            for part in ("quantized", "zero_point", "scale")
        )
        return Table(codes, np.float32(zero), np.float32(scale))

    take("input_norm", "embeddings.LayerNorm")
    for layer in range(LAYERS):
        for ours, theirs in _PARTS.items():
            take(f"{layer}.{ours}", *(f"encoder.layer.{layer}.{one}" for one in theirs))
    return table("word"), table("position")[:] + table("token_type")[:1], weights
