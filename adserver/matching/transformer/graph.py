"""The layers as an ONNX graph, from a text's `ids` to each token's state."""

from typing import Any

from onnx import NodeProto, TensorProto, helper, numpy_helper

from adserver.matching.transformer.layers import HEADS, NORM_EPSILON, run_layers
from adserver.matching.transformer.weights import Weights

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


def onnx_model(weights: Weights) -> bytes:
    nodes = _Nodes()
    states = run_layers(nodes, *nodes.look_up("ids"))
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, (1, "length"))
    output = helper.make_tensor_value_info(
        states, TensorProto.FLOAT, (1, "length", len(weights["input_norm"]))
    )
    constants = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    graph = helper.make_graph(nodes.made, "transformer", [ids], [output], constants)
    versions = [helper.make_opsetid("", 23), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(graph, opset_imports=versions, ir_version=11).SerializeToString())


class _Nodes:
    """Its states are the names of the graph's values."""

    def __init__(self) -> None:
        self.made: list[NodeProto] = []

    def look_up(self, ids: str) -> tuple[str, str]:
        """The vectors of the tokens, and of their positions."""
        codes, length = self._add("Gather", "tokens", ids), self._add("Shape", ids, start=1)
        positions = self._add("Slice", "positions", self._add("Constant", value_ints=[0]), length)
        return self._add("DequantizeLinear", codes, "tokens.scale", "tokens.zero"), positions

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
