from dataclasses import replace
from pathlib import Path
from unittest.mock import create_autospec

import cv2
import numpy as np
import pytest

from workers.devices import Gpu
from workers.engines.check import PICTURE
from workers.engines.half import in_half
from workers.engines.plans import Compiler, recipes
from workers.engines.runtime import openvino
from workers.engines.weights import DESCRIPTOR_OUTPUTS, Weights
from workers.errors import UnavailableError

HOPPER = Gpu("NVIDIA H100", (9, 0), 85, "GPU-0", (13, 0))
DETECTOR, DESCRIPTOR = recipes(Weights())


@pytest.mark.parametrize("path", [DETECTOR.path, DESCRIPTOR.path])
def test_fp16_graph_gives_what_the_shipped_one_does(path):
    core, pictures = openvino.Core(), cv2.resize(cv2.imread(str(PICTURE)), (128, 128))[None]
    half, full = (
        core.compile_model(core.read_model(graph), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})([pictures]).to_tuple()
        for graph in (in_half(path), path.read_bytes())
    )
    for ours, exact in zip(half, full, strict=True):
        assert ours.dtype == np.float16
        assert np.linalg.norm(ours - exact) < 0.02 * np.linalg.norm(exact)


def test_command_really_compiles_every_shipped_network(tensorrt, crosscam, tmp_path):
    paths = list(map(Path, crosscam("engine", "build", "--to", tmp_path / "é ngines").stdout.splitlines()))
    assert sorted(paths) == sorted((tmp_path / "é ngines").iterdir())
    assert [(path.name.partition("-")[0], path.suffix) for path in paths] == [
        ("detector", ".engine"),
        ("descriptor", ".engine"),
    ]
    assert min(path.stat().st_size for path in paths) > 5e6


def test_cached_plan_is_reused_and_one_that_is_cut_short_is_rebuilt(tensorrt, tmp_path):
    path = tensorrt.build(DESCRIPTOR, tmp_path)
    size, written = path.stat().st_size, path.stat().st_mtime_ns

    def whole(plan):
        return "loaded" if len(plan) > 0.9 * size else None

    assert (tensorrt.load(DESCRIPTOR, tmp_path, whole), path.stat().st_mtime_ns) == ("loaded", written)
    path.write_bytes(path.read_bytes()[:1000])
    assert tensorrt.load(DESCRIPTOR, tmp_path, whole) == "loaded"
    with pytest.raises(UnavailableError, match="refuses its own engine"):
        tensorrt.load(DESCRIPTOR, tmp_path, lambda _: None)


def test_plan_is_named_for_its_weights_its_tensorrt_and_its_gpu(tensorrt, monkeypatch):
    names = [tensorrt.file_name(DESCRIPTOR), tensorrt.file_name(replace(DESCRIPTOR, path=DETECTOR.path))]
    monkeypatch.setattr(tensorrt.library, "__version__", "99.0")
    names.append(Compiler(HOPPER).file_name(DESCRIPTOR))
    monkeypatch.setattr(tensorrt.library, "__name__", "tensorrt")
    names += [Compiler(gpu).file_name(DESCRIPTOR) for gpu in (HOPPER, replace(HOPPER, name="NVIDIA H200"))]
    assert len(set(names)) == 5


def test_tensorrt_rtx_is_not_tried_on_a_gpu_that_it_does_not_suit(tensorrt):
    assert not Compiler(HOPPER).suits_gpu
    assert Compiler(replace(HOPPER, capability=(8, 9))).suits_gpu


def test_plan_is_run_by_calls_that_the_bindings_have_in_the_order_that_they_need(tensorrt, cpu_as_gpu, torch):
    from workers.engines.tensorrt import Plan

    engine, context, config = (
        create_autospec(getattr(tensorrt.library, name), spec_set=True, instance=True)
        for name in ("ICudaEngine", "IExecutionContext", "IRuntimeConfig")
    )
    engine.create_execution_context.return_value, engine.create_runtime_config.return_value = context, config
    context.get_tensor_shape.return_value = tensorrt.library.Dims([4, 9])
    plan, pictures = Plan(engine, tensorrt, DESCRIPTOR_OUTPUTS), torch.zeros(4, 128, 128, 3, dtype=torch.uint8)
    outputs = plan(pictures)
    assert [context.method_calls[place][0] for place in (0, -1)] == ["set_input_shape", "execute_async_v3"]
    addresses = [call.args[1] for call in context.set_tensor_address.call_args_list]
    assert addresses == [tensor.data_ptr() for tensor in (pictures, *outputs)]
    context.execute_async_v3.return_value = False
    with pytest.raises(UnavailableError, match="--device cuda"):
        plan(pictures)


def test_turing_gets_a_plan_of_its_own(tensorrt, tmp_path):
    assert "sm75" in Compiler(replace(HOPPER, capability=(7, 5))).build(DESCRIPTOR, tmp_path).name
