"""A Llama model's weights as an 8-bit ONNX graph, made with NumPy alone.

The graph has the inputs and outputs of any fluent model, and two more inputs: `cues`, and `wanted`,
the tokens after which chances are needed.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sideman.lyrics.prompt import NO_CUES

Weights = Callable[[str], np.ndarray]  # a part's weight, by its name in `transformers`

_OPSET, _IR_VERSION = 17, 8
_RUNTIME = "com.microsoft"  # the domain of onnxruntime's own operators
_LARGEST_WEIGHT = 100  # below 127, since without VNNI a sum of two products has only 16 bits
_HIDDEN = -1e9  # an attention score
# Each block of 64 inputs is rotated before it is rounded, which spreads out the few huge ones.
_HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6) / 8


def _rounded(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix in 8 bits, and each row's scale."""
    scales = np.maximum(abs(matrix).max(1), 1e-12) / _LARGEST_WEIGHT
    return (matrix / scales[:, None]).round().astype(np.int8), scales.astype(np.float32)


class _Builder:
    """Adds nodes to a model. Each method returns the name of its result."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME, 1)]
        self.model = helper.make_model(
            onnx.GraphProto(name="fluent"), opset_imports=opsets, ir_version=_IR_VERSION
        )
        self._graph = self.model.graph

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self._graph.initializer)}"
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """An operator. Any input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        name = name or f"{kind}{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def columns(self, rows: str, start: int, end: int) -> str:
        return self.op("Slice", rows, [start], [end], [-1])

    def normalised(self, rows: str, weight: np.ndarray, epsilon: float) -> str:
        square = self.op("ReduceMean", self.op("Mul", rows, rows), axes=[-1])
        size = self.op("Sqrt", self.op("Add", square, epsilon))
        return self.op("Mul", self.op("Div", rows, size), weight)

    def linear(self, rows: str, weight: np.ndarray) -> str:
        """Rows times a weight [output, input]. Each row is rounded on a scale of its own."""
        block = len(_HADAMARD)
        rounded, scales = _rounded((weight.reshape(-1, block) @ _HADAMARD).reshape(weight.shape))
        rows = self.op("MatMul", self.op("Reshape", rows, [-1, block]), _HADAMARD)
        rows = self.op("Reshape", rows, [-1, weight.shape[1]])
        size = self.op("Add", self.op("ReduceMax", self.op("Abs", rows), axes=[-1]), 1e-12)
        zero = np.uint8(128)
        small = self.op("QuantizeLinear", self.op("Div", rows, size), 1 / 127, zero)
        matrices = small, np.ascontiguousarray(rounded.T)
        product = self.op("MatMulIntegerToFloat", *matrices, 1 / 127, scales, zero, domain=_RUNTIME)
        return self.op("Mul", product, size)


