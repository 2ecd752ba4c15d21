"""MiniLM's weights under our names, read from its int8 ONNX export."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.numpy_helper import to_array

from adserver.matching.transformer.layers import LAYERS

Weights = dict[str, NDArray[Any]]
_PARTS = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "mix_norm": ("attention.output.LayerNorm",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
    "narrow_norm": ("output.LayerNorm",),
}


def read_weights(export: Path) -> Weights:
    """Matrices and `tokens` are codes: a value is its code, less any `name.zero`, times `name.scale`."""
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

    def take_table(ours: str, theirs: str) -> None:
        for suffix, part in (("", "quantized"), (".zero", "zero_point"), (".scale", "scale")):
            weights[ours + suffix] = stored[f"embeddings.{theirs}_embeddings.weight_{part}"]

    take_table("tokens", "word")
    take_table("positions", "position")
    take_table("kinds", "token_type")
    weights["positions"] = pop_values(weights, "positions") + pop_values(weights, "kinds")[0]
    take("input_norm", "embeddings.LayerNorm")
    for layer in range(LAYERS):
        for ours, theirs in _PARTS.items():
            take(f"{layer}.{ours}", *(f"encoder.layer.{layer}.{one}" for one in theirs))
    return weights


def pop_values(weights: Weights, name: str) -> NDArray[np.float32]:
    codes = weights.pop(name).astype(np.float32)
    values: NDArray[np.float32] = (codes - weights.pop(f"{name}.zero", 0)) * weights.pop(f"{name}.scale")
    return values
