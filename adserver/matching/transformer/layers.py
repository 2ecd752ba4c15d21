"""The network's shape. ONNX Runtime and the GPU each supply the arithmetic."""

from typing import Protocol, TypeVar

LAYERS = 6
HEADS = 12
NORM_EPSILON = 1e-12

States = TypeVar("States")  # a vector for each token


class Arithmetic(Protocol[States]):
    """Each name is that of a weight, whose bias is at `name.bias`."""

    def linear(self, states: States, name: str) -> States: ...

    def attend(self, states: States, name: str) -> States:
        """The weight gives queries, keys and values, side by side."""

    def activate(self, states: States) -> States:
        """GELU, by its approximation with tanh."""

    def add_and_norm(self, states: States, other: States, name: str) -> States: ...


def run_layers(arithmetic: Arithmetic[States], tokens: States, positions: States) -> States:
    states = arithmetic.add_and_norm(tokens, positions, "input_norm")
    for layer in range(LAYERS):
        mixed = arithmetic.linear(arithmetic.attend(states, f"{layer}.attend"), f"{layer}.mix")
        states = arithmetic.add_and_norm(states, mixed, f"{layer}.mix_norm")
        wide = arithmetic.activate(arithmetic.linear(states, f"{layer}.widen"))
        narrow = arithmetic.linear(wide, f"{layer}.narrow")
        states = arithmetic.add_and_norm(states, narrow, f"{layer}.narrow_norm")
    return states
