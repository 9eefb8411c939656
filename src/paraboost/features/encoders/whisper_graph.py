"""Whisper's encoder (Radford et al., 2023) as an ONNX graph, from a power spectrogram to every layer's output.

The transformer's matrix products, which are nearly all of the work, are done in 8-bit integers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from scipy.linalg import hadamard

_INPUT = "power"  # (frames, bins)
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
_MIXED_UNITS = 32
# Processors without VNNI add pairs of products in 16 bits, which holds 2 * 255 * 64 but not 2 * 255 * 127.
_LARGEST_WEIGHT = 64

Weights = Callable[[str], np.ndarray]  # float32, by its name within the encoder


class _Graph:
    def __init__(self) -> None:
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        self.model = helper.make_model(helper.make_graph([], "whisper", [], []), opset_imports=versions, ir_version=8)

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Append a node and name its output. An input is another node's output, or a constant."""
        return self.add_several(operator, 1, *inputs, **attributes)[0]

    def add_several(self, operator: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        nodes = self.model.graph.node
        names = [f"{operator}_{len(nodes)}_{output}" for output in range(outputs)]
        sources = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        nodes.append(helper.make_node(operator, sources, names, **attributes))
        return names

    def _constant(self, value: Any) -> str:
        constants = self.model.graph.initializer
        constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(constants)}"))
        return constants[-1].name


def build(
    weights: Weights, mel_filters: np.ndarray, *, heads: int, layers: int, is_whole: bool, notes: dict[str, str]
) -> bytes:
    """The graph of the lowest `layers` layers. A whole encoder's last output has its final normalisation."""
    graph = _Graph()
    states = [_embed(graph, weights, _log_mel(graph, mel_filters))]
    for layer in range(layers):
        attended = _attend(graph, weights, f"layers.{layer}", heads, states[-1])
        states.append(_feed_forward(graph, weights, f"layers.{layer}", attended))
    if is_whole:
        states[-1] = _normalise(graph, weights, "layer_norm", states[-1])
    graph.model.graph.input.append(_declared(_INPUT, ["spectra", mel_filters.shape[1]]))
    units = len(weights("conv1.bias"))
    graph.model.graph.output.extend(_declared(state, [1, "frames", units]) for state in states)
    helper.set_model_props(graph.model, notes)
    return graph.model.SerializeToString()


def _declared(name: str, shape: list[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _log_mel(graph: _Graph, mel_filters: np.ndarray) -> str:
    """(1, bands, frames): the top 80 dB of the mel spectrogram, scaled to about [-1, 1]."""
    bands = graph.add("Max", graph.add("Gemm", mel_filters, _INPUT, transB=1), np.float32(1e-10))
    bels = graph.add("Div", graph.add("Log", bands), np.float32(np.log(10)))
    bels = graph.add("Max", bels, graph.add("Sub", graph.add("ReduceMax", bels), np.float32(8)))
    return graph.add("Unsqueeze", graph.add("Div", graph.add("Add", bels, np.float32(4)), np.float32(4)), [0])


def _embed(graph: _Graph, weights: Weights, state: str) -> str:
    """(1, frames, units): two convolutions, and as many positions as the clip has frames."""
    for name, stride in (("conv1", 1), ("conv2", 2)):
        kernel, bias = weights(f"{name}.weight"), weights(f"{name}.bias")
        state = graph.add(
            "Gelu", graph.add("Conv", state, kernel, bias, pads=[1, 1], strides=[stride]), domain=_RUNTIME
        )
    frames = graph.add("Shape", state, start=2)
    positions = graph.add("Slice", weights("embed_positions.weight"), [0], frames)
    return graph.add("Add", graph.add("Transpose", state, perm=[0, 2, 1]), positions)


def _attend(graph: _Graph, weights: Weights, layer: str, heads: int, state: str) -> str:
    name = f"{layer}.self_attn"
    matrix = np.concatenate([weights(f"{name}.{part}_proj.weight") for part in "qkv"])
    keys_bias = np.zeros(matrix.shape[1], np.float32)
    bias = np.concatenate([weights(f"{name}.q_proj.bias"), keys_bias, weights(f"{name}.v_proj.bias")])
    projected = _linear(graph, _normalise(graph, weights, f"{name}_layer_norm", state), matrix, bias)
    parts = graph.add_several("Split", 3, projected, axis=2, num_outputs=3)
    attended = graph.add("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
    return graph.add("Add", state, _linear(graph, attended, *_matrix_and_bias(weights, f"{name}.out_proj")))


def _feed_forward(graph: _Graph, weights: Weights, layer: str, state: str) -> str:
    normalised = _normalise(graph, weights, f"{layer}.final_layer_norm", state)
    wide = graph.add("Gelu", _linear(graph, normalised, *_matrix_and_bias(weights, f"{layer}.fc1")), domain=_RUNTIME)
    return graph.add("Add", state, _linear(graph, wide, *_matrix_and_bias(weights, f"{layer}.fc2")))


def _normalise(graph: _Graph, weights: Weights, name: str, state: str) -> str:
    return graph.add("LayerNormalization", state, *_matrix_and_bias(weights, name))


def _matrix_and_bias(weights: Weights, name: str) -> tuple[np.ndarray, np.ndarray]:
    return weights(f"{name}.weight"), weights(f"{name}.bias")


def _linear(graph: _Graph, state: str, matrix: np.ndarray, bias: np.ndarray) -> str:
    """`state @ matrix.T + bias`, in integers.

    A few of Whisper's units are far larger than the rest, and would take all 256 steps for themselves. So each block
    of units is first mixed by a Hadamard matrix, which spreads them out, and the weights are mixed to undo it.
    """
    signs, inputs = hadamard(_MIXED_UNITS, float), matrix.shape[1]
    blocks = graph.add("Reshape", state, [-1, _MIXED_UNITS])
    mixed = graph.add("Reshape", graph.add("MatMul", blocks, np.float32(signs / _MIXED_UNITS)), [1, -1, inputs])
    # Summed in float64, so that the order in which BLAS adds does not show in float32.
    matrix = (matrix.reshape(-1, _MIXED_UNITS) @ signs).astype(np.float32).reshape(-1, inputs)
    steps = np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-12)) / _LARGEST_WEIGHT
    integers = np.rint(matrix / steps[:, None]).astype(np.int8)
    return graph.add("DynamicQuantizeMatMul", mixed, integers.T, steps, "", bias, domain=_RUNTIME)
