"""The baseline: one cached step of a decoder transformer of the published size."""

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

LAYERS, WIDTH, HEADS, CONTEXT, TOKENS = 8, 512, 8, 256, 512


def transformer_step() -> bytes:
    """An ONNX graph with random weights. Keys and values of the past are its inputs."""
    random = np.random.default_rng(0)
    nodes, constants = list[NodeProto](), list[TensorProto]()

    def constant(value: np.ndarray) -> str:
        constants.append(numpy_helper.from_array(value, f"constant{len(constants)}"))
        return constants[-1].name

    def node(kind: str, *inputs: str, **attributes: int | list[int]) -> str:
        nodes.append(
            helper.make_node(
                kind, inputs, [f"value{len(nodes)}"], None, None, None, None, **attributes
            )
        )
        return nodes[-1].output[0]

    def linear(values: str, rows: int, columns: int) -> str:
        return node(
            "MatMul", values, constant(random.standard_normal((rows, columns), np.float32) * 0.02)
        )

    def normal(values: str) -> str:
        return node("LayerNormalization", values, constant(np.ones(WIDTH, np.float32)))

    head = WIDTH // HEADS
    inputs, hidden = {"token": [1, WIDTH]}, "token"
    for layer in range(LAYERS):
        inputs |= {
            f"keys{layer}": [HEADS, head, CONTEXT - 1],
            f"values{layer}": [HEADS, CONTEXT - 1, head],
        }
        source = normal(hidden)
        query, key, value = (
            node("Reshape", linear(source, WIDTH, WIDTH), constant(np.array(shape, np.int64)))
            for shape in ([HEADS, 1, head], [HEADS, head, 1], [HEADS, 1, head])
        )
        scores = node("MatMul", query, node("Concat", f"keys{layer}", key, axis=2))
        attention = node("Softmax", node("Mul", scores, constant(np.array(head**-0.5, np.float32))))
        mixed = node("MatMul", attention, node("Concat", f"values{layer}", value, axis=1))
        mixed = node("Reshape", mixed, constant(np.array([1, WIDTH], np.int64)))
        hidden = node("Add", hidden, linear(mixed, WIDTH, WIDTH))
        wide = node("Relu", linear(normal(hidden), WIDTH, 4 * WIDTH))
        hidden = node("Add", hidden, linear(wide, 4 * WIDTH, WIDTH))
    logits = linear(normal(hidden), WIDTH, TOKENS)
    graph = helper.make_graph(
        nodes,
        "transformer",
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name, shape in inputs.items()
        ],
        [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, TOKENS])],
        constants,
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()
