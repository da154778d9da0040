"""A shipped graph, rewritten to compute in fp16. TensorRT takes its precision from the graph's types."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from workers.engines.weights import HALF_SUFFIX, INPUT

ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Clip")


def in_half(path: Path) -> bytes:
    model = onnx.load(path)
    graph = model.graph
    for weight in graph.initializer:
        weight.name = weight.name.removesuffix(HALF_SUFFIX)
    nodes = [node for node in graph.node if not (node.op_type == "Cast" and node.input[0].endswith(HALF_SUFFIX))]
    # Other constants, such as the scales of a Resize, are fp32 whatever they act on.
    operands = {name for node in nodes if node.op_type in ARITHMETIC for name in node.input}
    for node in nodes:
        for attribute in node.attribute:
            if node.op_type == "Cast" and attribute.name == "to" and attribute.i == TensorProto.FLOAT:
                attribute.i = TensorProto.FLOAT16
            elif attribute.t.data_type == TensorProto.FLOAT and node.output[0] in operands:
                attribute.t.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(attribute.t).astype(np.float16)))
    # TensorRT can do nothing with bytes but cast them.
    for node in nodes:
        node.input[:] = [name + HALF_SUFFIX if name == INPUT else name for name in node.input]
    nodes.insert(0, helper.make_node("Cast", [INPUT], [INPUT + HALF_SUFFIX], to=TensorProto.FLOAT16))
    for output in graph.output:
        output.type.tensor_type.elem_type = TensorProto.FLOAT16
    graph.ClearField("node")
    graph.node.extend(nodes)
    return model.SerializeToString()
