"""The layers as an ONNX graph, from the inputs `tokens` and `positions` to each token's state."""

from typing import Any

from onnx import NodeProto, TensorProto, helper, numpy_helper

from adserver.matching.transformer.layers import HEADS, NORM_EPSILON, run_layers
from adserver.matching.transformer.weights import Weights

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


def onnx_model(weights: Weights) -> bytes:
    nodes = _Nodes()
    names = "tokens", "positions", run_layers(nodes, "tokens", "positions")
    shape = 1, "length", len(weights["input_norm"])
    *inputs, output = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names)
    constants = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    graph = helper.make_graph(nodes.made, "transformer", inputs, [output], constants)
    versions = [helper.make_opsetid("", 23), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(graph, opset_imports=versions, ir_version=11).SerializeToString())


class _Nodes:
    """Its states are the names of the graph's values."""

    def __init__(self) -> None:
        self.made: list[NodeProto] = []

    def linear(self, states: str, name: str) -> str:
        return self._add(
            "DynamicQuantizeMatMul", states, name, f"{name}.scale", "", f"{name}.bias", domain=_RUNTIME
        )

    def attend(self, states: str, name: str) -> str:
        parts = [f"{name}.{part}" for part in ("queries", "keys", "values")]
        self.made.append(helper.make_node("Split", [self.linear(states, name)], parts, axis=2, num_outputs=3))
        return self._add("Attention", *parts, q_num_heads=HEADS, kv_num_heads=HEADS)

    def activate(self, states: str) -> str:
        return self._add("FastGelu", states, domain=_RUNTIME)

    def add_and_norm(self, states: str, other: str, name: str) -> str:
        added = self._add("Add", states, other)
        return self._add("LayerNormalization", added, name, f"{name}.bias", epsilon=NORM_EPSILON)

    def _add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self.made)}"
        self.made.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
