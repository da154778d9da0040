"""A network's one shipped form: an ONNX graph whose fp16 weights keep their torch names."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from workers.engines.weights import DESCRIPTOR_OUTPUTS, DETECTOR_OUTPUTS, HALF_SUFFIX, INPUT
from workers.networks.presets import Descriptor


def save_weights(network: nn.Module, path: Path) -> None:
    is_descriptor = isinstance(network, Descriptor)
    side = network.preset.crop_px if isinstance(network, Descriptor) else 128
    free_axes = {0: "batch"} if is_descriptor else {0: "batch", 1: "height", 2: "width"}
    exported = io.BytesIO()
    # Batch norm stays unfolded, so that training can start again from the same file. Engines fold it.
    torch.onnx.export(
        network.eval(),
        (torch.zeros(2, side, side, 3, dtype=torch.uint8),),
        exported,  # type: ignore[arg-type]
        input_names=[INPUT],
        output_names=list(DESCRIPTOR_OUTPUTS if is_descriptor else DETECTOR_OUTPUTS),
        dynamic_axes={INPUT: free_axes},
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    for weight in model.graph.initializer:
        name = weight.name
        weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), name + HALF_SUFFIX))
        model.graph.node.insert(0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.checker.check_model(model)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def load_weights(network: nn.Module, path: Path) -> None:
    graph = onnx.load(path).graph
    weights = {
        weight.name.removesuffix(HALF_SUFFIX): torch.from_numpy(numpy_helper.to_array(weight).astype(np.float32))
        for weight in graph.initializer
    }
    # The exporter stores equal tensors once.
    weights |= {
        node.output[0]: weights[node.input[0]]
        for node in graph.node
        if node.op_type == "Identity" and node.input[0] in weights
    }
    network.load_state_dict(weights)