class _Llama(_Builder):
    def __init__(
        self, config: Mapping[str, Any], weights: Weights, cues: Mapping[str, np.ndarray]
    ) -> None:
        super().__init__()
        self._weights, self._cues, self._epsilon = weights, cues, config["rms_norm_eps"]
        self._heads, self._shared = config["num_attention_heads"], config["num_key_value_heads"]
        self._width = config["hidden_size"] // self._heads
        self._new: list[str] = []  # each layer's keys and values

        # A token's position is the number of others that it sees.
        seen = self.op("ReduceSum", self.op("Cast", "visible", to=TensorProto.FLOAT), [1])
        rates = config["rope_theta"] ** -(np.arange(0, self._width, 2) / self._width)
        angles = self.op("Mul", self.op("Sub", seen, 1.0), np.tile(rates, 2))
        self._cosines = self.op("Cos", angles)
        self._sines = self.op("Mul", self.op("Sin", angles), np.repeat([-1.0, 1.0], len(rates)))
        mask = self.op("Where", "visible", 0.0, _HIDDEN)
        self._mask = self.op("Tile", mask, [self._heads // self._shared, 1])

        embeddings = weights("model.embed_tokens")
        rounded, scales = _rounded(embeddings)
        state = self.op("Cast", self.op("Gather", rounded, "tokens"), to=TensorProto.FLOAT)
        state = self.op("Mul", state, self.op("Gather", scales[:, None], "tokens"))
        for layer in range(layers := config["num_hidden_layers"]):
            state = self.op("Add", state, self._attention(state, layer))
            state = self.op("Add", state, self._feed_forward(state, layer))
        state = self._norm(self.op("Gather", state, "wanted"), "model.norm")
        head = embeddings if config["tie_word_embeddings"] else weights("lm_head")
        self.op("LogSoftmax", self.linear(state, head), name="chances")
        self.op(
            "Concat", *(self.op("Unsqueeze", each, [0]) for each in self._new), axis=0, name="new"
        )

        described = helper.make_tensor_value_info
        self._graph.input.extend([
            described("tokens", TensorProto.INT64, ["new"]),
            described("cues", TensorProto.INT64, ["new", len(NO_CUES)]),
            described("wanted", TensorProto.INT64, ["wanted"]),
            described("visible", TensorProto.BOOL, ["new", "all"]),
            described("past", TensorProto.FLOAT, [2 * layers, self._shared, "old", self._width]),
        ])  # fmt: skip
        self._graph.output.extend([
            described("chances", TensorProto.FLOAT, ["wanted", len(head)]),
            described("new", TensorProto.FLOAT, [2 * layers, self._shared, "new", self._width]),
        ])  # fmt: skip

    def _norm(self, state: str, name: str) -> str:
        normal = self.normalised(state, self._weights(name), self._epsilon)
        if name not in self._cues:
            return normal
        vectors = self.op("Gather", self._cues[name], "cues")
        return self.op("Add", normal, self.op("ReduceSum", vectors, [1], keepdims=0))

    def _with_past(self, new: str) -> str:
        self._new.append(new)
        return self.op("Concat", self.op("Gather", "past", len(self._new) - 1), new, axis=1)

    def _attention(self, state: str, layer: int) -> str:
        name, width, heads = f"model.layers.{layer}", self._width, self._heads
        query, key, value, out = (self._weights(f"{name}.self_attn.{x}_proj") for x in "qkvo")
        normal = self._norm(state, f"{name}.input_layernorm")
        together = self.linear(normal, np.vstack([query / width**0.5, key, value]))
        by_head = self.op("Transpose", self.op("Reshape", together, [0, -1, width]), perm=[1, 0, 2])

        def some(each: str, start: int, end: int) -> str:
            return self.op("Slice", each, [start], [end], [0])

        keyed = heads + self._shared
        unturned = some(by_head, 0, keyed)
        halves = self.columns(unturned, width // 2, width), self.columns(unturned, 0, width // 2)
        sideways = self.op("Mul", self.op("Concat", *halves, axis=-1), self._sines)
        turned = self.op("Add", self.op("Mul", unturned, self._cosines), sideways)
        queries = self.op("Reshape", some(turned, 0, heads), [self._shared, -1, width])
        keys = self._with_past(some(turned, heads, keyed))
        values = self._with_past(some(by_head, keyed, keyed + self._shared))
        scores = self.op("MatMul", queries, self.op("Transpose", keys, perm=[0, 2, 1]))
        mixed = self.op("MatMul", self.op("Softmax", self.op("Add", scores, self._mask)), values)
        by_token = self.op(
            "Transpose", self.op("Reshape", mixed, [heads, -1, width]), perm=[1, 0, 2]
        )
        return self.linear(by_token, out)

    def _feed_forward(self, state: str, layer: int) -> str:
        name = f"model.layers.{layer}"
        gate, up, down = (self._weights(f"{name}.mlp.{x}_proj") for x in ("gate", "up", "down"))
        normal = self._norm(state, f"{name}.post_attention_layernorm")
        both = self.linear(normal, np.vstack([gate, up]))
        gates, ups = self.columns(both, 0, len(gate)), self.columns(both, len(gate), 2 * len(gate))
        opened = self.op("Mul", gates, self.op("Sigmoid", gates))
        return self.linear(self.op("Mul", opened, ups), down)


def llama_graph(
    config: Mapping[str, Any], weights: Weights, cues: Mapping[str, np.ndarray]
) -> onnx.ModelProto:
    """The graph for a model's `config.json`. `cues` has a table to add after some of its norms."""
    return _Llama(config, weights, cues).model
