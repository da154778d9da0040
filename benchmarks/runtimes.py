"""The shipped networks on one core, in ONNX Runtime and in OpenVINO, at each precision that they offer."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from pipeline.simulator import high_street
from workers.engines.compiled import ONE_THREAD
from workers.engines.cpu import CpuEngine
from workers.engines.resizing import resized
from workers.engines.runtime import openvino
from workers.engines.weights import DESCRIPTOR_FILE, DETECTOR_FILE, SHIPPED_WEIGHTS

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
from onnxruntime import quantization

Run = Callable[[np.ndarray], np.ndarray]


def main() -> None:
    logging.disable(logging.WARNING)
    engine, films = CpuEngine(), high_street.set_up(1, 40).values()
    frames = [film.frame(time_s)[0] for film in films for time_s in range(0, 40, 5)]
    crops = [crop for frame in frames for crop in engine.crop(frame, engine.detect(frame, 0.6).boxes)][:100]
    for file, pictures in ((DETECTOR_FILE, [resized(frame, 640, 352) for frame in frames]), (DESCRIPTOR_FILE, crops)):
        inputs, first = [picture[None] for picture in pictures], None
        for name, run in runtimes(SHIPPED_WEIGHTS / file, inputs):
            outputs = np.array([run(each).ravel() for each in inputs])
            rate = len(inputs) / min(_seconds(run, inputs) for _ in range(5))
            base_rate, exact = first = first or (rate, outputs)
            error = np.linalg.norm(outputs - exact) / np.linalg.norm(exact - exact.mean(0))
            print(
                f"{file:16} {name:22} {rate:5.0f}/s  x{rate / base_rate:.2f}  error {error:.1%} of the output's spread"
            )


def runtimes(path: Path, inputs: list[np.ndarray]) -> Iterator[tuple[str, Run]]:
    """ONNX Runtime has no fp16 or bfloat16 convolutions on x86, so its reduced precision is int8."""
    with tempfile.TemporaryDirectory() as scratch:
        folded, int8 = Path(scratch, "folded.onnx"), Path(scratch, "int8.onnx")
        quantization.quant_pre_process(path, folded, skip_symbolic_shape=True)
        samples = ({"pictures": each} for each in inputs)
        reader = SimpleNamespace(get_next=lambda: next(samples, None))
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(folded, int8, reader, per_channel=True, activation_type=unsigned)
        yield "ONNX Runtime fp32", _onnx_runtime(path)
        yield "ONNX Runtime int8", _onnx_runtime(int8)
        yield "OpenVINO fp32", _openvino(path, inputs[0].shape, "f32")
        yield "OpenVINO bfloat16", _openvino(path, inputs[0].shape, "bf16")
        yield "OpenVINO int8", _openvino(int8, inputs[0].shape, "f32")


def _onnx_runtime(path: Path) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return lambda picture: session.run(None, {"pictures": picture})[0]


def _openvino(path: Path, shape: tuple[int, ...], precision: str) -> Run:
    graph = openvino.Core().read_model(path)
    graph.reshape(shape)
    compiled = openvino.Core().compile_model(graph, "CPU", ONE_THREAD | {"INFERENCE_PRECISION_HINT": precision})
    return lambda picture: compiled(picture)[0]


def _seconds(run: Run, inputs: list[np.ndarray]) -> float:
    began = time.perf_counter()
    for each in inputs:
        run(each)
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
